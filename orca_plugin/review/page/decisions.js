// Decisions: those in the file that the report was made with, and those that this browser keeps.
// Where the two differ, the later one holds.

const STORAGE_PREFIX = "orca-plugin decision 1 ";
const REVIEWERS_COLUMNS = [
  "call_type",
  "call_type_score",
  ...data.columns.slice(data.columns.indexOf("decision")),
];

/** What a row decides, for comparing. A row with no decision is one that has been cleared. */
const gist = (row) => (row?.decision ? `${row.decision} ${row.call_type}` : "");
const moment = (row) => Date.parse(row?.decided_utc) || 0;

class Decisions {
  /** Whether the browser has taken every decision, so that they will survive a reload. */
  kept = true;

  #filed = new Map(data.filed.map(rowOf).map((row) => [row.detection_id, row]));
  #shown = new Map(data.calls.map((call) => [call.id, rowOf(call.cells)]));
  #entries = new Map(); // by id: the `row`, and the gist that was last `saved`

  constructor() {
    for (const [id, row] of this.#filed) this.#entries.set(id, { row, saved: gist(row) });
    this.#withStorage(() => Object.keys(localStorage).forEach((key) => this.recall(key)));
  }

  /** Takes up what the browser has under a key, which another tab may have written. */
  recall(key) {
    if (!key?.startsWith(STORAGE_PREFIX)) return;
    const id = key.slice(STORAGE_PREFIX.length);
    const entry = JSON.parse(localStorage.getItem(key));
    if (!entry || !(entry.folder === data.folder || this.#shown.has(id))) return;
    const filed = this.#filed.get(id);
    // A row that was edited in a spreadsheet keeps its time, so a tie goes to a changed file.
    const lead = moment(entry.row) - moment(filed) || (entry.filed === gist(filed) ? 1 : -1);
    if (lead > 0) this.#entries.set(id, entry);
  }

  /** The call's row in the file, if it has been decided. */
  of(call) {
    const row = this.#entries.get(call.id)?.row;
    return row?.decision ? row : undefined;
  }

  /** What there is to save. Paths and boxes are the report's own, wherever it knows them. */
  get rows() {
    const decided = [...this.#entries].filter(([, { row }]) => row.decision);
    return decided.map(([id, { row }]) => {
      const known = this.#shown.get(id) ?? this.#filed.get(id) ?? row;
      return { ...known, ...Object.fromEntries(REVIEWERS_COLUMNS.map((name) => [name, row[name]])) };
    });
  }

  get unsaved() {
    return [...this.#entries.values()].filter((entry) => gist(entry.row) !== entry.saved).length;
  }

  decide(call, decision, type) {
    const earlier = this.#entries.get(call.id);
    const row = {
      ...call.row,
      call_type: type,
      call_type_score: type === call.row.call_type ? call.row.call_type_score : "",
      decision,
      decided_utc: new Date(Math.max(Date.now(), moment(earlier?.row) + 1)).toISOString(),
      detection_id: call.id,
      format_version: data.format_version,
    };
    this.#put(row, earlier?.saved ?? "");
  }

  /** Notes that a file holds these rows and no others. */
  savedAs(rows) {
    const saved = new Map(rows.map((row) => [row.detection_id, gist(row)]));
    for (const [id, entry] of this.#entries) {
      if (entry.saved !== (saved.get(id) ?? "")) this.#put(entry.row, saved.get(id) ?? "");
    }
  }

  /** Adds a file's decisions on this run's recordings. Returns how many are about its calls. */
  merge(rows) {
    for (const row of rows) {
      row.decision = row.decision.toLowerCase();
      if (row.format_version > data.format_version) {
        throw new Error("was written by a newer orca-plugin. Upgrade, and make the report again.");
      }
      if (!["", "accepted", "rejected"].includes(row.decision)) {
        throw new Error(`has the decision "${row.decision}". Write accepted, rejected or nothing.`);
      }
    }
    const names = new Set(data.file_names);
    const ours = rows.filter(
      (row) => this.#shown.has(row.detection_id) || names.has(row.file.split(/[\\/]/).at(-1)),
    );
    for (const row of ours.filter((row) => row.detection_id)) {
      const earlier = this.#entries.get(row.detection_id);
      if (moment(row) >= moment(earlier?.row)) this.#put(row, earlier?.saved ?? "");
    }
    if (ours.length) this.savedAs(ours);
    return ours.filter((row) => row.decision && this.#shown.has(row.detection_id)).length;
  }

  #put(row, saved) {
    const id = row.detection_id;
    const entry = { row, saved, filed: gist(this.#filed.get(id)), folder: data.folder };
    this.#entries.set(id, entry);
    this.#withStorage(() => localStorage.setItem(STORAGE_PREFIX + id, JSON.stringify(entry)));
  }

  #withStorage(action) {
    try {
      action();
    } catch {
      this.kept = false; // it is full, or switched off
    }
  }
}
