"""Names the text that a PDF keeps in its source language, with the pages that it is on."""

from collections import defaultdict
from itertools import groupby

import pikepdf

from tonle.documents.document import Document
from tonle.documents.pdf.model import Block, Page, spell_words
from tonle.documents.pdf.reading.content import dictionary_at, text_of_string
from tonle.documents.pdf.reading.pages import annotations_of
from tonle.text.scripts import has_words

_LEAST_PICTURES = 0.02  # of a page's area. A judgement: more than a logo takes
_LETTER_WIDTHS = 9  # different ones in a line of text, where the marks of a chart have few. A judgement
_MOST_RANGES = 40  # of pages in one warning. A judgement

_DAMAGED = "The content is damaged or too complex. What could not be read was not translated"
_UNREADABLE = "Some text is in a font that does not say which letters it draws, and was not translated"
_FIXED = "Text that is mirrored, written downwards or used as a mask was not translated"
_HIDDEN = "Text that is invisible, or hidden behind something, was not translated"
_PICTURES = "Any words in pictures were not translated"
_OUTLINES = "Some text seems to be drawn as curves, and was not translated"
_CODE = "Text in a typewriter font was taken for code, and was not translated"
_COMMENTS = "Comments, stamps, and the contents of form fields were not translated"


class Left:
    def __init__(self) -> None:
        self._pages: defaultdict[str, list[int]] = defaultdict(list)

    def note(self, source: pikepdf.Page, page: Page, blocks: list[Block]) -> None:
        kinds = {block.kind for block in blocks}
        found = {
            _DAMAGED: page.is_damaged,
            _UNREADABLE: "unreadable" in kinds,
            _CODE: "code" in kinds,
            _FIXED: spell_words(page.fixed),
            _HIDDEN: spell_words(page.hidden),
            _PICTURES: _has_pictures(page),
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


def _has_pictures(page: Page) -> bool:
    """Whether it has pictures that are large enough to hold words, other than a scan that was read."""
    area = sum(shape.box.width * shape.box.height for shape in page.shapes if shape.kind == "picture")
    return not page.scan and area > _LEAST_PICTURES * page.box.width * page.box.height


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
    """Whether it shows words: a comment, a stamp, or a field's value, caption or choices, which its parent may hold."""
    subtype = annotation.get("/Subtype")
    if subtype in ("/Link", "/Popup"):
        return False
    if subtype in ("/Stamp", "/Watermark"):
        return True
    owners = (annotation, dictionary_at(annotation, "/Parent"))
    texts = [owner.get(key) for owner in owners for key in ("/Contents", "/RC", "/V", "/Opt")]
    return any(map(_holds_words, [*texts, dictionary_at(annotation, "/MK").get("/CA")]))


def _holds_words(value: object) -> bool:
    if isinstance(value, pikepdf.Array):  # of choices, each of which may be a pair of its value and its label
        labels = (choice[-1] if isinstance(choice, pikepdf.Array) and len(choice) else choice for choice in value)
        return any(has_words(text_of_string(label)) for label in labels)
    return isinstance(value, pikepdf.Stream) or has_words(text_of_string(value))
