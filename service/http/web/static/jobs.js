// The list of jobs. The server keeps it, and rows are updated in place so that focus stays where it is.
import { call } from "./api.js";
import { $, emit, fromTemplate, note, on, say } from "./dom.js";
import { download } from "./downloads.js";
import { nameOf } from "./languages.js";
import { Drafts } from "./review/drafts.js";
import { counted, reworded, rewordedAfterwards } from "./wording.js";

const STATES = { queued: "Waiting", running: "Translating", done: "Done", failed: "Failed", cancelled: "Cancelled" };
// These numbers are judgements.
const PAGE_SIZE = 25;
const SILENCE_MS = 15000; // after which the server is taken to be away
const POLL_MS = 1000;
const RETRY_MS = 3000;
const MINUTES_FROM_SECONDS = 90; // a time left that is at least this long is shown in minutes

const rows = new Map();
let jobs = [];
let pages = 1;
let isStale = false;
let timer;
let latestLoad = 0;

const isActive = (job) => job.status === "queued" || job.status === "running";

// The newest jobs, as far back as the user has asked, and whether there are older ones.
async function fetchJobs() {
  const found = [];
  for (let page = 0; page < pages; page += 1) {
    const query = new URLSearchParams({ limit: PAGE_SIZE + 1, ...(found.length && { before: found.at(-1).id }) });
    const reply = await call(`v1/jobs?${query}`, { signal: AbortSignal.timeout(SILENCE_MS) });
    found.push(...reply.jobs.slice(0, PAGE_SIZE));
    if (reply.jobs.length <= PAGE_SIZE) return { found, hasOlder: false };
  }
  return { found, hasOlder: true };
}

// Shows the server's jobs, and polls while any is active or the server cannot be asked.
export async function loadJobs() {
  clearTimeout(timer);
  const thisLoad = ++latestLoad;
  const { found, hasOlder, error } = await fetchJobs().catch((failure) => ({ error: failure }));
  if (thisLoad !== latestLoad) return;
  const needsKey = error?.status === 401;
  jobs = needsKey ? [] : found ?? jobs;
  isStale = Boolean(error) && !needsKey;
  if (!isStale) $("#older-jobs").hidden = !hasOlder;
  note($("#job-notes"), isStale ? ["This list may be out of date, as the server does not answer. This page keeps trying."] : []);
  show();
  if (found) emit("jobs", found);
  if (isStale) timer = setTimeout(loadJobs, RETRY_MS);
  else if (jobs.some(isActive)) timer = setTimeout(loadJobs, POLL_MS * pages);
}

export const isListed = (id) => rows.has(id);

// Says something beside a job, until its next action.
export function remark(id, lines) {
  if (rows.has(id)) note($(".remarks", rows.get(id)), lines);
}

function show() {
  const ids = new Set(jobs.map((job) => job.id));
  for (const [id, row] of rows) {
    if (ids.has(id)) continue;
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
      if (row.ariaBusy === "true") return;
      row.ariaBusy = true;
      remark(id, await action().then(() => [], (error) => [reworded(error.message)]));
      row.ariaBusy = false;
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

function stateOf(job) {
  if (isStale && isActive(job)) return "Progress unknown";
  return job.status === "running" && job.progress.page ? "Reading the scan" : STATES[job.status];
}

function update(row, job) {
  const { done, total, page, pages: pageCount } = job.progress;
  const active = isActive(job);
  say($(".state", row), stateOf(job));
  say($(".detail", row), ["", ...details(job)].join(" · "));
  note($(".warnings", row), [job.error, ...job.warnings].filter(Boolean).map(rewordedAfterwards));
  if (total) $("progress", row).value = done / total;
  else if (page) $("progress", row).value = (page - 1) / pageCount;
  $("progress", row).hidden = !active || isStale;
  $(".cancel", row).hidden = !active;
  $(".delete", row).hidden = active;
  $(".download", row).hidden = job.status !== "done";
  $(".review", row).hidden = job.status !== "done";
}

function details(job) {
  const { done, total, seconds_left: secondsLeft } = job.progress;
  const parts = [];
  if (isActive(job) && !isStale) {
    if (total) parts.push(`${Math.floor((100 * done) / total)}%`);
    if (job.progress.page) parts.push(`page ${job.progress.page} of ${job.progress.pages}`);
    if (secondsLeft !== null) parts.push(`about ${duration(secondsLeft)} left`);
  }
  const sourceIsKnown = job.source && job.source !== "auto";
  parts.push(sourceIsKnown ? `${nameOf(job.source)} to ${nameOf(job.target)}` : `into ${nameOf(job.target)}`);
  if (job.columns.length) parts.push(`columns: ${job.columns.join(", ")}`);
  if (job.doubtful) parts.push(`doubtful sentences: ${job.doubtful}`);
  if (job.output_format) parts.push("as a Word file");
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

$("#older-jobs").onclick = () => {
  pages += 1;
  loadJobs();
};
addEventListener("focus", loadJobs); // another tab may have changed them
on("refresh", loadJobs);
on("pair", show);
