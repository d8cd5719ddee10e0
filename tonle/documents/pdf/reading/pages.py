"""Reads the pages of an open file, one at a time."""

import re
import warnings
from contextlib import suppress
from typing import Any

import numpy as np
import pikepdf
from cachetools import LRUCache

from tonle.documents.pdf.geometry import Box, apply, box_around, box_of, rotation
from tonle.documents.pdf.model import Link, Page, Shape
from tonle.documents.pdf.reading.content import Content, dictionary_at
from tonle.documents.pdf.reading.fonts import Font
from tonle.documents.pdf.reading.interpreter import BAD_OBJECT, Canvas, Interpreter, TooComplex
from tonle.documents.pdf.reading.text import State

# These are judgements.
_CACHED_FONTS = 200
_CACHED_OPERATORS = 200_000  # of the forms that pages share

_LOST_CONTENT = re.compile(r"\(content, |input stream is complete|error decoding stream")  # in qpdf's warnings
_LETTER_PAPER = Box(0.0, 0.0, 612.0, 792.0)  # what viewers take a page without a size for
_HIDDEN_FLAG = 2  # of an annotation
_VISIBLE_ANNOTATIONS = ("/Widget", "/FreeText", "/Stamp")


class Reader:
    def __init__(self, pdf: pikepdf.Pdf) -> None:
        self._pdf = pdf
        self._fonts: LRUCache[object, Font] = LRUCache(_CACHED_FONTS)
        self._forms: LRUCache[object, list[Any]] = LRUCache(_CACHED_OPERATORS, lambda form: len(form) + 1)
        self._layers_off: set[tuple[int, int]] = set()
        with suppress(*BAD_OBJECT):
            self._layers_off = {layer.objgen for layer in pdf.Root.OCProperties.D.OFF}

    def read(self, source: pikepdf.Page, number: int) -> Page:
        """What a page draws. If that cannot be read, the result has no `content`."""
        page = Page(number, _visible_box(source))
        canvas = Canvas(page, self)
        self._pdf.get_warnings()  # which forgets those of other pages
        try:
            page.content = Content(_parse(source), dictionary_at(source.obj, "/Resources"))
            Interpreter(canvas, page.content, State(page.box)).run()
        except (*BAD_OBJECT, TooComplex):
            return Page(number, page.box, is_damaged=True)
        page.is_damaged = any(map(_LOST_CONTENT.search, self._pdf.get_warnings()))
        _hide_covered(page, canvas.covers)
        for annotation in annotations_of(source):
            with suppress(*BAD_OBJECT):
                _add_annotation(page, annotation)
        return page

    def font(self, dictionary: Any) -> Font:
        if not isinstance(dictionary, pikepdf.Dictionary):  # viewers use Helvetica for a font that is missing
            name = pikepdf.Name
            dictionary = pikepdf.Dictionary(Type=name.Font, Subtype=name.Type1, BaseFont=name.Helvetica)
        key = dictionary.objgen if dictionary.is_indirect else dictionary.unparse()
        if key not in self._fonts:
            self._fonts[key] = Font(dictionary)
        return self._fonts[key]

    def instructions(self, form: Any) -> list[Any]:
        if form.objgen in self._forms:
            return self._forms[form.objgen]
        instructions = _parse(form)
        with suppress(ValueError):  # it is too large to keep
            self._forms[form.objgen] = instructions
        return instructions

    def is_switched_off(self, layer: Any) -> bool:
        if layer is None or not self._layers_off:
            return False
        groups = layer.get("/OCGs", layer)
        groups = groups if isinstance(groups, pikepdf.Array) else [groups]
        return all(group.objgen in self._layers_off for group in groups)


def _parse(content: Any) -> list[Any]:
    with warnings.catch_warnings(action="ignore"):  # of operands that no operator follows, which viewers ignore
        return list(pikepdf.parse_content_stream(content))


def annotations_of(page: pikepdf.Page) -> list[Any]:
    annotations = page.obj.get("/Annots")
    if not isinstance(annotations, pikepdf.Array):
        return []
    return [annotation for annotation in annotations if isinstance(annotation, pikepdf.Dictionary)]


def _visible_box(page: pikepdf.Page) -> Box:
    with suppress(*BAD_OBJECT):
        media = box_of(page.mediabox)
        for box in (box_of(page.cropbox).within(media), media):
            if box.width > 0 and box.height > 0:
                return box
    return _LETTER_PAPER


def _hide_covered(page: Page, covers: list[tuple[Box, int]]) -> None:
    """Move the glyphs that something is painted over to the hidden ones. Their translation would be drawn on top."""
    covers = [(box, count) for box, count in covers if count]
    if not covers or not page.glyphs:
        return
    centres = [
        apply(rotation(glyph.look.angle), (glyph.left + glyph.right) / 2, glyph.baseline + glyph.look.size / 3)
        for glyph in page.glyphs
    ]
    xs, ys = np.array(centres).T
    covered = np.zeros(len(centres), bool)
    for box, count in covers:
        x = xs[:count]
        y = ys[:count]
        covered[:count] |= (x > box.left) & (x < box.right) & (y > box.bottom) & (y < box.top)
    page.hidden += [glyph for glyph, is_covered in zip(page.glyphs, covered, strict=True) if is_covered]
    page.glyphs = [glyph for glyph, is_covered in zip(page.glyphs, covered, strict=True) if not is_covered]


def _add_annotation(page: Page, annotation: Any) -> None:
    subtype = annotation.get("/Subtype")
    box = box_of(annotation.Rect)
    if subtype in _VISIBLE_ANNOTATIONS and not int(annotation.get("/F", 0)) & _HIDDEN_FLAG:
        page.shapes.append(Shape("field", box))
    elif subtype == "/Link":
        numbers = [float(number) for number in annotation.get("/QuadPoints", ())]
        points = list(zip(numbers[::2], numbers[1::2], strict=False))
        boxes = [box_around(points[start : start + 4]) for start in range(0, len(points), 4)]
        target = annotation.get("/A") or annotation.get("/Dest") or annotation
        page.links.append(Link(annotation, boxes or [box], target.unparse(resolved=True)))
