"""Writes a quantity with the target's separators: to a German reader, 3,500 is three and a half.

Versions, sections and times only look like quantities, and keep the separators that they have.
"""

import re
from decimal import Decimal

from tonle.text.edits import Edit
from tonle.text.numbers.context import unit_of
from tonle.text.numbers.digits import locale_of
from tonle.text.numbers.pairing import Counterparts, Sides
from tonle.text.numbers.readings import AMBIGUOUS, CURRENCY_SIGNS, Number, separators, split_quantity

_ONE_POINT = re.compile(r"\d+\.\d+")  # only this form may be a quantity as well as a label
_ADDRESS = re.compile(r"(?:(?:1\d\d|2[0-5]\d|[1-9]\d?)\.){3}(?:1\d\d|2[0-5]\d)")  # in German it could be billions
_CODE_BEFORE = re.compile(r"(?<=[A-Za-z_])|(?<=[A-Za-z][-./])")  # v1.2, python-3.12, HTTP/1.1
_CODE_AFTER = re.compile(r"\.[a-z*]\b|\.\*|\([a-z\d]{1,4}\)|-(?:alpha|beta|rc|dev)")  # 2.10.x, 4.2(a), 1.0-beta
_MAYBE_LIST = re.compile(r"(\d+),(\d+)")
_WHOLE_IN_KHMER = ("dollar", "riel", "person")  # Khmer has either convention, but hardly three decimals for these
_GROUP_STARTS = re.compile(r"(?<=\d)(?=(?:\d{3})+$)")
_SOFTWARE = r"versions?|versiunea|releases?|builds?|firmware|កំណែ"
_PARTS = (
    r"(?:sub)?sections?|chapters?|articles?|paragraphs?|clauses?|tables?|figures?|items?|steps?|rules?|annex|appendix"
    r"|exercises?|questions?|lessons?|theorem|lemma|equation|indicators?|outputs?|outcomes?|objectives?|activity"
    r"|abschnitt|kapitel|artikel|absatz|ziffer|tabelle|abbildung|chapitre|paragraphe|tableau"
    r"|sec[țţ]iunea|capitolul|articolul|tabelul|figura|ផ្នែក|ជំពូក|មាត្រា|តារាង|ចំណុច"
)
_SHORT_LABELS = r"v|ver|rev|sec|ch|art|para|fig|eq|no|nr|abs|abb|kap"
_LIST_JOINER = r",?\s?(?:(?:and|or|to|through|und|oder|bis|et|ou|à|[-–])\s?)?"
_EARLIER_IN_LIST = rf"(?:[\d.]++{_LIST_JOINER}){{0,8}}+"  # the "3.1, 3.2 and " before 4.1
_LABEL_BEFORE = re.compile(  # "version ", "Fig. ", "§", "sections 3.1 and "
    rf"(?:(?<![a-z])(?:{_SOFTWARE}|{_PARTS}|(?:{_SHORT_LABELS})\.?)|[§#¶])(?:ទី)?:?\s?{_EARLIER_IN_LIST}$", re.IGNORECASE
)
_NAME_BEFORE = re.compile(rf"(?<![\w'’])(?P<name>[a-z]*[A-Z][A-Za-z+]*)[ -]{_EARLIER_IN_LIST}$")  # "Python ", "iOS "
# Words that have a capital only because they start a sentence.
_NO_NAME = re.compile(
    r"A|An|The|About|Around|Only|Just|Some|Nearly|Almost|Over|Under|Approximately|Roughly|Another|Between|From|With"
    r"|Add|Use|Take|Enter|Multiply|Divide|Subtract|Magnitude|Average|Mean|Total|Rated|Score|GPA|BMI|pH"
)
_WORD_BEFORE = re.compile(rf"(?<![\w'’])(?P<word>[a-z]++) {_EARLIER_IN_LIST}$")  # "python ", "ubuntu 20.04 and "
# Words that a quantity follows. After any other, a number with no unit may be a version: "python 3.10".
_BEFORE_QUANTITY = re.compile(
    r"is|are|was|were|be|been|ha(?:s|d|ve)|of|to|by|at|than|as|and|or|for|in|on|per|plus|minus|times|below|above|up|down"
    r"|exactly|costs?|equals?|gets?|got|gives?|weighs?|measures?|[a-z]+(?:ed|ing)|versus|vs"
    r"|rose|fell|grew|(?:rise|fall|grow|drop|gain|lose|increase|decrease)s?"
    r"|price|value|rate|ratio|factor|grade|weight|height|length|width|sum|amount|median|index"
)
_ABOUT_LABELS = re.compile(
    rf"\b(?:{_SOFTWARE}|(?:up|down)grad|updat|install|deprecat|compatib|(?:date|pin|password|coordinates)\b)",
    re.IGNORECASE,
)
_TUPLE = re.compile(r"[(\[] ?-?\d++(?:\.\d++)?(?:, ?-?\d++(?:\.\d++)?)++ ?[)\]]")  # (1.5, 2.5)
_COORDINATES = re.compile(r"\d\.\d{4,}+, ?-?\d{1,3}\.\d{4}")  # 11.5564, 104.9282
_QUOTED = re.compile(r"""["“']\d++\.\d++["”']""")  # what is to be typed, or is shown
_EVEN_GROUPS = re.compile(r"\d{3}(?:,\d{3})++")  # after the next pattern, a list: rooms 101,102
_LISTED_BEFORE = re.compile(r"\b(?:page|room|line|id|port|item|question|article|section)s (?:are )?$", re.I)
_AMBIGUOUS_DECIMALS = 3  # as many as a group of thousands has, so that 2.125 must not keep its point
_CLOCK = re.compile(r"(?:[01]?\d|2[0-4])\.[0-5]\d")
_ABOUT_TIME = re.compile(
    r"(?<![a-z])(?:until|till|uhr|o.clock|[ap]\.?m|GMT|BST|CET|UTC|(?:mon|tues|wednes|thurs|fri|satur|sun)day"
    r"|morning|afternoon|evening|tonight)\b",
    re.IGNORECASE,
)
_HEADING_AFTER = re.compile(r"\.?\)?\s+[A-Z]")  # "2.1 FAQ"
_TITLE_AFTER = re.compile(r"\s[A-Z][a-z]")  # a word with a capital, which outside German is no unit
_REACH = 60  # characters around a number. A judgement: a label and a short list of numbers


