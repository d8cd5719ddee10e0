"""A job's segments as an SQLite table. It is made when they are first asked for, so other jobs do not pay for it."""

import os
import sqlite3
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from tonle.documents.sandbox.chunks import SegmentRecord, TranslatedChunk, progress_file
from tonle.errors import Conflict, disk_space
from tonle.storage.data_folder import read_json, sync_folder
from tonle.storage.databases import connect, passing_error
from tonle.storage.jobs.job import Job
from tonle.storage.jobs.records import ChunkList
from tonle.tasks import interruptible
from tonle.text.units.markers import Markers, marked, markers_for
from tonle.text.units.unit import slices

_SCHEMA = """
    CREATE TABLE segments (
        id INTEGER PRIMARY KEY,
        chunk INTEGER NOT NULL,
        unit INTEGER NOT NULL,
        start INTEGER NOT NULL,
        end INTEGER NOT NULL,
        place TEXT NOT NULL,
        source TEXT NOT NULL,
        digest INTEGER NOT NULL,
        markers TEXT NOT NULL,
        text TEXT NOT NULL,
        confidence REAL NOT NULL,
        origin TEXT NOT NULL,
        warnings TEXT NOT NULL,
        original TEXT,
        revision INTEGER NOT NULL DEFAULT 0
    )
"""
_INDEXES = (
    "CREATE INDEX by_confidence ON segments (confidence)",
    "CREATE INDEX by_source ON segments (digest)",
    "CREATE INDEX by_revision ON segments (revision) WHERE revision > 0",
)
_ADD = f"INSERT INTO segments VALUES (NULL, {'?, ' * 12} NULL, 0)"
_decode_chunk = msgspec.msgpack.Decoder(TranslatedChunk).decode


class Row(NamedTuple):
    id: int  # from 1, in the order of the file
    chunk: int
    unit: int  # in its chunk
    start: int  # in the unit's first translation, counting characters and tags
    end: int
    place: str
    source: str  # with markers
    digest: int  # of the source, to find identical ones by
    markers: str  # JSON, or empty
    text: str
    confidence: float
    origin: str
    warnings: str  # JSON: a message and a code for each
    original: str | None  # the text before it was first corrected
    revision: int  # the number of the job's correction that last changed it, or 0

    def tags(self) -> Markers:
        return msgspec.json.decode(self.markers, type=Markers) if self.markers else {}

    def coded_warnings(self) -> list[tuple[str, str]]:
        return msgspec.json.decode(self.warnings, type=list[tuple[str, str]])


@contextmanager
def transaction(job: Job, kind: Literal["DEFERRED", "IMMEDIATE"] = "DEFERRED") -> Iterator[sqlite3.Connection]:
    """The job's table, which DEFERRED reads and IMMEDIATE may write. A writer waits for readers, so keep it short."""
    with _explained(job), closing(connect(job.review)) as connection:
        connection.execute(f"BEGIN {kind}")
        yield connection
        connection.commit()


@contextmanager
def _explained(job: Job) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        job.folder.stat()  # raises if the job has just been deleted
        raise passing_error(error, f"The review of job {job.id}") or damaged(job) from error


def chunk_list(job: Job) -> ChunkList:
    """The chunks of a job that can be reviewed. Raises for any other."""
    job.check_done()
    if not job.chunk_list.exists():
        raise _too_old(job)
    chunks = read_json(job.chunk_list, ChunkList)
    if not chunks:
        raise damaged(job)
    return chunks


def read_chunk(job: Job, chunks: ChunkList, index: int) -> TranslatedChunk:
    try:
        chunk = _decode_chunk(progress_file(job.progress, chunks.signature, chunks.names[index]).read_bytes())
    except (FileNotFoundError, msgspec.DecodeError, UnicodeDecodeError):
        job.folder.stat()
        raise damaged(job) from None
    if chunk.units and not chunk.places:
        raise _too_old(job)
    return chunk


def damaged(job: Job) -> Conflict:
    return Conflict(f"The files for the review of job {job.id} are damaged in the data folder. Upload the file again.")


def _too_old(job: Job) -> Conflict:
    return Conflict(
        f"Job {job.id} cannot be reviewed: an older version of Tonle worked on it, and did not keep its sentences. "
        "Its result still downloads. To review it, upload the file again."
    )


def index_segments(job: Job) -> None:
    """Make the table, unless it exists. It takes its name once it is whole."""
    if job.review.exists():
        return
    chunks = chunk_list(job)
    with _explained(job), disk_space(), tempfile.TemporaryDirectory(dir=job.folder, prefix=".") as scratch:
        new = Path(scratch, job.review.name)
        new.touch(mode=0o600)
        with closing(connect(new)) as connection:
            connection.executescript(f"PRAGMA journal_mode = OFF; BEGIN; {_SCHEMA}")
            for index in interruptible(range(len(chunks.names))):
                connection.executemany(_ADD, _new_rows(index, read_chunk(job, chunks, index)))
            for statement in _INDEXES:
                connection.execute(statement)
            connection.commit()
        with suppress(FileExistsError):  # another process has been first
            os.link(new, job.review)
        sync_folder(job.folder)


def _new_rows(index: int, chunk: TranslatedChunk) -> Iterator[tuple[object, ...]]:
    for unit, group in groupby(chunk.segments, attrgetter("unit")):
        segments: list[SegmentRecord] = list(group)
        translations = slices(chunk.units[unit], [(segment.start, segment.end) for segment in segments])
        for segment, translation in zip(segments, translations, strict=True):
            markers = markers_for(segment.source, translation)
            source = marked(segment.source, markers)
            yield (
                index,
                unit,
                segment.start,
                segment.end,
                chunk.places[unit],
                source,
                zlib.crc32(source.encode()),
                msgspec.json.encode(markers).decode() if markers else "",
                marked(translation, markers),
                segment.confidence,
                segment.origin,
                msgspec.json.encode(segment.warnings).decode() if segment.warnings else "[]",
            )
