"""Gives a file's pages with text that can be trusted: from the file where it can be, and otherwise by OCR."""

import os
from collections import defaultdict, deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import pikepdf
from PIL import Image

from tonle.documents.document import Document
from tonle.documents.pdf.left import name_pages
from tonle.documents.pdf.model import Block, Glyph, Page
from tonle.documents.pdf.ocr.layers import Layers
from tonle.documents.pdf.ocr.likelihood import GLANCE_SIDE, STAMPED, least_letters, may_have_letters
from tonle.documents.pdf.ocr.reading import Reading, SavedReadings
from tonle.documents.pdf.ocr.recognition import recognize
from tonle.documents.pdf.ocr.scan import Scan, is_on_page_itself
from tonle.documents.pdf.ocr.tesseract import NotInstalled, languages_for
from tonle.documents.pdf.ocr.words import replace_broken
from tonle.documents.pdf.reading.pages import Reader
from tonle.documents.pdf.rendering import Renderer, check_pixels
from tonle.errors import Unreadable

_PIXELS_IN_A_POINT = 300 / 72  # the resolution that Tesseract's manual asks for
# These are judgements.
_MOST_AT_ONCE = 4  # pages. Each takes a core, and about 400 MB of the memory limit
_USUAL_SIDE = 3600  # pixels along a page's longer side: a little over A4's. Only a finer scan gets more
_SIDE_RANGE = (2400, 5000)


@dataclass(slots=True)
class _Waiting:
    """A page that may be waiting for its OCR."""

    source: pikepdf.Page
    page: Page
    broken: list[Glyph]
    letters: int  # that can be trusted
    least_letters: int  # that OCR must find for it to be a scan. 0 if it cannot be one
    keeps_text: bool = False
    reading: Future[Reading] | Reading | None = None


