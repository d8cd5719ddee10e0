"""Replacements in a text, and where they move its positions."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

Span = tuple[int, int]  # a start and an end in a text


class Edit(NamedTuple):
    """Puts `text` in the place of what lies between `start` and `end`."""

    start: int
    end: int
    text: str


def splice(text: str, edits: Iterable[Edit]) -> str:
    """Apply edits that are in order and do not overlap."""
    if not edits:
        return text
    parts: list[str] = []
    position = 0
    for start, end, replacement in edits:
        parts += (text[position:start], replacement)
        position = end
    return "".join(parts) + text[position:]


def shift(spans: Iterable[Span], edits: Sequence[Edit]) -> list[Span]:
    """Where spans are after the edits. One that reaches into a replaced stretch takes in all of its replacement."""
    ends = [edit.end for edit in edits]
    length_changes = (len(text) - (end - start) for start, end, text in edits)
    growth_before = list(accumulate(length_changes, initial=0))  # for each edit, and last for the end of the text

    shifted = []
    for start, end in spans:
        # Each index is that of the first edit that ends after the position, which may lie inside it.
        first = bisect_right(ends, start)
        if first < len(edits) and edits[first].start < start:
            start = edits[first].start
        last = bisect_right(ends, end)
        if last < len(edits) and edits[last].start < end:
            end = ends[last]
            last += 1
        shifted.append((start + growth_before[first], end + growth_before[last]))
    return shifted


def within(edits: Sequence[Edit], start: int, end: int) -> list[Edit]:
    """The edits that begin in a stretch, counted from its start."""
    if not edits:
        return []
    first = bisect_left(edits, (start,))
    last = bisect_left(edits, (end,))
    return [Edit(edit.start - start, edit.end - start, edit.text) for edit in edits[first:last]]
