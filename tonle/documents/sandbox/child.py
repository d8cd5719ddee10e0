"""The process in which a job's file is parsed and rebuilt, so that a file can exhaust nothing but this process.

It reads a request on standard input, extracts the units and says what it found. It then reads the signature of their
translations, merges those into the result, and answers again. It may then be given another file.
"""

import hashlib
import io
import os
import random
import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, groupby, islice
from operator import attrgetter
from pathlib import Path

import msgspec
from msgspec import msgpack

from tonle.documents import formats
from tonle.documents.document import Confidences, Document
from tonle.documents.io.nowhere import Nowhere
from tonle.documents.io.wrapping import ANY_LANGUAGE
from tonle.documents.sandbox import pieces
from tonle.documents.sandbox.capped import answer, capped, read_next_request, read_request
from tonle.documents.sandbox.chunks import (
    CHUNK_CHARACTERS,
    FIRST_CHUNK,
    LARGEST_CHUNK,
    Chunk,
    Extraction,
    Merged,
    SandboxRequest,
    TranslatedChunk,
    chunk_file,
    corrected_file,
    progress_file,
)
from tonle.text.scripts import has_words
from tonle.text.segmenting.sentences import split_sentences
from tonle.text.units.passes import recording, replaying
from tonle.text.units.unit import Unit, text_of
from tonle.warning_list import WarningCode, WarningList, codes_for

# Detection reads 32 samples of 400 characters, and some units have no words.
_SAMPLED_UNITS = 64
_SAMPLE_LENGTH = 400
_MOST_WARNINGS = 100  # about untranslated text. A judgement
_LONGEST_NAME = 300  # characters of a place or a column, which the file names. A judgement

_Seams = dict[int, list[pieces.Seam]]  # of each unit that was cut, by its number in the file


class _Extractor:
    """Takes a file's units, and saves them in chunks."""

    def __init__(self, scratch: Path, confidences: Confidences) -> None:
        self.extraction = Extraction()
        self.seams: _Seams = {}
        self.found_words = False
        self._scratch = scratch
        self._confidences = confidences
        self._chunk = Chunk()
        self._chunk_characters = 0
        self._chunk_parts = 0
        self._file_units = 0
        self._chunk_size = FIRST_CHUNK
        self._units_seen = 0
        self._random = random.Random(0)  # seeded, so that every attempt decides on the same language

    def add(self, unit: Unit, where: str) -> None:
        where = where[:_LONGEST_NAME]
        if pieces.size_of(unit) <= pieces.LONGEST_WHOLE:
            self._add_to_chunk(unit, where)
        else:
            seams = self.seams[self._file_units] = []
            for piece, seam in pieces.split(unit, where):
                self._add_to_chunk(piece, where)
                seams.append(seam)
        self._file_units += 1

    def _add_to_chunk(self, unit: Unit, where: str) -> None:
        text = text_of(unit)
        self.found_words = self.found_words or has_words(text)
        self._sample(text[:_SAMPLE_LENGTH])
        self._chunk_characters += len(text)
        self._chunk_parts += len(unit)
        if self._confidences.reading < 1:
            self._chunk.readings[len(self._chunk.units)] = self._confidences.reading
        self._chunk.units.append(unit)
        self._chunk.places.append(where)
        self._chunk.segments += len(split_sentences(text, ANY_LANGUAGE)) or 1
        if self._chunk.segments >= self._chunk_size or self._chunk_characters + self._chunk_parts > CHUNK_CHARACTERS:
            self.save_chunk()

    def save_chunk(self) -> None:
        if not self._chunk.units:
            return
        data = msgpack.encode(self._chunk)
        names = self.extraction.chunk_names
        chunk_file(self._scratch, len(names)).write_bytes(data)
        names.append(f"{hashlib.sha256(data).hexdigest()[:32]}-{self._chunk.segments}")
        self.extraction.segments += self._chunk.segments
        self.extraction.characters += self._chunk_characters
        self.extraction.chunk_characters.append(self._chunk_characters)
        self._chunk = Chunk()
        self._chunk_characters = 0
        self._chunk_parts = 0
        self._chunk_size = min(2 * self._chunk_size, LARGEST_CHUNK)

    def _sample(self, text: str) -> None:
        """Reservoir sampling: every unit has the same chance to be in the sample."""
        sample = self.extraction.sample
        self._units_seen += 1
        if len(sample) < _SAMPLED_UNITS:
            sample.append(text)
        elif (place := self._random.randrange(self._units_seen)) < _SAMPLED_UNITS:
            sample[place] = text


