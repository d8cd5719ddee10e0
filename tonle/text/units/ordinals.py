"""Ordinals with a raised ending, as in 2<sup>nd</sup>.

The ending is grammar, not a word: German has none (2.), and French another (2e). So the model reads "2nd" with no tags,
and the pair goes around whatever ending the translation gives that number, or else around nothing.
"""

import re
import unicodedata
from collections import defaultdict, deque

from tonle.text.units.unit import Tag, Translate, Unit, merge

# Those of English, French, Spanish, Portuguese, Italian, Dutch and Romanian.
_ENDING = r"(?:st|nd|rd|th|ers?|[èe]?res?|nde|[èe]mes?|es?|ste|de|[oaºª]|lea)"
_ENDING_ALONE = re.compile(rf"{_ENDING}\W*", re.IGNORECASE)  # the space after it is often raised too
_LAST_NUMBER = re.compile(r"\d{1,9}\Z")
_NUMBER = re.compile(rf"(?P<digits>\d+)(?:(?P<ending>{_ENDING})\b)?", re.IGNORECASE)
_RAISED_LETTERS = re.compile(r"(?<=\d)(?:ˢᵗ|ⁿᵈ|ʳᵈ|ᵗʰ|ᵉʳ|ʳᵉ|ᵉ)")
_LONGEST_NUMBER = 9  # digits, as in _LAST_NUMBER


def has_raised_letters(text: str) -> bool:
    """Whether an ordinal's ending is written in Unicode's small letters, as in 2ⁿᵈ."""
    return not text.isascii() and _RAISED_LETTERS.search(text) is not None


def with_ordinals(translate: Translate) -> Translate:
    """Wrap `translate` so that it is given each ordinal as one plain word."""

    def translate_unit(unit: Unit, where: str) -> Unit:
        if len(unit) == 1 and not (isinstance(unit[0], str) and has_raised_letters(unit[0])):
            return translate(unit, where)
        pairs = _find_pairs(unit)
        ids = {pair_id for pair_id, _ in pairs}
        source = merge(_lowered(part) for part in unit if isinstance(part, str) or part.id not in ids)
        if not pairs and source == merge(unit):
            return translate(unit, where)
        translation = merge(translate(list(source), where))
        return unit if translation == source else _put_back(translation, pairs)

    return translate_unit


def _lowered(part: str | Tag) -> str | Tag:
    if isinstance(part, Tag) or part.isascii():
        return part
    return _RAISED_LETTERS.sub(lambda letters: unicodedata.normalize("NFKC", letters[0]), part)


def _find_pairs(unit: Unit) -> list[tuple[int, str]]:
    """The id of each pair that holds only an ordinal's ending, with the number before it."""
    pairs = []
    text_before = ""
    for index, part in enumerate(unit):
        if isinstance(part, str):
            text_before = part
        elif part.kind in ("object", "break"):
            text_before = ""
        elif part.kind == "open" and unit[index + 2 : index + 3] == [Tag("close", part.id)]:
            inside = unit[index + 1]
            number = _LAST_NUMBER.search(text_before[-_LONGEST_NUMBER:])
            if number and isinstance(inside, str) and _ENDING_ALONE.fullmatch(inside):
                pairs.append((part.id, number[0]))
    return pairs


def _put_back(translation: Unit, pairs: list[tuple[int, str]]) -> Unit:
    """Put each pair around the ending of its number. One whose number has none, or is spelled out, is left empty."""
    waiting: defaultdict[str, deque[int]] = defaultdict(deque)
    for pair_id, number in pairs:
        waiting[number].append(pair_id)
    parts: Unit = []
    for part in translation:
        if isinstance(part, Tag):
            parts.append(part)
            continue
        position = 0
        for match in _NUMBER.finditer(part):
            if match["ending"] and waiting[match["digits"]]:
                pair_id = waiting[match["digits"]].popleft()
                parts.append(part[position : match.end("digits")])
                parts += (Tag("open", pair_id), match["ending"], Tag("close", pair_id))
                position = match.end()
        parts.append(part[position:])
    for ids in waiting.values():
        for pair_id in ids:
            parts += (Tag("open", pair_id), Tag("close", pair_id))
    return merge(parts)
