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
from tonle.models.plugin_codec import may_change_output
from tonle.options import Options
from tonle.pipeline.cache import Cache
from tonle.pipeline.review import Reviewed, least_foreign, may_be_foreign, review, sound_drafts
from tonle.pipeline.route import Route
from tonle.pipeline.sentence import Sentence
from tonle.text.edits import Edit, Span, splice, within
from tonle.text.masking import capitals
from tonle.text.masking.masks import Masked
from tonle.text.masking.protection import blank, overlay
from tonle.text.numbers.check import numbers_to_mask
from tonle.text.repair import polish
from tonle.text.repair.draft import AlignmentLink, Draft
from tonle.text.repair.faults import Fault
from tonle.text.repair.placement import own_links
from tonle.text.scripts import has_letters
from tonle.text.segmenting.clauses import cut
from tonle.text.segmenting.phrases import between_protected, short_phrases

T = TypeVar("T")

# These are judgements, tried on t5-small. docs/benchmarks.md counts how often each fallback is used.
_SHORTEST_CUT = 40  # characters. A shorter sentence has no clauses that can stand alone
_FEW_PROTECTED = 4  # with fewer protected spans than this, translating around them harms less than cutting at clauses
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


Steps = Generator[list[SegmentRequest], list[Hypothesis], T]


