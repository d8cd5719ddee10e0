"""Puts a new text's numbers into a stored translation, where that cannot change what the words around them must be."""

import re
from decimal import Decimal

from tonle.memory.keys import NUMBER
from tonle.text.edits import Edit
from tonle.text.numbers.digits import convert_digits, latin_digits, locale_of

_DIGIT = re.compile(r"\d")
# A translator may convert an hour, and words such as "in the morning" depend on it.
_CLOCK = re.compile(r"\d:\d|\d\s?(?:[ap]\.?m\b|o['’]clock|Uhr\b|h\b)|ម៉ោង\s?\d", re.IGNORECASE)
# An ending that depends on the number: 21st, 1er, 3-lea. Khmer has none, and is written against numbers.
_ENDING = re.compile(r"[-'’]?[^\W\d_ក-៓]")
_ARTICLE_BEFORE = re.compile(r"(?:\ban?\s|\w['’])[$€£]?\Z", re.IGNORECASE)  # a 5 but an 8, and l'8 but il 5
_ARTICLE_REACH = 5  # the longest match of that, and the character before it
_MOST_DIGITS = 12  # on each side of a point: more than plural rules look at, and within the precision of Decimal


def number_edits(old: str, new: str, translation: str, target: str) -> list[Edit] | None:
    """The edits that make a translation of `old` one of `new`, which has other numbers. None if that is not safe."""
    old_numbers = NUMBER.findall(latin_digits(old))
    new_numbers = NUMBER.findall(latin_digits(new))
    if old_numbers == new_numbers:
        return []
    if len(old_numbers) != len(new_numbers) or _CLOCK.search(old) or _CLOCK.search(translation):
        return None
    written = list(NUMBER.finditer(translation))
    # Otherwise the translator has spelled a number out, converted it or added one.
    if sorted(_digits(number[0]) for number in written) != sorted(map(_digits, old_numbers)):
        return None
    changes: dict[str, tuple[str, str]] = {}  # by the old number's digits
    for change in zip(old_numbers, new_numbers, strict=True):
        if changes.setdefault(_digits(change[0]), change) != change:
            return None  # two numbers that look alike in the translation have gone different ways
    edits = []
    for number in written:
        before, after = changes[_digits(number[0])]
        if before == after:
            continue
        replacement = _written_like(number[0], before, after, target)
        if not replacement or _shapes_words(translation, *number.span()):
            return None
        edits.append(Edit(*number.span(), replacement))
    return edits


def _written_like(model: str, before: str, after: str, language: str) -> str | None:
    """`after` in the way that `model` writes `before`. None if it needs other separators, or another plural."""
    latin = latin_digits(model)
    if (latin + before + after).isdecimal():
        if before.startswith("0") != after.startswith("0"):  # zero is often put in other words, and 05 is a code
            return None
        replacement = after
    elif _DIGIT.sub("0", before) == _DIGIT.sub("0", after):
        digits = iter(_digits(after))
        replacement = _DIGIT.sub(lambda _: next(digits), latin)
    else:
        return None
    if _plural_forms(before, language) != _plural_forms(after, language):
        return None
    return convert_digits(replacement, language, native=latin != model)


def _plural_forms(number: str, language: str) -> tuple[str, str, bool]:
    """The number's plural category as a whole and as a decimal, since 1,500 is either, and whether it is one."""
    rule = locale_of(language).plural_form
    whole, *decimals = re.split("[.,]", number)
    digits = _digits(number)
    as_decimal = f"{whole[-_MOST_DIGITS:]}.{''.join(decimals)[:_MOST_DIGITS]}"
    return rule(Decimal(digits[-_MOST_DIGITS:])), rule(Decimal(as_decimal)), digits == "1"


def _shapes_words(text: str, start: int, end: int) -> bool:
    """Whether the words beside a number may have to change with it."""
    return bool(_ENDING.match(text, end) or _ARTICLE_BEFORE.search(text, max(start - _ARTICLE_REACH, 0), start))


def _digits(number: str) -> str:
    return latin_digits(number).replace(".", "").replace(",", "")
