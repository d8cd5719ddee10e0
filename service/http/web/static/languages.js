// The language pickers, and what the server says of its models.
import { call } from "./api.js";
import { $, emit, fill, note, on, recall, remember } from "./dom.js";
import { reworded } from "./wording.js";

// How soon the server is asked again. Both are judgements.
const POLL_MS = 60000;
const RETRY_MS = 2000;

const source = $("#source");
const target = $("#target");
let languages = [];
let timer;
let latestLoad = 0;
let troubled = false;

const languageOf = (code) => languages.find((language) => language.code === code);
const targetsOf = (code) => languageOf(code)?.targets ?? [];
export const pair = () => ({ source: source.value, target: target.value });
export const nameOf = (code) => languageOf(code)?.name ?? browserNameOf(code);

// For a language that no model has, such as a glossary's.
function browserNameOf(code) {
  try {
    return new Intl.DisplayNames("en", { type: "language" }).of(code);
  } catch {
    return code;
  }
}

// A picker's options, sorted by name.
function named(codes) {
  const options = codes.map((code) => [code, nameOf(code)]);
  return options.sort(([, one], [, other]) => one.localeCompare(other));
}

export const allLanguages = () => named(languages.map(({ code }) => code));

// Fills the two pickers of a form for a file that may say its own languages.
export function offerLanguages({ elements }) {
  for (const select of [elements.source, elements.target]) {
    fill(select, [["", "As the file says"], ...allLanguages()], [select.value]);
  }
}

// The language that a swap would translate into, if a model can.
export function wayBack(detected) {
  const ways = targetsOf(target.value);
  const from = source.value === "auto" ? detected : source.value;
  if (from && from !== target.value) return ways.find((code) => code === from);
  return [recall("formerTarget"), "en", ...ways].find((code) => ways.includes(code));
}

export function choose(from, into) {
  if (into !== target.value) remember("formerTarget", target.value);
  remember("source", from);
  remember("target", into);
  show();
}

function show() {
  const sources = languages.filter(({ targets }) => targets.length).map(({ code }) => code);
  const targets = [...new Set(languages.flatMap((language) => language.targets))];
  const browserLanguages = navigator.languages.map((tag) => tag.split("-")[0]).filter((code) => code !== "en");
  fill(source, [["auto", "Detect language"], ...named(sources)], [recall("source")]);
  const reachable = source.value === "auto" ? targets : targetsOf(source.value);
  const preferred = [recall("target"), ...browserLanguages, "km", ...targetsOf("en"), ...reachable];
  fill(target, named(reachable), preferred);
  emit("pair");
}

async function load() {
  clearTimeout(timer);
  const thisLoad = ++latestLoad;
  const calls = ["v1/models", "v1/languages", "health/ready"].map((path) => call(path));
  const [models, listed, ready] = await Promise.allSettled(calls);
  if (thisLoad !== latestLoad) return;
  const failure = models.reason ?? listed.reason ?? ready.reason;
  showNotices(models.value?.models ?? [], failure);
  if (listed.value && JSON.stringify(listed.value.languages) !== JSON.stringify(languages)) {
    languages = listed.value.languages;
    show();
  }
  const recovered = troubled && !failure;
  troubled = Boolean(failure?.wait);
  if (failure?.status !== 401) timer = setTimeout(load, failure ? RETRY_MS : POLL_MS);
  if (recovered) emit("refresh");
}

function showNotices(models, failure) {
  const broken = models.filter((model) => model.error);
  const notices = broken.map((model) => `The model ${model.name} is unavailable. ${model.error}`);
  if (failure && !broken.some((model) => failure.message.includes(model.error))) notices.push(failure.message);
  note($("#notices"), notices.map(reworded));
}

// Each picker changes only its own choice, since arrow keys choose every language that they pass.
source.onchange = () => {
  remember("source", source.value);
  show();
};
target.onchange = () => choose(source.value, target.value);
on("refresh", load);
on("trouble", load);
