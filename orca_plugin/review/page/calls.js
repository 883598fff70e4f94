// The cards of a view: filtering, paging, marking, playing and deciding.

const PAGE_SIZE = 24;

const filters = find("#filters").elements;
const player = find("#player");
const marked = new Map(); // by id
let total = 0; // of the calls that pass the filters
let onPage = []; // one that has since been undone is null
let current = 0; // the place among them all that keys act on
let page = -1;

const callAt = (at) => onPage[at - page * PAGE_SIZE];
const cardAt = (at) => find("#cards").children[at - page * PAGE_SIZE];
const columns = () => getComputedStyle(find("#cards")).gridTemplateColumns.split(" ").length;

async function listCalls() {
  const { values } = place;
  showTypes(values.type);
  for (const field of filters) {
    const value = values[field.name] ?? field.options?.[0].value ?? "";
    if (field.value !== value) field.value = value;
  }
  marked.clear();
  page = -1;
  await goTo(await source.list(values));
}

/** Asks for the page's calls again. Cards that are still the same stay, and so does their sound. */
async function showCards() {
  ({ total, calls: onPage } = await source.page(page * PAGE_SIZE, PAGE_SIZE));
  const [cards, first] = [find("#cards"), page * PAGE_SIZE];
  const hadFocus = cards.contains(document.activeElement);
  onPage.forEach((call, i) => {
    const old = cards.children[i];
    if (old && old.dataset.id === (call?.id ?? "")) return;
    const node = call ? card(call) : element("article.card", { tabindex: 0, "data-id": "" }, nothing("Undone"));
    old ? old.replaceWith(node) : cards.append(node);
  });
  [...cards.children].slice(onPage.length).forEach((node) => node.remove());
  find("#position").textContent = total
    ? `${number(first + 1)} to ${number(first + onPage.length)} of ${number(total)}`
    : "There are no such calls.";
  find("#previous").disabled = page === 0;
  find("#next").disabled = first + PAGE_SIZE >= total;
  markCards();
  if (hadFocus && !cards.contains(document.activeElement)) cardAt(current)?.focus({ preventScroll: true });
}

function markCards() {
  [...find("#cards").children].forEach((node, i) => {
    const isCurrent = page * PAGE_SIZE + i === current;
    node.classList.toggle("current", isCurrent);
    node.tabIndex = isCurrent ? 0 : -1;
    if (onPage[i]) markCard(node, onPage[i], marked.has(onPage[i].id));
  });
  find("#marked").textContent = marked.size ? `${number(marked.size)} marked` : "";
  find("#mark-page").textContent = marked.size ? "Mark none" : "Mark page";
  showTypes(filters.type.value);
  showToolbar();
}

const knownTypes = () => {
  const counts = overview.sites.flatMap((site) => site.call_types);
  const seen = (source.calls ?? onPage).map((call) => call?.type);
  return [...new Set([...counts.map(([type]) => type), ...seen])].filter(Boolean);
};

function showTypes(chosen = "") {
  const types = [...new Set([chosen, ...knownTypes()])].filter(Boolean).sort(alphabetical);
  if (types.join("\n") === [...find("#known-types").options].map((o) => o.value).join("\n")) return;
  const options = () => types.map((type) => new Option(type, type, false, type === chosen));
  filters.type.replaceChildren(new Option("Any", ""), ...options());
  find("#known-types").replaceChildren(...options());
}

async function goTo(at) {
  const wanted = Math.max(0, page < 0 ? at : Math.min(at, total - 1));
  current = wanted;
  if (page !== Math.floor(wanted / PAGE_SIZE)) {
    page = Math.floor(wanted / PAGE_SIZE);
    stopPlaying();
    await showCards();
    if (wanted && wanted >= total) return goTo(total - 1);
  }
  markCards();
  place.note({ at: current || "", call: current && !data.served ? callAt(current).id : "" });
}

async function moveTo(at) {
  const earlier = current;
  await goTo(at);
  cardAt(current)?.focus({ preventScroll: true });
  cardAt(current)?.scrollIntoView({ block: "nearest" });
  if (find("#autoplay").checked && current !== earlier) playCall();
}

/** Whether enough of the current card is in sight, and not under the toolbar, to judge it. */
function isInSight() {
  const { top, bottom, height } = cardAt(current)?.querySelector(".plot")?.getBoundingClientRect() ?? {};
  const seen = Math.min(bottom, innerHeight) - Math.max(top, find(".toolbar").getBoundingClientRect().bottom);
  return !height || seen >= Math.min(height, innerHeight / 2) * 0.6;
}

/** It is about the marked calls or, if there are none, about the current one. */
async function decide(decision, type, species) {
  const calls = marked.size ? [...marked.values()] : [callAt(current)].filter(Boolean);
  if (!calls.length || !(await hasReviewer())) return false;
  const typeOf = (call) => type ?? (decision === "withdrawn" ? call.row.call_type : call.type);
  await source.decideCalls(calls, decision, typeOf, species);
  tell(marked.size && decision !== "withdrawn" ? `Decided ${counted(calls.length, "call")}.` : "");
  marked.clear();
  await refresh();
  if (decision === "withdrawn" && onPage.some((call) => call?.verdict && calls.some(({ id }) => id === call.id))) {
    tell("A decision still stands. It is another reviewer's, or it is about a whole stretch of time.");
  }
  return true;
}

