// The list of encounters, and the way to the next one that awaits a decision.

const MORE_LISTED = 100;

const encounterOf = ([site, from, to, label, status, calls, doubted, best, hours]) => ({
  ...{ site, from, to, label, status, calls, doubted, best, hours },
  address: link({ site, from, to, label }),
});

const encounters = {
  all: [],
  sites: [],
  listed: MORE_LISTED,

  take(entries) {
    this.all = entries.map(encounterOf);
  },

  /** By site and time or, if wished, with the doubtful ones first. */
  order(a, b) {
    const first = (one) => find("#doubtful-first").checked && one.status === "doubtful";
    return first(b) - first(a) || a.site - b.site || a.from - b.from;
  },

  /** The next after a span, or else the first. */
  next(after) {
    const undecided = this.all.filter((one) => one.hours).sort(this.order);
    const isOther = ({ site, from, to }) => !after || site !== +after.site || from < after.from || to > after.to;
    const others = undecided.filter(isOther);
    return (after && others.find((one) => this.order(one, after) > 0)) || others[0];
  },

  show() {
    const undecided = this.all.filter((one) => one.hours);
    const chosen = (find("#only-undecided").checked ? undecided : this.all).toSorted(this.order);
    const rows = chosen.slice(0, this.listed).map(({ site, label, status, calls, doubted, hours, address }) =>
      element(
        "a.encounter",
        { href: address },
        element(`span.status.${status}`, {}, status),
        element("span.label", {}, [this.sites[site], label].filter(Boolean).join(" · ")),
        element(
          "small",
          {},
          counted(calls, "call"),
          doubted > 0 && `, ${number(doubted)} doubted`,
          hours > 0 && status === "confirmed" && `, ${counted(hours, "hour")} to decide`,
        ),
      ),
    );
    const empty = this.all.length ? "Every encounter has been decided." : "There are no encounters.";
    find("#encounter-list").replaceChildren(...(rows.length ? rows : [nothing(empty)]));
    oneTabStop(find("#encounter-list"));
    find("#more-encounters").hidden = chosen.length <= this.listed;
    find("#encounters small").textContent = `${number(undecided.length)} of ${number(this.all.length)} undecided`;
  },
};

async function openNextEncounter(after) {
  if (data.served) encounters.take((await source.get("encounters")).encounters);
  const next = encounters.next(after);
  await place.open(next?.address ?? "#");
  if (!next) tell(encounters.all.some((one) => one.hours) ? "No other encounter is undecided." : "Every encounter has been decided.");
  return next;
}

function showDisagreements({ disagreements }) {
  const rows = disagreements.map(({ span, said }) =>
    element(
      "a.encounter",
      { href: link(span) },
      element("span.label", {}, [encounters.sites[span.site], span.label].filter(Boolean).join(" · ")),
      element("small", {}, said),
    ),
  );
  find("#disagreements").hidden = !rows.length;
  find("#disagreement-list").replaceChildren(...rows);
  oneTabStop(find("#disagreement-list"));
}

for (const box of [find("#doubtful-first"), find("#only-undecided")]) {
  box.checked = remembered.get(box.id, false);
  box.onchange = () => {
    remembered.set(box.id, box.checked);
    encounters.show();
  };
}
find("#more-encounters").onclick = () => {
  encounters.listed += MORE_LISTED;
  encounters.show();
};
