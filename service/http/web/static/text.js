// Translation as you type.
import { call } from "./api.js";
import { $, element, emit, note, on, say } from "./dom.js";
import { glossary } from "./glossaries.js";
import { choose, nameOf, pair, wayBack } from "./languages.js";

const text = $("#text"), output = $("#translation");
const PAUSE = 300, SHORT = 300; // milliseconds; and characters, past which alternatives are too long to compare
let timer, running, current, detected, alternatives = 2;

function schedule(delay) {
  clearTimeout(timer);
  running?.abort();
  current = null;
  output.ariaBusy = $("#copy").disabled = true;
  $("#offer").hidden = true;
  if (delay !== undefined) timer = setTimeout(translate, delay);
}

async function translate() {
  if (!text.value.trim() || !pair().target) return show(null);
  const { signal } = (running = new AbortController());
  const json = { text: text.value, ...pair(), glossary: glossary() || null, alternatives: text.value.length > SHORT ? 0 : alternatives };
  try {
    const reply = await call("v1/translate", { json, signal });
    if (!signal.aborted) show(reply.translations[0]);
  } catch (error) {
    if (signal.aborted) return;
    if (error.status === 400 && json.alternatives && error.message.startsWith("alternatives")) {
      alternatives -= 1; // the operator allows fewer
      return translate();
    }
    const again = error.wait <= 60;
    show(null, [error.message + (again ? " This page keeps trying." : "")]);
    if (again) timer = setTimeout(translate, (error.wait + Math.random()) * 1000);
    if (error.wait && error.status !== 429) emit("trouble");
  }
}

function show(translation, warnings = translation?.warnings) {
  const { source, target } = pair(), others = translation?.alternatives ?? [];
  current = translation;
  detected = translation?.source === "und" ? undefined : translation?.source;
  text.lang = detected ?? (source === "auto" ? "" : source);
  output.lang = $("#alternatives").lang = target;
  output.ariaBusy = false;
  say(output, translation?.text ?? "");
  say($("#detected"), source === "auto" && detected ? `Detected: ${nameOf(detected)}` : "");
  say($("#said"), "");
  note($("#warnings"), warnings);
  $("#alternatives").replaceChildren(...others.map((other, index) => element("button", { dir: "auto", onclick: () => prefer(index) }, other)));
  $("#others").hidden = !others.length;
  $("#copy").disabled = !translation;
  const back = wayBack(detected);
  $("#swap").disabled = !back;
  $("#offer").hidden = !(back && detected === target);
  say($("#offer"), `Translate into ${nameOf(back)}`);
}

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
$("#offer").onclick = () => { swap(); text.focus(); };
text.oninput = (event) => schedule(event.isComposing ? undefined : PAUSE);
text.addEventListener("compositionend", () => schedule(PAUSE));
on("pair", () => { show(null); schedule(0); });
on("glossary", () => schedule(0));
on("refresh", () => current || schedule(0));
