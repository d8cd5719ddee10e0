"""The paragraphs and tables of a Word file, from a PDF's pages."""

from collections import Counter
from dataclasses import dataclass
from itertools import groupby, pairwise

import regex

from tonle.documents.pdf.docx.items import Figure, Table, angle_of, items_of, rows_among
from tonle.documents.pdf.docx.package import BULLETS, HEADING_LEVELS, MARGIN, page_size, twips
from tonle.documents.pdf.docx.runs import Runs
from tonle.documents.pdf.geometry import rotation, union
from tonle.documents.pdf.layout.kinds import UNREADABLE
from tonle.documents.pdf.layout.paragraphs import ENDS_SENTENCE
from tonle.documents.pdf.model import Block, Page
from tonle.documents.pdf.typesetting.model import Style
from tonle.documents.pdf.units import Kept, Paragraph

# These are judgements.
_LARGER = 1.12  # times the body's size, for a heading
_LONGEST_HEADING = 160  # characters
_CHARACTER_WIDTH = 0.6  # sizes, in a typewriter font

_ALIGNMENTS = {"left": "", "centre": "center", "right": "right", "justify": "both"}
_NUMBERED = regex.compile(r"[\d(\[]|\p{L}+[.)]")
_CHECKBOX = regex.compile("[☐☑☒□✓✔]")
_BORDERS = "".join(
    f'<w:{side} w:val="single" w:sz="4" w:space="0" w:color="auto"/>'
    for side in ("top", "left", "bottom", "right", "insideH", "insideV")
)


@dataclass(slots=True)
class _Paragraph:
    """Which paragraphs are headings is known only once the whole file's sizes are."""

    runs: str
    properties: str = ""
    heading_size: float = 0.0  # its size, if it is short enough to be a heading
    is_bold: bool = False

    def xml(self, level: int = 0) -> str:
        style = f'<w:pStyle w:val="Heading{level}"/>' if level else ""
        return f"<w:p><w:pPr>{style}{self.properties}</w:pPr>{self.runs}</w:p>"


