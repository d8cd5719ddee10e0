"""Collects the changes to one page, and writes them."""

from collections.abc import Iterable
from typing import Any

import pikepdf

from tonle.documents.pdf.geometry import Box, Matrix, Point, apply, multiply, rotation
from tonle.documents.pdf.model import Block, Glyph, Page
from tonle.documents.pdf.reading.colours import is_white, lightness
from tonle.documents.pdf.reading.content import Drawn, Mark, dictionary_at
from tonle.documents.pdf.typesetting.model import Colour
from tonle.documents.pdf.typesetting.typesetter import Typesetter
from tonle.documents.pdf.units import Kept
from tonle.documents.pdf.writing.annotations import Annotations
from tonle.documents.pdf.writing.fitting import Space
from tonle.documents.pdf.writing.removal import Forms, Removal, compressed_stream
from tonle.documents.pdf.writing.structure import Structure

# These are judgements.
_WATERMARK_SIZE = 30  # points
_PALE = 0.5

_COLOUR_OPERATORS = {1: b"g", 3: b"rg", 4: b"k"}


class Output:
    """What the pages of the result share."""

    def __init__(self, pdf: pikepdf.Pdf, typesetter: Typesetter) -> None:
        self.pdf = pdf
        self.typesetter = typesetter
        self.forms = Forms(pdf)
        self.structure = Structure(pdf)


