"""The numbers that a text writes in digits, and every value that each can be read as."""

import re
from collections.abc import Hashable
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache

from babel.numbers import get_decimal_symbol, get_group_symbol

from tonle.text.numbers.digits import locale_of
from tonle.text.numbers.words import scale_at

NUMBER = re.compile(
    r"\d(?:\d{0,2}(?:[ \u00a0\u2009\u202f'’]\d{3}(?!\d))+|\d*)"  # 10 000, 10'000 or 10000
    r"(?:[.,:٫٬]\d+)*"  # and the rest of 1,204.50 or 7:30
)
CURRENCY_SIGNS = ("$", "€", "£", "¥", "៛", "₹")
_PLAIN_SEPARATORS = str.maketrans("\u00a0\u2009\u202f'’٬٫", "      .")
_QUANTITY = re.compile(
    r"(?P<whole>\d+"  # 1204
    r"|[1-9]\d{0,2}(?P<comma>[., ])"  # or in groups:
    r"(?:(?:\d{3}(?P=comma))*|(?:\d\d(?P=comma))*)\d{3})"  # 1,204,000, or as in India 12,04,000
    r"(?:(?!(?P=comma))(?P<point>[.,])(?P<fraction>\d+))?"  # .50, after another separator than that of the groups
)
AMBIGUOUS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")  # 1.716 is a fraction to some, and over a thousand to others
_RANGE_WORD = "[-–]|to|and|or|bis|auf|und|oder|à|et|ou|la|până la|[șş]i|sau|និង|ទៅ|ដល់|ឬ"
_REST_OF_RANGE = re.compile(rf"\s?(?:{_RANGE_WORD})\s?[$€£¥]?\d(?:[\d.,:]{{0,12}}\d)?")  # the " to 7" of "5 to 7"
_CLOCK = re.compile(r"(?P<hour>[01]?\d|2[0-4])(?:[.:](?P<minute>[0-5]\d))?(?::00)?")  # 7, 7.30, 19:30:00
_HOUR_AFTER = re.compile(r"\s?(?:(?P<am>a\.?m\b)|p\.?m\b|uhr|h(?![a-z])|heures|o.clock)", re.IGNORECASE)
_HOUR_BEFORE = re.compile(r"(?:ម៉ោង|\bor(?:a|ei|ele)|\bat)\s?$")  # Khmer, Romanian and English
_DECADE_AFTER = re.compile(r"['’]?s\b|er")  # 1990s, 90er
_DECADE_BEFORE = re.compile(r"(?:['’]|années |ani\w+ |ទសវត្ស\D{0,12})$")  # '90, années 90, anii 90
_SHORT_YEAR_BEFORE = re.compile(
    r"(?:(?P<century>\d\d)\d\d ?[-–/] ?"  # what comes before the 19 of 2018-19
    r"|\d[-/]\d\d?[-/])$"  # or of 31/12/19
)
_IN_DATE = re.compile(r"(?<=\d[-/.])|\d+[-/.]\d")  # either number of 31/12

_LONGEST = 26  # characters. Beyond this it is a code, and Decimal, which keeps 28 digits, would soon round it.
# How many characters beside a number the patterns above are shown: enough for their words.
_REACH_BEFORE = 20
_HOUR_REACH = 9
_DECADE_REACH = 3


@dataclass(slots=True, eq=False)
class Number:
    """A number at its place in a text. Two numbers agree if they have one of their `values` in common."""

    start: int
    end: int
    text: str  # with plain separators. Empty if it was not written as one number.
    power: int = 0  # of ten, from a word such as "million"
    may_be_month: bool = False  # whether it stands in what looks like a date
    values: set[Hashable] = field(default_factory=set)  # amounts, times as (hour, minute), or else the text
    parts: list["Number"] = field(default_factory=list)  # if it may also be several numbers: a date, a score, a list
    amounts: set[Decimal] = field(default_factory=set)  # those of the values that count its scale word, if that is sure
    scale_end: int = 0  # where its own scale word ends, or else its digits
    is_time: bool = False  # whether it is surely a time of day

    @property
    def digits(self) -> str:
        return re.sub(r"\D", "", self.text)


@lru_cache(maxsize=256)
def separators(language: str) -> tuple[str, str]:
    """A language's group and decimal separators. Khmer mostly follows English, whatever a release of CLDR says."""
    locale = locale_of("en" if language == "km" else language)
    return get_group_symbol(locale), get_decimal_symbol(locale)


def _decimal_separator(language: str) -> str:
    _, decimal_separator = separators(language)
    return decimal_separator


def split_quantity(text: str, language: str) -> tuple[list[str], str] | None:
    """A number's groups of whole digits and its fraction, as a reader of the language takes them.

    None if it is no quantity, as 7:30 and 1.2.3 are not.
    """
    if len(text) > _LONGEST:
        return None
    if text.isdigit():
        return [text], ""
    match = _QUANTITY.fullmatch(text)
    if not match:
        return None
    whole, comma, point, fraction = match.groups(default="")
    fraction_may_be_group = len(fraction) == 3 and not comma and not whole.startswith("0")
    if fraction_may_be_group and (point != _decimal_separator(language) or fraction == "000"):
        return [whole, fraction], ""
    groups = whole.split(comma) if comma else [whole]
    return groups, fraction


