// The job that the page's address names.
import { call } from "../api.js";
import { $, say } from "../dom.js";
import { Drafts } from "./drafts.js";

export const jobId = new URLSearchParams(location.search).get("job") ?? "";
export const jobPath = `v1/jobs/${encodeURIComponent(jobId)}`;
export const drafts = new Drafts(jobId);
export const job = {}; // as the server last described it

export async function loadJob() {
  Object.assign(job, await call(jobPath));
}

// A page of the job's segments. Empty parameters are left out.
export function listSegments(parameters, signal) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value));
  return call(`${jobPath}/segments?${query}`, { signal });
}

// Tells a screen reader of what happens away from the focus.
export const announce = (message) => say($("#announcement"), message);
