// The decisions that this browser keeps, until the result folder has them.
// Each row has its author. The page never merges two authors' rows: the program does that.

const STORAGE_PREFIX = "orca-plugin decision 2 ";
const OLD_PREFIX = "orca-plugin decision 1 "; // under which release 0.1.0 kept its rows
const WORDS = ["accepted", "rejected", "unsure", "withdrawn"];

const moment = (row) => Date.parse(row?.decided_utc) || 0;
const placeOf = (row) => `${row.file.split(/[\\/]/).at(-1)} ${+row.start_s} ${+row.end_s}`;
const authorOf = (row) => row.reviewer.toLowerCase() || row.source;

class Decisions {
  /** Whether the browser has taken every decision, so that they will survive a reload. */
  kept = true;

  #calls = new Map(); // by id, and by place where only one call has that
  #entries = new Map(); // by call, then by author: the `row`, and whether it is or `wasSaved`
  #source = `browser ${Math.random().toString(36).slice(2, 8)}`;
  #reviewer = "";

  constructor(calls) {
    for (const call of calls) {
      const place = placeOf(call.row);
      this.#calls.set(call.id, call).set(place, this.#calls.has(place) ? undefined : call);
    }
    this.#withStorage(() => {
      this.#source = localStorage["orca-plugin source"] ??= this.#source;
      this.#reviewer = localStorage["orca-plugin reviewer"] ?? "";
      Object.keys(localStorage).forEach((key) => this.recall(key));
    });
  }

  get reviewer() {
    return this.#reviewer;
  }

  /** A name takes over the rows that were made here without one. */
  set reviewer(name) {
    this.#reviewer = name;
    this.#withStorage(() => (localStorage["orca-plugin reviewer"] = name));
    for (const { row, wasSaved } of name ? this.#all : []) {
      if (authorOf(row) !== this.#source) continue;
      this.#remove(row);
      this.#put({ row: { ...row, reviewer: name }, saved: false, wasSaved });
    }
  }

  /** Takes up what the browser has under a key, which another tab may have written. */
  recall(key, earlier = null) {
    if (!key?.startsWith(STORAGE_PREFIX) && !key?.startsWith(OLD_PREFIX)) return;
    const entry = JSON.parse(localStorage.getItem(key));
    if (!entry) return key.startsWith(STORAGE_PREFIX) && earlier && this.#drop(JSON.parse(earlier).row);
    const call = this.#callOf(entry.row);
    const isOurs = entry.folder === data.folder || this.#calls.has(entry.row.detection_id);
    if (!isOurs || data.made >= entry.filed_at) return;
    if (call?.filed.includes(entry.row.decided_utc)) {
      // From now on the folder has the say, also if someone changes or deletes the row there.
      localStorage.setItem(key, JSON.stringify({ ...entry, filed_at: data.made }));
    } else if (!key.startsWith(OLD_PREFIX)) {
      this.#take(entry);
    } else if (entry.row.decision) {
      const row = { ...rowOf([]), ...entry.row, source: this.#source };
      const saved = entry.saved.startsWith(row.decision);
      if (!this.#own(row).has(this.#source)) this.#put({ row, saved, wasSaved: saved });
      localStorage.removeItem(key);
    }
  }

  /** What stands for a call, as far as this page knows: a `decision`, `call_type` and `species`. */
  of(call) {
    const rows = [...(this.#entries.get(call.id)?.values() ?? [])].map((entry) => entry.row);
    const said = rows.filter((row) => row.decision !== "withdrawn");
    if (said.length) return said.reduce((a, b) => (moment(b) >= moment(a) ? b : a));
    const withdrawn = rows.flatMap((row) => row.replaces.split(" "));
    const stands = call.standing.some(({ id }) => !withdrawn.includes(id));
    return call.verdict && stands ? { ...call.row, decision: call.verdict, filed: true } : undefined;
  }

  /** The reviewer's own entry on a call, with which `restore` goes back to how things are now. */
  mine(call) {
    return this.#entries.get(call.id)?.get(this.#author);
  }

  /** What there is to save. The file may replace the folder's own, so it has that one's rows too. */
  get rows() {
    return [...data.filed.map(rowOf), ...this.#all.map((entry) => entry.row)];
  }

  get unsaved() {
    return this.#all.filter((entry) => !entry.saved).length;
  }

  /** Clearing takes back only the reviewer's own decisions. */
  decide(call, decision, type, species = "", replaces = this.#replaced(call, decision)) {
    const earlier = this.mine(call);
    if (decision === "withdrawn" && !replaces && !earlier?.wasSaved) {
      return earlier && this.#remove(earlier.row);
    }
    const times = [...call.filed.map(Date.parse), moment(earlier?.row)].map((ms) => ms + 1 || 0);
    const row = {
      ...call.row,
      call_type: type,
      call_type_score: type === call.row.call_type ? call.row.call_type_score : "",
      decision,
      decided_utc: new Date(Math.max(Date.now(), ...times)).toISOString(),
      detection_id: call.id,
      format_version: data.format_version,
      reviewer: this.#reviewer,
      species,
      sound: call.sound,
      replaces,
      source: this.#source,
    };
    this.#put({ row, saved: false, wasSaved: earlier?.wasSaved });
  }

  /** What is in no file yet is simply dropped. What has been saved needs a new row. */
  restore(call, earlier) {
    const now = this.mine(call);
    const filed = this.#ownFiled(call)[0];
    if (earlier && !(now?.wasSaved && (now.saved || !earlier.saved))) {
      this.#put(earlier);
    } else if (earlier) {
      const { decision, call_type, species, replaces } = earlier.row;
      this.decide(call, decision, call_type, species, replaces);
    } else if (now && !now.wasSaved) {
      this.#remove(now.row);
    } else if (now) {
      this.decide(call, filed?.word ?? "withdrawn", call.row.call_type, filed?.species, "");
    }
  }

  markSaved() {
    for (const { row, saved } of this.#all) if (!saved) this.#put({ row, saved: true, wasSaved: true });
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
      const known = this.#own(row).get(authorOf(row))?.row;
      if (!filed && moment(row) >= moment(known)) this.#put({ row, saved: true, wasSaved: true });
    }
    return decided.filter((row) => this.#callOf(row)).length;
  }

  get #author() {
    return this.#reviewer.toLowerCase() || this.#source;
  }

  get #all() {
    return [...this.#entries.values()].flatMap((own) => [...own.values()]);
  }

  #ownFiled(call) {
    return call.standing.filter(({ author }) => [this.#author, this.#source].includes(author));
  }

  /** To decide in sight of a disagreement settles it. Otherwise a named colleague is not overruled. */
  #replaced(call, decision) {
    const overruled = call.standing.filter(({ named }) => call.urgent || !named);
    const replaced = decision === "withdrawn" ? this.#ownFiled(call) : overruled;
    return replaced.map(({ id }) => id).join(" ");
  }

  #callOf(row) {
    const call = this.#calls.get(row.detection_id) ?? this.#calls.get(placeOf(row));
    return !row.sound || row.sound === call?.sound ? call : undefined;
  }

  /** The entries on the call that a row is about. */
  #own(row) {
    const subject = this.#callOf(row)?.id ?? `${row.detection_id} ${placeOf(row)}`;
    if (!this.#entries.has(subject)) this.#entries.set(subject, new Map());
    return this.#entries.get(subject);
  }

  #key(row) {
    return `${STORAGE_PREFIX}${row.detection_id || placeOf(row)} ${authorOf(row)}`;
  }

  #take(entry) {
    const own = this.#own(entry.row);
    const known = own.get(authorOf(entry.row))?.row;
    const isAnother = known && this.#key(known) !== this.#key(entry.row);
    if (!isAnother || moment(entry.row) >= moment(known)) own.set(authorOf(entry.row), entry);
  }

  #drop(row) {
    this.#own(row).delete(authorOf(row));
  }

  #put(entry) {
    const text = JSON.stringify({ ...entry, folder: data.folder });
    this.#own(entry.row).set(authorOf(entry.row), entry);
    this.#withStorage(() => localStorage.setItem(this.#key(entry.row), text));
  }

  #remove(row) {
    this.#drop(row);
    this.#withStorage(() => localStorage.removeItem(this.#key(row)));
  }

  #withStorage(action) {
    try {
      action();
    } catch {
      this.kept = false; // it is full, or switched off
    }
  }
}
