"""A scanned page, from whose picture the translated words are erased.

Scans are stored as strips, stencils, layers and in several codecs. So the page is drawn, the words are erased from that
picture, and it takes the place of all that the page drew but its real text.
"""

import io
import zlib
from dataclasses import replace

import numpy as np
import pikepdf
from PIL import Image, ImageChops, ImageFilter

from tonle.documents.pdf.geometry import multiply
from tonle.documents.pdf.model import Block, Glyph, Page
from tonle.documents.pdf.ocr.ink import Area, grown
from tonle.documents.pdf.ocr.reading import MASK_SCALE, Reading
from tonle.documents.pdf.ocr.words import Placement, glyphs_of, shapes_of, underline_of
from tonle.documents.pdf.reading.content import Content
from tonle.documents.pdf.rendering import Renderer

# These are judgements.
_FEWEST_PIXELS = 1750  # along the picture's longer side: A4 at 150 dpi
_PAPER_CELL = 24  # pixels over which the paper's colour is taken to be even
_MOST_ERASED = 0.85  # of a cell whose own paper can be seen
_JPEG_QUALITY = 80
_LEAST_WHITE = 0.8  # of the pixels of a grey picture that is better stored without loss
_LEAST_CHROMA = 24  # of 255, in a picture that has colour
_STAMP_CHROMA = 70  # of ink that is a stamp's or a pen's, where it crosses black text
_GROUND_SHARE = 0.55  # of the pixels around a place
_STROKE_SHARE = 0.12

_DRAWING = {"Do", "sh", "INLINE IMAGE"}
_PAINTING = {"S", "s", "f", "F", "f*", "B", "B*", "b", "b*"}


class Scan:
    def __init__(self, page: Page, reading: Reading, renderer: Renderer, keeps_text: bool) -> None:
        """Put the words that were read in the page. With `keeps_text` its real text stays, outside the picture."""
        self._page = page
        self._reading = reading
        self._renderer = renderer
        self._keeps_text = keeps_text
        self._placement = Placement(reading, page)
        self._areas: dict[Glyph, Area] = {}
        self._underlines: dict[Glyph, list[Area]] = {}
        self._erased: list[Glyph] = []
        self.is_read_whole = not (reading.has_unread_letters or reading.pictures)
        for line in reading.lines:
            glyphs = glyphs_of(line, self._placement)
            self._areas.update(glyphs)
            self._underlines[glyphs[-1][0]] = underline_of(line, reading.rules)
        discarded = page.hidden if keeps_text else page.hidden + page.glyphs + page.fixed
        self.old_glyphs = [glyph for glyph in discarded if is_on_page_itself(glyph, page)]
        page.glyphs = [*self._areas, *(page.glyphs if keeps_text else ())]
        page.hidden = []
        page.fixed = []
        page.shapes = [shape for shape in page.shapes if shape.kind == "field"] + shapes_of(reading, self._placement)

    def tilt(self, blocks: list[Block]) -> None:
        """Turn the frames, which were found on the straightened page, to lie as its lines do."""
        for block in blocks:
            if block.frame and block.lines[0].glyphs[0] in self._areas:
                block.frame = replace(block.frame, matrix=multiply(block.frame.matrix, self._placement.tilt))

    def erase(self, glyphs: list[Glyph]) -> None:
        self._erased += [glyph for glyph in glyphs if glyph in self._areas]

    def take_over(self, content: Content, pdf: pikepdf.Pdf) -> pikepdf.Stream:
        """Take all but text out of the page's content, and give the picture that is to be drawn under that."""
        for index, instruction in enumerate(content.instructions):
            operator = instruction.operator.unparse().decode("latin-1")
            if operator in _PAINTING:
                content.instructions[index] = pikepdf.ContentStreamInstruction([], pikepdf.Operator("n"))
            elif operator in _DRAWING:  # setting the default flatness does nothing, and keeps the others' indexes
                content.instructions[index] = pikepdf.ContentStreamInstruction([1], pikepdf.Operator("i"))
        content.forms.clear()
        content.resources = pikepdf.Dictionary(
            {key: value for key, value in content.resources.items() if key != "/XObject"}
        )
        return _stored(self._picture(), pdf)

    def _picture(self) -> Image.Image:
        page = self._page
        longer_side = max(page.box.width, page.box.height)
        finest = 1 / self._placement.points
        scale = min(max(self._renderer.resolution(page) or finest, _FEWEST_PIXELS / longer_side), finest)
        picture = self._renderer.render(page, scale, with_text=not self._keeps_text)
        mask = self._mask(self._erased, picture.size)
        if _has_colour(picture):
            stamps = _coloured_strokes(picture, mask)
            if coloured := [glyph for glyph in self._erased if any(glyph.look.colour)]:
                stamps = ImageChops.subtract(stamps, self._mask(coloured, picture.size))
            mask = ImageChops.subtract(mask, stamps)
        else:
            picture = picture.convert("L")
        picture.paste(_paper(picture, mask), mask=mask)
        return picture

    def _mask(self, words: list[Glyph], size: tuple[int, int]) -> Image.Image:
        """The pixels of these words, in a picture of the page."""
        letters = np.asarray(Image.open(io.BytesIO(self._reading.letters), formats=["PNG"]))
        erased = np.zeros(letters.shape, bool)
        for word in words:
            area = _reduced(self._areas[word])
            erased[area] |= letters[area]
            for rule in self._underlines.get(word, ()):
                erased[_reduced(rule)] = True
        mask = Image.fromarray(grown(erased).view(np.uint8) * 255)
        mask = mask.rotate(self._reading.skew).rotate(self._reading.quarter, expand=True)
        return mask.resize(size, Image.Resampling.BILINEAR).point(lambda level: 255 if level else 0)


