"""Finds columns that say the same in several languages, as English and German do, or text and text_de."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Generic

from tonle.documents.document import Document
from tonle.documents.tables.columns import ColumnId, Sample, fold
from tonle.documents.tables.headings import (
    SOURCE_ROLE,
    TARGET_LANGUAGE_ROLE,
    TRANSLATION_ROLE,
    Heading,
    has_role,
    language_in,
    normal_code,
    split_heading,
)
from tonle.documents.tables.lookalikes import Lookalikes
from tonle.documents.tables.prose import are_mostly_codes, header_words, is_prose
from tonle.languages import base_code
from tonle.text.language import detection

_SOURCE = re.compile("(source|src|original).*")
_TARGET = re.compile("(target|tgt|trg).*")
# Beside one of these, a "Target" is a goal, and a "Source" is where its figures come from. A judgement.
_PLAN_WORDS = {"indicator", "indicators", "baseline", "actual", "achieved", "kpi", "metric", "objective", "outcome"}


class LanguageColumns(Generic[ColumnId]):
    """Which columns of a table are in which language, by their headings.

    A column's *partner* is the one that holds its translations into the target, or has blanks for them.
    """

    def __init__(
        self, document: Document, names: Mapping[ColumnId, str], sample: Sample[ColumnId], asked: Collection[ColumnId]
    ) -> None:
        self.partners: dict[ColumnId, ColumnId] = {}  # of each column that has one
        self.sources: dict[ColumnId, ColumnId] = {}  # for each partner, the column that it is best filled from
        self.other_languages: set[ColumnId] = set()  # columns that translate another one
        self.unsure: dict[ColumnId, ColumnId] = {}  # for a column such as route, a blank one such as route_km
        self._document = document
        self._target = base_code(document.target)
        self._names = names
        self._sample = sample
        self._headings = dict(self._read_headings())
        self._drop_lookalikes(asked)

        groups: dict[str, list[ColumnId]] = {}
        for column, heading in self._headings.items():
            groups.setdefault(fold(heading.subject), []).append(column)
        for group in groups.values():
            if len(group) > 1:
                self._pair_by_language(group)
        if not self.partners:
            self._pair_by_role()

    def _read_headings(self) -> Iterator[tuple[ColumnId, Heading]]:
        expected = (self._target, self._document.source or "en")
        all_names = set(self._names.values())
        for column, name in self._names.items():
            original = name.removesuffix(f"_{self._document.target}")
            if original != name and original in all_names:  # as `beside` names it, even after a long question
                yield column, Heading(split_heading(original, expected).subject, self._target, self._document.target)
            else:
                yield column, split_heading(name, expected)

    def _drop_lookalikes(self, asked: Collection[ColumnId]) -> None:
        """Take no unit or word for a language. To ask for a blank column is to say that it is for translations."""
        headings = dict(self._headings)
        lookalikes = Lookalikes(headings, self._sample, self._document.source or "en")
        by_name = {fold(name): column for column, name in self._names.items()}
        for column, heading in headings.items():
            is_blank_target = self._is_target(column) and not self._sample.of(column)
            if (is_blank_target and column in asked) or not lookalikes.is_no_language(column):
                continue
            name = self._names[column]
            self._headings[column] = Heading(name, None)
            beside = by_name.get(fold(f"{name}_{self._document.target}"))
            if beside is not None:  # the subject of reply_to_de is then reply_to
                self._headings[beside] = self._headings[beside]._replace(subject=name)
            if is_blank_target and fold(heading.subject) in by_name:
                self.unsure[by_name[fold(heading.subject)]] = column

    def _pair_by_language(self, group: list[ColumnId]) -> None:
        """Pair the columns of one subject, such as title, title_fr and title_de."""
        targets = [column for column in group if self._is_target(column) and self._may_hold_text(column)]
        others = [column for column in group if not self._is_target(column) and self._holds_text(column)]
        if not others:
            return
        source = min(others, key=self._rank_as_source)
        self.other_languages.update(column for column in others if column != source and self._language(column))
        if targets:
            wanted = normal_code(self._document.target)
            exact = [column for column in targets if normal_code(self._headings[column].written_language) == wanted]
            partner = (exact or targets)[0]
            self.partners.update(dict.fromkeys(others, partner))
            self.sources[partner] = source

    def _pair_by_role(self) -> None:
        """Pair such columns as "source" and "target", or "text" and "German", if the table has one of each."""
        targets = [column for column in self._names if self._may_be_translations(column)]
        if len(targets) != 1:
            return
        partner = targets[0]
        prose = [
            column
            for column in self._names
            if column != partner and not self._is_target(column) and self._holds_text(column)
        ]
        sources = [column for column in prose if has_role(self._headings[column].subject, SOURCE_ROLE)]
        is_called_target = has_role(self._headings[partner].subject, _TARGET)
        if is_called_target and self._is_goal(partner):
            return
        if is_called_target and not self._language(partner):
            sources = [column for column in sources if has_role(self._headings[column].subject, _SOURCE)]
            prose = sources  # beside a "text", a "target" is what a classifier should say of it
        sources = sources or [column for column in prose if self._language(column)]
        if not sources and self._is_target(partner):
            sources = [column for column in prose if is_prose(self._names[column], self._sample.of(column))]
        if len(sources) != 1:
            return
        language = self._language_of_translations(partner)
        if language == self._target:
            self.partners[sources[0]] = partner
            self.sources[partner] = sources[0]
        elif language != self._detect(sources[0]):
            self.other_languages.add(partner)

    def _is_goal(self, target: ColumnId) -> bool:
        """Whether a "Target" stands in a plan, or is blank and has a unit, as "Target (USD)" has."""
        has_unit = "(" in self._headings[target].subject and not self._sample.of(target)
        return has_unit or any(_PLAN_WORDS.intersection(header_words(name)) for name in self._names.values())

    def _may_be_translations(self, column: ColumnId) -> bool:
        subject = self._headings[column].subject
        is_named_so = has_role(subject, TRANSLATION_ROLE) or (self._is_target(column) and not subject)
        return is_named_so and self._may_hold_text(column)

    def _language_of_translations(self, column: ColumnId) -> str | None:
        """The language that a column such as "target" is in. In a table of summaries, that is the source's own."""
        if language := self._language(column):
            return language
        for other, name in self._names.items():
            if has_role(name, TARGET_LANGUAGE_ROLE) and self._sample.of(other):
                stated = set(map(language_in, self._sample.of(other)))
                return stated.pop() if len(stated) == 1 else None
        return self._detect(column) if self._sample.of(column) else self._target

    def _detect(self, column: ColumnId) -> str:
        return detection.choose(self._sample.of(column), (self._document.source or "en", self._target))

    def _rank_as_source(self, column: ColumnId) -> int:
        """The best source is in the language that the user gave, or else names none, or else is in English."""
        preferred = [self._document.source, None, "en"]
        language = self._language(column)
        return preferred.index(language) if language in preferred else len(preferred)

    def _language(self, column: ColumnId) -> str | None:
        return self._headings[column].language

    def _is_target(self, column: ColumnId) -> bool:
        return self._language(column) == self._target

    def _holds_text(self, column: ColumnId) -> bool:
        """False for marks in English and Khmer, or for a distance_km."""
        return not are_mostly_codes(self._sample.of(column))

    def _may_hold_text(self, column: ColumnId) -> bool:
        return not self._sample.of(column) or self._holds_text(column)
