// The language pickers, and what the server says of its models.
import { call } from "./api.js";
import { $, emit, fill, note, on, recall, remember } from "./dom.js";

const source = $("#source"), target = $("#target");
let languages = [], timer, turn = 0, troubled = false;

export const pair = () => ({ source: source.value, target: target.value });
export const nameOf = (code) => languages.find((each) => each.code === code)?.name ?? code;
const targetsOf = (code) => languages.find((each) => each.code === code)?.targets ?? [];
const named = (codes) => codes.map((code) => [code, nameOf(code)]).sort((a, b) => a[1].localeCompare(b[1]));

// The language that a swap would translate into, if a model can.
export function wayBack(detected) {
  const ways = targetsOf(target.value), from = source.value === "auto" ? detected : source.value;
  if (from && from !== target.value) return ways.find((code) => code === from);
  return ways.find((code) => code === "en") ?? ways[0];
}

export function choose(from, into) {
  remember("source", from);
  remember("target", into);
  show();
}

function show() {
  const sources = languages.filter((each) => each.targets.length).map((each) => each.code);
  const targets = [...new Set(languages.flatMap((each) => each.targets))];
  const own = navigator.languages.map((tag) => tag.split("-")[0]).filter((code) => code !== "en");
  fill(source, [["auto", "Detect language"], ...named(sources)], [recall("source")]);
  const reachable = source.value === "auto" ? targets : targetsOf(source.value);
  const liked = [recall("target"), ...own, "km", ...targetsOf("en"), ...reachable];
  fill(target, named(targets), liked.filter((code) => reachable.includes(code)));
  emit("pair");
}

async function load() {
  clearTimeout(timer);
  const mine = ++turn;
  const [models, listed, ready] = await Promise.allSettled(["v1/models", "v1/languages", "health/ready"].map((path) => call(path)));
  if (mine !== turn) return;
  const failure = models.reason ?? listed.reason ?? ready.reason;
  const broken = models.value?.models.filter((each) => each.error) ?? [];
  const notices = broken.map((each) => `The model ${each.name} is unavailable. ${each.error}`);
  if (failure && !broken.some((each) => failure.message.includes(each.error))) notices.push(failure.message);
  note($("#notices"), notices);
  if (listed.value && JSON.stringify(listed.value.languages) !== JSON.stringify(languages)) {
    languages = listed.value.languages;
    show();
  }
  const recovered = troubled && !failure;
  troubled = Boolean(failure?.wait);
  if (failure?.status !== 401) timer = setTimeout(load, failure ? 2000 : 60000);
  if (recovered) emit("refresh");
}

source.onchange = () => choose(source.value, target.value);
target.onchange = () => {
  const turned = source.value === target.value ? languages.find((each) => each.targets.includes(target.value))?.code : "auto";
  choose(targetsOf(source.value).includes(target.value) ? source.value : turned, target.value);
};
on("refresh", load);
on("trouble", load);
