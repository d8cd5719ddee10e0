// The list of jobs. The server keeps it, and rows are updated in place so that focus stays where it is.
import { call } from "./api.js";
import { $, fromTemplate, note, on, say } from "./dom.js";
import { nameOf } from "./languages.js";

const STATES = { queued: "Waiting", running: "Translating", done: "Done", failed: "Failed", cancelled: "Cancelled" };
// These times are judgements.
const POLL_MS = 1000;
const RETRY_MS = 3000;
const DOWNLOAD_MS = 60000; // for the browser to take a download before its address is revoked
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
    download: () => call(`${path}/result`, {}, save),
    cancel: () => call(`${path}/cancel`, { method: "POST" }),
    delete: async () => confirm(`Delete ${filename} and its translation?`) && call(path, { method: "DELETE" }),
  };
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
  if (job.expires_at) {
    const day = new Date(job.expires_at).toLocaleDateString(undefined, { day: "numeric", month: "short" });
    parts.push(`kept until ${day}`);
  }
  return parts;
}

function duration(seconds) {
  return seconds < MINUTES_FROM_SECONDS ? `${Math.max(seconds, 1)} s` : `${Math.round(seconds / 60)} min`;
}

// Saves a reply as a file. A plain link could not carry the key.
async function save(reply) {
  const disposition = reply.headers.get("Content-Disposition");
  // filename*=utf-8''caf%C3%A9.km.txt, or filename="menu.km.txt"
  const [, encoded, plain] = disposition.match(/filename\*=utf-8''(.+)|filename="(.+)"/i);
  const href = URL.createObjectURL(await reply.blob());
  Object.assign(document.createElement("a"), { href, download: plain ?? decodeURIComponent(encoded) }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MS);
}

on("refresh", loadJobs);
on("pair", show);
