"""What passes between a job and the child process that reads and writes its file."""

from pathlib import Path

from msgspec import Struct

from tonle.documents.document import Document
from tonle.text.units.unit import Unit
from tonle.warning_list import WarningCode

# Sentences in a chunk, by judgement. The first ones are small, so that progress shows early; large ones batch better.
FIRST_CHUNK = 64
LARGEST_CHUNK = 512
CHUNK_CHARACTERS = 200_000  # after which a chunk takes no more. A judgement: three times that of usual sentences


class Chunk(Struct, array_like=True):
    """Some of a file's units, which are translated and saved together."""

    units: list[Unit] = []
    places: list[str] = []
    segments: int = 0
    readings: dict[int, float] = {}  # how surely a unit's text was read, by its index, where that is under 1


class SegmentRecord(Struct, array_like=True):
    """A sentence of a chunk, as a review needs it."""

    unit: int  # by its index
    source: Unit
    start: int  # in the unit's translation, counting characters and tags
    end: int
    confidence: float
    origin: str
    warnings: list[tuple[str, str]]  # each with its code


class TranslatedChunk(Struct):
    """A chunk as a job's progress holds it."""

    units: list[Unit]
    warnings: list[str]
    notes: list[str]  # that a second model took part. It is about the whole file, and so given once
    warning_codes: list[WarningCode] = []
    doubtful: int = 0  # sentences
    untranslated: int = 0  # characters of the units that stayed as they were, with a warning
    places: list[str] = []  # one for each unit
    warned_units: list[int] = []  # one for each warning
    segments: list[SegmentRecord] = []


class SandboxRequest(Struct):
    document: Document
    scratch: Path  # where the chunks and the result go
    progress: Path  # where their translations will be


class Extraction(Struct, tag=True):
    """What the first pass found."""

    chunk_names: list[str] = []  # each is its chunk's digest and number of sentences
    chunk_characters: list[int] = []
    segments: int = 0
    characters: int = 0
    columns: list[str] = []
    sample: list[str] = []  # to tell the language by


class Merged(Struct, tag=True):
    """The second pass has written the result."""

    warnings: list[str]
    warning_codes: list[WarningCode]
    doubtful: int
    untranslated: int


def chunk_file(scratch: Path, index: int) -> Path:
    return scratch / str(index)


def corrected_file(scratch: Path, index: int) -> Path:
    """Where a chunk's translation is, in place of the saved one, if a person has corrected it."""
    return scratch / f"corrected-{index}"


def progress_file(folder: Path, signature: str, name: str) -> Path:
    """Where a chunk's translation is saved: under what was translated and how, never its position in the file."""
    return folder / f"{signature}-{name}"
