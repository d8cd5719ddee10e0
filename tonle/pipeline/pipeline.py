"""Translates the texts of one request or job: finds the sentences, chooses their routes, and supplies the models."""

import time
from collections.abc import Callable, Iterator
from itertools import chain
from typing import TypeVar

from msgspec import Struct

from tonle import metrics
from tonle.errors import Unavailable
from tonle.glossary.matching import Glossary
from tonle.models.backend import Caller, Catalog, DecodingOptions, Hypothesis, InferenceClock, Model
from tonle.models.routing import PIVOT, Router
from tonle.options import Options
from tonle.pipeline.cache import Cache
from tonle.pipeline.confidence import DOUBTFUL_BELOW, Confidence, SentenceTranslation, confidences_of, sentences_of
from tonle.pipeline.passage import Passage, Place, SentenceSpan
from tonle.pipeline.planner import Planner
from tonle.pipeline.rewriting import PlacedUnit, Rewrite, left_out_of, rewrite_plain, rewritten, units_of
from tonle.pipeline.route import Origin
from tonle.pipeline.translator import SegmentRequest, SentenceTranslator, Steps, together
from tonle.pipeline.warnings import MORE_STRETCHES, PIVOTED, CodedWarning, warnings_about
from tonle.storage.memories.store import Memory
from tonle.tasks import all_of, interruptible, off_loop
from tonle.text.units.unit import Unit
from tonle.warning_list import WarningCode, WarningList

T = TypeVar("T")

# A window is the sentences that are requested at once. Its sizes are judgements.
_SMALLEST_WINDOW = 128
_SENTENCE_TOKENS = 24  # in a usual sentence
_ITEM_CHARACTERS = 100  # handling a text or a sentence at all costs about as much as this many characters


class Translation(Struct, omit_defaults=True):
    text: str
    source: str
    model: str
    confidence: Confidence  # that of its weakest sentence
    warnings: list[str]
    warning_codes: list[WarningCode]  # one for each warning
    alternatives: list[str] | None = None
    segments: list[SentenceTranslation] | None = None
    via: str | None = None  # the language that it passed through, if no one model has the pair


class UnitTranslation(Struct):
    versions: list[Unit]  # the translation, then its alternatives
    characters: dict[Origin, int]
    warnings: list[CodedWarning]
    pivoted: bool
    confidence: float
    sentences: list[SentenceTranslation] | None  # if they were asked for
    places: list[Place] | None  # of those


