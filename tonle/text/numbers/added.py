"""Numbers that a translation has in digits and its source does not: some stand for words, and the rest are invented."""

import re
from collections.abc import Hashable
from decimal import Decimal
from itertools import pairwise

from tonle.text.numbers.pairing import Sides
from tonle.text.numbers.readings import Number
from tonle.text.numbers.words import FRACTION_WORD, is_known, named_months, spelled_numbers

# Words that are no numbers, and the numbers that a translation may have for them.
_IMPLYING_WORDS = [
    (re.compile(words), values)
    for words, values in {
        r"\b(?:an?|i|per|each|every|top|alone|only|leader|premier|chaque|par|pro|jede\w?|fiecare)\b": [1],
        r"centur|centen|jahrhundert|siècle|secol|សតវត្ស": [100],
        r"%|per ?cent": [100],  # in French also "40 p. 100"
        r"millenni|jahrtausend|millénaire|mileni|សហស្សវត្ស": [1000],
        r"noon|midnight|midday|mittag|mitternacht|midi|minuit|amiaz|miezul nop|ថ្ងៃត្រង់|អធ្រាត្រ": [0, 12, 24],
        r"the.clock|all day|um die uhr|non.?stop": [24, 7],
        r"fortnight|quinzaine": [2, 14, 15],
        r"\bdual|\btwin|\bbi-?(?:annual|weekly|monthly)|sophomore|zweimal|ទ្វេ": [2],
        r"trimest|quarterly|quartal|hat.trick|thrice|\btrio\b|ត្រីមាស": [3],
        r"semest|halbjahr|ឆមាស": [6],
        r"corona|covid|កូរ៉ូណា|កូវីដ": [19],
    }.items()
]
_SHARES = [Decimal("0.25"), Decimal("0.5"), Decimal("0.75")]
_SHARES_OF_UNITS = [3, 6, 15, 18, 25, 30, 45, 50, 75, 90]  # of a year in months, an hour in minutes, and in percent
_MOST_SPELLED_DIGITS = 2  # A judgement: writers spell out "twenty-five thousand", but not 25,300 or a year.
_MOST_JOINED_WORDS = 16  # A judgement: a card's number, read out digit by digit.


def has_added_number(spare: list[Number], sides: Sides) -> bool:
    """Whether any of the output's spare numbers stands for nothing in the source."""
    if not spare:
        return False
    if not is_known(sides.source_language):
        return not _has_numerals(sides.source) and not all(map(_may_be_spelled, spare))
    if FRACTION_WORD.search(sides.source):  # "a quarter to six" has neither number of 17:45
        spare = [number for number in spare if not number.is_time]
    implied = _implied_values(sides.source, sides.source_language)
    return not all(_is_implied(number, implied, number.is_time) for number in spare)


def _has_numerals(text: str) -> bool:
    """Whether the text has numerals other than digits, such as 二〇一九."""
    return any(character.isnumeric() and not character.isdigit() for character in text)


def _may_be_spelled(number: Number) -> bool:
    return number.is_time or len(number.digits.strip("0")) <= _MOST_SPELLED_DIGITS


def _is_implied(number: Number, implied: set[Hashable], in_time: bool) -> bool:
    if number.text == "00":  # the minutes of "12 h 00"
        return True
    values = number.amounts if number.power else number.values
    if not implied.isdisjoint(values) or number.digits in implied:
        return True
    if in_time and any(hour + 12 in values for hour in range(1, 12) if hour in implied):  # "at five" as 17:00
        return True
    return bool(number.parts) and all(_is_implied(part, implied, in_time) for part in number.parts)


def _implied_values(source: str, language: str) -> set[Hashable]:
    """The values that the source's words may be written as, and the digits of those that are read out in a row."""
    spelled = spelled_numbers(source, language)
    lowered = source.lower()
    implied: set[Hashable] = {*spelled, *named_months(source, language)}
    for words, values in _IMPLYING_WORDS:
        if words.search(lowered):
            implied.update(values)
    for first, second in pairwise(spelled):  # "two dozen", "three decades"
        implied.add(first * second)
    implied.update(1900 + value for value in spelled if value in range(20, 100, 10))  # "the sixties"
    implied.update(_joined_digits(spelled))
    if FRACTION_WORD.search(source):
        implied.update(_with_shares(spelled))
    return implied


def _joined_digits(spelled: list[int]) -> set[str]:
    """The digits of neighbouring numbers in a row: "nineteen eighty-four", "two point five", "nine one one"."""
    joined = set()
    for start in range(len(spelled)):
        digits = str(spelled[start])
        for value in spelled[start + 1 : start + _MOST_JOINED_WORDS]:
            digits += str(value)
            joined.add(digits)
    return joined


def _with_shares(spelled: list[int]) -> set[Hashable]:
    """What halves and quarters make of the numbers: "two and a half", "half a million", "half an hour"."""
    wholes = {0, 1, *(value for value in spelled if value < 1000)}
    scales = {1, 12, *(10**power for power in (2, 3, 6, 9, 12) if any(value >= 10**power for value in spelled))}
    values: set[Hashable] = {1, 2, 4, *_SHARES_OF_UNITS}
    values.update((whole + share) * scale for whole in wholes for share in _SHARES for scale in scales)
    return values
