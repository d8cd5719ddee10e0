"""A job's chunks as tasks. A chunk's translation is saved once, under a hash, so running one twice does no harm."""

import asyncio
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Protocol
from weakref import WeakValueDictionary

from msgspec import Meta, msgpack

from tonle.documents.sandbox.chunks import (
    LARGEST_CHUNK,
    Chunk,
    SegmentRecord,
    TranslatedChunk,
    chunk_file,
    progress_file,
)
from tonle.errors import NotFound, Unavailable, Unreadable
from tonle.glossary.matching import Glossary
from tonle.models.backend import Catalog
from tonle.pipeline.cache import Cache
from tonle.pipeline.confidence import DOUBTFUL_BELOW
from tonle.pipeline.pipeline import Pipeline, UnitTranslation
from tonle.pipeline.warnings import PIVOTED
from tonle.processes.channel import Call
from tonle.settings import MB
from tonle.storage.data_folder import write_once
from tonle.storage.jobs.job import Job
from tonle.storage.jobs.store import JobStore
from tonle.storage.jobs.terms import glossary_of
from tonle.storage.memories.store import Memory
from tonle.text.units.unit import Unit, slices, text_of

# A judgement. A cache for jobs alone catches repeated rows, and leaves the interactive one to its callers.
_CACHE_BYTES = 4 * MB

_FileName = Annotated[str, Meta(pattern=r"\A[0-9a-f-]+\Z")]  # tasks may come from Redis


class ChunkTask(Call):
    """Translate one chunk and save it. It holds no text: that is in the data folder."""

    job: str
    attempt: int
    index: int
    name: _FileName
    signature: _FileName
    source: str
    models: list[str]  # fingerprints, in the order of preference. No file mixes two models
    routes: dict[str, str]
    bulk: bool = True


class ChunkPool(Protocol):
    """Where a job's chunks are translated."""

    async def width(self) -> int:
        """How many chunks of one job it needs at once, to keep its processes busy."""

    async def translate(self, task: ChunkTask) -> None:
        """Return once the chunk is saved. Cancelling stops the work."""


class ChunkTranslator:
    """The pool that is this process alone."""

    def __init__(self, store: JobStore, catalog: Catalog) -> None:
        self._store = store
        self._catalog = catalog
        self._cache = Cache(_CACHE_BYTES)
        self._opening: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()  # by job id

    async def width(self) -> int:
        return 1

    async def translate(self, task: ChunkTask) -> None:
        await self._catalog.wait_until_started()
        try:
            async with self._opening.setdefault(task.job, asyncio.Lock()):  # so that a glossary is compiled once
                job, glossary, memory = await asyncio.to_thread(self._open, task.job)
            saved = progress_file(job.progress, task.signature, task.name)
            chunk = await asyncio.to_thread(_read_chunk, chunk_file(job.scratch(task.attempt), task.index))
            translated = await _translate_chunk(chunk, self._pipeline(task, job, glossary, memory))
            await asyncio.to_thread(write_once, saved, msgpack.encode(translated))
        except (NotFound, FileNotFoundError):
            raise Unavailable("The job has been deleted, or its attempt has ended.") from None

    def is_wanted(self, task: ChunkTask) -> bool:
        """Whether the job and its attempt still go on."""
        try:
            job = self._store.get(task.job)
        except NotFound:
            return False
        return job.scratch(task.attempt).exists() and not job.ended_at()

    def _open(self, id: str) -> tuple[Job, Glossary | None, Memory | None]:
        job = self._store.get(id)
        try:
            memory = job.memory()
        except NotFound:
            raise Unreadable(
                "The job's memory has been deleted. Upload the file again, with another or none."
            ) from None
        return job, glossary_of(job), memory

    def _pipeline(self, task: ChunkTask, job: Job, glossary: Glossary | None, memory: Memory | None) -> Pipeline:
        """A pipeline on exactly the task's models. One that has departed fails only the sentences that need it."""
        known = (*self._catalog.models, *self._catalog.departed)
        # Two quantizations of a checkpoint share a fingerprint, and keep their order.
        models = [model for wanted in task.models for model in known if model.manifest.fingerprint == wanted]
        if {model.manifest.fingerprint for model in models} != set(task.models):
            raise Unavailable("A model that the job began with is not running.")
        catalog = replace(self._catalog, models=models, routes=task.routes)
        record = job.record
        pipeline = Pipeline(catalog, record.options, glossary, self._cache, record.owner, task.bulk, memory)
        pipeline.planner.source = task.source
        return pipeline


def chunks_to_fill(pipeline: Pipeline) -> int:
    """How many chunks keep the models busy: a window's worth, and two more for the time when one is read or saved."""
    return pipeline.window_size() // LARGEST_CHUNK + 2


def _read_chunk(path: Path) -> Chunk:
    return msgpack.decode(path.read_bytes(), type=Chunk)


async def _translate_chunk(chunk: Chunk, pipeline: Pipeline) -> TranslatedChunk:
    results = await pipeline.translate_units(chunk.units, by_sentence=True)
    translated = TranslatedChunk([result.versions[0] for result in results], [], [], places=chunk.places)
    for index, (unit, where, result) in enumerate(zip(chunk.units, chunk.places, results, strict=True)):
        translated.segments += _segments_of(index, unit, result, chunk.readings.get(index, 1.0))
        if result.warnings and text_of(result.versions[0]) == text_of(unit):
            translated.untranslated += len(text_of(unit))
        for warning in result.warnings:
            translated.warnings.append(warning.located(where))
            translated.warning_codes.append(warning.code)
            translated.warned_units.append(index)
        if result.pivoted:
            translated.notes = [PIVOTED]
    translated.doubtful = len([segment for segment in translated.segments if segment.confidence < DOUBTFUL_BELOW])
    return translated


def _segments_of(index: int, unit: Unit, result: UnitTranslation, reading: float) -> Iterator[SegmentRecord]:
    """A unit's sentences. None is surer than the `reading` of its text."""
    places = result.places or []
    sources = slices(unit, [place.source for place in places])
    for source, place, sentence in zip(sources, places, result.sentences or [], strict=True):
        warnings: list[tuple[str, str]] = list(zip(sentence.warnings, sentence.warning_codes, strict=True))
        confidence = min(sentence.confidence, round(reading, 2))
        yield SegmentRecord(index, source, *place.translation, confidence, sentence.origin, warnings)
