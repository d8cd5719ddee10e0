// One segment's row, with its editor.
import { $, button, element, fromTemplate, inLanguage, note, say } from "../dom.js";
import { counted } from "../wording.js";
import { discard, edit, isSaving, outcomeOf, overrule, save, segmentOf } from "./corrections.js";
import { compared } from "./differences.js";
import { drafts, job } from "./job.js";
import { originOf, reasonsFor } from "./reasons.js";
import { commandFor } from "./shortcuts.js";
import { showAlternatives, showMatches, showNeighbours } from "./suggestions.js";
import { legendFor, meaningOf, missingFrom, tokensIn, withTokens } from "./tokens.js";

const MATCHES_AFTER_MS = 200; // so that passing through a row asks for nothing. A judgement

export class Row {
  node = fromTemplate("#segment");
  box = $("textarea", this.node);
  segment; // as it is shown
  isComposing = false;
  #list;
  #replaced = ""; // what was typed before a command replaced it
  #offered; // the text that a command last put in
  #hasAlternatives = false;
  #hasMatches = false;

  // `list` has `move(row, step)` and `activate(row)`.
  constructor(id, list) {
    this.segment = segmentOf(id);
    this.#list = list;
    this.#describe();
    this.#listen();
    this.draw();
  }

  #part = (name) => $(`.${name}`, this.node);

  #commands = {
    next: () => this.#list.move(this, 1),
    previous: () => this.#list.move(this, -1),
    saveIfChanged: () => (drafts.get(this.segment.id) ? this.#save() : this.#list.move(this, 1)),
    save: () => this.#save(),
    saveIdentical: () => this.#save(this.segment.identical > 0),
    copySource: () => this.#replace(this.segment.source),
    restore: () => this.#replace(this.segment.original ?? this.segment.text),
    bringBack: () => this.#replace(this.#replaced),
    discard: () => this.#discard(),
    keepTheirs: () => this.#discard(),
    keepMine: () => {
      this.box.focus();
      overrule(this.segment.id);
    },
    insertToken: () => this.#insertToken(missingFrom(this.box.value, this.segment)[0]),
    alternatives: () => this.#offerAlternatives(),
    neighbours: () => this.#toggleNeighbours(),
  };

