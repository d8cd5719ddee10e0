// What has been typed for a job's segments and is not saved. The browser keeps it, and its tabs share it.
//
// A draft has:
// - `text`, and `identical` if it is for the identical segments too
// - `segment`, as it was when the typing began. Its etag goes with the save
// - `sent`, the texts that the server may have saved without its reply arriving
// - `theirs`, the segment as somebody else has saved it meanwhile
// - `error`, why it was refused
export class Drafts {
  #prefix;
  #drafts = new Map();
  #unstored = new Set(); // the ids of those that the browser refused to keep

  constructor(jobId) {
    this.#prefix = `tonle.draft.${jobId}.`;
    try {
      for (const key of Object.keys(localStorage)) this.#read(key);
    } catch { /* A browser may forbid storage. */ }
  }

  get size() {
    return this.#drafts.size;
  }

  // Whether they would all outlive the page.
  get areStored() {
    return !this.#unstored.size;
  }

  get(id) {
    return this.#drafts.get(id);
  }

  // In the order of the file.
  all() {
    return [...this.#drafts.values()].sort((one, other) => one.segment.id - other.segment.id);
  }

  set(id, draft) {
    this.#drafts.set(id, draft);
    try {
      localStorage.setItem(this.#prefix + id, JSON.stringify(draft));
      this.#unstored.delete(id);
    } catch {
      this.#unstored.add(id);
    }
  }

  delete(id) {
    this.#drafts.delete(id);
    this.#unstored.delete(id);
    try {
      localStorage.removeItem(this.#prefix + id);
    } catch { /* as above */ }
  }

  clear() {
    for (const id of this.#drafts.keys()) this.delete(id);
  }

  // Calls `listener` with the id of each draft that another tab changes.
  watch(listener) {
    addEventListener("storage", ({ key }) => {
      const id = this.#read(key);
      if (id) listener(id);
    });
  }

  #read(key) {
    if (!key?.startsWith(this.#prefix)) return undefined;
    const id = Number(key.slice(this.#prefix.length));
    if (this.#unstored.has(id)) return undefined;
    const stored = localStorage.getItem(key);
    if (stored) this.#drafts.set(id, JSON.parse(stored));
    else this.#drafts.delete(id);
    return id;
  }
}
