// The decisions that this browser keeps for a report, until the result folder has them.
// Each row has its author. The page never merges two authors' rows: the program does that.

const STORAGE_PREFIX = "orca-plugin decision 2 ";
const OLD_PREFIX = "orca-plugin decision 1 "; // under which release 0.1.0 kept its rows
const WORDS = ["accepted", "present", "rejected", "unsure", "withdrawn"];

const moment = (row) => Date.parse(row?.decided_utc) || 0;
const placeOf = (row) => `${row.file.split(/[\\/]/).at(-1)} ${+row.start_s} ${+row.end_s}`;
const authorOf = (row) => row.reviewer.toLowerCase() || row.source;

class KeptDecisions {
  /** Whether the browser has taken every decision, so that they will survive a reload. */
  kept = true;

  #calls = new Map(); // by id, and by place where only one call has that
  #entries = new Map(); // by call, then by author: the `row`, and whether it is or `wasSaved`
  #source = `browser ${randomName()}`;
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
    const isOld = key.startsWith(OLD_PREFIX) && entry.folder === data.folder && call;
    const isOurs = isOld || entry.identity === data.identity || this.#calls.has(entry.row.detection_id);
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

  /** The reviewer's own word on a call, or else the folder's: a `decision`, `call_type` and `species`. */
  of(call) {
    const rows = [this.mine(call)?.row ?? []].flat();
    if (rows.length && rows[0].decision !== "withdrawn") return rows[0];
    const withdrawn = rows.flatMap((row) => row.replaces.split(" "));
    const stands = call.standing.some(({ id }) => !withdrawn.includes(id));
    return call.verdict && stands ? { ...call.row, decision: call.verdict, filed: true } : undefined;
  }

  /** The reviewer's own entry on a call, with which `restore` goes back to how things are now. */
  mine(call) {
    return this.#entries.get(call.id)?.get(this.#author);
  }

  /** All that the result folder did not have when the report was made. */
  get rows() {
    return this.#all.map((entry) => entry.row);
  }

  get unsaved() {
    return this.#all.filter((entry) => !entry.saved).length;
  }

  decide(call, decision, type, species = "", replaces = replacedBy(call, decision, this.#authors)) {
    const earlier = this.mine(call);
    if (decision === "withdrawn" && !replaces && !earlier?.wasSaved) {
      return earlier && this.#remove(earlier.row);
    }
    const times = [...call.filed.map(Date.parse), moment(earlier?.row)].map((ms) => ms + 1 || 0);
    const row = {
      ...typedAs(call, type),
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
    const filed = call.standing.find(({ author }) => this.#authors.includes(author));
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

  /** Takes up the reviewer's own saved rows. Returns how many are about this page's calls. */
  open(rows) {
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
    const names = new Set(decided.map((row) => row.reviewer.toLowerCase()));
    if (names.size > 1 || (this.#reviewer && !names.has("") && !names.has(this.#author) && names.size)) {
      throw new Error("has another reviewer's decisions. Put it in the result folder, which merges them.");
    }
    if (!this.#reviewer && decided[0]?.reviewer) this.reviewer = decided[0].reviewer;
    // Someone without a name who carries on in another browser is still the same author.
    if (!this.#all.length && decided[0]?.source) {
      this.#source = decided[0].source;
      this.#withStorage(() => (localStorage["orca-plugin source"] = this.#source));
    }
    for (const row of decided) {
      Object.assign(row, { reviewer: this.#reviewer, source: this.#source });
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

  get #authors() {
    return [this.#author, this.#source];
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
    const text = JSON.stringify({ ...entry, identity: data.identity });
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
