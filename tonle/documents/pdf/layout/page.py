"""From a page's glyphs and shapes to its blocks, in reading order and with their frames."""

from collections import Counter
from itertools import pairwise

from tonle.documents.pdf.geometry import Box, rotation, union
from tonle.documents.pdf.layout.decorations import find_drawn_bullet, mark_links, take_highlights, take_rules
from tonle.documents.pdf.layout.frames import Frames
from tonle.documents.pdf.layout.initials import join_drop_capitals
from tonle.documents.pdf.layout.kinds import classify
from tonle.documents.pdf.layout.lines import find_lines
from tonle.documents.pdf.layout.order import in_reading_order, join_columns
from tonle.documents.pdf.layout.paragraphs import Paragraphs
from tonle.documents.pdf.layout.runs import find_runs
from tonle.documents.pdf.layout.surroundings import Artwork, Boxes, core, visible_shapes
from tonle.documents.pdf.model import Block, Glyph, Line, Look, Page

_MARGIN = 36.0  # points. New text comes no nearer to the page's edge, unless the old text did. A judgement


def lay_out(page: Page) -> list[Block]:
    """The blocks of a page, which hold all of its glyphs. Text at the commonest angle comes first."""
    by_angle: dict[int, list[Glyph]] = {}
    for glyph in page.glyphs:
        by_angle.setdefault(glyph.look.angle, []).append(glyph)
    shapes = visible_shapes(page.shapes)
    artworks: dict[int, Artwork] = {}
    lines: dict[int, list[Line]] = {}
    for angle in sorted(by_angle, key=lambda angle: -len(by_angle[angle])):
        turn = rotation(-angle)
        upright = [shape._replace(box=shape.box.transformed(turn)) for shape in shapes] if angle else shapes
        artworks[angle] = Artwork(upright, page.box.transformed(turn))
        lines[angle] = join_drop_capitals(find_lines(find_runs(by_angle[angle], artworks[angle])))

    # Text at other angles is in the way, and so are the frames that it has been given.
    taken = {angle: [line.box.transformed(rotation(angle)) for line in lines[angle]] for angle in lines}
    fixed = [glyph.box.transformed(rotation(glyph.look.angle)) for glyph in page.fixed]
    blocks = []
    for angle in lines:
        others = [box for other in taken if other != angle and _is_square(other - angle) for box in taken[other]]
        other_text = [box.transformed(rotation(-angle)) for box in others + fixed]
        found = _blocks_at(page, lines[angle], artworks[angle], other_text) if lines[angle] else []
        taken[angle] += [block.room.transformed(rotation(angle)) for block in found if block.room]
        blocks += found
    return blocks


def _is_square(angle: int) -> bool:
    """Whether an angle is along an axis. The box around slanted text, such as a watermark, is mostly empty."""
    return angle % 90 == 0


def _blocks_at(page: Page, lines: list[Line], artwork: Artwork, other_text: list[Box]) -> list[Block]:
    """The blocks of lines that have one angle."""
    angle = lines[0].look.angle
    if page.links:
        mark_links(lines, page.links, rotation(-angle))
    for line in lines:
        if line.role == "text" and artwork.boxes.inside(line.box.grown(3 * line.look.size)).any():
            if not line.marker:
                find_drawn_bullet(line, artwork)
            take_rules(line, artwork)
            take_highlights(line, artwork)
    margins = _margins([line.box for line in lines] + other_text, artwork.page_box)
    obstacles = Boxes([*(line.box for line in lines), *other_text, *(shape.box for shape in artwork.shapes)])
    paragraphs = [_block(page, each) for each in Paragraphs(lines, artwork, obstacles, margins)]
    classify(paragraphs)
    blocks = [part for block in paragraphs for part in _around_obstacles(block, obstacles)]
    for line in lines:
        if line.role != "text":
            blocks.append(Block(page, [line], line.box, line.look, "other"))
    blocks = in_reading_order(blocks)
    join_columns(blocks, artwork)
    Frames(blocks, artwork, other_text, margins).assign()
    if not _is_square(angle):
        _keep_to_own_boxes(blocks)
    return blocks


def _keep_to_own_boxes(blocks: list[Block]) -> None:
    """Give slanted text no more room than it had, since boxes do not show what is free at its angle."""
    for block in blocks:
        if block.frame:
            alone = Artwork([], block.box.grown(block.look.size / 4))
            Frames([block], alone, [], alone.page_box).assign()


def _margins(text: list[Box], page: Box) -> Box:
    """The part of the page that text may use: as far as the old text reaches, and as far on the opposite side."""
    used = union(text).within(page)
    side = max(min(used.left - page.left, page.right - used.right, 2 * _MARGIN), _MARGIN / 2)
    left = min(used.left, page.left + side)
    right = max(used.right, page.right - side)
    return Box(left, max(min(used.bottom - 3, page.bottom + _MARGIN), page.bottom), right, page.top)


def _block(page: Page, lines: list[Line]) -> Block:
    looks: Counter[Look] = Counter()
    for line in lines:
        looks[line.look] += len(line.text)
    return Block(page, lines, union(line.box for line in lines), looks.most_common(1)[0][0])


def _around_obstacles(block: Block, obstacles: Boxes) -> list[Block]:
    """Cut a paragraph that flows around a picture, or other text, into parts whose boxes are clear of it."""
    size = block.look.size
    if len(block.lines) == 1 or block.kind != "prose":
        return [block]
    foreign = obstacles.meeting(core(block.box, size))
    for line in block.lines:
        foreign &= ~obstacles.meeting(line.box)
    if not foreign.any():
        return [block]
    groups = [[block.lines[0]]]
    for line in block.lines[1:]:
        box = union(each.box for each in [*groups[-1], line])
        if (foreign & obstacles.meeting(core(box, size))).any():
            groups.append([])
        groups[-1].append(line)
    parts = [Block(block.page, lines, union(line.box for line in lines), block.look) for lines in groups]
    for part, following in pairwise(parts):
        part.continuation = following
        following.is_continuation = True
    return parts
