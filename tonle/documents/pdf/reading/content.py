"""Content streams as they were read, so that what they draw can be found again and taken out."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pikepdf

from tonle.documents.pdf.geometry import Matrix
from tonle.documents.pdf.typesetting.model import Colour


def dictionary_at(owner: Any, key: str) -> Any:
    """The dictionary under a key, or an empty one if there is none or something else."""
    value = owner.get(key)
    return value if isinstance(value, pikepdf.Dictionary) else pikepdf.Dictionary()


def text_of_string(value: Any) -> str:
    """What a string says. Anything else, or a damaged one, says nothing."""
    with suppress(UnicodeError):
        return str(value).replace("\0", "") if isinstance(value, pikepdf.String) else ""
    return ""


@dataclass(slots=True, eq=False)
class Content:
    """A page's operators, or those of one use of a form XObject."""

    instructions: list[Any]
    resources: Any
    form: Any = None
    edited_form: Any = None  # the copy that takes its place
    forms: dict[int, "Content"] = field(default_factory=dict)  # by the index of the Do that draws each
    unclosed: list[bytes] = field(default_factory=list)  # the operators that would end what it leaves open
    stray: set[int] = field(default_factory=set)  # the indexes of each Q that has no q


@dataclass(slots=True, eq=False)
class Mark:
    """A stretch of marked content."""

    content: Content
    index: int  # of its BDC or BMC
    tag: str
    properties: Any  # a dictionary, or None


@dataclass(slots=True, eq=False)
class Showing:
    """An operator that shows text."""

    content: Content
    index: int
    font: Any  # its dictionary
    matrix: Matrix  # from a glyph of size 1 at the origin to its upright space
    colour: Colour
    marks: tuple[Mark, ...]
    items: list[bytes | float] = field(default_factory=list)  # as in a TJ, with a string for each code
    skips: dict[int, float] = field(default_factory=dict)  # for each code in `items`, a number that moves as far


class Drawn(NamedTuple):
    """One code that an operator shows, and its origin in upright space."""

    showing: Showing
    item: int
    x: float
    y: float


class Subpath(NamedTuple):
    """The operators that build a part of a path."""

    content: Content
    start: int
    stop: int
    whole: range  # those of the whole path, the last of which paints it
