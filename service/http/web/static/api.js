// Calls to the server, the key that goes with them, and errors in words that a person can act on.
import { $, emit, recall, remember, say } from "./dom.js";

const LEADS = { 429: "The server is busy. ", 503: "The server cannot translate now. " };
let asked = false;

// A failure has `status` (0 if there was no answer) and, if trying again may help, `wait` in seconds.
export async function call(path, { json, ...options } = {}, read = (reply) => reply.json()) {
  const key = recall("key"), headers = key ? { Authorization: `Bearer ${key}` } : {};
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
    throw Object.assign(new Error("The server cannot be reached. Check your connection."), { status: 0, wait: 3 });
  }
  const { status } = reply, problem = await reply.json().catch(() => ({}));
  let message = (LEADS[status] ?? "") + (problem.detail ?? `The server answered with status ${status}.`);
  if (status === 401) {
    message = key ? message : "This server needs an API key. Its operator can give you one.";
    if (!asked && key === recall("key")) askForKey(key ? message : "Its operator can give you one.");
  }
  const wait = [429, 502, 503].includes(status) ? Number(reply.headers.get("Retry-After")) || 3 : undefined;
  throw Object.assign(new Error(message), { status, wait });
}

function askForKey(reason) {
  asked = true;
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
  asked = false;
  emit("refresh");
};
