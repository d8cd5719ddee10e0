"""Writes a job's document again with its corrections. Nothing is translated: the chunks' translations are saved."""

import asyncio
import shutil
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from itertools import groupby
from operator import attrgetter
from pathlib import Path

import msgspec

from tonle.documents.sandbox.chunks import SandboxRequest, TranslatedChunk, corrected_file
from tonle.documents.sandbox.parent import Crash, open_sandbox
from tonle.errors import Conflict, Unavailable, disk_space
from tonle.pipeline.confidence import DOUBTFUL_BELOW
from tonle.review.corrections import latest_revision
from tonle.review.segments import all_rows
from tonle.review.table import Row, chunk_list, read_chunk, transaction
from tonle.storage.data_folder import write_once
from tonle.storage.jobs.job import Job
from tonle.storage.jobs.records import ChunkList, End
from tonle.tasks import lane
from tonle.text.units.markers import unmarked
from tonle.text.units.unit import characters_and_tags, merge


async def bring_up_to_date(job: Job) -> None:
    """Rebuild a finished job's result, unless it has every correction that was saved before this call."""
    revision = await asyncio.to_thread(_revision_to_build, job)
    if not revision:
        return
    async with lane("rebuilding"):
        if revision := await asyncio.to_thread(_revision_to_build, job):
            with disk_space():
                scratch = Path(await asyncio.to_thread(tempfile.mkdtemp, prefix=".", dir=job.corrected))
            try:
                await _rebuild(job, revision, scratch)
            finally:
                await asyncio.to_thread(shutil.rmtree, scratch, ignore_errors=True)


def _revision_to_build(job: Job) -> int | None:
    if not job.corrected.exists():
        return None
    with transaction(job) as table:
        revision = latest_revision(table)
    return revision if revision > job.built_revision() else None


async def _rebuild(job: Job, revision: int, scratch: Path) -> None:
    chunks = await asyncio.to_thread(chunk_list, job)
    try:
        async with open_sandbox() as sandbox:
            await asyncio.to_thread(_write_corrected_chunks, job, chunks, scratch)
            document = await asyncio.to_thread(job.document)
            extraction = await sandbox.extract(SandboxRequest(document, scratch, job.progress))
            if extraction.chunk_names != chunks.names:
                raise Conflict(
                    f"Job {job.id} cannot be rebuilt, because this version of Tonle reads its file differently. Its "
                    "corrections are kept: download its /xliff, import that as a memory, and upload the file with it."
                )
            merged = await sandbox.merge(chunks.signature)
    except Crash as error:
        raise Unavailable(f"Job {job.id} could not be rebuilt: {error}. Its corrections are kept. Try again.") from None
    await asyncio.to_thread(_publish, job, revision, scratch, End.of(merged))


def _write_corrected_chunks(job: Job, chunks: ChunkList, scratch: Path) -> None:
    for index, rows in groupby(all_rows(job, only_corrected=True), attrgetter("chunk")):
        chunk = read_chunk(job, chunks, index)
        _apply(chunk, rows)
        with disk_space():
            corrected_file(scratch, index).write_bytes(msgspec.msgpack.encode(chunk))


def _apply(chunk: TranslatedChunk, rows: Iterable[Row]) -> None:
    """Put corrections into a chunk's units. Their doubts go, and so do the warnings of a unit that has none left."""
    records = {(segment.unit, segment.start): segment for segment in chunk.segments}
    for unit, own in groupby(rows, attrgetter("unit")):
        items = characters_and_tags(chunk.units[unit])
        for row in reversed(list(own)):
            items[row.start : row.end] = unmarked(row.text, row.tags())
            record = records[unit, row.start]
            record.origin = row.origin
            record.confidence = row.confidence
            record.warnings = []
        chunk.units[unit] = merge(items)
    chunk.doubtful = len([segment for segment in chunk.segments if segment.confidence < DOUBTFUL_BELOW])
    still_warned = {segment.unit for segment in chunk.segments if segment.warnings}
    kept = [index for index, unit in enumerate(chunk.warned_units) if unit in still_warned]
    chunk.warnings = [chunk.warnings[index] for index in kept]
    chunk.warning_codes = [chunk.warning_codes[index] for index in kept]


def _publish(job: Job, revision: int, scratch: Path, end: End) -> None:
    """Make the result that of its revision, unless another process has been first, and remove the older ones."""
    built = scratch / "built"
    with disk_space():
        built.mkdir()
        (scratch / "result").rename(built / job.result.name)
        write_once(built / job.end_file.name, msgspec.json.encode(end))
    try:
        built.rename(job.corrected / str(revision))
    except OSError:
        if job.built_revision() < revision:
            raise
    for older in job.corrected.glob("[0-9]*"):
        with suppress(ValueError):
            if int(older.name) < revision:
                shutil.rmtree(older, ignore_errors=True)
