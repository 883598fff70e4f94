// The keyboard. A key does the same whatever was clicked last.

const KEYS = {
  arrowright: () => moveTo(current + 1),
  arrowleft: () => moveTo(current - 1),
  arrowdown: () => moveTo(current + columns()),
  arrowup: () => moveTo(current - columns()),
  " ": playCall,
  a: () => decideAndMove("accepted"),
  r: () => decideAndMove("rejected"),
  t: retype,
  c: () => decide("withdrawn"),
  m: () => {
    mark();
    return moveTo(current + 1);
  },
  u: undo,
  n: () => openNext(),
  escape: () => (marked.size ? markPage() : document.body.classList.contains("in-view") && place.open("#")),
  ...(data.served ? { l: openAlike, v: openAround } : { s: save }),
};
const SPAN_KEYS = {
  y: SPAN_ACTIONS.confirm,
  x: SPAN_ACTIONS.reject,
  o: nameSpecies,
  h: () => stepHour(1),
  g: () => stepHour(-1),
  p: STRIP_ACTIONS.play,
  b: STRIP_ACTIONS.box,
  ",": STRIP_ACTIONS.earlier,
  ".": STRIP_ACTIONS.later,
  "+": STRIP_ACTIONS.closer,
  "=": STRIP_ACTIONS.closer,
  "-": STRIP_ACTIONS.wider,
};
const CONTROL_KEYS = { z: undo, s: KEYS.s };

let clicked = null; // the control that has the focus only because it was clicked
addEventListener("pointerdown", ({ target }) => (clicked = (target.closest("label")?.control ?? target).closest("a, button, input, select")), true);

document.addEventListener("keydown", (event) => {
  const { target } = event;
  const key = event.key?.toLowerCase() ?? "";
  if (key === "tab") clicked = null;
  const action = event.ctrlKey || event.metaKey ? CONTROL_KEYS[key] : (span && SPAN_KEYS[key]) || KEYS[key];
  if (!action || event.altKey || target.closest("dialog, input:not([type=checkbox])")) return;
  // A control that was reached with Tab keeps the keys that work it. Up and down scroll the page.
  const isArrow = key.startsWith("arrow");
  if ((key === " " || isArrow) && target !== clicked && target.matches("button, input, select")) return;
  if (["arrowup", "arrowdown"].includes(key) && !target.closest(".card") && target !== clicked) return;
  event.preventDefault();
  if (target === clicked) target.blur();
  if (event.repeat && (waiting || !(isArrow || ",.".includes(key)))) return;
  // Nothing is decided unseen: neither a hidden card, nor a span that is still on its way.
  if ("yxo".includes(key) && waiting) return;
  inTurn(() => ("artc".includes(key) && !marked.size && !isInSight() ? moveTo(current) : action()));
});
