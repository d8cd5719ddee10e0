"""Whether a page may be a scan, which is worth knowing before the seconds that OCR takes."""

from PIL import Image

from tonle.documents.pdf.model import Page
from tonle.documents.pdf.ocr.ink import Parts, ink_of, on_white_paper

# These are judgements. The first are letters on a page.
STAMPED = 20  # such as a page number
_ADDED = 1000  # to a scan, such as a library's notice, or the answers in a form
_HEADER = 200
_LEAST_IN_SCAN = 6
LEAST_IN_PICTURE = 100  # fewer are the labels of a figure, which stays as it is
_LEAST_IN_OUTLINES = 300
_LEAST_IN_PASTED = 600  # in a scan that was pasted into a page. A chart has fewer
# Shares of a page that pictures cover.
_WHOLE_PAGE = 0.6
_PASTED = 0.4
_LARGE_PICTURE = 0.25

_FEWEST_OUTLINES = 300  # drawings on a page whose letters were made into curves

GLANCE_SIDE = 1200  # pixels along the longer side of a picture for `may_have_letters`
_LETTER_HEIGHTS = (4, 40)  # pixels in it
_LETTERS_IN_A_PART = 4  # at most, as they run together at that size
_MOST_INK = 0.25  # of a sheet of text. A photograph has more


def least_letters(page: Page, letters: int) -> int:
    """How many letters OCR must find for a page with so many of its own to be a scan, or 0 if it is clearly none."""
    if letters >= _ADDED or not page.content:
        return 0
    pictures = sum(shape.box.width * shape.box.height for shape in page.shapes if shape.kind == "picture")
    covered = pictures / (page.box.width * page.box.height)
    if covered >= _WHOLE_PAGE:
        return _LEAST_IN_SCAN if letters < STAMPED else max(LEAST_IN_PICTURE, 2 * letters)
    if letters >= STAMPED:
        return _LEAST_IN_PASTED if covered >= _PASTED and letters < _HEADER else 0
    if covered >= _LARGE_PICTURE:
        return LEAST_IN_PICTURE
    outlines = sum(shape.kind == "drawing" for shape in page.shapes)
    return _LEAST_IN_OUTLINES if outlines >= _FEWEST_OUTLINES else 0


def may_have_letters(picture: Image.Image, count: int) -> bool:
    """Whether a small picture of a page is mostly paper, with enough marks on it to be so many letters."""
    ink = ink_of(on_white_paper(picture.convert("L")))
    if ink.mean() > _MOST_INK:
        return False
    heights = Parts(ink).height
    shortest, tallest = _LETTER_HEIGHTS
    return int(((heights >= shortest) & (heights <= tallest)).sum()) * _LETTERS_IN_A_PART >= count
