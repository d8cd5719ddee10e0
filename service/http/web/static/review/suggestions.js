// What a row offers beside its text: near matches, alternatives, and the sentences around it.
import { call } from "../api.js";
import { button, element, inLanguage } from "../dom.js";
import { reworded } from "../wording.js";
import { compared } from "./differences.js";
import { job, jobPath, listSegments } from "./job.js";
import { TAG, withoutForeignTags, withTokens } from "./tokens.js";

const NEIGHBOURS = 2; // on each side. A judgement

const withoutTags = (text) => text.split(TAG).filter((_, index) => index % 2 === 0).join("");
const heading = (text) => element("h3", {}, text);
const remark = (text) => element("p", { className: "quiet" }, text);
const sourceText = (nodes) => element("p", { ...inLanguage(job.source), className: "text" }, ...nodes);
const targetText = (nodes) => element("p", { ...inLanguage(job.target), className: "text" }, ...nodes);

// Fills a panel with what `make` gives, or says why that failed. Returns whether it worked.
async function fillPanel(panel, title, make) {
  try {
    const nodes = await make();
    panel.replaceChildren(...(nodes.length ? [heading(title), ...nodes] : []));
    return true;
  } catch (error) {
    panel.replaceChildren(heading(title), remark(reworded(error.message)));
    return false;
  }
}

function offer(text, nodes, use) {
  const useButton = button("Use", () => use(text), { ariaLabel: `Use ${text}` });
  return element("div", { className: "offer" }, targetText(nodes), useButton);
}

export function showMatches(panel, segment, use) {
  return fillPanel(panel, "Similar sentences in the memory", async () => {
    const { matches } = await call(`${jobPath}/segments/${segment.id}/matches`);
    const isNew = ({ source, text }) => source !== segment.source || text !== segment.text;
    return matches.filter(isNew).map((match) => {
      const [ours, theirs] = compared(withoutTags(segment.source), withoutTags(match.source));
      const text = withoutForeignTags(match.text, segment);
      const likeness = match.source === segment.source ? "the same" : `${Math.min(99, Math.round(100 * match.similarity))}% alike`;
      const sources = [remark("This sentence"), sourceText(ours), remark(`In the memory (${likeness})`), sourceText(theirs)];
      return element("div", { className: "pair" }, element("div", {}, ...sources), offer(text, withTokens(text, segment), use));
    });
  });
}

// These cost quota, so they are fetched only on request.
export function showAlternatives(panel, segment, use) {
  const title = "Other machine translations";
  panel.replaceChildren(heading(title), remark("Translating…"));
  return fillPanel(panel, title, async () => {
    const { alternatives } = await call(`${jobPath}/segments/${segment.id}/alternatives`);
    if (!alternatives.length) return [remark("The model has no other translation of this sentence.")];
    return alternatives.map((text) => offer(text, compared(segment.text, text)[1], use));
  });
}

export function showNeighbours(panel, { id }) {
  return fillPanel(panel, "In the document", async () => {
    const start = Math.max(1, id - NEIGHBOURS);
    const { segments } = await listSegments({ start, limit: id + NEIGHBOURS - start + 1 });
    const pairs = segments.map((segment) => {
      const sides = [sourceText(withTokens(segment.source, segment)), targetText(withTokens(segment.text, segment))];
      return element("div", { className: "pair", ariaCurrent: segment.id === id }, ...sides);
    });
    const href = `review?${new URLSearchParams({ job: job.id, order: "document", start })}`;
    return [...pairs, element("a", { href }, "Review in the file's order from here")];
  });
}
