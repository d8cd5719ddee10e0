// The way of a correction from a draft to the server. It goes on whether or not the segment's row is shown.
import { call } from "../api.js";
import { emit, on } from "../dom.js";
import { counted, reworded } from "../wording.js";
import { announce, drafts, jobPath } from "./job.js";

const PATIENCE_MS = 20000; // for a reply, before the save is tried again. A judgement
const LONGEST_RETRY_SECONDS = 60; // A judgement

const newest = new Map(); // each segment that has been seen, as it last was
const asked = new Map(); // the corrections that wait to be sent
const saving = new Map(); // a promise for each segment whose corrections are being sent
const retries = new Map(); // the timers for those that are to be sent again
const outcomes = new Map(); // what there is to say of a segment's last save

export const segmentOf = (id) => newest.get(id) ?? drafts.get(id)?.segment;
export const isSaving = (id) => saving.has(id);
export const outcomeOf = (id) => outcomes.get(id);
export const savesEnded = () => Promise.all(saving.values());
const revisionOf = ({ etag }) => Number(etag.replaceAll('"', ""));
const pathOf = (id) => `${jobPath}/segments/${id}`;
const newDraft = (segment) => ({ segment, text: segment.text, identical: false, sent: [] });

// Changes a draft. One that says nothing new is dropped, unless its save is under way, in doubt or in conflict.
function change(id, changes, draft = drafts.get(id)) {
  if (draft) {
    const changed = { ...draft, ...changes };
    const isNeeded = changed.text !== changed.segment.text || changed.theirs || changed.sent.length || asked.has(id);
    if (isNeeded) drafts.set(id, changed);
    else drafts.delete(id);
  }
  emit("segment", id);
}

// Keeps what has been typed over `shown`, the segment that the reviewer has seen.
export function edit(shown, changes) {
  const { id } = shown;
  outcomes.delete(id);
  change(id, changes, drafts.get(id) ?? newDraft(shown));
}

export function discard(id) {
  const mayBeSaved = drafts.get(id)?.sent.length;
  asked.delete(id);
  drafts.delete(id);
  if (mayBeSaved) reload(id);
  emit("segment", id);
}

// Takes in a segment from the server. A draft moves on to its etag only if the change was this reviewer's own.
export function learn(segment) {
  const { id } = segment;
  const isLate = newest.has(id) && revisionOf(segment) < revisionOf(newest.get(id));
  if (!isLate) newest.set(id, segment);
  if (!saving.has(id)) reconcile(id);
}

function reconcile(id) {
  const segment = segmentOf(id);
  const draft = drafts.get(id);
  if (!draft || revisionOf(segment) <= revisionOf(draft.segment)) return emit("segment", id);
  const isOwn = [...draft.sent, draft.text].some((text) => text.trim() === segment.text);
  if (isOwn) return change(id, { segment, sent: [], theirs: null, error: null });
  asked.delete(id);
  return change(id, { theirs: segment, error: null });
}

export const reload = (id) => call(pathOf(id)).then(learn, () => { /* A save finds out. */ });

// Saves a segment's draft, or approves its text if it has none. Resolves to whether that worked.
export function save(shown, identical = drafts.get(shown.id)?.identical ?? false) {
  const { id } = shown;
  const draft = drafts.get(id) ?? newDraft(shown);
  if (draft.theirs) return Promise.resolve(false);
  asked.set(id, { text: draft.text, identical });
  outcomes.delete(id);
  change(id, { identical, error: null }, draft);
  return start(id);
}

// Saves the draft over the other reviewer's text, which has been seen.
export function overrule(id) {
  const { theirs } = drafts.get(id);
  change(id, { segment: theirs, theirs: null, sent: [] });
  return save(theirs);
}

function start(id) {
  clearTimeout(retries.get(id));
  if (!saving.has(id)) {
    const work = sendAll(id).finally(() => {
      saving.delete(id);
      reconcile(id);
    });
    saving.set(id, work);
    emit("segment", id);
  }
  return saving.get(id);
}

// Sends one correction at a time, since each needs the etag that the one before has made.
async function sendAll(id) {
  while (asked.has(id) && drafts.get(id)) {
    const correction = asked.get(id);
    try {
      await send(id, correction);
    } catch (error) {
      const maySendAgain = await recover(id, correction, error);
      if (!maySendAgain) return false;
    }
  }
  asked.delete(id);
  return true;
}

async function send(id, correction) {
  const { segment, sent } = drafts.get(id);
  change(id, { sent: [...new Set([...sent, correction.text])] });
  const request = { method: "PATCH", json: correction, headers: { "If-Match": segment.etag } };
  const saved = await call(pathOf(id), { ...request, signal: AbortSignal.timeout(PATIENCE_MS) }).catch((error) => {
    const isRefused = error.status >= 400 && error.status < 500;
    if (isRefused) change(id, { sent });
    throw error;
  });
  if (asked.get(id) === correction) asked.delete(id);
  learn(saved);
  outcomes.set(id, outcome(saved, correction));
  const typed = drafts.get(id)?.text;
  change(id, { segment: saved, text: typed === correction.text ? saved.text : typed, sent: [], theirs: null, error: null });
  announce(`Sentence ${id} is saved.`);
  emit("saved", correction.identical ? saved : null);
}

function outcome({ changed, identical, memory_error: memoryError }, correction) {
  const warning = memoryError && `It is saved in this document, but not in the memory. ${reworded(memoryError)}`;
  if (!correction.identical) return { warning };
  let message = `Also saved for ${counted(changed - 1, "identical sentence")}.`;
  const others = identical - (changed - 1);
  if (others) message += ` ${counted(others, "other")} had been corrected differently, and stayed so.`;
  return { warning, message };
}

// Deals with a save that has failed, and returns whether to send at once what is asked for.
async function recover(id, correction, failure) {
  let error = failure;
  if (error.status === 412) {
    try {
      const etag = drafts.get(id)?.segment.etag;
      learn(await call(pathOf(id), { signal: AbortSignal.timeout(PATIENCE_MS) }));
      reconcile(id);
      const draft = drafts.get(id);
      if (!draft?.theirs && draft?.segment.etag !== etag) return true;
      asked.delete(id);
      change(id, { theirs: segmentOf(id) });
      announce(`Sentence ${id} is not saved: somebody else has changed it.`);
      return false;
    } catch (another) {
      error = another;
    }
  }
  const wait = error.name === "TimeoutError" ? 1 : error.wait;
  let message = reworded(error.message);
  if (wait <= LONGEST_RETRY_SECONDS) {
    message = `${error.status ? message : "The server does not answer."} Your text is kept, and this page keeps trying.`;
    retries.set(id, setTimeout(() => asked.has(id) && start(id), wait * 1000));
  } else if (error.status === 401) {
    message = "The server needs a valid API key. Your text is kept, and is saved when you give one under “API key”, at the top.";
  } else if (asked.get(id) === correction) {
    asked.delete(id);
  } else {
    return true; // a newer text waits
  }
  change(id, { error: `Not saved. ${message}` });
  announce(`Sentence ${id} is not saved. ${message}`);
  return false;
}

drafts.watch((id) => {
  if (drafts.get(id)) emit("segment", id);
  else reload(id).then(() => emit("segment", id));
});
on("refresh", () => [...asked.keys()].forEach(start));
addEventListener("beforeunload", (event) => {
  if (!drafts.areStored) event.preventDefault();
});
// A page that the Back button has woken has missed what was typed meanwhile.
addEventListener("pageshow", ({ persisted }) => persisted && drafts.areStored && location.reload());
