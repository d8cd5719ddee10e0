"""What the typesetter is given, and what it gives back. Lengths are in points."""

from dataclasses import dataclass, field
from typing import Literal

Matrix = tuple[float, float, float, float, float, float]  # a b c d e f, as PDF writes it
Box = tuple[float, float, float, float]  # left, bottom, right, top, in the page's space
Colour = tuple[float, ...]  # from 0 to 1: one number for grey, three for RGB, four for CMYK
Alignment = Literal["left", "right", "centre", "justify"]


@dataclass(frozen=True, slots=True)
class Style:
    size: float
    bold: bool = False
    italic: bool = False
    serif: bool = False
    colour: Colour = (0.0,)
    rise: float = 0.0  # above the baseline, or below it if negative. `size` is already that of the small letters
    underline: bool = False


@dataclass(frozen=True, slots=True)
class Span:
    """Text in one style, in which a line feed ends the line. With `gap` it is room for something, such as a formula."""

    text: str
    style: Style
    id: int | None = None  # a span that has one is told where it went, in `Typeset.places`
    gap: float | None = None  # the room's width, which shrinks with the text. `text` is then not drawn


@dataclass(frozen=True, slots=True)
class Frame:
    """A rectangle for text. In its own space the top left corner is (0, 0), and it reaches down to y = -height."""

    matrix: Matrix  # from its own space to the page's. Upright text has (1, 0, 0, 1, left, top)
    width: float
    height: float  # all the room that there is. The tails of the last line's letters stay inside it
    first_baseline: float  # below the top. The line moves down if its letters would rise out of the frame
    line_spacing: float  # from one baseline to the next. Lines move apart if their letters would touch
    indent: float = 0.0  # of the first line. It may be negative
    alignment: Alignment = "left"


@dataclass(frozen=True, slots=True)
class Place:
    """Where a span, or the part of it that is on one line, was set."""

    id: int
    frame: int  # an index of the frames that were given
    part: int  # an index of that frame's operators: the part that it is in, or that ends at it if it is a gap
    box: Box
    origin: tuple[float, float]  # the start of its baseline, in the page's space


@dataclass(slots=True)
class Typeset:
    """A paragraph that has been set."""

    # For each frame, in parts that end at its gaps, so that what fills a gap is copied in its turn. Each part is
    # within q and Q, and expects the page's initial graphics state.
    operators: list[list[bytes]]
    fonts: set[str]  # names that the operators use, such as "/T3fa9c1-0". `Typesetter.add_fonts` takes them
    scale: float  # of the letters' sizes: 1 if the text did not have to shrink
    overflow: str = ""  # the end of the text, if it did not fit even at the smallest size. It was not drawn
    missing: str = ""  # characters that no font has. Each was drawn as its code, such as [U+4E2D]
    places: list[Place] = field(default_factory=list)
    boxes: list[Box | None] = field(default_factory=list)  # around the ink in each frame, or None if it is empty
