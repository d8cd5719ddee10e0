// The rows, a page at a time, with their order and filters. The page's address keeps those.
import { $, note, on, onTypingPause, recall, remember, say } from "../dom.js";
import { counted, reworded } from "../wording.js";
import { learn, reload } from "./corrections.js";
import { announce, drafts, jobId, listSegments } from "./job.js";
import { DOUBTFUL_BELOW, ORIGINS, WARNINGS } from "./reasons.js";
import { Row } from "./row.js";

const PAGE_SIZE = 50; // A judgement: drawn at once, whatever the size of the job

const form = $("#filters");
let rows = new Map();
let active;
let running; // aborts the request in progress
let retryTimer;
let trail; // where each page up to this one begins: { after }, { start }, or {} for the first
let nextPage;

const filters = () => Object.fromEntries(new FormData(form));
const previousPage = () => {
  if (trail.length > 1) return trail.slice(0, -1);
  const { start } = trail[0];
  return start > 1 ? [{ start: Math.max(1, start - PAGE_SIZE) }] : undefined;
};

async function fetchPage(place, signal) {
  const { order, show, origin, search } = filters();
  if (show === "unsaved") return { segments: drafts.all().map(({ segment }) => segment), total: drafts.size };
  const need = show === "doubtful" ? { below: DOUBTFUL_BELOW } : { warning: show };
  const page = await listSegments({ order, origin, search: search.trim(), limit: PAGE_SIZE, ...need, ...place }, signal);
  page.segments.forEach(learn);
  return page;
}

// Shows the page at the end of a trail, and returns whether it did. If that fails, the rows stay and this throws.
export async function loadPage(wanted = trail) {
  clearTimeout(retryTimer);
  running?.abort();
  running = new AbortController();
  const { signal } = running;
  $("#segments").ariaBusy = true;
  try {
    const page = await fetchPage(wanted.at(-1), signal);
    await compositionEnded();
    if (signal.aborted) return false;
    trail = wanted;
    nextPage = page.next ? [...trail, { after: page.next }] : undefined;
    show(page);
    writeAddress();
    return true;
  } catch (error) {
    if (signal.aborted) return false;
    const isBadPlace = error.status === 400 && Object.keys(wanted.at(-1)).length; // as in a link that was cut short
    if (isBadPlace) return loadPage([{}]);
    throw error;
  } finally {
    if (!signal.aborted) $("#segments").ariaBusy = false;
  }
}

function compositionEnded() {
  if (!active?.isComposing) return undefined;
  return new Promise((resolve) => active.box.addEventListener("compositionend", resolve, { once: true }));
}

// Like loadPage, for what the reviewer asks. A failure is told beside the list.
async function turnTo(wanted) {
  try {
    return await loadPage(wanted);
  } catch (error) {
    note($("#list-notes"), [`These sentences could not be fetched. ${reworded(error.message)}`]);
    if (error.wait) retryTimer = setTimeout(turnTo, error.wait * 1000, wanted);
    return false;
  }
}

function show({ segments, total }) {
  const focused = document.activeElement;
  rows = new Map(segments.map(({ id }) => [id, rows.get(id) ?? new Row(id, { move, activate })]));
  $("#segments").replaceChildren(...[...rows.values()].map((row) => row.node));
  if (focused.isConnected) focused.focus({ preventScroll: true });
  const isUnsaved = filters().show === "unsaved";
  for (const name of ["order", "origin", "search"]) form.elements[name].closest("label").hidden = isUnsaved;
  const part = segments.length < total ? `${segments.length} of ` : "";
  const whyEmpty = isUnsaved ? "Everything is saved." : "There are no such sentences.";
  say($("#shown"), total ? part + counted(total, "sentence") : whyEmpty);
  note($("#list-notes"));
  $("#previous-page").hidden = !previousPage();
  $("#next-page").hidden = !nextPage;
}

// Opens a row's tools and closes those of the last, without letting the row move under the pointer.
function activate(row) {
  const { top } = row.node.getBoundingClientRect();
  active?.node.classList.remove("active");
  active = row;
  remember(`row.${jobId}`, row.segment.id, false);
  row.node.classList.add("active");
  scrollBy(0, row.node.getBoundingClientRect().top - top);
}

function enter(row) {
  if (!row) return;
  row.box.focus({ preventScroll: true });
  row.node.scrollIntoView({ block: "nearest" });
}

async function move(from, step) {
  const shown = [...rows.values()];
  const neighbour = shown[shown.indexOf(from) + step];
  if (neighbour) return enter(neighbour);
  const turned = await turnPage(step);
  if (!turned) from.box.focus();
}

// Goes to the next page or the one before, and returns whether it did.
async function turnPage(step) {
  const wanted = step > 0 ? nextPage : previousPage();
  if (!wanted) announce(step > 0 ? "This is the last sentence of the list." : "This is the first sentence of the list.");
  if (!wanted || !(await turnTo(wanted))) return false;
  enter([...rows.values()].at(step > 0 ? 0 : -1));
  return true;
}

// Returns to the row that this tab was in before a reload.
export function resume() {
  if (!active) enter(rows.get(Number(recall(`row.${jobId}`))));
}

export async function showUnsaved() {
  form.elements.show.value = "unsaved";
  await turnTo([{}]);
  enter([...rows.values()][0]);
}

function writeAddress() {
  const fields = Object.entries({ job: jobId, ...filters(), ...trail.at(-1) });
  history.replaceState({ trail }, "", `?${new URLSearchParams(fields.filter(([, value]) => value))}`);
}

function readAddress() {
  const address = new URLSearchParams(location.search);
  for (const field of form.elements) {
    if (address.has(field.name)) field.value = address.get(field.name);
    if (field.selectedIndex < 0) field.selectedIndex = 0;
  }
  const first = [{ start: Number(address.get("start")) || undefined }];
  trail = history.state?.trail ?? (address.has("after") ? [{}, { after: address.get("after") }] : first);
}

const options = (labels) => Object.entries(labels).map(([value, label]) => new Option(label, value));
$("optgroup", form).append(...options(WARNINGS));
form.elements.origin.append(...options(ORIGINS));
readAddress();
for (const select of form.querySelectorAll("select")) select.onchange = () => turnTo([{}]);
onTypingPause(form.elements.search, () => turnTo([{}]));
form.onsubmit = (event) => event.preventDefault();
$("#previous-page").onclick = () => turnPage(-1);
$("#next-page").onclick = () => turnPage(1);
on("segment", (id) => rows.get(id)?.draw());
on("saved", (spread) => {
  for (const [id, row] of rows) {
    if (row.segment.source === spread?.source && id !== spread.id) reload(id);
  }
});
