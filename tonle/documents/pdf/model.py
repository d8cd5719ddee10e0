"""A page as it is read, and the paragraphs that are found in it.

Shapes and links are in the page's own space, before its /Rotate. Text is in its *upright space*: the page's space,
turned so that the text runs from left to right. `rotation(angle)` leads from there to the page's space.
"""

import unicodedata
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from tonle.documents.pdf.geometry import Box
from tonle.documents.pdf.reading.content import Content, Drawn, Subpath
from tonle.documents.pdf.typesetting.model import Alignment, Colour, Frame
from tonle.text.scripts import has_words

if TYPE_CHECKING:
    from tonle.documents.pdf.ocr.scan import Scan

UNKNOWN = "\ufffd"  # the text of a glyph whose font does not say what it is

# How far letters reach from their baseline, in sizes. A judgement, near Helvetica's and Times's.
ASCENT = 0.76
DESCENT = 0.22


class Look(NamedTuple):
    """How a glyph is drawn."""

    size: float
    angle: int = 0  # of its baseline, in degrees anticlockwise, from 0 to 359
    font: str = ""  # its name, without a subset's prefix
    bold: bool = False
    italic: bool = False
    serif: bool = False
    monospaced: bool = False
    symbolic: bool = False  # in a font for mathematics or dingbats
    colour: Colour = (0.0,)
    opacity: float = 1.0


@dataclass(slots=True, eq=False)
class Glyph:
    """A letter, a ligature, a cluster or a whole word. A gap between two of them is a space, as a space glyph is."""

    text: str
    left: float
    right: float
    baseline: float
    look: Look
    drawn: tuple[Drawn, ...] = ()  # what to take out of the page to remove it. A word that OCR read has none
    confidence: float = 1.0
    link: int | None = None  # an index of the page's links
    underlined: bool = False
    struck: bool = False
    highlight: Colour | None = None

    @property
    def is_mark(self) -> bool:
        """Whether it combines with the letter before it."""
        return self.text >= "\u0300" and unicodedata.category(self.text[0]).startswith("M")

    @property
    def box(self) -> Box:
        size = self.look.size
        return Box(self.left, self.baseline - DESCENT * size, self.right, self.baseline + ASCENT * size)


def spell_words(glyphs: list[Glyph]) -> bool:
    return has_words("".join(glyph.text for glyph in glyphs))


class Shape(NamedTuple):
    """Something that is not text. A `rule` is a thin line along an axis, and a `fill` an area of one colour."""

    kind: Literal["rule", "fill", "picture", "drawing", "field"]
    box: Box
    colour: Colour | None = None
    subpath: Subpath | None = None  # if it can be removed by itself


class Link(NamedTuple):
    annotation: Any
    boxes: list[Box]
    target: bytes  # equal for links that lead to the same place


@dataclass(slots=True, eq=False)
class Page:
    number: int  # from 1
    box: Box  # what a viewer shows of it
    content: Content | None = None  # None if it could not be read
    is_damaged: bool = False  # some or all of its content could not be read
    glyphs: list[Glyph] = field(default_factory=list)  # those that can be seen, in the order of their drawing
    hidden: list[Glyph] = field(default_factory=list)  # invisible, as a scan's text layer is, or covered or clipped
    fixed: list[Glyph] = field(default_factory=list)  # seen, but not replaceable: mirrored, vertical, or used as a clip
    shapes: list[Shape] = field(default_factory=list)  # in the order of their drawing
    links: list[Link] = field(default_factory=list)
    scan: "Scan | None" = None  # if its words were read from its picture


@dataclass(slots=True, eq=False)
class Run:
    """Glyphs on one baseline, with no wide gap between them."""

    glyphs: list[Glyph]
    left: float
    right: float  # of its ink, without the spaces at its end
    baseline: float
    size: float
    first: int  # the places of its first and last glyphs in the order of drawing
    last: int

    def extend(self, other: "Run") -> None:
        self.glyphs += other.glyphs
        self.right = max(self.right, other.right)
        self.first = min(self.first, other.first)
        self.last = max(self.last, other.last)


@dataclass(slots=True, eq=False)
class Line:
    """Glyphs that are read one after another. A row of a table has a line for each cell."""

    glyphs: list[Glyph]  # with a glyph for each space, but none at the start
    text: str
    box: Box
    baseline: float
    look: Look  # of most of its letters
    first: int  # the places of its first and last glyphs in the order of drawing
    last: int
    role: Literal["text", "marker", "leader", "blank"] = "text"  # a bullet or number; dots; a row of underscores
    marker: "Line | None" = None  # before it, if it starts an item of a list
    leader: "Line | None" = None  # after it, in a table of contents
    rules: list[Shape] = field(
        default_factory=list
    )  # that belong to its text: underlines, highlights, bars of fractions


@dataclass(slots=True, eq=False)
class Block:
    """A paragraph, or the part of it that is in one column of one page."""

    page: Page
    lines: list[Line]
    box: Box
    look: Look
    kind: Literal["prose", "code", "formula", "unreadable", "other"] = "prose"  # only prose is translated
    alignment: Alignment = "left"
    frame: Frame | None = None  # the room for the translation of prose
    room: Box | None = None  # how far up and down the frame may grow, if the paragraphs there leave it free
    continuation: "Block | None" = None  # in the next column, or on the next page
    is_continuation: bool = False

    @property
    def text(self) -> str:
        return " ".join(line.text for line in self.lines)

    def paragraph(self) -> list["Block"]:
        """This block and those that continue it."""
        blocks = [self]
        while blocks[-1].continuation:
            blocks.append(blocks[-1].continuation)
        return blocks
