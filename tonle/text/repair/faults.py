"""Recognizes the ways in which a model's output goes wrong without any error."""

import re
from typing import Literal

Fault = Literal[
    "too_long",
    "unfinished",
    "garbled",
    "empty",
    "runaway",
    "short",
    "loop",
    "masks",
    "numbers",
    "invented",
    "wrong_language",
    "copied",
]

_LETTER_OR_DIGIT = re.compile(r"[^\W_]")
_ORDINARY_WORD = re.compile(r"[a-z](?<!\w.)[a-z]{2,}\b")  # \b[a-z]{3,}\b, but quick to pass over other scripts
_WORD = re.compile(r"[A-Za-z]++")
# A word of English grammar, unless it joins the parts of a name, as in "Bank of America".
_ENGLISH_GRAMMAR = re.compile(
    r" (?:of|to|as|the|and|or|for|with|from|by|at|your|not|is|are)\b(?! (?:the )?[A-Z])|n['’]t\b"
)
_NOT_TEXT = re.compile(
    r"[⁇\ufffd\ufffc"  # signs for the unknown
    r"{}\u2028\u2029"  # what a format would read as syntax, or as a line's end
    r"\x00-\x1f\x7f-\x9f\ufffe\uffff]"  # control characters, and those that XML cannot hold
)
_REPEATED = re.compile(r"([^\W\d].{1,80}?)\1{2,}")  # a phrase three times or more: "no no no "
_SHORT_WORD_LOOP = re.compile(r"( [^\W\d]{1,4})\1\1 ")  # " es es es ", which can be too short for the probes
_PAUSE = re.compile(r"[\s,.!?។]+")

# The numbers below are all judgements. The margins allow for short sentences, whose lengths vary most.
_LONGEST_RATIO = 3
_LONGEST_MARGIN = 30
_SHORTEST_RATIO = 0.45
_SHORTEST_MARGIN = 15
_SOUND_REPEATS = 2  # as in "very very"
_FEWEST_COPIED_WORDS = 4
_COPIED_SHARE = 0.8
_LONGEST_LABEL = 40  # characters: a longer text has ordinary words enough to count
_PROBE_LENGTH = 8  # characters: few stretches this long come three times in a sound sentence
_SHORTEST_PROBED = 48  # characters: a shorter text is quick to search, and its loop may be too short for the probes


def find_fault(source: str, translation: str) -> Fault | None:
    """The first fault that shows in the translation's signs, its length or its repeating itself."""
    if not _LETTER_OR_DIGIT.search(translation):
        return "empty"
    for sign in _NOT_TEXT.findall(translation):
        if sign not in source:
            return "garbled"
    # Scripts differ in density, so a sound translation need only pass in characters or in bytes.
    fault = _length_fault(len(source), len(translation))
    if fault and fault == _length_fault(len(source.encode()), len(translation.encode())):
        return fault
    if _may_loop(translation):
        repeats = _most_repeats(translation)
        if repeats > _SOUND_REPEATS and repeats > _most_repeats(source) + 1:
            return "loop"
    return None


def copied_share(source: str, translation: str) -> float:
    """How much of the source's ordinary words, names aside, has come through untranslated."""
    if _is_copied_label(source, translation):
        return 1
    translated_words = set(_ORDINARY_WORD.findall(translation))
    if not translated_words:
        return 0
    words = _ORDINARY_WORD.findall(source)
    if len(words) <= 1:
        return 0
    copied = [word for word in words if word in translated_words]
    return len(copied) / len(words)


def is_copy(source: str, translation: str) -> bool:
    """Whether so many words have come through that they cannot all be the same in both languages."""
    is_long = len(_ORDINARY_WORD.findall(source)) >= _FEWEST_COPIED_WORDS
    return is_long and copied_share(source, translation) >= _COPIED_SHARE


def _is_copied_label(source: str, translation: str) -> bool:
    """Whether a short text such as "Save as" has come through whole. Unlike "Hotel", it is no other language's."""
    if len(source) > _LONGEST_LABEL or not _ENGLISH_GRAMMAR.search(source):
        return False
    return set(_WORD.findall(source)) <= set(_WORD.findall(translation))


def _length_fault(source_length: int, translation_length: int) -> Fault | None:
    if translation_length > _LONGEST_RATIO * source_length + _LONGEST_MARGIN:
        return "runaway"
    if translation_length < _SHORTEST_RATIO * source_length - _SHORTEST_MARGIN:
        return "short"
    return None


def _may_loop(text: str) -> bool:
    """Whether any short stretch recurs often. This quick test spares most sentences the search for a loop."""
    if len(text) < _SHORTEST_PROBED or _SHORT_WORD_LOOP.search(text):
        return True
    for start in range(0, len(text) - _PROBE_LENGTH, _PROBE_LENGTH):
        probe = text[start : start + _PROBE_LENGTH]
        if text.count(probe) > _SOUND_REPEATS:
            return True
    return False


def _most_repeats(text: str) -> int:
    """The most times that one phrase stands in a row."""
    plain = _PAUSE.sub(" ", f"{text.lower()} ")
    return max((len(match[0]) // len(match[1]) for match in _REPEATED.finditer(plain)), default=1)
