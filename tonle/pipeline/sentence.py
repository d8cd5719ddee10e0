"""Gets one sentence translated, whatever the model does: mask it, check the output, retry, and divide as a last resort.

The work is written as generators, which yield what they want from a model and are sent its hypotheses. The pipeline
advances many sentences together, so that their retries share batches too.
"""

from collections import Counter
from collections.abc import Generator, Iterable
from dataclasses import dataclass, field
from typing import TypeVar

from msgspec import Struct, structs

from tonle.models.backend import DecodingOptions, Hypothesis, Model
from tonle.options import Options
from tonle.pipeline.cache import Cache
from tonle.pipeline.route import Route
from tonle.text.edits import Edit, Span, splice, within
from tonle.text.masking import capitals
from tonle.text.masking.masks import Masked
from tonle.text.masking.protection import BLANK, blank
from tonle.text.masking.signs import restore_signs
from tonle.text.numbers.check import find_numbers, repair_numbers
from tonle.text.numbers.digits import convert_digits, has_native_digits
from tonle.text.repair import polish
from tonle.text.repair.draft import AlignmentLink, Draft, links_of
from tonle.text.repair.enclosures import mend_enclosures
from tonle.text.repair.faults import REASONS, Fault, copied_share, find_fault
from tonle.text.scripts import has_letters
from tonle.text.segmenting.clauses import cut
from tonle.text.segmenting.phrases import between_protected, short_phrases

T = TypeVar("T")

# These are judgements, tried on t5-small. docs/benchmarks.md counts how often each fallback is used.
_SHORTEST_CUT = 40  # characters. A shorter sentence has no clauses that can stand alone
_FEW_PROTECTED = 4  # with fewer protected spans than this, translating around them harms less than cutting at clauses
_DOUBTFUL = 0.6  # the share of copied words from which other hypotheses are looked at
_SURE_SCORE = -0.3  # a token's mean log-probability, above which the output's language is not checked
_MORE_HYPOTHESES = 7  # how many others are looked at
_RETRY_BEAM_SIZE = 4  # T5's own, and enough to get round a forbidden repeat

_DEGENERATE = ("unfinished", "loop", "runaway", "empty", "garbled")


class SegmentRequest(Struct):
    model: Model
    decoding: DecodingOptions
    text: str


Steps = Generator[list[SegmentRequest], list[Hypothesis], T]


class Sentence(Struct):
    text: str
    protected: list[Edit]  # spans that the model must not see, each with what it comes back as
    route: Route
    align: bool = False  # whether it has tags, which need the model's attention
    partial: bool = False  # whether it is only a part of a sentence
    in_capitals: bool = False  # whether the model reads it in lower case, and its translation is raised again


class _Attempt(Struct):
    """One way of putting a sentence to its model."""

    decoding: DecodingOptions
    protected: list[Edit]
    numbers_masked: bool = False
    numeric_masks: bool = False  # masks such as 4237, in place of X1


