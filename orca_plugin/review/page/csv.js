// The decisions file as text. Rows are objects, with the names in `data.columns` as keys.

const FORMULA = /^'*(?![+-]\d+(\.\d*)?([eE][+-]?\d+)?$)\s*[=+@\t\r-]/;
const TEXT_COLUMNS = ["file", "label", "call_type", "reviewer", "species", "source", "site"];
const NEEDED_COLUMNS = ["file", "start_s", "end_s", "decision"];

const rowOf = (cells) => Object.fromEntries(data.columns.map((name, i) => [name, cells[i] ?? ""]));

/** The mark at the start tells Excel that it is UTF-8. An apostrophe keeps a formula as text. */
function writeCsv(rows) {
  const cell = (value) => {
    const text = FORMULA.test(value) ? `'${value}` : String(value);
    return /[",;\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
  };
  const lines = [data.columns, ...rows.map((row) => data.columns.map((name) => row[name]))];
  return `\ufeff${lines.map((cells) => cells.map(cell).join(",")).join("\n")}\n`;
}

/** Also reads what a spreadsheet makes of the file: other separators, decimal commas, a title. */
function readCsv(text) {
  if (text.includes("\ufffd")) throw new Error("is not UTF-8. Save it as CSV UTF-8.");
  const start = text.search(/^.*detection_id/im);
  if (start < 0) throw new Error("has no detection_id column. Open a file that this page saved.");
  const separator = text.slice(start).match(/[,;\t]/)?.[0] ?? ",";
  const [header, ...lines] = splitCsv(text.slice(start), separator);
  const places = data.columns.map((name) => header.findIndex((h) => h.toLowerCase() === name));
  const missing = NEEDED_COLUMNS.find((name) => places[data.columns.indexOf(name)] < 0);
  if (missing) throw new Error(`has no ${missing} column. Open a file that this page saved.`);
  const clean = (cell = "", name) => {
    if (name.endsWith("_hz")) return cell.replace(/[\s.,'](?=\d{3}\b)/g, "").replace(",", ".");
    if (!TEXT_COLUMNS.includes(name)) return cell.replace(/^(\d+),(\d+)$/, "$1.$2");
    return cell.startsWith("'") && FORMULA.test(cell) ? cell.slice(1) : cell;
  };
  return lines.map((cells) => rowOf(places.map((at, i) => clean(cells[at], data.columns[i]))));
}

function splitCsv(text, separator) {
  const cell = new RegExp(` *(?:"((?:[^"]|"")*)" *|([^${separator}\r\n]*))(${separator}|[\r\n]+|$)`, "g");
  const lines = [[]];
  for (const [, quoted, plain, end] of text.matchAll(cell)) {
    lines.at(-1).push((quoted?.replaceAll('""', '"') ?? plain).trim());
    if (end !== separator) lines.push([]);
  }
  return lines.filter((cells) => cells.some(Boolean));
}
