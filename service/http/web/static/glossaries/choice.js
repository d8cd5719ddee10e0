// The glossary that texts and documents are translated with.
import { call } from "../api.js";
import { $, emit, fill, note, on, recall, remember } from "../dom.js";
import { pair } from "../languages.js";
import { SIGNS, counted } from "../wording.js";

const RETRY_MS = 3000; // A judgement

const select = $("#glossary");
let stored; // undefined until the server has listed them
let timer;
let latestLoad = 0;
let lastChosen = "";

export const glossary = () => select.value;
export const glossaries = () => stored ?? [];
export const titleOf = ({ id, name }) => name || id;
export const sizeOf = ({ size }) => counted(size, "term");
export const fits = ({ target }) => !target || target === pair().target;
const setting = () => `glossary.${pair().target}`;

// The choice holds while the list cannot be had. Only the server's word that it is gone ends it, and that is said.
function show() {
  const chosen = recall(setting());
  const options = glossaries().filter(fits).map((info) => [info.id, `${titleOf(info)} (${sizeOf(info)})`]);
  if (chosen && !options.some(([id]) => id === chosen)) {
    if (stored) drop();
    else options.push([chosen, recall(`${setting()}.name`) || "The last one chosen"]);
  }
  fill(select, [["", "None"], ...options], [recall(setting())]);
  emit("glossaries");
  if (lastChosen === select.value) return;
  lastChosen = select.value;
  emit("glossary");
}

function drop() {
  const name = recall(`${setting()}.name`);
  const which = name ? `The glossary “${name}”` : "The glossary that you chose";
  note($("#glossary-notes"), [`${which} has been deleted, or belongs to another API key. None is used now.`]);
  remember(setting(), "");
}

// A glossary for another language is chosen for the next time that is the target.
export function chooseGlossary(info) {
  const name = info?.target ? `glossary.${info.target}` : setting();
  remember(name, info?.id ?? "");
  remember(`${name}.name`, info ? titleOf(info) : "");
  note($("#glossary-notes"));
  show();
}

// Why the server cannot be asked is told at the top of the page.
export async function loadGlossaries() {
  clearTimeout(timer);
  const thisLoad = ++latestLoad;
  const reply = await call("v1/glossaries").catch((error) => ({ error }));
  if (thisLoad !== latestLoad) return;
  const needsKey = reply.error?.status === 401;
  stored = needsKey ? undefined : reply.glossaries ?? stored;
  if (reply.error && !needsKey) timer = setTimeout(loadGlossaries, RETRY_MS);
  show();
}

// Takes in one that has just been stored, which a list that is on its way may lack.
export function addGlossary(info) {
  latestLoad += 1;
  stored?.push(info);
  chooseGlossary(info);
  return loadGlossaries();
}

// If a translation has failed because its glossary is gone, this drops the glossary and says so.
export function isWithoutGlossaryNow(error) {
  const namesIt = glossary() && error.message.includes(glossary());
  if (!namesIt || !SIGNS.noGlossary.test(error.message)) return false;
  drop();
  show();
  loadGlossaries();
  return true;
}

select.onchange = () => chooseGlossary(glossaries().find(({ id }) => id === select.value));
on("pair", show);
on("refresh", loadGlossaries);
addEventListener("focus", loadGlossaries); // another tab may have changed them
