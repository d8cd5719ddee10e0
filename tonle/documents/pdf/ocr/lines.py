"""Finds the lines of text in a page's ink, in the order of reading.

Tesseract's own search takes Khmer's marks for lines, and leaves out headings. Here a line is found by its *core*: the
band from its baseline to the top of its small letters, which holds far more ink than the marks above and below it.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from tonle.documents.pdf.ocr.artwork import Sorted, usual_height
from tonle.documents.pdf.ocr.ink import Area, Mask, Parts, solid

# These are judgements, from Cambodian gazettes and the benchmark's pages. Lengths are in heights of a letter.
_CELLS = 6  # in a letter's height, on the coarse map in which cores are found
_SMOOTHING = 5.0  # along a line
_LEAST_DENSITY = 0.05  # of ink in a core
_CORE_SHARE = 0.55  # of the densest ink just above or below
_BAND_SHARE = 0.45  # of the ink in a line's fullest row, that each row of its core has
_SPACE = 1.4  # the widest gap that can only be a space
_WIDEST_SPACE = 5.0  # in a justified line
_NARROWEST_COLUMN = 14.0
_LOWEST_CORE = 0.4
_MARKS_REACH = 1.25  # above and below the core
_MARKS_OVERHANG = 0.3  # past its ends
_SHARED_REACH = 0.6  # of ink that joins two lines
_PUNCTUATION_REACH = 1.6  # to the side
_FULL_STOP_REACH = 4.0  # Khmer sets its own well apart
_SHORTEST_SMALL_PRINT = 3.0
_LONE_LETTER_HEIGHTS = (0.8, 1.7)
_NARROWEST_DIGIT = 0.25  # of its own height
_FEWEST_LEFT = 10  # letters outside all lines, for another search
_MOST_LINES = 2000  # on a page. More are the grain of a photograph


@dataclass(slots=True)
class InkLine:
    core: Area
    area: Area  # around all of its ink
    mask: Mask  # its own ink in that area


def find_lines(ink: Sorted) -> list[InkLine]:
    cores = _without_marks(_cores(ink))
    if not cores or len(cores) > _MOST_LINES:
        return []
    cores += _small_print(cores, ink)
    cores += _lone_letters(cores, ink)
    walls = [rule for rule in ink.rules if rule.height > rule.width]
    cores = [core for row in _rows(cores, ink.letter_height) for core in _joined(row, walls)]
    return _with_their_ink(cores, ink)


def _left_over(cores: list[Area], ink: Sorted) -> Mask:
    """Which letters are near none of these cores."""
    parts = ink.parts
    is_left = ink.is_letter.copy()
    for core in cores:
        reach = _MARKS_REACH * core.height
        is_level = (parts.bottom > core.top - reach) & (parts.top < core.bottom + reach)
        is_left &= ~(is_level & (parts.right > core.left - reach) & (parts.left < core.right + reach))
    return is_left


def _small_print(cores: list[Area], ink: Sorted) -> list[Area]:
    """The cores of lines whose letters are far smaller than the page's usual ones, as on a title page."""
    is_left = _left_over(cores, ink)
    if is_left.sum() < _FEWEST_LEFT:
        return []
    height = usual_height(ink.parts.height[is_left])
    small = _without_marks(_cores(ink._replace(is_letter=is_left, letter_height=height)))
    return [core for core in small[:_MOST_LINES] if core.width > _SHORTEST_SMALL_PRINT * core.height]


def _lone_letters(cores: list[Area], ink: Sorted) -> list[Area]:
    """The cores of lines with too little ink to be found by it, such as a digit in a cell."""
    shortest, tallest = _LONE_LETTER_HEIGHTS
    heights = ink.parts.height / ink.letter_height
    is_lone = _left_over(cores, ink) & (heights > shortest) & (heights < tallest)
    is_lone &= ink.parts.width > _NARROWEST_DIGIT * ink.parts.height  # and so no piece of a broken rule
    return _without_marks([ink.parts.area(part) for part in np.flatnonzero(is_lone)[:_MOST_LINES].tolist()])


