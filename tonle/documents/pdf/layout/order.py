"""Puts a page's blocks in reading order, and joins the parts of a paragraph that a column's or page's end cuts."""

from collections.abc import Callable

import regex

from tonle.documents.pdf.layout.lines import LIST_ITEM
from tonle.documents.pdf.layout.paragraphs import ENDS_SENTENCE, starts_in_lower_case
from tonle.documents.pdf.layout.surroundings import Artwork
from tonle.documents.pdf.layout.wide_spaces import is_unspaced
from tonle.documents.pdf.model import Block

# These are judgements.
_COLUMN_WIDTH = 9.0  # sizes. A narrower block is a cell or a label
_FULL_LINE = 25.0  # sizes. A lone line as long as this is no label
_SAME_MEASURE = 3.0  # sizes, by which the widths of a paragraph's parts may differ
_FULL_SHARE = 0.75  # of its column, that a line fills if it has wrapped
_DEEPEST_CUT = 12
_MOST_SKIPPED = 8  # footnotes, captions, headers and footers between the parts of a paragraph

_CAPTION = regex.compile(r"\w+\.? [\d.-]+[.:]")  # Table 2.


def in_reading_order(blocks: list[Block], depth: int = 0) -> list[Block]:
    """Columns of prose from left to right, and all else from the top down, row by row."""
    if len(blocks) > 1 and depth < _DEEPEST_CUT:
        parts = _columns(blocks)
        if len(parts) == 1:
            parts = _sections(blocks)
        if len(parts) > 1:
            return [block for part in parts for block in in_reading_order(part, depth + 1)]
    return sorted(blocks, key=lambda block: (-round(block.lines[0].baseline / 3), block.box.left))


def _cut(blocks: list[Block], extent: Callable[[Block], tuple[float, float]]) -> list[list[Block]]:
    """Group the blocks whose extents along one axis overlap."""
    groups: list[list[Block]] = []
    reach = 0.0
    for block in sorted(blocks, key=extent):
        start, end = extent(block)
        if not groups or start > reach:
            groups.append([])
            reach = end
        groups[-1].append(block)
        reach = max(reach, end)
    return groups


def _strips(blocks: list[Block]) -> list[list[Block]]:
    return _cut(blocks, lambda block: (block.box.left, block.box.right))


def _columns(blocks: list[Block]) -> list[list[Block]]:
    """The blocks in columns, each of which has prose."""
    columns: list[list[Block]] = []
    waiting: list[Block] = []
    for strip in _strips(blocks):
        waiting += strip
        if any(len(block.lines) > 1 and _is_wide(block) for block in strip):
            columns.append(waiting)
            waiting = []
    if not columns:
        return [blocks]
    columns[-1] += waiting
    return columns


def _sections(blocks: list[Block]) -> list[list[Block]]:
    """Bands across the page. Those that a gutter runs through are one section."""
    sections: list[list[Block]] = []
    for band in _cut(blocks, lambda block: (-block.box.top, -block.box.bottom)):
        if sections and len(_columns(sections[-1] + band)) > 1:
            sections[-1] += band
        else:
            sections.append(band)
    return sections


def _is_wide(block: Block) -> bool:
    return block.box.width > _COLUMN_WIDTH * block.look.size


def join_columns(blocks: list[Block], artwork: Artwork) -> None:
    prose = [block for block in blocks if block.kind == "prose"]
    for index, block in enumerate(prose):
        if not _is_cut_off(block):
            continue
        beside = [other for other in prose[index + 1 : index + 1 + _MOST_SKIPPED] if other.box.left >= block.box.right]
        following = _next_in_style(block, beside)
        if not following or following.box.top <= block.box.top - 1:
            continue
        if artwork.is_in_cell(block.box) and not starts_in_lower_case(following.lines[0]):
            continue
        is_last_in_column = not any(_is_under(block, other) for other in prose)
        if is_last_in_column and following.box.top > block.box.bottom + 2 * block.look.size:
            _join(block, following)


def join_pages(blocks: list[Block], next_blocks: list[Block]) -> None:
    """Join the last paragraph of a page to the first of the next, if that is its end."""
    prose = [block for block in blocks if block.kind == "prose" and _is_wide(block)]
    if not prose:
        return
    body = max(prose, key=lambda block: len(block.text))
    last = [block for block in prose if _has_style_of(body, block) and not _is_footer(block, body, prose)][-1:]
    # A paragraph that came from the page before is already set.
    if not last or not _is_cut_off(last[0]) or _starts_on_earlier_page(last[0], blocks):
        return
    candidates = [block for block in next_blocks if block.kind == "prose"][:_MOST_SKIPPED]
    candidates = [block for block in candidates if len(block.lines) > 1 or ENDS_SENTENCE.search(block.text)]
    if following := _next_in_style(last[0], candidates):
        _join(last[0], following)


def _is_footer(block: Block, body: Block, prose: list[Block]) -> bool:
    if _has_measure_of(body, block):  # the first line of a paragraph, such as under a heading
        return False
    others = [other.box.bottom for other in prose if other is not block]
    return len(block.lines) == 1 and bool(others) and block.box.top < min(others) - 1.5 * block.look.size


def _has_measure_of(block: Block, other: Block) -> bool:
    return abs(other.box.width - block.box.width) < _SAME_MEASURE * block.look.size


def _starts_on_earlier_page(block: Block, blocks: list[Block]) -> bool:
    return block.is_continuation and not any(
        block in other.paragraph() for other in blocks if not other.is_continuation
    )


def _is_under(block: Block, other: Block) -> bool:
    overlaps = other.box.left < block.box.right and other.box.right > block.box.left
    is_near = 0 < block.box.bottom - other.box.centre[1] < other.box.height / 2 + 2 * block.look.size
    return overlaps and is_near and _has_style_of(block, other) and other.box.width < 1.5 * block.box.width


def _is_cut_off(block: Block) -> bool:
    last = block.lines[-1]
    if last.leader:
        return False
    is_full = last.box.right > block.box.left + _FULL_SHARE * block.box.width
    return not block.continuation and _is_wide(block) and is_full and not ENDS_SENTENCE.search(last.text[-12:])


def _has_style_of(block: Block, other: Block) -> bool:
    look = block.look
    return abs(other.look.size - look.size) < 0.3 and (other.look.angle, other.look.bold) == (look.angle, look.bold)


def _next_in_style(block: Block, candidates: list[Block]) -> Block | None:
    return next((other for other in candidates if _has_style_of(block, other)), None)


def _join(block: Block, following: Block) -> None:
    first = following.lines[0]
    if following.is_continuation or first.marker or first.leader or LIST_ITEM.match(first.text):
        return
    if len(block.lines) == 1 and block.box.width < _FULL_SHARE * following.box.width:
        return
    if starts_in_lower_case(first) or _is_running_text(block, following):
        block.continuation = following
        following.is_continuation = True


def _is_running_text(block: Block, following: Block) -> bool:
    """Whether two blocks are shaped like the parts of one paragraph."""
    first = following.lines[0]
    if is_unspaced(first.text):  # it has no capitals to go by, so less must do
        is_long = len(block.lines) > 1 or block.box.width > _FULL_LINE * block.look.size
    else:
        is_long = len(block.lines) > 2
    if not is_long or first.box.left > following.box.left + 1 or _CAPTION.match(first.text):
        return False
    if len(following.lines) == 1:
        is_within = following.box.width < block.box.width or _has_measure_of(block, following)
        return is_within and ENDS_SENTENCE.search(first.text[-12:]) is not None
    return _has_measure_of(block, following)
