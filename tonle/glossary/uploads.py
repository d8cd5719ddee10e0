"""What the API and the child that reads an uploaded glossary say to each other."""

from msgspec import Struct

from tonle.documents.document import Document
from tonle.settings import MB

MOST_BYTES = 16 * MB  # of an upload. A judgement: it bounds a file that is read whole into memory


class GlossaryRequest(Struct):
    document: Document
    source: str | None  # or "auto"
    target: str | None
    is_guess: bool = False  # whether the languages give way to others that the file's headers name


class UploadedGlossary(Struct, tag=True):
    entries: dict[str, str]
    warnings: list[str]
    source: str | None
    target: str | None
