"""Finds the tables that a page's rules draw."""

from bisect import bisect
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tonle.documents.pdf.geometry import Box, union
from tonle.documents.pdf.layout.surroundings import Boxes
from tonle.documents.pdf.ocr.ink import Parts

# These are judgements.
_TOUCHING = 2.0  # points
_NARROWEST_CELL = 5.0  # points. Nearer rules are one double rule
_MAP_SIDE = 1000  # cells along a page's longer side, on the map where boxes are grouped
_MOST_CELLS = 5000
_MOST_COLUMNS = 63  # Word's own limit


@dataclass
class Grid:
    box: Box
    xs: list[float]  # the columns' edges, from the left
    ys: list[float]  # the rows' edges, from the bottom
    walls: Boxes  # the vertical rules

    def row_of(self, box: Box) -> int:
        """The row that a box starts in, from the top."""
        y = box.top - min(box.height / 2, _NARROWEST_CELL)
        return len(self.ys) - 1 - min(max(bisect(self.ys, y), 1), len(self.ys) - 1)

    def cells(self, row: int) -> list[range]:
        """The columns that each cell of a row spans."""
        y = (self.ys[-row - 1] + self.ys[-row - 2]) / 2
        inner = range(1, len(self.xs) - 1)
        walled = [
            index for index in inner if self.walls.meeting(Box(self.xs[index], y, self.xs[index], y).grown(3)).any()
        ]
        return [range(start, end) for start, end in pairwise([0, *walled, len(self.xs) - 1])]

    def column_of(self, box: Box) -> int:
        return min(max(bisect(self.xs, box.centre[0]), 1), len(self.xs) - 1) - 1


def find_grids(rules: list[Box], page: Box) -> list[Grid]:
    grids = []
    for group in touching_groups(rules, page, _TOUCHING):
        box = union(group)
        walls = [rule for rule in group if rule.height > max(rule.width, _NARROWEST_CELL)]
        floors = [rule for rule in group if rule.width > max(rule.height, _NARROWEST_CELL)]
        xs = _edges([box.left, box.right, *(wall.centre[0] for wall in walls)])
        ys = _edges([box.bottom, box.top, *(floor.centre[1] for floor in floors)])
        if 2 < len(xs) <= _MOST_COLUMNS and len(ys) > 2 and len(xs) * len(ys) <= _MOST_CELLS:
            grids.append(Grid(box, xs, ys, Boxes(walls)))
    return grids


def touching_groups(boxes: list[Box], page: Box, margin: float) -> list[list[Box]]:
    """The boxes in groups, in which each is within about `margin` of another."""
    boxes = [box for box in boxes if box.grown(_TOUCHING).meets(page)]
    if not boxes:
        return []
    scale = _MAP_SIDE / max(page.width, page.height)
    covered = np.zeros((_MAP_SIDE + 1, _MAP_SIDE + 1), bool)
    corners = []
    for box in boxes:
        grown = box.grown(margin / 2)
        edges = (grown.left - page.left, grown.bottom - page.bottom, grown.right - page.left, grown.top - page.bottom)
        left, bottom, right, top = (min(max(int(edge * scale), 0), _MAP_SIDE) for edge in edges)
        covered[bottom : top + 1, left : right + 1] = True
        corners.append((bottom, left))
    parts = Parts(covered)
    groups: list[list[Box]] = [[] for _ in range(parts.count)]
    for box, corner in zip(boxes, corners, strict=True):
        groups[parts.labels[corner]].append(box)
    return groups


def _edges(places: list[float]) -> list[float]:
    edges: list[float] = []
    for place in sorted(places):
        if not edges or place - edges[-1] > _NARROWEST_CELL:
            edges.append(place)
    return edges
