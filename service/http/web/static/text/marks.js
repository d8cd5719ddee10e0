// A translation, with the sentences marked that are doubtful or come from the memory.
import { $, element, say } from "../dom.js";
import { reasonsFor } from "../review/reasons.js";
import { counted } from "../wording.js";

function markOf(segment) {
  if (segment.origin === "memory") return { className: "remembered", title: "From the memory" };
  if (segment.warning_codes.includes("already_in_target")) return undefined;
  const reasons = reasonsFor(segment);
  return reasons.length ? { className: "doubtful", title: reasons.join(" ") } : undefined;
}

export function showMarked(output, translation) {
  const text = translation?.text ?? "";
  const parts = [];
  const counts = { remembered: 0, doubtful: 0 };
  let end = 0;
  for (const segment of translation?.segments ?? []) {
    const start = text.indexOf(segment.text, end);
    if (start < 0) continue;
    const mark = markOf(segment);
    parts.push(text.slice(end, start) + (mark ? "" : segment.text));
    end = start + segment.text.length;
    if (!mark) continue;
    parts.push(element("mark", mark, segment.text));
    counts[mark.className] += 1;
  }
  if (counts.remembered || counts.doubtful || output.children.length) {
    const made = new DocumentFragment(); // a long text has more parts than a call can have arguments
    for (const part of [...parts, text.slice(end)]) made.append(part);
    output.replaceChildren(made);
  } else {
    say(output, text);
  }
  say($("#remembered"), counts.remembered ? `Marked: ${counted(counts.remembered, "sentence")} from the memory` : "");
  say($("#doubts"), counts.doubtful ? `Underlined: ${counted(counts.doubtful, "doubtful sentence")}` : "");
}
