// Translation as you type.
import { call } from "../api.js";
import { $, element, emit, note, on, recall, remember, say } from "../dom.js";
import { glossary, isWithoutGlossaryNow } from "../glossaries/choice.js";
import { choose, nameOf, pair, wayBack } from "../languages.js";
import { explainedWithMemory, memory } from "../memories/choice.js";
import { plainWarning } from "../review/reasons.js";
import { SIGNS, reworded } from "../wording.js";
import { showMarked } from "./marks.js";

// These numbers are judgements.
const TYPING_PAUSE_MS = 300;
const COMPOSING_PAUSE_MS = 800; // a phone's keyboard composes each word, and may never end the last one
const OUTDATED_MS = 1200; // after the last change, for which the translation of the text before it stays, dimmed
const LONGEST_WITH_ALTERNATIVES = 300; // characters, past which alternatives are too long to compare
const LONGEST_RETRY_SECONDS = 60;

const text = $("#text");
const output = $("#translation");
let timer;
let outdatedTimer;
let running; // aborts the request in progress
let current; // the translation of the text as it stands, if there is one
let isPending = false;
let isSwapWaiting = false;
let detected;
let alternatives = 2;
let shownFor = ""; // the text whose translation is in the pane
const paidFor = new Map(); // by direction: the last text with its receipt, so that only changes are charged

// What the last swap replaced: the text and the languages, and the text that it put in their place.
const swapped = () => JSON.parse(recall("swapped") || "null");

function setText(value) {
  text.value = value;
  remember("text", value, false);
}

// Drops the translation in progress, and starts another after `delay` milliseconds.
function schedule(delay) {
  clearTimeout(timer);
  running?.abort();
  if (!text.value.trim() || !pair().target) return show(null);
  const isEdit = text.value[0] === shownFor[0] || text.value.at(-1) === shownFor.at(-1);
  const outdated = isEdit ? output.textContent : "";
  show(null);
  isPending = true;
  say(output, outdated);
  output.ariaBusy = true;
  say($("#said"), "Translating…");
  $("#swap").disabled = false;
  outdatedTimer = setTimeout(() => say(output, ""), OUTDATED_MS);
  timer = setTimeout(translate, delay);
}

async function translate() {
  running = new AbortController();
  const { signal } = running;
  const direction = JSON.stringify(pair());
  const json = {
    text: text.value.toWellFormed(), // half an emoji, as cut text may have, is not valid JSON
    ...pair(),
    glossary: glossary() || null,
    memory: memory() || null,
    segments: true,
    alternatives: text.value.length > LONGEST_WITH_ALTERNATIVES ? 0 : alternatives,
    earlier: paidFor.get(direction) ?? {},
  };
  try {
    const { translations, receipt } = await call("v1/translate", { json, signal });
    if (receipt) paidFor.set(direction, { text: json.text, receipt });
    if (signal.aborted) return;
    shownFor = json.text;
    show(translations[0]);
    if (isSwapWaiting) swap();
  } catch (error) {
    if (!signal.aborted) handleFailure(error, json, direction);
  }
}

function handleFailure(error, sent, direction) {
  if (error.status === 400 && sent.alternatives && SIGNS.tooManyAlternatives.test(error.message)) {
    alternatives -= 1; // the operator allows fewer
    return translate();
  }
  if (error.status === 413 && paidFor.delete(direction)) return translate(); // it may fit without the earlier text
  if (isWithoutGlossaryNow(error)) return undefined; // which has started another translation
  const again = error.wait <= LONGEST_RETRY_SECONDS;
  isSwapWaiting = false;
  show(null, [explainedWithMemory(error) + (again ? " This page keeps trying." : "")]);
  $("#retry").hidden = again;
  if (again) timer = setTimeout(translate, (error.wait + Math.random()) * 1000);
  if (error.wait && error.status !== 429) emit("trouble");
  return undefined;
}

function show(translation, warnings = translation?.warnings.map((warning) => reworded(plainWarning(warning, {})))) {
  const { source, target } = pair();
  const others = translation?.alternatives ?? [];
  clearTimeout(outdatedTimer);
  current = translation;
  isPending = false;
  if (translation || !text.value.trim()) {
    detected = translation?.source === "und" ? undefined : translation?.source;
    text.lang = detected ?? (source === "auto" ? "" : source);
  }
  output.lang = target;
  $("#alternatives").lang = target;
  output.ariaBusy = false;
  showMarked(output, translation);
  say($("#detected"), source === "auto" && translation && detected ? `Detected: ${nameOf(detected)}` : "");
  say($("#said"), "");
  note($("#warnings"), warnings);
  const buttons = others.map((other, index) => element("button", { dir: "auto", onclick: () => prefer(index) }, other));
  $("#alternatives").replaceChildren(...buttons);
  $("#others").hidden = !others.length;
  $("#copy").disabled = !translation;
  $("#retry").hidden = true;
  const back = wayBack(translation ? detected : undefined);
  $("#undo-swap").hidden = !swapped();
  $("#swap").disabled = !(isJustSwapped() || (back && (translation || !text.value.trim())));
  $("#offer").hidden = !(translation && back && detected === target);
  say($("#offer"), `Translate into ${nameOf(back)}`);
}

// Exchanges the translation with one of its alternatives.
function prefer(index) {
  if (!current) return;
  show({ ...current, text: current.alternatives[index], alternatives: current.alternatives.with(index, current.text) });
  $("#alternatives").children[index].focus();
}

function isJustSwapped() {
  const { replacement, into } = swapped() ?? {};
  return replacement === text.value && into === pair().target;
}

// Only a translation of the text as it now stands may replace it, so a swap waits for that.
function swap() {
  if (isJustSwapped()) return undoSwap();
  if (isPending) {
    isSwapWaiting = !isSwapWaiting;
    return undefined;
  }
  isSwapWaiting = false;
  const { source, target } = pair();
  const into = wayBack(detected);
  if (!into) return undefined;
  if (current && current.text !== text.value) {
    remember("swapped", JSON.stringify({ text: text.value, source, target, replacement: current.text, into }), false);
    setText(current.text);
  }
  return choose(source === "auto" ? source : target, into);
}

// Brings back what was typed. If the text has been edited since, that can be brought back in turn.
function undoSwap() {
  const before = swapped();
  const edited = { text: text.value, ...pair(), replacement: before.text, into: before.target };
  const isWorthKeeping = text.value.trim() && text.value !== before.replacement;
  remember("swapped", isWorthKeeping ? JSON.stringify(edited) : "", false);
  isSwapWaiting = false;
  setText(before.text);
  choose(before.source, before.target);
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
$("#undo-swap").onclick = undoSwap;
$("#retry").onclick = () => schedule(0);
$("#offer").onclick = () => {
  choose(pair().source === "auto" ? "auto" : pair().target, wayBack(detected));
  text.focus();
};
text.value ||= recall("text") ?? "";
text.oninput = (event) => {
  remember("text", text.value, false);
  isSwapWaiting = false;
  schedule(event.isComposing ? COMPOSING_PAUSE_MS : TYPING_PAUSE_MS);
};
text.addEventListener("compositionend", () => isPending && schedule(TYPING_PAUSE_MS));
on("pair", () => {
  isSwapWaiting = false;
  show(null);
  schedule(0);
});
on("glossary", () => schedule(0));
on("memory", () => schedule(0));
on("refresh", () => {
  if (!current) schedule(0);
});
