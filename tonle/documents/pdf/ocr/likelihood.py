"""Whether a page may be a scan, which is worth knowing before the seconds that OCR takes."""

import statistics
from typing import Literal

from PIL import Image

from tonle.documents.pdf.geometry import Box, rotation, union
from tonle.documents.pdf.model import Page, spell_words
from tonle.documents.pdf.ocr.ink import Parts, ink_of, on_white_paper

# These are judgements. The first are letters on a page.
STAMPED = 20  # such as a page number
_ADDED = 1000  # to a scan, such as a library's notice, or the answers in a form
_HEADER = 200
_LEAST_IN_SCAN = 6
_LEAST_IN_PICTURE = 100  # fewer are the labels of a figure, which stays as it is
_LEAST_IN_OUTLINES = 300
_LEAST_IN_PASTED = 600  # in a scan that was pasted into a page. A chart has fewer
# Shares of a page that pictures cover.
_NEARLY_ALL = 0.85
_WHOLE_PAGE = 0.6
_PASTED = 0.4
_LARGE_PICTURE = 0.25

_SHEET_SHAPES = (0.58, 0.85)  # width over height. Legal paper has 0.61, A4 0.71 and Letter 0.77
_SMALLEST_TITLE = 0.03  # of a page's shorter side: 16 points on PowerPoint's 540
_FEWEST_OUTLINES = 300  # drawings on a page whose letters were made into curves

GLANCE_SIDE = 1200  # pixels along the longer side of a picture for `may_have_letters`
_LETTER_HEIGHTS = (4, 40)  # pixels in it
_LETTERS_IN_A_PART = 4  # at most, as they run together at that size
_MOST_INK = 0.25  # of a sheet of text. A photograph has more


def least_letters(page: Page, letters: int) -> int:
    """How many letters OCR must find for a page with so many of its own to be a scan, or 0 if it is clearly none."""
    if letters >= _ADDED or not page.content:
        return 0
    pictures = [shape.box for shape in page.shapes if shape.kind == "picture"]
    covered = sum(box.width * box.height for box in pictures) / (page.box.width * page.box.height)
    role = _role_of(union(pictures), page, covered) if covered >= _LARGE_PICTURE else "page"
    if role == "figure":
        return 0
    if covered >= _WHOLE_PAGE:
        return _LEAST_IN_SCAN if letters < STAMPED and role == "page" else max(_LEAST_IN_PICTURE, 2 * letters)
    if letters >= STAMPED:
        return _LEAST_IN_PASTED if covered >= _PASTED and letters < _HEADER else 0
    if covered >= _LARGE_PICTURE:
        return _LEAST_IN_PICTURE
    outlines = sum(shape.kind == "drawing" for shape in page.shapes)
    return _LEAST_IN_OUTLINES if outlines >= _FEWEST_OUTLINES else 0


def _role_of(picture: Box, page: Page, covered: float) -> Literal["page", "either", "figure"]:
    """Whether the page's own words show its picture to be the page itself, or a screenshot or photograph on it.

    What is added to a scan is mostly small print, and the scan fills the page or has the shape of a sheet.
    """
    if not spell_words(page.glyphs) or len(page.hidden) >= _LEAST_IN_PICTURE:  # which is a scanner's own OCR
        return "page"
    angle = statistics.mode(glyph.look.angle for glyph in page.glyphs)
    if angle % 90:  # a watermark
        return "page"
    glyphs = [glyph for glyph in page.glyphs if glyph.look.angle == angle]
    paper = page.box.transformed(rotation(-angle))
    picture = picture.transformed(rotation(-angle))
    title_size = _SMALLEST_TITLE * min(paper.width, paper.height)
    has_title = spell_words([glyph for glyph in glyphs if glyph.look.size >= title_size])
    beside = [glyph for glyph in glyphs if not picture.has(glyph.left, glyph.baseline)]
    has_words_beside = covered < _NEARLY_ALL and spell_words(beside)
    narrowest, widest = _SHEET_SHAPES
    is_sheet = narrowest * picture.height <= picture.width <= widest * picture.height
    is_slide = has_title and paper.width > paper.height
    if is_slide or (has_words_beside and not is_sheet):
        return "figure"
    return "either" if has_title or has_words_beside else "page"


def may_have_letters(picture: Image.Image, count: int) -> bool:
    """Whether a small picture of a page is mostly paper, with enough marks on it to be so many letters."""
    ink = ink_of(on_white_paper(picture.convert("L")))
    if ink.mean() > _MOST_INK:
        return False
    heights = Parts(ink).height
    shortest, tallest = _LETTER_HEIGHTS
    return int(((heights >= shortest) & (heights <= tallest)).sum()) * _LETTERS_IN_A_PART >= count
