"""Check that numbers keep their value in a translation, and repair those that clearly did not."""

import re
from typing import NamedTuple

from tonle.text.edits import Edit, Span, splice
from tonle.text.numbers.added import has_added_number
from tonle.text.numbers.digits import convert_digits, has_native_digits, latin_digits
from tonle.text.numbers.minus import MINUS, restore_minus_signs
from tonle.text.numbers.pairing import Counterparts, Sides, not_in_words, pair_garbled, pair_numbers
from tonle.text.numbers.readings import NUMBER, Number, read_numbers
from tonle.text.numbers.scales import has_scale_word, repair_loose_scales, repair_scales
from tonle.text.numbers.separators import for_target, repair_separators
from tonle.text.numbers.swaps import has_swap
from tonle.text.numbers.words import is_known, scale_at

_DIGIT = re.compile(r"\d")
_THREE_PARTS = re.compile(r"(?<!\d)\d{1,4}(?P<first>[./-]{1,2})\d{1,2}(?P<second>[./-]{1,2})\d{1,4}(?!\d)")
_OFTEN_SPELLED_OUT = range(13)  # A judgement: writers commonly spell out the numbers up to twelve.
# A translator may convert these, and the source's number before the new unit would be false.
_UNIT_TO_CONVERT = re.compile(r"[ -]?(?:mile|mph|f[eo]+t|ft|inch|yard|pound|lb|ounce|gallon|acre|°|degree|[ap]\.?m\b)")


class _Comparison(NamedTuple):
    right: list[Counterparts]
    wrong: list[Counterparts]  # with garbled separators, or a slip in the digits


def find_numbers(text: str) -> list[Span]:
    """The span of each number that is written in digits, with its separators."""
    return [match.span() for match in NUMBER.finditer(text)]


def numbers_to_mask(text: str, source_language: str, target_language: str) -> list[Edit]:
    """Each number that is written in digits, with what it must come back as in the target language."""
    source = latin_digits(text)
    edits = {}  # by their starts, which the parts of a date share
    for whole in read_numbers(source, source_language):
        for number in [whole] if whole.text else whole.parts:
            written = for_target(number, source, source_language, target_language)
            edits[number.start] = Edit(number.start, number.end, written)
    return list(edits.values())


def repair_numbers(source: str, translation: str, source_language: str, target_language: str) -> list[Edit] | None:
    """Edits that give the translation the source's numbers: none if it has them, None if the repair is not clear."""
    has_digits = _DIGIT.search(source) or _DIGIT.search(translation)
    has_scale = has_scale_word(source, source_language)
    if not has_digits and not has_scale:
        return []
    sides = _sides(source, translation, source_language, target_language)
    if not has_scale and _has_plain_copy(sides):
        return []
    edits = _repair(sides) if has_digits else []
    if has_scale:
        edits = _with_loose_scales(sides, edits)
    if edits is None:
        return None

    in_own_digits = []
    for start, end, text in sorted(edits):
        native = has_native_digits(translation[start:end], target_language)
        in_own_digits.append(Edit(start, end, convert_digits(text, target_language, native)))
    return in_own_digits


def masked_numbers_fit(source: str, translation: str, source_language: str, target_language: str) -> bool:
    """Whether numbers that were masked, and are now restored, stand in their own places and have their scale words."""
    sides = _sides(source, translation, source_language, target_language)
    wanted = read_numbers(sides.source, source_language)
    found = read_numbers(sides.output, target_language)
    pairs, _, _ = pair_numbers(wanted, found)
    return repair_scales(pairs, sides) == [] and not has_swap(pairs, sides, on_suspicion=False)


def _sides(source: str, translation: str, source_language: str, target_language: str) -> Sides:
    return Sides(latin_digits(source), latin_digits(translation), source_language, target_language)


def _has_plain_copy(sides: Sides) -> bool:
    """Whether both have the same one number, with no separator, sign or scale. This settles most sentences."""
    in_source = list(NUMBER.finditer(sides.source))
    in_output = list(NUMBER.finditer(sides.output))
    if len(in_source) != 1 or len(in_output) != 1 or MINUS.search(sides.source) or MINUS.search(sides.output):
        return False
    number = in_source[0]
    other = in_output[0]
    if number[0] != other[0] or not number[0].isdigit():
        return False
    source_scale = scale_at(sides.source, number.end(), sides.source_language)
    output_scale = scale_at(sides.output, other.end(), sides.target_language)
    return source_scale.power == output_scale.power


