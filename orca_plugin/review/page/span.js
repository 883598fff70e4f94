// A span of a site's time: an encounter, a day, an hour or a bar. One key decides on all of it.

/** The span in view, with what the server knows of it. It is null in any other view. */
let span = null;
/** The hours of that span, or of the one that it is an hour of. */
let hours = [];

/** The span that this one is an hour of, or else this one. */
function wholeSpan() {
  const { site, from, to, within = `${from},${to}` } = place.values;
  const [first, last] = within.split(",");
  return { site, from: first, to: last };
}

const hourAddress = ([from, to]) => {
  const whole = wholeSpan();
  return link({ site: whole.site, from, to, within: `${whole.from},${whole.to}` });
};

async function showSpan() {
  const { site, from, to, within } = place.values;
  const facts = await source.get("span", { site, from, to });
  const whole = within ? await source.get("span", wholeSpan()) : facts;
  span = { ...facts, site, from: +from, to: +to, whole: { ...wholeSpan(), status: whole.status } };
  hours = whole.hours;
  const { calls, doubted, undecided, disputed, status, label } = facts;
  find("#view-title").textContent = [facts.name, label].filter(Boolean).join(" · ");
  find("#span-status").className = `status ${status}`;
  find("#span-status").textContent = status;
  find("#span-facts").textContent = [
    facts.centre === null ? "Not recording" : counted(calls, "call"),
    facts.rejected && status !== "rejected" && `${number(facts.rejected)} rejected`,
    doubted && `${number(doubted)} doubted`,
    undecided && undecided < calls && `${number(undecided)} undecided`,
    disputed && `reviewers disagree on ${number(disputed)}, and your decision settles that`,
  ].filter(Boolean).join(", ");

  const open = facts.hours.filter((hour) => hour[5]).length;
  const rest = undecided && undecided < calls;
  const scope = open > 1 ? ` ${rest ? "the other" : "all"} ${open} hours` : rest ? " the rest" : "";
  find("#confirm span").textContent = `Confirm${scope || " presence"}`;
  find("#reject span").textContent = `Reject${scope || " all"}`;
  for (const button of find("#verdicts").querySelectorAll(".deciding")) button.disabled = !calls;

  const all = element("a.hour", { href: link(wholeSpan()), ...(!within && { "aria-current": "true" }) }, "All");
  const links = hours.map((hour) => {
    const [start, , label, state, calls] = hour;
    const isCurrent = within && start === span.from;
    const attributes = { href: hourAddress(hour), title: state, ...(isCurrent && { "aria-current": "true" }) };
    return element(`a.hour.${state}`, attributes, label, element("small", {}, number(calls)));
  });
  find("#hours").replaceChildren(...(links.length ? [all, ...links] : []));
  oneTabStop(find("#hours"));
  const chosen = find("#hours [aria-current]");
  if (chosen) find("#hours").scrollLeft = chosen.offsetLeft - find("#hours").clientWidth / 2;
}

const hourInView = () => (place.values.within ? hours.findIndex(([from]) => from === span.from) : -1);

/** Before the first hour comes the whole span. */
function stepHour(step) {
  const next = hourInView() + step;
  if (hours.length && next >= -1 && next < hours.length) {
    return place.open(next < 0 ? link(wholeSpan()) : hourAddress(hours[next]));
  }
}

/** The next undecided hour, while going by hours, and else the next undecided encounter. */
function openNext(after = span?.whole ?? (place.values.from && place.values)) {
  const at = span ? hourInView() : -1;
  const hour = at >= 0 && [...hours.slice(at + 1), ...hours.slice(0, at)].find((one) => one[5]);
  return hour ? place.open(hourAddress(hour)) : openNextEncounter(after);
}

/** Whether the reviewer means a decision to be about the whole span. */
async function isMeant(decision, species) {
  const { show = "all", order, ...others } = place.values;
  if (marked.size) throw new Error("Some calls are marked. Press A to accept those, or Esc to mark none.");
  if (show !== "all" || Object.keys(others).some((name) => filters.namedItem(name))) {
    throw new Error("The filters hide some of these calls. Clear the filters, or mark calls and decide on those.");
  }
  const changed = { present: span.rejected, rejected: species && span.rejected ? 0 : span.confirmed }[decision];
  if (span.undecided || !changed) return true;
  const now = decision === "present" ? "rejected" : "confirmed";
  find("#changing p").textContent = `This changes what was decided on ${counted(changed, `${now} call`)}.`;
  return Boolean((await ask("#changing")).answer);
}

async function decideSpan(decision, species) {
  if (marked.size && decision === "rejected") return decide(decision, undefined, species);
  if (!span?.calls || !(await isMeant(decision, species)) || !(await hasReviewer())) return;
  const { label, whole } = span;
  await source.decideSpan(span, decision, species);
  const what = { present: "presence confirmed", withdrawn: "cleared" }[decision] ?? `rejected${species ? ` as ${species}` : ""}`;
  const stored = `Stored: ${label}, ${what}.`;
  tell(stored);
  if (decision === "withdrawn") return refresh();
  await showSpan();
  if (span.disputed) return refresh().then(() => tell(`${stored} Another reviewer disagrees.`));
  await openNext(whole);
  if (find("#message").textContent !== stored) tell(`${stored} ${find("#message").textContent}`);
}

async function nameSpecies() {
  if (!span?.calls) return;
  const species = (await ask("#species")).species?.trim();
  const word = species?.toLowerCase();
  if (!species) return;
  const kind = Object.hasOwn(data.words, word) && data.words[word];
  if (kind === "killer_whale" || (!kind && new RegExp(data.killer_whales).test(word))) {
    return tell(`${species} is a killer whale. Confirm presence instead.`, true);
  }
  if (kind === "ignore") return tell("To leave this undecided, press N.", true);
  if (knownTypes().some((type) => type.toLowerCase() === word)) return tell(`${species} is a call type.`, true);
  await decideSpan("rejected", kind === "noise" ? "" : species);
}

const SPAN_ACTIONS = {
  confirm: () => decideSpan("present"),
  reject: () => decideSpan("rejected"),
  "other-species": nameSpecies,
  "clear-span": () => decideSpan("withdrawn"),
};

// The next span comes into view by itself, so a second click must not decide on it unseen.
for (const [id, action] of Object.entries(SPAN_ACTIONS)) {
  find(`#${id}`).onclick = ({ detail }) => waiting || detail > 1 || inTurn(action);
}
for (const button of document.querySelectorAll(".next-undecided")) button.onclick = () => inTurn(() => openNext());
