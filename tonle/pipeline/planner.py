"""Takes units apart into sentences, and gives each the route from its own language."""

from collections import Counter
from operator import attrgetter

from tonle.glossary.matching import Glossary
from tonle.languages import base_code
from tonle.models.routing import Router
from tonle.options import Options
from tonle.pipeline.passage import KeptSpan, Passage, SentenceSpan
from tonle.pipeline.route import Route
from tonle.text import detection
from tonle.text.scripts import has_letters
from tonle.text.units.unit import Unit


class Planner:
    def __init__(self, router: Router, options: Options, glossary: Glossary | None, counts: Counter[str]) -> None:
        """Raises unless a model has the languages."""
        self._router = router
        self._options = options
        self._glossary = glossary
        self._counts = counts
        self._routes: dict[str, Route] = {}
        self._target = router.target
        self._languages = tuple(dict.fromkeys([*router.sources, self._target]))
        source = base_code(options.source or "auto")
        self._source_is_stated = source != "auto"
        self.source = source if self._source_is_stated else None
        if self.source and self.source != self._target:
            self.route(self.source)

    def plan(self, units: list[Unit]) -> tuple[list[Passage], list[SentenceSpan]]:
        """Take the units apart. Give their passages, and all the sentences to translate, the longest first."""
        passages = [Passage(unit, self._glossary) for unit in units]
        source = self.decide_source([passage.blanked for passage in passages])
        for passage in passages:
            for start, end in passage.sentences(source):
                self._plan_sentence(passage, start, end, source)
        spans = [span for passage in passages for span in passage.spans]
        # Sentences of a length batch well together, and equal ones are then requested once.
        spans.sort(key=attrgetter("sentence.text"))
        spans.sort(key=lambda span: span.end - span.start, reverse=True)
        return passages, spans

    def decide_source(self, texts: list[str]) -> str:
        """Settle the source language, once for all that is planned here."""
        self.source = self.source or detection.choose(texts, self._router.sources)
        return self.source

    def route(self, source: str) -> Route:
        if source not in self._routes:
            model = self._router.model(source)
            self._routes[source] = Route(model, self._options.decoding(model.manifest, source, self._target))
        return self._routes[source]

    def _plan_sentence(self, passage: Passage, start: int, end: int, source: str) -> None:
        """Give a sentence the route from its own language, or keep it as it is."""
        blanked = passage.blanked[start:end]
        is_text = has_letters(blanked)
        language: str | None = source
        if is_text:
            language = detection.language_of(blanked, source, self._languages, self._source_is_stated)
        if language and language != self._target:
            passage.add(start, end, self.route(language))
        elif is_text:
            passage.kept.append(KeptSpan(start, end, language))
            self._counts["already_target" if language else "unknown_script"] += 1
