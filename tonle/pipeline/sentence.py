"""Gets one sentence translated, whatever the model does: mask it, check the output, retry, and divide as a last resort.

The work is written as generators, which yield what they want from a model and are sent its hypotheses. The pipeline
advances many sentences together, so that their retries share batches too.
"""

from collections import Counter
from collections.abc import Generator, Iterable
from dataclasses import dataclass, field
from itertools import pairwise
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
from tonle.text.repair.faults import Fault, copied_share, find_fault, is_copy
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
_STRAYED = ("invented", "wrong_language", "copied")

# A label before a sentence makes it look like a line of a report or a law, and not like the crawled pages whose stock
# sentences a model has learnt. Of thirteen that were tried on t5-small and t5-base, these repaired the most.
_LABELS = ("[17]", "(b)", "(Reuters) -", "Anna:")
_NEXT_LABEL = dict(pairwise(["", *_LABELS]))
_LABELLED_ALTERNATIVES = 1


class SegmentRequest(Struct):
    model: Model
    decoding: DecodingOptions
    text: str


Reviewed = Draft | Fault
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
            result, *others = yield from self._request(sentence, masked, attempt.decoding)
            if wider := self._with_beams(route, attempt, result):
                attempt = wider
                continue
            if attempt.decoding.label:
                result = _first_sound(sentence, blanked, result, others)
            elif isinstance(result, Draft) and _doubt(route, blanked, result) >= _DOUBTFUL:
                result, others = yield from self._least_doubtful(sentence, blanked, masked, attempt.decoding, result)
            if isinstance(result, Draft):
                if attempt.decoding.label:
                    self.counts["relabelled"] += 1
                if others and self.options.alternatives:
                    result.alternatives = _alternatives(route, blanked, result, others)[: self.options.alternatives]
                return result
            retry = self._retry(sentence, blanked, attempt, result)
            if not retry:
                return (yield from self._divide(sentence, blanked, attempt.protected, result))
            attempt = retry

    def _request(self, sentence: Sentence, masked: Masked, decoding: DecodingOptions) -> Steps[list[Reviewed]]:
        """Get a hypothesis from the cache or the model. Review it, and then each of its alternatives."""
        model = sentence.route.model
        key = (self.owner, model.manifest.fingerprint, decoding, masked.text)
        cached = None
        if self.cache:
            cached = self.cache.get(key)
            self.counts["cache_hit" if cached else "cache_miss"] += 1
        hypothesis = cached or (yield [SegmentRequest(model, decoding, masked.text)])[0]
        results = [self._review(sentence, masked, hypothesis, self.counts)]
        for other in hypothesis.alternatives:
            results.append(self._review(sentence, masked, other, Counter()))
        # An invention is kept too, so that a repeated sentence goes straight on to its repair.
        if self.cache and not cached and (isinstance(results[0], Draft) or results[0] == "invented"):
            self.cache.put(key, hypothesis)
        return results

    def _review(self, sentence: Sentence, masked: Masked, hypothesis: Hypothesis, counts: Counter[str]) -> Reviewed:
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

    def _with_beams(self, route: Route, attempt: _Attempt, result: Reviewed) -> _Attempt | None:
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
        beam_size = max(attempt.decoding.beam_size, _RETRY_BEAM_SIZE)
        careful = structs.replace(attempt.decoding, full_vocabulary=True, temperature=0.0, beam_size=beam_size)
        if fault in _DEGENERATE and not careful.no_repeats:
            return structs.replace(attempt, decoding=structs.replace(careful, no_repeats=True))
        if (fault in _STRAYED or careful.label) and careful.label in _NEXT_LABEL:
            alternatives = max(self.options.alternatives, _LABELLED_ALTERNATIVES)
            labelled = structs.replace(careful, label=_NEXT_LABEL[careful.label], alternatives=alternatives)
            return structs.replace(attempt, decoding=labelled)
        return None

    def _least_doubtful(
        self, sentence: Sentence, blanked: str, masked: Masked, decoding: DecodingOptions, draft: Draft
    ) -> Steps[tuple[Reviewed, list[Reviewed]]]:
        """Look through more hypotheses for one that is really in the target language. Give it, and the others."""
        self.counts["second_opinion"] += 1
        route = sentence.route
        wider = structs.replace(decoding, alternatives=max(_MORE_HYPOTHESES, decoding.alternatives))
        others = yield from self._request(sentence, masked, wider)
        drafts = [draft, *(other for other in others if isinstance(other, Draft))]
        best = min(drafts, key=lambda candidate: _doubt(route, blanked, candidate, check_language=True))
        if best.text == sentence.text or (route.reads_latin and is_copy(blanked, best.text)):
            return "copied", []
        if _is_in_another_language(route, best):
            return "wrong_language", []
        return best, others

    def _divide(self, sentence: Sentence, blanked: str, protected: list[Edit], fault: Fault) -> Steps[Draft]:
        """The last resorts: translate the clauses, or else the text around the protected spans, or else give up."""
        text = sentence.text
        clauses = cut(blanked, len(text) * 2 // 3) if len(text) > _SHORTEST_CUT else []
        lost_one_of_few = fault in ("masks", "numbers") and len(protected) < _FEW_PROTECTED
        if len(clauses) > 1 and not lost_one_of_few:
            self.counts["cut"] += 1
            return (yield from self._in_parts(sentence, sentence.protected, clauses))
        if protected and fault not in _STRAYED:
            self.counts["around"] += 1
            return (yield from self._in_parts(sentence, protected, between_protected(blank(text, protected))))
        self.counts["untranslated"] += 1
        return Draft(text, failures=[((0, len(text)), fault)])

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


def _doubt(route: Route, blanked: str, draft: Draft, check_language: bool = False) -> float:
    """How likely it is, from 0 to 1, that the draft is not in the target language.

    Unlike a fault, this may be right: some words are the same in both languages.
    """
    if route.is_in_another_language(draft.text) if check_language else _is_in_another_language(route, draft):
        return 1
    if not route.reads_latin:
        return 0  # its Latin words are terms that should be copied
    return copied_share(blanked, draft.text)


def _is_in_another_language(route: Route, draft: Draft) -> bool:
    return draft.score < _SURE_SCORE and route.is_in_another_language(draft.text)


def _sound(route: Route, blanked: str, results: list[Reviewed]) -> list[Draft]:
    """Those that have no fault, and are plainly in the target language."""
    drafts = [result for result in results if isinstance(result, Draft)]
    return [draft for draft in drafts if _doubt(route, blanked, draft, check_language=True) < _DOUBTFUL]


def _first_sound(sentence: Sentence, blanked: str, best: Reviewed, others: list[Reviewed]) -> Reviewed:
    """The first sound one of a repair's results, or else the fault of the best."""
    for draft in _sound(sentence.route, blanked, [best, *others]):
        if draft.text.lower() != sentence.text.lower():  # a label makes a model likelier to copy
            return draft
    return "copied" if isinstance(best, Draft) else best


def _alternatives(route: Route, blanked: str, best: Draft, others: list[Reviewed]) -> list[str]:
    texts = dict.fromkeys(other.text for other in _sound(route, blanked, others))
    return [text for text in texts if text != best.text]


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
