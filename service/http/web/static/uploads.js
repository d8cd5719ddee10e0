// Files that are dropped or chosen. Those with options wait for them, and the others start at once.
import { call } from "./api.js";
import { $, fromTemplate, note, say } from "./dom.js";
import formats from "./formats.js";
import { glossary } from "./glossaries.js";
import { loadJobs } from "./jobs.js";
import { pair } from "./languages.js";
import { explainedWithMemory, memory } from "./memories/choice.js";

function add(file) {
  const form = fromTemplate("#upload");
  const suffix = Object.keys(formats).find((each) => file.name.toLowerCase().endsWith(each));
  const format = formats[suffix] ?? {};
  say($(".name", form), file.name);
  for (const kind of ["table", "messages"]) {
    if (!format[kind]) form.querySelectorAll(`.${kind}`).forEach((field) => field.remove());
  }
  form.onreset = () => form.remove();
  form.onsubmit = (event) => {
    event.preventDefault();
    send(form, file);
  };
  $("#uploads").append(form);
  if (format.table || format.messages) $("input", form).focus();
  else send(form, file);
}

function showSending(form, isSending) {
  $("fieldset", form).hidden = isSending;
  $("progress", form).hidden = !isSending;
}

async function send(form, file) {
  const body = new FormData(form);
  if (!body.get("previous")?.name) body.delete("previous");
  for (const [name, value] of Object.entries({ ...pair(), glossary: glossary(), file })) body.append(name, value);
  if (memory()) body.append("memory", memory());
  note($(".notes", form));
  showSending(form, true);
  try {
    if (!pair().target) throw new Error("There is no language to translate into yet. The top of the page says why.");
    await call("v1/jobs", { method: "POST", body });
    await loadJobs();
    form.remove();
  } catch (error) {
    showSending(form, false);
    note($(".notes", form), [explainedWithMemory(error)]);
  }
}

// Of .txt.gz, .csv.gz and the like, only .gz is shown.
const lastSuffixes = new Set(Object.keys(formats).map((suffix) => suffix.slice(suffix.lastIndexOf("."))));
say($("#formats"), [...lastSuffixes].join(" "));
$("#files").onchange = ({ target: input }) => {
  [...input.files].forEach(add);
  input.value = "";
};
// The whole page takes files, since a near miss would otherwise open the file in place of the page.
for (const name of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", name === "dragover");
    if (name !== "drop") return;
    [...event.dataTransfer.files].forEach(add);
    $("#uploads").scrollIntoView({ block: "nearest" });
  });
}
