"""Puts together what a command runs on: a data folder, and a backend with its job queue and counters."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Generic, TypeVar

from tonle.models.backend import Backend
from tonle.settings import DocumentLimits, Hardware
from tonle.storage.data_folder import open_data_folder
from tonle.storage.jobs.queues import JobQueue, LocalQueue, sweep
from tonle.storage.jobs.store import JobStore
from tonle.storage.keys import Keys
from tonle.storage.usage import LocalCounters, Usage
from tonle.tasks import first_of
from workers.jobs.runner import JobRunner

if TYPE_CHECKING:
    from workers.models.loading import EmbeddedBackend

AnyBackend = TypeVar("AnyBackend", bound=Backend, covariant=True)


@dataclass(frozen=True)
class Wiring(Generic[AnyBackend]):
    data: Path
    store: JobStore
    keys: Keys
    backend: AnyBackend
    queue: JobQueue
    usage: Usage
    chores: Sequence[Callable[[], Awaitable[None]]] = ()  # the backend's own background work

    def job_runner(self) -> JobRunner:
        return JobRunner(self.store, self.backend.catalog, self.keys, self.usage)

    async def run(self, take_jobs: bool) -> None:
        """Do the background work, until cancelled. The backend is run apart, since it must outlast this."""
        work = [sweep(self.store, self.queue), *(chore() for chore in self.chores)]
        if take_jobs:
            work.append(self.job_runner().run(self.queue))
        await first_of(*work)


def embedded(
    data: Path, limits: DocumentLimits, models: Sequence[str], hardware: Hardware
) -> "Wiring[EmbeddedBackend]":
    """Everything in this process."""
    from workers.models.loading import EmbeddedBackend  # imports CTranslate2, which the Redis side does without

    data = open_data_folder(data)
    backend = EmbeddedBackend(models, hardware)
    return Wiring(data, JobStore(data, limits), Keys(data), backend, LocalQueue(), Usage(LocalCounters()))


def through_redis(data: Path, limits: DocumentLimits, url: str, lifetime: float) -> Wiring[Backend]:
    """The models are in workers. `lifetime` is the seconds after which nobody waits for a segment."""
    from tonle.redis.backend import RedisBackend  # slow to import, and the embedded side does without
    from tonle.redis.counters import RedisCounters
    from tonle.redis.job_queue import RedisQueue

    data = open_data_folder(data)
    backend = RedisBackend(url, lifetime)
    counters = RedisCounters(backend.redis)
    return Wiring(data, JobStore(data, limits), Keys(data), backend, RedisQueue(url), Usage(counters), [counters.run])
