"""Gets a sentence translated whatever the model does: mask, verify, retry another way, divide as a last resort."""

from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import pairwise

import regex
from msgspec.structs import replace as changed

from tonle.models.backend import DecodingOptions, Hypothesis
from tonle.options import Options
from tonle.pipeline.cache import Cache
from tonle.pipeline.review import Sentence, in_digits, review
from tonle.pipeline.steps import SegmentRequest, Steps, together
from tonle.text.edits import Edit, Span, splice, within
from tonle.text.masking import capitals
from tonle.text.masking.masks import Masked, Style
from tonle.text.masking.protection import blank
from tonle.text.numbers.check import find_numbers
from tonle.text.repair import polish
from tonle.text.repair.draft import AlignmentLink, Draft
from tonle.text.repair.faults import REASONS, Fault, copied_share
from tonle.text.scripts import script_of
from tonle.text.segmenting.clauses import cut

_LETTER = regex.compile(r"\p{L}")
_PHRASE = regex.compile(r"[^\s\ufffc,;:.!?)\]។](?:[^\ufffc]*[^\s\ufffc(\[])?")
_SHORTEST_CUT = 40
_DOUBTFUL = 0.6
_SURE_SCORE = -0.3
_SECOND_OPINIONS = 7


@dataclass
class SentenceTranslator:
    options: Options
    cache: Cache | None = None
    owner: str = ""
    counts: Counter[str] = field(default_factory=Counter)

    def translate(self, sentence: Sentence) -> Steps[Draft]:
        text, protected = sentence.text, sentence.protected
        blanked = blank(text, protected)
        if not _LETTER.search(blanked):
            return Draft(splice(in_digits(sentence, text, self.options), protected))
        if words := sentence.route.phrase_words:
            kept = self._with_numbers(sentence, blanked)
            pattern = rf"\p{{L}}[^\s\ufffc,;]*+(?:\s++\p{{L}}[^\s\ufffc,;]*+){{0,{words - 1}}}"
            found = (match.span() for match in regex.finditer(pattern, regex.sub(r"[.!?]", ",", blank(text, kept))))
            if (phrases := list(found)) != [(0, len(text))]:
                return (yield from self._in_parts(sentence, kept, phrases))
        decoding = changed(sentence.route.decoding, align=True) if sentence.align else sentence.route.decoding
        style: Style = "letter"
        sentence.in_capitals = capitals.is_shouted(blanked)
        readable = sentence.route.plain(splice(text, capitals.lower(blanked)) if sentence.in_capitals else text)
        while True:
            masked = Masked(readable, protected, style)
            result = yield from self._attempt(sentence, masked, decoding)
            manifest = sentence.route.model.manifest
            poor = not isinstance(result, Draft) or result.score < manifest.search.adaptive_below
            if poor and self.options.mode == "adaptive" and decoding.beam_size < self.options.beams(manifest):
                self.counts["widened"] += 1
                decoding = changed(decoding, beam_size=self.options.beams(manifest))
                continue
            if isinstance(result, Draft):
                if decoding.temperature or self._doubt(sentence, blanked, result) < _DOUBTFUL:
                    return result
                return (yield from self._second_opinion(sentence, blanked, masked, decoding, result))
            self.counts[f"fault_{result}"] += 1
            if result == "numbers" and protected is sentence.protected:
                protected = self._with_numbers(sentence, blanked)
            elif result == "masks" and style == "letter":
                style = "number"
            elif result in ("unfinished", "loop", "runaway", "empty", "garbled") and not decoding.no_repeats:
                decoding = changed(
                    decoding,
                    no_repeats=True,
                    full_vocabulary=True,
                    temperature=0.0,
                    beam_size=max(decoding.beam_size, 4),
                )
            else:
                break

        clauses = cut(blanked, len(text) * 2 // 3) if len(text) > _SHORTEST_CUT else []
        lost_mask = result in ("masks", "numbers")
        if len(clauses) > 1 and not (lost_mask and len(protected) < 4):
            self.counts["cut"] += 1
            return (yield from self._in_parts(sentence, sentence.protected, clauses))
        if protected:
            self.counts["around"] += 1
            phrases = [match.span() for match in _PHRASE.finditer(blank(text, protected))]
            return (yield from self._in_parts(sentence, protected, phrases))
        self.counts["untranslated"] += 1
        return Draft(text, failures=[((0, len(text)), REASONS[result])])

    def _doubt(self, sentence: Sentence, blanked: str, draft: Draft) -> float:
        """From 0 to 1. Unlike a fault, these may be right: some words are the same in both languages."""
        if draft.score < _SURE_SCORE and sentence.route.strays(draft.text):
            return 1
        # In other scripts, Latin words are terms that should be copied.
        return copied_share(blanked, draft.text) if script_of(sentence.route.decoding.source) == "Latn" else 0

    def _second_opinion(
        self, sentence: Sentence, blanked: str, masked: Masked, decoding: DecodingOptions, draft: Draft
    ) -> Steps[Draft]:
        """Look through more hypotheses for one that is really in the target language."""
        self.counts["second_opinion"] += 1
        wider = yield from self._attempt(sentence, masked, changed(decoding, alternatives=_SECOND_OPINIONS))
        others = [wider, *(Draft(text, score=-1) for text in wider.alternatives)] if isinstance(wider, Draft) else []
        best = min([draft, *others], key=lambda each: self._doubt(sentence, blanked, each))
        if best.text == sentence.text:
            self.counts["untranslated"] += 1
            best.failures = [((0, len(best.text)), "the model left it as it was")]
        best.alternatives = [each.text for each in others if each.text != best.text][: decoding.alternatives]
        return best

    def _attempt(self, sentence: Sentence, masked: Masked, decoding: DecodingOptions) -> Steps[Draft | Fault]:
        model = sentence.route.model
        key = (self.owner, model.manifest.fingerprint, decoding, masked.text)
        hypothesis = self.cache.get(key) if self.cache else None
        self.counts["cache_hit" if hypothesis else "cache_miss"] += bool(self.cache)
        if hypothesis is None:
            (hypothesis,) = yield [SegmentRequest(model, decoding, masked.text)]
        result = review(sentence, masked, hypothesis, self.options, self.counts)
        if isinstance(result, Draft):
            others = (
                review(sentence, masked, Hypothesis(text), self.options, Counter()) for text in hypothesis.alternatives
            )
            result.alternatives = [other.text for other in others if isinstance(other, Draft)]
            if self.cache:
                self.cache.put(key, hypothesis)
        return result

    def _with_numbers(self, sentence: Sentence, blanked: str) -> list[Edit]:
        numbers = [
            Edit(*span, in_digits(sentence, sentence.text[slice(*span)], self.options))
            for span in find_numbers(blanked)
        ]
        return sorted(sentence.protected + numbers)

    def _in_parts(self, sentence: Sentence, protected: list[Edit], spans: list[Span]) -> Steps[Draft]:
        """Translate each span alone, and keep what lies between them."""
        text = sentence.text
        parts = [replace(sentence, text=text[a:b], protected=within(protected, a, b), partial=True) for a, b in spans]
        drafts = yield from together(map(self.translate, parts))
        whole, edges = Draft(""), [0, *(edge for span in spans for edge in span), len(text)]
        for index, (start, end) in enumerate(pairwise(edges)):
            if index % 2:
                piece = drafts[index // 2]
            else:
                kept = splice(sentence.route.punctuate(text[start:end]), within(protected, start, end))
                piece = Draft(kept, [AlignmentLink((0, end - start), (0, len(kept)), 1)] if sentence.align else [])
            if piece.text:
                whole.extend(Draft(polish.joiner(text[start - 1 : start + 1], whole.text, piece.text)), start)
                whole.extend(piece, start)
        if edges[-2] < len(text) and text.endswith("."):  # a full stop that was kept, where Khmer needs its own
            whole.edit(polish.mend_ending(text, whole.text, sentence.route.decoding.target, False))
        return whole