def for_target(number: Number, source: str, source_language: str, target_language: str) -> str:
    """A number of the source, as the target language writes it."""
    as_it_is = source[number.start : number.end]
    if as_it_is.isdigit() or not _has_conventions(target_language):
        return as_it_is
    quantity = _quantity(number, source, source_language)
    if not quantity or _is_written_in(number.text, quantity, target_language):
        return as_it_is
    return _write(*quantity, target_language)


def repair_separators(pairs: list[Counterparts], sides: Sides) -> list[Edit]:
    """Edits for quantities that have another language's separators, and for labels that were taken for quantities."""
    source, _, source_language, target_language = sides
    if not _has_conventions(target_language):
        return []
    edits = []
    for number, other in pairs:
        if other.text.isdigit() or not other.text or number.digits != other.digits:
            continue
        quantity = _quantity(number, source, source_language)
        if quantity and not _is_written_in(other.text, quantity, target_language):
            edits.append(Edit(other.start, other.end, _write(*quantity, target_language)))
        elif "," in other.text and _is_label(number, source, source_language):
            edits.append(Edit(other.start, other.end, number.text))
    return edits


def write_amount(amount: Decimal, language: str) -> str:
    whole, _, fraction = f"{amount:f}".partition(".")
    return _write(_GROUP_STARTS.split(whole), fraction.rstrip("0"), language)


def _has_conventions(language: str) -> bool:
    return locale_of(language).language != "root"


def _write(groups: list[str], fraction: str, language: str) -> str:
    group_separator, decimal_separator = separators(language)
    if len(groups) > 1:
        groups = _GROUP_STARTS.split("".join(groups))  # India's 12,04,000 has other groups
    whole = group_separator.join(groups)
    return whole + decimal_separator + fraction if fraction else whole


