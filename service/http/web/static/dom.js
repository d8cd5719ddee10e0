// Text only ever enters the page as text nodes, so nothing that a user wrote can become markup.
export const $ = (selector, within = document) => within.querySelector(selector);
export const fromTemplate = (id) => $(id).content.firstElementChild.cloneNode(true);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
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

// A browser may forbid storage. What is remembered then lasts until a reload.
const memory = {};
export function recall(name) {
  try {
    return memory[name] ?? sessionStorage[`tonle.${name}`] ?? localStorage[`tonle.${name}`];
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
// "pair" and "glossary": another is chosen.
// "trouble": the server should be checked.
const events = new EventTarget();
export const on = (name, listener) => events.addEventListener(name, () => listener());
export const emit = (name) => events.dispatchEvent(new Event(name));
