"""What the child that imports a file is asked, and what it answers."""

from pathlib import Path

from msgspec import Struct

from tonle.documents.document import Document
from tonle.memory.files.pairs import Languages


class ImportRequest(Struct):
    document: Document
    languages: Languages
    name: str  # for a new memory
    folder: Path | None  # of the memory to extend. Without it, a new one is made in `scratch`
    owner_folder: Path
    scratch: Path


class ImportReport(Struct):
    added: int = 0
    replaced: int = 0  # whose source had another translation, in the memory or earlier in the file
    unchanged: int = 0
    skipped: int = 0
    warnings: list[str] = []


class Imported(Struct, tag=True):
    id: str
    report: ImportReport
