"""Runs jobs from a queue, each as an attempt that holds its lease. The embedded server and job workers both use it."""

import asyncio
import hashlib
import logging
import os
import shutil
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import msgspec

from tonle.documents.sandbox.chunks import Extraction, SandboxRequest, progress_file
from tonle.errors import BadRequest, DiskFull, NotFound, TonleError, Unavailable, disk_space
from tonle.models.backend import Catalog
from tonle.pipeline.pipeline import Pipeline
from tonle.storage.data_folder import write_once
from tonle.storage.jobs.attempts import RENEWAL, Ending, Lease
from tonle.storage.jobs.job import Job
from tonle.storage.jobs.queues import JobQueue
from tonle.storage.jobs.records import End, Plan
from tonle.storage.jobs.store import JobStore
from tonle.storage.keys import Keys
from tonle.storage.usage import Usage
from tonle.tasks import all_of, first_of
from workers.jobs.chunks import ChunkPool, ChunkTask, chunks_to_fill
from workers.jobs.sandbox import Crash, open_sandbox

log = logging.getLogger(__name__)

# These are judgements.
_MOST_CRASHES = 3  # in a row, with no progress between them
_PATIENCE = 15.0  # seconds for which an attempt waits for its model: longer than another worker needs to take over


class JobRunner:
    def __init__(
        self, store: JobStore, catalog: Catalog, keys: Keys, usage: Usage, own_chunks: ChunkPool, chunk_pool: ChunkPool
    ) -> None:
        """A file of one chunk goes to `own_chunks`, as sending it elsewhere would take longer than the work."""
        self._store = store
        self._catalog = catalog
        self._keys = keys
        self._usage = usage
        self._own_chunks = own_chunks
        self._chunk_pool = chunk_pool

    async def run(self, queue: JobQueue) -> None:
        """Run the queue's jobs until cancelled, which hands the running ones on."""

        async def take_jobs() -> None:
            while id := await queue.get():
                try:
                    await self.attempt(await asyncio.to_thread(self._store.get, id))
                except (NotFound, FileNotFoundError, DiskFull):
                    pass  # deleted meanwhile, or left for a later sweep
                except Exception:
                    log.exception("Job %s cannot be started", id)

        await self._catalog.wait_until_ready()
        await all_of([take_jobs() for _ in range(self._store.limits.jobs)])

    async def attempt(self, job: Job) -> None:
        """Take a job as far as it goes now, unless another process has it."""
        lease = await asyncio.to_thread(self._take_lease, job)
        if not lease:
            return
        scratch = job.scratch(lease.number)
        ending: Ending = "handed-on"
        try:
            if end := await first_of(self._work(job, lease, scratch), _hold(job, lease)):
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
            await asyncio.to_thread(_tidy, job, scratch)

    def _take_lease(self, job: Job) -> Lease | None:
        if job.ended_at() or not self._pipeline(job):
            return None
        return job.attempts.start()

    async def _work(self, job: Job, lease: Lease, scratch: Path) -> End | None:
        """Translate the job's file, and say how that ended. None if the job must wait for its model."""
        if await asyncio.to_thread(_begin, job, scratch) >= _MOST_CRASHES:
            return End(
                error=f"{job.record.filename} crashed its worker {_MOST_CRASHES} times in a row. It may be damaged or "
                "need too much memory: save it again or split it. The worker's log has more."
            )
        try:
            async with open_sandbox() as sandbox:
                extraction = await sandbox.extract(SandboxRequest(job.document(), scratch, job.progress))
                pipeline = await asyncio.to_thread(self._pipeline, job)
                if not pipeline:
                    return None
                is_first_plan = not await asyncio.to_thread(job.plan)
                if is_first_plan:
                    await self._usage.charge(self._keys.get(job.record.owner), extraction.characters)
                plan = await asyncio.to_thread(_make_plan, job, extraction, pipeline)
                await asyncio.to_thread(lease.save_plan, msgspec.json.encode(plan))
                models = pipeline.preferences()
                routes = self._routes_among(models, job)
                tasks = [
                    ChunkTask(job.id, lease.number, index, name, plan.signature, plan.source, models, routes)
                    for index, name in enumerate(extraction.chunk_names)
                ]
                await self._translate_patiently(job, plan, tasks, chunks_to_fill(pipeline))
                merged = await sandbox.merge(plan.signature)
                return End(warnings=merged.warnings)
        except DiskFull:
            raise
        except Unavailable:
            return None
        except TonleError as error:
            return End(error=str(error))

    async def _translate_patiently(self, job: Job, plan: Plan, tasks: list[ChunkTask], fewest_at_once: int) -> None:
        """Translate the chunks, trying again while the model is unavailable, until there has long been no progress."""
        done_before = -1
        deadline = 0.0
        while True:
            try:
                return await self._translate_missing(job, tasks, fewest_at_once)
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

    async def _translate_missing(self, job: Job, tasks: list[ChunkTask], fewest_at_once: int) -> None:
        """Have the chunks translated that are not saved yet."""
        pool = self._chunk_pool if len(tasks) > 1 else self._own_chunks
        missing = iter(await asyncio.to_thread(_unsaved, job, tasks))

        async def work() -> None:
            for task in missing:
                await pool.translate(task)

        at_once = max(fewest_at_once, await pool.width())
        await all_of([work() for _ in range(at_once)])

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


def _unsaved(job: Job, tasks: list[ChunkTask]) -> list[ChunkTask]:
    """Those that have no translation. Equal chunks share one."""
    by_file = {progress_file(job.progress, task.signature, task.name): task for task in tasks}
    return [task for file, task in by_file.items() if not file.exists()]


async def _hold(job: Job, lease: Lease) -> None:
    """Renew the lease until the job is cancelled or deleted, or the lease is lost."""
    while await asyncio.to_thread(lambda: lease.renew() and not job.ended_at()):
        await asyncio.sleep(RENEWAL)


def _begin(job: Job, scratch: Path) -> int:
    """Make room to work in, and count the crashes since the last progress."""
    for old in job.folder.glob("scratch-*"):
        shutil.rmtree(old, ignore_errors=True)
    with disk_space():
        scratch.mkdir()
    last_progress = max((path.stat().st_mtime for path in job.progress.glob("[0-9a-f]*")), default=0)
    return job.attempts.crashes_since(last_progress)


def _finish(job: Job, lease: Lease, scratch: Path, end: End) -> None:
    """Publish the result and the end marker, if the job is still this attempt's."""
    if lease.renew():
        if not end.error:
            with disk_space(), suppress(FileExistsError):
                os.link(scratch / "result", job.result)
        write_once(job.end_file, msgspec.json.encode(end))
        log.info("Job %s %s", job.id, "failed" if end.error else "is done")


def _tidy(job: Job, scratch: Path) -> None:
    shutil.rmtree(scratch, ignore_errors=True)
    if job.end_file.exists() and job.result.exists():
        shutil.rmtree(job.progress, ignore_errors=True)
        job.upload.unlink(missing_ok=True)
