"""Writes the operators that draw a frame's lines. Text is only ever written as the codes of glyphs."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby

from tonle.documents.pdf.typesetting.embedding import EmbeddedFonts
from tonle.documents.pdf.typesetting.fonts import EM, Face
from tonle.documents.pdf.typesetting.lines import Line
from tonle.documents.pdf.typesetting.model import Box, Colour, Frame, Matrix, Place, Typeset
from tonle.documents.pdf.typesetting.shaping import Cluster
from tonle.documents.pdf.typesetting.words import Piece

_COLOUR_OPERATORS = {1: "g", 3: "rg", 4: "k"}
# In ems. These are judgements.
_UNDERLINE_DEPTH = 0.13
_UNDERLINE_THICKNESS = 0.05
_PLACE_ASCENT = 0.75  # the least that a span's box has, whatever its letters
_PLACE_DESCENT = 0.2

_Stretched = tuple[Piece, float]  # with the points that justification adds after it


@dataclass(slots=True)
class _Run:
    """Clusters that one TJ operator shows."""

    face: Face
    font: str
    colour: Colour
    size: float
    baseline: float
    start: float
    end: float
    codes: list[str] = field(default_factory=list)


class FrameDrawing:
    """Adds one frame to a paragraph that is being set."""

    def __init__(self, typeset: Typeset, fonts: EmbeddedFonts, frame: Frame) -> None:
        self._typeset = typeset
        self._fonts = fonts
        self._frame = frame
        self._scale = typeset.scale
        self._parts: list[bytes] = []
        self._text: list[str] = []
        self._run: _Run | None = None
        self._underlines: list[str] = []

    def draw(self, lines: list[Line]) -> None:
        boxes = [self._draw_line(line) for line in lines]
        self._end_part()
        self._typeset.operators.append(self._parts)
        if not boxes:
            self._typeset.boxes.append(None)
            return
        lefts, bottoms, rights, tops = zip(*boxes, strict=True)
        self._typeset.boxes.append(_on_page((min(lefts), min(bottoms), max(rights), max(tops)), self._frame.matrix))

    def _end_part(self) -> None:
        self._end_run()
        matrix = " ".join(f"{number:.5f}" for number in self._frame.matrix)
        operators = [f"q {matrix} cm BT", *self._text, "ET", *self._underlines, "Q\n"]
        self._parts.append("\n".join(operators).encode() if self._text or self._underlines else b"")
        self._text = []
        self._underlines = []

    def _draw_line(self, line: Line) -> Box:
        left = line.left(self._frame)
        y = -line.baseline
        x = left
        for _, stretched in groupby(self._pieces(line), key=lambda pair: id(pair[0].span)):
            x += self._draw_span(list(stretched), x, y)
        self._draw_final_spaces(line, x, y)
        self._end_run()
        return left, y - line.descent, x, y + line.ascent

    def _pieces(self, line: Line) -> Iterator[_Stretched]:
        """The line's pieces, without its final spaces."""
        stretch = line.stretch(self._frame, self._scale)
        for word in line.words:
            for piece in word.pieces:
                yield piece, 0.0
            if word is not line.words[-1]:
                for space in word.spaces:
                    yield space, stretch if space.width else 0.0

    def _draw_final_spaces(self, line: Line, x: float, y: float) -> None:
        """A space at a line's end shows nothing, but is copied with the text."""
        for space in line.words[-1].spaces:
            self._show([(space, 0.0)], x, y)
            x += space.width * self._scale

    def _draw_span(self, pieces: list[_Stretched], x: float, y: float) -> float:
        """Draw the part of a span that is on one line, and give its width."""
        span = pieces[0][0].span
        width = sum(piece.width * self._scale + stretch for piece, stretch in pieces)
        part = len(self._parts)
        if span.gap is None:
            self._show(pieces, x, y)
        else:
            self._end_part()
        size = span.style.size * self._scale
        baseline = y + span.style.rise * self._scale
        if span.style.underline:
            rule = f"{x:.2f} {baseline - _UNDERLINE_DEPTH * size:.2f} {width:.2f} {-_UNDERLINE_THICKNESS * size:.2f}"
            self._underlines.append(f"{_fill_colour(span.style.colour)} {rule} re f")
        if span.id is not None:
            ascent = max(_PLACE_ASCENT, *(piece.shaped.ascent / EM for piece, _ in pieces)) * size
            descent = max(_PLACE_DESCENT, *(piece.shaped.descent / EM for piece, _ in pieces)) * size
            box = _on_page((x, baseline - descent, x + width, baseline + ascent), self._frame.matrix)
            origin = _point_on_page(x, baseline, self._frame.matrix)
            self._typeset.places.append(Place(span.id, len(self._typeset.operators), part, box, origin))
        return width

    def _show(self, pieces: list[_Stretched], x: float, y: float) -> None:
        style = pieces[0][0].span.style
        size = style.size * self._scale
        if size <= 0:
            return
        baseline = y + style.rise * self._scale
        for piece, stretch in pieces:
            clusters = piece.shaped.clusters
            for cluster, advance in zip(clusters, piece.shaped.advances, strict=True):
                self._add(cluster, style.colour, size, x, baseline)
                x += advance * size / EM + stretch / len(clusters)

    def _add(self, cluster: Cluster, colour: Colour, size: float, x: float, baseline: float) -> None:
        """Add a cluster to the last run, or start another.

        A space joins the run before it whatever its style, as PDFium does not copy a run that has no ink.
        """
        run = self._run
        if run and cluster.text.isspace():
            cluster = Cluster(run.face, cluster.text, (), round(cluster.width * size / run.size))
            colour, size, baseline = run.colour, run.size, run.baseline
        font, code = self._fonts.code_of(cluster)
        if not run or font != run.font or colour != run.colour or size != run.size or baseline != run.baseline:
            self._end_run()
            run = self._run = _Run(cluster.face, font, colour, size, baseline, start=x, end=x)
        back = round((run.end - x) * EM / size)
        run.codes.append(f">{back}<{code}" if back else code)
        run.end += (cluster.width - back) * size / EM

    def _end_run(self) -> None:
        if run := self._run:
            self._typeset.fonts.add(run.font)
            self._text.append(
                f"{_fill_colour(run.colour)} {run.font} {run.size:.4f} Tf "
                f"1 0 0 1 {run.start:.3f} {run.baseline:.2f} Tm [<{''.join(run.codes)}>] TJ"
            )
        self._run = None


def _fill_colour(colour: Colour) -> str:
    operator = _COLOUR_OPERATORS.get(len(colour))
    return " ".join([*(f"{part:.4f}" for part in colour), operator]) if operator else "0 g"


def _point_on_page(x: float, y: float, matrix: Matrix) -> tuple[float, float]:
    a, b, c, d, e, f = matrix
    return a * x + c * y + e, b * x + d * y + f


def _on_page(box: Box, matrix: Matrix) -> Box:
    left, bottom, right, top = box
    xs, ys = zip(*(_point_on_page(x, y, matrix) for x in (left, right) for y in (bottom, top)), strict=True)
    return min(xs), min(ys), max(xs), max(ys)