@dataclass
class SentenceTranslator:
    options: Options
    cache: Cache | None = None
    owner: str = ""  # whose part of the cache to use
    counts: Counter[str] = field(default_factory=Counter)

    def translate(self, sentence: Sentence) -> Steps[Draft]:
        """Translate a sentence. If nothing works, the draft is its source, and says why."""
        route = sentence.route
        blanked = blank(sentence.text, sentence.protected)
        if not has_letters(blanked):
            return Draft(splice(self._in_digits(sentence, sentence.text), sentence.protected))
        if route.phrase_words:
            protected = self._with_numbers(sentence, blanked)
            phrases = short_phrases(blank(sentence.text, protected), route.phrase_words)
            if phrases != [(0, len(sentence.text))]:
                return (yield from self._in_parts(sentence, protected, phrases))

        sentence.in_capitals = capitals.is_shouted(blanked)
        text = splice(sentence.text, capitals.lower(blanked)) if sentence.in_capitals else sentence.text
        text = route.with_readable_signs(text)
        decoding = structs.replace(route.decoding, align=True) if sentence.align else route.decoding
        attempt = _Attempt(decoding, sentence.protected)
        while True:
            masked = Masked(text, attempt.protected, "number" if attempt.numeric_masks else "letter")
            result = yield from self._request(sentence, masked, attempt.decoding)
            if wider := self._with_beams(route, attempt, result):
                attempt = wider
            elif isinstance(result, Draft):
                if attempt.decoding.temperature or _doubt(route, blanked, result) < _DOUBTFUL:
                    return result
                return (yield from self._least_doubtful(sentence, blanked, masked, attempt.decoding, result))
            elif retry := self._retry(sentence, blanked, attempt, result):
                attempt = retry
            else:
                return (yield from self._divide(sentence, blanked, attempt.protected, result))

    def _request(self, sentence: Sentence, masked: Masked, decoding: DecodingOptions) -> Steps[Draft | Fault]:
        """Get a hypothesis from the cache or the model, and review it."""
        model = sentence.route.model
        key = (self.owner, model.manifest.fingerprint, decoding, masked.text)
        cached = None
        if self.cache:
            cached = self.cache.get(key)
            self.counts["cache_hit" if cached else "cache_miss"] += 1
        hypothesis = cached or (yield [SegmentRequest(model, decoding, masked.text)])[0]
        result = self._review(sentence, masked, hypothesis, self.counts)
        if isinstance(result, Draft):
            for text in hypothesis.alternatives:
                other = self._review(sentence, masked, Hypothesis(text), Counter())
                if isinstance(other, Draft):
                    result.alternatives.append(other.text)
            if self.cache and not cached:
                self.cache.put(key, hypothesis)
        return result

    def _review(
        self, sentence: Sentence, masked: Masked, hypothesis: Hypothesis, counts: Counter[str]
    ) -> Draft | Fault:
        """Make a hypothesis a draft, with its protected spans restored and its slips mended, or name its fault."""
        if hypothesis.status != "ok":
            return "garbled" if hypothesis.status == "failed" else hypothesis.status
        if fault := find_fault(masked.text, hypothesis.text):
            return fault
        draft = Draft(hypothesis.text, score=hypothesis.score)
        if alignment := hypothesis.alignment:
            draft.links = links_of(masked.in_sentence(alignment.source), alignment.target, alignment.weights)
        self._mend_typography(sentence, masked, draft)

        restorations = masked.restore(draft.text)
        if restorations is None:
            return "masks"
        source = masked.blanked
        output = blank(draft.text, restorations)
        decoding = sentence.route.decoding
        repairs = repair_numbers(source, output, decoding.source, decoding.target)
        if repairs is None:
            return "numbers"
        counts["number_repaired"] += len(repairs)

        edits = restorations.copy()
        for start, end, number in repairs:
            edits.append(Edit(start, end, self._in_digits(sentence, number)))
        if source[0].isupper() and output[0].islower() and decoding.target != "km":
            edits.append(Edit(0, 1, output[0].upper()))
        elif sentence.route.loses_case and not sentence.in_capitals:
            edits += polish.restore_case(source, blank(output, repairs))
        draft.text = self._in_digits(sentence, draft.text)
        draft.edit(sorted(edits))
        return draft

    def _mend_typography(self, sentence: Sentence, masked: Masked, draft: Draft) -> None:
        target = sentence.route.decoding.target
        blanked = blank(sentence.text, sentence.protected)
        readable = sentence.route.with_readable_signs(blanked)
        if readable != blanked:
            draft.edit(restore_signs(blanked, readable, draft.text))
        draft.edit(mend_enclosures(blanked.replace(BLANK, "x"), draft.text))
        draft.edit(polish.mend_stop_spaces(masked.text, draft.text))
        if sentence.in_capitals:
            draft.edit(capitals.upper(draft.text))
        draft.edit(polish.mend_ending(masked.text, draft.text, target, sentence.partial))
        if target == "km":
            draft.edit(polish.mend_khmer_spaces(draft.text))
            if self.options.word_breaks:
                draft.edit(polish.mark_khmer_words(draft.text))

    def _with_beams(self, route: Route, attempt: _Attempt, result: Draft | Fault) -> _Attempt | None:
        """In adaptive mode, the attempt that follows a poor greedy one."""
        if self.options.mode != "adaptive":
            return None
        manifest = route.model.manifest
        beam_size = self.options.beam_size_for(manifest)
        good = isinstance(result, Draft) and result.score >= manifest.search.adaptive_below
        if good or attempt.decoding.beam_size >= beam_size:
            return None
        self.counts["widened"] += 1
        return structs.replace(attempt, decoding=structs.replace(attempt.decoding, beam_size=beam_size))

    def _retry(self, sentence: Sentence, blanked: str, attempt: _Attempt, fault: Fault) -> _Attempt | None:
        """Another attempt that may avoid the fault, unless it has been tried."""
        self.counts[f"fault_{fault}"] += 1
        if fault == "numbers" and not attempt.numbers_masked:
            return structs.replace(attempt, protected=self._with_numbers(sentence, blanked), numbers_masked=True)
        if fault == "masks" and not attempt.numeric_masks:
            return structs.replace(attempt, numeric_masks=True)
        if fault in _DEGENERATE and not attempt.decoding.no_repeats:
            beam_size = max(attempt.decoding.beam_size, _RETRY_BEAM_SIZE)
            careful = structs.replace(
                attempt.decoding, no_repeats=True, full_vocabulary=True, temperature=0.0, beam_size=beam_size
            )
            return structs.replace(attempt, decoding=careful)
        return None

    def _least_doubtful(
        self, sentence: Sentence, blanked: str, masked: Masked, decoding: DecodingOptions, draft: Draft
    ) -> Steps[Draft]:
        """Look through more hypotheses for one that is really in the target language."""
        self.counts["second_opinion"] += 1
        wider = yield from self._request(sentence, masked, structs.replace(decoding, alternatives=_MORE_HYPOTHESES))
        others = []
        if isinstance(wider, Draft):
            # Alternatives come with no score. A poor one has their language checked.
            others = [wider, *(Draft(text, score=-1) for text in wider.alternatives)]
        best = min([draft, *others], key=lambda candidate: _doubt(sentence.route, blanked, candidate))
        if best.text == sentence.text:
            self.counts["untranslated"] += 1
            best.failures = [((0, len(best.text)), "the model left it as it was")]
        best.alternatives = [other.text for other in others if other.text != best.text][: decoding.alternatives]
        return best

    def _divide(self, sentence: Sentence, blanked: str, protected: list[Edit], fault: Fault) -> Steps[Draft]:
        """The last resorts: translate the clauses, or else the text around the protected spans, or else give up."""
        text = sentence.text
        clauses = cut(blanked, len(text) * 2 // 3) if len(text) > _SHORTEST_CUT else []
        lost_one_of_few = fault in ("masks", "numbers") and len(protected) < _FEW_PROTECTED
        if len(clauses) > 1 and not lost_one_of_few:
            self.counts["cut"] += 1
            return (yield from self._in_parts(sentence, sentence.protected, clauses))
        if protected:
            self.counts["around"] += 1
            return (yield from self._in_parts(sentence, protected, between_protected(blank(text, protected))))
        self.counts["untranslated"] += 1
        return Draft(text, failures=[((0, len(text)), REASONS[fault])])

    def _in_parts(self, sentence: Sentence, protected: list[Edit], spans: list[Span]) -> Steps[Draft]:
        """Translate each span alone, and keep what lies between them."""
        text = sentence.text
        parts = [
            structs.replace(sentence, text=text[start:end], protected=within(protected, start, end), partial=True)
            for start, end in spans
        ]
        drafts = yield from together(map(self.translate, parts))
        whole = Draft("")

        def append(part: Draft, start: int) -> None:
            if part.text:
                whole.extend(Draft(polish.joiner(text[start - 1 : start + 1], whole.text, part.text)), start)
                whole.extend(part, start)

        position = 0
        for (start, end), draft in zip(spans, drafts, strict=True):
            append(_kept(sentence, protected, position, start), position)
            append(draft, start)
            position = end
        append(_kept(sentence, protected, position, len(text)), position)
        if position < len(text) and text.endswith("."):  # a full stop that was kept, where Khmer needs its own
            whole.edit(polish.mend_ending(text, whole.text, sentence.route.decoding.target, False))
        return whole

    def _with_numbers(self, sentence: Sentence, blanked: str) -> list[Edit]:
        """The sentence's protected spans, and its numbers too."""
        numbers = [
            Edit(start, end, self._in_digits(sentence, sentence.text[start:end]))
            for start, end in find_numbers(blanked)
        ]
        return sorted(sentence.protected + numbers)

    def _in_digits(self, sentence: Sentence, text: str) -> str:
        """The text in the digit set that the caller wants for this sentence."""
        target = sentence.route.decoding.target
        wanted = self.options.digits
        native = wanted == "native" or (wanted == "source" and has_native_digits(sentence.text, target))
        return convert_digits(text, target, native)


def _doubt(route: Route, blanked: str, draft: Draft) -> float:
    """How likely it is, from 0 to 1, that the draft is not in the target language.

    Unlike a fault, this may be right: some words are the same in both languages.
    """
    if draft.score < _SURE_SCORE and route.is_in_another_language(draft.text):
        return 1
    if not route.reads_latin:
        return 0  # its Latin words are terms that should be copied
    return copied_share(blanked, draft.text)


def _kept(sentence: Sentence, protected: list[Edit], start: int, end: int) -> Draft:
    """A stretch of the source that no model sees."""
    text = splice(sentence.route.punctuate(sentence.text[start:end]), within(protected, start, end))
    links = [AlignmentLink((0, end - start), (0, len(text)), 1)] if sentence.align else []
    return Draft(text, links)


def together(works: Iterable[Steps[T]]) -> Steps[list[T]]:
    """Run several pieces of work in step: each round yields the requests of all that are unfinished."""
    results: dict[int, T] = {}
    running: list[tuple[int, Steps[T], list[Hypothesis] | None]]
    running = [(index, work, None) for index, work in enumerate(works)]
    while True:
        requests: list[SegmentRequest] = []
        waiting = []
        for index, work, hypotheses in running:
            try:
                own_requests = work.send(hypotheses)  # type: ignore[arg-type]
            except StopIteration as end:
                results[index] = end.value
            else:
                start = len(requests)
                requests += own_requests
                waiting.append((index, work, start, len(requests)))
        if not waiting:
            return [results[index] for index in range(len(results))]
        answers = yield requests
        running = [(index, work, answers[start:end]) for index, work, start, end in waiting]
