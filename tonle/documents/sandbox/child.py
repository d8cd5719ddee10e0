"""The process in which a job's file is parsed and rebuilt, so that a file can exhaust nothing but this process.

It reads a request on standard input, collects the units and answers with a survey. It then reads the signature of
their translations, writes the result, and answers again.
"""

import hashlib
import io
import os
import random
import resource
import signal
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
from tonle.documents.sandbox.chunks import (
    FIRST_CHUNK,
    LARGEST_CHUNK,
    Chunk,
    Extraction,
    Merged,
    Refusal,
    Translations,
    progress_file,
)
from tonle.errors import DiskFull, TonleError, disk_space
from tonle.text.segmenting.sentences import split_sentences
from tonle.text.units.passes import recording, replaying
from tonle.text.units.unit import Unit
from tonle.warning_list import WarningList

_SAMPLE = 64
_MOST_WARNINGS = 100


class _Nowhere(io.RawIOBase):
    """Not the null device: zipfile believes the positions which that reports."""

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        return len(data)


class _Collector:
    def __init__(self, scratch: Path) -> None:
        self.extraction = Extraction([], 0, 0, [], [])
        self._scratch, self._chunk, self._chance, self._seen = scratch, Chunk(), random.Random(0), 0

    def add(self, unit: Unit, where: str) -> None:
        text, sample = "".join(part for part in unit if isinstance(part, str)), self.extraction.sample
        self._seen += 1
        if len(sample) < _SAMPLE:
            sample.append(text[:400])
        elif (place := self._chance.randrange(self._seen)) < _SAMPLE:
            sample[place] = text[:400]
        self.extraction.characters += len(text)
        self._chunk.units.append(unit)
        self._chunk.places.append(where)
        self._chunk.segments += len(split_sentences(text, "en")) or 1
        if self._chunk.segments >= min(FIRST_CHUNK << min(len(self.extraction.names), 8), LARGEST_CHUNK):
            self.flush()

    def flush(self) -> None:
        if self._chunk.units:
            data = msgpack.encode(self._chunk)
            (self._scratch / str(len(self.extraction.names))).write_bytes(data)
            self.extraction.names.append(f"{hashlib.sha256(data).hexdigest()[:32]}-{self._chunk.segments}")
            self.extraction.segments += self._chunk.segments
            self._chunk = Chunk()


def _extract(document: Document, scratch: Path) -> Extraction:
    collector, first = _Collector(scratch), replace(document, collecting=True, warnings=WarningList())
    formats.rewrite(first, io.BufferedWriter(_Nowhere()), recording(collector.add))
    collector.flush()
    collector.extraction.columns = document.columns = first.columns
    return collector.extraction


def _write(document: Document, scratch: Path, saved: list[Path]) -> Merged:
    warnings: list[str] = []
    notes: set[str] = set()
    count = 0

    def translations() -> Iterator[Unit]:
        nonlocal count
        for path in saved:
            chunk = msgpack.decode(path.read_bytes(), type=Translations)
            warnings.extend(chunk.warnings[: _MOST_WARNINGS - len(warnings)])
            notes.update(chunk.notes)
            count += len(chunk.warnings)
            yield from chunk.units

    with (scratch / "result").open("wb") as out:
        formats.rewrite(document, out, replaying(remaining := translations()))
        out.flush()
        os.fsync(out.fileno())
    if next(remaining, None) is not None:
        raise RuntimeError("the second pass found fewer units than the first")
    more = [f"There are {count - len(warnings)} more warnings."] if count > len(warnings) else []
    return Merged(sorted(notes) + document.warnings + warnings + more)


def main() -> None:
    def answer(message: Extraction | Merged | Refusal) -> None:
        sys.stdout.buffer.write(msgspec.json.encode(message) + b"\n")
        sys.stdout.buffer.flush()

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group, and the parent decides
    request = tuple[Document, Path, Path]
    document, scratch, progress = msgspec.json.decode(
        sys.stdin.buffer.readline(), type=request, dec_hook=lambda kind, value: kind(value)
    )
    memory = document.limits.document_memory_bytes
    with suppress(ValueError):  # a lower limit is already in force, or this system has none
        resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    try:
        with disk_space():
            answer(extraction := _extract(document, scratch))
            if signature := sys.stdin.readline().strip():
                answer(
                    _write(document, scratch, [progress_file(progress, signature, name) for name in extraction.names])
                )
    except TonleError as error:
        answer(Refusal(str(error), isinstance(error, DiskFull)))
    except MemoryError:
        answer(Refusal(f"{document.name} needs more than the limit of {memory} bytes of memory. Split it."))
    except Exception as error:
        # Where, but not the error's own words, which may quote the file.
        sys.exit(f"Traceback:\n{''.join(traceback.format_tb(error.__traceback__))}{type(error).__name__}")


if __name__ == "__main__":
    main()