def is_on_page_itself(glyph: Glyph, page: Page) -> bool:
    """Whether a glyph is drawn by the page's own content, and not by a form's."""
    return all(drawn.showing.content is page.content for drawn in glyph.drawn)


def _reduced(area: Area) -> tuple[slice, slice]:
    left, top, right, bottom = (edge // MASK_SCALE for edge in area)
    return Area(left - 1, top - 1, right + 2, bottom + 2).slices


def _chroma(picture: Image.Image) -> Image.Image:
    red, green, blue = picture.split()
    lightest = ImageChops.lighter(ImageChops.lighter(red, green), blue)
    return ImageChops.subtract(lightest, ImageChops.darker(ImageChops.darker(red, green), blue))


def _coloured_strokes(picture: Image.Image, letters: Image.Image) -> Image.Image:
    """The pixels of stamps and pens. A highlight has more colour around it than they do, and a letter's fringe none."""
    coloured = _chroma(picture).point(lambda level: 255 if level >= _STAMP_CHROMA else 0)
    cell = _PAPER_CELL // 3
    is_ground = np.asarray(coloured.reduce(cell).filter(ImageFilter.BoxBlur(2))) > 255 * _GROUND_SHARE
    beside_letters = np.asarray(ImageChops.subtract(coloured, letters).reduce(cell)) > 255 * _STROKE_SHARE
    near_strokes = grown(grown(beside_letters)) & ~grown(grown(is_ground))
    cells = Image.fromarray(near_strokes.view(np.uint8) * 255)
    return ImageChops.darker(coloured, cells.resize(picture.size, Image.Resampling.NEAREST))


def _has_colour(picture: Image.Image) -> bool:
    return any(_chroma(picture.reduce(4)).histogram()[_LEAST_CHROMA // 2 :])


def _paper(picture: Image.Image, mask: Image.Image) -> Image.Image:
    """The colour of the paper around each place: the median of nearby pixels that are not erased."""
    step = 4
    side = _PAPER_CELL // step
    size = (-(-picture.width // (step * side)), -(-picture.height // (step * side)))
    samples = (size[0] * side, size[1] * side)
    pixels = np.atleast_3d(np.asarray(picture.resize(samples, Image.Resampling.NEAREST)))
    is_erased = np.asarray(mask.resize(samples, Image.Resampling.NEAREST)) > 0

    def by_cell(values: np.ndarray) -> np.ndarray:
        return (
            values.reshape(size[1], side, size[0], side, -1).swapaxes(1, 2).reshape(size[1], size[0], side * side, -1)
        )

    ordered = np.sort(by_cell(np.where(is_erased[..., None], 0, pixels)), axis=2)
    first_kept = by_cell(is_erased).sum(axis=2, keepdims=True)
    chosen = np.minimum(first_kept + (side * side - first_kept) * 2 // 3, side * side - 1)  # above the median, for ink
    colours = np.take_along_axis(ordered, chosen, axis=2)[:, :, 0]
    is_known = first_kept[:, :, 0, 0] < side * side * _MOST_ERASED
    nearest_known = np.maximum.accumulate(np.where(is_known, np.arange(size[1])[:, None], 0), axis=0)  # above each cell
    colours = np.take_along_axis(colours, nearest_known[..., None], axis=0)
    return Image.fromarray(colours[..., 0] if picture.mode == "L" else colours).resize(
        picture.size, Image.Resampling.BILINEAR
    )


def _stored(picture: Image.Image, pdf: pikepdf.Pdf) -> pikepdf.Stream:
    """An image XObject: in 16 greys if the picture is ink on pure white, and otherwise a JPEG."""
    name = pikepdf.Name
    is_grey = picture.mode == "L"
    stream = pikepdf.Stream(pdf, b"", Type=name.XObject, Subtype=name.Image, Width=picture.width, Height=picture.height)
    stream.ColorSpace = name.DeviceGray if is_grey else name.DeviceRGB
    if is_grey and picture.histogram()[255] > _LEAST_WHITE * picture.width * picture.height:
        levels = np.pad(np.asarray(picture) >> 4, ((0, 0), (0, picture.width % 2)))
        stream.write(zlib.compress((levels[:, ::2] << 4 | levels[:, 1::2]).tobytes(), 4), filter=name.FlateDecode)
        stream.BitsPerComponent = 4
    else:
        file = io.BytesIO()
        picture.save(file, "JPEG", quality=_JPEG_QUALITY)
        stream.write(file.getvalue(), filter=name.DCTDecode)
        stream.BitsPerComponent = 8
    return stream
