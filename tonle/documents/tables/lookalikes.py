"""Tells a language's code in a heading from a unit or a word that is spelled like it, as in text_km and distance_km.

The lists of words here are all judgements.
"""

from collections.abc import Mapping
from typing import Generic

from tonle.documents.markup.html import names
from tonle.documents.tables.columns import ColumnId, Sample, fold
from tonle.documents.tables.headings import SOURCE_ROLE, TRANSLATION_ROLE, Heading, has_role
from tonle.documents.tables.prose import are_mostly_codes, header_says, header_words
from tonle.text.language import detection

# Units and abbreviations that say nothing of a text, so that comment_km is in Khmer.
_UNITS = names(
    "km mi ha sq kg mg ug ng lb mt ml kl lt pt kw kv kj kn hz pa ps kr sd se cv fy hi lo am ne sw eu uk it "
    "lat ton vol fin est ind pol mar sun"
)
# Those that may, as in question_id, reply_to and response_ms.
_WORDS = names("id no nr sn sr an as be is my or so to ms hr ts os st cat div may per run tel")
# What is a text, besides the usual names of prose.
_TEXTS = names("name label hint option choice item product category topic heading slogan address word")


class Lookalikes(Generic[ColumnId]):
    """Judges a table's headings, each as it reads if every code is a language's."""

    def __init__(self, headings: Mapping[ColumnId, Heading], sample: Sample[ColumnId], source: str) -> None:
        self._headings = headings
        self._sample = sample
        self._source = source
        self._places = {column: place for place, column in enumerate(headings)}
        self._by_subject: dict[str, list[ColumnId]] = {}
        for column, heading in headings.items():
            self._by_subject.setdefault(fold(heading.subject), []).append(column)
        self._has_source = any(map(_heads_a_source, headings.values()))

    def is_no_language(self, column: ColumnId) -> bool:
        """Whether a column's code may be a unit or a word, and nothing in the table shows it to be a language."""
        heading = self._headings[column]
        if not _is_doubtful(heading):
            return False
        alike = self._by_subject[fold(heading.subject)]
        with_language = [other for other in alike if _has_sure_language(self._headings[other])]
        if heading.written_language.lower() in _WORDS:
            # A row's number or id comes before its text, and a translation after it.
            is_shown = any(self._places[other] < self._places[column] for other in with_language)
        else:
            is_shown = bool(with_language) or self._heads_a_text(heading)
        return not (is_shown or self._holds_translations(column, alike))

    def _heads_a_text(self, heading: Heading) -> bool:
        """Whether it is such as title_km, or is "km" or "Target (km)" in a table that has a source."""
        last_word = "".join(header_words(heading.subject)[-1:])
        if header_says(last_word) == "prose" or last_word.removesuffix("s") in _TEXTS:
            return True
        return self._has_source and (not heading.subject or has_role(heading.subject, TRANSLATION_ROLE))

    def _holds_translations(self, column: ColumnId, alike: list[ColumnId]) -> bool:
        """Whether it has text in its heading's language, or at least in another than the column that has no code."""
        if are_mostly_codes(self._sample.of(column)):
            return False
        language = self._headings[column].language
        assert language
        found = detection.choose(self._sample.of(column), (self._source, language))
        original = next((other for other in alike if not self._headings[other].language), None)
        if found == language or original is None:
            return found == language
        return found != detection.choose(self._sample.of(original), (self._source, language))


def _is_doubtful(heading: Heading) -> bool:
    code = heading.written_language.lower()
    return not heading.has_language_twice and (code in _UNITS or code in _WORDS)


def _has_sure_language(heading: Heading) -> bool:
    return bool(heading.language) and not _is_doubtful(heading)


def _heads_a_source(heading: Heading) -> bool:
    """Whether it is such as "Source", "text" or "English"."""
    return has_role(heading.subject, SOURCE_ROLE) or (not heading.subject and _has_sure_language(heading))
