// The glossary that texts and documents are translated with.
import { call } from "./api.js";
import { $, emit, fill, note, on, recall, remember } from "./dom.js";
import { pair } from "./languages.js";

const select = $("#glossary"), notes = $("#glossary-notes");
let stored = [], used = "";

export const glossary = () => select.value;
const setting = () => `glossary.${pair().target}`;

function show() {
  const fitting = stored.filter((each) => !each.target || each.target === pair().target);
  const label = (each) => `${each.name || each.id} (${each.size} ${each.size === 1 ? "term" : "terms"})`;
  fill(select, [["", "None"], ...fitting.map((each) => [each.id, label(each)])], [recall(setting())]);
  note(notes, stored.find((each) => each.id === select.value)?.warnings);
  $("#delete-glossary").hidden = !select.value;
  if (used !== select.value) emit("glossary");
  used = select.value;
}

async function load() {
  stored = (await call("v1/glossaries")).glossaries;
  show();
}

const change = (work) => work.then(load).catch((error) => note(notes, [error.message]));

select.onchange = () => { remember(setting(), select.value); show(); };
$("#glossary-file").onchange = ({ target: input }) => {
  const body = new FormData(), { source, target } = pair(), name = setting();
  body.append("file", input.files[0]);
  body.append("source", source === "auto" ? "" : source);
  body.append("target", target);
  input.value = "";
  change(call("v1/glossaries", { method: "POST", body }).then((added) => remember(name, added.id)));
};
$("#delete-glossary").onclick = () => {
  if (confirm(`Delete ${select.selectedOptions[0].label}?`)) change(call(`v1/glossaries/${select.value}`, { method: "DELETE" }));
};
on("pair", show);
// Why the server cannot be asked is told at the top of the page.
on("refresh", () => load().catch(() => { stored = []; show(); }));
