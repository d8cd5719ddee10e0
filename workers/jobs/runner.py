"""One attempt at a job, which holds its lease. The embedded server, job workers and the command line all use it."""

import asyncio
import hashlib
import logging
import os
import shutil
import time
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import msgspec

from tonle.documents.sandbox.chunks import CHUNK_CHARACTERS, LARGEST_CHUNK, Extraction, SandboxRequest, progress_file
from tonle.documents.sandbox.parent import Crash
from tonle.errors import BadRequest, DiskFull, NotFound, TonleError, Unavailable, disk_space
from tonle.models.backend import Catalog
from tonle.pipeline.pipeline import Pipeline
from tonle.storage.data_folder import private_folder, write_once
from tonle.storage.jobs.attempts import RENEWAL, Ending, Lease
from tonle.storage.jobs.billing import Billing, Meter
from tonle.storage.jobs.job import Job
from tonle.storage.jobs.records import ChunkList, End, Plan
from tonle.storage.jobs.store import JobStore
from tonle.tasks import all_of, first_of
from workers.jobs.chunks import ChunkPool, ChunkTask, chunks_to_fill
from workers.jobs.sandboxes import Sandboxes

log = logging.getLogger(__name__)

# These are judgements.
_MOST_CRASHES = 3  # in a row, with no progress between them
_PATIENCE = 15.0  # seconds for which an attempt waits for its model: longer than another worker needs to take over
_SHORT_JOB = 10_000  # characters: a few pages, for which somebody is likely to be waiting


class _Chunks:
    """A job's chunks in one attempt."""

    def __init__(self, job: Job, tasks: list[ChunkTask], characters: list[int], meter: Meter) -> None:
        self._job = job
        self._meter = meter
        self._tasks = {task.name: task for task in tasks}  # equal chunks have one name, and share a translation
        self._characters: Counter[str] = Counter()  # by name
        for task, count in zip(tasks, characters, strict=True):
            self._characters[task.name] += count

    async def translate_missing(self, pool: ChunkPool, at_once: int) -> None:
        """Have those translated that are not saved yet, and meter all that are."""
        unsaved = await asyncio.to_thread(self._unsaved)
        self._meter.translated = self._characters.total() - sum(self._characters[task.name] for task in unsaved)
        missing = iter(unsaved)

        async def work() -> None:
            for task in missing:
                await pool.translate(task)
                self._meter.translated += self._characters[task.name]

        await all_of([work() for _ in range(at_once)])

    def _unsaved(self) -> list[ChunkTask]:
        folder = self._job.progress
        return [task for task in self._tasks.values() if not progress_file(folder, task.signature, task.name).exists()]


