// Showing the view that the address names, and keeping it up to date.

const POLL_MS = 4000;

const source = data.served ? new ServerSource() : new ReportSource();
let seenVersion; // of the folder, when the view was last brought up to date

function describeSelection({ words, total, left_out }) {
  const part = words ? ` (${words})` : "";
  const all = `${counted(total, "call")}${part}`;
  if (!total) return `There are no calls to review${part}.`;
  if (data.calls.length === total) return words && `This page has only the ${all}.`;
  const best = left_out
    ? `the best call of the strongest encounters (${number(left_out)} have none here)`
    : "the best few of each encounter";
  return (
    `This page has ${number(data.calls.length)} of ${all}: ${best}, and a random sample across the ` +
    "scores. orca-plugin review shows every call."
  );
}

const isOverview = ({ from, label }) => !from && !label;

async function showPlace() {
  const { values } = place;
  const inSpan = Boolean(data.served && values.from);
  stopPlaying();
  span = null;
  if (isOverview(values) || !overview) await showOverview();
  document.body.classList.toggle("in-view", !isOverview(values));
  document.body.classList.toggle("in-span", inSpan);
  find("#view-title").textContent = [encounters.sites[values.site], values.label].filter(Boolean).join(" · ");
  find("#cards").replaceChildren();
  if (inSpan) {
    await showSpan();
    find("#strip").hidden = span.centre === null;
    await strip.centreOn(Number(values.centre ?? span.centre ?? span.from), values.channel ?? span.channel);
  }
  await listCalls();
  seenVersion = source.state?.version;
  if (current) await moveTo(current);
  else scrollTo(0, 0);
}

/** After a decision, or after someone else's. */
async function refresh() {
  await showCards();
  if (span) {
    await showSpan();
    await strip.load(strip.shown.from, strip.shown.to, 1);
  }
  if (!data.served) showPrecision(source.bands);
  // The overview of a large run takes a moment, so it waits for a pause in the deciding.
  if (!document.body.classList.contains("in-view") && data.served) return;
  seenVersion = source.state?.version;
}

async function follow() {
  if (waiting || document.hidden) return;
  const { version } = await source.get("state");
  if (find("#message").textContent.startsWith("The server does not answer")) tell("");
  if (version === seenVersion) return;
  await inTurn(async () => {
    await refresh();
    if (isOverview(place.values)) await showOverview();
    seenVersion = source.state.version;
  });
}

addEventListener("popstate", () => inTurn(showPlace));
find("#reviewer").value = source.reviewer;
find("#review-sample").href = link({ show: "sample", order: "random", label: "The random sample" });
if (data.served) {
  if (!location.hash) history.replaceState(null, "", remembered.get("place", "#"));
  const said = () => find("#message").classList.contains("trouble") && find("#message").textContent;
  setInterval(() => follow().catch((error) => said() || tell(error.message, true)), POLL_MS);
  addEventListener("beforeunload", (event) => waiting && event.preventDefault());
} else {
  find("#shown").textContent = describeSelection(data.part);
  find("[name=show] [value=learnt]").remove();
  addEventListener("storage", ({ key, oldValue }) => {
    source.decisions.recall(key, oldValue);
    inTurn(refresh);
  });
  addEventListener("beforeunload", (event) => source.decisions.unsaved && event.preventDefault());
}
history.scrollRestoration = "manual";
inTurn(showPlace);