class _Attempt(Struct):
    """One way of putting a sentence to its model."""

    decoding: DecodingOptions
    protected: list[Edit]
    numbers_masked: bool = False
    numeric_masks: bool = False  # masks such as 4237, in place of X1
    takes_any: bool = False  # whether an alternative may stand in for a faulty best hypothesis
    cause: Fault | None = None  # why it has a label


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
            return Draft(splice(sentence.in_digits(sentence.text, self.options), sentence.protected))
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
            results = yield from self._request(sentence, masked, attempt.decoding)
            if wider := self._with_beams(route, attempt, results[0]):
                attempt = wider
                continue
            result = yield from self._choose(sentence, blanked, masked, attempt, results)
            if not isinstance(result, Draft):
                retry = self._retry(sentence, blanked, attempt, result)
                if not retry or _is_futile(route, attempt, retry):
                    return (yield from self._divide(sentence, blanked, attempt.protected, attempt.cause or result))
                attempt = retry
            elif with_names := _with_lost_names(sentence, attempt, result):
                attempt = with_names
            else:
                return self._accept(sentence, blanked, attempt, result, results)

    def _request(self, sentence: Sentence, masked: Masked, decoding: DecodingOptions) -> Steps[list[Reviewed]]:
        """Get a hypothesis from the cache or the model. Review it, and then each of its alternatives."""
        model = sentence.route.model
        key = (self.owner, model.manifest.fingerprint, decoding, masked.text)
        cached = None
        if self.cache:
            cached = self.cache.get(key)
            self.counts["cache_hit" if cached else "cache_miss"] += 1
        hypothesis = cached or (yield [SegmentRequest(model, decoding, masked.text)])[0]
        results = [review(sentence, masked, hypothesis, self.options, self.counts)]
        for other in hypothesis.alternatives:
            results.append(review(sentence, masked, other, self.options, Counter()))
        # An invention is kept too, so that a repeated sentence goes straight on to its repair.
        if self.cache and not cached and (isinstance(results[0], Draft) or results[0] == "invented"):
            self.cache.put(key, hypothesis)
        return results

    def _with_beams(self, route: Route, attempt: _Attempt, result: Reviewed) -> _Attempt | None:
        """In adaptive mode, the attempt that follows a poor greedy one."""
        if self.options.mode != "adaptive":
            return None
        manifest = route.model.manifest
        beam_size = self.options.beam_size_for(manifest)
        good = isinstance(result, Draft) and result.score >= manifest.search.adaptive_below
        if good or attempt.decoding.beam_size >= beam_size:
            return None
        wider = structs.replace(attempt.decoding, beam_size=beam_size)
        if not may_change_output(manifest, attempt.decoding, wider):
            return None
        self.counts["widened"] += 1
        return structs.replace(attempt, decoding=wider)

    def _retry(self, sentence: Sentence, blanked: str, attempt: _Attempt, fault: Fault) -> _Attempt | None:
        """Another attempt that may avoid the fault, unless it has been tried."""
        self.counts[f"fault_{fault}"] += 1
        if fault == "numbers" and not attempt.numbers_masked:
            protected = self._with_numbers(sentence, blanked)
            if protected != sentence.protected:  # an added number leaves none to mask
                return structs.replace(attempt, protected=protected, numbers_masked=True)
        if fault == "masks" and not attempt.numeric_masks:
            return structs.replace(attempt, numeric_masks=True)
        beam_size = max(attempt.decoding.beam_size, _RETRY_BEAM_SIZE)
        careful = structs.replace(attempt.decoding, full_vocabulary=True, temperature=0.0, beam_size=beam_size)
        if fault in _DEGENERATE and not careful.no_repeats:
            return structs.replace(attempt, decoding=structs.replace(careful, no_repeats=True))
        if fault == "numbers" and not attempt.takes_any:
            return structs.replace(attempt, decoding=_widened(careful, _MORE_HYPOTHESES), takes_any=True)
        needs_label = fault in ("invented", "wrong_language")  # a label only makes a model likelier to copy
        if (needs_label or careful.label) and careful.label in _NEXT_LABEL:
            labelled = _widened(structs.replace(careful, label=_NEXT_LABEL[careful.label]), _LABELLED_ALTERNATIVES)
            return structs.replace(attempt, decoding=labelled, takes_any=True, cause=attempt.cause or fault)
        return None

    def _choose(
        self, sentence: Sentence, blanked: str, masked: Masked, attempt: _Attempt, results: list[Reviewed]
    ) -> Steps[Reviewed]:
        """An attempt's outcome. If its best draft looks foreign, more results are requested and added."""
        best = results[0]
        if attempt.takes_any:
            if sound := sound_drafts(sentence, blanked, results):
                return sound[0]
            return "copied" if isinstance(best, Draft) else best
        if not isinstance(best, Draft) or not may_be_foreign(sentence.route, blanked, best):
            return best
        wider = _widened(attempt.decoding, _MORE_HYPOTHESES)
        if may_change_output(sentence.route.model.manifest, attempt.decoding, wider):
            self.counts["second_opinion"] += 1
            results += yield from self._request(sentence, masked, wider)
        return least_foreign(sentence, blanked, results)

    def _accept(
        self, sentence: Sentence, blanked: str, attempt: _Attempt, draft: Draft, results: list[Reviewed]
    ) -> Draft:
        """The draft, with the sound ones among the other results as its alternatives."""
        if attempt.decoding.label:
            self.counts["relabelled"] += 1
        if self.options.alternatives:
            texts = dict.fromkeys(other.text for other in sound_drafts(sentence, blanked, results))
            texts.pop(draft.text, None)
            draft.alternatives = list(texts)[: self.options.alternatives]
        return draft

    def _divide(self, sentence: Sentence, blanked: str, protected: list[Edit], fault: Fault) -> Steps[Draft]:
        """The last resorts: translate the clauses, or else the text around the protected spans, or else give up."""
        text = sentence.text
        clauses = cut(blanked, len(text) * 2 // 3) if len(text) > _SHORTEST_CUT else []
        lost_one_of_few = fault in ("masks", "numbers") and len(protected) < _FEW_PROTECTED
        if len(clauses) > 1 and not lost_one_of_few:
            self.counts["cut"] += 1
            return (yield from self._in_parts(sentence, sentence.protected, clauses))
        around = between_protected(blank(text, protected))
        # A mask at a sentence's edge may be what misled the model. Smaller scraps would only invite more invention.
        is_whole_without_masks = fault == "invented" and len(around) == 1
        if protected and (fault not in _STRAYED or is_whole_without_masks):
            self.counts["around"] += 1
            return (yield from self._in_parts(sentence, protected, around))
        self.counts["untranslated"] += 1
        return Draft(text, own_links(text) if sentence.align else [], failures=[((0, len(text)), fault)])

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
        decoding = sentence.route.decoding
        numbers = [
            Edit(start, end, sentence.in_digits(number, self.options))
            for start, end, number in numbers_to_mask(blanked, decoding.source, decoding.target)
        ]
        return sorted(sentence.protected + numbers)


def _widened(decoding: DecodingOptions, alternatives: int) -> DecodingOptions:
    return structs.replace(decoding, alternatives=max(decoding.alternatives, alternatives))


def _is_futile(route: Route, attempt: _Attempt, retry: _Attempt) -> bool:
    """Whether the retry would give the model the same text, with no new option that it takes."""
    has_same_masks = retry.protected == attempt.protected and retry.numeric_masks == attempt.numeric_masks
    return has_same_masks and not may_change_output(route.model.manifest, attempt.decoding, retry.decoding)


def _with_lost_names(sentence: Sentence, attempt: _Attempt, draft: Draft) -> _Attempt | None:
    """The attempt with masks for the names that the draft has dropped, if it has dropped any."""
    lost = sentence.route.find_lost_names(blank(sentence.text, attempt.protected), draft.text)
    if not lost:
        return None
    names = [Edit(start, end, sentence.text[start:end]) for start, end in lost]
    return structs.replace(attempt, protected=overlay(attempt.protected, names))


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
