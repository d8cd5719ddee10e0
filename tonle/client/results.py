"""What the Python API returns. Codes and origins are plain strings, since a newer server may have more of them."""

from pathlib import Path
from typing import Literal

from msgspec import Struct


class Segment(Struct, frozen=True):
    """One sentence of a translation."""

    source: str
    text: str
    confidence: float
    origin: str
    warnings: list[str]
    warning_codes: list[str]


class Translation(Struct, frozen=True):
    """A text's translation, which is also what `str` gives."""

    text: str
    source: str  # the language
    model: str
    confidence: float | None = None  # from 0 to 1. A server of release 0.1.0 gives none
    warnings: list[str] = []
    warning_codes: list[str] = []
    alternatives: list[str] | None = None
    segments: list[Segment] | None = None
    via: str | None = None

    def __str__(self) -> str:
        return self.text


class Glossary(Struct, frozen=True):
    """A glossary that the server has stored."""

    id: str
    name: str
    source: str | None
    target: str | None
    size: int
    warnings: list[str]


class FileResult(Struct, kw_only=True):
    """What became of a file."""

    file: Path
    path: Path | None  # of the result. None is standard output
    status: Literal["translated", "copied", "kept", "failed"]  # kept: a person has edited the result
    error: Exception | None = None
    source: str | None = None  # the language
    sentences: int = 0
    doubtful: int = 0  # sentences with a confidence under 0.5
    columns: list[str] = []
    ocr_pages: list[int] = []  # of a PDF, that were read by OCR
    warnings: list[str] = []
    warning_codes: list[str] = []  # one for each warning
    previous: Path | None = None  # the earlier translation that was kept, for a message file
    retranslated: int = 0  # of its strings, because their source had changed
