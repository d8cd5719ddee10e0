// Why a segment needs a look, in plain words.
import { SIGNS } from "../wording.js";

export const DOUBTFUL_BELOW = 0.5; // as in tonle/pipeline/confidence.py

// The warnings that a sentence can have, for the filter.
export const WARNINGS = {
  invented: "Invented text",
  changed_number: "Changed number",
  lost_protected_text: "Lost link or code",
  broken_output: "Broken output",
  copied: "Left as it was",
  wrong_language: "Wrong language",
  too_long: "Too long",
  unsupported_language: "Language without a model",
  already_in_target: "Already translated",
};
export const ORIGINS = { model: "Machine", memory: "From the memory", edited: "Reviewed", kept: "Not translated" };

export function plainWarning(warning, { origin }) {
  const { excerpt, cause } = warning.match(SIGNS.leftUntranslated)?.groups ?? {};
  if (!cause) return warning;
  const plainCause = cause.replace("a protected span", "a link, code or placeholder");
  return origin === "kept" ? `Left as in the original, because ${plainCause}` : `“${excerpt}” was left, because ${plainCause}`;
}

const confidenceOf = ({ confidence }) => `confidence ${Math.floor(100 * confidence)}%`;

export function originOf(segment) {
  return segment.origin === "model" ? `${ORIGINS.model}, ${confidenceOf(segment)}` : ORIGINS[segment.origin];
}

export function reasonsFor(segment) {
  if (segment.warnings.length) return segment.warnings.map((warning) => plainWarning(warning, segment));
  if (segment.confidence >= DOUBTFUL_BELOW) return [];
  return ["The model is unsure of this translation."];
}
