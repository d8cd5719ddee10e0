"""Scale words, such as "million". A model may keep a number's digits, and still make it a thousand times too small."""

import re
from functools import lru_cache
from typing import NamedTuple

from tonle.text.edits import Edit
from tonle.text.numbers.pairing import Counterparts, Sides
from tonle.text.numbers.readings import Number, read_numbers
from tonle.text.numbers.separators import write_amount
from tonle.text.numbers.words import FRACTION_WORD, any_of, is_known, scale_at, scales, spelled_numbers

# Words that can take each other's place in a sentence, by their powers of ten.
_FORMS = {
    "en": [
        {3: "thousand", 6: "million", 9: "billion", 12: "trillion"},
        {3: "thousands", 6: "millions", 9: "billions", 12: "trillions"},
    ],
    "de": [
        {6: "Million", 9: "Milliarde", 12: "Billion"},
        {6: "Millionen", 9: "Milliarden", 12: "Billionen"},
        {3: "Tsd", 6: "Mio", 9: "Mrd", 12: "Bio"},
    ],
    "fr": [
        {3: "millier", 6: "million", 9: "milliard", 12: "billion"},
        {3: "milliers", 6: "millions", 9: "milliards", 12: "billions"},
    ],
    "ro": [{6: "milion", 9: "miliard", 12: "trilion"}, {3: "mii", 6: "milioane", 9: "miliarde", 12: "trilioane"}],
    "km": [{3: "ពាន់", 4: "ម៉ឺន", 5: "សែន", 6: "លាន", 9: "ពាន់លាន", 12: "ទ្រីលាន"}],
}
_GAP = re.compile(r"[\s\u200b-]?(?:de )?")  # between a number and its scale word
_KAOT = "កោដិ"
_KAOT_POWERS = {7, 9}  # It is ten million, but NTREX's translators also write it for a billion.
_THOUSAND = 3
_MILLION = 6


class _ScaleWord(NamedTuple):
    start: int
    end: int
    power: int

    @property
    def magnitude(self) -> int:
        """1 for thousands and 2 for millions. Khmer has one word for "tens of thousands"."""
        return self.power // _THOUSAND


def has_scale_word(text: str, language: str) -> bool:
    """Whether the text may have a word for a thousand or more. It is quick, since every sentence is tested."""
    lowered = text.lower()
    return any(word in lowered for word in _large_scales(language))


def repair_scales(pairs: list[Counterparts], sides: Sides) -> list[Edit] | None:
    """Edits that give numbers in digits their source's scale. None if a scale word was lost or added."""
    edits = []
    lost = set()
    added = set()
    for number, other in pairs:
        if _may_agree(number, other, sides):
            continue
        if not other.power:
            lost.add(number.power)
        elif not number.power:
            added.add(other.power)
        elif edit := _rescale(number, other, sides):
            edits.append(edit)
        else:
            return None
    if lost and not _may_have_scales(sides.output, sides.target_language, lost):
        return None
    if added and not _may_have_scales(sides.source, sides.source_language, added):
        return None
    return edits


def repair_loose_scales(sides: Sides) -> list[Edit] | None:
    """The edit for a wrong scale word where the source has no digits: "two billion", "millions of", or after a mask.

    None if there is such a word, and its repair is not clear.
    """
    in_source = _scale_words(sides.source, sides.source_language)
    in_output = _scale_words(sides.output, sides.target_language)
    lost = _unmatched(in_source, in_output)
    added = _unmatched(in_output, in_source)
    if lost:
        lost = _without_digits(lost, sides.source, sides.source_language)
    if not lost or not added or max(word.power for word in lost + added) < _MILLION or _is_reworded(sides):
        return []
    if len(lost) > 1 or len(added) > 1:
        return None
    start, end, _ = added[0]
    word = _same_form(sides.output[start:end], lost[0].power, sides.target_language)
    return [Edit(start, end, word)] if word else None


