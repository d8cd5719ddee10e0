"""What lies around a piece of text: the area that it is on, and the nearest obstacle on each side."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from tonle.documents.pdf.geometry import Box, union
from tonle.documents.pdf.model import Shape
from tonle.documents.pdf.reading.colours import is_white

# These are judgements, in points.
_TOUCHING = 0.6
_SMALLEST_BACKGROUND = 4.0
_MOST_COMPARED = 3000  # fills on a page. One with more is a map or a chart, and all of its fills count


class Boxes:
    """Many boxes, for quick searches."""

    def __init__(self, boxes: Iterable[Box]) -> None:
        self._edges = np.array(list(boxes), float).reshape(-1, 4).T.copy()
        self.left: NDArray[np.float64] = self._edges[0]
        self.bottom: NDArray[np.float64] = self._edges[1]
        self.right: NDArray[np.float64] = self._edges[2]
        self.top: NDArray[np.float64] = self._edges[3]

    def __getitem__(self, index: int) -> Box:
        return Box(*self._edges[:, index].tolist())

    def __setitem__(self, index: int, box: Box) -> None:
        self._edges[:, index] = box

    def meeting(self, box: Box) -> NDArray[np.bool_]:
        return (self.left < box.right) & (self.right > box.left) & (self.bottom < box.top) & (self.top > box.bottom)

    def containing(self, box: Box) -> NDArray[np.bool_]:
        return (self.left <= box.left) & (self.right >= box.right) & (self.bottom <= box.bottom) & (self.top >= box.top)

    def inside(self, box: Box) -> NDArray[np.bool_]:
        return (self.left >= box.left) & (self.right <= box.right) & (self.bottom >= box.bottom) & (self.top <= box.top)

    def room_beside(self, box: Box, bounds: Box) -> tuple[float, float]:
        """How far a box could reach to the left and to the right. What it is on, or holds, is not in its way."""
        level = (self.bottom < box.top) & (self.top > box.bottom)
        on_left = level & (self.left < box.left) & (self.right < box.centre[0])
        on_right = level & (self.right > box.right) & (self.left > box.centre[0])
        left = float(self.right[on_left].max(initial=bounds.left))
        right = float(self.left[on_right].min(initial=bounds.right))
        return min(left, box.left), max(right, box.right)

    def room_around(self, box: Box, bounds: Box) -> tuple[float, float]:
        """How far a box could reach downwards and upwards."""
        in_line = (self.left < box.right) & (self.right > box.left)
        below = in_line & (self.bottom < box.bottom) & (self.top < box.centre[1])
        above = in_line & (self.top > box.top) & (self.bottom > box.centre[1])
        bottom = float(self.top[below].max(initial=bounds.bottom))
        top = float(self.bottom[above].min(initial=bounds.top))
        return min(bottom, box.bottom), max(top, box.top)


class Artwork:
    """A page's shapes, in one upright space."""

    def __init__(self, shapes: list[Shape], page_box: Box) -> None:
        self.shapes = shapes
        self.page_box = page_box
        self.boxes = Boxes(shape.box for shape in shapes)
        is_rule = np.array([shape.kind == "rule" for shape in shapes], bool)
        is_wide = self.boxes.right - self.boxes.left > self.boxes.top - self.boxes.bottom
        self.is_horizontal = is_rule & is_wide
        self.is_vertical = is_rule & ~is_wide
        self._is_area = ~is_rule

    def remove(self, index: int) -> None:
        self.boxes[index] = Box(np.inf, np.inf, -np.inf, -np.inf)
        self._is_area[index] = self.is_horizontal[index] = self.is_vertical[index] = False

    def background(self, box: Box) -> Shape | None:
        """The uppermost shape that a box lies on."""
        indexes = np.flatnonzero(self._is_area & self.boxes.containing(box))
        return self.shapes[indexes[-1]] if len(indexes) else None

    def picture_under(self, box: Box) -> Shape | None:
        """A picture that shows under some or all of a box."""
        for index in np.flatnonzero(self._is_area & self.boxes.meeting(box))[::-1]:
            shape = self.shapes[int(index)]
            if shape.kind == "picture" and shape.box.height > box.height:
                return shape
            if shape.box.contains(box):
                break
        return None

    def is_ruled_between(self, upper: Box, lower: Box) -> bool:
        left = max(upper.left, lower.left)
        right = min(upper.right, lower.right)
        middle = (left + right) / 2
        between = Box(middle - 1, lower.centre[1], middle + 1, upper.centre[1])
        return bool((self.is_horizontal & self.boxes.meeting(between)).any())

    def is_in_cell(self, box: Box) -> bool:
        """Whether there is a rule on each side of a box."""
        boxes = self.boxes
        level = self.is_vertical & (boxes.bottom < box.top) & (boxes.top > box.bottom)
        return bool((level & (boxes.right < box.centre[0])).any() and (level & (boxes.left > box.centre[0])).any())


def core(box: Box, size: float) -> Box:
    """A box of text without its edges, which letters seldom fill and neighbours often touch."""
    side = min(0.15 * size, box.width / 4)
    return Box(box.left + side, box.bottom + 0.24 * size, box.right - side, box.top - 0.2 * size)


def visible_shapes(shapes: list[Shape]) -> list[Shape]:
    """The shapes as the eye sees them: without fills in the colour of what they are on, and with strips joined."""
    if sum(shape.kind == "fill" for shape in shapes) > _MOST_COMPARED:
        return shapes
    shapes = _with_strips_joined(shapes)
    boxes = Boxes(shape.box for shape in shapes)
    is_area = np.array([min(shape.box.width, shape.box.height) > _SMALLEST_BACKGROUND for shape in shapes], bool)
    visible = []
    for index, shape in enumerate(shapes):
        if shape.kind == "fill" and shape.colour is not None:
            under = np.flatnonzero((is_area & boxes.meeting(shape.box.grown(-_TOUCHING)))[:index])
            if all(is_white(shapes[each].colour) for each in under) and is_white(shape.colour):
                continue
            last = shapes[under[-1]] if len(under) else None
            if last and last.colour == shape.colour and last.box.grown(_TOUCHING).contains(shape.box):
                continue
        visible.append(shape)
    return visible


def _with_strips_joined(shapes: list[Shape]) -> list[Shape]:
    """Word shades a paragraph with a strip for each line."""
    joined: list[Shape] = []
    for shape in shapes:
        if joined and _is_next_strip(joined[-1], shape):
            joined[-1] = shape._replace(box=union([joined[-1].box, shape.box]), subpath=None)
        else:
            joined.append(shape)
    return joined


def _is_next_strip(upper: Shape, lower: Shape) -> bool:
    if not (upper.kind == lower.kind == "fill" and upper.colour == lower.colour):
        return False
    misses = (upper.box.left - lower.box.left, upper.box.right - lower.box.right, upper.box.bottom - lower.box.top)
    return max(map(abs, misses)) < _TOUCHING
