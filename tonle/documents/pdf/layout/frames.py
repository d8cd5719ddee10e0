"""Finds each paragraph's alignment, and the frame that its translation may fill.

Frames first grow sideways, and then downwards. What one has taken is an obstacle to the rest, so none overlap.
"""

import statistics
from itertools import pairwise

import numpy as np

from tonle.documents.pdf.geometry import Box, multiply, rotation
from tonle.documents.pdf.layout.surroundings import Artwork, Boxes, core
from tonle.documents.pdf.model import Block
from tonle.documents.pdf.typesetting.model import Alignment, Frame

# These are judgements, in sizes of the text.
_FLUSH = 0.12  # edges that differ by less are in line
_CLEARANCE = 0.35  # kept from a rule or a shape
_GUTTER = 0.9  # kept from other text
_COLUMN_WIDTH = 12.0  # a paragraph as wide as this shows where its column ends
_HEADROOM = 0.3  # above the first line, for scripts that are taller than Latin
_LOAN = 0.5  # by which a frame may reach into what its neighbour leaves free
_KEPT_SPACE = 0.8  # of the space under a paragraph
_LINE_SPACING = 1.2
_NEARBY = 8.0  # how far up and down the neighbours are that show how a line is aligned
_GROWTH_ON_PICTURE = 0.35  # of a block's width. What a picture shows beside the text is not known
_HAIR = 0.3  # points, from a rule or other text. PDFium does not copy the second of two equal lines that touch


