// One file on its way to becoming a job, and the form that shows it.
//
// Its `state` outlasts a reload, and has:
// - `id`, `name` and `file`
// - `fields`, the form's options, and `ticked`, the columns if the user has changed them
// - `preview`, with the server's id for the file that it holds, and `previewedFor`, its languages
// - `request`, the fields of a job that is being sent, and `sentAt`
// - `job`, the id of the job that it has become
import { call } from "../api.js";
import { $, filledIn, fromTemplate, note, say } from "../dom.js";
import formats from "../formats.js";
import { glossary, isWithoutGlossaryNow } from "../glossaries/choice.js";
import { isListed, loadJobs, remark } from "../jobs.js";
import { pair } from "../languages.js";
import { explainedWithMemory, memory } from "../memories/choice.js";
import { SIGNS, asksForEncoding } from "../wording.js";
import { showColumns, tickedColumns } from "./columns.js";
import { canBeKept, forget, keep } from "./kept.js";

const LONGEST_RETRY_SECONDS = 60; // A judgement
// The server knows a repeat for ten minutes after its job has ended, so within this time it is safe to send again.
const SAFE_TO_REPEAT_MS = 9 * 60 * 1000;
const REPEATED = "You had sent this file already, so it was not translated again. To have it done anew, delete it first.";

export class Upload {
  #form = fromTemplate("#upload");
  #format;
  #running; // aborts the request in progress
  #timer;
  #waitsForServer = false; // its job lacked only a key, or the server's languages

