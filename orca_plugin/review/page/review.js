// Filtering, paging, playing and deciding.

const PAGE_SIZE = 24;

const calls = data.calls.map((call) => ({ ...call, row: rowOf(call.cells) }));
const decisions = new Decisions(calls);
const filters = find("#filters").elements;
const player = find("#player");
const undoable = [];
let listed = []; // the calls that pass the filters, in order
let current = 0; // the place in `listed` that keys act on
let page = -1;

const verdictOf = (call) => (decisions.of(call)?.decision ?? "").replace("unsure", "");
const isDoubted = (call) => Boolean(call.doubt) && verdictOf(call) !== "accepted";
const typeOf = (call) => decisions.of(call)?.call_type || call.row.call_type;
const cardAt = (place) => find("#cards").children[place - page * PAGE_SIZE];
const tell = (text) => (find("#message").textContent = text);

const alphabetical = new Intl.Collator("en", { numeric: true }).compare;
const ORDERS = {
  likeliest: (a, b) => b.likely - a.likely || !b.doubt - !a.doubt || ORDERS.best(a, b),
  best: (a, b) => b.row.score - a.row.score,
  worst: (a, b) => a.row.score - b.row.score,
  date: (a, b) => !a.clock - !b.clock || Date.parse(a.row.start_utc) - Date.parse(b.row.start_utc) || 0,
  recording: (a, b) => alphabetical(a.name, b.name) || a.row.start_s - b.row.start_s,
  type: (a, b) => alphabetical(typeOf(a), typeOf(b)) || ORDERS.best(a, b),
  random: (a, b) => (a.id.slice(-8) < b.id.slice(-8) ? -1 : 1),
};

const SHOWN = {
  all: () => true,
  sample: (call) => call.sampled,
  doubted: isDoubted,
  undoubted: (call) => !isDoubted(call),
};

function applyFilters() {
  const { show, order, type, recording, lowest, highest, since, until } = Object.fromEntries(
    new FormData(find("#filters")),
  );
  const passes = (call) =>
    (SHOWN[show]?.(call) ?? verdictOf(call) === show) &&
    (!type || typeOf(call) === type) &&
    call.name.toLowerCase().includes(recording.trim().toLowerCase()) &&
    call.row.score >= Number(lowest || 0) &&
    call.row.score <= Number(highest || 1) &&
    (!since || call.clock?.slice(0, 10) >= since) &&
    (!until || call.clock?.slice(0, 10) <= until);
  listed = calls.filter(passes).sort(ORDERS[order]);
  page = -1;
  goTo(0);
}

function goTo(place) {
  current = Math.max(0, Math.min(place, listed.length - 1));
  if (page !== Math.floor(current / PAGE_SIZE)) {
    page = Math.floor(current / PAGE_SIZE);
    player.pause();
    const first = page * PAGE_SIZE;
    const onPage = listed.slice(first, first + PAGE_SIZE);
    find("#cards").replaceChildren(...onPage.map(card));
    find("#position").textContent = listed.length
      ? `${number(first + 1)} to ${number(first + onPage.length)} of ${number(listed.length)}`
      : "No call passes these filters.";
    find("#previous").disabled = page === 0;
    find("#next").disabled = first + PAGE_SIZE >= listed.length;
    markCards();
  }
  find(".card.current")?.classList.remove("current");
  cardAt(current)?.classList.add("current");
}

function moveTo(place) {
  const earlier = listed[current];
  goTo(place);
  cardAt(current)?.focus({ preventScroll: true });
  cardAt(current)?.scrollIntoView({ block: "nearest" });
  if (find("#autoplay").checked && listed[current] !== earlier) play();
}

function markCards() {
  [...find("#cards").children].forEach((node, i) => {
    const call = listed[page * PAGE_SIZE + i];
    const row = decisions.of(call);
    const own = row?.decision === "unsure" ? "unsure" : (row?.species ?? "");
    const isFolders = row ? row.filed : !decisions.mine(call);
    markCard(node, verdictOf(call), typeOf(call), isFolders ? call.remark : own);
  });
}

