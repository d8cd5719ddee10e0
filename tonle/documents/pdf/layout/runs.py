"""Gathers glyphs into runs: those on one baseline that have no wide gap between them."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tonle.documents.pdf.geometry import Box
from tonle.documents.pdf.layout.surroundings import Artwork
from tonle.documents.pdf.model import Glyph

# These are judgements, in sizes of the text.
_WIDE_GAP = 0.75  # a space is about 0.3, and cells and columns are rarely nearer than this
_WIDE_MONOSPACED_GAP = 1.35  # two spaces
_WIDEST_SPACE = 3.0  # in a justified line
_MOST_SHIFT = 0.6  # of a superscript or a subscript
_MOST_BACKSTEP = 1.0  # as for an accent, or for a subscript under a superscript
_SAME_BASELINE = 0.2
_SAME_PLACE = 0.12  # for a glyph that is drawn again, to look bold or to cast a shadow
_NEXT_LINE = 2.2
_DROP_CAP = 1.9


@dataclass(slots=True, eq=False)
class Run:
    glyphs: list[Glyph]
    left: float
    right: float  # of its ink, without the spaces at its end
    baseline: float
    size: float
    first: int  # the places of its first and last glyphs in the order of drawing
    last: int

    def extend(self, other: "Run") -> None:
        self.glyphs += other.glyphs
        self.right = max(self.right, other.right)
        self.first = min(self.first, other.first)
        self.last = max(self.last, other.last)


def find_runs(glyphs: list[Glyph], artwork: Artwork) -> list[Run]:
    """The runs in glyphs of one angle, from the top of the page down."""
    rows = [_merge_row(row) for row in _rows(_in_drawing_order(glyphs))]
    rows = [_join_wide_spaces(row, rows[max(0, index - 4) : index + 5]) for index, row in enumerate(rows)]
    return [part for row in rows for run in row for part in _cut_at_rules(run, artwork)]


def _wide_gap(glyph: Glyph, size: float) -> float:
    return size * (_WIDE_MONOSPACED_GAP if glyph.look.monospaced else _WIDE_GAP)


def _in_drawing_order(glyphs: list[Glyph]) -> list[Run]:
    runs: list[Run] = []
    run = None
    place = 0  # spaces are not counted, since programs draw them anywhere
    for glyph in glyphs:
        if glyph.text.isspace():
            if run and abs(glyph.baseline - run.baseline) < run.size and glyph.left > run.right - run.size:
                run.glyphs.append(glyph)
            continue
        place += 1
        if not run or not _goes_on(run, glyph):
            run = Run([glyph], glyph.left, glyph.right, glyph.baseline, glyph.look.size, place, place)
            runs.append(run)
            continue
        run.last = place
        if glyph.left < run.right - _SAME_PLACE * run.size and _absorb(glyph, run.glyphs[-4:]):
            continue
        run.glyphs.append(glyph)
        run.right = max(run.right, glyph.right)
        if glyph.look.size > run.size or (glyph.look.size == run.size and glyph.text.isalnum()):
            run.size = glyph.look.size
            run.baseline = glyph.baseline
    return runs


def _goes_on(run: Run, glyph: Glyph) -> bool:
    size = max(run.size, glyph.look.size)
    gap = glyph.left - run.right
    shift = abs(glyph.baseline - run.baseline)
    if glyph.right == glyph.left:  # a mark, which may be anywhere over or under its letter
        return shift < size and -2 * size < gap < size
    if run.size > _DROP_CAP * glyph.look.size and run.first == run.last and shift > glyph.look.size / 2:
        return False
    return shift < _MOST_SHIFT * size and -_MOST_BACKSTEP * size < gap < _wide_gap(glyph, size)


def _absorb(glyph: Glyph, earlier: list[Glyph]) -> bool:
    """If the glyph repeats an earlier one in the same place, make the two one."""
    near = _SAME_PLACE * glyph.look.size
    for other in earlier:
        if other.text == glyph.text and abs(other.left - glyph.left) < near > abs(other.baseline - glyph.baseline):
            is_thickened = other.look.colour == glyph.look.colour and other.left != glyph.left
            upper = glyph if glyph.drawn[:1] and _is_later(glyph, other) else other
            other.look = upper.look._replace(bold=upper.look.bold or other.look.bold or is_thickened)
            other.drawn += glyph.drawn
            return True
    return False


def _is_later(glyph: Glyph, other: Glyph) -> bool:
    return not other.drawn or glyph.drawn[0].showing.index >= other.drawn[0].showing.index


def _rows(runs: list[Run]) -> list[list[Run]]:
    rows: list[list[Run]] = []
    for run in sorted(runs, key=lambda run: -run.baseline):
        if rows and rows[-1][0].baseline - run.baseline < _SAME_BASELINE * min(run.size, rows[-1][0].size):
            rows[-1].append(run)
        else:
            rows.append([run])
    return rows


def _merge_row(row: list[Run]) -> list[Run]:
    """Join the runs that touch, though they were not drawn in turn, and drop what is drawn twice."""
    merged: list[Run] = []
    for run in sorted(row, key=lambda run: run.left):
        last = merged[-1] if merged else None
        if not last or run.left - last.right > _wide_gap(run.glyphs[0], min(run.size, last.size)):
            merged.append(run)
        elif max(run.size, last.size) > _DROP_CAP * min(run.size, last.size):
            merged.append(run)
        elif run.left > last.right - run.size / 4:
            last.extend(run)
        elif not _overlay(last, run):
            merged.append(run)
    return merged


def _overlay(run: Run, other: Run) -> bool:
    """Merge a run that lies over another, if it repeats its glyphs or fills its gaps."""
    by_text: dict[str, list[Glyph]] = {}
    for glyph in run.glyphs:
        by_text.setdefault(glyph.text, []).append(glyph)
    other.glyphs = [glyph for glyph in other.glyphs if not _absorb(glyph, by_text.get(glyph.text, []))]
    glyphs = sorted(run.glyphs + other.glyphs, key=lambda glyph: glyph.left)
    ink = [glyph for glyph in glyphs if not glyph.text.isspace()]
    collisions = sum(after.left < (before.left + before.right) / 2 for before, after in pairwise(ink))
    has_ink = any(not glyph.text.isspace() for glyph in other.glyphs)
    if has_ink and collisions > 2:
        return False
    run.extend(other)
    if has_ink:
        run.glyphs = glyphs
    return True


def _join_wide_spaces(row: list[Run], nearby: list[list[Run]]) -> list[Run]:
    """Join the runs that only a stretched space parts, as in a justified line or after a full stop."""
    joined = [row[0]]
    for before, run in pairwise(row):
        last = joined[-1]
        gap = run.left - last.right
        is_near = run.first == last.last + 1 and 0 < gap < _WIDEST_SPACE * run.size and run.size == last.size
        if is_near and _is_space(before, last.right, run, row, nearby):
            last.extend(run)
        else:
            joined.append(run)
    return joined


def _is_space(before: Run, gap_start: float, run: Run, row: list[Run], nearby: list[list[Run]]) -> bool:
    """Whether a wide gap is a space. Between cells or columns, the lines above and below have a gap too."""
    size = run.size
    neighbours = [
        other
        for other_row in nearby
        if size / 2 < abs(other_row[0].baseline - run.baseline) < _NEXT_LINE * size
        for other in other_row
        if other.right > before.left and other.left < run.right and abs(other.size - size) < size / 5
    ]
    spanning = [other for other in neighbours if other.left < gap_start and other.right > run.left]
    has_column = any(abs(other.left - run.left) < size / 10 for other in neighbours)
    gap = run.left - gap_start
    if not spanning:
        gaps = [after.left - each.right for each, after in pairwise(row)]
        is_even = sum(abs(each - gap) < size / 20 for each in gaps) > 2
        return is_even and gap < 2 * size and not has_column and _is_word(run) and bool(neighbours) and _has_letter(run)
    if has_column and len(spanning) < 2:
        return False
    if gap < 1.25 * size:
        return True
    ends = [other.right for other in row]
    return _is_word(run) and any(abs(other.right - end) < size / 4 for other in spanning for end in ends)


def _is_word(run: Run) -> bool:
    ink = [glyph for glyph in run.glyphs if not glyph.text.isspace()]
    return all(after.left - before.right < run.size / 6 for before, after in pairwise(ink))


def _has_letter(run: Run) -> bool:
    return any(glyph.text.islower() for glyph in run.glyphs)


def _cut_at_rules(run: Run, artwork: Artwork) -> list[Run]:
    """Cut a run where the border of a cell, or a form's field, passes between its glyphs."""
    inner = Box(run.left + run.size / 4, run.baseline, run.right - run.size / 4, run.baseline + 0.7 * run.size)
    boxes = artwork.boxes
    crossing = boxes.meeting(inner) & (boxes.bottom < inner.bottom) & (boxes.top > inner.top) & artwork.is_vertical
    cuts = sorted(boxes.right[np.flatnonzero(crossing)].tolist(), reverse=True)
    if not cuts:
        return [run]
    parts: list[Run] = []
    place = run.first
    for glyph in run.glyphs:
        if glyph.text.isspace():
            if parts:
                parts[-1].glyphs.append(glyph)
            continue
        is_cut = False
        while cuts and cuts[-1] < (glyph.left + glyph.right) / 2:
            is_cut = cuts.pop() < glyph.left + 1
        part = Run([glyph], glyph.left, glyph.right, run.baseline, run.size, place, place)
        if parts and not (is_cut and glyph.left - parts[-1].right > run.size / 10):
            parts[-1].extend(part)
        else:
            parts.append(part)
        place += 1
    return parts
