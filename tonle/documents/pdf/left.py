"""Names the text that a PDF keeps in its source language, with the pages that it is on."""

from collections import defaultdict
from itertools import groupby

import pikepdf

from tonle.documents.document import Document
from tonle.documents.pdf.model import Block, Glyph, Page
from tonle.documents.pdf.reading.pages import annotations_of
from tonle.text.scripts import has_words

_LARGE_PICTURE = 0.25  # of a page's area. A judgement
_LETTER_WIDTHS = 9  # different ones in a line of text, where the marks of a chart have few. A judgement
_MOST_RANGES = 40  # of pages in one warning. A judgement

_DAMAGED = "The content is damaged or too complex. What could not be read was not translated"
_UNREADABLE = "Some text is in a font that does not say which letters it draws, and was not translated"
_FIXED = "Text that is mirrored, written downwards or used as a mask was not translated"
_HIDDEN = "Text that is invisible, or hidden behind something, was not translated"
_PICTURES = "There is no text, only pictures. Any words in them were not translated"
_OUTLINES = "Some text seems to be drawn as curves, and was not translated"
_CODE = "Text in a typewriter font was taken for code, and was not translated"
_COMMENTS = "Comments, and the contents of form fields, were not translated"


class Left:
    def __init__(self) -> None:
        self._pages: defaultdict[str, list[int]] = defaultdict(list)

    def note(self, source: pikepdf.Page, page: Page, blocks: list[Block]) -> None:
        kinds = {block.kind for block in blocks}
        found = {
            _DAMAGED: page.is_damaged,
            _UNREADABLE: "unreadable" in kinds,
            _CODE: "code" in kinds,
            _FIXED: _has_words(page.fixed),
            _HIDDEN: _has_words(page.hidden),
            _PICTURES: "prose" not in kinds and _is_mostly_artwork(page),
            _OUTLINES: _has_outlined_text(page),
            _COMMENTS: any(map(_has_own_text, annotations_of(source))),
        }
        for reason, is_found in found.items():
            if is_found:
                self._pages[reason].append(page.number)

    def warn(self, document: Document) -> None:
        for reason, numbers in self._pages.items():
            document.warn(f"{name_pages(numbers)}: {reason}.")


def name_pages(numbers: list[int]) -> str:
    """Such as "Page 2" or "Pages 1-3, 7"."""
    ranges = []
    for _, pairs in groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0]):
        run = [number for _, number in pairs]
        ranges.append(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]))
    more = " and more" if len(ranges) > _MOST_RANGES else ""
    return f"{'Pages' if len(numbers) > 1 else 'Page'} {', '.join(ranges[:_MOST_RANGES])}{more}"


def _has_words(glyphs: list[Glyph]) -> bool:
    return has_words("".join(glyph.text for glyph in glyphs))


def _is_mostly_artwork(page: Page) -> bool:
    area = sum(shape.box.width * shape.box.height for shape in page.shapes if shape.kind == "picture")
    return area > _LARGE_PICTURE * page.box.width * page.box.height


def _has_outlined_text(page: Page) -> bool:
    """Whether many small shapes stand in rows, as letters that were turned into curves do."""
    small = [
        shape.box for shape in page.shapes if shape.kind == "drawing" and shape.subpath and 2 < shape.box.height < 30
    ]
    rows: defaultdict[int, set[float]] = defaultdict(set)
    for box in small:
        rows[round(box.bottom)].add(round(box.width, 1))
    return sum(len(widths) >= _LETTER_WIDTHS for widths in rows.values()) > 1


def _has_own_text(annotation: pikepdf.Object) -> bool:
    if annotation.get("/Subtype") in ("/Link", "/Popup"):
        return False
    texts = (annotation.get("/Contents"), annotation.get("/V"))
    return any(
        isinstance(text, pikepdf.String) and has_words(bytes(text).decode("latin-1").replace("\0", ""))
        for text in texts
    )
