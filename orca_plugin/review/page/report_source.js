// Where a report gets its calls and keeps its decisions: in the file, and in this browser.

const ORDERS = {
  likeliest: (a, b) => b.disputed - a.disputed || b.likely - a.likely || !b.doubt - !a.doubt || ORDERS.best(a, b),
  best: (a, b) => b.row.score - a.row.score,
  worst: (a, b) => a.row.score - b.row.score,
  date: (a, b) => a.at - b.at,
  recording: (a, b) => alphabetical(a.name, b.name) || a.row.start_s - b.row.start_s,
  type: (a, b) => alphabetical(a.type, b.type) || ORDERS.best(a, b),
  random: (a, b) => (a.id.slice(-8) < b.id.slice(-8) ? -1 : 1),
};

const isDoubted = (call) => Boolean(call.doubt) && call.verdict !== "accepted";
const SHOWN = {
  all: () => true,
  unreviewed: (call) => !call.verdict,
  accepted: (call) => call.verdict === "accepted",
  rejected: (call) => call.verdict === "rejected",
  sample: (call) => call.sampled,
  doubted: isDoubted,
  undoubted: (call) => !isDoubted(call),
  disputed: (call) => call.disputed,
};

class ReportSource {
  whyNoPicture = "The pictures and sounds are in the folder “report”. Keep it beside this page.";

  #calls = data.calls.map((call) => ({ ...call, row: rowOf(call.cells) }));
  #filed = new Map(this.#calls.map((call) => [call.id, call]));
  #listed = [];
  #undoable = [];
  decisions = new KeptDecisions(this.#calls);

  get reviewer() {
    return this.decisions.reviewer;
  }

  set reviewer(name) {
    this.decisions.reviewer = name;
    this.#undoable = [];
  }

  get canUndo() {
    return this.#undoable.length > 0;
  }

  get calls() {
    return this.#calls.map((call) => this.#now(call));
  }

  overview() {
    return { ...data.overview, bands: this.bands };
  }

  /** The folder's tallies, with this browser's decisions in place of the folder's. */
  get bands() {
    return data.overview.bands.map((band) => {
      const [all, sample] = [[...band.all], [...band.sample]];
      for (const call of this.#calls.filter((call) => call.band === band.band)) {
        const { verdict } = this.#now(call);
        for (const counts of call.sampled ? [all, sample] : [all]) {
          counts[1] += Boolean(verdict) - Boolean(call.verdict);
          counts[2] += (verdict === "accepted") - (call.verdict === "accepted");
        }
      }
      return { ...band, all, sample };
    });
  }

  /** Lists the calls that a view asks for. Returns the place of the one that it was left at. */
  list({ site, from, to, hour, show, order, type, recording = "", lowest, highest, since, until, call: id }) {
    const passes = (call) =>
      (!site || call.site === +site) &&
      (!from || (call.at >= from && call.at < to)) &&
      (!hour || (call.clock && +call.clock.slice(11, 13) === +hour)) &&
      (SHOWN[show] ?? SHOWN.all)(call) &&
      (!type || call.type === type) &&
      call.name.toLowerCase().includes(recording.trim().toLowerCase()) &&
      call.row.score >= Number(lowest || 0) &&
      call.row.score <= Number(highest || 1) &&
      (!since || call.clock?.slice(0, 10) >= since) &&
      (!until || call.clock?.slice(0, 10) <= until);
    this.#listed = this.calls.filter(passes).sort(ORDERS[order] ?? ORDERS.likeliest);
    return Math.max(0, this.#listed.findIndex((call) => call.id === id));
  }

  page(first, size) {
    const calls = this.#listed.slice(first, first + size);
    return { total: this.#listed.length, calls: calls.map(({ id }) => this.#now(this.#filed.get(id))) };
  }

  decideCalls(calls, decision, typeOf, species) {
    const filed = calls.map(({ id }) => this.#filed.get(id));
    this.#undoable.push([location.hash, filed.map((call) => [call, this.decisions.mine(call)])]);
    filed.forEach((call, i) => this.decisions.decide(call, decision, typeOf(calls[i]), species));
  }

  /** Returns the address at which the decision was made. */
  undo() {
    const [address, entries] = this.#undoable.pop();
    for (const [call, entry] of entries) this.decisions.restore(call, entry);
    return { address, said: "" };
  }

  #now(call) {
    const row = this.decisions.of(call);
    const own = row?.decision === "unsure" ? "unsure" : (row?.species ?? "");
    const isFolders = row ? row.filed : !this.decisions.mine(call);
    return {
      ...call,
      verdict: (row?.decision ?? "").replace("unsure", ""),
      type: row?.call_type || call.row.call_type,
      remark: isFolders ? call.remark : own,
    };
  }
}
