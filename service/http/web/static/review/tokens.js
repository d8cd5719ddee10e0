// The tags and placeholders that a translation must keep: <1>, </1>, <2/>, {name}.
import { element } from "../dom.js";

export const TAG = /(<\/?\d{1,6}>|<\d{1,6}\/>)/; // as MARKER in tonle/text/units/markers.py

const escaped = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

// A text in pieces. Those at odd places are the segment's tokens.
function split(text, { markers, placeholders }) {
  const tokens = [...new Set([...markers, ...placeholders])].sort((one, other) => other.length - one.length);
  return tokens.length ? text.split(new RegExp(`(${tokens.map(escaped).join("|")})`)) : [text];
}

// Those of a text, in order.
export const tokensIn = (text, segment) => split(text, segment).filter((_, index) => index % 2);

// The source's tokens that a text lacks.
export function missingFrom(text, segment) {
  const present = tokensIn(text, segment);
  return tokensIn(segment.source, segment).filter((token) => {
    const place = present.indexOf(token);
    if (place >= 0) present.splice(place, 1);
    return place < 0;
  });
}

export function meaningOf(token, { markers }) {
  if (!markers.includes(token)) return "Placeholder, which a program fills in";
  if (token.endsWith("/>")) return "Picture, break or other object";
  return token.startsWith("</") ? "End of a link or formatting" : "Start of a link or formatting";
}

// Says what each kind of token in a segment stands for.
export function legendFor({ markers, placeholders }) {
  const object = markers.find((marker) => marker.endsWith("/>"));
  const half = markers.find((marker) => !marker.endsWith("/>"));
  const number = half?.match(/\d+/)[0];
  const parts = [];
  if (half) parts.push(`<${number}>…</${number}> is a link or formatting: select words, then click its tag.`);
  if (object) parts.push(`${object} is a picture, a break or code.`);
  if (placeholders.length) parts.push(`${placeholders[0]} is filled in by a program.`);
  return parts.join(" ");
}

// A text as nodes, with its tokens set off.
export function withTokens(text, segment) {
  return split(text, segment).map((piece, index) => {
    return index % 2 ? element("span", { className: "token", title: meaningOf(piece, segment) }, piece) : piece;
  });
}

// Another sentence's translation without the tags that this segment lacks, which would be saved as text.
export function withoutForeignTags(text, { source, markers }) {
  const isForeign = (piece, index) => index % 2 && !markers.includes(piece) && !source.includes(piece);
  return text.split(TAG).filter((piece, index) => !isForeign(piece, index)).join("");
}