function showDecisions() {
  const { unsaved, kept } = decisions;
  const reviewed = calls.filter(verdictOf).length;
  find("#progress").textContent = `${number(reviewed)} of ${number(calls.length)} reviewed`;
  find("#unsaved").textContent = unsaved ? `${number(unsaved)} unsaved` : "";
  find("#undo").disabled = !undoable.length;
  if (unsaved && !kept) tell("This browser's storage is full or off. Save before you reload.");

  const chosen = filters.type.value;
  const types = [...new Set([chosen, ...calls.map(typeOf)])].filter(Boolean).sort(alphabetical);
  const options = () => types.map((type) => new Option(type, type, false, type === chosen));
  filters.type.replaceChildren(new Option("Any", ""), ...options());
  find("#known-types").replaceChildren(...options());
  markCards();
  showPrecision(calls);
}

function decide(decision, type, species) {
  const call = listed[current];
  if (!call) return;
  undoable.push([call, decisions.mine(call)]);
  decisions.decide(call, decision, type ?? typeOf(call), species);
  tell("");
  showDecisions();
}

function undo() {
  if (!undoable.length) return;
  const [call, entry] = undoable.pop();
  decisions.restore(call, entry);
  if (listed.includes(call)) moveTo(listed.indexOf(call));
  showDecisions();
}

function retype() {
  if (!listed[current]) return;
  const dialog = find("#retype");
  dialog.querySelector("input").value = "";
  dialog.querySelector("input").placeholder = typeOf(listed[current]);
  dialog.showModal();
}

function play() {
  const node = cardAt(current);
  const sound = listed[current]?.media[1];
  const wasPlaying = node?.classList.contains("playing");
  player.pause();
  find(".card.playing")?.classList.remove("playing");
  if (!sound || wasPlaying) return;
  node.classList.add("playing");
  player.src = sound;
  player.play().catch((error) => {
    if (error.name === "AbortError") return; // another call was started
    node.classList.remove("playing");
    tell("The sound cannot be played. Keep the report folder beside this page.");
  });
  requestAnimationFrame(function follow() {
    if (player.paused) node.classList.remove("playing");
    if (!node.classList.contains("playing")) return;
    node.querySelector(".playhead").style.left = percent(player.currentTime / player.duration || 0);
    requestAnimationFrame(follow);
  });
}

function save() {
  const { rows } = decisions;
  const address = URL.createObjectURL(new Blob([writeCsv(rows)], { type: "text/csv" }));
  element("a", { href: address, download: "decisions.csv" }).click();
  decisions.markSaved();
  showDecisions();
  tell(
    `Saved ${counted(rows.length, "decision")} to your downloads. To update the totals and ` +
      `tables, put the file in ${data.folder}, and run orca-plugin report again.`,
  );
}

async function openFile(file) {
  try {
    const rows = readCsv(await file.text());
    const used = decisions.open(rows, file.name);
    const others = rows.filter((row) => row.decision).length - used;
    const rest = others ? `, and ${number(others)} on calls that are not on this page` : "";
    tell(`Read ${counted(used, "decision")} from ${file.name}${rest}.`);
  } catch (error) {
    tell(`${file.name} ${error.message}`);
  }
  showDecisions();
}

function describeSelection({ words, total, left_out }) {
  const part = words ? ` (${words})` : "";
  const all = `${counted(total, "call")}${part}`;
  if (!total) return `There are no calls to review${part}.`;
  if (calls.length === total) return words && `This page has only the ${all}.`;
  const best = left_out
    ? `the best call of the strongest encounters (${number(left_out)} have none here)`
    : "the best few of each encounter";
  return (
    `This page has ${number(calls.length)} of ${all}: ${best}, and a random sample across the ` +
    "scores. For others, make the report with --all, or with options such as --unreviewed."
  );
}

