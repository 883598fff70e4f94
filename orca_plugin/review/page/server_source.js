// Where a review gets its calls and stores its decisions: from the server, in the result folder.

const MOST_UNDOABLE = 500;

class ServerSource {
  whyNoPicture = "Audio not found. Connect its drive, or give review --audio with its folder.";

  /** The folder's `version`, and the `changes` that its tables lack. */
  state = {};

  #query = {};
  #undoable = remembered.get("undo", []);
  #reviewer = remembered.get("reviewer", "");

  get reviewer() {
    return this.#reviewer;
  }

  set reviewer(name) {
    remembered.set("reviewer", (this.#reviewer = name));
  }

  get canUndo() {
    return this.#undoable.length > 0;
  }

  get(path, query = {}) {
    return this.#ask(`${path}?${link(query).slice(1)}`);
  }

  overview() {
    return this.get("overview");
  }

  /** A list keeps its name in the address, so after a reload it has the same calls in order. */
  list(query) {
    this.#query = { ...query, listing: query.listing ?? randomName() };
    place.note({ listing: this.#query.listing });
    return Number(query.at ?? 0);
  }

  async page(first, size) {
    const { total, calls } = await this.get("calls", { ...this.#query, first, size });
    return { total, calls: calls.map((call) => call && this.#prepared(call)) };
  }

  decideCalls(calls, decision, typeOf, species) {
    const authors = [this.#reviewer.toLowerCase()];
    const rows = calls.map((call) => ({
      ...typedAs(call, typeOf(call)),
      key: call.key,
      replaces: replacedBy(call, decision, authors),
    }));
    return this.#decide({ calls: rows, decision, species });
  }

  addCall(box) {
    return this.#decide({ calls: [box], decision: "accepted" });
  }

  decideSpan({ site, from, to, name, calls, disputed }, decision, species) {
    return this.#decide({ site, from, to, seen: [name, calls], settles: disputed > 0, decision, species });
  }

  async learn() {
    const { said } = await this.#ask("learn", {});
    this.#remember([...this.#undoable, { address: location.hash, learnt: true }]);
    return said;
  }

  async writeTables() {
    return (await this.#ask("tables", {})).said;
  }

  /** Returns the address at which the decision was made. */
  async undo() {
    const { address, learnt, reviewer, times } = this.#undoable.at(-1);
    const drop = () => this.#remember(this.#undoable.slice(0, -1));
    try {
      const { said } = await (learnt ? this.#ask("unlearn", {}) : this.#ask("decide", { reviewer, undo: times }));
      drop();
      return { address, said: said ?? "Undone." };
    } catch (error) {
      if (error.status === 400) drop(); // it can never be undone, and must not block the others
      throw new Error(`Not undone. ${error.message}`);
    }
  }

  async #decide(body) {
    const reviewer = this.#reviewer;
    try {
      const { times } = await this.#ask("decide", { ...body, reviewer });
      this.#remember([...this.#undoable, { address: location.hash, reviewer, times }]);
    } catch (error) {
      throw new Error(`${error.status ? "Not stored." : "That decision may not be stored."} ${error.message}`);
    }
  }

  #remember(undoable) {
    remembered.set("undo", (this.#undoable = undoable.slice(-MOST_UNDOABLE)));
  }

  #prepared(call) {
    const row = rowOf(call.cells);
    const [from, to, top_hz] = call.view;
    const query = link({ key: call.key, from, to, top_hz, channel: row.channel || 1 }).slice(1);
    return { ...call, row, type: row.call_type, media: [`media.jpg?${query}`, `media.wav?${query}`] };
  }

  async #ask(address, body) {
    const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
    const gone = "Run orca-plugin review again, and open the address that it prints.";
    const answer = await fetch(address, body && post).catch(() => {
      throw new Error(`The server does not answer. ${gone}`);
    });
    const said = await answer.json().catch(() => ({}));
    if (!answer.ok) {
      const cause = answer.status === 403 ? `This page is from an earlier review. ${gone}` : "The server failed.";
      throw Object.assign(new Error(said.error ?? cause), { status: answer.status });
    }
    if (said.version) this.state = said;
    return said;
  }
}
