"""The graphics state, and the glyphs that a text operator shows in it."""

import math
from dataclasses import dataclass
from typing import Any

import pikepdf

from tonle.documents.pdf.geometry import IDENTITY, Box, Matrix, multiply, rotation
from tonle.documents.pdf.model import UNKNOWN, Glyph, Look
from tonle.documents.pdf.reading.colours import BLACK
from tonle.documents.pdf.reading.content import Content, Drawn, Mark, Showing
from tonle.documents.pdf.reading.fonts import Font, clean
from tonle.documents.pdf.typesetting.model import Colour

# Text rendering modes.
_STROKE = 1
_FILL_AND_STROKE = 2
INVISIBLE = 3

_SLANT = 0.1  # A judgement: programs slant a font by 0.2 to 0.35 to make its italic.


@dataclass(slots=True)
class State:
    clip: Box
    matrix: Matrix = IDENTITY
    fill: Colour | None = BLACK  # None for a pattern
    stroke: Colour | None = BLACK
    pattern_colour: Colour = BLACK  # for new text, in place of a pattern
    fill_space: Any = None
    stroke_space: Any = None
    line_width: float = 1.0
    opacity: float = 1.0
    group_opacity: float = 1.0  # of the forms around this content
    is_blended: bool = False  # what is painted lets what is under it show
    is_clip_a_box: bool = True
    font: Font | None = None
    size: float = 0.0
    character_spacing: float = 0.0
    word_spacing: float = 0.0
    stretch: float = 1.0
    leading: float = 0.0
    rise: float = 0.0
    mode: int = 0


def show(
    elements: Any, state: State, text_matrix: Matrix, content: Content, index: int, marks: tuple[Mark, ...]
) -> tuple[list[Glyph], float]:
    """The glyphs for the strings and numbers of a TJ, and how far they move the pen in text space."""
    font = state.font
    if not font or not state.size:
        return [], 0.0
    em = state.size * state.stretch
    to_page = multiply((em, 0.0, 0.0, state.size, 0.0, state.rise), multiply(text_matrix, state.matrix))
    angle = round(math.degrees(math.atan2(to_page[1], to_page[0]))) % 360
    upright = multiply(to_page, rotation(-angle)) if angle else to_page
    scale, drift, slant, height, x, y = upright
    colour = (state.stroke if state.mode == _STROKE else state.fill) or state.pattern_colour
    look = Look(
        size=round(abs(height) * font.height, 1),
        angle=angle,
        font=font.name,
        bold=font.bold or state.mode == _FILL_AND_STROKE,
        italic=font.italic or abs(slant) > _SLANT * abs(height),
        serif=font.serif,
        monospaced=font.monospaced,
        symbolic=font.symbolic,
        colour=colour,
        opacity=state.opacity * state.group_opacity,
    )
    showing = Showing(content, index, font.dictionary, (scale, drift, slant, height, 0.0, 0.0), colour, marks)
    items = showing.items
    spacing = state.character_spacing / state.size
    word_spacing = state.word_spacing / state.size
    glyphs = []
    pen = 0.0  # in sizes
    for element in elements:
        if not isinstance(element, pikepdf.String):
            items.append(float(element))
            pen -= float(element) / 1000
            continue
        for code in font.split(bytes(element)):
            text, width = font.glyph(code)
            advance = width + spacing + word_spacing if code == b" " else width + spacing
            left = x + pen * scale
            baseline = y + pen * drift
            drawn = Drawn(showing, len(items), left, baseline)
            glyphs.append(Glyph(text, left, left + width * scale, baseline, look, (drawn,)))
            showing.skips[len(items)] = -1000 * advance
            items.append(code)
            pen += advance
    return glyphs, pen * em


def within_clip(glyphs: list[Glyph], clip: Box) -> list[Glyph]:
    """The glyphs, with those that the clip cuts off at the end, as a cell may, joined to the last that shows."""
    if glyphs[0].look.angle or not glyphs[0].left < clip.right < glyphs[-1].left:
        return glyphs
    count = sum(glyph.left < clip.right for glyph in glyphs)
    rest = glyphs[count - 1 :]
    last = _joined(rest, rest[:1], "".join(glyph.text for glyph in rest), rest[0])
    last.right = min(last.right, clip.right)
    return [*glyphs[: count - 1], last]


def with_actual_text(glyphs: list[Glyph], actual_text: str) -> list[Glyph]:
    """The glyphs of a stretch of marked content, given the text that it says they stand for."""
    text = clean(actual_text.replace("\ufeff", ""))
    spacing = [glyph for glyph in glyphs if glyph.right > glyph.left] or glyphs
    first = max(spacing, key=lambda glyph: glyph.right - glyph.left)
    drawn_text = "".join(glyph.text for glyph in glyphs)
    is_one_line = all(abs(glyph.baseline - first.baseline) < first.look.size for glyph in spacing)
    is_same_text = len(drawn_text.split()) > 1 and drawn_text.split() == text.split()
    if is_same_text or UNKNOWN in text:
        return glyphs
    if not is_one_line:
        return _spread_over_lines(glyphs, text)
    return [_joined(glyphs, spacing, text, first)]


def _joined(glyphs: list[Glyph], spacing: list[Glyph], text: str, model: Glyph) -> Glyph:
    left = min(glyph.left for glyph in spacing)
    right = max(glyph.right for glyph in spacing)
    drawn = tuple(each for glyph in glyphs for each in glyph.drawn)
    return Glyph(text, left, right, model.baseline, model.look, drawn)


def _spread_over_lines(glyphs: list[Glyph], text: str) -> list[Glyph]:
    """A glyph for each line, with a share of the text's words like the line's share of the glyphs."""
    lines = [[glyphs[0]]]
    for glyph in glyphs[1:]:
        if abs(glyph.baseline - lines[-1][0].baseline) < glyph.look.size:
            lines[-1].append(glyph)
        else:
            lines.append([glyph])
    joined = []
    start = 0
    count = 0
    for line in lines:
        count += len(line)
        share = max(start + 1, len(text) * count // len(glyphs) - 1)
        space = text.find(" ", share)
        end = len(text) if space < 0 or line is lines[-1] else space + 1
        joined.append(_joined(line, line, text[start:end], line[0]))
        start = end
    return joined
