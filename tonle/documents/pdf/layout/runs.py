"""Gathers glyphs into runs: those on one baseline that have no wide gap between them."""

from itertools import pairwise

from tonle.documents.pdf.geometry import Box
from tonle.documents.pdf.layout.late_scripts import with_scripts_in_place
from tonle.documents.pdf.layout.surroundings import Artwork
from tonle.documents.pdf.layout.wide_spaces import join_wide_spaces
from tonle.documents.pdf.model import Glyph, Run

# These are judgements, in sizes of the text.
_WIDE_GAP = 0.75  # a space is about 0.3, and cells and columns are rarely nearer than this
_WIDE_MONOSPACED_GAP = 1.35  # two spaces
_CELL_GAP = 0.1  # the least between the texts of two cells that a rule parts
_MOST_SHIFT = 0.6  # of a superscript or a subscript
_MOST_BACKSTEP = 1.0  # as for an accent, or for a subscript under a superscript
_SAME_BASELINE = 0.2
_SAME_PLACE = 0.12  # for a glyph that is drawn again, to look bold or to cast a shadow
_DROP_CAP = 1.9


def find_runs(glyphs: list[Glyph], artwork: Artwork) -> list[Run]:
    """The runs in glyphs of one angle, from the top of the page down."""
    runs = _in_drawing_order(glyphs)
    if reordered := with_scripts_in_place(runs):
        runs = _in_drawing_order(reordered)
    rows = [_merge_row(row, artwork) for row in _rows(runs)]
    rows = join_wide_spaces(rows)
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
        if run and _is_plainly_next(run, glyph):
            run.glyphs.append(glyph)
            run.right = glyph.right
            run.last = place
            continue
        if not run or not _goes_on(run, glyph):
            run = Run([glyph], glyph.left, glyph.right, glyph.baseline, glyph.look.size, place, place)
            runs.append(run)
            continue
        run.last = place
        if glyph.left < run.right - _SAME_PLACE * run.size and _absorb(glyph, run.glyphs[-4:]):
            continue
        run.glyphs.append(glyph)
        run.right = max(run.right, glyph.right)
        if glyph.look.size > run.size or (glyph.look.size == run.size and glyph.text[:1].isalnum()):
            run.size = glyph.look.size
            run.baseline = glyph.baseline
    return runs


def _is_plainly_next(run: Run, glyph: Glyph) -> bool:
    """A quick test that nearly all glyphs pass: of the run's size, on its baseline, and at most a space after it."""
    size = run.size
    is_level = glyph.baseline == run.baseline and glyph.look.size == size
    return is_level and -_SAME_PLACE * size < glyph.left - run.right < _WIDE_GAP * size and glyph.right > run.right


def _goes_on(run: Run, glyph: Glyph) -> bool:
    size = max(run.size, glyph.look.size)
    gap = glyph.left - run.right
    shift = abs(glyph.baseline - run.baseline)
    if glyph.right == glyph.left or glyph.is_mark:  # it may be anywhere near its letter, or beyond a stretched space
        return shift < size and gap > -2 * size and (gap < size or glyph.is_mark)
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


def _merge_row(row: list[Run], artwork: Artwork) -> list[Run]:
    """Join the runs that touch, though they were not drawn in turn, and drop what is drawn twice."""
    merged: list[Run] = []
    for run in sorted(row, key=lambda run: run.left):
        last = merged[-1] if merged else None
        if not last or _are_apart(last, run, artwork):
            merged.append(run)
        elif run.left > last.right - run.size / 4:
            last.extend(run)
        elif not _overlay(last, run):
            merged.append(run)
    return merged


def _are_apart(before: Run, run: Run, artwork: Artwork) -> bool:
    smaller, larger = sorted((before.size, run.size))
    gap = run.left - before.right
    if gap > _wide_gap(run.glyphs[0], smaller) or larger > _DROP_CAP * smaller:
        return True
    return gap > _CELL_GAP * smaller and bool(_borders_in(before.right, run.left, run, artwork))


def _borders_in(left: float, right: float, run: Run, artwork: Artwork) -> list[float]:
    """The right edges of the upright rules that cross a stretch of a run's row."""
    inner = Box(left, run.baseline, right, run.baseline + 0.7 * run.size)
    boxes = artwork.boxes
    crossing = boxes.meeting(inner) & (boxes.bottom < inner.bottom) & (boxes.top > inner.top) & artwork.is_vertical
    return list(boxes.right[crossing].tolist())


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


def _cut_at_rules(run: Run, artwork: Artwork) -> list[Run]:
    """Cut a run where the border of a cell, or a form's field, passes between its glyphs."""
    cuts = sorted(_borders_in(run.left + run.size / 4, run.right - run.size / 4, run, artwork), reverse=True)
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
        if parts and not (is_cut and glyph.left - parts[-1].right > _CELL_GAP * run.size):
            parts[-1].extend(part)
        else:
            parts.append(part)
        place += 1
    return parts