class Frames:
    def __init__(self, blocks: list[Block], artwork: Artwork, other_text: list[Box], margins: Box) -> None:
        self._blocks = blocks
        self._artwork = artwork
        self._margins = margins
        self._text = Boxes(block.box for block in blocks)
        self._taken = Boxes([*(_taken_by(block) for block in blocks), *other_text])
        self._unchanged = Boxes([*(_taken_by(block) for block in blocks if block.kind != "prose"), *other_text])
        self._is_column = np.array([_shows_column(block) for block in blocks], bool)
        self._is_marker = np.array([block.lines[0].role != "text" for block in blocks], bool)

    def assign(self) -> None:
        prose = [(index, block) for index, block in enumerate(self._blocks) if block.kind == "prose"]
        rooms = {index: self._room(block) for index, block in prose}
        for index, block in prose:
            block.alignment = _alignment_of_lines(block) or self._alignment_in_room(block, *rooms[index])
        leftwards = Boxes(block.box for _, block in prose if block.alignment in ("right", "centre"))
        rightwards = Boxes(block.box for _, block in prose if block.alignment in ("left", "centre"))
        for index, block in prose:
            self._taken[index] = self._widened(index, block, leftwards, rightwards)
        tops = {index: self._top(index, block) for index, block in prose}
        for index, _ in prose:
            self._taken[index] = self._taken[index]._replace(top=tops[index])
        for index, block in prose:
            artwork, text = self._vertical_room(index, block)
            bottom, lowest = _bottoms(block, artwork, text)
            box = self._taken[index] = self._taken[index]._replace(bottom=lowest)
            block.frame = _frame(block, box._replace(bottom=bottom))
            block.room = self._with_loans(block, box, artwork)

    def _bounds(self, block: Block) -> Box:
        """The area that a block must stay on."""
        size = block.look.size
        box = block.box
        background = self._artwork.background(core(box, size))
        bounds = background.box.within(self._margins.grown(size)) if background else self._margins
        picture = self._artwork.picture_under(core(box, size))
        if not picture or picture.box.grown(2 * size).contains(self._margins):
            return bounds
        has_wrapped = len(block.lines) > 1  # perhaps to stay clear of what the picture shows
        reach = size if has_wrapped else _GROWTH_ON_PICTURE * box.width + size
        return bounds.within(Box(box.left - reach, box.bottom - size, box.right + reach, box.top + size))

    def _room(self, block: Block) -> tuple[Box, Box]:
        """A block's cell, which artwork bounds, and the part of that which is free of other text."""
        inner = core(block.box, block.look.size)
        left, right = self._artwork.boxes.room_beside(inner, self._bounds(block))
        cell = Box(left, inner.bottom, right, inner.top)
        left, right = self._taken.room_beside(inner, cell)
        return cell, Box(left, inner.bottom, right, inner.top)

    def _column(self, block: Block) -> Box | None:
        """The nearest wide paragraph over or under a block, if the block is within its edges."""
        text = self._text
        box = block.box
        slack = 2 * block.look.size
        holds = self._is_column & (text.left < box.left + slack) & (text.right > box.right - slack / 4)
        distances = np.maximum(text.bottom - box.top, box.bottom - text.top)
        distances[~holds | (distances < -block.look.size / 2) | (distances > 2 * _NEARBY * block.look.size)] = np.inf
        nearest = int(distances.argmin())
        return text[nearest] if distances[nearest] < np.inf else None

    def _alignment_in_room(self, block: Block, cell: Box, free: Box) -> Alignment:
        """The alignment of a lone line, from its neighbours and from its place between its bounds."""
        box = block.box
        size = block.look.size
        first = block.lines[0]
        if first.marker or first.leader:
            return "left"
        text = self._text
        flush = _FLUSH * size
        distances = np.maximum(text.bottom - box.top, box.bottom - text.top) / size
        near = (distances < _NEARBY) & ~self._is_marker
        weights = np.where(distances < 1.5, 1.0, 0.4) * near  # edges that are far apart may be in line by chance
        same_left = abs(text.left - box.left) < flush
        same_right = abs(text.right - box.right) < flush
        same_centre = abs(text.left + text.right - box.left - box.right) < 4 * flush
        votes: dict[Alignment, float] = {
            "left": weights[same_left & ~same_right].sum() + 0.5,
            "centre": weights[same_centre & ~same_left].sum(),
            "right": weights[same_right & ~same_left].sum(),
        }
        page = self._artwork.page_box
        column = self._column(block)
        if column and abs(column.left - box.left) < flush:
            votes["left"] += 1
        if box.left - cell.left < size / 2 and free.right - box.right > 2 * size:
            votes["left"] += 1
        for bounds in (cell, column, page):
            if bounds and abs(bounds.centre[0] - box.centre[0]) < size / 3 and box.left - bounds.left > size / 2:
                is_filled = bounds is page and box.left < self._margins.left + size
                is_roomy = box.left - bounds.left > size  # text that almost fills its cell is in the middle anyway
                if not is_filled:
                    votes["centre"] += 2 if is_roomy else 0.8
                break
        if cell.right - box.right < size and box.left - free.left > 2 * size:
            votes["right"] += 1
        return max(votes, key=lambda alignment: votes[alignment])

    def _widened(self, index: int, block: Block, leftwards: Boxes, rightwards: Boxes) -> Box:
        """A block's box with the room beside it. A neighbour that grows towards it is left half of the gap."""
        box = block.box
        size = block.look.size
        if leader := block.lines[-1].leader:
            return box._replace(right=max(box.right, leader.box.right - size))
        cell, free = self._room(block)
        left = free.left + size * (_CLEARANCE if free.left == cell.left else _GUTTER)
        right = free.right - size * (_CLEARANCE if free.right == cell.right else _GUTTER)
        if free.right == self._margins.right:
            right = free.right
        _, rival = leftwards.room_beside(core(box, size), cell)
        if rival <= free.right < cell.right:
            right = min(right, (box.right + rival - _GUTTER * size) / 2)
        rival, _ = rightwards.room_beside(core(box, size), cell)
        if rival >= free.left > cell.left:
            left = max(left, (box.left + rival + _GUTTER * size) / 2)
        if column := self._column(block):
            left = max(left, column.left)
            right = min(right, column.right)
        elif self._is_column[index] and len(block.lines) > 2:
            right = min(right, box.right + 2 * size)
        to_left = max(box.left - left, 0.0)
        to_right = max(right - box.right, 0.0)
        if block.alignment == "centre":
            to_left = to_right = min(to_left, to_right)
        elif block.alignment == "right":
            to_right = 0.0
        else:
            to_left = 0.0
            to_right = 0.0 if block.alignment == "justify" else to_right
        return self._clear_of_corners(block, Box(box.left - to_left, box.bottom, box.right + to_right, box.top))

    def _clear_of_corners(self, block: Block, wide: Box) -> Box:
        """The widened box, short of any text that only its top or bottom would touch."""
        box = block.box
        taken = self._taken
        touching = taken.meeting(Box(wide.left, box.bottom + 1, wide.right, box.top - 1)) & ~taken.meeting(box)
        left = taken.right[touching & (taken.right <= box.left)].max(initial=wide.left)
        right = taken.left[touching & (taken.left >= box.right)].min(initial=wide.right)
        return Box(float(left), box.bottom, float(right), box.top)

    def _vertical_room(self, index: int, block: Block) -> tuple[Box, Box]:
        """How far artwork lets a widened block reach up and down, and how far text does."""
        inner = core(self._taken[index], block.look.size)
        bounds = self._bounds(block)
        bottom, top = self._artwork.boxes.room_around(inner, bounds._replace(top=max(bounds.top, inner.top)))
        if top == self._margins.top:
            top = self._artwork.page_box.top
        text_bottom, text_top = self._taken.room_around(inner, self._artwork.page_box.grown(block.look.size))
        return inner._replace(bottom=bottom, top=top), inner._replace(bottom=text_bottom, top=text_top)

    def _top(self, index: int, block: Block) -> float:
        artwork, text = self._vertical_room(index, block)
        top = block.box.top
        return max(top, min(top + _HEADROOM * block.look.size, artwork.top - _HAIR, (top + text.top) / 2))

    def _with_loans(self, block: Block, box: Box, artwork: Box) -> Box:
        """A block's room, with the edges of the paragraphs over and under it. Tall letters may need those."""
        size = block.look.size
        bottom, top = self._unchanged.room_around(core(box, size), artwork)
        return box._replace(
            bottom=min(box.bottom, max(box.bottom - _LOAN * size, bottom + _HAIR)),
            top=max(box.top, min(block.box.top + _LOAN * size, top - _HAIR)),
        )


