// The first view: totals, calendars, encounters, charts, and the run's settings.

let overview;

function showTotals({ accepted, rejected, unreviewed, doubts, encounters, gap_s, duty_cycle, analysed_s, recordings }) {
  const doubted = sum(doubts.map(([, count]) => count));
  const calls = accepted + unreviewed - doubted;
  const runs = sum(Object.values(encounters));
  const statuses = Object.entries(encounters).map(([status, count]) => `${number(count)} ${status}`);
  const reasons = doubts.map(([text, count]) => `${number(count)} ${text}`);
  const { analysed = 0, ...others } = recordings;
  const reviewed = `${number(accepted)} accepted, ${number(rejected)} more rejected`;
  const problems = Object.entries(others).map(([status, count]) => `${number(count)} ${status}`);
  const gaps = `gaps over ${duration(gap_s)}${duty_cycle ? ", plus off time" : ""}`;
  const totals = [
    [number(calls), plural(calls, "call"), accepted + rejected ? reviewed : "before review"],
    ...(doubted ? [[number(doubted), "more doubted", ...reasons]] : []),
    [number(runs), plural(runs, "encounter"), statuses.join(", "), gaps],
    [duration(analysed_s), "analysed", [counted(analysed, "recording"), ...problems].join(", ")],
  ];
  const entries = totals.map(([value, name, ...details]) => {
    const term = element("dt", {}, element("b", {}, value), ` ${name}`);
    return element("div", {}, term, details.map((text) => element("dd", {}, text)));
  });
  find("#totals").replaceChildren(...entries);
}

function showCharts() {
  const site = Number(find("#chart-site").value);
  const { timeline, time_of_day, call_types, scores } = overview.sites[site];
  showTimeline(timeline, site, overview.zone);
  showTimeOfDay(time_of_day, site, overview.zone);
  showCallTypes(call_types, site);
  showScores(scores, site);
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
  const entries = Object.entries(settings).map(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]);
  find("#settings").replaceChildren(...entries.flat());
}

function showRemarks({ remarks, remarks_left_out }) {
  const more = ["", "", `${number(remarks_left_out)} more are in recordings.csv.`];
  const rows = [...remarks, ...(remarks_left_out ? [more] : [])].map((cells) =>
    element("tr", { "data-status": cells[1] }, cells.map((cell) => element("td", {}, cell))),
  );
  find("#remarks tbody").replaceChildren(...rows);
  find("#remarks").hidden = !rows.length;
}

async function showOverview() {
  overview = await source.overview();
  const { title, notes, totals, sites, bands } = overview;
  const chosen = Math.min(remembered.get("chart site", 0), sites.length - 1);
  document.title = `Killer whale calls: ${title}`;
  find("#title").textContent = title;
  find("#notes").replaceChildren(...notes.map((note) => element("li", {}, note)));
  find("#chart-site").replaceChildren(...sites.map(({ name }, i) => new Option(name, i, false, i === chosen)));
  find("#site-choice").hidden = sites.length < 2;
  document.body.classList.toggle("no-calls", !(totals.accepted + totals.rejected + totals.unreviewed));
  encounters.sites = sites.map(({ name }) => name);
  encounters.take(overview.encounters);
  encounters.show();
  showTotals(totals);
  showCalendars(overview);
  showDisagreements(overview);
  showCharts();
  showPrecision(bands);
  showSettings(overview);
  showRemarks(overview);
}

find("#chart-site").onchange = ({ target }) => {
  remembered.set("chart site", Number(target.value));
  showCharts();
};
