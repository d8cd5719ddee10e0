// The editor's keys. None is Alt with a letter, which types a character on Khmer and Mac keyboards.
import { element } from "../dom.js";

const SHORTCUTS = [
  { keys: "Enter", command: "saveIfChanged", meaning: "Save and go on" },
  { keys: "Ctrl+Enter", command: "save", meaning: "Approve, even unchanged" },
  { keys: "Ctrl+Shift+Enter", command: "saveIdentical", meaning: "Save for identical sentences too" },
  { keys: "Alt+↓", command: "next", meaning: "Next, without saving" },
  { keys: "Alt+↑", command: "previous", meaning: "Previous" },
  { keys: "Ctrl+I", command: "copySource", meaning: "Copy the original" },
  { keys: "Ctrl+U", command: "restore", meaning: "Back to the machine's text" },
  { keys: "Ctrl+,", command: "insertToken", meaning: "Put in the next missing tag" },
  { keys: "Ctrl+K", command: "alternatives", meaning: "Alternatives" },
];
const NAMES = { ArrowDown: "↓", ArrowUp: "↑", Comma: "," };
const INPUT_METHOD_KEY = 229; // Safari ends a composition before the keydown that ends it, which has this keyCode

// A key by what it types, or on a keyboard of another script by its place.
function nameOf({ key, code }) {
  if (/^[!-~]$/.test(key)) return key.toUpperCase();
  if (key === "Enter") return key;
  return NAMES[code] ?? code.replace("Key", "");
}

// The command for a key that is pressed in a row. Outside the text, Enter belongs to the button that has the focus.
export function commandFor(event, isInText) {
  if (event.isComposing || event.keyCode === INPUT_METHOD_KEY) return undefined;
  const name = nameOf(event);
  const hasControl = event.ctrlKey || (event.metaKey && name === "Enter");
  const keys = [hasControl && "Ctrl", event.altKey && "Alt", event.shiftKey && "Shift", name].filter(Boolean).join("+");
  if (keys === "Enter" && !isInText) return undefined;
  return SHORTCUTS.find((shortcut) => shortcut.keys === keys)?.command;
}

export function shortcutList() {
  return SHORTCUTS.map(({ keys, meaning }) => element("li", {}, element("kbd", {}, keys), ` ${meaning}`));
}