class PageWriter:
    def __init__(self, output: Output, source: pikepdf.Page, page: Page, blocks: list[Block]) -> None:
        self.space = Space(blocks)
        self.annotations = Annotations(output.pdf, source, page)
        self.fonts: set[str] = set()  # the typesetter's
        self._output = output
        self._source = source
        self._page = page
        self._removal = Removal()
        self._drawings: list[bytes] = []
        self._resources: dict[str, dict[str, Any]] = {}

    def remove_block(self, block: Block) -> None:
        self.annotations.vacate(block)
        self._remove_hidden_copy(block)
        for line in block.lines:
            self.remove_glyphs(line.glyphs)
            if self._page.scan:
                self._page.scan.erase(line.glyphs)
            for rule in line.rules:
                assert rule.subpath
                self._removal.add_rule(rule.subpath)

    def _remove_hidden_copy(self, block: Block) -> None:
        """Remove what lies unseen under a block, which would be copied along with the translation."""
        hidden = []
        for glyph in self._page.hidden:
            is_under = glyph.look.angle == block.look.angle and block.box.has(glyph.left + 0.5, glyph.baseline)
            if is_under and not any(mark.tag == "/OC" for drawn in glyph.drawn for mark in drawn.showing.marks):
                self.remove_glyphs([glyph])
            else:
                hidden.append(glyph)
        self._page.hidden = hidden

    def remove_glyphs(self, glyphs: Iterable[Glyph]) -> None:
        self._removal.add_glyphs(drawn for glyph in glyphs for drawn in glyph.drawn)

    def draw(self, block: Block, operators: bytes) -> None:
        """Draw something in place of a block: as transparent as it was, in its layer, and under its tag."""
        drawn = block.lines[0].glyphs[0].drawn
        marks = drawn[0].showing.marks if drawn else ()
        is_watermark = _is_watermark(block)
        if block.look.opacity < 1 or is_watermark:
            state = pikepdf.Dictionary(ca=block.look.opacity, CA=block.look.opacity)
            if is_watermark:  # it is drawn last, and must not hide what it was behind
                state.BM = pikepdf.Name.Darken
            operators = b"q %b gs\n%b\nQ" % (self._name("/ExtGState", state), operators)
        for opening in self._openings(marks):
            operators = b"%b\n%b\nEMC" % (opening, operators)
        self._drawings.append(operators)

    def _openings(self, marks: tuple[Mark, ...]) -> list[bytes]:
        openings = []
        for mark in reversed(marks):
            if mark.tag == "/Artifact":
                openings.append(b"/Artifact BMC")
            elif mark.properties is None:
                continue
            elif mark.tag == "/OC":
                openings.append(b"/OC %b BDC" % self._name("/Properties", mark.properties))
            elif "/MCID" in mark.properties and not any(b"/MCID" in opening for opening in openings):
                number = self._output.structure.add_content(self._source, mark)
                if number is not None:
                    openings.append(b"/Span <</MCID %d>> BDC" % number)
        return openings

    def moved(self, kept: Kept, origin: Point, across: float = 1.0, up: float = 1.0) -> bytes:
        """Operators that draw some of the old glyphs again, starting at a point of the page, at two scales."""
        line = kept.line
        to_origin = (across, 0.0, 0.0, up, -kept.left * across, -line.baseline * up)
        move = multiply(to_origin, (*rotation(line.look.angle)[:4], *origin))
        operators = [self._shown(drawn, move) for glyph in kept.glyphs for drawn in glyph.drawn]
        span = Box(kept.left, line.box.bottom, kept.right, line.box.top).grown(line.look.size / 2)
        for rule in line.rules:
            if rule.kind == "rule" and rule.box.meets(span) and (span.contains(rule.box) or kept.glyphs[0].underlined):
                box = rule.box if span.contains(rule.box) else rule.box._replace(left=kept.left, right=kept.right)
                operators.append(filled(box, rule.colour or line.look.colour, move))
        return b"\n".join(operators)

    def _shown(self, drawn: Drawn, move: Matrix) -> bytes:
        showing = drawn.showing
        code = showing.items[drawn.item]
        assert isinstance(code, bytes)
        matrix = _numbers(multiply((*showing.matrix[:4], drawn.x, drawn.y), move))
        font = self._name("/Font", showing.font)
        return b"q %b BT %b 1 Tf %b Tm <%b> Tj ET Q" % (_fill(showing.colour), font, matrix, code.hex().encode())

    def _name(self, category: str, resource: Any) -> bytes:
        """A name for a resource, which the page will get."""
        assert self._page.content
        named = self._resources.setdefault(category, {})
        old = dictionary_at(self._page.content.resources, category)
        name = f"/TonleKept{resource.objgen[0]}" if resource.is_indirect else f"/TonleNew{len(named)}"
        while name in old:  # the file is itself a translation
            name += "x"
        named[name] = resource
        return name.encode()

    def _scan_picture(self) -> bytes:
        """Operators that draw a scan without its translated words, in place of the old one."""
        page = self._page
        if not (page.scan and page.content):
            return b""
        self.remove_glyphs(page.scan.old_glyphs)
        name = self._name("/XObject", page.scan.take_over(page.content, self._output.pdf))
        return b"q %b cm %b Do Q\n" % (_numbers((page.box.width, 0, 0, page.box.height, *page.box[:2])), name)

    def write(self) -> None:
        self.annotations.write()
        content = self._page.content
        if not content or not (self._removal or self._drawings):
            return
        output = self._output
        picture = self._scan_picture()
        data, resources = self._removal.apply(content, output.forms)
        for mark in self._removal.marks():
            output.structure.forget_text(self._source, mark)
        self._resources.setdefault("/Font", {})
        for category, named in self._resources.items():
            entries = dictionary_at(resources, category).copy()
            for name, resource in named.items():
                entries[name] = resource
            resources[category] = entries
        output.typesetter.add_fonts(resources, self.fonts)
        self._source.obj.Resources = resources
        self._source.obj.Contents = compressed_stream(output.pdf, picture + data + b"\n".join(self._drawings))
        for stale in ("/Thumb", "/PieceInfo"):  # a picture of the old page, and an editor's own copy of it
            if stale in self._source.obj:
                del self._source.obj[stale]


def _is_watermark(block: Block) -> bool:
    """Whether a block is large or slanted, and pale, on bare paper."""
    look = block.look
    if (look.size < _WATERMARK_SIZE and not look.angle % 90) or lightness(look.colour) < _PALE:
        return False
    centre = apply(rotation(look.angle), *block.box.centre)
    return all(is_white(shape.colour) for shape in block.page.shapes if shape.box.has(*centre) and shape.kind != "rule")


def filled(box: Box, colour: Colour, matrix: Matrix) -> bytes:
    """Operators that fill a box, which `matrix` leads to the page from."""
    corners = [_numbers(apply(matrix, x, y)) for x, y in box.corners()]
    return b"q %b %b m %b l %b l %b l f Q" % (_fill(colour), *corners)


def _fill(colour: Colour) -> bytes:
    return b"%b %b" % (_numbers(colour), _COLOUR_OPERATORS[len(colour)])


def _numbers(numbers: Iterable[float]) -> bytes:
    return b" ".join(b"%.4f" % number for number in numbers)
