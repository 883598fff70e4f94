// The decisions that this browser keeps, until the result folder has them.
// Each row has its author. The page never merges two authors' rows: the program does that.

const STORAGE_PREFIX = "orca-plugin decision 2 ";
const OLD_PREFIX = "orca-plugin decision 1 "; // under which release 0.1.0 kept its rows
const WORDS = ["accepted", "rejected", "unsure", "withdrawn"];

const moment = (row) => Date.parse(row?.decided_utc) || 0;
const fileName = (row) => row.file.split(/[\\/]/).at(-1);
const placeOf = (row) => `${fileName(row)} ${Number(row.start_s)} ${Number(row.end_s)}`;
const keyOf = (row) => `${row.detection_id || placeOf(row)} ${row.reviewer || row.source}`;

class Decisions {
  /** Whether the browser has taken every decision, so that they will survive a reload. */
  kept = true;

  #calls = new Map();
  #entries = new Map(); // by call and author: the `row`, and whether it has been `saved`
  #latest = new Map(); // the last of those rows on each call
  #source = `browser ${Math.random().toString(36).slice(2, 8)}`;

  constructor(calls) {
    for (const call of calls) {
      const place = placeOf(call.row);
      this.#calls.set(call.id, call).set(place, this.#calls.has(place) ? undefined : call);
    }
    this.#withStorage(() => {
      this.#source = localStorage["orca-plugin source"] ??= this.#source;
      Object.keys(localStorage).forEach((key) => this.recall(key));
    });
  }

  get reviewer() {
    return this.#withStorage(() => localStorage["orca-plugin reviewer"]) ?? "";
  }

  set reviewer(name) {
    this.#withStorage(() => (localStorage["orca-plugin reviewer"] = name));
  }

  /** Takes up what the browser has under a key, which another tab may have written. */
  recall(key) {
    if (!key?.startsWith(STORAGE_PREFIX) && !key?.startsWith(OLD_PREFIX)) return;
    const entry = JSON.parse(localStorage.getItem(key));
    if (!entry) return;
    const call = this.#callOf(entry.row);
    const isOurs = entry.folder === data.folder || this.#calls.has(entry.row.detection_id);
    if (!isOurs || data.filed_at >= entry.filed_at) return;
    if (call?.filed.includes(entry.row.decided_utc)) {
      // From now on the folder has the say, also if someone changes the row there.
      localStorage.setItem(key, JSON.stringify({ ...entry, filed_at: data.filed_at }));
    } else if (!key.startsWith(OLD_PREFIX)) {
      this.#take(entry);
    } else if (entry.row.decision) {
      const row = { ...rowOf([]), ...entry.row, source: this.#source };
      this.#take({ row, saved: entry.saved.startsWith(row.decision) });
    }
  }

  /** What stands for a call, as far as this page knows: a `decision` and a `call_type`. */
  of(call) {
    const row = this.#latest.get(call.id);
    if (!row || (row.decision === "withdrawn" && !row.replaces && !this.#isMine(call))) {
      return call.verdict ? { ...call.row, decision: call.verdict } : undefined;
    }
    return ["accepted", "rejected"].includes(row.decision) ? row : undefined;
  }

  /** The last row on a call, with which `restore` goes back to how things are now. */
  last(call) {
    return this.#latest.get(call.id);
  }

  /** What there is to save. The file may replace the folder's own, so it has that one's rows too. */
  get rows() {
    return [...data.filed.map(rowOf), ...this.#worthSaving.map((entry) => entry.row)];
  }

  get unsaved() {
    return this.#worthSaving.filter((entry) => !entry.saved).length;
  }

  /** A decision that no file has ever had needs no row to withdraw it. */
  get #worthSaving() {
    return [...this.#entries.values()].filter(
      ({ row, wasSaved }) => row.decision !== "withdrawn" || wasSaved || this.#callOf(row)?.filed.length,
    );
  }

  decide(call, decision, type, species = "", replaces = call.overrules.join(" ")) {
    const times = [...call.filed.map(Date.parse), moment(this.last(call))].map((ms) => ms + 1 || 0);
    this.#put({
      ...call.row,
      call_type: type,
      call_type_score: type === call.row.call_type ? call.row.call_type_score : "",
      decision,
      decided_utc: new Date(Math.max(Date.now(), ...times)).toISOString(),
      detection_id: call.id,
      format_version: data.format_version,
      reviewer: this.reviewer,
      species,
      sound: call.sound,
      replaces,
      source: this.#source,
    });
  }

  /** Undoing takes back only one's own decision. */
  restore(call, row) {
    if (row?.source === this.#source) {
      this.decide(call, row.decision, row.call_type, row.species, row.replaces);
    } else if (this.#isMine(call)) {
      this.decide(call, call.verdict, call.row.call_type);
    } else {
      this.decide(call, "withdrawn", call.row.call_type, "", "");
    }
  }

  markSaved() {
    for (const entry of this.#worthSaving) if (!entry.saved) this.#put(entry.row, true);
  }

  /** Takes up a saved file's rows. Returns how many are about this page's calls. */
  open(rows, name) {
    for (const row of rows) {
      row.decision = row.decision.toLowerCase();
      if (row.format_version > data.format_version) {
        throw new Error("was written by a newer orca-plugin. Upgrade, and make the report again.");
      }
      if (row.decision && !WORDS.includes(row.decision)) {
        throw new Error(`has the decision "${row.decision}". Write accepted, rejected or nothing.`);
      }
    }
    const decided = rows.filter((row) => row.decision);
    for (const row of decided) {
      row.source ||= name;
      const filed = this.#callOf(row)?.filed.includes(row.decided_utc);
      const known = this.#entries.get(keyOf(row))?.row;
      if (!filed && moment(row) >= moment(known)) this.#put(row, true);
    }
    return decided.filter((row) => this.#callOf(row)).length;
  }

  #callOf(row) {
    const call = this.#calls.get(row.detection_id) ?? this.#calls.get(placeOf(row));
    return !row.sound || row.sound === call?.sound ? call : undefined;
  }

  /** Whether the folder's verdict on a call is this reviewer's own. */
  #isMine(call) {
    const me = this.reviewer.toLowerCase() || this.#source;
    return call.verdict && call.authors.length === 1 && call.authors[0] === me;
  }

  #take(entry) {
    const call = this.#callOf(entry.row);
    this.#entries.set(keyOf(entry.row), entry);
    if (call && moment(entry.row) >= moment(this.last(call))) this.#latest.set(call.id, entry.row);
  }

  #put(row, saved = false) {
    const wasSaved = saved || this.#entries.get(keyOf(row))?.wasSaved;
    const entry = { row, saved, wasSaved, folder: data.folder };
    this.#take(entry);
    this.#withStorage(() => localStorage.setItem(STORAGE_PREFIX + keyOf(row), JSON.stringify(entry)));
  }

  #withStorage(action) {
    try {
      return action();
    } catch {
      this.kept = false; // it is full, or switched off
    }
  }
}
