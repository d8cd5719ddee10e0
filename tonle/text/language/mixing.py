"""Sentences in two scripts: which stretches are clauses of their own, and which are names inside the sentence.

The text has U+FFFC over what is protected.
"""

from collections.abc import Iterator
from functools import lru_cache

import regex

from tonle.text.edits import Span
from tonle.text.scripts import GRAMMAR_WORD, count_other_words, foreign_letter, has_words, is_all_in

# Judgements. A word of a script without spaces is taken to be three letters, so that ភ្នំពេញ is two.
_CLAUSE_WORDS = 3
_REACH = 24  # characters on each side of a stretch, which hold the word or sign beside it

_LATIN_WORD = regex.compile(r"\p{L}++(?:['’-]\p{L}++)*+")  # "Jae-in" is one
_NAME_WORD = r"(?<!\p{Latn})[a-z]?[A-Z]\p{Latn}++"  # Chrome, iPhone
_NAME = regex.compile(rf"{_NAME_WORD}(?: {_NAME_WORD})*+")
_WORD_BEFORE = regex.compile(r"(?<!\p{L})(\p{L}+) *\Z")
_LOWER_CASE_AFTER = regex.compile(r" *+(?!(?:but|so|because|please|then)\b)\p{Ll}")  # but no word that opens a clause
_OPENING_BEFORE = regex.compile(r"""(?:[(\[“„«‘]|(?<![\w.,!?])["']) ?\Z""")
_BETWEEN_PARTS = r"[\s\u200b/|,;:៖\-–—]*+"
_LEADING_GAP = regex.compile(_BETWEEN_PARTS)
_TRAILING_GAP = regex.compile(_BETWEEN_PARTS, regex.REVERSE)


def foreign_stretches(text: str, script: str) -> list[Span]:
    """The stretches whose words are all in other scripts than this one, but for Latin names and terms."""
    if is_all_in(text, script):
        return []
    stretches = [match.span() for match in _stretch(script).finditer(text) if has_words(match[0])]
    return [stretch for stretch in stretches if not _is_latin_term(text, stretch)]


def lost_names(text: str, translation: str, script: str) -> list[Span]:
    """The Latin names of a text in another script that its translation lacks."""
    if is_all_in(text, script):
        return []
    written = translation.casefold()
    lost = []
    for name in _NAME.finditer(text):
        if any(word not in written for word in name[0].casefold().split()):
            lost.append(name.span())
    return lost


def stands_alone(text: str, stretch: Span) -> bool:
    """Whether a stretch is a clause beside the rest, and no name or quotation that the sentence is built around."""
    start, end = stretch
    before = text[max(start - _REACH, 0) : start]
    if _OPENING_BEFORE.search(before):
        return False
    if _is_divided_off(text, stretch):
        return True
    other_words = count_other_words(text[start:end])
    if not other_words:  # Latin in the middle of a sentence is a part of its grammar
        return not (has_words(before) and has_words(text[end : end + _REACH]))
    word_before = _WORD_BEFORE.search(before)
    is_object = word_before is not None and bool(GRAMMAR_WORD.fullmatch(word_before[1]))  # "school in ភ្នំពេញ"
    is_subject = not has_words(before) and bool(_LOWER_CASE_AFTER.match(text, end))  # "ភ្នំពេញ is big"
    return not (is_object or is_subject) and other_words >= _CLAUSE_WORDS


def parts_around(text: str, stretches: list[Span]) -> Iterator[Span]:
    """The stretches and the text around them, in order, less the spaces and signs that divide them."""
    position = 0
    for start, end in [*stretches, (len(text), len(text))]:
        first, last = position, start
        if position > 0 and (leading := _LEADING_GAP.match(text, first, last)):
            first = leading.end()
        if start < len(text) and (trailing := _TRAILING_GAP.match(text, first, last)):
            last = trailing.start()
        if has_words(text[first:last]):
            yield first, last
        if start < end:
            yield start, end
        position = end


def _is_latin_term(text: str, stretch: Span) -> bool:
    """Whether a stretch is Latin names or terms, which every script borrows. With English grammar it is a clause."""
    start, end = stretch
    written = text[start:end]
    if not written.isascii() and count_other_words(written):
        return False
    if _is_divided_off(text, stretch) and not written.isupper():
        return False
    words = _LATIN_WORD.findall(written)
    if len(words) < _CLAUSE_WORDS:
        return True
    ordinary = [word for word in words if word.islower()]
    has_grammar = any(GRAMMAR_WORD.fullmatch(word.lower()) for word in words[:1] + ordinary)
    is_title = words[-1][0].isupper() and all(map(GRAMMAR_WORD.fullmatch, ordinary))  # "The Lord of the Rings"
    return is_title or not has_grammar


def _is_divided_off(text: str, stretch: Span) -> bool:
    """Whether a stretch is one half of a line such as "Name / ឈ្មោះ"."""
    start, end = stretch
    if text.startswith((" /", " |"), end):
        return not has_words(text[max(start - _REACH, 0) : start])
    return text.endswith(("/ ", "| "), 0, start) and not has_words(text[end : end + _REACH])


@lru_cache(maxsize=256)
def _stretch(script: str) -> regex.Pattern[str]:
    letter = foreign_letter(script).pattern
    word = rf"{letter}(?:{letter}|\p{{M}})*+"
    between_words = r"""[^\p{L}()\[\]"“”„«»/|]*+"""  # spaces, numbers and signs, but nothing that encloses or divides
    own_number = r"(?:\ ?[^\D0-9]++)?"  # the digits of "ឆ្នាំ២០២៧"
    own_stop = r"(?:\ ?[។៕。！？।؟။]|(?<=\p{Latn})[.!?]++|[!?]++)?"
    return regex.compile(rf"{word}(?:{between_words}{word})*+{own_number}{own_stop}")
