"""What Office needs to be told about a language, and a way to tell it in the order that its schemas demand."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from babel.core import get_global

from tonle.documents.io.archive import Element
from tonle.documents.office.runs import child, name_of
from tonle.text.scripts import script_of

# Complex scripts have a font, size and weight of their own. These faces come with Windows or Office.
_FONTS = {"Khmr": "Khmer UI", "Thai": "Leelawadee UI", "Laoo": "Lao UI", "Mymr": "Myanmar Text", "Thaa": "MV Boli"}
_FONTS |= {"Arab": "Arial", "Aran": "Arial", "Hebr": "Arial", "Tibt": "Microsoft Himalaya"}
_FONTS |= dict.fromkeys(["Deva", "Beng", "Guru", "Gujr", "Orya", "Taml", "Telu", "Knda", "Mlym", "Sinh"], "Nirmala UI")


class Writing(NamedTuple):
    tag: str  # such as km-KH
    font: str | None  # for a complex script only
    right_to_left: bool
    east_asian: bool


@lru_cache(maxsize=256)
def writing_of(language: str) -> Writing:
    base, *subtags = language.replace("_", "-").lower().split("-")
    script, likely = script_of(language), get_global("likely_subtags")
    usual = str(likely.get(f"{base}_{script}") or likely.get(base, "")).split("_")[2:]
    regions = [subtag.upper() for subtag in subtags if len(subtag) == 2] or usual
    return Writing(
        "-".join([base, *regions[:1]]),
        _FONTS.get(script),
        script in ("Arab", "Aran", "Hebr", "Thaa"),
        script in ("Hans", "Hant", "Jpan", "Kore"),
    )


def ensure(parent: Element, name: str, order: Sequence[str] = ()) -> Element:
    """The child of that name. A new one goes after those that precede it in `order`, or first."""
    if (found := child(parent, name)) is None:
        found = parent.makeelement(parent.tag.removesuffix(name_of(parent)) + name)
        earlier = order[: order.index(name)] if order else ()
        parent.insert(max((i + 1 for i, each in enumerate(parent) if name_of(each) in earlier), default=0), found)
    return found
