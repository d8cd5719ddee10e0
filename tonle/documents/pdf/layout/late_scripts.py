"""Superscripts and subscripts that are drawn after the rest of their line, as WordPerfect does."""

from bisect import bisect
from operator import attrgetter

from tonle.documents.pdf.model import Glyph, Run

# These are judgements, in sizes of the text that a script belongs to.
_SMALLEST = 0.45
_LARGEST = 0.85
_LEAST_SHIFT = 0.12
_MOST_SHIFT = 0.6
_WIDEST_GAP = 0.2  # less than a space
_MOST_GLYPHS = 8

_BASELINE = attrgetter("baseline")


def with_scripts_in_place(runs: list[Run]) -> list[Glyph] | None:
    """The runs' glyphs with each such script right after the one that it belongs to, or None if there is none."""
    largest = _LARGEST * max((run.size for run in runs), default=0)
    by_baseline = sorted(runs, key=_BASELINE)
    following: dict[int, list[Glyph]] = {}  # by the identity of the glyph before
    for script in runs:
        if len(script.glyphs) > _MOST_GLYPHS or script.size > largest:
            continue
        reach = script.size / _SMALLEST * _MOST_SHIFT
        low = bisect(by_baseline, script.baseline - reach, key=_BASELINE)
        high = bisect(by_baseline, script.baseline + reach, key=_BASELINE)
        bases = (_base_in(run, script) for run in by_baseline[low:high] if run.first < script.first)
        if base := next(filter(None, bases), None):
            following.setdefault(id(base), []).extend(script.glyphs)
    if not following:
        return None
    moved = {id(glyph) for script in following.values() for glyph in script}
    ordered = []
    waiting = [glyph for run in reversed(runs) for glyph in reversed(run.glyphs) if id(glyph) not in moved]
    while waiting:
        ordered.append(waiting.pop())
        waiting += reversed(following.get(id(ordered[-1]), ()))  # a script may have one of its own
    return ordered


def _base_in(run: Run, script: Run) -> Glyph | None:
    """The glyph of a run that the script follows, in a gap that was left for it."""
    size = run.size
    if not _SMALLEST * size < script.size < _LARGEST * size or not run.left < script.left < run.right + size:
        return None
    if not _LEAST_SHIFT * size < abs(script.baseline - run.baseline) < _MOST_SHIFT * size:
        return None
    ink = [glyph for glyph in run.glyphs if not glyph.text.isspace()]
    if any(script.left < (glyph.left + glyph.right) / 2 < script.right for glyph in ink):
        return None
    return next((glyph for glyph in reversed(ink) if abs(script.left - glyph.right) < _WIDEST_GAP * size), None)