def read_numbers(text: str, language: str) -> list[Number]:
    """Each number of the text, with all the values that it may have. The text must have Latin digits."""
    numbers: list[Number] = []
    previous_end = 0  # of the previous number with its scale word
    for match in NUMBER.finditer(text):
        start, end = match.span()
        # In "2-3 million" and "5 to 7pm", the last word is about both numbers.
        rest_of_range = _REST_OF_RANGE.match(text, end)
        range_end = rest_of_range.end() if rest_of_range else end
        scale = scale_at(text, range_end, language)
        power = scale.power
        may_be_month = bool(_IN_DATE.match(text, start))
        number = Number(start, end, match[0].translate(_PLAIN_SEPARATORS), power, may_be_month)
        number.scale_end = end if rest_of_range else scale.end

        before = text[max(0, start - _REACH_BEFORE) : start]
        is_money = before.endswith(CURRENCY_SIGNS)  # so the m of £5m is no metre
        may_be_unscaled = bool(rest_of_range) or (scale.is_doubtful and not is_money)
        _read_as_amount(number, language, may_be_unscaled)
        _read_as_time(number, before, text[range_end : range_end + _HOUR_REACH])
        _read_as_year(number, before, text[end : end + _DECADE_REACH])

        follows_directly = 0 <= start - previous_end <= 1
        if numbers and follows_directly and numbers[-1].power > power > 0:
            numbers[-1] = _sum_of(numbers[-1], number)
        else:
            numbers.append(number)
        previous_end = scale.end
    return numbers


def _sum_of(larger: Number, smaller: Number) -> Number:
    """One number for two with falling scale words, as in "2 million 500 thousand" and Khmer's 2 ម៉ឺន 5 ពាន់."""
    total = _largest_amount(larger) + _largest_amount(smaller)
    earlier_parts = larger.parts or [larger]
    parts = [*earlier_parts, smaller]
    return Number(larger.start, smaller.end, "", smaller.power, False, {total}, parts, {total}, smaller.scale_end)


def _largest_amount(number: Number) -> Decimal:
    amounts = [value for value in number.values if isinstance(value, Decimal)]
    return max(amounts, default=Decimal(0))


def _read_as_amount(number: Number, language: str, may_be_unscaled: bool) -> None:
    """Set the number's values, with and without its scale word, its amounts and its parts."""
    text = number.text
    amounts = []
    quantity = split_quantity(text, language)
    if quantity:
        groups, fraction = quantity
        amounts.append(Decimal("".join(groups) + "." + fraction))
    if AMBIGUOUS.fullmatch(text):
        amounts.append(Decimal(number.digits))
        if not text.endswith("0"):  # or 100,000 could become 100
            amounts.append(Decimal(text.replace(",", ".")))
    scaled = [amount.scaleb(number.power) for amount in amounts]
    number.values = {*amounts, *scaled} if amounts else {text}
    number.amounts = {*amounts, *scaled} if may_be_unscaled else set(scaled)
    if text.isdigit():
        return

    digit_runs = re.split(r"\D", text)
    if len(digit_runs) > 1 and _may_be_several(text, quantity, language):
        number.parts = [
            Number(number.start, number.end, run, 0, number.may_be_month, {Decimal(run)}) for run in digit_runs
        ]


def _may_be_several(text: str, quantity: tuple[list[str], str] | None, language: str) -> bool:
    """Whether the separators may stand between numbers, and not inside one."""
    if not quantity:
        return True
    groups, fraction = quantity
    if " " in text:  # "12 345" may be two, but not "12 045" or "12 345.6"
        return not fraction and not any(group.startswith("0") for group in groups)
    if len(groups) > 1 or language == "km":  # Khmer is written with either decimal separator
        return False
    return _decimal_separator(language) not in text  # 3.5. is a date in German


def _read_as_time(number: Number, before: str, after: str) -> None:
    """Add the readings of a time of day, on the 12-hour clock and on the 24-hour one."""
    clock = _CLOCK.fullmatch(number.text)
    if not clock:
        return
    hour = int(clock["hour"])
    minute = int(clock["minute"] or 0)
    marker = _HOUR_AFTER.match(after)
    is_surely_time = marker or ":" in number.text or _HOUR_BEFORE.search(before)
    if not is_surely_time:
        if minute:
            number.values.add((hour, minute))
        return

    number.is_time = True
    hours: set[Hashable] = {hour}
    if marker and marker["am"]:
        hours.add(hour % 12)
    elif hour <= 12:
        hours.add((hour + 12) % 24)
    if minute:
        number.values |= {(reading, minute) for reading in hours}
        number.parts = [  # as in "19 h 30"
            Number(number.start, number.end, "", values=hours),
            Number(number.start, number.end, "", values={minute}),
        ]
    else:
        number.values |= hours


def _read_as_year(number: Number, before: str, after: str) -> None:
    """Add the readings of a decade or a shortened year, with its century and without."""
    if len(number.text) not in (2, 4) or not number.text.isdigit():
        return
    year = int(number.text)
    is_decade = year % 10 == 0 and (_DECADE_AFTER.match(after) or _DECADE_BEFORE.search(before))
    if year >= 100:
        if is_decade:
            number.values |= {year % 100}
        return
    in_either_century = {1900 + year, 2000 + year}
    if is_decade:
        number.values |= in_either_century
    date = _SHORT_YEAR_BEFORE.search(before)
    if date and date["century"]:
        number.values |= {int(date["century"]) * 100 + year}
    elif date:
        number.values |= in_either_century
