// The totals, charts and settings of the whole run.

/** Bars with an axis. A value of null was not measured. `labels` are [share of the width, text]. */
function barChart(values, tips, labels, kind = "calls") {
  const top = Math.max(...values) || 1;
  const bars = values.map((value, i) =>
    element(
      value === null ? "div.slot.unheard" : "div.slot",
      { title: tips[i] },
      value ? element("i", { style: `height:${percent(value / top)}` }) : null,
    ),
  );
  const axis = labels.map(([at, text]) => element("span", { style: `left:${percent(at)}` }, text));
  const rounded = top >= 100 ? Math.round(top) : Number(top.toPrecision(2));
  return element(
    `div.chart.${kind}`,
    {},
    element("span.top", {}, kind === "effort" ? duration(top) : number(rounded)),
    element("div.bars", {}, bars),
    axis.length ? element("div.axis", {}, axis) : null,
  );
}

const anyDoubted = data.totals.doubts.length > 0;
const key = (kind, text) => element(`span.key.${kind}`, {}, text);
const doubtedKey = () => (anyDoubted ? [key("doubted", "doubted")] : []);
const withDoubted = (calls, doubted) =>
  counted(calls, "call") + (doubted ? ` and ${number(doubted)} doubted` : "");

/** Doubted calls have a scale of their own, or a day of song would dwarf every encounter. */
function callCharts({ calls, doubted }, value, tips, labels) {
  if (!anyDoubted) return [barChart(calls.map(value), tips, labels)];
  return [barChart(calls.map(value), tips, []), barChart(doubted.map(value), tips, labels, "doubted")];
}

function fill(figure, caption, ...content) {
  find(`${figure} small`).append(...[caption].flat());
  find(figure).append(...content);
}

const nothing = (text) => element("p.nothing", {}, text);

function showTotals({ accepted, rejected, unreviewed, doubts, encounters, gap_s, analysed_s, recordings }) {
  const doubted = sum(doubts.map(([, count]) => count));
  const calls = accepted + unreviewed - doubted;
  const runs = sum(Object.values(encounters));
  const statuses = Object.entries(encounters).map(([status, count]) => `${number(count)} ${status}`);
  const reasons = doubts.map(([text, count]) => `${number(count)} ${text}`);
  const { analysed = 0, ...others } = recordings;
  const reviewed = `${number(accepted)} accepted, ${number(rejected)} more rejected`;
  const problems = Object.entries(others).map(([status, count]) => `${number(count)} ${status}`);
  const totals = [
    [number(calls), plural(calls, "call"), accepted + rejected ? reviewed : "before review"],
    ...(doubted ? [[number(doubted), "more doubted", ...reasons]] : []),
    [number(runs), plural(runs, "encounter"), statuses.join(", "), `gaps over ${duration(gap_s)}`],
    [duration(analysed_s), "analysed", [counted(analysed, "recording"), ...problems].join(", ")],
  ];
  for (const [value, name, ...details] of totals) {
    const term = element("dt", {}, element("b", {}, value), ` ${name}`);
    find("#totals").append(element("div", {}, term, details.map((text) => element("dd", {}, text))));
  }
}

function showTimeline(timeline) {
  if (!timeline) return fill("#timeline", "", nothing("No audio was analysed."));
  const { labels, calls, doubted, effort_s, step, timed } = timeline;
  const tips = labels.map((label, i) =>
    effort_s[i]
      ? `${label}: ${withDoubted(calls[i], doubted[i])} in ${duration(effort_s[i])}`
      : `${label}: not recording`,
  );
  const every = Math.ceil(labels.length / 8);
  const axis = labels.map((text, i) => [i / labels.length, text]).filter((_, i) => i % every === 0);
  const clock = timed ? [timeline.day, data.zone].join(" ").trim() : "recordings end to end";
  fill(
    "#timeline",
    [
      element("span", {}, `per ${step} · ${clock}`),
      key("calls", "calls"),
      ...doubtedKey(),
      key("effort", "audio analysed"),
      key("unheard", "not recording"),
    ],
    ...callCharts(timeline, (count, i) => (effort_s[i] ? count : null), tips, []),
    barChart(effort_s, tips, axis, "effort"),
  );
}

