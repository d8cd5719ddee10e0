"""Tells the letters in a page's ink from its rules, stamps, pictures and specks."""

from typing import NamedTuple

import numpy as np

from tonle.documents.pdf.ocr.ink import Area, Mask, Numbers, Parts, runs_of, solid

# These are judgements, from Cambodian gazettes. The first are in pixels, at about 300 to the inch.
_SHORTEST_LETTER = 9
_TALLEST_LETTER = 260
_USUAL_HEIGHT = 30  # of a letter, on a page that has none
_THICKEST_RULE = 16
# These are in heights of the page's usual letter.
_SHORTEST_RULE = 4.0
_TALLEST_HEADING = 5.5
_LARGEST_STAMP = 25.0
_LARGEST_SPECK = 0.09
_SMALLEST_BLOCK = 0.8  # a square bullet is smaller

_LEAST_PICTURE_FILL = 0.35  # the share of its box that a picture's ink fills. A frame's or a chart's fills less
_LEAST_BLOCK_FILL = 0.88
_LEAST_SURROUND = 0.6  # of the page, that the box of what lies around a sheet covers
_LEAST_SHEET = 0.1  # of that box
_LEAST_PAPER = 0.75  # of the sheet
_MOST_STAMP_ASPECT = 1.35
# On a page. They bound the time that it takes.
_MOST_LETTERS = 40_000  # a newspaper's page has fewer
_MOST_PICTURES = 200
_MOST_RULES = 1000  # in each direction


class Sorted(NamedTuple):
    parts: Parts  # the letters, marks and punctuation
    is_letter: Mask  # for each part, so that a search can leave some out
    specks: Mask  # their pixels
    letter_height: float  # the usual one
    rules: list[Area]
    pictures: list[Area]


def sort_ink(ink: Mask) -> Sorted:
    height = usual_height(2 * Parts(ink[::2, ::2]).height)
    shortest_rule = round(_SHORTEST_RULE * height)
    horizontal = _rules(ink, shortest_rule)
    vertical = [Area(top, left, bottom, right) for left, top, right, bottom in _rules(ink.T, shortest_rule)]
    rules = horizontal + vertical
    rest = ink.copy()
    for left, top, right, bottom in rules:
        rest[Area(left - 1, top - 1, right + 1, bottom + 1).slices] = False
    parts = Parts(rest)
    is_speck = np.maximum(parts.width, parts.height) <= _LARGEST_SPECK * height
    is_large = parts.height > min(_TALLEST_HEADING * height, _TALLEST_LETTER)
    is_block = _are_blocks(parts, height) & ~is_large
    is_artwork = is_large | is_block
    pictures = [parts.area(part) for part in np.flatnonzero(is_block)[:_MOST_PICTURES].tolist()]
    for part in np.flatnonzero(is_large)[:_MOST_PICTURES].tolist():
        area = parts.area(part)
        is_square = max(area.width, area.height) < _MOST_STAMP_ASPECT * min(area.width, area.height)
        if sheet := _sheet_within(parts, part):
            rules += _edges(sheet)  # which keep a translation on the paper
        elif parts.pixels[part] > _LEAST_PICTURE_FILL * area.width * area.height:
            is_artwork |= _distances(parts, area).max(axis=0) < 1
            pictures.append(area)
        elif is_square and area.height < _LARGEST_STAMP * height:
            is_artwork |= np.hypot(*_distances(parts, area)) < 1
            pictures.append(area)
    is_letter = ~is_artwork & ~is_speck
    if is_letter.sum() > _MOST_LETTERS:  # most are the grain of a picture
        is_letter &= parts.height >= _SHORTEST_LETTER
    if is_letter.sum() > _MOST_LETTERS:
        is_letter[:] = False
    letters = Parts(parts.mask(is_letter))
    return Sorted(letters, np.ones(letters.count, bool), parts.mask(is_speck & ~is_artwork), height, rules, pictures)


def _are_blocks(parts: Parts, letter_height: float) -> Mask:
    """Which parts are too solid and broad to be letters, as a chart's key and a bar over secret words are."""
    is_broad = (parts.height > _SMALLEST_BLOCK * letter_height) & (parts.width > 0.75 * parts.height)
    is_block: Mask = is_broad & (parts.pixels > _LEAST_BLOCK_FILL * parts.width * parts.height)
    return is_block


def _sheet_within(parts: Parts, part: int) -> Area | None:
    """The sheet that a part surrounds, if it is a table or a scanner's lid: one large hole, with little ink in it."""
    area = parts.area(part)
    if area.width * area.height < _LEAST_SURROUND * parts.labels.size:
        return None
    step = 4
    labels = parts.labels[area.slices][::step, ::step]
    own = labels == part
    holes = Parts((solid(own) | solid(own.T).T) & ~own)
    if holes.pixels.max(initial=0) < _LEAST_SHEET * own.size:
        return None
    largest = int(holes.pixels.argmax())
    if (labels[holes.labels == largest] == parts.count).mean() < _LEAST_PAPER:
        return None
    left, top, right, bottom = (edge * step for edge in holes.area(largest))
    return Area(area.left + left, area.top + top, area.left + right, area.top + bottom)


def _edges(area: Area) -> list[Area]:
    return [
        area._replace(right=area.left + 1),
        area._replace(bottom=area.top + 1),
        area._replace(left=area.right - 1),
        area._replace(top=area.bottom - 1),
    ]


def _distances(parts: Parts, area: Area) -> np.ndarray:
    """How far each part's centre is from an area's, across and down, in halves of its width and height."""
    across = np.abs(parts.left + parts.right - area.left - area.right) / area.width
    down = np.abs(parts.top + parts.bottom - area.top - area.bottom) / area.height
    return np.array([across, down])


def usual_height(heights: Numbers) -> float:
    """The median height of what may be letters. Each counts by its height, so that marks and dust count little."""
    heights = np.sort(heights[(heights >= _SHORTEST_LETTER) & (heights <= _TALLEST_LETTER)])
    if not len(heights):
        return _USUAL_HEIGHT
    totals = np.cumsum(heights)
    return float(heights[np.searchsorted(totals, totals[-1] / 2)])


def _rules(ink: Mask, shortest: int) -> list[Area]:
    """The thin horizontal lines."""
    thickened = ink | np.roll(ink, 1, axis=0)  # so that a thin rule's steps join up
    rows, starts, ends = runs_of(thickened)
    is_long = ends - starts >= shortest
    if not is_long.any():
        return []
    long_runs = np.zeros(ink.shape, bool)
    for row, start, end in zip(rows[is_long], starts[is_long], ends[is_long], strict=True):
        long_runs[row, start:end] = True
    parts = Parts(long_runs)
    return [parts.area(part) for part in np.flatnonzero(parts.height <= _THICKEST_RULE)[:_MOST_RULES].tolist()]
