// The list of jobs. The server keeps it, and rows are updated in place so that focus stays where it is.
import { call } from "./api.js";
import { $, fromTemplate, note, on, say } from "./dom.js";
import { nameOf } from "./languages.js";

const STATES = { queued: "Waiting", running: "Translating", done: "Done", failed: "Failed", cancelled: "Cancelled" };
const rows = new Map(), isActive = (job) => job.status === "queued" || job.status === "running";
let jobs = [], timer, turn = 0;

export async function loadJobs() {
  clearTimeout(timer);
  const mine = ++turn, reply = await call("v1/jobs").catch((error) => ({ error }));
  if (mine !== turn) return;
  jobs = reply.jobs ?? (reply.error.status === 401 ? [] : jobs);
  show();
  if (reply.error ? reply.error.status !== 401 : jobs.some(isActive)) timer = setTimeout(loadJobs, reply.error ? 3000 : 1000);
}

function show() {
  for (const [id, row] of rows) {
    if (!jobs.some((job) => job.id === id)) { row.remove(); rows.delete(id); }
  }
  jobs.forEach((job, index) => {
    if (!rows.has(job.id)) rows.set(job.id, $("#jobs").insertBefore(create(job), $("#jobs").children[index] ?? null));
    update(rows.get(job.id), job);
  });
}

function create({ id, filename }) {
  const row = fromTemplate("#job"), path = `v1/jobs/${id}`;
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
      note($("#job-notes"), await action().then(() => [], (error) => [`${filename}: ${error.message}`]));
      await loadJobs();
      if (!button.offsetParent) (row.isConnected ? $(".delete", row) : $("#files")).focus();
    };
  }
  return row;
}

function update(row, job) {
  const { done, total, seconds_left: left } = job.progress, active = isActive(job);
  const details = [
    active && total && `${Math.floor((100 * done) / total)}%`,
    active && left !== null && `about ${left < 90 ? `${Math.max(left, 1)} s` : `${Math.round(left / 60)} min`} left`,
    job.source && job.source !== "auto" ? `${nameOf(job.source)} to ${nameOf(job.target)}` : `into ${nameOf(job.target)}`,
    job.columns.length && `columns: ${job.columns.join(", ")}`,
    job.expires_at && `kept until ${new Date(job.expires_at).toLocaleDateString(undefined, { day: "numeric", month: "short" })}`,
  ];
  say($(".state", row), STATES[job.status]);
  say($(".detail", row), ["", ...details.filter(Boolean)].join(" · "));
  note($(".notes", row), [job.error, ...job.warnings].filter(Boolean));
  if (total) $("progress", row).value = done / total;
  $("progress", row).hidden = $(".cancel", row).hidden = !active;
  $(".delete", row).hidden = active;
  $(".download", row).hidden = job.status !== "done";
}

// A plain link could not carry the key.
async function save(reply) {
  const [, encoded, plain] = reply.headers.get("Content-Disposition").match(/filename\*=utf-8''(.+)|filename="(.+)"/i);
  const href = URL.createObjectURL(await reply.blob());
  Object.assign(document.createElement("a"), { href, download: plain ?? decodeURIComponent(encoded) }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

on("refresh", loadJobs);
on("pair", show);
