"""Boxes and matrices. Lengths are in points, and y grows upwards."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

Matrix = tuple[float, float, float, float, float, float]  # a b c d e f, as PDF writes it
Point = tuple[float, float]
IDENTITY: Matrix = (1.0, 0.0, 0.0, 1.0, 0.0, 0.0)


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.top - self.bottom

    @property
    def centre(self) -> Point:
        return (self.left + self.right) / 2, (self.bottom + self.top) / 2

    def has(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.bottom <= y <= self.top

    def contains(self, other: "Box") -> bool:
        return self.has(other.left, other.bottom) and self.has(other.right, other.top)

    def meets(self, other: "Box") -> bool:
        return (
            self.left < other.right and other.left < self.right and self.bottom < other.top and other.bottom < self.top
        )

    def within(self, other: "Box") -> "Box":
        """The part that is inside another box. Its width or height is negative if there is none."""
        left = max(self.left, other.left)
        bottom = max(self.bottom, other.bottom)
        return Box(left, bottom, min(self.right, other.right), min(self.top, other.top))

    def grown(self, margin: float) -> "Box":
        return Box(self.left - margin, self.bottom - margin, self.right + margin, self.top + margin)

    def corners(self) -> list[Point]:
        return [(self.left, self.bottom), (self.right, self.bottom), (self.right, self.top), (self.left, self.top)]

    def transformed(self, matrix: Matrix) -> "Box":
        """The box around this one's corners, once they are transformed."""
        if matrix == IDENTITY:
            return self
        return box_around([apply(matrix, x, y) for x, y in self.corners()])


def box_around(points: Iterable[Point]) -> Box:
    xs, ys = zip(*points, strict=True)
    return Box(min(xs), min(ys), max(xs), max(ys))


def box_of(rectangle: Any) -> Box:
    """The box for a PDF rectangle, which may name any two opposite corners."""
    x1, y1, x2, y2 = map(float, rectangle)
    return box_around([(x1, y1), (x2, y2)])


def union(boxes: Iterable[Box]) -> Box:
    lefts, bottoms, rights, tops = zip(*boxes, strict=True)
    return Box(min(lefts), min(bottoms), max(rights), max(tops))


def matrix_of(numbers: Any) -> Matrix:
    a, b, c, d, e, f = map(float, numbers)
    return a, b, c, d, e, f


def multiply(first: Matrix, then: Matrix) -> Matrix:
    a, b, c, d, e, f = first
    g, h, i, j, k, m = then
    return a * g + b * i, a * h + b * j, c * g + d * i, c * h + d * j, e * g + f * i + k, e * h + f * j + m


def apply(matrix: Matrix, x: float, y: float) -> Point:
    a, b, c, d, e, f = matrix
    return a * x + c * y + e, b * x + d * y + f


def rotation(degrees: float) -> Matrix:
    """A turn anticlockwise about the origin."""
    if not degrees:
        return IDENTITY
    cosine = math.cos(math.radians(degrees))
    sine = math.sin(math.radians(degrees))
    return cosine, sine, -sine, cosine, 0.0, 0.0