  constructor(state) {
    this.state = state;
    const form = this.#form;
    const suffix = Object.keys(formats).find((each) => state.name.toLowerCase().endsWith(each));
    this.#format = formats[suffix] ?? {};
    say($(".name", form), state.name);
    for (const kind of ["table", "messages", "pdf"]) {
      if (!this.#format[kind]) $(`.${kind}`, form).remove();
    }
    $(".encoding", form).replaceWith(Object.assign(fromTemplate("#encoding"), { hidden: !state.fields?.encoding }));
    this.#restoreFields();
    form.onchange = ({ target }) => this.#changed(target);
    form.onreset = () => this.remove();
    form.onsubmit = (event) => {
      event.preventDefault();
      this.#submit();
    };
  }

  // Whether leaving the page would end an upload that cannot be resumed.
  get wouldBeLost() {
    return Boolean(this.state.request) && !canBeKept(this.state.file);
  }

  // A file with options waits for them, and any other starts at once.
  start() {
    $("#uploads").append(this.#form);
    keep(this.state);
    if (this.#format.table) this.#preview();
    else if (this.#format.messages || this.#format.pdf) $(".primary", this.#form).focus();
    else this.#submit();
  }

  // Goes on after a reload.
  resume() {
    const { file, job, request, sentAt } = this.state;
    if (job) return;
    $("#uploads").append(this.#form);
    if (!file) this.refuse("This upload was interrupted. Unless it is listed below, choose the file again.");
    else if (request && Date.now() - sentAt < SAFE_TO_REPEAT_MS) this.#send();
    else if (request) this.#showFailure(new Error("This upload was interrupted. Unless it is listed below, press Translate."));
    else this.update();
  }

  // Goes on with a new key or other languages, for which Tonle may choose other columns.
  update() {
    const { file, request, ticked, previewedFor } = this.state;
    if (!this.#form.isConnected || !file || request) return;
    if (this.#waitsForServer) this.#submit();
    else if (this.#format.table && !ticked && previewedFor !== JSON.stringify(pair())) this.#preview();
  }

  // Says why it cannot be sent at all.
  refuse(message) {
    $("#uploads").append(this.#form);
    this.#showFailure(new Error(message));
    $("fieldset", this.#form).hidden = true;
    this.state.file = undefined;
    forget(this.state.id);
  }

  // Follows its job. If that needs an encoding, the form comes back, and the file need not be chosen again.
  follow(job) {
    const remedy = [job.error ?? "", ...job.warnings].find(asksForEncoding);
    if (job.status === "queued" || job.status === "running" || this.#form.isConnected) return;
    if (!remedy || !this.state.file) return this.remove();
    $("#uploads").append(this.#form);
    this.#showFailure(new Error(remedy));
  }

  remove() {
    this.#stop();
    this.#form.remove();
    this.state.request = undefined;
    this.state.job = undefined;
    forget(this.state.id);
  }

  #restoreFields() {
    const { fields = {}, preview, ticked } = this.state;
    for (const [name, value] of Object.entries(fields)) {
      const field = this.#form.elements[name];
      if (field.type === "checkbox") {
        field.checked = true;
      } else if (field.type === "file") {
        const chosen = new DataTransfer();
        chosen.items.add(value);
        field.files = chosen.files;
      } else {
        field.value = value;
      }
    }
    if (preview) showColumns(this.#form, preview.columns, ticked);
  }

  #changed(field) {
    this.state.fields = Object.fromEntries(filledIn(this.#form));
    this.state.ticked = tickedColumns(this.#form);
    keep(this.state);
    if (field.name === "encoding" && this.#format.table) this.#preview();
  }

  #stop() {
    clearTimeout(this.#timer);
    this.#running?.abort();
  }

  #showWork(work) {
    say($(".state", this.#form), work);
    $("fieldset", this.#form).hidden = Boolean(work);
    $("progress", this.#form).hidden = !work;
  }

  #showFailure(error) {
    if (error.isUnreadable) return this.refuse(error.message);
    const lead = isWithoutGlossaryNow(error) ? " Press Translate to go on without it." : "";
    this.state.request = undefined;
    keep(this.state);
    this.#showWork("");
    note($(".notes", this.#form), [explainedWithMemory(error) + lead]);
    if (asksForEncoding(error.message)) $(".encoding", this.#form).hidden = false;
  }

  async #post(path, fields, headers) {
    this.#stop();
    this.#running = new AbortController();
    const body = new FormData();
    for (const [name, value] of Object.entries(fields)) {
      if (value) body.append(name, value);
    }
    if (!fields.target) throw new Error("There is no language to translate into yet. The top of the page says why.");
    return call(path, { method: "POST", body, headers, signal: this.#running.signal });
  }

  async #preview() {
    const { file, fields } = this.state;
    const languages = pair();
    this.state.previewedFor = undefined;
    note($(".notes", this.#form));
    this.#showWork("Reading its columns…");
    try {
      const preview = await this.#post("v1/previews", { ...languages, encoding: fields?.encoding, file });
      Object.assign(this.state, { preview, previewedFor: JSON.stringify(languages), ticked: undefined });
      keep(this.state);
      showColumns(this.#form, preview.columns);
      this.#showWork("");
      const doubt = preview.warnings.find(asksForEncoding);
      if (doubt) this.#showFailure(new Error(doubt));
    } catch (error) {
      if (error.name === "AbortError") return;
      this.#showFailure(error);
      if (error.wait <= LONGEST_RETRY_SECONDS) this.#timer = setTimeout(() => this.#preview(), error.wait * 1000);
    }
  }

  #submit() {
    const { fields, ticked } = this.state;
    // With Tonle's own choice, a workbook or a ZIP file may have text outside its columns.
    const mayHaveMore = !ticked && this.#format.archive;
    const hasNoTick = $(".columns input", this.#form) && !$(".columns :checked", this.#form);
    if (hasNoTick && !mayHaveMore) return this.#showFailure(new Error("Tick at least one column."));
    const columns = ticked ? JSON.stringify(ticked) : "";
    this.state.request = { ...fields, ...pair(), glossary: glossary(), memory: memory(), columns };
    note($(".notes", this.#form));
    return this.#send();
  }

  // Sends the job, until the server has it or refuses it. The server makes one job of repeats.
  async #send(isFirstTry = true) {
    const { state } = this;
    const content = state.preview?.upload ? { upload: state.preview.upload } : { file: state.file };
    state.sentAt = Date.now();
    this.#waitsForServer = false;
    this.#showWork("Uploading…");
    const kept = keep(state);
    try {
      const job = await this.#post("v1/jobs", { ...state.request, ...content }, { "Idempotency-Key": "by-content" });
      await kept;
      await this.#became(job, isFirstTry && isListed(job.id));
    } catch (error) {
      if (error.name === "AbortError") return;
      if (content.upload && SIGNS.noUpload.test(error.message)) {
        state.preview.upload = undefined;
        this.#send();
      } else if (error.wait <= LONGEST_RETRY_SECONDS) {
        note($(".notes", this.#form), [`${explainedWithMemory(error)} This page keeps trying.`]);
        this.#timer = setTimeout(() => this.#send(false), error.wait * 1000);
      } else {
        this.#waitsForServer = error.status === 401 || !pair().target;
        this.#showFailure(error);
      }
    }
  }

  async #became(job, isRepeat) {
    Object.assign(this.state, { job: job.id, request: undefined });
    await keep(this.state);
    this.#form.remove();
    await loadJobs();
    if (isRepeat) remark(job.id, [REPEATED]);
  }
}
