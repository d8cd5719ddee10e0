// The glossary that texts and documents are translated with.
import { call } from "./api.js";
import { $, emit, fill, note, on, recall, remember } from "./dom.js";
import { pair } from "./languages.js";

const select = $("#glossary");
const notes = $("#glossary-notes");
let stored = [];
let lastChosen = "";

export const glossary = () => select.value;
const setting = () => `glossary.${pair().target}`;

function label({ id, name, size }) {
  return `${name || id} (${size} ${size === 1 ? "term" : "terms"})`;
}

function show() {
  const fitting = stored.filter(({ target }) => !target || target === pair().target);
  const options = fitting.map((info) => [info.id, label(info)]);
  fill(select, [["", "None"], ...options], [recall(setting())]);
  note(notes, stored.find(({ id }) => id === select.value)?.warnings);
  $("#delete-glossary").hidden = !select.value;
  if (lastChosen !== select.value) emit("glossary");
  lastChosen = select.value;
}

async function load() {
  stored = (await call("v1/glossaries")).glossaries;
  show();
}

const reloadAfter = (work) => work.then(load).catch((error) => note(notes, [error.message]));

select.onchange = () => {
  remember(setting(), select.value);
  show();
};
$("#glossary-file").onchange = ({ target: input }) => {
  const body = new FormData();
  const { source, target } = pair();
  const name = setting();
  body.append("file", input.files[0]);
  body.append("source", source === "auto" ? "" : source);
  body.append("target", target);
  input.value = "";
  reloadAfter(call("v1/glossaries", { method: "POST", body }).then((added) => remember(name, added.id)));
};
$("#delete-glossary").onclick = () => {
  if (!confirm(`Delete ${select.selectedOptions[0].label}?`)) return;
  reloadAfter(call(`v1/glossaries/${select.value}`, { method: "DELETE" }));
};
on("pair", show);
// Why the server cannot be asked is told at the top of the page.
on("refresh", () => load().catch(() => {
  stored = [];
  show();
}));
