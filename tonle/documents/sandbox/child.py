"""The process in which a job's file is parsed and rebuilt, so that a file can exhaust nothing but this process.

It reads a request on standard input, extracts the units and says what it found. It then reads the signature of their
translations, merges those into the result, and answers again.
"""

import hashlib
import io
import os
import random
import resource
import sys
import traceback
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
from msgspec import msgpack

from tonle.documents import formats
from tonle.documents.document import Document
from tonle.documents.io.wrapping import ANY_LANGUAGE
from tonle.documents.sandbox.chunks import (
    FIRST_CHUNK,
    LARGEST_CHUNK,
    Chunk,
    Extraction,
    Merged,
    Refusal,
    SandboxRequest,
    TranslatedChunk,
    chunk_file,
    progress_file,
)
from tonle.errors import DiskFull, TonleError, disk_space
from tonle.processes.lifetime import follow_parent
from tonle.text.segmenting.sentences import split_sentences
from tonle.text.units.passes import recording, replaying
from tonle.text.units.unit import Unit, text_of
from tonle.warning_list import WarningList

# Detection reads 32 samples of 400 characters, and some units have no words.
_SAMPLED_UNITS = 64
_SAMPLE_LENGTH = 400
_MOST_WARNINGS = 100  # about untranslated text. A judgement


class _Nowhere(io.RawIOBase):
    """A file that keeps nothing. Not the null device: zipfile believes the positions which that reports."""

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        return len(data)


class _Extractor:
    """Takes a file's units, and saves them in chunks."""

    def __init__(self, scratch: Path) -> None:
        self.extraction = Extraction()
        self._scratch = scratch
        self._chunk = Chunk()
        self._chunk_size = FIRST_CHUNK
        self._units_seen = 0
        self._random = random.Random(0)  # seeded, so that every attempt decides on the same language

    def add(self, unit: Unit, where: str) -> None:
        text = text_of(unit)
        self._sample(text[:_SAMPLE_LENGTH])
        self.extraction.characters += len(text)
        self._chunk.units.append(unit)
        self._chunk.places.append(where)
        self._chunk.segments += len(split_sentences(text, ANY_LANGUAGE)) or 1
        if self._chunk.segments >= self._chunk_size:
            self.save_chunk()

    def save_chunk(self) -> None:
        if not self._chunk.units:
            return
        data = msgpack.encode(self._chunk)
        names = self.extraction.chunk_names
        chunk_file(self._scratch, len(names)).write_bytes(data)
        names.append(f"{hashlib.sha256(data).hexdigest()[:32]}-{self._chunk.segments}")
        self.extraction.segments += self._chunk.segments
        self._chunk = Chunk()
        self._chunk_size = min(2 * self._chunk_size, LARGEST_CHUNK)

    def _sample(self, text: str) -> None:
        """Reservoir sampling: every unit has the same chance to be in the sample."""
        sample = self.extraction.sample
        self._units_seen += 1
        if len(sample) < _SAMPLED_UNITS:
            sample.append(text)
        elif (place := self._random.randrange(self._units_seen)) < _SAMPLED_UNITS:
            sample[place] = text


def _extract(document: Document, scratch: Path) -> Extraction:
    extractor = _Extractor(scratch)
    first_pass = replace(document, collecting=True, warnings=WarningList())
    formats.rewrite(first_pass, io.BufferedWriter(_Nowhere()), recording(extractor.add))
    extractor.save_chunk()
    extractor.extraction.columns = first_pass.columns
    return extractor.extraction


def _merge(document: Document, scratch: Path, saved: list[Path]) -> Merged:
    warnings = WarningList(limit=_MOST_WARNINGS, summary="There are {count} more warnings.")
    notes: set[str] = set()

    def translations() -> Iterator[Unit]:
        for path in saved:
            chunk = msgpack.decode(path.read_bytes(), type=TranslatedChunk)
            for warning in chunk.warnings:
                warnings.add(warning)
            notes.update(chunk.notes)
            yield from chunk.units

    remaining = translations()
    with (scratch / "result").open("wb") as out:
        formats.rewrite(document, out, replaying(remaining))
        out.flush()
        os.fsync(out.fileno())
    if next(remaining, None) is not None:
        raise RuntimeError("the second pass found fewer units than the first")
    return Merged([*sorted(notes), *document.warnings, *warnings])


def _answer(message: Extraction | Merged | Refusal) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(message) + b"\n")
    sys.stdout.buffer.flush()


def _serve(request: SandboxRequest) -> None:
    extraction = _extract(request.document, request.scratch)
    _answer(extraction)
    if signature := sys.stdin.readline().strip():
        saved = [progress_file(request.progress, signature, name) for name in extraction.chunk_names]
        _answer(_merge(replace(request.document, columns=extraction.columns), request.scratch, saved))


def main() -> None:
    follow_parent()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # NumPy would reserve 40 MB of the memory limit for each core
    line = sys.stdin.buffer.readline()
    request = msgspec.json.decode(line, type=SandboxRequest, dec_hook=lambda kind, value: kind(value))
    document = request.document
    memory = document.limits.document_memory_bytes
    with suppress(ValueError):  # a lower limit is already in force, or this system has none
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    try:
        with disk_space():
            _serve(request)
    except TonleError as error:
        _answer(Refusal(str(error), isinstance(error, DiskFull)))
    except MemoryError:
        _answer(Refusal(f"{document.name} needs more than the limit of {memory} bytes of memory. Split it."))
    except Exception as error:
        # Where, but not the error's own words, which may quote the file.
        sys.exit(f"Traceback:\n{''.join(traceback.format_tb(error.__traceback__))}{type(error).__name__}")


if __name__ == "__main__":
    main()
