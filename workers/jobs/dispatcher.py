"""Starts attempts at the jobs that are due, in the order that the schedule gives."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache

from tonle.errors import BadRequest, DiskFull, NotFound, Unavailable
from tonle.models.backend import Catalog
from tonle.options import Options
from tonle.pipeline.pipeline import Pipeline
from tonle.storage.jobs.queues import JobQueue
from tonle.storage.jobs.store import JobStore
from tonle.storage.jobs.sweep import DueJob, Need, due_job
from tonle.storage.ledger import DAY
from tonle.tasks import first_of
from workers.jobs.runner import JobRunner
from workers.jobs.schedule import Schedule

log = logging.getLogger(__name__)
_LOOK_SECONDS = 0.5  # a judgement: how soon it is seen that a model has come, or that a turn is over


class Dispatcher:
    def __init__(self, store: JobStore, catalog: Catalog, runner: JobRunner) -> None:
        self._store = store
        self._catalog = catalog
        self._runner = runner
        self._schedule = Schedule(store.limits.jobs)
        self._attempts: dict[str, asyncio.Task[None]] = {}  # by job id
        self._changed = asyncio.Event()
        self._without_model: dict[str, float] = {}  # by job id, since when

    async def run(self, queue: JobQueue) -> None:
        """Run jobs until cancelled, which hands the running ones on."""
        try:
            await first_of(self._dispatch(), self._listen(queue))
        finally:
            attempts = list(self._attempts.values())
            for attempt in attempts:
                _stop(attempt)
            await asyncio.gather(*attempts, return_exceptions=True)

    async def take_sweep(self, jobs: list[DueJob], swept_at: float) -> None:
        """Take the jobs that a sweep found due. `swept_at` is when it began, by the monotonic clock."""
        self._schedule.replace(jobs, swept_at)
        self._changed.set()
        if self._store.limits.jobs:  # with none, it only helps with others' chunks
            await asyncio.to_thread(self._store.note_job_worker)
        if self._catalog.started:
            await self._mind_jobs_without_model()

    async def _listen(self, queue: JobQueue) -> None:
        while True:
            id = await queue.get()
            with suppress(NotFound, Unavailable, OSError):  # the sweep reports what is wrong
                job = await asyncio.to_thread(self._read, id)
                self._schedule.add(job, time.monotonic())
                self._changed.set()

    def _read(self, id: str) -> DueJob:
        return due_job(self._store.get(id))

    async def _dispatch(self) -> None:
        await self._catalog.wait_until_ready()
        while True:
            self._changed.clear()
            self._start_and_stop_attempts()
            with suppress(TimeoutError):
                async with asyncio.timeout(_LOOK_SECONDS):
                    await self._changed.wait()

    def _start_and_stop_attempts(self) -> None:
        obstacle = self._obstacles()

        def can_run(need: Need) -> bool:
            return not obstacle(need)

        now = time.monotonic()
        while job := self._schedule.start_next(can_run, now):
            self._attempts[job.id] = asyncio.create_task(self._attempt(job))
        if id := self._schedule.displace(can_run, now):
            _stop(self._attempts[id])

    async def _attempt(self, due: DueJob) -> None:
        is_finished = False
        try:
            job = await asyncio.to_thread(self._store.get, due.id)
            await self._runner.attempt(job, is_alone=self._schedule.is_alone(due))
            is_finished = True
        except (NotFound, FileNotFoundError, DiskFull):
            pass  # deleted meanwhile, or left for a later sweep
        except Exception:
            log.exception("Job %s cannot be started", due.id)
        finally:
            del self._attempts[due.id]
            self._schedule.end(due.id, is_finished)
            self._changed.set()

    def _obstacles(self) -> Callable[[Need], str | None]:
        """A function that says why no model can take a job now. It looks once for each need, however many jobs wait."""

        @cache
        def obstacle(need: Need) -> str | None:
            catalog = replace(self._catalog, routes=dict(need.routes))
            try:
                Pipeline(catalog, Options(target=need.target, source=need.source, model=need.model))
            except (Unavailable, BadRequest) as error:
                return str(error)
            return None

        return obstacle

    async def _mind_jobs_without_model(self) -> None:
        """Log why jobs have begun to wait, and fail those that have waited for as long as finished ones are kept."""
        obstacle = self._obstacles()
        now = time.monotonic()
        causes = {job.id: cause for job in self._schedule.waiting() if (cause := obstacle(job.need))}
        new_causes = Counter(cause for id, cause in causes.items() if id not in self._without_model)
        for cause, count in new_causes.most_common(1):  # one line, since callers choose how many causes there are
            log.warning("Jobs that have begun to wait for a model: %d. %s", count, cause)
        self._without_model = {id: self._without_model.get(id, now) for id in causes}
        days = max(self._store.limits.keep_days, 1)
        for id, since in self._without_model.items():
            if now - since > days * DAY:
                error = f"No model could take the job for {days * 24:g} hours. {causes[id]} Then upload it again."
                await self._runner.give_up(id, error)


def _stop(attempt: asyncio.Task[None]) -> None:
    """Cancel an attempt, but only once: a second time would cut its tidying short."""
    if not attempt.cancelling():
        attempt.cancel()
