"""Finds the bullet or checkbox that starts a line. Tesseract would read it as "e", "¢" or "M"."""

import numpy as np

from tonle.documents.pdf.ocr.ink import Mask, runs_of
from tonle.documents.pdf.ocr.lines import InkLine
from tonle.documents.pdf.ocr.tesseract import Word

# These are judgements. The first are in heights of the line's core.
_SMALLEST_BULLET = 0.25  # and the gap after it
_LARGEST_BULLET = 0.92  # a blotted "a" is larger
_SMALLEST_BOX = 1.2  # a square letter, such as 口, is smaller
_MOST_ASPECT = 1.4
_LEAST_BULLET_FILL = 0.68  # of its box. A circle fills 0.79
_SIDE = 0.85  # of a checkbox's length, that each of its sides spans. A tick may stick out
_LEAST_TICK = 0.05  # of its middle


def split_marker(line: InkLine) -> tuple[Word | None, InkLine]:
    """A line's marker, if it has one, and the rest of it."""
    _, starts, ends = runs_of(line.mask.sum(axis=0, keepdims=True) > 0)
    if len(starts) < 2:
        return None, line
    first = line.mask[:, starts[0] : ends[0]]
    rows = np.flatnonzero(first.any(axis=1))
    text = _marker(first[rows[0] : rows[-1] + 1], int(starts[1] - ends[0]), line.core.height)
    if not text:
        return None, line
    left = line.area.left
    rest = InkLine(line.core, line.area._replace(left=left + int(starts[1])), line.mask[:, starts[1] :])
    return Word(text, left, left + int(ends[0]), 1.0), rest


def _marker(ink: Mask, gap: int, core_height: int) -> str:
    shorter, longer = sorted(ink.shape)
    size = shorter / core_height
    if longer > _MOST_ASPECT * shorter or size < _SMALLEST_BULLET:
        return ""
    middle = ink[shorter // 4 : -shorter // 4, shorter // 4 : -shorter // 4]
    if not middle.size:
        return ""
    if size > _SMALLEST_BOX and _has_two_sides(ink) and _has_two_sides(ink.T):
        return "☑" if middle.mean() > _LEAST_TICK else "☐"
    is_dot = ink.mean() > _LEAST_BULLET_FILL and middle.all()
    return "•" if is_dot and size < _LARGEST_BULLET and gap > _SMALLEST_BULLET * core_height else ""


def _has_two_sides(ink: Mask) -> bool:
    """Whether a line runs across both the top and the bottom."""
    is_full = ink.mean(axis=1) > _SIDE
    edge = len(ink) // 6 + 1
    return bool(is_full[:edge].any() and is_full[-edge:].any())
