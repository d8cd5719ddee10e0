// The corrected file, and XLIFF for translators who have their own tools.
import { call } from "../api.js";
import { $, emit, note, on, say } from "../dom.js";
import { download } from "../downloads.js";
import { counted, reworded } from "../wording.js";
import { save, savesEnded } from "./corrections.js";
import { drafts, job, jobPath, loadJob } from "./job.js";
import { loadPage, showUnsaved } from "./list.js";

const dialog = $("#unsaved-dialog");
let isBusy = false;
let hasDownloaded = false; // and the page still says so

export function showWarnings() {
  $("#warnings").hidden = !job.warnings.length;
  say($("#warnings summary"), `${counted(job.warnings.length, "warning")} about the file as it was last made`);
  note($("#warnings ul"), job.warnings);
}

function tell(report, notes) {
  hasDownloaded = false;
  say($("#file-report"), report);
  note($("#file-notes"), notes?.map(reworded));
}

// Runs one piece of work at a time.
async function attempt(work) {
  if (isBusy) return;
  isBusy = true;
  try {
    await work();
  } catch (error) {
    tell("", [error.message]);
  } finally {
    isBusy = false;
  }
}

function askAboutDrafts() {
  say($("p", dialog), `The file would lack ${counted(drafts.size, "correction")} that you have typed.`);
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue), { once: true }));
}

// Whether a download may go on: everything is saved, or the reviewer has chosen to do without the rest.
async function mayDownload() {
  tell("Saving…");
  await savesEnded();
  tell("");
  if (!drafts.size) return true;
  const answer = await askAboutDrafts();
  if (answer === "without") return true;
  if (answer === "save") {
    tell("Saving…");
    for (const { segment } of drafts.all()) await save(segment);
    if (!drafts.size) return true;
    tell("", [`Nothing was downloaded, because ${counted(drafts.size, "correction")} could not be saved. See below.`]);
  }
  if (answer) await showUnsaved();
  return false;
}

// Downloads one of the job's files, and returns what to say of it, or nothing if the reviewer has withdrawn.
async function downloadFile(name) {
  if (!(await mayDownload())) return "";
  const left = drafts.size;
  tell("Preparing the file…");
  await download(`${jobPath}/${name}`);
  const report = left ? `Downloaded, without ${counted(left, "unsaved correction")}.` : "Downloaded, with every saved correction.";
  tell(report);
  return report;
}

$("#download").onclick = () => attempt(async () => {
  const report = await downloadFile("result");
  if (!report) return;
  await loadJob();
  showWarnings();
  $("#warnings").open = true;
  if (!job.warnings.length) tell(`${report} The file has no warnings.`);
  hasDownloaded = true;
});
$("#download-xliff").onclick = () => attempt(() => downloadFile("xliff"));
$("#xliff-file").onchange = ({ target: input }) => {
  const [file] = input.files;
  const body = new FormData();
  body.append("file", file);
  body.append("overwrite", $("#overwrite").checked);
  input.value = "";
  if (isBusy) return tell("", [`${file.name} was not sent, because another file is under way. Send it after that.`]);
  return attempt(async () => {
    tell(`Reading ${file.name}…`);
    const reply = await call(`${jobPath}/xliff`, { method: "POST", body });
    const notes = [...reply.warnings];
    if (reply.memory_error) notes.push(`The corrections are in this document, but not in the memory. ${reply.memory_error}`);
    $("#overwrite").checked = false;
    tell(`${file.name}: ${counted(reply.corrected, "sentence")} corrected, ${reply.unchanged} unchanged, ${reply.refused} not taken.`, notes);
    emit("saved");
    await loadPage().catch(() => { /* The report matters more, and a save finds out what is new. */ });
  });
};
on("saved", () => hasDownloaded && tell("You have saved more since your last download."));
for (const choice of dialog.querySelectorAll("button")) choice.onclick = () => dialog.close(choice.value);
