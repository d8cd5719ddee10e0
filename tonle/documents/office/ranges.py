"""Ranges, such as bookmarks and commented words, which have one element at their start and another at their end."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from tonle.documents.io.elements import Element


class RangeBoundary(NamedTuple):
    key: str  # the same for a range's start and its end
    is_start: bool


def order_ranges(elements: Iterable[Element], boundary_of: Callable[[Element], RangeBoundary | None]) -> None:
    """Exchange a range's start and end if the end comes first, as it may where words have changed places."""
    ends: dict[str, Element] = {}
    for element in list(elements):
        boundary = boundary_of(element)
        if boundary is None:
            continue
        if not boundary.is_start:
            ends[boundary.key] = element
        elif boundary.key in ends:
            _exchange(element, ends.pop(boundary.key))


def _exchange(start: Element, end: Element) -> None:
    stand_in = start.makeelement("stand-in")
    start.addprevious(stand_in)
    end.addprevious(start)
    stand_in.addprevious(end)
    next(stand_in.iterancestors()).remove(stand_in)
