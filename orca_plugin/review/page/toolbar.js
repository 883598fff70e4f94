// The reviewer's name, Undo, and what each form of the page does with its decisions.

/** Shows a dialog. Gives its fields, and the pressed button's value as `answer`, unless it is cancelled. */
function ask(selector, values = {}) {
  const dialog = find(selector);
  const form = dialog.querySelector("form");
  form.reset();
  for (const [name, value] of Object.entries(values)) form.elements[name].value = value;
  dialog.showModal();
  document.body.ariaBusy = false;
  return new Promise((resolve) => {
    form.onsubmit = (event) => {
      const answer = event.submitter.value;
      event.preventDefault();
      dialog.close();
      document.body.ariaBusy = true;
      resolve(answer ? { ...Object.fromEntries(new FormData(form)), answer } : {});
    };
    dialog.oncancel = () => resolve({});
  });
}

/** Rows in the result folder never change, so a review asks for the name before the first. */
async function hasReviewer() {
  if (!data.served || source.reviewer) return true;
  source.reviewer = (await ask("#naming")).reviewer?.trim() ?? "";
  find("#reviewer").value = source.reviewer;
  return Boolean(source.reviewer);
}

function showToolbar() {
  find("#undo").disabled = !source.canUndo;
  if (data.served) {
    find("#write-tables").classList.toggle("primary", source.state.changes > 0);
    return;
  }
  const { calls, decisions } = source;
  const reviewed = calls.filter((call) => call.verdict).length;
  find("#progress").textContent = `${number(reviewed)} of ${number(calls.length)} reviewed`;
  find("#unsaved").textContent = decisions.unsaved ? `${number(decisions.unsaved)} unsaved` : "";
  if (decisions.unsaved && !decisions.kept) tell("This browser's storage is full or off. Save before you reload.", true);
}

async function undo() {
  if (!source.canUndo) return;
  const { address, said } = await source.undo();
  const [there, here] = [address, location.hash].map((hash) => new URLSearchParams(hash.slice(1)));
  const moving = ["at", "call", "centre", "channel", "width"];
  const at = Number(there.get("at"));
  for (const values of [there, here]) moving.forEach((name) => values.delete(name));
  if (`${there}` === `${here}`) {
    await refresh();
    if (at !== current || !span) await moveTo(at);
  } else {
    await place.open(address || "#");
  }
  tell(said);
}

/** A page cannot know whether a download worked, so it keeps every decision and does not claim that. */
function save() {
  const { rows } = source.decisions;
  const who = source.reviewer.replace(/[^\p{L}\p{N}]+/gu, "-");
  const when = new Date().toISOString().replace(/[-:]|\.\d+/g, "");
  const name = `${["decisions", who, when].filter(Boolean).join("-")}.csv`;
  if (!rows.length) return tell("There is no decision that the result folder lacks.");
  element("a", { href: URL.createObjectURL(new Blob([writeCsv(rows)], { type: "text/csv" })), download: name }).click();
  source.decisions.markSaved();
  showToolbar();
  tell(
    `Your browser was asked to download ${name}, with ${counted(rows.length, "decision")}. Check that it did, ` +
      `or save again. Then send the file back, or put it in ${data.folder}.`,
  );
}

async function openFile(file) {
  try {
    const rows = readCsv(await file.text());
    const used = source.decisions.open(rows);
    const others = rows.filter((row) => row.decision).length - used;
    const rest = others ? `, and ${number(others)} on calls that are not on this page` : "";
    find("#reviewer").value = source.reviewer;
    await refresh();
    tell(`Read ${counted(used, "decision")} from ${file.name}${rest}.`);
  } catch (error) {
    tell(`${file.name} ${error.message}`, true);
  }
}

/** It can take a minute, and the review goes on meanwhile. */
async function chore(button, doing, task) {
  button.disabled = true;
  tell(doing);
  await queue;
  const outcome = Promise.resolve().then(task);
  await outcome.catch(() => {});
  button.disabled = false;
  inTurn(async () => {
    const said = await outcome;
    if (button.id === "learn") await place.open(link({ show: "learnt", label: "What learning has changed" }));
    else await refresh();
    tell(said);
  });
}

find("#reviewer").onchange = ({ target }) => {
  source.reviewer = target.value.trim();
  target.blur();
  inTurn(refresh);
};
find("#undo").onclick = () => inTurn(undo);
find("#save").onclick = () => inTurn(save);
find("#open").onclick = () => find("#file").click();
find("#file").onchange = ({ target }) => inTurn(() => openFile(target.files[0]).finally(() => (target.value = "")));
find("#learn").onclick = ({ target }) => chore(target, "Learning from the decisions.", () => source.learn());
find("#write-tables").onclick = ({ target }) => chore(target, "Writing the tables and figures.", () => source.writeTables());