def _extract(document: Document, scratch: Path) -> _Extractor:
    extractor = _Extractor(scratch, document.confidences)
    first_pass = replace(document, collecting=True, warnings=WarningList())
    formats.rewrite(first_pass, io.BufferedWriter(Nowhere()), recording(extractor.add))
    extractor.save_chunk()
    extractor.extraction.columns = first_pass.chosen_columns
    return extractor


def _merge(document: Document, scratch: Path, saved: list[Path], extractor: _Extractor) -> Merged:
    warnings = WarningList(limit=_MOST_WARNINGS, summary="There are {count} more warnings.")
    notes: dict[str, WarningCode] = {}
    doubtful = 0
    untranslated = 0

    def translations() -> Iterator[Unit]:
        nonlocal doubtful, untranslated
        for path in saved:
            chunk = _read_translation(path)
            for warning, code in zip(chunk.warnings, codes_for(chunk.warnings, chunk.warning_codes), strict=True):
                warnings.add(warning, code)
            for note in chunk.notes:
                notes[note] = "pivoted"
            doubtful += chunk.doubtful
            untranslated += chunk.untranslated
            yield from _noted_units(chunk, document.confidences)

    remaining = _whole_units(translations(), extractor.seams)
    with (scratch / "result").open("wb") as out:
        formats.rewrite(document, out, replaying(remaining))
        out.flush()
        os.fsync(out.fileno())
    if next(remaining, None) is not None:
        raise RuntimeError("the second pass found fewer units than the first")
    if not extractor.found_words:
        _warn_of_no_text(document)
    codes = [*notes.values(), *document.warnings.codes, *warnings.codes]
    return Merged([*notes, *document.warnings, *warnings], codes, doubtful, untranslated)


def _noted_units(chunk: TranslatedChunk, confidences: Confidences) -> Iterator[Unit]:
    """A chunk's units. What is known of each one's sentences is noted as the format gets it."""
    by_unit = {unit: list(segments) for unit, segments in groupby(chunk.segments, attrgetter("unit"))}
    for index, unit in enumerate(chunk.units):
        for segment in by_unit.get(index, ()):
            confidences.note(segment.confidence, is_by_people=segment.origin in ("memory", "edited"))
        yield unit


def _warn_of_no_text(document: Document) -> None:
    """Say that nothing was translated, unless the format has said so or the previous translation lacked nothing."""
    was_complete = document.previous and document.previous.stat().st_size and document.path.stat().st_size
    if not was_complete and "nothing_translated" not in document.warnings.codes:
        document.warn("Nothing was translated. No text to translate was found in the file.", "nothing_translated")


def _read_translation(path: Path) -> TranslatedChunk:
    try:
        return msgpack.decode(path.read_bytes(), type=TranslatedChunk)
    except (msgspec.DecodeError, UnicodeDecodeError):
        path.unlink()  # so that the next attempt translates it again
        raise


def _whole_units(translations: Iterator[Unit], seams: _Seams) -> Iterator[Unit]:
    """The translations, with the pieces of each unit that was cut joined again."""
    for number, translation in enumerate(translations):
        if number in seams:
            others = islice(translations, len(seams[number]) - 1)
            yield pieces.join(chain([translation], others), seams[number])
        else:
            yield translation


def _saved_files(request: SandboxRequest, signature: str, chunk_names: list[str]) -> Iterator[Path]:
    for index, name in enumerate(chunk_names):
        corrected = corrected_file(request.scratch, index)
        yield corrected if corrected.exists() else progress_file(request.progress, signature, name)


def _serve(request: SandboxRequest) -> None:
    request.document.scratch = request.scratch
    with capped(request.document):
        extractor = _extract(request.document, request.scratch)
        extraction = extractor.extraction
        answer(msgspec.structs.replace(extraction, columns=[name[:_LONGEST_NAME] for name in extraction.columns]))
        if signature := sys.stdin.buffer.readline().strip().decode():
            saved = list(_saved_files(request, signature, extraction.chunk_names))
            answer(_merge(request.document, request.scratch, saved, extractor))


def main() -> None:
    _serve(read_request(SandboxRequest))
    while sys.stdin.buffer.peek():  # type: ignore[union-attr]
        _serve(read_next_request(SandboxRequest))


if __name__ == "__main__":
    main()
