"""Finds, for each number of a source, its counterpart in the translation."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple

from tonle.text.numbers.readings import Number
from tonle.text.numbers.words import named_months, spelled_numbers

Counterparts = tuple[Number, Number]  # a number of the source, and what the translation has for it

_SEPARATOR = re.compile(r"\s?[.,]\s?|\s")
_MAX_FRAGMENTS = 6  # A judgement: the most numbers that a model breaks one into. It keeps the search linear.


class Sides(NamedTuple):
    """A source and its translation, both with Latin digits."""

    source: str
    output: str
    source_language: str
    target_language: str


def pair_numbers(wanted: list[Number], found: list[Number]) -> tuple[list[Counterparts], list[Number], list[Number]]:
    """Pair the source's numbers with the translation's: first those written alike, and then those of one value.

    Returns the pairs, the wanted numbers that are missing, and the found ones that are spare.
    """
    partners: dict[Number, Number] = {}
    spare = dict.fromkeys(found)  # a set that keeps its order
    _pair_by(_spelling_and_scale, wanted, spare, partners)
    _pair_by(_spelling, wanted, spare, partners)
    _pair_by(_values, wanted, spare, partners)
    missing = [number for number in wanted if number not in partners]
    return list(partners.items()), missing, list(spare)


def _spelling_and_scale(number: Number) -> Iterable[Hashable]:
    return [(amount, number.power) for amount in number.amounts] if number.power else []


def _spelling(number: Number) -> Iterable[Hashable]:
    return [number.text] if number.text else []


def _values(number: Number) -> Iterable[Hashable]:
    return number.values


def _pair_by(
    keys: Callable[[Number], Iterable[Hashable]],
    wanted: list[Number],
    spare: dict[Number, None],
    partners: dict[Number, Number],
) -> None:
    """Give each wanted number that has no partner the first spare one that shares a key with it."""
    waiting = defaultdict(list)  # last first, so that pop gives the first
    for other in reversed(spare):
        for key in keys(other):
            waiting[key].append(other)
    for number in wanted:
        for key in keys(number):
            while number not in partners and waiting[key]:
                other = waiting[key].pop()
                if other in spare:
                    partners[number] = other
                    del spare[other]


def pair_garbled(missing: list[Number], spare: list[Number], found: list[Number], output: str) -> list[Counterparts]:
    """Pair missing numbers with stretches that have the right digits and the wrong separators.

    A model may write 1,204.50 as 1,204,50, and 47.7 as 477 or as 47. 7, which is read as two numbers.
    """
    waiting = defaultdict(list)  # last first, so that pop gives the first
    for number in reversed(missing):
        if not number.parts or number.text.replace(" ", "").isdigit():
            waiting[number.digits, number.power].append(number)
    if not waiting:
        return []
    unmatched = set(spare)
    pairs: list[Counterparts] = []
    paired_until = 0
    for index, first in enumerate(found):
        if first.start < paired_until:
            continue
        digits = ""
        end = first.start
        has_unmatched = False
        for fragment in found[index : index + _MAX_FRAGMENTS]:
            if fragment is not first and not _SEPARATOR.fullmatch(output, end, fragment.start):
                break
            digits += fragment.digits
            end = fragment.end
            has_unmatched = has_unmatched or fragment in unmatched
            same_digits = waiting.get((digits, fragment.power))
            if has_unmatched and same_digits:
                garbled = Number(first.start, end, digits, fragment.power, scale_end=fragment.scale_end)
                pairs.append((same_digits.pop(), garbled))
                paired_until = end
                break
    return pairs


def not_in_words(numbers: list[Number], text: str, language: str) -> list[Number]:
    """Those of the numbers that the text neither spells out nor names as a month."""
    if not numbers:
        return []
    spelled: Counter[Hashable] = Counter(spelled_numbers(text, language))
    months: Counter[Hashable] = Counter()
    if any(number.may_be_month for number in numbers):
        months.update(named_months(text, language).elements())
    rest = []
    for number in numbers:
        is_named_month = number.may_be_month and _take_one(months, number)
        if not is_named_month and not _take_one(spelled, number):
            rest.append(number)
    return rest


def _take_one(available: Counter[Hashable], number: Number) -> bool:
    """Use up one of the number's values, if any is left."""
    for value in number.amounts if number.power else number.values:
        if available[value]:
            available[value] -= 1
            return True
    return False
