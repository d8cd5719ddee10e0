"""Digit sets: Latin, and the one that a language has of its own."""

import re
from functools import lru_cache
from unicodedata import decimal

import regex
from babel import Locale, UnknownLocaleError

from tonle.text.characters import has_any

# The zero of each CLDR numbering system whose digits follow one another in Unicode. Babel has only their names.
_ZEROS = {
    "adlm": 0x1E950, "arab": 0x660, "arabext": 0x6F0, "beng": 0x9E6, "cakm": 0x11136, "deva": 0x966, "gujr": 0xAE6,
    "guru": 0xA66, "khmr": 0x17E0, "knda": 0xCE6, "laoo": 0xED0, "mlym": 0xD66, "mtei": 0xABF0, "mymr": 0x1040,
    "nkoo": 0x7C0, "olck": 0x1C50, "orya": 0xB66, "tamldec": 0xBE6, "telu": 0xC66, "thai": 0xE50, "tibt": 0xF20,
}  # fmt: skip
_NOT_LATIN = re.compile(r"\d(?<![0-9])")
_MAYBE_NOT_LATIN = regex.compile(r"[^\D0-9]")  # `regex` may know more digits than `re`
_LATIN = re.compile(r"[0-9]")
# A word that starts with a letter takes in hyphens (COVID-19). One that starts with a number does not (10-15km).
_CODE_OR_NUMBER = regex.compile(
    r"\p{Latin}(?:[\p{Latin}0-9]|[-‐‑_](?=[0-9])|(?<=[0-9])\.(?=[0-9]))*+"  # H1N1, v1.2
    r"|[0-9]++(?:[.,:][0-9]++)*+(?P<free>(?!\p{Latin}))?"  # 1,204.50 stands free, and the 5 of 5G does not
)


@lru_cache(maxsize=256)
def locale_of(language: str) -> Locale:
    """CLDR's conventions for a language, or its neutral ones."""
    try:
        return Locale.parse(language.replace("-", "_"))
    except (UnknownLocaleError, ValueError):
        return Locale("root")


@lru_cache(maxsize=256)
def _own_digits(language: str) -> dict[int, int]:
    """A `str.translate` table from Latin digits to the language's own. Empty if it has none."""
    numbering_system = locale_of(language).other_numbering_systems.get("native", "latn")
    zero = _ZEROS.get(numbering_system)
    return {ord("0") + value: zero + value for value in range(10)} if zero else {}


def latin_digits(text: str) -> str:
    """Write every digit in Latin. Positions do not move."""
    if text.isascii() or not has_any(text, _MAYBE_NOT_LATIN):
        return text
    return _NOT_LATIN.sub(lambda digit: str(decimal(digit[0])), text)


def convert_digits(text: str, language: str, native: bool) -> str:
    """Write every digit in Latin, or in the language's own set except in codes such as H1N1. Positions do not move."""
    text = latin_digits(text)
    if not native:
        return text
    own = _own_digits(language)
    if not own or not _LATIN.search(text):
        return text

    def convert(match: "regex.Match[str]") -> str:
        is_code = match["free"] is None
        return match[0] if is_code else match[0].translate(own)

    return _CODE_OR_NUMBER.sub(convert, text)


def has_native_digits(text: str, language: str) -> bool:
    """Whether the text has a digit of the language's own set. Never so for a language that writes Latin digits."""
    return not text.isascii() and _own_digit_pattern(language).search(text) is not None


@lru_cache(maxsize=256)
def _own_digit_pattern(language: str) -> re.Pattern[str]:
    """A pattern for a digit of the language's own set. With no such set it matches nothing."""
    digits = "".join(map(chr, _own_digits(language).values()))
    return re.compile(f"[{digits}]" if digits else r"[^\s\S]")
