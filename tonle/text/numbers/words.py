"""Numbers that are spelled out: "twenty-one", "sechsjährig", "ពីរម៉ឺន"."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from tonle.text.numbers.digits import locale_of

# In order, the words for 0 to 19 and for 20 to 90. A slash parts the forms of one word.
_COUNTING = {
    "en": "zero/nil/none one/first/once/single two/second/both/twice/double/pair/couple three/third/triple"
    " four/quarter five/fifth six seven eight/eighth nine/ninth ten/decade eleven twelve/twelfth/dozen/noon/midnight"
    " thirteen fourteen/fortnight fifteen sixteen seventeen eighteen nineteen twenty/twentie thirty/thirtie"
    " forty/fortie fifty/fiftie/half sixty/sixtie seventy/seventie eighty/eightie ninety/ninetie",
    "de": "null ein/eins/erst zwei/beide/doppel drei/dritt vier fünf sechs sieben/siebt acht neun zehn/jahrzehnt elf"
    " zwölf/dutzend/mittag/mitternacht dreizehn vierzehn fünfzehn sechzehn siebzehn achtzehn neunzehn"
    " zwanzig dreißig/dreissig vierzig fünfzig/hälfte sechzig siebzig achtzig neunzig",
    "fr": "zéro un/premier/première deux/second/double trois quatre/quatr/quart cinq/cinqu six sept huit neuf/neuv"
    " dix/dizaine/décennie onz douz/midi/minuit treiz quatorz quinz seiz dix-sept dix-huit dix-neuf"
    " vingt trent quarant cinquant/moitié soixant septant quatre-vingt nonant",
    "ro": "zero un/unu/una/o/prim/întâi doi/două/doua/ambii/ambele trei patru/sfert cinci șase șapte opt nouă/noua"
    " zece/deceniu unsprezece doisprezece/douăsprezece/duzină treisprezece paisprezece cincisprezece șaisprezece"
    " șaptesprezece optsprezece nouăsprezece douăzeci treizeci patruzeci cincizeci/jumătate șaizeci șaptezeci"
    " optzeci nouăzeci",
    "km": "សូន្យ មួយ/ដំបូង ពីរ បី បួន ប្រាំ ប្រាំមួយ ប្រាំពីរ ប្រាំបី ប្រាំបួន ដប់/ទសវត្ស ដប់មួយ ដប់ពីរ/មួយឡូ ដប់បី ដប់បួន"
    " ដប់ប្រាំ ដប់ប្រាំមួយ ដប់ប្រាំពីរ ដប់ប្រាំបី ដប់ប្រាំបួន ម្ភៃ សាមសិប សែសិប ហាសិប/ពាក់កណ្តាល/ពាក់កណ្ដាល ហុកសិប ចិតសិប"
    " ប៉ែតសិប កៅសិប",
}
_COUNTING_VALUES = [*range(20), *range(20, 100, 10)]
# The power of ten that each word or abbreviation stands for.
_SCALES = {
    "en": {"hundred": 2, "thousand": 3, "lakh": 5, "million": 6, "crore": 7, "billion": 9, "trillion": 12},
    "de": {"hundert": 2, "tausend": 3, "million": 6, "milliarde": 9, "billion": 12},
    "fr": {"cent": 2, "mille": 3, "millier": 3, "million": 6, "milliard": 9, "billion": 12},
    "ro": {"sută/sute": 2, "mie/mii": 3, "milion/milioane": 6, "miliard": 9, "trilion/trilioane": 12},
    "km": {"រយ": 2, "ពាន់": 3, "ម៉ឺន/មុឺន": 4, "សែន": 5, "លាន": 6, "កោដិ": 7, "ប៊ីលាន": 9, "ទ្រីលាន": 12},
}
_ABBREVIATIONS = {
    "k": 3, "tsd": 3, "m": 6, "mn": 6, "mio": 6, "mil": 6, "mill": 6, "mln": 6,
    "b": 9, "bn": 9, "bln": 9, "mrd": 9, "mld": 9, "md": 9, "mds": 9, "tn": 12, "trn": 12, "bio": 12,
}  # fmt: skip
# These may be something else: 5m in metres, flat 5b, 50 cents, French "milles" for miles.
_DOUBTFUL_SCALE = re.compile(r"\W?(?:k|m|b|mill?|md|tn|bio|cents?|milles)", re.IGNORECASE)
FRACTION_WORD = re.compile(
    r"half|quarter|halb|hälfte|viertel|demi|moitié|quart|jumătate|sfert|កន្លះ|ពាក់កណ្[តដ]ាល", re.IGNORECASE
)
# What may follow the last word of a number, so that "tenant" and "Achtung" hold none.
_ENDINGS = {
    "en": r"(?:th|fold)?s?\b",
    "de": r"(?!ung|e[nt]\b(?<=achte.))",
    "fr": r"(?:e|ième|aine)?s?\b",
    "ro": r"(?:a|e|ii|ul|ele|u?lea)?\b",
    "km": r"(?![\u17b6-\u17d3])",
}
# Khmer has no spaces, and these common words have a number inside.
_LOOKALIKES = "ជាមួយ|ទោះបី|បីដូច|មួយចំនួន|ភាគរយ|រយៈ|ពាន់ធ|ពីរ(?:ដ្ឋ|បៀប|បស់|យៈ)|\u17d2."
# What may stand between the words of one number: "twenty-one", "hundred and one", "einundzwanzig".
_JOINER = r"[ \u00a0\u200b-]?(?:(?:and|und|et|și|de)[ -]?)?"
# Centuries, kings and wars, as in XIXe and "al II-lea". A lone I is a word.
_ROMAN = re.compile(r"\b(?=[IVX]{2}|[VX])(X{0,3})(IX|IV|V?I{0,3})(?:e|ème)?\b")
_ROMAN_UNITS = ["", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX"]
_COMMAS_FOR_CEDILLAS = str.maketrans("şţ", "șț")  # Romanian is typed with either


class _NumberWords(NamedTuple):
    values: dict[str, int]
    word: re.Pattern[str]  # any one of those words
    run: re.Pattern[str]  # several in a row. Its group is empty where a lookalike matched.


class Scale(NamedTuple):
    """The words after a number that multiply it, such as "million"."""

    power: int  # of ten
    end: int
    is_doubtful: bool


def is_known(language: str) -> bool:
    """Whether the language's number words can be read."""
    return language in _COUNTING


