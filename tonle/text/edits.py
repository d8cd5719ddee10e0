"""Replacements in a text, and where they move its positions."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

Span = tuple[int, int]


class Edit(NamedTuple):
    start: int
    end: int
    text: str


def splice(text: str, edits: Iterable[Edit]) -> str:
    """Apply edits that are in order and do not overlap."""
    parts: list[str] = []
    position = 0
    for start, end, replacement in edits:
        parts += (text[position:start], replacement)
        position = end
    return "".join(parts) + text[position:]


def shift(spans: Iterable[Span], edits: Sequence[Edit]) -> list[Span]:
    """Where spans are after the edits. One that reaches into a replaced stretch takes in all of its replacement."""
    ends = [edit.end for edit in edits]
    growth = list(accumulate((len(text) - (end - start) for start, end, text in edits), initial=0))

    def move(position: int, forward: bool) -> int:
        index = bisect_right(ends, position)
        if index < len(edits) and edits[index].start < position:
            return ends[index] + growth[index + 1] if forward else edits[index].start + growth[index]
        return position + growth[index]

    return [(move(start, False), move(end, True)) for start, end in spans]


def within(edits: Sequence[Edit], start: int, end: int) -> list[Edit]:
    """The edits that begin in a stretch, counted from its start."""
    first, last = bisect_left(edits, (start,)), bisect_left(edits, (end,))
    return [Edit(edit.start - start, edit.end - start, edit.text) for edit in edits[first:last]]
