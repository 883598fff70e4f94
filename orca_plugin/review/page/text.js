// The page's data, and small tools for showing it. Text is only ever added as text, never as HTML.

const data = JSON.parse(document.getElementById("data").textContent);

const find = (selector) => document.querySelector(selector);

/** An element from a name such as "p.note", its attributes and its children. */
function element(name, attributes = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) made[key] = value;
    else made.setAttribute(key, value);
  }
  made.append(...children.flat().filter((child) => child || child === 0));
  return made;
}

const nothing = (text) => element("p.nothing", {}, text);
const alphabetical = new Intl.Collator("en", { numeric: true }).compare;
const randomName = () => Math.random().toString(36).slice(2, 8);
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const percent = (share) => `${(100 * share).toFixed(3)}%`;
const number = (value) => value.toLocaleString("en").replaceAll(",", "\u202f");
const plural = (count, noun) => (count === 1 ? noun : `${noun}s`);
const counted = (count, noun) => `${number(count)} ${plural(count, noun)}`;

function duration(seconds) {
  const units = [["days", 86400], ["h", 3600], ["min", 60]];
  const [unit, size] = units.find(([, size]) => seconds >= 2 * size) ?? ["s", 1];
  return `${number(Number((seconds / size).toFixed(1)))} ${unit}`;
}

/** Round values from `low` to `high`, no more than about `most` of them. */
function ticks(low, high, most) {
  const rough = Math.max(high - low, 1e-3) / most;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].map((n) => n * power).find((n) => n >= rough);
  const first = Math.ceil(low / step);
  const length = Math.floor(high / step) - first + 1;
  return Array.from({ length }, (_, i) => Number(((first + i) * step).toFixed(6)));
}

/** Says something under the toolbar. Trouble is shown in red. */
function tell(text, trouble = false) {
  find("#message").textContent = text;
  find("#message").classList.toggle("trouble", trouble);
}

/** What the browser remembers for this result folder. Its storage may be full or switched off. */
const remembered = {
  get(name, otherwise) {
    try {
      return JSON.parse(localStorage.getItem(`orca-plugin ${name} ${data.identity}`)) ?? otherwise;
    } catch {
      return otherwise;
    }
  },
  set(name, value) {
    try {
      localStorage.setItem(`orca-plugin ${name} ${data.identity}`, JSON.stringify(value));
    } catch {
      // Only a convenience is lost.
    }
  },
};

let queue = Promise.resolve();
let waiting = 0;

/** Does things in the order in which they were asked for. The page is `aria-busy` meanwhile. */
function inTurn(action) {
  document.body.ariaBusy = ++waiting > 0;
  queue = queue
    .then(action)
    .catch((error) => {
      tell(error.message, true);
      if (error.name !== "Error") reportError(error); // a fault of the page itself
    })
    .finally(() => (document.body.ariaBusy = --waiting > 0));
  return queue;
}