@lru_cache(maxsize=256)
def scales(language: str) -> dict[str, int]:
    """The power of ten that each word stands for. CLDR has the main ones for any language."""
    if language in _SCALES:
        return {word: power for words, power in _SCALES[language].items() for word in words.split("/")}
    powers = {}
    for formats in locale_of(language).compact_decimal_formats.get("long", {}).values():
        for magnitude, number_format in formats.items():  # such as "10000" and "00 thousand"
            zeros = number_format.pattern.count("0")
            word = number_format.pattern.strip("0 \u00a0").lower()
            if zeros and word:
                powers[word] = len(magnitude) - zeros
    return powers


def any_of(words: Iterable[str]) -> str:
    """A pattern for any of the words, longest first. With no words it matches nothing."""
    return "|".join(map(re.escape, sorted(words, key=len, reverse=True))) or "(?!)"


@lru_cache(maxsize=256)
def _scale_pattern(language: str) -> re.Pattern[str]:
    word = (
        rf"(?:[ \u00a0\u202f\u200b-]?(?:de )?({any_of(scales(language))})(?:en|e|s|n)?)"  # " Millionen", " de milioane"
    )
    in_words = rf"{word}{word}?(?![a-zៈ])"  # " hundred thousand"
    abbreviated = rf"\s?(?P<abbreviation>{any_of(_ABBREVIATIONS)})\b"  # "bn"
    return re.compile(f"{in_words}|{abbreviated}", re.IGNORECASE)


def scale_at(text: str, position: int, language: str) -> Scale:
    """The scale of the number that ends at the position. Its power is 0 if it has none."""
    match = _scale_pattern(language).match(text, position)
    if not match:
        return Scale(0, position, False)
    powers = _ABBREVIATIONS if match["abbreviation"] else scales(language)
    power = sum(powers.get(word.lower(), 0) for word in match.groups() if word)
    return Scale(power, match.end(), bool(_DOUBTFUL_SCALE.fullmatch(match[0])))


@lru_cache(maxsize=8)
def _number_words(language: str) -> _NumberWords:
    counting = zip(_COUNTING[language].split(), _COUNTING_VALUES, strict=True)
    values = {word: value for forms, value in counting for word in forms.split("/")}
    values |= {word: 10**power for word, power in scales(language).items()}
    word = any_of(values)
    start = f"{_LOOKALIKES}|" if language == "km" else r"\b"
    further_word = rf"(?:e|en|s)?{_JOINER}(?:{word})"
    run = rf"{start}((?:{word})(?:{further_word}){{0,12}}){_ENDINGS[language]}"
    return _NumberWords(values, re.compile(word), re.compile(run))


def spelled_numbers(text: str, language: str) -> list[int]:
    """The values that are spelled out: first those in Roman numerals, and then those in words, in their order."""
    found = [10 * len(tens) + _ROMAN_UNITS.index(units) for tens, units in _ROMAN.findall(text)]
    if not is_known(language):
        return found
    lexicon = _number_words(language)
    runs = lexicon.run.findall(text.lower().translate(_COMMAS_FOR_CEDILLAS))
    for run in filter(None, runs):
        values = [lexicon.values[word] for word in lexicon.word.findall(run)]
        found += _add_up(values, language)
    return found


def _add_up(values: list[int], language: str) -> list[int]:
    """The numbers that a run of words makes: 2, 100, 20 and 1 make 221, while 2 and 3 stay two numbers."""
    numbers = []
    terms: list[int] = []  # of the current number, largest first
    for value in values:
        if value >= 100:  # a scale word multiplies the smaller terms before it
            multiplier = sum(term for term in terms if term < value) or 1
            terms = [term for term in terms if term >= value]
            terms.append(multiplier * value)
        elif not terms or _continues(sum(terms) % 100, value, language):
            terms.append(value)
        else:
            numbers.append(sum(terms))
            terms = [value]
    numbers.append(sum(terms))
    return numbers


def _continues(before: int, value: int, language: str) -> bool:
    """Whether a word adds to the tens and units before it, as in "twenty-one" but not in "two and three"."""
    if before == 0:
        return True
    if language == "de":  # einundzwanzig
        return before < 10 < value
    if before % 10:
        return False
    if language == "fr" and before >= 60:  # soixante-douze
        return value < 20
    return value < 10


def named_months(text: str, language: str) -> Counter[int]:
    """How often each month, from 1 to 12, is named in full or in short."""
    months = month_names(language)
    return Counter(months[name] for name in _month_pattern(language).findall(text.lower()))


@lru_cache(maxsize=256)
def month_names(language: str) -> dict[str, int]:
    """Each month's number, by its full and short names in lower case."""
    names = locale_of(language).months
    return {
        name.lower().rstrip("."): month
        for context in ("format", "stand-alone")
        for width in ("wide", "abbreviated")
        for month, name in names[context][width].items()
    }


@lru_cache(maxsize=256)
def _month_pattern(language: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])({any_of(month_names(language))})t?(?![a-z])")  # the t of "Sept"
