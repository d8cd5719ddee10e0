"""What passes between a job and the child process that reads and writes its file."""

from pathlib import Path

from msgspec import Struct

from tonle.text.units.unit import Unit

# Segments in a chunk. The first ones are small, so that progress shows early; large ones batch better.
FIRST_CHUNK, LARGEST_CHUNK = 64, 512


class Chunk(Struct, array_like=True):
    units: list[Unit] = []
    places: list[str] = []
    segments: int = 0


class Translations(Struct):
    """A chunk of a job's progress."""

    units: list[Unit]
    warnings: list[str]
    notes: list[str]  # about the whole file, and so given once


class Extraction(Struct, tag=True):
    """The end of the first pass. Chunk N is in the scratch folder, and `names[N]` is its digest and size."""

    names: list[str]
    segments: int
    characters: int
    columns: list[str]
    sample: list[str]  # to tell the language by


class Merged(Struct, tag=True):
    warnings: list[str]


class Refusal(Struct, tag=True):
    message: str
    disk_full: bool = False


def progress_file(folder: Path, signature: str, name: str) -> Path:
    """Progress is found by what was translated and how, never by its position in the file."""
    return folder / f"{signature}-{name}"
