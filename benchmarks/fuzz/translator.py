"""The worst that a format must bear from the pipeline: its tags in another order, among signs of every syntax."""

import random

from tonle.text.units.builder import Enclosed, nest
from tonle.text.units.unit import Tag, Unit, merge

_ADDITIONS = [
    "<",
    ">",
    "&",
    "&amp;",
    '"',
    "'",
    "\\",
    "]]>",
    "-->",
    ",",
    ";",
    "|",
    "*",
    "#",
    "= ",
    ": ",
    " ",
    "ផ្ទះ",
    "😀",
]


def scramble(unit: Unit, chance: random.Random) -> Unit:
    """A translation that has each of the unit's tags once, and well nested."""
    if chance.random() < 0.1:
        return unit
    scrambled: Unit = []
    pending = _shuffled(nest(unit), chance)  # a stack, since pairs may nest deeper than Python recurses
    while pending:
        part = pending.pop()
        if isinstance(part, Enclosed):
            pending += [part.closing, *_shuffled(part.content, chance), part.opening]
        else:
            scrambled.append(part)
    return merge(scrambled)


def _shuffled(parts: list[str | Tag | Enclosed], chance: random.Random) -> list[str | Tag | Enclosed]:
    """One level's parts with their text changed, last first. At times they are in any order."""
    changed = [_reword(part, chance) if isinstance(part, str) else part for part in reversed(parts)]
    if chance.random() < 0.5:
        chance.shuffle(changed)
    return changed


def _reword(text: str, chance: random.Random) -> str:
    match chance.randrange(5):
        case 0:
            return chance.choice(_ADDITIONS) + text
        case 1:
            return text + chance.choice(_ADDITIONS)
        case 2 if text.isprintable():  # line breaks and tabs always come back
            return chance.choice(["ផ្ទះ", "A"])
        case _:
            return text.upper()
