"""Takes units apart into sentences, and gives each the route from its own language."""

from collections import Counter
from itertools import chain, repeat
from operator import attrgetter

from tonle.glossary.matching import Glossary
from tonle.glossary.search import GlossarySearch
from tonle.languages import base_code
from tonle.models.routing import Router
from tonle.options import Options
from tonle.pipeline.passage import KeptSpan, Passage, SentenceSpan
from tonle.pipeline.recall import Match, recall, unmatched
from tonle.pipeline.route import Route
from tonle.storage.memories.store import Memory
from tonle.tasks import interruptible
from tonle.text.edits import Span
from tonle.text.language import detection, mixing
from tonle.text.language.language_codes import match_code
from tonle.text.scripts import has_letters, script_of
from tonle.text.units.unit import Unit


class Planner:
    def __init__(
        self, router: Router, options: Options, glossary: Glossary | None, memory: Memory | None, counts: Counter[str]
    ) -> None:
        """Raises unless a model has the languages."""
        self._router = router
        self._options = options
        self._glossary = glossary
        self._memory = memory
        self._counts = counts
        self._routes: dict[str, Route] = {}
        self._target = router.target
        self._languages = tuple(dict.fromkeys([*router.sources, self._target]))
        source = match_code(base_code(options.source or "auto"), self._languages)
        self._source_is_stated = source != "auto"
        self.source = source if self._source_is_stated else None
        if self.source and self.source != self._target:
            self.route(self.source)
        if memory:
            self._memory_route = self.route(match_code(memory.source, self._languages))

    def plan(self, units: list[Unit]) -> tuple[list[Passage], list[SentenceSpan]]:
        """Take the units apart. Give their passages, and all the sentences to translate, the longest first."""
        search = None
        if self._glossary:
            texts = (part for unit in units for part in unit if isinstance(part, str))
            search = GlossarySearch(self._glossary, self.source or detection.choose(texts, self._router.sources))
        passages = [Passage(unit, search) for unit in interruptible(units)]
        source = self.decide_source([passage.blanked for passage in passages])
        sentences = [list(interruptible(passage.sentences(source))) for passage in passages]
        matches = recall(self._memory, passages, sentences) if self._memory else repeat([])
        for passage, own_sentences, own_matches in zip(passages, sentences, matches, strict=False):
            own_source = self._source_of(passage, source) if len(own_sentences) > 1 else source
            for start, end in interruptible(unmatched(own_sentences, own_matches) if own_matches else own_sentences):
                self._plan_sentence(passage, start, end, own_source)
            if own_matches:
                self._add_matches(passage, own_matches)
        spans = [span for passage in passages for span in passage.spans if not span.draft]
        # Sentences of a length batch well together, and equal ones are then requested once.
        spans.sort(key=attrgetter("sentence.text"))
        spans.sort(key=lambda span: span.end - span.start, reverse=True)
        return passages, spans

    def decide_source(self, texts: list[str]) -> str:
        """Settle the source language, once for all that is planned here."""
        self.source = self.source or self._choose(texts)
        return self.source

    def assume_source(self, language: str) -> None:
        """Take a language as if it had been detected: a stated one wins, and a sentence may still be in another."""
        self.source = self.source or match_code(base_code(language), self._languages)

    def route(self, source: str) -> Route:
        if source not in self._routes:
            model = self._router.model(source)
            self._routes[source] = Route(model, self._options.decoding(model.manifest, source, self._target))
        return self._routes[source]

    def _add_matches(self, passage: Passage, matches: list[Match]) -> None:
        for start, end, translation in matches:
            passage.add_remembered(start, end, self._memory_route, translation)
        passage.spans.sort(key=attrgetter("start"))
        self._counts["remembered"] += len(matches)

    def _source_of(self, passage: Passage, source: str) -> str:
        """The language to assume in a passage. A paragraph that no model reads so keeps its shortest sentences too."""
        if self._source_is_stated or not self._is_translated(source):
            return source
        language = self._choose([passage.blanked])
        return source if self._is_translated(language) or script_of(language) != script_of(source) else language

    def _choose(self, texts: list[str]) -> str:
        return match_code(detection.choose(texts, self._router.sources), self._languages)

    def _plan_sentence(self, passage: Passage, start: int, end: int, source: str) -> None:
        """Give a sentence the route from its own language, or keep it as it is. One in two scripts may be divided."""
        blanked = passage.blanked[start:end]
        if not has_letters(blanked):
            if self._is_translated(source):
                passage.add(start, end, self.route(source))
            return
        language = self._language_of(blanked, source)
        parts = self._divide(blanked, language) if language else []
        parts = [(start + first, start + last) for first, last in parts]
        if not parts or not all(map(passage.can_cut_at, chain(*parts))):
            self._plan_part(passage, start, end, language, partial=False)
            return
        for first, last in parts:
            own_language = self._language_of(passage.blanked[first:last], source)
            self._plan_part(passage, first, last, own_language, partial=True)

    def _plan_part(self, passage: Passage, start: int, end: int, language: str | None, partial: bool) -> None:
        if language and self._is_translated(language):
            passage.add(start, end, self.route(language), partial)
            return
        passage.kept.append(KeptSpan(start, end, language))
        if language == self._target:
            self._counts["already_target"] += 1
        else:
            self._counts["unsupported_language" if language else "unknown_script"] += 1

    def _divide(self, sentence: str, language: str) -> list[Span]:
        """The parts that must go their own ways for all to end in the target language. Most sentences have none."""
        apart = []
        for stretch in mixing.foreign_stretches(sentence, script_of(language)):
            # In a sentence that is kept, even a name or a quotation would never reach a model.
            own_language = self._language_of(sentence[slice(*stretch)], language)
            is_stranded = language == self._target and self._is_translated(own_language)
            if is_stranded or mixing.stands_alone(sentence, stretch):
                apart.append(stretch)
        return list(mixing.parts_around(sentence, apart)) if apart else []

    def _language_of(self, text: str, source: str) -> str | None:
        assumed = source
        if not self._source_is_stated and not self._is_translated(source):
            assumed = detection.leaning(text, source, self._router.sources)
        return detection.language_of(text, assumed, self._languages, self._source_is_stated)

    def _is_translated(self, language: str | None) -> bool:
        """Whether text in this language goes to a model."""
        return language in self._router.sources