class Pages:
    def __init__(self, pdf: pikepdf.Pdf, document: Document, renderer: Renderer) -> None:
        self._pdf = pdf
        self._saved = SavedReadings(document, len(pdf.pages))
        self._document = document
        self._renderer = renderer
        self._layers = Layers()
        self._read: list[int] = []
        self._illegible: list[int] = []
        self._unread: defaultdict[str, list[int]] = defaultdict(list)  # by what to install
        self._with_text = 0
        self._without_text = 0  # of the pages that needed OCR, and did not get it

    def __iter__(self) -> Iterator[tuple[pikepdf.Page, Page]]:
        reader = Reader(self._pdf)
        at_once = min(_MOST_AT_ONCE, os.cpu_count() or 1)
        waiting: deque[_Waiting] = deque()
        with ThreadPoolExecutor(at_once) as pool:
            for number, source in enumerate(self._pdf.pages, 1):
                waiting.append(self._start(source, reader.read(source, number), pool))
                while waiting and (len(waiting) >= at_once or not isinstance(waiting[0].reading, Future)):
                    yield self._finish(waiting.popleft())
            while waiting:
                yield self._finish(waiting.popleft())
        self._report()

    def _start(self, source: pikepdf.Page, page: Page, pool: ThreadPoolExecutor) -> _Waiting:
        broken = self._layers.mend(page)
        letters = _letters_of(page.glyphs) - _letters_of(broken)
        item = _Waiting(source, page, broken, letters, least_letters(page, letters + len(broken)))
        if not (broken or item.least_letters):
            return item
        is_plain = not broken and not page.fixed and all(is_on_page_itself(glyph, page) for glyph in page.glyphs)
        item.keeps_text = is_plain and bool(item.least_letters)
        item.reading = self._saved.load(page.number)
        if item.reading:
            return item
        check_pixels(source, page.number, self._document)
        if item.letters >= STAMPED and not broken and not self._may_be_scan(item):
            item.reading = self._save(page, Reading())
            return item
        try:
            languages = languages_for(self._document.source)
        except NotInstalled as error:
            item.reading = self._save(page, Reading(advice=str(error)))
            return item
        picture = self._renderer.render(page, self._scale(page), with_text=not item.keeps_text)
        item.reading = pool.submit(self._recognize, item, picture, languages)
        return item

    def _may_be_scan(self, item: _Waiting) -> bool:
        """A glance at a page that has text of its own, which is most often a slide or a cover."""
        scale = GLANCE_SIDE / max(item.page.box.width, item.page.box.height)
        return may_have_letters(self._renderer.render(item.page, scale, with_text=False), item.least_letters)

    def _scale(self, page: Page) -> float:
        """The pixels to the point at which a page is read. Some scanners call a pixel a point."""
        side = max(page.box.width, page.box.height)
        pixels = min(side * _PIXELS_IN_A_POINT, max(_USUAL_SIDE, side * self._renderer.resolution(page)))
        fewest, most = _SIDE_RANGE
        return min(max(pixels, fewest), most) / side

    def _recognize(self, item: _Waiting, picture: Image.Image, languages: list[str]) -> Reading:
        reading = recognize(picture, languages)
        letters = _letters_in(reading)
        if not item.broken and letters < item.least_letters:
            reading = Reading(illegible=reading.illegible)
        return self._save(item.page, reading)

    def _save(self, page: Page, reading: Reading) -> Reading:
        self._saved.save(page.number, reading)
        return reading

    def _finish(self, item: _Waiting) -> tuple[pikepdf.Page, Page]:
        page = item.page
        reading = item.reading.result() if isinstance(item.reading, Future) else item.reading
        if reading and reading.advice:
            self._unread[reading.advice].append(page.number)
        if reading and reading.advice and item.letters < STAMPED + len(item.broken):
            self._without_text += 1
        elif item.letters:
            self._with_text += 1
        if not reading:
            return item.source, page
        if reading.lines:
            self._read.append(page.number)
        may_be_scan = item.least_letters and (reading.lines or item.letters < STAMPED)
        if may_be_scan and (reading.illegible or reading.has_unread_letters):
            self._illegible.append(page.number)
        if item.least_letters and _letters_in(reading) >= item.least_letters:
            page.scan = Scan(page, reading, self._renderer, item.keeps_text)
        else:
            replace_broken(page, item.broken, reading)
        return item.source, page

    def _report(self) -> None:
        document = self._document
        for advice, numbers in self._unread.items():
            if self._without_text > self._with_text:
                raise Unreadable(f"{document.name} is a scan, or its text cannot be copied, so it needs OCR. {advice}.")
            document.warn(f"{name_pages(numbers)}: Any scanned or garbled text was not translated. {advice}.")
        if self._read:
            document.warn(
                f"{name_pages(self._read)}: The text was read by OCR. Check names and numbers.", "read_by_ocr"
            )
        if self._illegible:
            is_language_likely = document.source or set(self._illegible) <= set(self._read)
            advice = "" if is_language_likely else " If its language is neither English nor Khmer, state `source`."
            document.warn(f"{name_pages(self._illegible)}: OCR could not read some text, which stays as it is.{advice}")


def reading_confidence(blocks: list[Block]) -> float:
    """How surely a paragraph was read: the mean over its letters, or that of its least sure number."""
    glyphs = [glyph for block in blocks for line in block.lines for glyph in line.glyphs if glyph.text != " "]
    doubtful = [glyph for glyph in glyphs if glyph.confidence < 1]
    if not doubtful:
        return 1.0
    doubt = sum((1 - glyph.confidence) * len(glyph.text) for glyph in doubtful)
    mean = 1 - doubt / sum(len(glyph.text) for glyph in glyphs)
    numbers = [glyph.confidence for glyph in doubtful if any(map(str.isdigit, glyph.text))]
    return round(min([mean, *numbers]), 3)


def _letters_of(glyphs: list[Glyph]) -> int:
    return len("".join([glyph.text for glyph in glyphs]).replace(" ", ""))


def _letters_in(reading: Reading) -> int:
    return sum(len(word.text) for line in reading.lines for word in line.words)
