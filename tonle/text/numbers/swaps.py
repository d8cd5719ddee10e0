"""Two numbers that have changed places while the words around them stayed, unlike two clauses that changed places.

There is no dictionary here. The witnesses are what stands beside each number and can be recognised in both languages.
"""

import re
import unicodedata
from collections.abc import Iterator

from tonle.text.numbers.context import month_of, unit_of
from tonle.text.numbers.pairing import Counterparts, Sides
from tonle.text.numbers.readings import Number
from tonle.text.numbers.words import is_known

# Small words before a number, by their meaning. One word may have several.
_LINKS = {
    "from": "from|between|von|vom|ab|zwischen|de|du|entre|de la|între|ពី|ចន្លោះ",
    "to": "to|until|through|bis|bis zum|auf|à|au|la|ទៅ|ដល់|[-–]",
    "and": "and|und|et|și|şi|និង",
    "or": "or|oder|ou|sau|ឬ",
    "of": "of|von|der|sur|des|din|dintre|ចំណោម|/",
    "in": "in|im|jahre?|en|dans|în|anul|ក្នុង|ឆ្នាំ",
    "since": "since|seit|depuis|din|តាំងពី",
    "at": "at|um|à|ora|ម៉ោង",
    "by": "by|um|de|cu",
    "for": "for|für|pour|pentru|សម្រាប់",
    "with": "with|mit|avec|cu|ជាមួយ",
    "than": "than|over|als|über|plus de|moins de|peste|ជាង",
    "about": "about|around|some|etwa|rund|environ|aproximativ|circa|ប្រហែល|ប្រមាណ",
    "not": "not|nicht|pas|non|nu|មិនមែន",
}
_LINK_PATTERNS = {
    meaning: re.compile(rf"(?<![a-zà-ÿ])(?:{words})[\s\u200b$€£]*$", re.IGNORECASE) for meaning, words in _LINKS.items()
}
_WORD_BEFORE = re.compile(r"([^\W\d_]{3,})\W{0,2}$")
_WORD_AFTER = re.compile(r"\W{0,2}([^\W\d_]{3,})")
_STEM_LENGTH = 4  # A judgement: enough to tell that "medals" is "Medaillen". Names and borrowed words are found so.
_REACH = 20  # characters before a number. A judgement: a long word and a space
_YEAR = re.compile(r"(?:1[5-9]|20)\d\d")
_YEAR_BEFORE = re.compile(r"(?:\b(?:the year|im Jahre?|l['’]an(?:née)?|anul)|(?<![\d\s])\s?ឆ្នាំ)\s?$", re.IGNORECASE)
_CALENDAR_YEAR = "calendar year"
_DATE_IN_DIGITS = re.compile(r"(?<!\d)(?:\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|\d\d?/\d\d?)(?!\d)")  # not the range 3-5
_BETWEEN_DAY_AND_YEAR = r"(?:st|nd|rd|th|er|\.)?,?\s?(?:(?:of|de) )?(?:[^\s\d]{3,20}\s?){0,2}?"
_DATE_IN_WORDS = re.compile(rf"\d\d?{_BETWEEN_DAY_AND_YEAR}\d{{4}}|\d{{4}}\D{{1,12}}\d\d?")  # "5th of May, 2027"

# How much a witness counts. Both are judgements.
_SURE = 2  # a unit, a month, a scale or a word's stem
_WEAK = 1  # a small word
# The most by which a place may differ between the two texts, as a share of their lengths, and be the same place.
# On NTREX, 0.2 catches a tenth more of seeded swaps than 0.1 does, and refuses no more human translations.
_SAME_PLACE = 0.2

Witnesses = dict[object, int]


def has_swap(pairs: list[Counterparts], sides: Sides, on_suspicion: bool) -> bool:
    """Whether two numbers have taken each other's places.

    `on_suspicion` also counts those with no witness either way, if each stands just where the other stood.
    """
    if len(pairs) < 2:
        return False
    if _has_moved_role(pairs, sides):
        return True
    for first, second in _exchanged(pairs):
        if _is_one_date(first[0], second[0], sides):
            continue
        evidence = _evidence(first, second, sides)
        if evidence > 0:
            return True
        if evidence == 0 and on_suspicion and _is_in_place(*first, sides) and _is_in_place(*second, sides):
            return True
    return False


