"""Turns the paths that a page paints into shapes: rules, filled areas and drawings."""

from dataclasses import dataclass, field
from itertools import pairwise

from tonle.documents.pdf.geometry import Box, Point, box_around
from tonle.documents.pdf.model import Shape
from tonle.documents.pdf.reading.content import Subpath
from tonle.documents.pdf.typesetting.model import Colour

# These are judgements, in points.
_THICKEST_RULE = 2.5
_THICKEST_LONG_RULE = 5.0  # as under the words of a slide
_STRAIGHT = 0.3  # how far a line along an axis may stray
_SMALL = 12.0  # an outline that is no larger holds no text, so its box will do


@dataclass(slots=True)
class Outline:
    """A subpath, as the points that it goes through and that pull its curves."""

    start: int  # the indexes of its operators
    stop: int
    points: list[Point] = field(default_factory=list)

    def is_rectangle(self) -> bool:
        if len(self.points) not in (4, 5):
            return False
        sides = pairwise([*self.points, self.points[0]])
        return all(abs(x1 - x2) < _STRAIGHT or abs(y1 - y2) < _STRAIGHT for (x1, y1), (x2, y2) in sides)


def filled(outline: Outline, colour: Colour | None, subpath: Subpath) -> list[Shape]:
    box = box_around(outline.points)
    thickness, length = sorted((box.width, box.height))
    if thickness <= _THICKEST_RULE < length or (thickness <= _THICKEST_LONG_RULE and length > 12 * thickness):
        return [Shape("rule", box, colour, subpath)]
    if outline.is_rectangle():
        return [Shape("fill", box, colour, subpath)]
    return [Shape("drawing", box, colour, subpath)]


def stroked(outline: Outline, colour: Colour | None, width: float, subpath: Subpath) -> list[Shape]:
    whole = box_around(outline.points)
    if min(whole.width, whole.height) < _STRAIGHT:
        return [Shape("rule", whole.grown(width / 2), colour, subpath)]
    if max(whole.width, whole.height) < _SMALL:
        return [Shape("drawing", whole.grown(width / 2), colour)]
    shapes = []
    for (x1, y1), (x2, y2) in pairwise(outline.points):
        box = Box(min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2))
        is_rule = min(box.width, box.height) < _STRAIGHT
        shapes.append(Shape("rule" if is_rule else "drawing", box.grown(width / 2), colour))
    return shapes
