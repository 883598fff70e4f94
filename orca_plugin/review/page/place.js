// Where the reviewer is. It is in the address, so a reload, Back and a bookmark all keep it.

/** The address of a view. A `site` with `from` and `to` is a span of its time. */
function link(values) {
  const given = Object.entries(values).filter(([, value]) => value !== "" && value !== undefined);
  return `#${new URLSearchParams(given)}`;
}

const place = {
  get values() {
    return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  },

  /** Notes a change within the view. It adds nothing to the browser's history. */
  note(changes) {
    history.replaceState(null, "", link({ ...this.values, ...changes }));
    if (data.served) remembered.set("place", location.hash);
  },

  /** Opens another view, at once. */
  async open(address) {
    if (address !== (location.hash || "#")) history.pushState(null, "", address);
    await showPlace();
  },
};

/** Tab reaches one of the links in a group, and the arrow keys reach the others. */
function oneTabStop(group, selector = "a") {
  const links = () => [...group.querySelectorAll(selector)];
  const stopAt = (chosen) => links().forEach((one) => (one.tabIndex = one === chosen ? 0 : -1));
  stopAt(group.querySelector(`${selector}[aria-current]`) ?? links()[0]);
  group.onkeydown = (event) => {
    const all = links();
    const step = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
    if (!step || !all.includes(event.target) || event.altKey) return;
    let next = all[all.indexOf(event.target) + step];
    if (event.key === "ArrowUp" || event.key === "ArrowDown") {
      const { x, y } = event.target.getBoundingClientRect();
      const away = (one) => one.getBoundingClientRect();
      const beyond = all.filter((one) => step * (away(one).y - y) > 4);
      const distance = (one) => 100 * Math.abs(away(one).y - y) + Math.abs(away(one).x - x);
      next = beyond.sort((a, b) => distance(a) - distance(b))[0];
    }
    event.preventDefault();
    event.stopPropagation();
    if (next) stopAt(next);
    next?.focus();
  };
  return group;
}
