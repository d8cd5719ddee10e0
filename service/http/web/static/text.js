// Translation as you type.
import { call } from "./api.js";
import { $, element, emit, note, on, say } from "./dom.js";
import { glossary } from "./glossaries.js";
import { choose, nameOf, pair, wayBack } from "./languages.js";
import { explainedWithMemory, memory, showRemembered } from "./memories/choice.js";

// These numbers are judgements.
const TYPING_PAUSE_MS = 300;
const LONGEST_WITH_ALTERNATIVES = 300; // characters, past which alternatives are too long to compare
const LONGEST_RETRY_SECONDS = 60;

const text = $("#text");
const output = $("#translation");
let timer;
let running; // aborts the request in progress
let current; // the translation of the text as it stands, if there is one
let detected;
let alternatives = 2;

// Drops the translation in progress, and starts another after `delay` milliseconds if that is given.
function schedule(delay) {
  clearTimeout(timer);
  running?.abort();
  current = null;
  output.ariaBusy = true;
  $("#copy").disabled = true;
  $("#offer").hidden = true;
  if (delay !== undefined) timer = setTimeout(translate, delay);
}

async function translate() {
  if (!text.value.trim() || !pair().target) return show(null);
  running = new AbortController();
  const { signal } = running;
  const json = {
    text: text.value,
    ...pair(),
    glossary: glossary() || null,
    memory: memory() || null,
    segments: Boolean(memory()),
    alternatives: text.value.length > LONGEST_WITH_ALTERNATIVES ? 0 : alternatives,
  };
  try {
    const reply = await call("v1/translate", { json, signal });
    if (!signal.aborted) show(reply.translations[0]);
  } catch (error) {
    if (signal.aborted) return;
    if (error.status === 400 && json.alternatives && error.message.startsWith("alternatives")) {
      alternatives -= 1; // the operator allows fewer
      return translate();
    }
    const again = error.wait <= LONGEST_RETRY_SECONDS;
    show(null, [explainedWithMemory(error) + (again ? " This page keeps trying." : "")]);
    if (again) timer = setTimeout(translate, (error.wait + Math.random()) * 1000);
    if (error.wait && error.status !== 429) emit("trouble");
  }
}

function show(translation, warnings = translation?.warnings) {
  const { source, target } = pair();
  const others = translation?.alternatives ?? [];
  current = translation;
  detected = translation?.source === "und" ? undefined : translation?.source;
  text.lang = detected ?? (source === "auto" ? "" : source);
  output.lang = target;
  $("#alternatives").lang = target;
  output.ariaBusy = false;
  showRemembered(output, translation);
  say($("#detected"), source === "auto" && detected ? `Detected: ${nameOf(detected)}` : "");
  say($("#said"), "");
  note($("#warnings"), warnings);
  const buttons = others.map((other, index) => element("button", { dir: "auto", onclick: () => prefer(index) }, other));
  $("#alternatives").replaceChildren(...buttons);
  $("#others").hidden = !others.length;
  $("#copy").disabled = !translation;
  const back = wayBack(detected);
  $("#swap").disabled = !back;
  $("#offer").hidden = !(back && detected === target);
  say($("#offer"), `Translate into ${nameOf(back)}`);
}

// Exchanges the translation with one of its alternatives.
function prefer(index) {
  if (!current) return;
  show({ ...current, text: current.alternatives[index], alternatives: current.alternatives.with(index, current.text) });
  $("#alternatives").children[index].focus();
}

function swap() {
  const { source, target } = pair();
  // Only a translation of the text as it now stands may replace it.
  if (current) text.value = current.text;
  choose(source === "auto" ? source : target, wayBack(detected));
}

$("#copy").onclick = async () => {
  let copied = true;
  try {
    await navigator.clipboard.writeText(output.textContent);
  } catch {
    // Over plain HTTP there is no clipboard object.
    getSelection().selectAllChildren(output);
    copied = document.execCommand("copy");
  }
  say($("#said"), copied ? "Copied" : "Selected. Copy it with your keyboard or menu.");
};
$("#swap").onclick = swap;
$("#offer").onclick = () => {
  swap();
  text.focus();
};
text.oninput = (event) => schedule(event.isComposing ? undefined : TYPING_PAUSE_MS);
text.addEventListener("compositionend", () => schedule(TYPING_PAUSE_MS));
on("pair", () => {
  show(null);
  schedule(0);
});
on("glossary", () => schedule(0));
on("memory", () => schedule(0));
on("refresh", () => {
  if (!current) schedule(0);
});