def _bottoms(block: Block, artwork: Box, text: Box) -> tuple[float, float]:
    """Where a block's translation should end, and where it must."""
    bottom = block.box.bottom
    size = block.look.size
    # Some of the space between paragraphs stays, so that they can still be told apart.
    tails = _HEADROOM * size if len(block.lines) < 3 else 0.0  # a few lines cannot shrink to make room for them
    space = min(max((bottom - text.bottom - tails) * _KEPT_SPACE, _HAIR), size)
    clearance = min(max((bottom - artwork.bottom) / 3, _HAIR), _CLEARANCE * size)
    lowest = min(bottom, max(artwork.bottom, text.bottom) + _HAIR)
    if block.continuation:  # its next frame should not be left empty
        return max(lowest, bottom - size / 2), lowest
    return min(bottom, max(artwork.bottom + clearance, text.bottom + space)), lowest


def _taken_by(block: Block) -> Box:
    """A block's box, with the room that the tall signs of a formula need."""
    if block.kind != "formula":
        return block.box
    baselines = [glyph.baseline for line in block.lines for glyph in line.glyphs]
    size = block.look.size
    box = block.box
    return box._replace(bottom=min(box.bottom, min(baselines) - size / 4), top=max(box.top, max(baselines) + size / 2))


def _shows_column(block: Block) -> bool:
    return block.kind == "prose" and len(block.lines) > 1 and block.box.width > _COLUMN_WIDTH * block.look.size


def _alignment_of_lines(block: Block) -> Alignment | None:
    """The alignment that a block's own lines show, if they show one."""
    boxes = [line.box for line in block.lines]
    if len(boxes) == 1:
        return "left" if block.continuation or block.is_continuation else None
    size = block.look.size

    def spread(edges: list[float]) -> float:
        return (max(edges) - min(edges)) / size

    is_flush_left = spread([box.left for box in boxes]) < 2 * _FLUSH
    has_indent = len(boxes) > 2 and spread([box.left for box in boxes[1:]]) < 2 * _FLUSH
    centres = spread([box.centre[0] for box in boxes])
    if centres < _FLUSH and spread([box.left for box in boxes]) > 3 * centres + _FLUSH / 2 and not has_indent:
        return "centre"
    if is_flush_left or has_indent:
        full_lines = boxes[:-1] if len(boxes) > 2 else boxes
        tolerance = _FLUSH / 2 if len(full_lines) == 2 else 3 * _FLUSH  # two lines often end together by chance
        return "justify" if spread([box.right for box in full_lines]) < tolerance and _shows_column(block) else "left"
    if block.continuation or block.is_continuation:
        return "left"
    if centres < 4 * _FLUSH:
        return "centre"
    is_indent = len(boxes) == 2 and abs(boxes[0].left - boxes[1].left) < 4 * size and _shows_column(block)
    return "right" if spread([box.right for box in boxes]) < 2 * _FLUSH and not is_indent else "left"


def _frame(block: Block, box: Box) -> Frame:
    lines = block.lines
    pitches = [upper.baseline - lower.baseline for upper, lower in pairwise(lines)]
    indent = 0.0
    if len(lines) > 1 and block.alignment in ("left", "justify"):
        box = box._replace(left=min(line.box.left for line in lines[1:]))
        indent = lines[0].box.left - box.left
    return Frame(
        matrix=multiply((1.0, 0.0, 0.0, 1.0, box.left, box.top), rotation(block.look.angle)),
        width=box.width,
        height=box.height,
        first_baseline=box.top - lines[0].baseline,
        line_spacing=statistics.median(pitches) if pitches else _LINE_SPACING * block.look.size,
        indent=indent,
        alignment=block.alignment,
    )
