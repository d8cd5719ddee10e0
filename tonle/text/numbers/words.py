"""Numbers that are spelled out: "twenty-one", "sechsjährig", "ពីរម៉ឺន"."""

import re
from collections import Counter
from functools import lru_cache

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
_SCALES = {
    "en": {"hundred": 2, "thousand": 3, "lakh": 5, "million": 6, "crore": 7, "billion": 9, "trillion": 12},
    "de": {"hundert": 2, "tausend": 3, "million": 6, "milliarde": 9, "billion": 12},
    "fr": {"cent": 2, "mille": 3, "millier": 3, "million": 6, "milliard": 9, "billion": 12},
    "ro": {"sută/sute": 2, "mie/mii": 3, "milion/milioane": 6, "miliard": 9, "trilion/trilioane": 12},
    "km": {"រយ": 2, "ពាន់": 3, "ម៉ឺន/មុឺន": 4, "សែន": 5, "លាន": 6, "កោដិ": 7, "ប៊ីលាន": 9, "ទ្រីលាន": 12},
}
_ABBREVIATIONS = {"k": 3, "tsd": 3, "m": 6, "mn": 6, "mio": 6, "mil": 6, "b": 9, "bn": 9, "mrd": 9, "md": 9, "tn": 12}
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
_JOINER = r"[ \u00a0\u200b-]?(?:(?:and|und|et|și|de)[ -]?)?"
# Centuries, kings and wars, as in XIXe and "al II-lea". A lone I is a word.
_ROMAN = re.compile(r"\b(?=[IVX]{2}|[VX])(X{0,3})(IX|IV|V?I{0,3})(?:e|ème)?\b")
_ROMAN_UNITS = ["", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX"]
_PLAIN = str.maketrans("şţ", "șț")


def is_known(language: str) -> bool:
    return language in _COUNTING


@lru_cache(maxsize=256)
def scales(language: str) -> dict[str, int]:
    """The power of ten that each word stands for. CLDR has the main ones for any language."""
    if language in _SCALES:
        return {word: power for words, power in _SCALES[language].items() for word in words.split("/")}
    return {
        word: len(size) - form.pattern.count("0")
        for forms in locale_of(language).compact_decimal_formats.get("long", {}).values()
        for size, form in forms.items()
        if "0" in form.pattern and (word := form.pattern.strip("0 \u00a0").lower())
    }


def _any_of(words: dict[str, int]) -> str:
    return "|".join(map(re.escape, sorted(words, key=len, reverse=True))) or "(?!)"


@lru_cache(maxsize=256)
def _scale_pattern(language: str) -> re.Pattern[str]:
    word = rf"(?:[ \u00a0\u200b]?(?:de )?({_any_of(scales(language))})(?:en|e|s|n)?)"
    return re.compile(rf"{word}{word}?(?![a-zៈ])|\s?({_any_of(_ABBREVIATIONS)})\b", re.IGNORECASE)


def scale_at(text: str, position: int, language: str) -> tuple[int, int]:
    """The power of ten that the words after a number multiply it by, and where they end."""
    if not (match := _scale_pattern(language).match(text, position)):
        return 0, position
    powers = _ABBREVIATIONS if match[3] else scales(language)
    return sum(powers.get(word.lower(), 0) for word in match.groups() if word), match.end()


@lru_cache(maxsize=8)
def _lexicon(language: str) -> tuple[dict[str, int], re.Pattern[str], re.Pattern[str]]:
    counting = zip(_COUNTING[language].split(), [*range(20), *range(20, 100, 10)], strict=True)
    values = {word: value for words, value in counting for word in words.split("/")}
    values |= {word: 10**power for word, power in scales(language).items()}
    word, start = _any_of(values), f"{_LOOKALIKES}|" if language == "km" else r"\b"
    run = rf"{start}((?:{word})(?:(?:e|en|s)?{_JOINER}(?:{word})){{0,12}}){_ENDINGS[language]}"
    return values, re.compile(word), re.compile(run)


def spelled_numbers(text: str, language: str) -> Counter[int]:
    """How often each value is spelled out."""
    found = Counter(10 * len(tens) + _ROMAN_UNITS.index(units) for tens, units in _ROMAN.findall(text))
    if not is_known(language):
        return found
    values, words, runs = _lexicon(language)
    for run in filter(None, runs.findall(text.lower().translate(_PLAIN))):
        terms: list[int] = []  # of a sum, largest first
        for value in map(values.__getitem__, words.findall(run)):
            if value >= 100:
                smaller = [term for term in terms if term < value]
                terms = [*(term for term in terms if term >= value), (sum(smaller) or 1) * value]
            elif not terms or _continues(sum(terms) % 100, value, language):
                terms.append(value)
            else:
                found[sum(terms)] += 1
                terms = [value]
        found[sum(terms)] += 1
    return found


def _continues(before: int, value: int, language: str) -> bool:
    """Twenty-one is one number, as are einundzwanzig and soixante-douze. "Two and three" is not."""
    if language == "de":
        return before == 0 or before < 10 < value
    return before == 0 or (before % 10 == 0 and value < (20 if language == "fr" and before >= 60 else 10))


def named_months(text: str, language: str) -> Counter[int]:
    text, names = text.lower(), locale_of(language).months["format"]
    forms = {
        month: {names[width][month].lower().rstrip(".") for width in ("wide", "abbreviated")} for month in range(1, 13)
    }
    return Counter({month: max(map(text.count, words)) for month, words in forms.items()})
