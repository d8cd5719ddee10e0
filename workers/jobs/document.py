"""Translates one job's file: a child process reads it, chunks go through the pipeline, and the child writes it."""

import asyncio
import hashlib
import os
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import msgpack

from tonle.documents.sandbox.chunks import (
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
from tonle.errors import DISK_FULL, DiskFull, Unreadable
from tonle.pipeline.pipeline import Pipeline
from tonle.pipeline.warnings import PIVOTED, locate
from tonle.settings import MB
from tonle.storage.data_folder import write_once
from tonle.storage.jobs.job import Job
from tonle.storage.jobs.records import Plan
from tonle.tasks import all_of

_LONGEST_ANSWER = 64 * MB  # the names of over a million chunks


class Crash(Exception):
    """An attempt ended in a way that the next one may not."""


class Sandbox:
    """The child process that has the file."""

    def __init__(self, process: asyncio.subprocess.Process) -> None:
        self._process = process

    async def extract(self, request: SandboxRequest) -> Extraction:
        """Have it read the file, and save its units in chunks."""
        extraction: Extraction = await self._call(msgspec.json.encode(request, enc_hook=os.fspath))
        return extraction

    async def merge(self, signature: str) -> Merged:
        """Have it write the result, from the translations that are saved under this signature."""
        merged: Merged = await self._call(signature.encode())
        return merged

    async def _call(self, request: bytes) -> Any:
        assert self._process.stdin and self._process.stdout
        self._process.stdin.write(request + b"\n")
        line = await self._process.stdout.readline()
        if not line.endswith(b"\n"):
            raise Crash(f"the process that reads it ended with status {await self._process.wait()}")
        answer = msgspec.json.decode(line, type=Extraction | Merged | Refusal)
        if isinstance(answer, Refusal):
            raise DiskFull(DISK_FULL) if answer.disk_full else Unreadable(answer.message)
        return answer


@asynccontextmanager
async def open_sandbox() -> AsyncIterator[Sandbox]:
    pipe = asyncio.subprocess.PIPE
    # -P: the working folder may have modules named like ours.
    command = (sys.executable, "-P", "-m", "tonle.documents.sandbox.child")
    process = await asyncio.create_subprocess_exec(*command, stdin=pipe, stdout=pipe, limit=_LONGEST_ANSWER)
    try:
        yield Sandbox(process)
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()


def make_plan(job: Job, extraction: Extraction, pipeline: Pipeline) -> Plan:
    source = pipeline.decide_source(extraction.sample)
    fingerprints = pipeline.fingerprints()
    settings = msgspec.json.encode((job.record.options, job.record.glossary, source, fingerprints))
    signature = hashlib.sha256(settings).hexdigest()[:16]
    return Plan(
        signature=signature,
        fingerprints=fingerprints,
        source=source,
        total=extraction.segments,
        characters=extraction.characters,
        columns=extraction.columns,
        done_before=job.segments_done(signature),
        started=time.time(),
    )


async def translate_chunks(job: Job, scratch: Path, extraction: Extraction, signature: str, pipeline: Pipeline) -> None:
    """Translate and save the chunks that no earlier attempt has."""
    remaining = enumerate(extraction.chunk_names)

    def load_unless_saved(index: int, saved: Path) -> Chunk | None:
        return None if saved.exists() else msgpack.decode(chunk_file(scratch, index).read_bytes(), type=Chunk)

    async def work() -> None:
        for index, name in remaining:
            saved = progress_file(job.progress, signature, name)
            if chunk := await asyncio.to_thread(load_unless_saved, index, saved):
                translated = await _translate_chunk(chunk, pipeline)
                await asyncio.to_thread(write_once, saved, msgpack.encode(translated))

    # Enough to fill a window, and two more, so that the models have work while a chunk is read or saved.
    at_once = pipeline.window_size() // LARGEST_CHUNK + 2
    await all_of([work() for _ in range(at_once)])


async def _translate_chunk(chunk: Chunk, pipeline: Pipeline) -> TranslatedChunk:
    results = await pipeline.translate_units(chunk.units)
    warnings = []
    for where, result in zip(chunk.places, results, strict=True):
        warnings += [locate(where, warning) for warning in result.warnings]
    notes = [PIVOTED] if any(result.pivoted for result in results) else []
    return TranslatedChunk([result.versions[0] for result in results], warnings, notes)