class Pipeline:
    def __init__(
        self,
        catalog: Catalog,
        options: Options,
        glossary: Glossary | None = None,
        cache: Cache | None = None,
        owner: str = "",
        bulk: bool = False,
        memory: Memory | None = None,
    ) -> None:
        """Raises unless a model has the languages."""
        self.options = options
        self.clock = InferenceClock()
        self._router = Router(catalog, options.target, options.model)
        self.target = self._router.target
        self._caller = Caller(owner, bulk)
        self._ranks = range(options.alternatives + 1)  # 0 is the best translation
        uses_cache = options.cache and options.mode != "sample"
        self._translator = SentenceTranslator(options, cache if uses_cache else None, owner)
        self.counts = self._translator.counts
        self._reported: dict[str, int] = {}
        self._reads_disk = memory is not None
        self.planner = Planner(self._router, options, glossary, memory, self.counts)

    async def translate_texts(
        self, texts: list[str], rewrite: Rewrite = rewrite_plain, by_sentence: bool = False
    ) -> list[Translation]:
        """Translate whole texts, plain or marked up. With `by_sentence`, each translation also lists its sentences."""
        size = sum(map(len, texts)) + _ITEM_CHARACTERS * len(texts)
        by_text = await off_loop(size, lambda: [units_of(text, rewrite) for text in texts])
        results = await self.translate_units([placed.unit for units in by_text for placed in units], by_sentence)

        def put_together() -> list[Translation]:
            translations = []
            end = 0
            for text, units in zip(texts, by_text, strict=True):
                start = end
                end += len(units)
                own = results[start:end]
                translation = self._translation(text, rewrite, units, own)
                if by_sentence:
                    translation.segments = [sentence for result in own for sentence in result.sentences or ()]
                translations.append(translation)
            return translations

        return await off_loop(size, put_together)

    async def translate_units(self, units: list[Unit], by_sentence: bool = False) -> list[UnitTranslation]:
        size = sum(map(len, chain.from_iterable(units))) + _ITEM_CHARACTERS * len(units)
        passages, spans = await off_loop(size, _timed, "plan", self.planner.plan, units, waits=self._reads_disk)
        step = self.window_size()
        windows = (spans[start : start + step] for start in range(0, len(spans), step))
        # While one window's hypotheses are checked, the other keeps the replicas busy.
        at_once = 2 if len(spans) > step else 1
        await all_of([self._translate_windows(windows) for _ in range(at_once)])

        def assemble() -> list[UnitTranslation]:
            return [self._assemble(passage, by_sentence) for passage in interruptible(passages)]

        results: list[UnitTranslation] = await off_loop(size, _timed, "assemble", assemble)
        self._report_counts()
        return results

    def preferences(self) -> list[str]:
        """The fingerprints of the models that may take part, in the order of preference."""
        return list(dict.fromkeys(model.manifest.fingerprint for model in self._router.models()))

    def fingerprints(self) -> list[str]:
        """The same in an order that does not change."""
        return sorted(self.preferences())

    def window_size(self) -> int:
        """How many sentences to request at once: enough for every replica, and no more, so that retries start early."""
        capacity = max([model.capacity for model in self._router.models()])
        return max(capacity // _SENTENCE_TOKENS, _SMALLEST_WINDOW)

    async def _translate_windows(self, windows: Iterator[list[SentenceSpan]]) -> None:
        for window in windows:
            size = sum(span.end - span.start + _ITEM_CHARACTERS for span in window)
            work = self._translate_window(window)
            requests = await off_loop(size, _timed, "check", _advance, work, None)
            while requests:
                hypotheses = await self._send(requests)
                requests = await off_loop(size, _timed, "check", _advance, work, hypotheses)

    def _translate_window(self, window: list[SentenceSpan]) -> Steps[None]:
        """Give each span its draft. Spans of one sentence share theirs, unless each is to be a sample of its own."""
        sampling = self.options.mode == "sample"
        keys = [id(span if sampling else span.sentence) for span in window]
        sentences = {key: span.sentence for key, span in zip(keys, window, strict=True)}
        drafts = yield from together(map(self._translator.translate, sentences.values()))
        drafts_by_key = dict(zip(sentences, drafts, strict=True))
        for key, span in zip(keys, window, strict=True):
            span.draft = drafts_by_key[key]

    async def _send(self, requests: list[SegmentRequest]) -> list[Hypothesis]:
        """Get a hypothesis for each request, with one call for each model and way of decoding."""
        groups: dict[tuple[Model, DecodingOptions], list[int]] = {}
        for index, request in enumerate(requests):
            groups.setdefault((request.model, request.decoding), []).append(index)
        if len(groups) == 1:
            first = requests[0]
            return await self._call(first.model, first.decoding, [request.text for request in requests])
        hypotheses: dict[int, Hypothesis] = {}

        async def send_group(model: Model, decoding: DecodingOptions, indices: list[int]) -> None:
            texts = [requests[index].text for index in indices]
            hypotheses.update(zip(indices, await self._call(model, decoding, texts), strict=True))

        await all_of([send_group(model, decoding, indices) for (model, decoding), indices in groups.items()])
        return [hypotheses[index] for index in range(len(requests))]

    async def _call(self, model: Model, decoding: DecodingOptions, texts: list[str]) -> list[Hypothesis]:
        """Call a model. Equal segments are sent once, unless each is to be a sample of its own."""
        sent = texts if decoding.temperature else list(dict.fromkeys(texts))
        output = await model.translate(sent, decoding, self._caller)
        self.clock.add(output.inference_seconds)
        for hypothesis in output.hypotheses:
            if hypothesis.status == "failed":
                raise Unavailable(f"The engine failed on a sentence ({hypothesis.text}). Its log has more.")
        if len(sent) == len(texts):
            return output.hypotheses
        by_text = dict(zip(sent, output.hypotheses, strict=True))
        return [by_text[text] for text in texts]

    def _assemble(self, passage: Passage, by_sentence: bool) -> UnitTranslation:
        characters: dict[Origin, int] = {}
        pivoted = False
        for span in passage.spans:
            route = span.sentence.route
            characters[route.origin] = characters.get(route.origin, 0) + span.end - span.start
            pivoted = pivoted or (route.is_pivoted and span.remembered is None)
        for start, end, language in passage.kept:
            origin = Origin(language or "und", "")
            characters[origin] = characters.get(origin, 0) + end - start
        versions = []
        for rank in self._ranks:
            versions.append(passage.assemble(rank, self.counts))
        confidences = confidences_of(passage, self.target)
        weakest = min(confidences, default=1.0)
        if weakest < DOUBTFUL_BELOW:
            self.counts["doubtful"] += len([confidence for confidence in confidences if confidence < DOUBTFUL_BELOW])
        self.counts["sentences"] += len(confidences)
        warnings = warnings_about(passage, self.target)
        sentences = sentences_of(passage, self.target) if by_sentence else None
        places = passage.places() if by_sentence else None
        return UnitTranslation(versions, characters, warnings, pivoted, weakest, sentences, places)

    def _translation(
        self, text: str, rewrite: Rewrite, units: list[PlacedUnit], results: list[UnitTranslation]
    ) -> Translation:
        """Write a text again with its units' translations."""
        best, *others = [
            rewritten(text, rewrite, [result.versions[rank] for result in results]) for rank in self._ranks
        ]
        source, model = self._main_origin(results)
        translation = Translation(best, source, model, 1.0, [], [])
        if self.options.alternatives:
            translation.alternatives = [other for other in dict.fromkeys(others) if other != best]
        has_warnings = False
        for result in results:
            has_warnings = has_warnings or bool(result.warnings)
            translation.confidence = min(translation.confidence, result.confidence)
            if result.pivoted:
                translation.via = PIVOT
        if has_warnings:
            warnings = WarningList(summary=MORE_STRETCHES)
            for placed, result in zip(units, results, strict=True):
                for warning in result.warnings:
                    warnings.add(warning.located(placed.where), warning.code)
            translation.warnings += warnings
            translation.warning_codes += warnings.codes
        for message in left_out_of(text, rewrite):
            translation.warnings.append(message)
            translation.warning_codes.append("part_not_translated")
        if translation.via:
            translation.warnings.append(PIVOTED)
            translation.warning_codes.append("pivoted")
        return translation

    def _main_origin(self, results: list[UnitTranslation]) -> Origin:
        """The language of most of the text, and the model of most of what was translated.

        What is in the target language, or in no known one, counts only if nothing was translated.
        """
        translated: dict[Origin, int] = {}
        kept: dict[Origin, int] = {}
        for result in results:
            for origin, count in result.characters.items():
                characters = translated if origin.model else kept
                characters[origin] = characters.get(origin, 0) + count
        if translated:
            main = max(translated, key=translated.__getitem__)
            if not kept:
                return main
            unread = {origin: count for origin, count in kept.items() if origin.language not in (self.target, "und")}
            foreign = translated | unread
            return Origin(max(foreign, key=foreign.__getitem__).language, main.model)
        source = self.planner.decide_source([])
        language = max(kept, key=kept.__getitem__).language if kept else source
        readable_source = source if source in self._router.sources else self._router.sources[0]
        return Origin(language, self.planner.route(readable_source).model.manifest.name)

    def _report_counts(self) -> None:
        counts = dict(self.counts)  # a copy, since another call's thread may be counting
        if not any(counts.values()):
            return
        metrics.add_counts({name: count - self._reported.get(name, 0) for name, count in counts.items()})
        self._reported = counts


def _timed(stage: str, function: Callable[..., T], *arguments: object) -> T:
    """Call the function, and count its time for a stage."""
    started = time.perf_counter()
    try:
        return function(*arguments)
    finally:
        metrics.stages[stage].observe(time.perf_counter() - started)


def _advance(work: Steps[None], hypotheses: list[Hypothesis] | None) -> list[SegmentRequest]:
    """Give the work its hypotheses, and return what it requests next: nothing once it is done."""
    try:
        return work.send(hypotheses)  # type: ignore[arg-type]
    except StopIteration:
        return []