def _repair(sides: Sides) -> list[Edit] | None:
    """The repair of the numbers that are written in digits."""
    comparison = _compare(sides)
    if comparison is None or _has_garbled_date(sides):
        return None
    right, wrong = comparison
    if has_swap(right + wrong, sides, on_suspicion=True):
        return None
    signs = restore_minus_signs(right + wrong, sides.source, sides.output)
    scales = repair_scales(right, sides)
    if signs is None or scales is None:
        return None
    rewritten = {edit.start for edit in scales}
    separators = [edit for edit in repair_separators(right, sides) if edit.start not in rewritten]
    edits = signs + scales + separators
    for number, other in wrong:
        text = for_target(number, sides.source, sides.source_language, sides.target_language)
        edits.append(Edit(other.start, other.end, text))
    return edits


def _has_garbled_date(sides: Sides) -> bool:
    """Whether a date has come back with two kinds of separator, as 12./15/2019 for 12/15/2019."""
    dates = [date[0] for date in _THREE_PARTS.finditer(sides.source) if date["first"] == date["second"]]
    parts = [sorted(re.findall(r"\d+", date)) for date in dates]
    return any(
        date["first"] != date["second"] and sorted(re.findall(r"\d+", date[0])) in parts
        for date in _THREE_PARTS.finditer(sides.output)
    )


def _with_loose_scales(sides: Sides, edits: list[Edit] | None) -> list[Edit] | None:
    """The repair of a scale word that follows no digits in the source, if there is one. Otherwise the given edits."""
    scales = repair_loose_scales(sides)
    if scales == []:
        return edits
    if scales is None or _repair(sides._replace(output=splice(sides.output, scales))) != []:
        return None
    return scales


def _compare(sides: Sides) -> _Comparison | None:
    """The numbers that the output has right, and those that it has wrong. None if one cannot be accounted for."""
    source, output, source_language, target_language = sides
    wanted = read_numbers(source, source_language)
    found = read_numbers(output, target_language)
    right, missing, spare = pair_numbers(wanted, found)

    wrong = pair_garbled(missing, spare, found, output)
    if wrong:  # Pair the others anew: a fragment of a garbled number may have been taken for one of them.
        garbled = {number for number, _ in wrong}
        garbled_positions = {position for _, other in wrong for position in range(other.start, other.end)}
        wanted = [number for number in wanted if number not in garbled]
        intact = [other for other in found if other.start not in garbled_positions]
        right, missing, spare = pair_numbers(wanted, intact)

    if missing:  # It may be written another way: a date in another order, or a number in words.
        _, missing, spare = pair_numbers(_in_parts(missing), _in_parts(spare))
        missing = not_in_words(missing, output, target_language)
    if not spare and not is_known(target_language):  # Its number words cannot be read, so trust small ones.
        missing = [number for number in missing if number.values.isdisjoint(_OFTEN_SPELLED_OUT)]
    if not missing:
        return None if has_added_number(spare, sides) else _Comparison(right, wrong)

    # All that can still be repaired is one whole number with a slip in its digits.
    spare = not_in_words(spare, source, source_language)
    if len(missing) != 1 or len(spare) != 1:
        return None
    number = missing[0]
    other = spare[0]
    are_whole = number in wanted and other in found  # and not parts of a date or a time
    if not are_whole or not _is_slip(number, other) or _UNIT_TO_CONVERT.match(source, number.end):
        return None
    return _Comparison(right, [*wrong, (number, other)])


def _in_parts(numbers: list[Number]) -> list[Number]:
    """The numbers, with each that may be several in its parts."""
    parts = []
    for number in numbers:
        parts += number.parts or [number]
    return parts


def _is_slip(number: Number, other: Number) -> bool:
    """Whether one digit was changed, added or lost, or two were swapped."""
    right = number.digits
    wrong = other.digits
    if number.power != other.power or len(right) == 1:  # a lone digit resembles every other
        return False
    if other.text.isdigit() and not number.text.isdigit():  # without its separators, it may have been rounded
        return False
    first_difference = next((i for i, digit in enumerate(right) if digit != wrong[i : i + 1]), len(right))
    right = right[first_difference:]
    wrong = wrong[first_difference:]
    changed = right[1:] == wrong[1:]
    lost = right[1:] == wrong
    added = right == wrong[1:]
    swapped = wrong == right[1:2] + right[:1] + right[2:]
    return changed or lost or added or swapped
