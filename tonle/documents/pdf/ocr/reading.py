"""What OCR found on a page, and how that is kept in the job's progress.

Places are pixels of the *straight picture*: the page's picture, turned so that its lines are level.
"""

import os
import tempfile
from contextlib import suppress
from functools import cached_property

import msgspec
from msgspec import Struct

from tonle.documents.document import Document
from tonle.documents.ocr_progress import page_file
from tonle.documents.pdf.digest import digest_of
from tonle.documents.pdf.ocr.ink import Area
from tonle.documents.pdf.ocr.tesseract import Word

MASK_SCALE = 2  # pixels of the picture in one of `Reading.letters`


class ReadLine(Struct):
    words: list[Word]
    core: Area
    area: Area
    size: float  # of the type that would look like it
    bold: bool = False


class Reading(Struct):
    size: tuple[int, int] = (0, 0)  # of the straight picture
    quarter: int = 0  # the direction of the page's lines, anticlockwise: 0, 90, 180 or 270 degrees
    skew: float = 0.0  # from that
    lines: list[ReadLine] = []
    illegible: list[Area] = []  # lines that look like text, and could not be read
    has_unread_letters: bool = False  # in those lines or in none, as text that runs up the page is
    rules: list[Area] = []
    pictures: list[Area] = []
    letters: bytes = b""  # the pixels of `lines`, as a PNG file
    advice: str = ""  # what to install, if the page could not be read for the lack of it


class SavedReadings:
    """Those of one file. Without a progress folder, nothing is kept."""

    def __init__(self, document: Document, pages: int) -> None:
        self._document = document
        self._pages = pages

    def load(self, number: int) -> Reading | None:
        """The saved reading of a page. A damaged one counts as none."""
        if not (progress := self._document.progress):
            return None
        for has_text in (True, False):
            path = page_file(progress, self._digest, number, self._pages, has_text)
            with suppress(FileNotFoundError, msgspec.DecodeError, UnicodeDecodeError):
                return msgspec.msgpack.decode(path.read_bytes(), type=Reading)
        return None

    def save(self, number: int, reading: Reading) -> None:
        """Keep a reading, whole or not at all. One that failed is kept too, as each pass must find the same text."""
        if not (progress := self._document.progress):
            return
        with tempfile.NamedTemporaryFile(dir=progress, prefix=".", delete=False) as file:
            file.write(msgspec.msgpack.encode(reading))
            file.flush()
            os.fsync(file.fileno())
        os.replace(file.name, page_file(progress, self._digest, number, self._pages, bool(reading.lines)))

    @cached_property
    def _digest(self) -> str:
        return digest_of(self._document)[:16]
