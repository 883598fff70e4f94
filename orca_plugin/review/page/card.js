// One call: its spectrogram with box and axes, what is known of it, and its buttons.

function plot(call) {
  const [start, end, top] = call.view;
  const { start_s, end_s, low_hz, high_hz } = call.row;
  const across = (seconds) => (Math.min(seconds, end) - start) / (end - start);
  const up = (hz) => Math.min(hz, top) / top;
  const box =
    `left:${percent(across(start_s))};right:${percent(1 - across(end_s))};` +
    `bottom:${percent(up(low_hz))};top:${percent(1 - up(high_hz || top))}`;
  const times = ticks(start, end, 5).filter((s) => across(s) > 0.03 && across(s) < 0.9);
  const pitches = ticks(0, top / 1000, 5).filter((khz) => up(1000 * khz) < 0.9);
  const picture = element("img", { src: call.media[0] ?? "", alt: "Spectrogram", loading: "lazy" });
  picture.onerror = () => picture.replaceWith(nothing(source.whyNoPicture));
  const dots = call.contour.map(([voice, seconds, hz]) =>
    element(`i.dot.voice-${voice}`, { style: `left:${percent(across(seconds))};bottom:${percent(up(hz))}` }),
  );
  return element(
    "div.plot",
    {},
    element(
      "div.picture",
      { "data-action": "play" },
      call.media.length ? picture : nothing("Audio not found"),
      dots,
      element(end_s > end + 0.01 ? "div.box.cut" : "div.box", { style: box }),
      element("div.playhead"),
      times.map((s) => element("span.time", { style: `left:${percent(across(s))}` }, s)),
      pitches.map((k) => element("span.pitch", { style: `bottom:${percent(up(1000 * k))}` }, k)),
    ),
    element("span.unit.khz", {}, "kHz"),
    element("span.unit.seconds", {}, "s"),
  );
}

function card(call) {
  const { start_s, end_s, score, channel, file, label } = call.row;
  const button = (action, text) => element("button", { "data-action": action, tabindex: -1 }, text);
  const play = button("play", "Play");
  play.disabled = !call.media.length;
  const when = [call.clock, `${(end_s - start_s).toFixed(1)} s`];
  const where = [
    call.channels > 1 && `channel ${channel}`,
    label !== "killer_whale" && label,
    call.name,
  ];
  const likeliest = call.likeliest
    .map(([type, chance]) => `${type} ${Math.round(100 * chance)}\u00a0%`)
    .join(" · ");
  return element(
    "article.card",
    { tabindex: 0, "data-id": call.id },
    plot(call),
    element(
      "div.facts",
      {},
      element("input.mark", { type: "checkbox", "data-action": "mark", tabindex: -1, "aria-label": "Mark" }),
      element("b.score", { title: "Score" }, score === "" ? "Added" : Number(score).toFixed(3)),
      element("span.type"),
    ),
    element("p.when", {}, when.filter(Boolean).join(" · ")),
    element("p.where", { title: file }, where.filter(Boolean).join(" · ")),
    call.likeliest.length > 0 && element("p.likeliest", { title: "The likeliest types" }, likeliest),
    call.doubt && element("p.doubt", {}, call.doubt),
    element("p.remark"),
    element(
      "div.buttons",
      {},
      play,
      button("accept", "Accept"),
      button("reject", "Reject"),
      button("retype", "Type"),
      button("clear", "Clear"),
    ),
    data.served && element("div.buttons.more", {}, button("alike", "More like this"), button("around", "Minutes around")),
  );
}

function markCard(node, { verdict, type, remark, urgent }, marked) {
  node.querySelector(".remark").textContent = remark;
  node.querySelector(".remark").classList.toggle("urgent", urgent);
  node.dataset.decision = verdict;
  node.querySelector(".type").textContent = type;
  node.querySelector(".mark").checked = marked;
  node.querySelector("[data-action=accept]").ariaPressed = verdict === "accepted";
  node.querySelector("[data-action=reject]").ariaPressed = verdict === "rejected";
}

/** A call's row with a type. The model's score belongs only to the type that the model gave. */
function typedAs({ row }, type) {
  return { ...row, call_type: type, call_type_score: type === row.call_type ? row.call_type_score : "" };
}

/**
 * The decisions on a card that a new one overrules. Clearing takes back only the reviewer's own.
 * To decide in sight of a disagreement settles it. Otherwise a named colleague is not overruled.
 */
function replacedBy(call, decision, authors) {
  const overruled = ({ author, named }) =>
    decision === "withdrawn" ? authors.includes(author) : call.urgent || !named;
  return call.standing.filter(overruled).map(({ id }) => id).join(" ");
}
