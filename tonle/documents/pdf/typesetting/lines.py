"""Fills frames with lines, and finds the largest scale at which a paragraph fits."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

from tonle.documents.pdf.typesetting.model import Frame
from tonle.documents.pdf.typesetting.words import Word, split_into_clusters

# Text shrinks no further than to this many points: the least that PNAS's template for authors allows in a figure.
SMALLEST_SIZE = 6.0
# The rest are judgements.
_SMALL_PRINT_SCALE = 0.8  # to which text may shrink that was about as small to begin with
_WHOLE_WORD_SCALE = 0.7  # below this, a word that is longer than a line is broken instead
_PACKING_SCALE = 0.8  # rather than shrink below this, lines are spaced unevenly
_SCALE_STEP = 0.025
_MOST_STRETCH = 0.6  # of a space, in ems. Khmer has few, and readers take a wider one for the gap between two columns
_OVERHANG = 0.12  # of the line spacing, by which ink may reach past the sides of its word
_CLEARANCE = 0.06  # of the line spacing, between the ink of one line and that of the next
_TOLERANCE = 0.05  # points


@dataclass(slots=True)
class Line:
    words: list[Word]
    width: float
    ascent: float
    descent: float
    indent: float
    is_full: bool  # whether it ends for lack of room, so that it may be justified
    baseline: float = 0.0  # below the frame's top

    def left(self, frame: Frame) -> float:
        spare = frame.width - self.indent - self.width
        return self.indent + {"right": spare, "centre": spare / 2}.get(frame.alignment, 0.0)

    def stretch(self, frame: Frame, scale: float) -> float:
        """What justification adds to each space. A line with too few of them stays short of the margin."""
        if frame.alignment != "justify" or not self.is_full:
            return 0.0
        spare = frame.width - self.indent - self.width
        sizes = [space.span.style.size for word in self.words[:-1] for space in word.spaces if space.width]
        return min(spare / len(sizes), _MOST_STRETCH * min(sizes) * scale) if sizes else 0.0


class _Ink(NamedTuple):
    """The box of a word on its line."""

    left: float
    right: float
    ascent: float
    descent: float


@dataclass(slots=True)
class Layout:
    scale: float
    lines: list[list[Line]] = field(default_factory=list)  # of each frame
    rest: list[Word] = field(default_factory=list)  # which did not fit


def lay_out(words: list[Word], frames: Sequence[Frame], max_scale: float) -> Layout:
    """The layout at the largest scale that fits, or else at the smallest that is readable."""
    layout = _flow(words, frames, max_scale)
    if not layout.rest:
        return layout
    floor = min(max_scale, SMALLEST_SIZE / _main_size(words), _SMALL_PRINT_SCALE)
    layout = _shrink(words, frames, max_scale, min(max_scale, max(floor, _WHOLE_WORD_SCALE)))
    if not layout.rest:
        return layout
    layout = _shrink(words, frames, max_scale, floor)
    narrowest = min((frame.width - max(frame.indent, 0) for frame in frames), default=0.0)
    if all(word.width * _WHOLE_WORD_SCALE <= narrowest for word in words) and not layout.rest:
        return layout
    broken = _shrink(_break_long_words(words, narrowest / max(floor, _WHOLE_WORD_SCALE)), frames, max_scale, floor)
    return broken if layout.rest or (not broken.rest and broken.scale > layout.scale) else layout


def _main_size(words: list[Word]) -> float:
    """The size that most of the text has."""
    sizes = sorted(piece.span.style.size for word in words for piece in word.pieces)
    return max(sizes[len(sizes) // 2], _TOLERANCE) if sizes else SMALLEST_SIZE


def _break_long_words(words: list[Word], longest: float) -> list[Word]:
    return [part for word in words for part in (split_into_clusters(word) if word.width > longest else [word])]


def _shrink(words: list[Word], frames: Sequence[Frame], largest: float, smallest: float) -> Layout:
    steps = math.ceil((largest - smallest) / _SCALE_STEP)
    scales = [largest - step * _SCALE_STEP for step in range(steps)]
    fitting = bisect_left(scales, True, key=lambda scale: not _flow(words, frames, scale).rest)
    return _flow(words, frames, [*scales, smallest][fitting])


def _flow(words: list[Word], frames: Sequence[Frame], scale: float, is_packed: bool = False) -> Layout:
    layout = Layout(scale)
    start = 0
    for frame in frames:
        lines = _fill(frame, words, start, scale, is_packed)
        layout.lines.append(lines)
        start += sum(len(line.words) for line in lines)
    layout.rest = words[start:]
    if layout.rest and not is_packed and round(scale, 3) <= _PACKING_SCALE:
        return _flow(words, frames, scale, is_packed=True)
    return layout


def _fill(frame: Frame, words: list[Word], start: int, scale: float, is_packed: bool) -> list[Line]:
    """As many lines as the frame holds, so far apart that the ink of no two touches.

    They are evenly spaced. Packed, each is as near to the last as its own words allow, which for Khmer saves much.
    """
    lines: list[Line] = []
    least = frame.line_spacing * scale
    clearance = _CLEARANCE * least
    spacings: list[float] = []
    height = 0.0
    while start < len(words):
        line = _next_line(words, start, frame.width, 0.0 if lines else frame.indent, scale)
        if not line:
            break
        if not lines:
            new_spacings = []
        elif is_packed:
            new_spacings = [*spacings, max(least, _nearest(lines[-1], line, frame, scale) + clearance)]
        else:
            new_spacings = [max(least, *spacings[-1:], lines[-1].descent + clearance + line.ascent)] * len(lines)
        new_height = (lines[0] if lines else line).ascent + sum(new_spacings) + line.descent
        if new_height > frame.height + _TOLERANCE:
            break
        spacings = new_spacings
        height = new_height
        lines.append(line)
        start += len(line.words)
    if lines:
        spacings = _evened(spacings, frame.height - height) if is_packed else spacings
        highest = lines[0].ascent
        lowest = frame.height - sum(spacings) - lines[-1].descent
        first_baseline = max(highest, min(frame.first_baseline, lowest))
        for line, baseline in zip(lines, accumulate(spacings, initial=first_baseline), strict=True):
            line.baseline = baseline
    return lines


def _evened(spacings: list[float], spare: float) -> list[float]:
    """Spacings that are as near to their widest as some spare height allows."""
    widest = max(spacings, default=0.0)
    lacking = sum(widest - spacing for spacing in spacings)
    share = max(spare, 0.0) / lacking if lacking > max(spare, 0.0) else 1.0
    return [spacing + share * (widest - spacing) for spacing in spacings]


def _nearest(upper: Line, lower: Line, frame: Frame, scale: float) -> float:
    """The spacing at which a word of one line would touch a word of the next."""
    above = _inks(upper, frame, scale)
    nearest = 0.0
    first = 0
    for ink in _inks(lower, frame, scale):
        while first < len(above) and above[first].right < ink.left:
            first += 1
        index = first
        while index < len(above) and above[index].left < ink.right:
            nearest = max(nearest, above[index].descent + ink.ascent)
            index += 1
    return nearest


def _inks(line: Line, frame: Frame, scale: float) -> list[_Ink]:
    overhang = _OVERHANG * frame.line_spacing * scale
    stretch = line.stretch(frame, scale)
    x = line.left(frame)
    inks = []
    for word in line.words:
        right = x + word.width * scale
        inks.append(_Ink(x - overhang, right + overhang, word.ascent * scale, word.descent * scale))
        x = right + word.space * scale
        if stretch and word.space:
            x += stretch * sum(space.width > 0 for space in word.spaces)
    return inks


def _next_line(words: list[Word], start: int, frame_width: float, indent: float, scale: float) -> Line | None:
    """The words from `start` that fit on a line. None if not even the first does."""
    room = (frame_width - indent + _TOLERANCE) / scale
    width = space = ascent = descent = 0.0
    end = start
    is_full = False
    while end < len(words):
        word = words[end]
        if width + space + word.width > room:
            is_full = True
            break
        width += space + word.width
        space = word.space
        ascent = max(ascent, word.ascent)
        descent = max(descent, word.descent)
        end += 1
        if word.ends_line:
            break
    if end == start:
        return None
    return Line(words[start:end], width * scale, ascent * scale, descent * scale, indent, is_full)