def _has_moved_role(pairs: list[Counterparts], sides: Sides) -> bool:
    """Whether one number has lost its unit, or its place as a year, to another. Their order does not matter."""
    lost = set()
    gained = set()
    for number, other in pairs:
        in_source = _role(number, sides.source, sides.source_language)
        in_output = _role(other, sides.output, sides.target_language)
        if not in_source and _YEAR.fullmatch(number.text):
            in_source = _CALENDAR_YEAR
        if in_source != in_output:
            lost.add(in_source)
            gained.add(in_output)
    return any(lost & gained)


def _role(number: Number, text: str, language: str) -> str | None:
    if number.is_time:
        return None  # "17 heures" is no duration
    unit = unit_of(number, text, language)
    if not unit and _YEAR_BEFORE.search(text, max(0, number.start - _REACH), number.start):
        return _CALENDAR_YEAR
    return unit


def _exchanged(pairs: list[Counterparts]) -> Iterator[tuple[Counterparts, Counterparts]]:
    """Each two places in the order of the numbers that hold each other's. A place has a number from each text."""
    in_source = sorted((number for number, _ in pairs), key=lambda number: number.start)
    in_output = sorted(pairs, key=lambda pair: pair[1].start)
    waiting: dict[tuple[str, str], Counterparts] = {}
    for number, (original, other) in zip(in_source, in_output, strict=True):
        if number.text == original.text:
            continue
        earlier = waiting.pop((original.text, number.text), None)
        if earlier:
            yield earlier, (number, other)
        else:
            waiting[number.text, original.text] = (number, other)


def _is_one_date(first: Number, second: Number, sides: Sides) -> bool:
    """Whether the source's two numbers are parts of one date, whose order differs between languages."""
    source = sides.source
    for date in _DATE_IN_DIGITS.finditer(source, max(first.start - _REACH, 0), first.end + _REACH):
        if date.start() <= first.start and second.end <= date.end():
            return True
    if is_known(sides.source_language) and is_known(sides.target_language):  # none of these puts the year first
        return False
    has_month = any(month_of(number, source, sides.source_language) for number in (first, second))
    return has_month and bool(_DATE_IN_WORDS.fullmatch(source, first.start, second.end))


def _evidence(first: Counterparts, second: Counterparts, sides: Sides) -> int:
    """By how much the witnesses say that the words stayed in their places, rather than moved with the numbers."""
    source_first = _witnesses(first[0], sides.source, sides.source_language)
    source_second = _witnesses(second[0], sides.source, sides.source_language)
    output_first = _witnesses(first[1], sides.output, sides.target_language)
    output_second = _witnesses(second[1], sides.output, sides.target_language)
    stayed = _agreement(source_first, output_first) + _agreement(source_second, output_second)
    moved = _agreement(source_first, output_second) + _agreement(source_second, output_first)
    return stayed - moved


def _agreement(one: Witnesses, other: Witnesses) -> int:
    return sum(weight for witness, weight in one.items() if witness in other)


def _witnesses(number: Number, text: str, language: str) -> Witnesses:
    witnesses: Witnesses = {}
    if unit := unit_of(number, text, language):
        witnesses["unit", unit] = _SURE
    if month := month_of(number, text, language):
        witnesses["month", month] = _SURE
    if number.power:
        witnesses["scale", number.power] = _SURE
    before = text[max(0, number.start - _REACH) : number.start]
    if word := _WORD_BEFORE.search(before):
        witnesses["before", _stem(word[1])] = _SURE
    if word := _WORD_AFTER.match(text, max(number.end, number.scale_end)):
        witnesses["after", _stem(word[1])] = _SURE
    for meaning, pattern in _LINK_PATTERNS.items():
        if pattern.search(before):
            witnesses["link", meaning] = _WEAK
    return witnesses


def _stem(word: str) -> str:
    """The start of a word, spelled so that "October" and "Oktober", or "medals" and "médailles", are alike."""
    letters = filter(str.isalpha, unicodedata.normalize("NFD", word[:_STEM_LENGTH].lower()))
    return "".join(letters).replace("k", "c").replace("z", "c")


def _is_in_place(number: Number, other: Number, sides: Sides) -> bool:
    """Whether the two stand about as far into their texts. That says nothing where the order of words is another."""
    if not (is_known(sides.source_language) and is_known(sides.target_language)):
        return False
    return abs(_place(number, sides.source) - _place(other, sides.output)) <= _SAME_PLACE


def _place(number: Number, text: str) -> float:
    return number.start / max(len(text) - (number.end - number.start), 1)