class Body:
    def __init__(self, runs: Runs, is_right_to_left: bool) -> None:
        self.size = (0.0, 0.0)  # of the pages: that of the PDF's first
        self._runs = runs
        self._direction = "<w:bidi/>" if is_right_to_left else ""
        self._parts: list[_Paragraph | str] = []
        self._sizes: Counter[float] = Counter()  # of characters
        self._paragraphs: dict[Block, Paragraph] = {}

    def add_page(self, page: Page, blocks: list[Block], paragraphs: list[Paragraph]) -> None:
        angle = angle_of(blocks)
        if not any(self.size):
            upright = page.box.transformed(rotation(angle))
            self.size = page_size(upright.width, upright.height)
        self._paragraphs = {paragraph.blocks[0]: paragraph for paragraph in paragraphs}
        items = items_of(page, blocks)
        rows = rows_among([item for item in items if isinstance(item, Block)])
        for item in items:
            if isinstance(item, Figure):
                picture = self._runs.picture(page, item.box, angle, self._room, item.has_labels)
                self._parts.append(_Paragraph(picture, '<w:jc w:val="center"/>'))
            elif isinstance(item, Table):
                self._parts += [self._table(item), _Paragraph("")]  # two tables that touch are one
            elif paragraph := self._row_or_block(item, rows, self._room[0]):
                self._parts.append(paragraph)

    def xml(self) -> list[str]:
        usual = max(self._sizes, key=lambda size: self._sizes[size], default=0.0)
        sizes = {part.heading_size for part in self._parts if isinstance(part, _Paragraph)}
        larger = sorted((size for size in sizes if size > _LARGER * usual), reverse=True)
        levels = {size: min(level, HEADING_LEVELS) for level, size in enumerate(larger, 1)}
        bold_level = min(len(larger) + 1, HEADING_LEVELS)

        def level_of(paragraph: _Paragraph) -> int:
            is_bold_heading = paragraph.is_bold and paragraph.heading_size >= usual
            return levels.get(paragraph.heading_size, bold_level if is_bold_heading else 0)

        return [part if isinstance(part, str) else part.xml(level_of(part)) for part in self._parts] or ["<w:p/>"]

    @property
    def _room(self) -> tuple[float, float]:
        width, height = self.size
        return width - 2 * MARGIN, height - 3 * MARGIN

    def _row_or_block(self, block: Block, rows: dict[Block, list[Block]], width: float) -> _Paragraph | None:
        """A row of a table without rules is one paragraph, with a tab before each cell but the first."""
        if block not in rows:
            return self._block(block)
        first, *others = rows[block]
        if block is not first:
            return None
        scale = min(1.0, width / max(others[-1].box.right - first.box.left, 1))
        stops = [f'<w:tab w:val="left" w:pos="{twips((cell.box.left - first.box.left) * scale)}"/>' for cell in others]
        cells = [paragraph.runs for paragraph in map(self._block, rows[block]) if paragraph]
        return _Paragraph("<w:r><w:tab/></w:r>".join(cells), f"<w:tabs>{''.join(stops)}</w:tabs>{self._direction}")

    def _block(self, block: Block) -> _Paragraph | None:
        """The paragraph that starts with a block. None if it goes on from another."""
        look = block.look
        style = Style(look.size, look.bold, look.italic, look.serif, look.colour)
        if block.kind == "prose":
            return self._prose(self._paragraphs[block], style) if block in self._paragraphs else None
        if block.kind == "code":
            return _Paragraph(self._runs.text(_indented(block), style, is_code=True))
        if block.kind == "other" and not UNREADABLE.search(block.text):
            return _Paragraph(self._runs.text(block.text, style))
        box = union(glyph.box for line in block.lines for glyph in line.glyphs).grown(look.size / 8)
        return _Paragraph(self._runs.picture(block.page, box, look.angle, self._room))

    def _prose(self, paragraph: Paragraph, style: Style) -> _Paragraph:
        first = paragraph.blocks[0]
        last = paragraph.blocks[-1].lines[-1]
        runs = []
        properties = self._direction
        marker = first.lines[0].marker
        if marker and (_NUMBERED.match(marker.text) or _CHECKBOX.match(marker.text)):  # as text, so that it stays true
            runs.append(self._runs.text(marker.text + "\t", style))
            properties += '<w:ind w:left="567" w:hanging="567"/>'
        elif marker:
            properties = f'<w:numPr><w:ilvl w:val="0"/><w:numId w:val="{BULLETS}"/></w:numPr>{properties}'
        if alignment := _ALIGNMENTS[first.alignment]:
            properties += f'<w:jc w:val="{alignment}"/>'
        for span, source in zip(paragraph.spans, paragraph.sources, strict=True):
            formatting = source.formatting if isinstance(source, Kept) else source
            run = (
                self._kept(source, paragraph)
                if isinstance(source, Kept)
                else self._runs.text(span.text, span.style, source.struck)
            )
            runs.append(self._runs.linked(run, formatting.link))
        size = round(2 * style.size) / 2
        self._sizes[size] += len(first.text)
        may_be_heading = len(first.text) <= _LONGEST_HEADING and not last.leader and "numPr" not in properties
        is_bold = all(span.style.bold for span in paragraph.spans) and not ENDS_SENTENCE.search(last.text[-12:])
        return _Paragraph("".join(runs), properties, size if may_be_heading else 0.0, is_bold)

    def _kept(self, kept: Kept, paragraph: Paragraph) -> str:
        """A word of code or a formula: as text, or as a picture if its signs are not known."""
        if UNREADABLE.search(kept.text):
            page = next(block.page for block in paragraph.blocks if kept.line in block.lines)
            box = union(glyph.box for glyph in kept.glyphs)
            return self._runs.picture(page, box, kept.line.look.angle, self._room)
        runs = []
        for (look, rise), glyphs in groupby(
            kept.glyphs, lambda glyph: (glyph.look, glyph.baseline - kept.line.baseline)
        ):
            style = Style(look.size, look.bold, look.italic, look.serif or look.symbolic, look.colour, rise)
            runs.append(self._runs.text("".join(glyph.text for glyph in glyphs), style, is_code=look.monospaced))
        return "".join(runs)

    def _table(self, table: Table) -> str:
        grid = table.grid
        scale = min(1.0, self._room[0] / grid.box.width)
        widths = [(right - left) * scale for left, right in pairwise(grid.xs)]
        rows = []
        for row in range(len(grid.ys) - 1):
            cells = []
            for columns in grid.cells(row):
                blocks = [block for column in columns for block in table.cells.get((row, column), ())]
                blocks.sort(key=lambda block: (-round(block.box.top), block.box.left))
                cells.append(self._cell(blocks, sum(widths[columns.start : columns.stop]), len(columns)))
            rows.append(f"<w:tr>{''.join(cells)}</w:tr>")
        margins = '<w:tblCellMar><w:left w:w="60" w:type="dxa"/><w:right w:w="60" w:type="dxa"/></w:tblCellMar>'
        properties = (
            f'<w:tblW w:w="{twips(sum(widths))}" w:type="dxa"/><w:tblBorders>{_BORDERS}</w:tblBorders>{margins}'
        )
        columns_xml = "".join(f'<w:gridCol w:w="{twips(width)}"/>' for width in widths)
        return f"<w:tbl><w:tblPr>{properties}</w:tblPr><w:tblGrid>{columns_xml}</w:tblGrid>{''.join(rows)}</w:tbl>"

    def _cell(self, blocks: list[Block], width: float, columns: int) -> str:
        rows = rows_among(blocks)
        paragraphs = [self._row_or_block(block, rows, width) for block in blocks]
        content = "".join(paragraph.xml() for paragraph in paragraphs if paragraph) or "<w:p/>"
        properties = f'<w:tcW w:w="{twips(width)}" w:type="dxa"/><w:gridSpan w:val="{columns}"/>'
        return f"<w:tc><w:tcPr>{properties}</w:tcPr>{content}</w:tc>"


def _indented(block: Block) -> str:
    width = _CHARACTER_WIDTH * block.look.size
    return "\n".join(" " * round((line.box.left - block.box.left) / width) + line.text for line in block.lines)
