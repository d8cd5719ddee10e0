"""Finds what must come back exactly: addresses, paths, identifiers, code, placeholders and symbols."""

import re
from collections.abc import Callable, Iterable
from functools import cache

import regex

from tonle.tasks import interruptible
from tonle.text.edits import Edit, Span, splice
from tonle.text.khmer import khmer
from tonle.text.masking.protection_rules import ANY_RULE, EXPONENT_BASE, PLAIN_WORDS, PROTECTED, WORD_START

BLANK = "\ufffc"  # Unicode's object replacement character

_PLAIN_START = re.compile(PLAIN_WORDS, re.VERBOSE)  # `re` passes over them faster than PROTECTED does
_ENDS_IN_BASE = regex.compile(f"{WORD_START}{EXPONENT_BASE}$")
_BASE_REACH = 16  # characters: more than the longest EXPONENT_BASE, so that the one before it is seen too
_PUNCTUATION = ".,;:!?'’*"
_LONGEST_SYMBOL = 3  # characters, as in *** and !==. A match this short keeps its punctuation.
_WORD = regex.compile(
    r"[ក-៓]+"  # a run of Khmer letters
    r"|(?:(?![ក-៓])[\p{L}\p{M}\p{N}])+"  # a word in another script
    r"|(?!\s)\X"  # one sign
)
_LONG_SEARCH = 4000  # A judgement: beyond this many characters a search is slow enough to release the GIL for.
_HUGE_SEARCH = 200_000  # A judgement: beyond this many characters a search can take a noticeable part of a second.
_LONG_KHMER_RUN = 2000  # A judgement: no phrase has this many letters.


def find_protected(text: str, start: int, end: int) -> list[Edit]:
    """The protected spans between `start` and `end`. Each edit's text is what its span must come back as."""
    if plain := _PLAIN_START.match(text, start, end):
        start = plain.end()
    if start == end:
        return []
    found = []
    pattern = _with_pauses() if end - start > _HUGE_SEARCH else PROTECTED
    for match in interruptible(pattern.finditer(text, start, end, concurrent=end - start > _LONG_SEARCH)):
        if match.lastgroup == "pause":
            continue
        kept = _without_punctuation(match[0])
        found.append(Edit(match.start(), match.start() + len(kept), kept))
    return found


@cache
def _with_pauses() -> regex.Pattern[str]:
    """PROTECTED, which also stops at what it would pass over, so that a search can be interrupted."""
    return regex.compile(rf"(?P<pause>{PLAIN_WORDS}) | {ANY_RULE} | (?P<pause>\s)", regex.VERBOSE)


def _without_punctuation(matched: str) -> str:
    """Drop the punctuation at the end of an address, which is the sentence's. In &amp; :smile: and 2.1.* it is not."""
    if len(matched) <= _LONGEST_SYMBOL or matched[0] in "&<`{:" or matched.endswith(".*"):
        return matched
    return matched.rstrip(_PUNCTUATION) or matched


def takes_exponent(text: str, end: int | None = None) -> bool:
    """Whether a raised number at the text's end is a power (10², m²), which must stay with it, and not a footnote."""
    end = len(text) if end is None else end
    return bool(_ENDS_IN_BASE.search(text[max(end - _BASE_REACH, 0) : end]))


def find_unspellable(text: str, language: str, can_spell: Callable[[str], bool]) -> list[Edit]:
    """The words and signs that a model would read as unknown."""
    found = []
    for match in _WORD.finditer(text):
        run = match[0]
        if BLANK in run or can_spell(run):
            continue
        # In Khmer text a run of letters is a whole phrase, and only one word of it is at fault.
        words = khmer.words(run) if language == "km" and len(run) < _LONG_KHMER_RUN else [run]
        start = match.start()
        for word in words:
            if not can_spell(word):
                found.append(Edit(start, start + len(word), word))
            start += len(word)
    return found


def overlay(protected: list[Edit], terms: list[Edit]) -> list[Edit]:
    """Add glossary terms. One may take in whole protected spans (COVID-19), but not a part of one (a word in a URL)."""
    inside_protected: set[int] = set()
    if terms:
        for span in protected:
            inside_protected.update(range(span.start + 1, span.end))
    usable = [term for term in terms if term.start not in inside_protected and term.end not in inside_protected]
    # Of two that start together the longer wins. The sort is stable, so of two that are as long, the term does.
    candidates = sorted(usable + protected, key=lambda span: (span.start, -span.end))
    merged: list[Edit] = []
    for span in candidates:
        if not merged or span.start >= merged[-1].end:
            merged.append(span)
    return merged


def blank(text: str, spans: Iterable[Span | Edit]) -> str:
    """The text with these spans blanked out, so that other rules pass over them. Positions stay the same."""
    if not spans:
        return text
    edits = []
    for span in spans:
        start, end = span[:2]
        edits.append(Edit(start, end, BLANK * (end - start)))
    return splice(text, edits)
