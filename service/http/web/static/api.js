// Calls to the server, the key that goes with them, and errors in words that a person can act on.
import { $, emit, recall, remember, say } from "./dom.js";
import { SIGNS } from "./wording.js";

const LEADS = { 429: "The server is busy. ", 503: "The server cannot translate now. " };
const TEMPORARY_STATUSES = [408, 429, 502, 503];
const RETRY_SECONDS = 3; // when the server names no time. A judgement
let askedForKey = false;

// Calls the server, and returns what `read` makes of the reply.
// A failure has `status` (0 if there was no answer) and, if trying again may help, `wait` in seconds.
export async function call(path, { json, ...options } = {}, read = (reply) => reply.json()) {
  const key = recall("key");
  const headers = { ...options.headers };
  if (key) headers.Authorization = `Bearer ${key}`;
  if (json) {
    headers["Content-Type"] = "application/json";
    options = { method: "POST", body: JSON.stringify(json), ...options };
  }
  let reply;
  try {
    reply = await fetch(path, { ...options, headers });
    if (reply.ok) return reply.status === 204 ? null : await read(reply);
  } catch (error) {
    if (options.signal?.aborted) throw error;
    if (options.body instanceof FormData) await checkFiles(options.body.values());
    throw Object.assign(new Error("The server cannot be reached. Check your connection."), { status: 0, wait: RETRY_SECONDS });
  }
  throw await failureOf(reply, key);
}

// Throws if a file can no longer be read, which a browser reports as if the network had failed.
async function checkFiles(values) {
  for (const file of [...values].filter((value) => value instanceof File)) {
    try {
      await (file.size ? file.slice(0, 1) : file).arrayBuffer();
    } catch {
      const cause = "It has been changed, moved or deleted since you chose it. Choose it again.";
      throw Object.assign(new Error(`${file.name} cannot be read. ${cause}`), { isUnreadable: true });
    }
  }
}

// The error for a refusal. If the key that was sent is the cause, this also asks for another.
async function failureOf(reply, key) {
  const { status } = reply;
  const problem = await reply.json().catch(() => ({}));
  const detail = problem.detail ?? (status === 413 ? "This is too large for the server. Split it." : `The server has a fault (status ${status}). Try again.`);
  let message = SIGNS.keyAtLimit.test(detail) ? detail : (LEADS[status] ?? "") + detail;
  if (status === 401) {
    if (!key) message = "This server needs an API key. Its operator can give you one.";
    const keyIsUnchanged = key === recall("key");
    if (!askedForKey && keyIsUnchanged) askForKey(key ? message : "Its operator can give you one.");
  }
  let wait;
  if (TEMPORARY_STATUSES.includes(status)) wait = Number(reply.headers.get("Retry-After")) || RETRY_SECONDS;
  return Object.assign(new Error(message), { status, wait });
}

function askForKey(reason) {
  askedForKey = true;
  say($("#key-reason"), reason);
  $("#change-key").hidden = false;
  if (!$("dialog").open) $("dialog").showModal();
}

$("#change-key").hidden = !recall("key");
$("#change-key").onclick = () => askForKey("Enter a key, or leave this empty to forget the one in use.");
$("#close-key").onclick = () => $("dialog").close();
$("#key-form").onsubmit = (event) => {
  event.preventDefault();
  remember("key", $("#key").value.trim(), $("#keep-key").checked);
  $("#key").value = "";
  $("dialog").close();
  askedForKey = false;
  emit("refresh");
};
