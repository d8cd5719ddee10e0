"""What stands beside a number, in terms that two languages can share: its unit, its month, the word before it."""

import re
from functools import lru_cache

from babel.units import format_unit

from tonle.text.numbers.digits import locale_of
from tonle.text.numbers.readings import Number
from tonle.text.numbers.words import any_of, month_names

# CLDR names these in any language.
_CLDR_UNITS = (
    "year", "month", "week", "day", "hour", "minute", "second", "kilometer", "meter", "centimeter", "millimeter",
    "mile", "foot", "inch", "kilogram", "gram", "ton", "liter", "milliliter", "hectare", "percent",
)  # fmt: skip
_PLURAL_SAMPLES = (1, 2, 5, 20)  # between them they take every form of a unit's name in most languages
# These stand on either side of a number.
_SIGNS = {
    "$": "dollar", "usd": "dollar", "€": "euro", "eur": "euro", "£": "pound", "gbp": "pound", "៛": "riel",
    "khr": "riel", "¥": "yen", "₹": "rupee",
}  # fmt: skip
# CLDR's names for these are not the ones in use: "US dollars", "degrees Celsius".
_OTHER_UNITS = {
    "dollar": "dollar us-dollar dolar dolari ដុល្លារ",
    "euro": "euro អឺរ៉ូ",
    "pound": "pound pfund livre lire ផោន",
    "riel": "riel រៀល",
    "percent": "% percent pourcent prozent",
    "degree": "° degree grad degré អង្សា",
    "kilometer": "km kilometre",
    "meter": "metre",
    "centimeter": "cm centimetre",
    "millimeter": "mm",
    "kilogram": "kg kilo",
    "gram": "g",
    "milligram": "mg",
    "liter": "l litre",
    "milliliter": "ml",
    "byte": "kb mb gb tb ko mo go",
    "hertz": "hz khz mhz ghz",
    "person": "people person personen menschen leute personne persoane oameni នាក់",
}
_BEFORE_UNIT = r"\.?[\s\u200b-]?(?:(?:de|of) |d['’])?"  # "20 de ani", "5-year", "3 Mio. Euro"
_SIGN_BEFORE = re.compile(rf"(?<![a-z])(?:us)?({any_of(_SIGNS)})\s?$")
_SIGN_REACH = 7  # the longest match of that, and the character before it
_MONTH_REACH = 16  # A judgement: more than a month's name and a space.


def unit_of(number: Number, text: str, language: str) -> str | None:
    """The unit or the currency that the number counts, by its English name."""
    sign = _SIGN_BEFORE.search(text[max(0, number.start - _SIGN_REACH) : number.start].lower())
    if sign:
        return _SIGNS[sign[1]]
    units, pattern = _units(language)
    match = pattern.match(text, number.scale_end)
    return units.get(match[1].lower()) if match else None


def month_of(number: Number, text: str, language: str) -> int | None:
    """The month that is named beside the number: "May 5", "5th of May", "5. Mai", "៥ ខែឧសភា"."""
    before, after = _month_patterns(language)
    match = after.match(text, number.end) or before.search(text, max(0, number.start - _MONTH_REACH), number.start)
    return month_names(language).get(match[1].lower()) if match else None


@lru_cache(maxsize=256)
def _units(language: str) -> tuple[dict[str, str], re.Pattern[str]]:
    """Units by their names in a language, and a pattern for one of those after a number."""
    units = {}
    for unit in _CLDR_UNITS:
        for count in _PLURAL_SAMPLES:
            written = format_unit(count, unit, "long", locale=locale_of(language))
            name = written.replace(str(count), "").strip().lower().removeprefix("de ")
            if name:
                units[name] = unit
    units |= {name: unit for unit, names in _OTHER_UNITS.items() for name in names.split()}
    units |= _SIGNS | {"per cent": "percent"}
    name_ends = r"(?:(?<![a-z])|(?:(?<=[a-z]{3})(?:en|[ens]))?(?![a-zà-ÿ]))"  # "%", or "Jahren" but not "Grader"
    return units, re.compile(rf"{_BEFORE_UNIT}({any_of(units)}){name_ends}", re.IGNORECASE)


@lru_cache(maxsize=256)
def _month_patterns(language: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """Patterns for a month before a number, and for one after it."""
    month = rf"(?<![a-z])({any_of(month_names(language))})t?(?![a-z])"
    before = rf"{month}\.?,?\s?(?:ឆ្នាំ\s?)?$"
    after = rf"(?:\.|st|nd|rd|th|er)?\s?(?:of |de |ខែ\s?)?{month}"
    return re.compile(before, re.IGNORECASE), re.compile(after, re.IGNORECASE)