def _may_agree(number: Number, other: Number, sides: Sides) -> bool:
    """Whether a reader may take the two at one scale."""
    if number.power == other.power or not number.amounts.isdisjoint(other.amounts):
        return True
    if not number.power or not other.power:  # The scale word may have been copied, in the other language.
        in_source = number.power or scale_at(sides.source, number.end, sides.target_language).power
        in_output = other.power or scale_at(sides.output, other.end, sides.source_language).power
        return in_source == in_output
    if "km" in (sides.source_language, sides.target_language) and {number.power, other.power} == _KAOT_POWERS:
        return True
    return other.scale_end == other.end  # It starts a range, and is judged with the number that has the scale word.


def _rescale(number: Number, other: Number, sides: Sides) -> Edit | None:
    """Put the right scale word after the output's number, or else write the amount out."""
    gap = _GAP.match(sides.output, other.end, other.scale_end)
    start = gap.end() if gap else other.end
    word = _same_form(sides.output[start : other.scale_end], number.power, sides.target_language)
    if word and number.digits == other.digits:
        return Edit(start, other.scale_end, word)
    if len(number.amounts) != 1:
        return None
    (amount,) = number.amounts
    return Edit(other.start, other.scale_end, write_amount(amount, sides.target_language))


def _same_form(wrong: str, power: int, language: str) -> str | None:
    """The word for a power of ten that fits where the wrong one stands: "Milliarden" for "Millionen"."""
    for forms in _FORMS.get(language, []):
        if power in forms and wrong.lower() in map(str.lower, forms.values()):
            if wrong.isupper():
                return forms[power].upper()
            return forms[power].capitalize() if wrong[0].isupper() else forms[power]
    return None


def _may_have_scales(text: str, language: str, powers: set[int]) -> bool:
    """Whether a text may have these scales apart from their numbers: "5 more million", or a table "in millions"."""
    if not is_known(language):
        return True
    words = _without_digits(_scale_words(text, language, whole=False), text, language)
    return powers <= {word.power for word in words}


def _is_reworded(sides: Sides) -> bool:
    """Whether one amount may be said with other scale words: "half a million", "ten lakh"."""
    if _KAOT in sides.source or _KAOT in sides.output:
        return True
    if FRACTION_WORD.search(sides.source) or FRACTION_WORD.search(sides.output):
        return True
    in_source = {value for value in spelled_numbers(sides.source, sides.source_language) if value >= 10**_MILLION}
    return not in_source.isdisjoint(spelled_numbers(sides.output, sides.target_language))


def _unmatched(words: list[_ScaleWord], others: list[_ScaleWord]) -> list[_ScaleWord]:
    magnitudes = {other.magnitude for other in others}
    return [word for word in words if word.magnitude not in magnitudes]


def _without_digits(words: list[_ScaleWord], text: str, language: str) -> list[_ScaleWord]:
    """Those of the words that are not the scale of a number in digits."""
    taken = {position for number in read_numbers(text, language) for position in range(number.start, number.scale_end)}
    return [word for word in words if word.start not in taken]


def _scale_words(text: str, language: str, whole: bool = True) -> list[_ScaleWord]:
    """The words for a thousand or more. Two in a row are one, as "thousands of millions" is."""
    powers = _large_scales(language)
    found = []
    for match in _word_pattern(language, whole).finditer(text):
        power = sum(powers.get(word.lower(), 0) for word in match.groups() if word)
        found.append(_ScaleWord(match.start(), match.end(), power))
    return found


@lru_cache(maxsize=256)
def _large_scales(language: str) -> dict[str, int]:
    return {word: power for word, power in scales(language).items() if power >= _THOUSAND}


@lru_cache(maxsize=256)
def _word_pattern(language: str, whole: bool) -> re.Pattern[str]:
    word = rf"({any_of(_large_scales(language))})(?:en|e|s|n)?"
    pattern = rf"{word}(?:[\s\u200b]?(?:(?:of|von|de) )?{word})?"
    if whole:  # so not "millionaire", or Khmer's ទីលាន, a field
        pattern = rf"(?<![a-z\u17d2])(?<!ទី){pattern}(?![a-zä\u17b6-\u17d3])"
    return re.compile(pattern, re.IGNORECASE)