def _cores(ink: Sorted) -> list[Area]:
    parts = ink.parts
    letters = parts.mask(ink.is_letter)
    cell = max(1, round(ink.letter_height / _CELLS))
    coarse = np.asarray(Image.fromarray(letters.view(np.uint8) * 255).reduce(cell)) / 255
    density = _mean(_mean(coarse, round(_SMOOTHING * _CELLS), axis=1), _CELLS * 2 // 3, axis=0)
    densest = np.max([np.roll(density, shift, axis=0) for shift in range(-_CELLS, _CELLS + 1)], axis=0)
    is_dense = (density > _LEAST_DENSITY) & (density > _CORE_SHARE * densest)
    is_near_ink = _mean(_mean(coarse, round(_SPACE * _CELLS), axis=1), _CELLS // 2, axis=0) > 1e-6
    blobs = Parts(is_dense & is_near_ink)
    ridges = [ridge for blob in range(min(blobs.count, 2 * _MOST_LINES)) for ridge in _ridges(blobs, blob, density)]
    if len(ridges) > 2 * _MOST_LINES:
        return []
    cores = (_core_at(Area(*(edge * cell for edge in ridge)), ink) for ridge in ridges)
    return [core for core in cores if core and core.height >= _LOWEST_CORE * ink.letter_height]


def _ridges(blobs: Parts, blob: int, density: NDArray[np.float64]) -> Iterator[Area]:
    """A dense blob's fullest row. It has several if a stamp or a stain joins lines."""
    area = blobs.area(blob)
    mask = blobs.labels[area.slices] == blob
    profile = (density[area.slices] * mask).sum(axis=1)
    least = profile.max() / 8
    while profile.max() > least:
        row = int(profile.argmax())
        columns = np.flatnonzero(mask[max(row - 1, 0) : row + 2].any(axis=0))
        yield Area(area.left + int(columns[0]), area.top + row, area.left + int(columns[-1]) + 1, area.top + row + 1)
        profile[max(row - _CELLS * 3 // 2, 0) : row + _CELLS * 3 // 2] = 0


def _mean(values: NDArray[np.float64], length: int, axis: int) -> NDArray[np.float64]:
    """The mean of each value's neighbours along an axis."""
    values = np.swapaxes(values, 0, axis)
    totals = np.cumsum(np.pad(values, ((length // 2 + 1, (length - 1) // 2), (0, 0))), axis=0)
    return np.swapaxes((totals[length:] - totals[:-length]) / length, 0, axis)


def _core_at(ridge: Area, ink: Sorted) -> Area | None:
    """The core of the letters that a ridge of dense ink passes through."""
    parts = ink.parts
    middle = (ridge.top + ridge.bottom) // 2
    is_crossed = (
        (parts.top <= middle) & (parts.bottom > middle) & (parts.right > ridge.left) & (parts.left < ridge.right)
    )
    is_crossed &= ink.is_letter
    if not is_crossed.any():
        return None
    left = int(parts.left[is_crossed].min())
    area = Area(
        left, int(parts.top[is_crossed].min()), int(parts.right[is_crossed].max()), int(parts.bottom[is_crossed].max())
    )
    if is_crossed.sum() == 1 and area.width < area.height:  # a digit, whose fullest rows say nothing
        return area
    mask = parts.mask(is_crossed, area)
    # A letter counts as solid from its top to its bottom, or the bars of a few letters would pass for the core.
    profile = solid(mask).sum(axis=1)
    rows = np.flatnonzero(profile >= _BAND_SHARE * profile.max())
    return area._replace(top=area.top + int(rows[0]), bottom=area.top + int(rows[-1]) + 1)


def _without_marks(cores: list[Area]) -> list[Area]:
    """The cores, less those that are only the marks of a longer one. Those that overlap are joined."""
    kept: list[Area] = []
    for core in sorted(cores, key=lambda core: core.width * core.height, reverse=True):
        for index, other in enumerate(kept):
            if core.left > other.right or other.left > core.right:
                continue
            distance = max(core.top - other.bottom, other.top - core.bottom)
            if distance < -min(core.height, other.height) / 2:
                kept[index] = other._replace(left=min(core.left, other.left), right=max(core.right, other.right))
                break
            if distance < other.height / 2 and (core.height < 0.8 * other.height or distance < other.height / 4):
                break
        else:
            kept.append(core)
    return kept


def _rows(cores: list[Area], letter_height: float) -> list[list[Area]]:
    """The rows of each column in turn. The page is cut between columns where it can be, or else at its widest gap."""
    rows = []
    waiting = [cores]
    while waiting:
        group = waiting.pop()
        left, right, gutter = _cut(group, lambda core: (core.left, core.right), _NARROWEST_COLUMN * letter_height)
        above, below, gap = _cut(group, lambda core: (core.top + core.height / 4, core.bottom - core.height / 4), 0)
        if gap > 0 and gutter > 0 and min(len(left), len(right)) > 2:
            waiting += [right, left]
        elif gap > 0:
            waiting += [below, above]
        else:
            rows.append(sorted(group))
    return rows


def _cut(
    cores: list[Area], extent: Callable[[Area], tuple[float, float]], margin: float
) -> tuple[list[Area], list[Area], float]:
    """The cores before and after the widest gap along an axis, and its width. Each side is at least `margin` long."""
    cores = sorted(cores, key=extent)
    starts, ends = np.array([extent(core) for core in cores]).T
    reached = np.maximum.accumulate(ends)
    gaps = starts[1:] - reached[:-1]
    gaps[(reached[:-1] - starts[0] < margin) | (reached[-1] - starts[1:] < margin)] = 0
    if not len(gaps):
        return cores, [], 0.0
    after = int(gaps.argmax()) + 1
    return cores[:after], cores[after:], float(gaps.max())


def _joined(row: list[Area], walls: list[Area]) -> list[Area]:
    """The cores of a row, with neighbours that are one line made one."""
    lines: list[Area] = []
    for core in row:
        for index, line in enumerate(lines):
            if _continues(line, core, walls):
                longer = max(line, core, key=lambda area: area.width)
                lines[index] = longer._replace(left=line.left, right=max(line.right, core.right))
                break
        else:
            lines.append(core)
    return lines


def _continues(line: Area, core: Area, walls: list[Area]) -> bool:
    shared_height = min(line.bottom, core.bottom) - max(line.top, core.top)
    is_near = core.left - line.right < _WIDEST_SPACE * min(line.height, core.height)
    if not is_near or shared_height < min(line.height, core.height) / 2:
        return False
    return not any(line.right <= wall.left <= core.left and wall.top < core.bottom < wall.bottom for wall in walls)


def _with_their_ink(cores: list[Area], ink: Sorted) -> list[InkLine]:
    """Give each letter and mark to the nearest core. What joins two lines is shared between them."""
    parts = ink.parts
    nearest = np.full(parts.count, -1)
    least = np.full(parts.count, np.inf)
    crossings = np.zeros(parts.count, int)
    crossed_by_core = []
    for index, core in enumerate(cores):
        down = np.maximum(parts.top - core.bottom, core.top - parts.bottom) / core.height
        across = np.maximum(np.maximum(parts.left - core.right, core.left - parts.right), 0) / core.height
        reach = np.where(down < 0, _PUNCTUATION_REACH, _MARKS_OVERHANG)
        is_like_letter = (
            (down < -0.5) & (np.abs(parts.height / core.height - 1) < 0.4) & (parts.width > core.height / 3)
        )
        reach[is_like_letter & (parts.left > core.right)] = _FULL_STOP_REACH
        distance = np.where(ink.is_letter & (across < reach) & (down < _MARKS_REACH), down + across, np.inf)
        nearest[distance < least] = index
        least = np.minimum(least, distance)
        crossed = np.flatnonzero(ink.is_letter & (across == 0) & (down < -0.5))
        crossings[crossed] += 1
        crossed_by_core.append(crossed)
    lines = []
    for index, core in enumerate(cores):
        is_own = (nearest == index) & (crossings < 2)
        is_shared = np.zeros(parts.count, bool)
        is_shared[crossed_by_core[index]] = True
        if line := _ink_line(core, parts, is_own, is_shared & ~is_own):
            lines.append(line)
    return lines


def _ink_line(core: Area, parts: Parts, is_own: Mask, is_shared: Mask) -> InkLine | None:
    chosen = is_own | is_shared
    if not chosen.any():
        return None
    reach = round(_SHARED_REACH * core.height)
    top = int(parts.top[is_own].min(initial=max(core.top - reach, 0) if is_shared.any() else core.top))
    bottom = int(parts.bottom[is_own].max(initial=core.bottom + reach if is_shared.any() else core.bottom))
    area = Area(int(parts.left[chosen].min()), top, int(parts.right[chosen].max()), min(bottom, len(parts.labels)))
    shared = parts.mask(is_shared, area)
    shared[: max(core.top - reach - top, 0)] = False
    shared[core.bottom + reach - top :] = False
    return InkLine(core, area, parts.mask(is_own, area) | shared)
