"""Recognizes the ways in which a model's output goes wrong without any error."""

import re
from typing import Literal

Fault = Literal["too_long", "unfinished", "garbled", "empty", "runaway", "short", "loop", "masks", "numbers"]

REASONS: dict[Fault, str] = {
    "too_long": "it is too long for the model",
    "unfinished": "the model did not stop",
    "garbled": "the model wrote signs that are not text",
    "empty": "the model wrote nothing",
    "runaway": "the model wrote far too much",
    "short": "the model left most of it out",
    "loop": "the model repeated itself",
    "masks": "the model lost a protected span",
    "numbers": "the model changed a number",
}

_WORD = re.compile(r"[^\W_]")
_ORDINARY_WORD = re.compile(r"\b[a-z]{3,}\b")
_SYNTAX = re.compile(r"[⁇{}\ufffd\ufffc\n\r\t]")
_REPEATED = re.compile(r"([^\W\d].{1,80}?)\1{2,}")
_PROBE = 8


def find_fault(source: str, translation: str) -> Fault | None:
    if not _WORD.search(translation):
        return "empty"
    if any(sign not in source for sign in _SYNTAX.findall(translation)):
        return "garbled"
    # Scripts differ in density, so a sound translation need only pass in characters or in bytes.
    sizes = [(len(source), len(translation)), (len(source.encode()), len(translation.encode()))]
    if all(new > 3 * old + 30 for old, new in sizes):
        return "runaway"
    if all(new < 0.45 * old - 15 for old, new in sizes):
        return "short"
    if _may_loop(translation) and (repeats := _repeats(translation)) > 2 and repeats > _repeats(source) + 1:
        return "loop"
    return None


def copied_share(source: str, translation: str) -> float:
    """How much of the source's ordinary words, names aside, has come through untranslated."""
    words = _ORDINARY_WORD.findall(source)
    return sum(map(set(_ORDINARY_WORD.findall(translation)).__contains__, words)) / len(words) if len(words) > 1 else 0


def _may_loop(text: str) -> bool:
    """A quick test that spares most sentences the search."""
    return len(text) < 48 or any(text.count(text[i : i + _PROBE]) > 2 for i in range(0, len(text) - _PROBE, _PROBE))


def _repeats(text: str) -> int:
    """The most times that one phrase stands in a row."""
    plain = re.sub(r"[\s,.!?។]+", " ", f"{text.lower()} ")
    return max((len(match[0]) // len(match[1]) for match in _REPEATED.finditer(plain)), default=1)
