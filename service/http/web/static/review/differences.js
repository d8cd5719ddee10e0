// Marks the words in which two texts differ.
import { element } from "../dom.js";
import { TAG } from "./tokens.js";

const MOST_COMPARISONS = 1e6; // past which all is marked. A judgement: a few milliseconds
const segmenter = new Intl.Segmenter(undefined, { granularity: "word" }); // which finds Khmer's words too

function wordsOf(text) {
  return text.split(TAG).flatMap((piece, index) => {
    return index % 2 ? [piece] : Array.from(segmenter.segment(piece), ({ segment }) => segment);
  });
}

// The places, in each list, of their longest common subsequence. A word counts for more than a space.
function sharedPlaces(one, other) {
  const places = [new Set(), new Set()];
  if (one.length * other.length > MOST_COMPARISONS) return places;
  const scores = Array.from({ length: one.length + 1 }, () => new Uint32Array(other.length + 1));
  for (let row = one.length - 1; row >= 0; row--) {
    const weight = one[row].trim() ? 3 : 1;
    for (let column = other.length - 1; column >= 0; column--) {
      const ifSkipped = Math.max(scores[row + 1][column], scores[row][column + 1]);
      scores[row][column] = one[row] === other[column] ? scores[row + 1][column + 1] + weight : ifSkipped;
    }
  }
  let row = 0;
  let column = 0;
  while (row < one.length && column < other.length) {
    if (one[row] === other[column]) {
      places[0].add(row++);
      places[1].add(column++);
    } else if (scores[row + 1][column] >= scores[row][column + 1]) {
      row++;
    } else {
      column++;
    }
  }
  return places;
}

function marked(words, shared) {
  const runs = [];
  words.forEach((word, place) => {
    const differs = !shared.has(place);
    if (runs.at(-1)?.differs === differs) runs.at(-1).text += word;
    else runs.push({ differs, text: word });
  });
  return runs.map(({ differs, text }) => (differs ? element("mark", {}, text) : text));
}

// Both texts as lists of nodes.
export function compared(one, other) {
  const words = [wordsOf(one), wordsOf(other)];
  return sharedPlaces(...words).map((shared, side) => marked(words[side], shared));
}
