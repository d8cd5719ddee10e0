// Files that are dropped or chosen, and those that an earlier visit left unfinished.
import { call } from "../api.js";
import { $, on, say } from "../dom.js";
import formats from "../formats.js";
import { pair } from "../languages.js";
import { keptUploads } from "./kept.js";
import { Upload } from "./upload.js";

const uploads = new Map();

function create(state) {
  uploads.set(state.id, new Upload(state));
  return uploads.get(state.id);
}

function add(file, isFolder) {
  const upload = create({ id: `${Date.now()}-${Math.random()}`, name: file.name, file });
  if (isFolder) upload.refuse("This is a folder. Drop the files in it, or a ZIP file of it.");
  else upload.start();
}

async function resume() {
  if (!pair().target) return;
  for (const upload of uploads.values()) upload.update();
  for (const state of await keptUploads()) {
    if (uploads.has(state.id)) continue;
    const upload = create(state);
    upload.resume();
    if (!state.job) continue;
    call(`v1/jobs/${state.job}`).then((job) => upload.follow(job), (error) => error.status === 404 && upload.remove());
  }
}

// Of .txt.gz, .csv.gz and the like, only .gz is shown.
const lastSuffixes = new Set(Object.keys(formats).map((suffix) => suffix.slice(suffix.lastIndexOf("."))));
say($("#formats"), [...lastSuffixes].join(" "));
$("#files").onchange = ({ target: input }) => {
  for (const file of input.files) add(file);
  input.value = "";
};
// The whole page takes files, since a near miss would otherwise open the file in place of the page.
for (const name of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", name === "dragover");
    if (name !== "drop") return;
    for (const item of event.dataTransfer.items) {
      if (item.kind === "file") add(item.getAsFile(), item.webkitGetAsEntry()?.isDirectory);
    }
    $("#uploads").scrollIntoView({ block: "nearest" });
  });
}
addEventListener("beforeunload", (event) => {
  if ([...uploads.values()].some((upload) => upload.wouldBeLost)) event.preventDefault();
});
on("pair", resume);
on("refresh", resume);
on("jobs", (jobs) => {
  for (const upload of uploads.values()) {
    const job = jobs.find(({ id }) => id === upload.state.job);
    if (job) upload.follow(job);
  }
});
