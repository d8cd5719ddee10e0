// The stored glossaries: uploading, reading and deleting them.
import { call } from "../api.js";
import { $, element, filledIn, fromTemplate, inLanguage, note, on, onTypingPause, say, toggle } from "../dom.js";
import { allLanguages, choose, nameOf, offerLanguages, pair } from "../languages.js";
import { SIGNS, asksForEncoding, reworded, rewordedAfterwards } from "../wording.js";
import { addGlossary, chooseGlossary, fits, glossaries, glossary, loadGlossaries, sizeOf, titleOf } from "./choice.js";

const PAGE_SIZE = 50; // terms. A judgement

const form = $("#glossary-form");
const rows = new Map();
let file; // which is kept after a refusal, for another try

function show() {
  for (const [id, row] of rows) {
    if (glossaries().some((info) => info.id === id)) continue;
    row.remove();
    rows.delete(id);
  }
  for (const info of glossaries()) {
    if (!rows.has(info.id)) {
      rows.set(info.id, create(info));
      $("#glossaries").prepend(rows.get(info.id));
    }
    const row = rows.get(info.id);
    const isInUse = info.id === glossary();
    const isReachable = fits(info) || allLanguages().some(([code]) => code === info.target);
    const use = isInUse ? "in use" : !isReachable && "this server cannot translate into that";
    say($(".name", row), titleOf(info));
    say($(".detail", row), [directionOf(info), sizeOf(info), use].filter(Boolean).join(" · "));
    $(".use", row).hidden = isInUse || !isReachable;
  }
}

function directionOf({ source, target }) {
  if (!target) return "For any language";
  return source ? `${nameOf(source)} to ${nameOf(target)}` : `Into ${nameOf(target)}`;
}

function create(info) {
  const row = fromTemplate("#stored-glossary");
  const panel = $(".entries", row);
  const loadTerms = termList(panel, info);
  const actions = {
    use: () => use(info),
    browse: () => toggle($(".browse", row), panel) && loadTerms(),
    delete: () => remove(info),
  };
  note($(".notes", row), info.warnings.map(rewordedAfterwards));
  for (const [name, action] of Object.entries(actions)) {
    const button = $(`.${name}`, row);
    button.ariaLabel = `${button.textContent} glossary ${titleOf(info)}`;
    button.onclick = async () => {
      try {
        await action();
      } catch (error) {
        note($(".notes", row), [reworded(error.message)]);
      }
    };
  }
  return row;
}

function use(info) {
  chooseGlossary(info);
  if (!fits(info)) choose("auto", info.target);
}

async function remove(info) {
  if (!confirm(`Delete the glossary “${titleOf(info)}”? This cannot be undone.`)) return;
  await call(`v1/glossaries/${info.id}`, { method: "DELETE" }).catch((error) => {
    if (error.status !== 404) throw error;
  });
  if (glossary() === info.id) chooseGlossary(null);
  await loadGlossaries();
  $("#glossaries-title").focus();
}

// Sets up a glossary's panel, and returns the function that loads it.
function termList(panel, info) {
  const search = $("input", panel);
  const more = $(".more", panel);
  let entries = [];

  function showTerms(count) {
    const wanted = search.value.trim().toLowerCase();
    const found = entries.filter((entry) => entry.some((side) => side.toLowerCase().includes(wanted)));
    const items = found.slice(0, count).map(([term, translation]) => (
      element("li", {}, element("p", inLanguage(info.source), term), element("p", inLanguage(info.target), translation))
    ));
    $("ul", panel).replaceChildren(...items);
    say($("[role=status]", panel), found.length ? "" : "No term has that text.");
    more.hidden = found.length <= count;
    more.onclick = () => showTerms(count + PAGE_SIZE);
  }

  onTypingPause(search, () => showTerms(PAGE_SIZE));
  return async () => {
    entries = Object.entries((await call(`v1/glossaries/${info.id}`)).entries);
    showTerms(PAGE_SIZE);
  };
}

// Where the user has said nothing, the languages above are a guess that the file's own headers overrule.
async function send() {
  const body = filledIn(form);
  const sent = file;
  if (!body.has("source") && !body.has("target")) {
    for (const [name, value] of Object.entries({ ...pair(), prefer_headers: true })) body.append(name, value);
  }
  body.append("file", file);
  showSending(true);
  note($(".notes", form));
  try {
    const added = await call("v1/glossaries", { method: "POST", body });
    await addGlossary(added);
    if (sent === file) form.reset();
  } catch (error) {
    if (sent !== file) return;
    showSending(false);
    note($(".notes", form), [reworded(error.message)]);
    if (asksForEncoding(error.message) || SIGNS.asksForColumns.test(error.message)) $("details", form).open = true;
  }
}

function showSending(isSending) {
  form.hidden = false;
  $("fieldset", form).hidden = isSending;
  $("progress", form).hidden = !isSending;
}

$(".encoding", form).replaceWith(fromTemplate("#encoding"));
$("#glossary-file").onchange = ({ target: input }) => {
  if (!input.files.length) return;
  form.reset();
  [file] = input.files;
  input.value = "";
  say($(".name", form), file.name);
  send();
};
form.onsubmit = (event) => {
  event.preventDefault();
  send();
};
form.onreset = () => {
  form.hidden = true;
  $("details", form).open = false;
};
on("glossaries", show);
on("pair", () => offerLanguages(form));
