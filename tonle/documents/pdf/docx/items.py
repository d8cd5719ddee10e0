"""Puts a page's blocks, tables and figures in one order, for a file in which they follow one another."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from tonle.documents.pdf.docx.grids import Grid, find_grids, touching_groups
from tonle.documents.pdf.geometry import Box, rotation, union
from tonle.documents.pdf.layout.surroundings import Boxes, visible_shapes
from tonle.documents.pdf.model import Block, Page, Shape

# These are judgements.
_FIGURE_GAP = 14.0  # points between two parts of one figure
_SMALLEST_FIGURE = 9.0  # points. Smaller ones are bullets
_MOST_LABELS = 120  # characters in a block that can be a figure's label. With a longer one on it, it is a background
_WHOLE_PAGE = 0.8  # of its area
_FEWEST_BARS = 3  # fills without text that make a chart
_PAGE_NUMBER_MARGIN = 0.1  # of a page's height
_SAME_ROW = 0.4  # sizes, by which the baselines of its cells may differ
_LEAST_FILLED_CELLS = 0.15  # of a table's. A chart's grid has fewer


@dataclass(eq=False)
class Table:
    grid: Grid
    cells: defaultdict[tuple[int, int], list[Block]] = field(default_factory=lambda: defaultdict(list))


@dataclass(eq=False)
class Figure:
    box: Box  # in the page's upright space
    has_labels: bool  # so that it is drawn with its text


Item = Block | Table | Figure


def angle_of(blocks: list[Block]) -> int:
    """The direction of most of a page's text, to the nearest right angle."""
    return round(blocks[0].look.angle / 90) * 90 % 360 if blocks else 0


def items_of(page: Page, blocks: list[Block]) -> list[Item]:
    turn = rotation(-angle_of(blocks))
    page_box = page.box.transformed(turn)
    shapes = [shape._replace(box=shape.box.transformed(turn)) for shape in visible_shapes(page.shapes)]
    boxes = {block: block.box.transformed(rotation(block.look.angle - angle_of(blocks))) for block in blocks}
    grids = find_grids([shape.box for shape in shapes if shape.kind == "rule"], page_box)
    for block in blocks:
        _drop_false_marker(block, grids)
    attached = {line for block in blocks for own in block.lines for line in (own.marker, own.leader)}
    blocks = [block for block in blocks if block.lines[0] not in attached]
    blocks = [block for block in blocks if not _is_page_number(block, boxes[block], page_box)]

    tables = _tables(grids, blocks, boxes)
    table_of = {block: table for table in tables for cell in table.cells.values() for block in cell}
    figures = _figures(shapes, [boxes[block] for block in blocks], page_box, tables)
    for figure in figures:
        inside = [block for block in blocks if figure.box.has(*boxes[block].centre)]
        figure.has_labels = all(len(block.text) <= _MOST_LABELS for block in inside)
    labelled = [figure.box for figure in figures if figure.has_labels]

    items: list[Item] = []
    for block in blocks:
        box = boxes[block]
        items += [figure for figure in figures if _comes_before(figure.box, box)]
        figures = [figure for figure in figures if not _comes_before(figure.box, box)]
        if table := table_of.get(block):
            if table in tables:
                items.append(table)
                tables.remove(table)
        elif block.kind == "prose" or not any(area.contains(box) for area in labelled):
            items.append(block)
    return [*items, *figures]


def rows_among(blocks: list[Block]) -> dict[Block, list[Block]]:
    """For each block that is a cell of a table without rules, the cells of its row from left to right."""
    single = [block for block in blocks if len(block.lines) == 1 and not block.is_continuation]
    levels: list[list[Block]] = []
    for block in sorted(single, key=lambda block: (block.look.angle, block.lines[0].baseline)):
        if levels and _are_level(levels[-1][0], block):
            levels[-1].append(block)
        else:
            levels.append([block])
    rows = [sorted(row, key=lambda block: block.box.left) for row in levels if len(row) > 1]
    rows = [row for row in rows if len(row) > 2 or any(block.kind == "other" for block in row)]
    return {block: row for row in rows for block in row}


def _are_level(first: Block, second: Block) -> bool:
    distance = abs(first.lines[0].baseline - second.lines[0].baseline)
    return first.look.angle == second.look.angle and distance < _SAME_ROW * min(first.look.size, second.look.size)


def _drop_false_marker(block: Block, grids: list[Grid]) -> None:
    """A number before another, or in the cell before, is no item's number."""
    line = block.lines[0]
    if line.marker:
        between = Box(line.marker.box.right, line.baseline, line.box.left, line.box.top)
        if block.kind != "prose" or any(grid.walls.meeting(between).any() for grid in grids):
            line.marker = None


def _is_page_number(block: Block, box: Box, page: Box) -> bool:
    margin = _PAGE_NUMBER_MARGIN * page.height
    is_in_margin = box.top < page.bottom + margin or box.bottom > page.top - margin
    number = block.text.strip("- ")
    return is_in_margin and number.isdecimal() and len(number) < 5 and int(number) == block.page.number


def _comes_before(figure: Box, text: Box) -> bool:
    return text.centre[1] < figure.top and text.left < figure.right and figure.left < text.right


def _tables(grids: list[Grid], blocks: list[Block], boxes: dict[Block, Box]) -> list[Table]:
    tables = []
    free = dict.fromkeys(blocks)
    for grid in sorted(grids, key=lambda grid: grid.box.width * grid.box.height):
        table = Table(grid)
        inside = [block for block in free if grid.box.has(*boxes[block].centre)]
        for block in inside:
            table.cells[grid.row_of(boxes[block]), grid.column_of(boxes[block])].append(block)
        cells = sum(len(grid.cells(row)) for row in range(len(grid.ys) - 1))
        if len(table.cells) > max(1, _LEAST_FILLED_CELLS * cells):
            tables.append(table)
            for block in inside:
                del free[block]
    return tables


def _figures(shapes: list[Shape], text: list[Box], page: Box, tables: list[Table]) -> list[Figure]:
    text_boxes = Boxes(text)
    drawn = set()
    others = []
    for shape in shapes:
        box = shape.box
        has_text = text_boxes.inside(box.grown(2)).any()
        is_backdrop = has_text and (
            shape.kind != "picture" or box.width * box.height > _WHOLE_PAGE * page.width * page.height
        )
        is_border = shape.kind == "fill" and any(table.grid.box.grown(2).contains(box) for table in tables)
        if shape.kind == "field" or is_backdrop or is_border:
            continue
        if shape.kind in ("picture", "drawing"):
            drawn.add(box)
        if shape.kind != "rule":
            others.append(box)
    figures = []
    for group in touching_groups(others, page, _FIGURE_GAP):
        box = union(group)
        if min(box.width, box.height) >= _SMALLEST_FIGURE and (
            len(group) >= _FEWEST_BARS or not drawn.isdisjoint(group)
        ):
            labels = [text[index] for index in np.flatnonzero(text_boxes.meeting(box.grown(_FIGURE_GAP)))]
            small = [label for label in labels if len(group) > 1 and label.width < box.width / 3]
            figures.append(Figure(union([box, *small]).grown(1).within(page), has_labels=True))
    return figures
