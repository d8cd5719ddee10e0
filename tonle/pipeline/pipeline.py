"""Translates units for one request or job: chooses each sentence's route, and keeps the models supplied."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

import regex

from tonle import metrics
from tonle.errors import Unavailable
from tonle.glossary.matching import Glossary
from tonle.languages import base_code, language_name
from tonle.models.backend import Catalog, DecodingOptions, Hypothesis, Model, ModelOutput
from tonle.models.routing import Pivot, Router
from tonle.options import Options
from tonle.pipeline.attempts import SentenceTranslator
from tonle.pipeline.cache import Cache
from tonle.pipeline.passage import Passage, SentenceSpan
from tonle.pipeline.route import Route
from tonle.pipeline.steps import SegmentRequest, Steps, together
from tonle.tasks import all_of, off_loop
from tonle.text import detection
from tonle.text.edits import Span
from tonle.text.repair.draft import Draft
from tonle.text.units.unit import Unit

T = TypeVar("T")
_LETTER = regex.compile(r"\p{L}")
_SMALLEST_WINDOW = 128
_SENTENCE_TOKENS = 24
_MOST_WARNINGS = 20


class UnitTranslation(NamedTuple):
    versions: list[Unit]  # the translation, then its alternatives
    routes: Counter[tuple[str, str]]  # characters by source language and model; the model is "" if none was used
    warnings: list[str]
    pivoted: bool


class Pipeline:
    def __init__(
        self,
        catalog: Catalog,
        options: Options,
        glossary: Glossary | None = None,
        cache: Cache | None = None,
        owner: str = "",
        bulk: bool = False,
    ) -> None:
        self._router = Router(catalog, options.target, options.model)
        self.options, self._glossary, self._bulk = options, glossary, bulk
        self._attempts = SentenceTranslator(
            options, cache if options.cache and options.mode != "sample" else None, owner
        )
        self.counts = self._attempts.counts
        self._reported: dict[str, int] = {}
        self.timing = ModelOutput([])
        self.target = self._router.target
        self._languages = tuple(dict.fromkeys([*self._router.sources, self.target]))
        self._routes: dict[str, Route] = {}
        source = base_code(options.source or "auto")
        self._stated = source != "auto"
        self.source = source if self._stated else None
        if self._stated and source != self.target:
            self._route(source)

    def decide(self, texts: list[str]) -> str:
        """Settle the source language, once for all that this pipeline translates."""
        self.source = self.source or detection.choose(texts, self._router.sources)
        return self.source

    def default_model(self) -> str:
        source = self.source if self.source in self._router.sources else self._router.sources[0]
        return self._route(source).model.manifest.name

    def fingerprints(self) -> list[str]:
        return sorted({model.manifest.fingerprint for model in self._router.models()})

    def window(self) -> int:
        """How many sentences to ask for at once: enough for every replica, and no more, so that retries start early."""
        return max(max(model.capacity for model in self._router.models()) // _SENTENCE_TOKENS, _SMALLEST_WINDOW)

    async def translate(self, units: list[Unit]) -> list[UnitTranslation]:
        size = sum(len(part) for unit in units for part in unit) + 100 * len(units)
        passages, kept, slots = await off_loop(size, _timed("plan", self._plan), units)
        step = self.window()
        windows = (slots[start : start + step] for start in range(0, len(slots), step))
        # While one window's replies are checked, the other keeps the replicas busy.
        await all_of([self._work(windows) for _ in range(2 if len(slots) > step else 1)])
        results = await off_loop(size, _timed("assemble", lambda: [*map(self._finish, passages, kept)]))
        counts = dict(self.counts)  # a copy, since another call's thread may be counting
        metrics.add_counts({name: count - self._reported.get(name, 0) for name, count in counts.items()})
        self._reported = counts
        return results

    def _route(self, source: str) -> Route:
        if source not in self._routes:
            model = self._router.model(source)
            self._routes[source] = Route(model, self.options.decoding(model.manifest, source, self.target))
        return self._routes[source]

    def _plan(self, units: list[Unit]) -> tuple[list[Passage], list[list[tuple[Span, str | None]]], list[SentenceSpan]]:
        """The passages; for each, the sentences that stay as they are, with their language; and all the others."""
        passages = [Passage(unit, self._glossary) for unit in units]
        assumed = self.decide([passage.blanked for passage in passages])
        kept: list[list[tuple[Span, str | None]]] = []
        for passage in passages:
            kept.append([])
            for start, end in passage.sentences(assumed):
                blanked = passage.blanked[start:end]
                wordy = _LETTER.search(blanked)
                language = detection.language_of(blanked, assumed, self._languages, self._stated) if wordy else assumed
                if language and language != self.target:
                    passage.add(start, end, self._route(language))
                elif wordy:
                    kept[-1].append(((start, end), language))
        slots = [slot for passage in passages for slot in passage.slots]
        # Sentences of a length batch well together, and equal ones are then asked for once.
        slots.sort(key=lambda slot: slot.sentence.text)
        slots.sort(key=lambda slot: slot.end - slot.start, reverse=True)
        return passages, kept, slots

    async def _work(self, windows: Iterator[list[SentenceSpan]]) -> None:
        for window in windows:
            size = sum(slot.end - slot.start + 100 for slot in window)
            work = self._fill(window)
            asks = await off_loop(size, _timed("check", _advance), work, None)
            while asks:
                asks = await off_loop(size, _timed("check", _advance), work, await self._ask(asks))

    def _fill(self, window: list[SentenceSpan]) -> Steps[None]:
        keys = [id(slot if slot.sentence.route.decoding.temperature else slot.sentence) for slot in window]
        sentences = {key: slot.sentence for key, slot in zip(keys, window, strict=True)}
        drafts: list[Draft] = yield from together(map(self._attempts.translate, sentences.values()))
        by_key = dict(zip(sentences, drafts, strict=True))
        for key, slot in zip(keys, window, strict=True):
            slot.draft = by_key[key]

    async def _ask(self, asks: list[SegmentRequest]) -> list[Hypothesis]:
        # Equal asks are sent once, unless each is to be a sample of its own.
        keys = [(ask, index if ask.decoding.temperature else 0) for index, ask in enumerate(asks)]
        groups: dict[tuple[Model, DecodingOptions], list[tuple[SegmentRequest, int]]] = {}
        for key in dict.fromkeys(keys):
            groups.setdefault(key[0][:2], []).append(key)
        hypotheses: dict[tuple[SegmentRequest, int], Hypothesis] = {}

        async def send(model: Model, decoding: DecodingOptions, group: list[tuple[SegmentRequest, int]]) -> None:
            output = await model.translate([ask.text for ask, _ in group], decoding, self._bulk)
            self.timing.count_inference(output.inference)
            for hypothesis in output.hypotheses:
                if hypothesis.status == "failed":
                    raise Unavailable(f"The engine failed on a sentence ({hypothesis.text}). Its log has more.")
            hypotheses.update(zip(group, output.hypotheses, strict=True))

        await all_of([send(*way, group) for way, group in groups.items()])
        return [hypotheses[key] for key in keys]

    def _finish(self, passage: Passage, kept: list[tuple[Span, str | None]]) -> UnitTranslation:
        routes: Counter[tuple[str, str]] = Counter()
        left = []
        for slot in passage.slots:
            assert slot.draft
            route = slot.sentence.route
            routes[route.decoding.source, route.model.manifest.name] += slot.end - slot.start
            left += [(slot.start + start, slot.start + end, why) for (start, end), why in slot.draft.failures]
        for (start, end), language in kept:
            why = f"it is already in {language_name(language)}" if language else "no model reads its script"
            self.counts["already_target" if language else "unknown_script"] += 1
            routes[language or "und", ""] += end - start
            left.append((start, end, why))
        pivoted = any(isinstance(slot.sentence.route.model, Pivot) for slot in passage.slots)
        ranks = range(self.options.alternatives + 1)
        versions = [passage.assemble(rank, self.counts) if passage.slots else passage.unit for rank in ranks]
        return UnitTranslation(versions, routes, _warnings(passage, sorted(left)) if left else [], pivoted)


def _timed(stage: str, function: Callable[..., T]) -> Callable[..., T]:
    def run(*arguments: object) -> T:
        with metrics.stages[stage].time():
            return function(*arguments)

    return run


def _advance(work: Steps[None], hypotheses: list[Hypothesis] | None) -> list[SegmentRequest]:
    try:
        return work.send(hypotheses)  # type: ignore[arg-type]
    except StopIteration:
        return []


def _warnings(passage: Passage, left: list[tuple[int, int, str]]) -> list[str]:
    merged = left[:1]
    for start, end, why in left[1:]:
        if why == merged[-1][2] and not _LETTER.search(passage.text, merged[-1][1], start):
            merged[-1] = (merged[-1][0], end, why)
        else:
            merged.append((start, end, why))
    warnings = []
    for start, end, why in merged[:_MOST_WARNINGS]:
        excerpt = regex.sub(r"[\s\p{Cs}]+", " ", passage.text[start : min(end, start + 40)]) + "…" * (end - start > 40)
        line = f"line {passage.text.count(chr(10), 0, start) + 1}, " if "\n" in passage.text else ""
        warnings.append(f'"{excerpt}" ({line}characters {start} to {end}) was not translated: {why}.')
    if len(merged) > _MOST_WARNINGS:
        warnings.append(f"{len(merged) - _MOST_WARNINGS} more stretches were not translated.")
    return warnings
