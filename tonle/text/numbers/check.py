"""Check that numbers keep their value in a translation, and repair those that clearly did not."""

import re

from tonle.text.edits import Edit, Span
from tonle.text.numbers.digits import convert_digits, has_native_digits, latin_digits
from tonle.text.numbers.minus import MINUS, restore_minus_signs
from tonle.text.numbers.pairing import Counterparts, not_in_words, pair_garbled, pair_numbers
from tonle.text.numbers.readings import NUMBER, Number, read_numbers, separators, split_quantity
from tonle.text.numbers.words import is_known

_DIGIT = re.compile(r"\d")
_SWAP_SEPARATORS = str.maketrans(".,", ",.")
_OFTEN_SPELLED_OUT = range(13)  # A judgement: writers commonly spell out the numbers up to twelve.
# A translator may convert these, and the source's number before the new unit would be false.
_UNIT_TO_CONVERT = re.compile(r"[ -]?(?:mile|mph|f[eo]+t|ft|inch|yard|pound|lb|ounce|gallon|acre|°|degree|[ap]\.?m\b)")


def find_numbers(text: str) -> list[Span]:
    """The span of each number that is written in digits, with its separators."""
    return [match.span() for match in NUMBER.finditer(text)]


def repair_numbers(source: str, translation: str, source_language: str, target_language: str) -> list[Edit] | None:
    """Edits that give the translation the source's numbers: none if it has them, None if the repair is not clear."""
    if not _DIGIT.search(source):
        return []
    source = latin_digits(source)
    output = latin_digits(translation)  # with the same positions
    has_minus = bool(MINUS.search(source) or MINUS.search(output))
    if not has_minus and _has_copies(source, output):
        return []

    compared = _compare(source, output, source_language, target_language)
    if compared is None:
        return None
    right, wrong = compared
    edits = restore_minus_signs(right + wrong, source, output) if has_minus else []
    if edits is None:
        return None
    for number, other in wrong:
        native = has_native_digits(translation[other.start : other.end], target_language)
        text = _with_target_separators(number.text, source_language, target_language)
        edits.append(Edit(other.start, other.end, convert_digits(text, target_language, native)))
    return sorted(edits)


def _has_copies(source: str, output: str) -> bool:
    """Whether both write the same numbers, alike or with points and commas swapped. This settles most sentences."""
    in_source = NUMBER.findall(source)
    in_output = sorted(NUMBER.findall(output))
    if in_output == sorted(in_source):
        return True
    return in_output == sorted(text.translate(_SWAP_SEPARATORS) for text in in_source)


def _compare(
    source: str, output: str, source_language: str, target_language: str
) -> tuple[list[Counterparts], list[Counterparts]] | None:
    """The numbers that the output has right, and those that it has wrong. None if one cannot be accounted for."""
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
        return right, wrong

    # All that can still be repaired is one whole number with a slip in its digits.
    spare = not_in_words(spare, source, source_language)
    if len(missing) != 1 or len(spare) != 1:
        return None
    number = missing[0]
    other = spare[0]
    are_whole = number in wanted and other in found  # and not parts of a date or a time
    if not are_whole or not _is_slip(number, other) or _UNIT_TO_CONVERT.match(source, number.end):
        return None
    return right, [*wrong, (number, other)]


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


def _with_target_separators(text: str, source_language: str, target_language: str) -> str:
    """A number of the source, as the target language writes it."""
    quantity = split_quantity(text, source_language)
    if not quantity:
        return text
    groups, fraction = quantity
    group_separator, decimal_separator = separators(target_language)
    whole = group_separator.join(groups)
    return whole + decimal_separator + fraction if fraction else whole