class JobRunner:
    def __init__(
        self, store: JobStore, catalog: Catalog, billing: Billing, own_chunks: ChunkPool, chunk_pool: ChunkPool
    ) -> None:
        """A small file goes to `own_chunks`, as it would wait longer for the pool than its work takes."""
        self._store = store
        self._catalog = catalog
        self._billing = billing
        self._own_chunks = own_chunks
        self._chunk_pool = chunk_pool
        self._sandboxes = Sandboxes()

    async def attempt(self, job: Job, is_alone: bool = False) -> None:
        """Take a job as far as it goes now, unless another process has it.

        If it is short, and `is_alone` says that its key has no other, the models serve it as they do a request.
        """
        lease = await asyncio.to_thread(self._take_lease, job)
        if not lease:
            return
        scratch = job.scratch(lease.number)
        ending: Ending = "handed-on"
        try:
            if end := await first_of(self._work(job, lease, scratch, is_alone), self._hold(job, lease)):
                await asyncio.to_thread(_finish, job, lease, scratch, end)
        except DiskFull:
            ending = "disk-full"
            log.error("Job %s waits, because the data folder's disk is full", job.id)
        except Exception as error:
            if await asyncio.to_thread(lease.renew):  # otherwise the job was deleted under it
                ending = "crashed"
                known = isinstance(error, Crash)
                log.error("Job %s crashed: %s", job.id, error if known else "unexpectedly", exc_info=not known)
        finally:
            lease.release(ending)
            await asyncio.to_thread(self._tidy, job, scratch)
        await self._billing.settle(job.id)

    async def give_up(self, id: str, error: str) -> None:
        """Fail a job that waits, unless another process has just taken it."""

        def fail() -> None:
            job = self._store.get(id)
            if not job.ended_at() and (lease := job.attempts.start()):
                _finish(job, lease, job.scratch(lease.number), End(error=error))
                lease.release("handed-on")

        with suppress(NotFound, FileNotFoundError, DiskFull):
            await asyncio.to_thread(fail)

    def _take_lease(self, job: Job) -> Lease | None:
        if job.ended_at() or not self._store.keys.is_active(job.record.owner) or not self._pipeline(job):
            return None
        return job.attempts.start()

    async def _hold(self, job: Job, lease: Lease) -> None:
        """Renew the lease until the job is cancelled or deleted, its key is revoked, or the lease is lost."""

        def goes_on() -> bool:
            if self._store.keys.is_revoked(job.record.owner):
                job.cancel()
            return lease.renew() and not job.ended_at()

        while await asyncio.to_thread(goes_on):
            await asyncio.sleep(RENEWAL)

    def _tidy(self, job: Job, scratch: Path) -> None:
        shutil.rmtree(scratch, ignore_errors=True)
        if job.ended_at():
            self._store.retire(job)

    async def _work(self, job: Job, lease: Lease, scratch: Path, is_alone: bool) -> End | None:
        """Translate the job's file, and say how that ended. None if the job must wait for its model."""
        if await asyncio.to_thread(_begin, job, scratch) >= _MOST_CRASHES:
            return End(
                error=f"{job.record.filename} crashed its worker {_MOST_CRASHES} times in a row. It may be damaged or "
                "need too much memory: save it again or split it. The worker's log has more."
            )
        try:
            async with self._sandboxes.open(job) as sandbox:
                extraction = await sandbox.extract(SandboxRequest(job.document(), scratch, job.progress))
                pipeline = await asyncio.to_thread(self._pipeline, job)
                key = self._store.keys.get(job.record.owner)
                if not (pipeline and key):
                    return None
                plan = await asyncio.to_thread(_make_plan, job, extraction, pipeline)
                if not await asyncio.to_thread(job.plan):  # a job that has a plan has its reservation
                    await self._billing.reserve(job.id, key, extraction.characters)
                await asyncio.to_thread(lease.save_plan, msgspec.json.encode(plan))
                models = pipeline.preferences()
                routes = self._routes_among(models, job)
                bulk = not (is_alone and plan.characters <= _SHORT_JOB)
                tasks = [
                    ChunkTask(job.id, lease.number, index, name, plan.signature, plan.source, models, routes, bulk)
                    for index, name in enumerate(extraction.chunk_names)
                ]
                async with self._billing.metering(job.id) as meter:
                    chunks = _Chunks(job, tasks, extraction.chunk_characters, meter)
                    await self._translate_patiently(job, plan, chunks, chunks_to_fill(pipeline))
                merged = await sandbox.merge(plan.signature)
                await self._billing.correct(job.id, extraction.characters - merged.untranslated)
                chunk_list = msgspec.json.encode(ChunkList(plan.signature, extraction.chunk_names))
                await asyncio.to_thread(write_once, scratch / job.chunk_list.name, chunk_list)
                return End.of(merged)
        except DiskFull:
            raise
        except Unavailable:
            return None
        except TonleError as error:
            return End(error=str(error))

    async def _translate_patiently(self, job: Job, plan: Plan, chunks: _Chunks, fewest_at_once: int) -> None:
        """Translate the chunks, trying again while the model is unavailable, until there has long been no progress."""
        is_small = plan.total <= LARGEST_CHUNK and plan.characters <= CHUNK_CHARACTERS
        pool = self._own_chunks if is_small else self._chunk_pool
        done_before = -1
        deadline = 0.0
        while True:
            try:
                return await chunks.translate_missing(pool, max(fewest_at_once, await pool.width()))
            except Unavailable as error:
                done = await asyncio.to_thread(job.segments_done, plan.signature)
                if done > done_before:
                    deadline = time.monotonic() + _PATIENCE
                done_before = done
                if time.monotonic() > deadline:
                    live = {model.manifest.fingerprint for model in self._catalog.models}
                    if live.issuperset(plan.fingerprints):
                        raise Crash(error) from None  # the models are there, so the text is at fault
                    raise
            await asyncio.sleep(1)

    def _routes_among(self, fingerprints: list[str], job: Job) -> dict[str, str]:
        """The job's routes, without those to other loaded models, which a chunk's pipeline would think unavailable."""
        manifests = [model.manifest for model in self._catalog.models]
        taking_part = {manifest.name for manifest in manifests if manifest.fingerprint in fingerprints}
        others = {manifest.name for manifest in manifests} - taking_part
        return {pair: name for pair, name in job.record.routes.items() if name not in others}

    def _pipeline(self, job: Job) -> Pipeline | None:
        """A pipeline on the models that the job began with, if they are still there. None while none has its pair."""
        plan = job.plan()
        begun_with = plan.fingerprints if plan else []
        models = sorted(self._catalog.models, key=lambda model: model.manifest.fingerprint not in begun_with)
        catalog = replace(self._catalog, models=models, routes=job.record.routes)
        try:
            return Pipeline(catalog, job.record.options)
        except (Unavailable, BadRequest):
            return None


def _make_plan(job: Job, extraction: Extraction, pipeline: Pipeline) -> Plan:
    if job.record.usual_source:
        pipeline.planner.assume_source(job.record.usual_source)
    source = pipeline.planner.decide_source(extraction.sample)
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


def _begin(job: Job, scratch: Path) -> int:
    """Make room to work in, and count the crashes since the last progress."""
    for old in job.folder.glob("scratch-*"):
        shutil.rmtree(old, ignore_errors=True)
    private_folder(scratch)
    private_folder(job.progress)  # a backup may have left it out while it was empty
    last_progress = max((path.stat().st_mtime for path in job.progress.glob("[0-9a-f]*")), default=0)
    return job.attempts.crashes_since(last_progress)


def _finish(job: Job, lease: Lease, scratch: Path, end: End) -> None:
    """Publish the result and the end marker, if the job is still this attempt's."""
    if lease.renew():
        if not end.error:
            for path in (job.chunk_list, job.result):
                with disk_space(), suppress(FileExistsError):
                    os.link(scratch / path.name, path)
        write_once(job.end_file, msgspec.json.encode(end))
        log.info("Job %s %s", job.id, "failed" if end.error else "is done")
