// The memory that texts and documents are translated with.
import { call } from "../api.js";
import { $, emit, fill, note, on, recall, remember } from "../dom.js";
import { nameOf, pair } from "../languages.js";
import { SIGNS, counted, reworded } from "../wording.js";

const select = $("#memory");
let stored; // undefined until the server has listed them
let latestLoad = 0;
let lastChosen = "";

export const memory = () => select.value;
export const memories = () => stored ?? [];
export const titleOf = ({ name, source, target }) => name || `${nameOf(source)} to ${nameOf(target)}`;
export const sizeOf = ({ size }) => counted(size, "entry", "entries");
const setting = () => `memory.${pair().target}`;
const fits = ({ source, target }) => target === pair().target && [source, "auto"].includes(pair().source);

// A chosen memory that is gone stays chosen, so that nothing is translated without it unawares.
function show() {
  const chosen = JSON.parse(recall(setting()) || "null");
  const options = memories().filter(fits).map((info) => [info.id, `${titleOf(info)} (${sizeOf(info)})`]);
  const notes = [];
  if (chosen && !fits(chosen)) {
    notes.push(`The memory “${titleOf(chosen)}” is not used, because it translates from ${nameOf(chosen.source)}.`);
  } else if (chosen && !options.some(([id]) => id === chosen.id)) {
    options.push([chosen.id, stored ? `${titleOf(chosen)} (gone)` : titleOf(chosen)]);
    if (stored) notes.push(goneMessage(chosen));
  }
  fill(select, [["", "None"], ...options], [chosen?.id]);
  note($("#memory-notes"), notes);
  if (lastChosen !== select.value) emit("memory");
  lastChosen = select.value;
}

function goneMessage(info) {
  return `The memory “${titleOf(info)}” has been deleted or damaged, or belongs to another API key. Choose another, or None.`;
}

export function chooseMemory(info) {
  if (info && !fits(info)) return;
  const { id, name, source, target } = info ?? {};
  remember(setting(), info ? JSON.stringify({ id, name, source, target }) : "");
  show();
}

// Why the server cannot be asked is told at the top of the page.
export async function loadMemories() {
  const thisLoad = ++latestLoad;
  const reply = await call("v1/memories").catch((error) => ({ error }));
  if (thisLoad !== latestLoad) return;
  stored = reply.error?.status === 401 ? undefined : reply.memories ?? stored;
  show();
  emit("memories");
}

// The message for a translation that has failed, perhaps because its memory is gone.
export function explainedWithMemory(error) {
  if (!SIGNS.noMemory.test(error.message)) return reworded(error.message);
  loadMemories();
  return `${reworded(error.message)} Choose another memory, or None.`;
}

select.onchange = () => chooseMemory(memories().find(({ id }) => id === select.value));
on("pair", show);
on("refresh", loadMemories);
addEventListener("focus", loadMemories); // a review in another tab adds to them