def _is_written_in(text: str, quantity: tuple[list[str], str], language: str) -> bool:
    """Whether the text is the quantity in the language's own way. Groups may always be parted by spaces."""
    groups, fraction = quantity
    if language == "km":  # Khmer is written in either way, so only its readers' likeliest reading counts
        reading = split_quantity(text, language)
        return reading is not None and reading[1] == fraction
    group_separator, decimal_separator = separators(language)
    whole, _, written_fraction = text.partition(decimal_separator)
    return written_fraction == fraction and whole.replace(group_separator, "").replace(" ", "") == "".join(groups)


def _quantity(number: Number, text: str, language: str) -> tuple[list[str], str] | None:
    """The number's groups and its fraction, if it is a quantity and its value is certain."""
    quantity = split_quantity(number.text, language)
    if not quantity or _ADDRESS.fullmatch(number.text):
        return None
    if AMBIGUOUS.fullmatch(number.text):
        unit = None if number.power else unit_of(number, text, language)
        _, fraction = quantity
        if language == "km" and unit in _WHOLE_IN_KHMER:
            return re.split("[.,]", number.text), ""
        if language == "km" and (number.power or unit == "percent" or fraction):
            return None
        if unit == "person" and fraction:  # an average, or thousands in another language's way
            return None
    if not _is_written_in(number.text, quantity, language):
        return None
    if _is_label(number, text, language) or _may_be_label(number, text, language):
        return None
    return quantity


def _is_measure(number: Number, text: str, language: str) -> bool:
    if language != "de" and _TITLE_AFTER.match(text, number.end):  # "2.1 People and places"
        return bool(number.power) or text.endswith(CURRENCY_SIGNS, 0, number.start)
    return bool(number.power or unit_of(number, text, language))


def _is_label(number: Number, text: str, language: str) -> bool:
    """Whether the number is surely a version, a section or a time."""
    if not _ONE_POINT.fullmatch(number.text) or _is_measure(number, text, language):
        return False
    if _CODE_BEFORE.match(text, number.start) or _CODE_AFTER.match(text, number.end):
        return True
    start = max(0, number.start - _REACH)
    if _LABEL_BEFORE.search(text, start, number.start):
        return True
    if number.is_time and _ABOUT_TIME.search(text, start, number.end + _REACH):
        return True
    _, decimal_separator = separators(language)
    name = _NAME_BEFORE.search(text, start, number.start)
    return decimal_separator == "." and name is not None and not _NO_NAME.fullmatch(name["name"])


def _may_be_label(number: Number, text: str, language: str) -> bool:
    """Whether the words nearby leave it open what the number is. It then stays as the model wrote it."""
    if _is_measure(number, text, language):
        return False
    if language == "km" and (pair := _MAYBE_LIST.fullmatch(number.text)):
        return int(pair[2]) == int(pair[1]) + 1  # pages 1,2
    start = max(0, number.start - _REACH)
    if not _ONE_POINT.fullmatch(number.text):
        return bool(_EVEN_GROUPS.fullmatch(number.text) and _LISTED_BEFORE.search(text, start, number.start))
    nearby = text[start : number.end + _REACH]
    if number.is_time or _ABOUT_LABELS.search(nearby):  # "at 5.30" may be a time or a price
        return True
    if _is_notation(number, text) or _follows_a_name(number, text):
        return True
    if _CLOCK.fullmatch(number.text) and _ABOUT_TIME.search(nearby):
        return True
    return number.start == 0 and bool(_HEADING_AFTER.match(text, number.end))


def _is_notation(number: Number, text: str) -> bool:
    """Whether the number is quoted, or is in a tuple or coordinates, whose commas would be confused with its own."""
    for notation in (_TUPLE, _COORDINATES, _QUOTED):
        for match in notation.finditer(text, max(0, number.start - _REACH), number.end + _REACH):
            if match.start() < number.end and number.start < match.end():
                return True
    return False


def _follows_a_name(number: Number, text: str) -> bool:
    """Whether the word before the number may be a product's name, or its article: "python 3.10", "the 802.11"."""
    _, _, fraction = number.text.partition(".")
    before = _WORD_BEFORE.search(text, max(0, number.start - _REACH), number.start)
    if not before or len(fraction) == _AMBIGUOUS_DECIMALS:
        return False
    word = before["word"]
    return word == "the" or not (_BEFORE_QUANTITY.fullmatch(word) or _NO_NAME.fullmatch(word.capitalize()))