async function decideAndMove(...what) {
  const moves = !marked.size;
  if ((await decide(...what)) && moves) await moveTo(current + 1);
}

/** A name may be a type, another animal, `noise` or `unsure`. */
async function retype() {
  if (!callAt(current)) return;
  find("#retype input").placeholder = callAt(current).type;
  const { type: typed = "", answer } = await ask("#retype");
  const [type, word] = [typed.trim(), typed.trim().toLowerCase()];
  if (!type) return;
  const known = knownTypes().find((name) => name.toLowerCase() === word);
  const isOrca = new RegExp(data.killer_whales).test(word);
  const asSpecies = answer === "species" && (isOrca ? "killer_whale" : "other_animal");
  const meanings = {
    killer_whale: ["accepted"],
    other_animal: ["rejected", null, type],
    noise: ["rejected"],
    ignore: ["unsure"],
  };
  const kind = Object.hasOwn(data.words, word) ? data.words[word] : asSpecies;
  await decideAndMove(...(meanings[kind] ?? ["accepted", known ?? type]));
}

function mark() {
  const call = callAt(current);
  if (call && !marked.delete(call.id)) marked.set(call.id, call);
  markCards();
}

function markPage() {
  marked.size ? marked.clear() : onPage.filter(Boolean).forEach((call) => marked.set(call.id, call));
  markCards();
}

function stopPlaying() {
  player.pause();
  for (const node of document.querySelectorAll(".playing")) {
    node.classList.remove("playing");
    node.querySelector("button[data-action=play]").textContent = "Play";
  }
}

/** Plays or stops the sound of a card or of the long spectrogram, from some share of its length. */
function play(node, sound, share) {
  const wasPlaying = node?.classList.contains("playing");
  stopPlaying();
  if (!sound || (wasPlaying && share === undefined)) return;
  node.classList.add("playing");
  node.querySelector("button[data-action=play]").textContent = "Stop";
  player.onloadedmetadata = () => share && (player.currentTime = share * player.duration);
  player.onended = stopPlaying;
  player.src = sound;
  player.play().catch((error) => {
    if (error.name === "AbortError") return; // another sound was started
    stopPlaying();
    tell(`The sound cannot be played. ${source.whyNoPicture}`, true);
  });
  requestAnimationFrame(function follow() {
    if (!node.classList.contains("playing")) return;
    node.querySelector(".playhead").style.left = percent(player.currentTime / player.duration || 0);
    requestAnimationFrame(follow);
  });
}

const playCall = () => play(cardAt(current), callAt(current)?.media[1]);

function openAlike() {
  const call = callAt(current);
  if (!call || !data.served) return;
  tell("Searching. The first search reads every call's contour.");
  const label = `Calls like that of ${call.clock ?? `${call.row.start_s} s in ${call.name}`}`;
  return place.open(link({ like: [call.site, call.owner, call.at].join(), label })).then(() => tell(""));
}

async function openAround() {
  const call = callAt(current);
  if (!call || !data.served) return;
  const [site, channel] = [call.site, call.row.channel || 1];
  if (!span) return place.open(link({ site, from: call.at - 60, to: call.at + 60, centre: call.at, channel }));
  await strip.centreOn(call.at, channel);
  find("#strip").scrollIntoView({ block: "nearest" });
}

const CARD_ACTIONS = {
  play: playCall,
  accept: () => decide("accepted"),
  reject: () => decide("rejected"),
  clear: () => decide("withdrawn"),
  retype,
  mark,
  alike: openAlike,
  around: openAround,
};

find("#cards").addEventListener("click", ({ target }) => {
  const node = target.closest(".card");
  const at = page * PAGE_SIZE + [...find("#cards").children].indexOf(node);
  if (!node) return;
  inTurn(async () => {
    await goTo(at);
    node.focus({ preventScroll: true });
    const action = target.closest("[data-action]")?.dataset.action;
    // A button on a card that is not marked is about that card alone.
    if (["accept", "reject", "clear", "retype"].includes(action) && !marked.has(node.dataset.id)) marked.clear();
    await CARD_ACTIONS[action]?.();
  });
});
find("#filters").addEventListener("input", () => {
  const chosen = Object.fromEntries(new FormData(find("#filters")));
  inTurn(() => {
    place.note({ ...chosen, at: "", call: "", listing: "" });
    return listCalls();
  });
});
find("#filters").addEventListener("submit", (event) => {
  event.preventDefault();
  inTurn(() => moveTo(current));
});
find("#mark-page").onclick = () => inTurn(markPage);
find("#previous").onclick = () => inTurn(() => moveTo((page - 1) * PAGE_SIZE));
find("#next").onclick = () => inTurn(() => moveTo((page + 1) * PAGE_SIZE));
