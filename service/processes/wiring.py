"""Puts together what a command runs on: a data folder, a backend, and the queue, counters and pool that go with it."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Generic, TypeVar

from service.processes.children import Children, keep_running, preparers_for, splits
from service.processes.chunk_workers import ChildPool
from service.processes.roles import ChunkRole
from tonle.models.backend import Backend
from tonle.processes.channel import Handlers
from tonle.processes.parent import AddUsage, DescribeModels, Search
from tonle.settings import DocumentLimits, Hardware
from tonle.storage.data_folder import open_data_folder
from tonle.storage.jobs.billing import Billing
from tonle.storage.jobs.queues import JobQueue, LocalQueue
from tonle.storage.jobs.store import JobStore
from tonle.storage.jobs.sweep import SWEEP, Sweeper
from tonle.storage.usage import LocalCounters, SavedCounters
from tonle.tasks import first_of
from workers.jobs.chunks import ChunkPool, ChunkTranslator
from workers.jobs.dispatcher import Dispatcher
from workers.jobs.runner import JobRunner

if TYPE_CHECKING:
    from workers.models.loading import EmbeddedBackend

log = logging.getLogger(__name__)
AnyBackend = TypeVar("AnyBackend", bound=Backend, covariant=True)
Chore = Callable[[], Awaitable[None]]


@dataclass
class Wiring(Generic[AnyBackend]):
    data: Path  # as `open_data_folder` gives it
    limits: DocumentLimits
    backend: AnyBackend
    queue: JobQueue
    counters: SavedCounters
    preparers: int  # as the operator gave it
    has_children: bool
    child_handlers: Handlers = field(default_factory=dict)  # for what children would otherwise ask of Redis
    chores: list[Chore] = field(default_factory=list)  # background work, each part of which lasts until it is cancelled

    def __post_init__(self) -> None:
        self.store = JobStore(self.data, self.limits)
        self.keys = self.store.keys
        self.billing = Billing(self.store, self.counters)
        self.children = Children()
        self.own_chunks = ChunkTranslator(self.store, self.backend.catalog)
        self.chunk_pool: ChunkPool = self.own_chunks

    def wanted_children(self) -> int:
        """How many of one kind the models need now."""
        return preparers_for(self.preparers, self.backend.catalog)

    def job_runner(self) -> JobRunner:
        return JobRunner(self.store, self.backend.catalog, self.billing, self.own_chunks, self.chunk_pool)

    async def run(self, take_jobs: bool) -> None:
        """Do the background work, until cancelled. The backend is run apart, since it must outlast this."""
        dispatcher = Dispatcher(self.store, self.backend.catalog, self.job_runner()) if take_jobs else None
        work: list[Awaitable[None]] = [self._keep_sweeping(dispatcher), self._keep_settling(), self.counters.run()]
        work += [chore() for chore in self.chores]
        if dispatcher:
            work.insert(0, dispatcher.run(self.queue))
        await first_of(*work)

    async def _keep_sweeping(self, dispatcher: Dispatcher | None) -> None:
        sweeper = Sweeper(self.store)
        while True:
            started = time.monotonic()
            try:
                due = await asyncio.to_thread(sweeper.sweep)
                if dispatcher:
                    await dispatcher.take_sweep(due, started)
            except OSError as error:
                log.error("Cannot sweep the data folder: %s", error)
            await asyncio.sleep(SWEEP)

    async def _keep_settling(self) -> None:
        """This is apart from the sweep of jobs, which must not wait for Redis."""
        while True:
            try:
                await self.billing.sweep()
            except OSError as error:
                log.error("Cannot settle the jobs' bills: %s", error)
            await asyncio.sleep(SWEEP)


def embedded(
    data: Path, limits: DocumentLimits, models: Sequence[str], hardware: Hardware
) -> "Wiring[EmbeddedBackend]":
    """The models are in this process."""
    from workers.models.loading import EmbeddedBackend  # imports CTranslate2, which the Redis side does without

    backend = EmbeddedBackend(models, hardware)
    has_children = splits(hardware.preparers, backend.catalog.preparers)
    data = open_data_folder(data)
    counters = LocalCounters(data)
    wiring = Wiring(data, limits, backend, LocalQueue(), counters, hardware.preparers, has_children)
    wiring.child_handlers = {
        DescribeModels: backend.describe,
        Search: backend.search,
        AddUsage: lambda call: counters.add_now(call.name, call.amount, call.seconds),
    }
    if has_children:
        role = ChunkRole(wiring.data, limits, redis=None)
        pool = ChildPool(wiring.children, role, wiring.child_handlers, wiring.wanted_children)
        wiring.chunk_pool = pool
        wiring.chores.append(pool.run)
    return wiring


def through_redis(data: Path, limits: DocumentLimits, url: str, lifetime: float, preparers: int) -> Wiring[Backend]:
    """The models are in workers. `lifetime` is the seconds after which nobody waits for a segment."""
    from tonle.redis.backend import RedisBackend  # slow to import, and the embedded side does without
    from tonle.redis.counters import RedisCounters
    from tonle.redis.job_queue import RedisQueue

    backend = RedisBackend(url, lifetime)
    data = open_data_folder(data)
    counters = RedisCounters(backend.redis, data)
    chores: list[Chore] = [backend.measure_queues]
    return Wiring(data, limits, backend, RedisQueue(url), counters, preparers, splits(preparers, None), chores=chores)


def add_rq_workers(wiring: Wiring[Backend], url: str) -> None:
    """Send the jobs' chunks through RQ, and work on every host's chunks here."""
    from workers.jobs.rq_pool import RqPool, work_on_chunks

    async def run_child(_: int) -> None:
        async with wiring.children.start(ChunkRole(wiring.data, wiring.limits, url)) as child:
            await child.channel.serve({})

    wiring.chunk_pool = RqPool(url, wiring.own_chunks)
    if wiring.has_children:
        wiring.chores.append(partial(keep_running, wiring.wanted_children, run_child))
    else:
        wiring.chores.append(partial(work_on_chunks, url, wiring.own_chunks))
