// A memory's entries: searching and deleting them.
import { call } from "../api.js";
import { $, button, element, inLanguage, onTypingPause, say } from "../dom.js";
import { reworded } from "../wording.js";

const PAGE_SIZE = 20; // A judgement

// Sets up a memory's panel, and returns the function that loads it. `changed` is called after a deletion.
export function entryList(panel, info, changed) {
  const path = `v1/memories/${info.id}/entries`;
  const search = $("input", panel);
  const list = $("ul", panel);
  const status = $("[role=status]", panel);
  const more = $(".more", panel);
  let running; // aborts the request in progress

  async function load(before) {
    running?.abort();
    running = new AbortController();
    const { signal } = running;
    const query = new URLSearchParams({ search: search.value.trim(), limit: PAGE_SIZE, ...(before && { before }) });
    try {
      const { entries, next } = await call(`${path}?${query}`, { signal });
      const items = entries.map(item);
      if (!before) list.replaceChildren();
      list.append(...items);
      if (before && items.length) $("button", items[0]).focus();
      more.hidden = !next;
      more.onclick = () => load(next);
      const whyEmpty = query.get("search") ? "No entry has that text." : "This memory is empty.";
      say(status, list.children.length ? "" : whyEmpty);
    } catch (error) {
      if (!signal.aborted) say(status, reworded(error.message));
    }
  }

  function item({ id, source, target }) {
    const remove = async () => {
      if (!confirm(`Delete this entry?\n\n${source}\n${target}`)) return;
      try {
        await call(`${path}/${id}`, { method: "DELETE" });
      } catch (error) {
        if (error.status !== 404) return say(status, reworded(error.message));
      }
      const next = made.nextElementSibling;
      made.remove();
      (next ? $("button", next) : search).focus();
      say(status, "The entry is deleted.");
      changed();
    };
    const made = element(
      "li",
      {},
      element("p", inLanguage(info.source), source),
      element("p", inLanguage(info.target), target),
      button("Delete", remove, { ariaLabel: `Delete the entry ${source}` }),
    );
    return made;
  }

  onTypingPause(search, load);
  return load;
}
