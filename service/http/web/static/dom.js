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

export function fill(select, options, wanted) {
  const shown = [...select.options].map((option) => [option.value, option.label]);
  // Rebuilding would close the list while someone is choosing from it.
  if (`${shown}` !== `${options}`) select.replaceChildren(...options.map(([value, label]) => new Option(label, value)));
  select.value = [...wanted, options[0]?.[0]].find((value) => options.some((option) => option[0] === value));
}

// A browser may forbid storage. What is remembered then lasts until a reload.
const memory = {};
export function recall(name) {
  try { return memory[name] ?? sessionStorage[`tonle.${name}`] ?? localStorage[`tonle.${name}`]; } catch { return undefined; }
}

export function remember(name, value, lasting = true) {
  memory[name] = value;
  try {
    for (const storage of [localStorage, sessionStorage]) storage.removeItem(`tonle.${name}`);
    (lasting ? localStorage : sessionStorage).setItem(`tonle.${name}`, value);
  } catch { /* as above */ }
}

// "refresh": the key is new or the server is back. "pair" and "glossary": another is chosen. "trouble": check the server.
const events = new EventTarget();
export const on = (name, listener) => events.addEventListener(name, () => listener());
export const emit = (name) => events.dispatchEvent(new Event(name));
