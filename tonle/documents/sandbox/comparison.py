"""What the command line and the children in `compare.py` and `pages.py` say to each other."""

from pathlib import Path

from msgspec import Struct

from tonle.documents.document import Document


class CompareRequest(Struct, tag=True):
    document: Document
    origins: Path | None  # the record of the document's previous translation
    updated: Path  # where to write that translation, if any of it is out of date


class Compared(Struct, tag=True):
    is_messages: bool
    is_keyed: bool = False
    outdated: int = 0
    warnings: list[str] = []


class RecordRequest(Struct, tag=True):
    """For the file that was last compared."""

    result: Path
    origins: Path  # where to write its record


class AnchorRequest(Struct):
    translated: list[tuple[Path, Path]]  # each page, and where to write it if it needs ids
    copied: list[Path]  # pages that may link to those
