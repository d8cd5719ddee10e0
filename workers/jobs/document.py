"""Translates one job's file: a child process reads it, chunks go through the pipeline, and the child writes it."""

import asyncio
import hashlib
import os
import sys
import time
from collections.abc import AsyncIterator, Iterator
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
    Translations,
    progress_file,
)
from tonle.errors import DISK_FULL, DiskFull, Unreadable
from tonle.pipeline.pipeline import Pipeline
from tonle.pipeline.texts import PIVOTED, locate
from tonle.storage.data_folder import write_once
from tonle.storage.jobs.job import Job
from tonle.storage.jobs.records import Plan
from tonle.tasks import all_of


class Crash(Exception):
    """An attempt ended in a way that the next one may not."""


class Reader:
    """The child process that has the file."""

    def __init__(self, process: asyncio.subprocess.Process) -> None:
        self._process = process

    async def ask(self, request: bytes) -> Any:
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
async def reading(job: Job, scratch: Path) -> AsyncIterator[tuple[Reader, Extraction]]:
    pipe = asyncio.subprocess.PIPE
    # -P: the working folder may have modules named like ours.
    command = (sys.executable, "-P", "-m", "tonle.documents.sandbox.child")
    process = await asyncio.create_subprocess_exec(*command, stdin=pipe, stdout=pipe, limit=1 << 26)
    try:
        reader = Reader(process)
        yield reader, await reader.ask(msgspec.json.encode((job.document(), scratch, job.progress), enc_hook=os.fspath))
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()


def make_plan(job: Job, extraction: Extraction, pipeline: Pipeline) -> Plan:
    source, fingerprints = pipeline.decide(extraction.sample), pipeline.fingerprints()
    how = msgspec.json.encode((job.record.options, job.record.glossary, source, fingerprints))
    signature = hashlib.sha256(how).hexdigest()[:16]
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

    def load(index: int, saved: Path) -> Chunk | None:
        return None if saved.exists() else msgpack.decode((scratch / str(index)).read_bytes(), type=Chunk)

    async def work(names: Iterator[tuple[int, str]]) -> None:
        for index, name in names:
            saved = progress_file(job.progress, signature, name)
            if chunk := await asyncio.to_thread(load, index, saved):
                results = await pipeline.translate(chunk.units)
                warnings = [
                    locate(where, each)
                    for where, result in zip(chunk.places, results, strict=True)
                    for each in result.warnings
                ]
                notes = [PIVOTED] if any(result.pivoted for result in results) else []
                translations = Translations([result.versions[0] for result in results], warnings, notes)
                await asyncio.to_thread(write_once, saved, msgpack.encode(translations))

    names = enumerate(extraction.names)
    await all_of([work(names) for _ in range(2 + pipeline.window() // LARGEST_CHUNK)])
