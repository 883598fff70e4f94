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
  const [picture] = call.media;
  return element(
    "div.plot",
    {},
    element(
      "div.picture",
      { "data-action": "play" },
      picture ? element("img", { src: picture, alt: "Spectrogram" }) : nothing("Audio not found"),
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
      element("b.score", { title: "Score" }, Number(score).toFixed(3)),
      element("span.type"),
      element("span.when", {}, when.filter(Boolean).join(" · ")),
    ),
    element("p.where", { title: file }, where.filter(Boolean).join(" · ")),
    call.likeliest.length > 0 && element("p.likeliest", { title: "The likeliest types" }, likeliest),
    call.doubt && element("p.doubt", {}, call.doubt),
    element(call.urgent ? "p.remark.urgent" : "p.remark"),
    element(
      "div.buttons",
      {},
      play,
      button("accept", "Accept"),
      button("reject", "Reject"),
      button("retype", "Type"),
    ),
  );
}

function markCard(node, decision, type, remark) {
  node.querySelector(".remark").textContent = remark;
  node.dataset.decision = decision;
  node.querySelector(".type").textContent = type;
  node.querySelector("[data-action=accept]").ariaPressed = decision === "accepted";
  node.querySelector("[data-action=reject]").ariaPressed = decision === "rejected";
}
