// Text only ever enters the page as text nodes, so nothing that a user wrote can become markup.
export const $ = (selector, within = document) => within.querySelector(selector);
export const fromTemplate = (id) => $(id).content.firstElementChild.cloneNode(true);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const button = (label, onclick, properties) => element("button", { type: "button", onclick, ...properties }, label);

// The properties for an element that holds a user's text in a language, which may be unknown.
export function inLanguage(code) {
  const unknown = { lang: "", dir: "auto", translate: false };
  if (!code || code === "auto" || code === "und") return unknown;
  try {
    const locale = new Intl.Locale(code.replaceAll("_", "-"));
    return { ...unknown, lang: locale.baseName, dir: locale.getTextInfo?.().direction ?? "auto" };
  } catch {
    return unknown;
  }
}

// Calls `search` when the typing in a field pauses, but not while an input method is composing.
export function onTypingPause(field, search) {
  const PAUSE_MS = 300; // A judgement
  let timer;
  const restart = (event) => {
    clearTimeout(timer);
    if (!event.isComposing) timer = setTimeout(search, PAUSE_MS);
  };
  field.addEventListener("input", restart);
  field.addEventListener("compositionend", restart);
}

// These two leave unchanged text alone, since a live region reads out every write.
export function say(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export function note(list, lines = []) {
  if (list.textContent !== lines.join("")) list.replaceChildren(...lines.map((line) => element("li", {}, line)));
}

// Gives a select its [value, label] options, and chooses the first wanted value among them, or else the first option.
export function fill(select, options, wanted) {
  const shown = [...select.options].map((option) => [option.value, option.label]);
  // Rebuilding would close the list while someone is choosing from it.
  if (`${shown}` !== `${options}`) {
    select.replaceChildren(...options.map(([value, label]) => new Option(label, value)));
  }
  const values = options.map(([value]) => value);
  select.value = wanted.find((value) => values.includes(value)) ?? values[0];
}

// Shows or hides what a button opens, and returns whether it is shown.
export function toggle(opener, panel, isShown = panel.hidden) {
  panel.hidden = !isShown;
  opener.ariaExpanded = isShown;
  if (isShown) $("input", panel).focus();
  return isShown;
}

// A form's fields, without those that are empty.
export function filledIn(form) {
  const body = new FormData();
  for (const [name, value] of new FormData(form)) {
    if (value instanceof File ? value.name : value.trim()) body.append(name, value);
  }
  return body;
}

// Each setting is read from storage once, so that a choice in another tab changes nothing in this one.
// A browser may forbid storage. What is remembered then lasts until a reload.
const memory = {};
export function recall(name) {
  if (name === "key") return memory.key ?? stored(name); // which another tab may have entered or forgotten
  if (!(name in memory)) memory[name] = stored(name);
  return memory[name];
}

function stored(name) {
  try {
    return sessionStorage[`tonle.${name}`] ?? localStorage[`tonle.${name}`];
  } catch {
    return undefined;
  }
}

export function remember(name, value, lasting = true) {
  memory[name] = value;
  try {
    for (const storage of [localStorage, sessionStorage]) storage.removeItem(`tonle.${name}`);
    const chosen = lasting ? localStorage : sessionStorage;
    chosen.setItem(`tonle.${name}`, value);
  } catch { /* as above */ }
}

// The events between the page's parts:
// "refresh": the key is new, or the server is back.
// "pair", "glossary" and "memory": another is chosen.
// "glossaries" and "memories": the server's have been listed.
// "jobs": the given jobs have been listed.
// "segment": the segment with the given id, or its draft, has changed.
// "saved": corrections have reached the server.
// "trouble": the server should be checked.
const events = new EventTarget();
export const on = (name, listener) => events.addEventListener(name, (event) => listener(event.detail));
export const emit = (name, detail) => events.dispatchEvent(new CustomEvent(name, { detail }));