function showTimeOfDay({ calls, doubted, effort_s }) {
  if (!sum(effort_s)) return fill("#time-of-day", "", nothing("No recording has a clock time."));
  const clock = (hour) => `${String(hour).padStart(2, "0")}:00`;
  const rate = (count, hour) => (effort_s[hour] ? (3600 * count) / effort_s[hour] : null);
  const tips = calls.map((n, h) => `${clock(h)}: ${withDoubted(n, doubted[h])} in ${duration(effort_s[h])}`);
  const axis = [0, 6, 12, 18].map((hour) => [hour / 24, clock(hour)]);
  const caption = [element("span", {}, `calls per hour analysed · ${data.zone}`), ...doubtedKey()];
  fill("#time-of-day", caption, ...callCharts({ calls, doubted }, rate, tips, axis));
}

function showCallTypes(types) {
  if (!types.length) return fill("#call-types", "", nothing("No call has a type."));
  const rows = types.map(([name, count]) => [
    element("span", { title: name }, name),
    element("div", {}, element("i", { style: `width:${percent(count / types[0][1])}` })),
    element("b", {}, number(count)),
  ]);
  fill("#call-types", anyDoubted ? "calls that are not doubted" : "calls", element("div.ranking", {}, rows.flat()));
}

function showScores({ calls, doubted }) {
  const counts = calls.map((count, i) => count + doubted[i]);
  if (!sum(counts)) return fill("#scores", "", nothing("There are no calls."));
  const first = Math.min(40, Math.floor(counts.findIndex(Boolean) / 5) * 5);
  const low = first / 50;
  const tips = calls.map((n, i) => `${i / 50} to ${(i + 1) / 50}: ${withDoubted(n, doubted[i])}`);
  const axis = ticks(low, 0.99, 5).map((score) => [(score - low) / (1 - low), score.toFixed(2)]);
  const shown = { calls: calls.slice(first), doubted: doubted.slice(first) };
  const caption = [element("span", {}, "calls"), ...doubtedKey()];
  fill("#scores", caption, ...callCharts(shown, Number, tips.slice(first), axis));
}

function showSettings({ run, settings: { scores, events } }) {
  const model = (name, digest) => (digest ? `${name} (SHA-256 ${digest.slice(0, 12)})` : name);
  const { on, off, average, min_length_s } = events.threshold;
  const pooling = events["pooling window and hop"];
  const settings = {
    Detector: model(run.model, scores.model),
    "Call types": model(run.call_model, events["call model"]),
    Contours: model(run.contour_model ?? "none", events["contour model"]),
    Catalogue: model(run.catalogue ?? "none", events.catalogue),
    "Second opinion": model(run.second_opinion ?? "none", events["second opinion"]),
    "Licence of weights": run.licence,
    Threshold: `${on}, lasting while above ${off}`,
    Smoothing: `${counted(average, "score")} averaged, shortest call ${min_length_s} s`,
    "Window and hop": `${(pooling ?? scores["window and hop"]).join(" and ")} samples`,
    Channels: scores.channels.join(", ") || "all",
    Device: run.device.toUpperCase(),
  };
  for (const [name, value] of Object.entries(settings)) {
    find("#settings").append(element("dt", {}, name), element("dd", {}, value));
  }
}

function showRemarks({ remarks, remarks_left_out }) {
  const more = ["", "", `${number(remarks_left_out)} more are in recordings.csv.`];
  const rows = [...remarks, ...(remarks_left_out ? [more] : [])].map((cells) =>
    element("tr", { "data-status": cells[1] }, cells.map((cell) => element("td", {}, cell))),
  );
  find("#remarks tbody").append(...rows);
  find("#remarks").hidden = !rows.length;
}

document.title = `Killer whale calls: ${data.title}`;
find("#title").textContent = data.title;
find("#notes").append(...data.notes.map((note) => element("li", {}, note)));
showTotals(data.totals);
showTimeline(data.timeline);
showTimeOfDay(data.time_of_day);
showCallTypes(data.call_types);
showScores(data.scores);
showSettings(data);
showRemarks(data);