  // Fills in what never changes.
  #describe() {
    const { id, place, source, identical, warning_codes: codes } = this.segment;
    const isForeign = codes.includes("unsupported_language") || codes.includes("already_in_target");
    this.node.id = `segment-${id}`;
    say(this.#part("number"), `${id}`);
    say(this.#part("place"), place);
    Object.assign(this.#part("source"), inLanguage(isForeign ? null : job.source), { id: `source-${id}` });
    this.#part("source").append(...withTokens(source, this.segment));
    this.#part("reasons").id = `reasons-${id}`;
    this.#part("problems").id = `problems-${id}`;
    this.#part("state").id = `state-${id}`;
    this.box.ariaLabel = `Translation of sentence ${id}`;
    this.box.setAttribute("aria-describedby", `source-${id} state-${id} reasons-${id} problems-${id}`);
    this.#part("identical").hidden = !identical;
    say($(".identical span", this.node), `Also correct the ${identical === 1 ? "identical sentence" : counted(identical, "identical sentence")}`);
    say(this.#part("legend"), legendFor(this.segment));
    for (const token of new Set(tokensIn(source, this.segment))) {
      const title = meaningOf(token, this.segment);
      const properties = { className: "token", dir: "ltr", value: token, title, ariaLabel: `Insert ${token}. ${title}` };
      this.#part("tokens").append(button(token, () => this.#insertToken(token), properties));
    }
  }

  #listen() {
    const { box, node } = this;
    box.oninput = () => edit(this.segment, { text: box.value, identical: this.#isForIdentical() });
    box.onfocus = () => {
      this.#list.activate(this);
      if (job.memory) setTimeout(() => this.#offerMatches(), MATCHES_AFTER_MS);
    };
    box.addEventListener("compositionstart", () => {
      this.isComposing = true;
      node.classList.add("composing");
    });
    box.addEventListener("compositionend", () => {
      this.isComposing = false;
      node.classList.remove("composing");
      box.oninput();
    });
    $(".identical input", node).onchange = box.oninput;
    node.onkeydown = (event) => {
      const command = !this.isComposing && commandFor(event, event.target === box);
      if (!command) return;
      event.preventDefault();
      const isMove = command === "next" || command === "previous";
      if (isMove || !event.repeat) this.#commands[command]();
    };
    for (const each of node.querySelectorAll("[data-command]")) each.onclick = this.#commands[each.dataset.command];
    this.#part("source").onclick = () => getSelection().isCollapsed && box.focus();
  }

  #isForIdentical() {
    return $(".identical input", this.node).checked;
  }

  // Shows the segment and its draft as they now are. An input method's composition is never disturbed.
  draw() {
    if (this.isComposing) return;
    const { id } = this.segment;
    const segment = segmentOf(id) ?? this.segment;
    const draft = drafts.get(id);
    const text = draft?.text ?? segment.text;
    const reasons = reasonsFor(segment);
    const outcome = outcomeOf(id);
    this.segment = segment;
    if (this.box.value !== text) this.box.value = text;
    const isUntranslated = segment.origin === "kept" && !draft;
    Object.assign(this.#part("editor"), inLanguage(isUntranslated ? null : job.target));
    Object.assign(this.box, inLanguage(isUntranslated ? null : job.target));
    this.#part("backdrop").replaceChildren(...withTokens(text, segment), " ");
    this.box.ariaInvalid = Boolean(draft?.error);
    this.node.dataset.state = draft ? "draft" : segment.origin;
    this.node.classList.toggle("doubtful", reasons.length > 0);
    say(this.#part("state"), this.#state(draft));
    note(this.#part("reasons"), reasons);
    note(this.#part("problems"), [draft?.error, outcome?.warning].filter(Boolean));
    say(this.#part("outcome"), outcome?.message ?? "");
    this.#drawTools(draft);
    this.#drawConflict(draft);
  }

  #state(draft) {
    if (isSaving(this.segment.id)) return "Saving…";
    return draft ? "Not saved" : originOf(this.segment);
  }

  #drawTools(draft) {
    const { segment } = this;
    const tool = (command) => $(`[data-command=${command}]`, this.node);
    const missing = missingFrom(this.box.value, segment);
    for (const each of this.#part("tokens").children) each.classList.toggle("missing", missing.includes(each.value));
    say(this.#part("lacking"), missing.length ? `Still to put in: ${missing.join(" ")}` : "");
    say(tool("save"), draft ? "Save" : "Approve");
    tool("save").disabled = Boolean(draft?.theirs);
    tool("restore").hidden = segment.original === null || this.box.value === segment.original;
    tool("discard").hidden = !draft || Boolean(draft.theirs);
    tool("bringBack").hidden = !this.#replaced || this.#replaced === this.box.value;
    if (draft) $(".identical input", this.node).checked = draft.identical;
  }

  #drawConflict(draft) {
    this.#part("conflict").hidden = !draft?.theirs;
    if (!draft?.theirs) return;
    const [theirs, mine] = compared(draft.theirs.text, draft.text);
    this.#part("theirs").replaceChildren(element("p", inLanguage(job.target), ...theirs));
    this.#part("mine").replaceChildren(element("p", inLanguage(job.target), ...mine));
  }

  // Goes on without waiting for the server, unless it is likely to refuse.
  async #save(identical = this.#isForIdentical()) {
    const { box, segment } = this;
    if (drafts.get(segment.id)?.theirs) return $("[data-command=keepMine]", this.node).focus();
    const text = box.value;
    const looksSound = text.trim() && !missingFrom(text, segment).length;
    const saved = save(segment, identical);
    if (looksSound) return this.#list.move(this, 1);
    box.focus();
    if ((await saved) && document.activeElement === box && box.value === text) this.#list.move(this, 1);
  }

  #discard() {
    this.#replaced = this.box.value;
    discard(this.segment.id);
    this.box.focus();
  }

  #replace(text) {
    if (drafts.get(this.segment.id) && this.box.value !== this.#offered) this.#replaced = this.box.value;
    this.#offered = text === this.#replaced ? undefined : text;
    this.box.focus();
    this.box.select();
    this.#type(text);
  }

  // Puts in a token. An opening tag goes around the selection, together with its closing one.
  #insertToken(token) {
    if (!token) return;
    const { box } = this;
    const selected = box.value.slice(box.selectionStart, box.selectionEnd);
    const closing = token.replace("<", "</");
    const wraps = selected && closing !== token && missingFrom(box.value, this.segment).includes(closing);
    box.focus();
    this.#type(wraps ? token + selected + closing : token + selected);
  }

  // Replaces the selection as typing would. Only execCommand leaves a step for the browser's own undo.
  #type(text) {
    const { box } = this;
    if (document.execCommand("insertText", false, text)) return;
    box.setRangeText(text, box.selectionStart, box.selectionEnd, "end");
    box.oninput();
  }

  async #offerMatches() {
    if (this.#hasMatches || this.isComposing || document.activeElement !== this.box) return;
    this.#hasMatches = true;
    this.#hasMatches = await showMatches(this.#part("matches"), this.segment, (text) => this.#replace(text));
  }

  async #offerAlternatives() {
    if (this.#hasAlternatives) return $(".alternatives button", this.node)?.focus();
    this.#hasAlternatives = true;
    this.#hasAlternatives = await showAlternatives(this.#part("alternatives"), this.segment, (text) => this.#replace(text));
  }

  #toggleNeighbours() {
    const panel = this.#part("neighbours");
    panel.hidden = !panel.hidden;
    $("[data-command=neighbours]", this.node).ariaExpanded = !panel.hidden;
    if (!panel.hidden) showNeighbours(panel, this.segment);
  }
}
