// The list of jobs. The server keeps it, and rows are updated in place so that focus stays where it is.
import { call } from "./api.js";
import { $, fromTemplate, note, on, say } from "./dom.js";
import { download } from "./downloads.js";
import { nameOf } from "./languages.js";
import { Drafts } from "./review/drafts.js";
import { counted } from "./wording.js";

const STATES = { queued: "Waiting", running: "Translating", done: "Done", failed: "Failed", cancelled: "Cancelled" };
// These times are judgements.
const POLL_MS = 1000;
const RETRY_MS = 3000;
const MINUTES_FROM_SECONDS = 90; // a time left that is at least this long is shown in minutes

const rows = new Map();
let jobs = [];
let timer;
let latestLoad = 0;

const isActive = (job) => job.status === "queued" || job.status === "running";

// Shows the server's jobs, and polls while any is active or the server cannot be asked.
export async function loadJobs() {
  clearTimeout(timer);
  const thisLoad = ++latestLoad;
  const reply = await call("v1/jobs").catch((error) => ({ error }));
  if (thisLoad !== latestLoad) return;
  const needsKey = reply.error?.status === 401;
  jobs = needsKey ? [] : reply.jobs ?? jobs;
  show();
  if (needsKey) return;
  if (reply.error) timer = setTimeout(loadJobs, RETRY_MS);
  else if (jobs.some(isActive)) timer = setTimeout(loadJobs, POLL_MS);
}

function show() {
  for (const [id, row] of rows) {
    if (jobs.some((job) => job.id === id)) continue;
    row.remove();
    rows.delete(id);
  }
  const list = $("#jobs");
  jobs.forEach((job, index) => {
    if (!rows.has(job.id)) {
      const row = create(job);
      list.insertBefore(row, list.children[index] ?? null);
      rows.set(job.id, row);
    }
    update(rows.get(job.id), job);
  });
}

function create({ id, filename }) {
  const row = fromTemplate("#job");
  const path = `v1/jobs/${id}`;
  const actions = {
    download: async () => mayLeaveOutDrafts(id) && download(`${path}/result`),
    cancel: () => call(`${path}/cancel`, { method: "POST" }),
    delete: async () => {
      if (!confirm(`Delete ${filename} and its translation?`)) return;
      await call(path, { method: "DELETE" });
      new Drafts(id).clear();
    },
  };
  Object.assign($(".review", row), { href: `review?job=${id}`, ariaLabel: `Review ${filename}` });
  say($(".name", row), filename);
  $("progress", row).ariaLabel = `Progress of ${filename}`;
  for (const [name, action] of Object.entries(actions)) {
    const button = $(`.${name}`, row);
    button.ariaLabel = `${button.textContent} ${filename}`;
    button.onclick = async () => {
      const failures = await action().then(() => [], (error) => [`${filename}: ${error.message}`]);
      note($("#job-notes"), failures);
      await loadJobs();
      const buttonIsGone = !button.offsetParent;
      if (buttonIsGone) {
        const next = row.isConnected ? $(".delete", row) : $("#files");
        next.focus();
      }
    };
  }
  return row;
}

function mayLeaveOutDrafts(id) {
  const { size } = new Drafts(id);
  if (!size) return true;
  return confirm(`The file will lack ${counted(size, "correction")} that you typed under Review and did not save. Download it anyway?`);
}

function update(row, job) {
  const { done, total } = job.progress;
  const active = isActive(job);
  say($(".state", row), STATES[job.status]);
  say($(".detail", row), ["", ...details(job)].join(" · "));
  note($(".notes", row), [job.error, ...job.warnings].filter(Boolean));
  if (total) $("progress", row).value = done / total;
  $("progress", row).hidden = !active;
  $(".cancel", row).hidden = !active;
  $(".delete", row).hidden = active;
  $(".download", row).hidden = job.status !== "done";
  $(".review", row).hidden = job.status !== "done";
}

function details(job) {
  const { done, total, seconds_left: secondsLeft } = job.progress;
  const parts = [];
  if (isActive(job)) {
    if (total) parts.push(`${Math.floor((100 * done) / total)}%`);
    if (job.progress.page) parts.push(`reading page ${job.progress.page} of ${job.progress.pages}`);
    if (secondsLeft !== null) parts.push(`about ${duration(secondsLeft)} left`);
  }
  const sourceIsKnown = job.source && job.source !== "auto";
  parts.push(sourceIsKnown ? `${nameOf(job.source)} to ${nameOf(job.target)}` : `into ${nameOf(job.target)}`);
  if (job.columns.length) parts.push(`columns: ${job.columns.join(", ")}`);
  if (job.doubtful) parts.push(`doubtful sentences: ${job.doubtful}`);
  if (job.memory) parts.push("with a memory");
  if (job.expires_at) {
    const day = new Date(job.expires_at).toLocaleDateString(undefined, { day: "numeric", month: "short" });
    parts.push(`kept until ${day}`);
  }
  return parts;
}

function duration(seconds) {
  return seconds < MINUTES_FROM_SECONDS ? `${Math.max(seconds, 1)} s` : `${Math.round(seconds / 60)} min`;
}

on("refresh", loadJobs);
on("pair", show);
