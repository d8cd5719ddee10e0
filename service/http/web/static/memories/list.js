// The stored memories: making, extending, exporting and deleting them.
import { call } from "../api.js";
import { $, element, emit, filledIn, fromTemplate, inLanguage, note, on, say, toggle } from "../dom.js";
import { download } from "../downloads.js";
import { nameOf, offerLanguages } from "../languages.js";
import { counted, reworded } from "../wording.js";
import { chooseMemory, loadMemories, memories, memory, sizeOf, titleOf } from "./choice.js";
import { entryList } from "./entries.js";

const newForm = $("#memory-form");
const rows = new Map();

function show() {
  for (const [id, row] of rows) {
    if (memories().some((info) => info.id === id)) continue;
    row.remove();
    rows.delete(id);
  }
  for (const info of memories()) {
    const direction = info.source ? `${nameOf(info.source)} to ${nameOf(info.target)}` : "Damaged";
    say($(".detail", rowOf(info)), `${direction} · ${sizeOf(info)}`);
  }
}

function rowOf(info) {
  if (!rows.has(info.id)) {
    rows.set(info.id, create(info));
    $("#memories").prepend(rows.get(info.id));
  }
  return rows.get(info.id);
}

function create(info) {
  const row = fromTemplate("#stored-memory");
  const form = $("form", row);
  const path = `v1/memories/${info.id}`;
  const title = titleOf(info);
  const loadEntries = entryList($(".entries", row), info, changed);
  const actions = {
    browse: () => toggle($(".browse", row), $(".entries", row)) && loadEntries(),
    extend: () => toggle($(".extend", row), form),
    export: () => download(`${path}/export`, `${title.replace(/\.\w+$/, "")}.tmx`),
    delete: () => remove(info),
  };
  const attempt = async (action) => {
    try {
      await action();
    } catch (error) {
      say($(".report", row), "");
      note($(".notes", row), [reworded(error.message)]);
    }
  };
  say($(".name", row), title);
  note($(".notes", row), info.warnings.map(reworded));
  for (const [name, action] of Object.entries(actions)) {
    const button = $(`.${name}`, row);
    button.ariaLabel = `${button.textContent}: ${title}`;
    button.onclick = () => attempt(action);
  }
  $(".import", form).replaceWith(fromTemplate("#import"));
  Object.assign(form.elements.original, inLanguage(info.source));
  Object.assign(form.elements.translation, inLanguage(info.target));
  form.onsubmit = (event) => {
    event.preventDefault();
    attempt(async () => {
      report(row, await extend(form, `${path}/entries`));
      await Promise.all([changed(), loadEntries()]);
    });
  };
  return row;
}

function changed() {
  emit("memory");
  return loadMemories();
}

async function remove(info) {
  if (!confirm(`Delete the memory “${titleOf(info)}” with all its entries? This cannot be undone.`)) return;
  await call(`v1/memories/${info.id}`, { method: "DELETE" }).catch((error) => {
    if (error.status !== 404) throw error;
  });
  if (memory() === info.id) chooseMemory(null);
  await loadMemories();
  $("#memories-title").focus();
}

function extend(form, path) {
  const body = filledIn(form);
  const source = body.get("original");
  const target = body.get("translation");
  if (!source && !target) return send(form, path, { method: "POST", body });
  if (body.has("file")) throw new Error("Add the file or the sentence, one at a time.");
  if (!source || !target) throw new Error("Write both the sentence and its translation.");
  return send(form, path, { json: { entries: [{ source, target }] } });
}

async function send(form, path, request) {
  const focused = document.activeElement;
  $("fieldset", form).disabled = true;
  $("progress", form).hidden = false;
  try {
    const reply = await call(path, request);
    form.reset();
    return reply;
  } finally {
    $("fieldset", form).disabled = false;
    $("progress", form).hidden = true;
    if (document.activeElement === document.body) focused.focus();
  }
}

function report(row, { added, replaced, unchanged, skipped, warnings }) {
  const parts = [`${counted(added, "entry", "entries")} added`];
  if (replaced) parts.push(`${counted(replaced, "translation")} replaced`);
  if (unchanged) parts.push(`${unchanged.toLocaleString("en")} there already`);
  if (skipped) parts.push(`${skipped.toLocaleString("en")} left out`);
  say($(".report", row), `${parts.join(", ")}.`);
  note($(".notes", row), warnings.map(reworded));
}

$(".import", newForm).replaceWith(fromTemplate("#import"));
$("[type=file]", newForm).before(element("span", { className: "quiet" }, "Without a file, the memory starts empty."));
$("#new-memory").onclick = () => toggle($("#new-memory"), newForm);
newForm.onreset = () => {
  note($(".notes", newForm));
  toggle($("#new-memory"), newForm, false);
  $("#new-memory").focus();
};
newForm.onsubmit = async (event) => {
  event.preventDefault();
  note($(".notes", newForm));
  try {
    const made = await send(newForm, "v1/memories", { method: "POST", body: filledIn(newForm) });
    await loadMemories();
    report(rowOf(made), made);
    if (!memory()) chooseMemory(made);
  } catch (error) {
    note($(".notes", newForm), [reworded(error.message)]);
  }
};
on("memories", show);
on("pair", () => {
  offerLanguages(newForm);
  show();
});