const ACTIONS = {
  play,
  retype,
  accept: () => decide("accepted"),
  reject: () => decide("rejected"),
  clear: () => decide("withdrawn", listed[current]?.row.call_type),
};
const columns = () => getComputedStyle(find("#cards")).gridTemplateColumns.split(" ").length;
const andMove = (action) => () => {
  action();
  moveTo(current + 1);
};
const KEYS = {
  arrowright: () => moveTo(current + 1),
  arrowleft: () => moveTo(current - 1),
  arrowdown: () => moveTo(current + columns()),
  arrowup: () => moveTo(current - columns()),
  " ": play,
  a: andMove(ACTIONS.accept),
  r: andMove(ACTIONS.reject),
  t: retype,
  c: ACTIONS.clear,
  u: undo,
  s: save,
};
const CONTROL_KEYS = { z: undo, s: save };

document.addEventListener("keydown", (event) => {
  const key = event.key?.toLowerCase();
  const action = (event.ctrlKey || event.metaKey ? CONTROL_KEYS : KEYS)[key];
  if (!action || event.altKey || event.target.closest("form, dialog, #reviewer")) return;
  // Outside a card, these keys scroll the page and press buttons as they always do.
  if ([" ", "arrowup", "arrowdown"].includes(key) && !event.target.closest(".card")) return;
  event.preventDefault();
  const { top, bottom } = cardAt(current)?.getBoundingClientRect() ?? {};
  const unseen = top > innerHeight || bottom < 0;
  if (unseen && "artc".includes(key)) moveTo(current); // nothing is decided unseen
  else if (!event.repeat || key.startsWith("arrow")) action();
});

find("#cards").addEventListener("focusin", ({ target }) => {
  goTo(page * PAGE_SIZE + [...find("#cards").children].indexOf(target.closest(".card")));
});
find("#cards").addEventListener("click", ({ target }) => {
  target.closest(".card")?.focus({ preventScroll: true });
  ACTIONS[target.closest("[data-action]")?.dataset.action]?.();
});
find("#retype form").addEventListener("submit", (event) => {
  event.preventDefault();
  find("#retype").close();
  const type = event.target.elements.type.value.trim();
  const known = calls.map(typeOf).find((name) => name.toLowerCase() === type.toLowerCase());
  if (!event.submitter.value || !type) return;
  const word = type.toLowerCase();
  const isOrca = new RegExp(data.killer_whales).test(word);
  const asSpecies = event.submitter.value === "species" && (isOrca ? "killer_whale" : "other_animal");
  const meanings = {
    killer_whale: ["accepted"],
    other_animal: ["rejected", null, type],
    noise: ["rejected"],
    ignore: ["unsure"],
  };
  const kind = Object.hasOwn(data.words, word) ? data.words[word] : asSpecies;
  andMove(() => decide(...(meanings[kind] ?? ["accepted", known ?? type])))();
});
find("#filters").addEventListener("input", applyFilters);
find("#filters").addEventListener("submit", (event) => event.preventDefault());
find("#review-sample").addEventListener("click", () => {
  find("#filters").reset();
  filters.show.value = "sample";
  filters.order.value = "random";
  applyFilters();
  moveTo(listed.findIndex((call) => !verdictOf(call)));
});
find("#previous").addEventListener("click", () => moveTo((page - 1) * PAGE_SIZE));
find("#next").addEventListener("click", () => moveTo((page + 1) * PAGE_SIZE));
find("#reviewer").value = decisions.reviewer;
find("#reviewer").addEventListener("change", ({ target }) => {
  decisions.reviewer = target.value.trim();
  undoable.length = 0;
  showDecisions();
  target.blur();
});
find("#undo").addEventListener("click", undo);
find("#save").addEventListener("click", save);
find("#open").addEventListener("click", () => find("#file").click());
find("#file").addEventListener("change", async ({ target }) => {
  await Promise.all([...target.files].map(openFile));
  target.value = "";
});
addEventListener("storage", ({ key, oldValue }) => {
  decisions.recall(key, oldValue);
  showDecisions();
});
addEventListener("beforeunload", (event) => {
  if (decisions.unsaved) event.preventDefault();
});

find("#shown").textContent = describeSelection(data.part);
document.body.classList.toggle("no-calls", !calls.length);
showDecisions();
applyFilters();
