"""What an entry of a glossary must be, and collecting entries from rows."""

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from tonle.errors import BadRequest
from tonle.glossary.spelling import BLANKS, MAX_TERM_LENGTH

# A judgement: several pages, where a legal notice would be the longest that is really used.
MAX_TRANSLATION_LENGTH = 10_000
# Control characters, line and paragraph separators, surrogates, and the object replacement character.
_CONTROL = re.compile("[\0-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffc]")


class Terms(NamedTuple):
    """Translations by term, and warnings about the rows that were left out."""

    entries: dict[str, str]
    warnings: list[str]


def entry_fault(term: str, translation: str) -> str | None:
    """What keeps an entry out of a new glossary, if anything."""
    if len(translation) > MAX_TRANSLATION_LENGTH:
        return f"the translation is longer than {MAX_TRANSLATION_LENGTH:,} characters"
    return _form_fault(term, translation)


def check_lengths(entries: Mapping[str, str]) -> None:
    """Refuse new entries with a translation that is too long. A glossary that is stored already may have one."""
    for term, translation in entries.items():
        if len(translation) > MAX_TRANSLATION_LENGTH:
            raise _refusal(term, entry_fault(term, translation))


def check_forms(entries: Mapping[str, str]) -> None:
    """Refuse entries that cannot be searched for, or inserted."""
    for term, translation in entries.items():
        if cause := _form_fault(term, translation):
            raise _refusal(term, cause)


def _refusal(term: str, cause: str | None) -> BadRequest:
    return BadRequest(f"In the glossary entry {term[:60]!r}, {cause}. Correct or remove the entry.")


def _form_fault(term: str, translation: str) -> str | None:
    for side, text in ("term", term), ("translation", translation):
        if not text.strip(BLANKS):
            return f"the {side} is empty"
        if not text.isprintable() and _CONTROL.search(text):
            return f"the {side} has a line break, tab or other control character"
    if len(term) > MAX_TERM_LENGTH:
        return f"the term is longer than {MAX_TERM_LENGTH} characters"
    return None


class EntryCollector:
    """Keeps the first row of each term. Two terms are the same if their `key` is. By default, only equal ones are."""

    def __init__(self, key: Callable[[str], str] = str) -> None:
        self.entries: dict[str, str] = {}
        self._key = key
        self._first_rows: dict[str, tuple[int, str]] = {}

    def add(self, row_number: int, term: str, translation: str) -> tuple[int, str] | None:
        """Add an entry. If an earlier row has its term, return that row's number and translation instead."""
        key = self._key(term)
        if key in self._first_rows:
            return self._first_rows[key]
        self._first_rows[key] = (row_number, translation)
        self.entries[term] = translation
        return None
