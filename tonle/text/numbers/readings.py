"""The numbers that a text writes in digits, and every value that each can be read as."""

import re
from collections.abc import Hashable
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache

from babel.numbers import get_decimal_symbol, get_group_symbol

from tonle.text.numbers.digits import locale_of
from tonle.text.numbers.words import scale_at

NUMBER = re.compile(r"\d(?:\d{0,2}(?:[ \u00a0\u2009\u202f'’]\d{3}(?!\d))+|\d*)(?:[.,:٫٬]\d+)*")
_SEPARATORS = str.maketrans("\u00a0\u2009\u202f'’٬٫", "      .")
# Groups are of three digits, or of two as in India, and their separator is not the decimal one.
_QUANTITY = re.compile(r"(\d+|[1-9]\d{0,2}([., ])(?:(?:\d{3}\2)*|(?:\d\d\2)*)\d{3})(?:(?!\2)([.,])(\d+))?")
_AMBIGUOUS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_RANGE = re.compile(r" ?(?:[-–]|to|and|bis|und|à|et|និង|ទៅ|ដល់) ?\d[\d.,:]{0,12}")
_CLOCK = re.compile(r"([01]?\d|2[0-4])(?:[.:]([0-5]\d))?(?::00)?")
_HOUR_AFTER = re.compile(r"\s?(?:(a\.?m\b)|p\.?m\b|uhr|h(?![a-z])|heures|o.clock)", re.IGNORECASE)
_HOUR_BEFORE = re.compile(r"(?:ម៉ោង|\bor(?:a|ei|ele)|\bat)\s?$")
_DECADE = re.compile(r"['’]?s\b|er")
_DECADE_BEFORE = re.compile(r"(?:['’]|années |ani\w+ |ទសវត្ស\D{0,12})$")
_YEAR_BEFORE = re.compile(r"(?:(\d\d)\d\d ?[-–/] ?|\d[-/]\d\d?[-/])$")
_IN_DATE = re.compile(r"(?<=\d[-/.])|\d+[-/.]\d")
_LONGEST = 26  # beyond this it is a code, and Decimal would round it


@dataclass(slots=True, eq=False)
class Number:
    start: int
    end: int
    text: str
    power: int = 0  # of ten, from a word such as "million"
    dated: bool = False  # whether it could be the month of a date
    values: set[Hashable] = field(default_factory=set)
    parts: list["Number"] = field(default_factory=list)  # if it may also be several numbers: a date, a score, a list

    @property
    def digits(self) -> str:
        return re.sub(r"\D", "", self.text)


@lru_cache(maxsize=256)
def separators(language: str) -> tuple[str, str]:
    """For groups and for the fraction. Khmer mostly follows English, whatever a release of CLDR says."""
    locale = locale_of("en" if language == "km" else language)
    return get_group_symbol(locale), get_decimal_symbol(locale)


def split_quantity(text: str, language: str) -> tuple[list[str], str] | None:
    """A number's groups of whole digits and its fraction, as a reader of the language takes them."""
    if len(text) > _LONGEST or not (match := _QUANTITY.fullmatch(text)):
        return None
    ambiguous = match[1][0] != "0" and not match[2] and len(match[4] or "") == 3
    if ambiguous and (match[3] != separators(language)[1] or match[4] == "000"):
        return [text[:-4], text[-3:]], ""
    return re.split("[., ]", match[1]), match[4] or ""


def read_numbers(text: str, language: str) -> list[Number]:
    """The text must have Latin digits."""
    numbers: list[Number] = []
    scale_end = -2
    for match in NUMBER.finditer(text):
        start, end = match.span()
        number = Number(start, end, match[0].translate(_SEPARATORS), dated=bool(_IN_DATE.match(text, start)))
        # In "2-3 million" and "5 to 7pm", the last word is about both numbers.
        after = other.end() if (other := _RANGE.match(text, end)) else end
        last, last_end = numbers[-1] if numbers else number, scale_end
        number.power, scale_end = scale_at(text, after, language)
        _read(number, language)
        _read_as_time(number, text[max(0, start - 20) : start], text[after : after + 9], text[end : end + 3])
        if 0 <= start - last_end <= 1 and last.power > number.power > 0:  # 2 ម៉ឺន 5 ពាន់
            total = _largest(last) + _largest(number)
            number = Number(last.start, end, "", number.power, False, {total}, [*(last.parts or [last]), number])
            numbers.pop()
        numbers.append(number)
    return numbers


def _largest(number: Number) -> Decimal:
    return max((value for value in number.values if isinstance(value, Decimal)), default=Decimal(0))


def _read(number: Number, language: str) -> None:
    text, values = number.text, []
    if text.isdigit() and len(text) <= _LONGEST:
        number.values = {Decimal(text), Decimal(text).scaleb(number.power)}
        return
    if quantity := split_quantity(text, language):
        values.append(Decimal(f"{''.join(quantity[0])}.{quantity[1]}"))
    if _AMBIGUOUS.fullmatch(text):
        values.append(Decimal(number.digits))
        if not text.endswith("0"):  # or 100,000 could become 100
            values.append(Decimal(text.replace(",", ".")))
    number.values = {*values, *(value.scaleb(number.power) for value in values)} or {text}
    pieces = re.split(r"\D", text)
    if not quantity or " " in text:
        several = not quantity or not (quantity[1] or any(piece[0] == "0" for piece in pieces))
    else:  # Not the language's decimal separator: 3.5. is a date in German. Khmer is written with either.
        several = len(quantity[0]) == 1 and language != "km" and separators(language)[1] not in text
    if several and len(pieces) > 1:
        number.parts = [Number(number.start, number.end, piece, 0, number.dated, {Decimal(piece)}) for piece in pieces]


def _read_as_time(number: Number, before: str, after: str, suffix: str) -> None:
    """Add the readings of a time of day, a shortened year and a decade."""
    if clock := _CLOCK.fullmatch(number.text):
        hour, minute, marker = int(clock[1]), int(clock[2] or 0), _HOUR_AFTER.match(after)
        if marker or ":" in number.text or _HOUR_BEFORE.search(before):
            hours = {hour, hour % 12} if marker and marker[1] else {hour, (hour + 12) % 24 if hour <= 12 else hour}
            number.values |= {(each, minute) if minute else each for each in hours}
            if minute:
                readings: list[set[Hashable]] = [{*hours}, {minute}]
                number.parts = [Number(number.start, number.end, "", values=values) for values in readings]
        elif minute:
            number.values.add((hour, minute))
    if len(number.text) in (2, 4) and number.text.isdigit():
        year = int(number.text)
        if year % 10 == 0 and (_DECADE.match(suffix) or _DECADE_BEFORE.search(before)):
            number.values |= {1900 + year, 2000 + year} if year < 100 else {year % 100}
        if year < 100 and (first := _YEAR_BEFORE.search(before)):
            number.values |= {int(century) * 100 + year for century in ([first[1]] if first[1] else ["19", "20"])}
