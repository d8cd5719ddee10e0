"""Sets a page's translated paragraphs in place of their sources."""

import math
from collections.abc import Mapping

from tonle.documents.document import Document
from tonle.documents.pdf.geometry import Box, apply, rotation
from tonle.documents.pdf.model import Block, Page
from tonle.documents.pdf.typesetting.model import Colour, Place, Style, Typeset
from tonle.documents.pdf.typesetting.typesetter import Typesetter
from tonle.documents.pdf.units import Formatting, Kept, Paragraph
from tonle.documents.pdf.writing.fitting import fit_paragraphs, frames_of
from tonle.documents.pdf.writing.page import PageWriter, filled

# These are judgements.
_STRIKE = (0.26, 0.31)  # the bottom and top of a line through words, in sizes
_HIGHLIGHT = (-0.25, 0.9)
_QUOTED = 40  # characters


def quoted(text: str) -> str:
    return f'"{text}"' if len(text) <= _QUOTED else f'"{text[:_QUOTED]}…"'


def set_paragraphs(
    paragraphs: list[Paragraph], writers: Mapping[Page, PageWriter], typesetter: Typesetter, document: Document
) -> None:
    spaces = {page: writer.space for page, writer in writers.items()}
    for paragraph, layout in fit_paragraphs(paragraphs, spaces, typesetter).items():
        typeset = typesetter.draw(layout, frames_of(paragraph))
        first = paragraph.blocks[0]
        text = "".join(span.text for span in paragraph.spans)
        where = f"Page {first.page.number}: the translation of {quoted(first.text)}"
        if typeset.overflow:
            writers[first.page].annotations.add_note(first, text)
            document.warn(f"{where} does not fit at a readable size. A note in the margin has all of it.", "check_file")
        if typeset.missing:
            document.warn(f"{where} has characters that no font has. They are shown by their codes.", "check_file")
        if any(typeset.boxes) or not typeset.overflow:
            _replace(paragraph, typeset, writers)


def _replace(paragraph: Paragraph, typeset: Typeset, writers: Mapping[Page, PageWriter]) -> None:
    drawings = [list(operators) for operators in typeset.operators]
    for place in typeset.places:
        writer = writers[paragraph.blocks[place.frame].page]
        _follow(paragraph, place, typeset.scale, writer, drawings[place.frame])
    for block, drawing, ink in zip(paragraph.blocks, drawings, typeset.boxes, strict=True):
        writer = writers[block.page]
        writer.remove_block(block)
        writer.fonts |= typeset.fonts
        if ink and block.lines[-1].leader:
            drawing.append(_fit_leader(block, Box(*ink), writer))
        writer.draw(block, b"\n".join(drawing))


def _follow(paragraph: Paragraph, place: Place, scale: float, writer: PageWriter, drawing: list[bytes]) -> None:
    """Bring what belongs to a span to where it was set: its link, its old glyphs, its highlight and its strike."""
    source = paragraph.sources[place.id]
    formatting = source.formatting if isinstance(source, Kept) else source
    angle = paragraph.blocks[place.frame].look.angle
    width = Box(*place.box).transformed(rotation(-angle)).width

    def band(heights: tuple[float, float], colour: Colour) -> bytes:
        bottom, top = (height * formatting.style.size * scale for height in heights)
        return filled(Box(0.0, bottom, width, top), colour, (*rotation(angle)[:4], *place.origin))

    if formatting.link:
        writer.annotations.place(formatting.link.page.links[formatting.link.number], Box(*place.box))
    if formatting.highlight:
        drawing[0] = band(_HIGHLIGHT, formatting.highlight) + b"\n" + drawing[0]
    if isinstance(source, Kept):
        matrix = frames_of(paragraph)[place.frame].matrix
        across = scale * math.hypot(*matrix[:2])
        up = scale * math.hypot(*matrix[2:4])
        drawing[place.part] += writer.moved(source, place.origin, across, up)
    elif formatting.struck:
        drawing.append(band(_STRIKE, formatting.style.colour))


def _fit_leader(block: Block, ink: Box, writer: PageWriter) -> bytes:
    """Make the dots after an entry start where its translation ends."""
    leader = block.lines[-1].leader
    assert leader
    size = block.look.size
    ink = ink.transformed(rotation(-block.look.angle))
    dots = [glyph for glyph in leader.glyphs if glyph.text != " "]
    if ink.bottom > leader.box.top or len(dots) < 2:
        return b""
    start = ink.right + size / 4
    writer.remove_glyphs(glyph for glyph in leader.glyphs if glyph.left < start)
    step = max(dots[-1].left - dots[-2].left, size / 8)
    dot = Kept(dots[-1:], leader, Formatting(Style(size)))
    added = []
    for count in range(1, int((dots[0].left - start) / step) + 1):
        origin = apply(rotation(block.look.angle), dots[0].left - count * step, leader.baseline)
        added.append(writer.moved(dot, origin))
    return b"\n".join(added)
