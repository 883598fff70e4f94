// Each site's calendar: hours of each day, or days of each month. Every cell leads to its calls.

const STATES = {
  confirmed: "confirmed",
  likely: "likely",
  doubtful: "doubtful",
  absent: "no calls",
  unheard: "not recording",
};

function calendar({ name, calendar: own }, site) {
  const heading = name && element("h3", {}, name);
  if (!own) return element("div", {}, heading, nothing("No recording has a clock time."));
  const rows = own.rows.map(({ label, before, cells }) => {
    const links = cells.map(([from, to, label, state, calls, undecided]) => {
      const more = undecided && state === "confirmed" ? ", with hours still to decide" : "";
      const tip = `${label}: ${STATES[state]}${calls ? `, ${counted(calls, "call")}` : ""}${more}`;
      const href = link({ site, from, to, label });
      return element(`a.cell.${state}${more && ".partly"}`, { href, title: tip, "aria-label": tip });
    });
    const blanks = (count) => Array.from({ length: own.by_hour ? 0 : count }, () => element("span"));
    const whole = link({ site, from: cells[0][0], to: cells.at(-1)[1], label });
    return [
      element("a.row", { href: whole }, label),
      element("div.cells", {}, blanks(before), links, blanks(31 - before - cells.length)),
    ];
  });
  const columns = own.by_hour ? 24 : 31;
  const scale = Array.from({ length: columns }, (_, i) =>
    element("span", {}, own.by_hour ? (i % 3 ? "" : `${i}`) : i && (i + 1) % 5 ? "" : `${i + 1}`),
  );
  const head = [element("span"), element("div.cells.scale-row", {}, scale)];
  return element("div", {}, heading, oneTabStop(element("div.calendar", {}, head, rows.flat())));
}

function showCalendars({ sites, zone }) {
  const keys = Object.entries(STATES).map(([state, text]) => key(state, text));
  fill("#calendars", [element("span", {}, zone), ...keys], ...sites.map(calendar));
}
