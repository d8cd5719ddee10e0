"""Finds the words that are underlined, struck out, highlighted or linked, and bullets that are not text."""

import numpy as np

from tonle.documents.pdf.geometry import Box, Matrix
from tonle.documents.pdf.layout.surroundings import Artwork, Boxes
from tonle.documents.pdf.model import Line, Link

# These are judgements, in sizes of the text.
_LOWEST_UNDERLINE = 0.33
_HIGHEST_UNDERLINE = 0.08
_HIGHEST_STRIKE = 0.5
_OVERHANG = 0.45  # by which an underline may pass its words: a space
_THICKEST = 0.14
_LOWEST_PATCH = 0.9
_FARTHEST_BULLET = 2.8
_FARTHEST_KEY = 4.0  # a patch of colour in a chart's legend
_SMALLEST_BULLET = 0.15

_SIMPLEST_PATCH = 12  # operators: enough for a rectangle with round corners


def take_rules(line: Line, artwork: Artwork) -> None:
    """Give a line the rules that are part of its text, so that they go when it does and are no obstacles."""
    size = line.look.size
    zone = Box(
        line.box.left - _OVERHANG * size,
        line.baseline - _LOWEST_UNDERLINE * size,
        line.box.right + _OVERHANG * size,
        line.baseline + size,
    )
    boxes = artwork.boxes
    for index in np.flatnonzero(artwork.is_horizontal & boxes.inside(zone.grown(size / 20))):
        rule = artwork.shapes[index]
        box = rule.box
        if not rule.subpath or box.height > min(max(_THICKEST * size, 1.0), box.width / 3):
            continue
        ends = [box._replace(right=box.left), box._replace(left=box.right)]
        if all((artwork.is_vertical & boxes.meeting(end.grown(1.0))).any() for end in ends):  # the border of a cell
            continue
        glyphs = [glyph for glyph in line.glyphs if box.left < (glyph.left + glyph.right) / 2 < box.right]
        ink = [glyph for glyph in glyphs if glyph.text != " "]
        height = (box.centre[1] - line.baseline) / size
        if not ink and not (glyphs and height < _HIGHEST_UNDERLINE and box.width < size):
            continue
        is_formula = any(glyph.look.symbolic or abs(glyph.baseline - line.baseline) > size / 5 for glyph in ink)
        if not ink:  # TeX draws an underscore as a rule
            glyphs[0].text = "_"
            line.text = "".join(glyph.text for glyph in line.glyphs).strip()
        elif height < _HIGHEST_UNDERLINE:
            for glyph in glyphs:
                glyph.underlined = True
        elif height < _HIGHEST_STRIKE and not is_formula:
            for glyph in glyphs:
                glyph.struck = True
        elif not is_formula:
            continue
        line.rules.append(rule)
        artwork.remove(int(index))


def take_highlights(line: Line, artwork: Artwork) -> None:
    """Give a line the patches of colour behind its words, so that they can follow their translations."""
    size = line.look.size
    middle = Box(line.box.left, line.baseline + size / 4, line.box.right, line.baseline + size / 2)
    for index in np.flatnonzero(artwork.boxes.inside(line.box.grown(_OVERHANG * size)) & artwork.boxes.meeting(middle)):
        patch = artwork.shapes[index]
        box = patch.box
        if patch.kind == "rule" or not patch.subpath or patch.colour is None or box.height < size * _LOWEST_PATCH:
            continue
        glyphs = [glyph for glyph in line.glyphs if box.left < (glyph.left + glyph.right) / 2 < box.right]
        is_exact = abs(box.width - line.box.width) < size / 3
        is_part = len(glyphs) < len(line.glyphs) - 1
        if len(glyphs) > 1 and (is_part or is_exact) and len(patch.subpath.whole) <= _SIMPLEST_PATCH:
            for glyph in glyphs:
                glyph.highlight = patch.colour
            line.rules.append(patch)
            artwork.remove(int(index))


def find_drawn_bullet(line: Line, artwork: Artwork) -> None:
    """Give a line the dot, tick box or key before it as its marker, if that is a shape. Browsers draw bullets so."""
    size = line.look.size
    boxes = artwork.boxes
    zone = Box(line.box.left - _FARTHEST_KEY * size, line.box.bottom - size / 5, line.box.left, line.box.top + size / 3)
    for index in np.flatnonzero(boxes.inside(zone)):
        box = boxes[int(index)]
        is_square = box.height > _SMALLEST_BULLET * size and 0.6 < box.width / box.height < 1.6
        is_bullet = is_square and line.box.left - box.left < _FARTHEST_BULLET * size
        is_patch = artwork.shapes[index].kind == "fill" and box.width > box.height > size / 2
        if is_bullet or (is_patch and line.box.left - box.right < size):
            line.marker = Line([], "•", box, line.baseline, line.look, line.first, line.first, "marker")
            return


def mark_links(lines: list[Line], links: list[Link], to_upright: Matrix) -> None:
    """Tell each glyph which link it is under."""
    boxes = Boxes(line.box for line in lines)
    for number, link in enumerate(links):
        for page_box in link.boxes:
            box = page_box.transformed(to_upright)
            for index in np.flatnonzero(boxes.meeting(box)):
                line = lines[index]
                for glyph in line.glyphs:
                    if box.has((glyph.left + glyph.right) / 2, glyph.baseline + glyph.look.size / 3):
                        glyph.link = number
