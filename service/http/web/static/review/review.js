// The review page: opens the job or says why it cannot, and shows how far the review is.
import { $, emit, note, on, say } from "../dom.js";
import { counted, reworded } from "../wording.js";
import { showWarnings } from "./files.js";
import { drafts, job, jobId, listSegments, loadJob } from "./job.js";
import { DOUBTFUL_BELOW } from "./reasons.js";
import { loadPage, resume, showUnsaved } from "./list.js";
import { shortcutList } from "./shortcuts.js";

// Both are judgements.
const RETRY_MS = 2000;
const COUNT_AFTER_MS = 400; // so that quick saves share one count

const languageNames = new Intl.DisplayNames("en", { type: "language" });
let retryTimer;
let countTimer;

async function open() {
  clearTimeout(retryTimer);
  try {
    if (!/^\w+$/.test(jobId)) throw new Error("This address names no document. Choose Review beside one on the main page.");
    await loadJob();
    describe();
    if (job.status === "queued" || job.status === "running") {
      throw Object.assign(new Error("This document is still being translated. Its review opens here when it is done."), { wait: true });
    }
    if (job.status === "cancelled") throw new Error("This document cannot be reviewed, because its translation was cancelled.");
    if (job.status === "failed") throw new Error(`This document cannot be reviewed, because its translation failed. ${job.error}`);
    $("#download").hidden = false;
    await loadPage();
    note($("#notices"));
    $("#review").hidden = false;
    $("#xliff").hidden = false;
    resume();
    count();
  } catch (error) {
    note($("#notices"), [reworded(error.message)]);
    if (error.wait) retryTimer = setTimeout(open, RETRY_MS);
    else if (error.status !== 401 && drafts.size) rescueDrafts();
  }
  $("#opening").hidden = true;
}

// Shows what was typed for a job that does not open, so that it can be copied.
function rescueDrafts() {
  $("#review").hidden = false;
  showUnsaved();
}

function nameOf(code) {
  try {
    return languageNames.of(code.replaceAll("_", "-"));
  } catch {
    return code;
  }
}

function describe() {
  const sourceIsKnown = job.source && !["auto", "und"].includes(job.source);
  const parts = [sourceIsKnown ? `${nameOf(job.source)} to ${nameOf(job.target)}` : `Into ${nameOf(job.target)}`];
  if (job.memory) parts.push("what you save goes into its memory too");
  document.title = `${job.filename} · Review · Tonle`;
  say($("#filename"), job.filename);
  say($("#about"), parts.join(" · "));
  showWarnings();
  $("#job").hidden = false;
}

async function count() {
  const queries = [{}, { origin: "edited" }, { below: DOUBTFUL_BELOW }];
  try {
    const pages = await Promise.all(queries.map((query) => listSegments({ ...query, limit: 1 })));
    const [all, reviewed, doubtful] = pages.map((page) => page.total);
    const left = doubtful ? `${doubtful.toLocaleString("en")} doubtful` : "none doubtful";
    say($("#tally"), `${reviewed.toLocaleString("en")} of ${counted(all, "sentence")} reviewed · ${left}`);
    $("#progress").value = all ? reviewed / all : 0;
  } catch { /* The next save counts again. */ }
}

function showDrafts() {
  $("#unsaved").hidden = !drafts.size;
  const failed = drafts.all().filter((draft) => draft.error || draft.theirs).length;
  $("#unsaved").classList.toggle("failed", failed > 0);
  say($("#unsaved"), `Show ${counted(drafts.size, "unsaved correction")}${failed ? ` (${failed} failed)` : ""}`);
  const warning = "This browser cannot keep what you type. Save it before you leave the page.";
  note($("#storage-notes"), drafts.areStored ? [] : [warning]);
}

$("#shortcuts ul").append(...shortcutList());
$("#unsaved").onclick = showUnsaved;
showDrafts();
on("segment", showDrafts);
on("saved", () => {
  clearTimeout(countTimer);
  countTimer = setTimeout(count, COUNT_AFTER_MS);
});
on("refresh", open);
emit("refresh");
