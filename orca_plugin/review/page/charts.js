// A site's charts. Each bar is a link to its calls.

/** Bars with an axis. A value of null was not measured. `labels` are [share of the width, text]. */
function barChart(values, tips, links, labels, kind = "calls") {
  const top = Math.max(...values) || 1;
  const bars = values.map((value, i) =>
    element(
      value === null ? "a.slot.unheard" : "a.slot",
      { title: tips[i], href: links[i] },
      value ? element("i", { style: `height:${percent(value / top)}` }) : null,
    ),
  );
  const axis = labels.map(([at, text]) => element("span", { style: `left:${percent(at)}` }, text));
  const rounded = top >= 100 ? Math.round(top) : Number(top.toPrecision(2));
  return element(
    `div.chart.${kind}`,
    {},
    element("span.top", {}, kind === "effort" ? duration(top) : number(rounded)),
    oneTabStop(element("div.bars", {}, bars)),
    axis.length ? element("div.axis", {}, axis) : null,
  );
}

const key = (kind, text) => element(`span.key.${kind}`, {}, text);
const doubtedKey = ({ doubted }) => (sum(doubted) ? [key("doubted", "doubted")] : []);
const withDoubted = (calls, doubted) =>
  counted(calls, "call") + (doubted ? ` and ${number(doubted)} doubted` : "");

/** Doubted calls have a scale of their own, or a day of song would dwarf every encounter. */
function callCharts({ calls, doubted }, value, tips, links, labels) {
  if (!sum(doubted)) return [barChart(calls.map(value), tips, links, labels)];
  return [
    barChart(calls.map(value), tips, links, []),
    barChart(doubted.map(value), tips, links, labels, "doubted"),
  ];
}

function fill(figure, caption, ...content) {
  find(`${figure} small`).replaceChildren(...[caption].flat());
  find(figure).replaceChildren(find(`${figure} figcaption`), ...content);
}

function showTimeline(timeline, site, zone) {
  if (!timeline) return fill("#timeline", "", nothing("No audio was analysed."));
  const { spans, calls, doubted, effort_s, step, timed } = timeline;
  const tips = spans.map(([, , label], i) =>
    effort_s[i]
      ? `${label}: ${withDoubted(calls[i], doubted[i])} in ${duration(effort_s[i])}`
      : `${label}: not recording`,
  );
  const links = spans.map(([from, to, label]) => link({ site, from, to, label }));
  const axis = timeline.ticks.map(([bar, text]) => [bar / spans.length, text]);
  fill(
    "#timeline",
    [
      element("span", {}, `per ${step} · ${timed ? zone : "recordings end to end"}`),
      key("calls", "calls"),
      ...doubtedKey(timeline),
      key("effort", "audio analysed"),
      key("unheard", "not recording"),
    ],
    ...callCharts(timeline, (count, i) => (effort_s[i] ? count : null), tips, links, []),
    barChart(effort_s, tips, links, axis, "effort"),
  );
}

function showTimeOfDay(hours, site, zone) {
  const { calls, doubted, effort_s } = hours;
  if (!sum(effort_s)) return fill("#time-of-day", "", nothing("No recording has a clock time."));
  const clock = (hour) => `${String(hour).padStart(2, "0")}:00`;
  const rate = (count, hour) => (effort_s[hour] ? (3600 * count) / effort_s[hour] : null);
  const tips = calls.map((n, h) => `${clock(h)}: ${withDoubted(n, doubted[h])} in ${duration(effort_s[h])}`);
  const links = calls.map((_, hour) => link({ site, hour, label: `From ${clock(hour)}, on every day` }));
  const axis = [0, 6, 12, 18].map((hour) => [hour / 24, clock(hour)]);
  const caption = [element("span", {}, `calls per hour analysed · ${zone}`), ...doubtedKey(hours)];
  fill("#time-of-day", caption, ...callCharts(hours, rate, tips, links, axis));
}

function showCallTypes(types, site) {
  if (!types.length) return fill("#call-types", "", nothing("No call has a type."));
  const rows = types.map(([type, count]) =>
    element(
      "a",
      { href: link({ site, type, show: "undoubted", label: type }), title: type },
      element("span", {}, type),
      element("div", {}, element("i", { style: `width:${percent(count / types[0][1])}` })),
      element("b", {}, number(count)),
    ),
  );
  fill("#call-types", "calls that are not doubted", oneTabStop(element("div.ranking", {}, rows)));
}

function showScores({ calls, doubted }, site) {
  const counts = calls.map((count, i) => count + doubted[i]);
  if (!sum(counts)) return fill("#scores", "", nothing("There are no calls."));
  const first = Math.min(40, Math.floor(counts.findIndex(Boolean) / 5) * 5);
  const low = first / 50;
  const ranges = calls.map((_, i) => [i / 50, i < 49 ? (20 * i + 19) / 1000 : 1]).slice(first);
  const shown = { calls: calls.slice(first), doubted: doubted.slice(first) };
  const tips = ranges.map(([a, b], i) => `${a} to ${b}: ${withDoubted(shown.calls[i], shown.doubted[i])}`);
  const links = ranges.map(([lowest, highest]) =>
    link({ site, lowest, highest, label: `Scores from ${lowest} to ${highest}` }),
  );
  const axis = ticks(low, 0.99, 5).map((score) => [(score - low) / (1 - low), score.toFixed(2)]);
  const caption = [element("span", {}, "calls"), ...doubtedKey(shown)];
  fill("#scores", caption, ...callCharts(shown, Number, tips, links, axis));
}
