"""The queue of job ids, in this process or in RQ. The sweep and leases make up for lost or repeated ones."""

import asyncio
import logging
from typing import Protocol, get_args

from tonle import metrics
from tonle.storage.jobs.records import Status
from tonle.storage.jobs.store import JobStore

log = logging.getLogger(__name__)
SWEEP = 2.0  # seconds. A judgement: well under a lease, so that it adds little to a takeover


class JobQueue(Protocol):
    async def put(self, ids: list[str]) -> None: ...

    async def get(self) -> str: ...


class LocalQueue:
    def __init__(self) -> None:
        self._queue: asyncio.Queue[str] = asyncio.Queue()
        self._waiting: set[str] = set()

    async def put(self, ids: list[str]) -> None:
        for id in ids:
            if id not in self._waiting:
                self._waiting.add(id)
                self._queue.put_nowait(id)

    async def get(self) -> str:
        id = await self._queue.get()
        self._waiting.remove(id)
        return id


async def sweep(store: JobStore, queue: JobQueue) -> None:
    """Keep queueing the jobs that need an attempt. This is the one way back after a crash, or the loss of Redis."""
    while True:
        try:
            await queue.put(await asyncio.to_thread(store.sweep))
            for state in (*get_args(Status), "damaged"):
                metrics.jobs.labels(state).set(store.states[state])
        except OSError as error:
            log.error("Cannot sweep the data folder: %s", error)
        await asyncio.sleep(SWEEP)
