"""Passes a job's sandbox on to the same key's next small shard.

Starting one took 0.47 s of CPU time for Parquet, which was half of what the model took for 50 sentences.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field

from tonle.documents.formats import format_of
from tonle.documents.sandbox.parent import Sandbox, open_sandbox
from tonle.settings import MB
from tonle.storage.jobs.job import Job

# These are judgements.
_SMALL_BYTES = 4 * MB  # a larger shard takes far longer than the start, and may leave the child large
_IDLE_SECONDS = 2.0  # time for a client to fetch a result, and to upload its next shard
_MOST_JOBS = 100  # in one child, which bounds what a leak could add up to


@dataclass(eq=False)
class _Child:
    sandbox: Sandbox
    owner: str  # no other key's file may meet what one has left in the child
    stack: AsyncExitStack
    jobs: int = 0
    is_taken: asyncio.Event = field(default_factory=asyncio.Event)


class Sandboxes:
    def __init__(self) -> None:
        self._idle: list[_Child] = []
        self._waits: set[asyncio.Task[None]] = set()

    @asynccontextmanager
    async def open(self, job: Job) -> AsyncIterator[Sandbox]:
        """A child for one attempt. It is stopped afterwards, unless it has finished a small shard."""
        is_small_shard = await asyncio.to_thread(_is_small_shard, job)
        child = self._take(job.record.owner) if is_small_shard else None
        if not child:
            stack = AsyncExitStack()
            child = _Child(await stack.enter_async_context(open_sandbox()), job.record.owner, stack)
        child.jobs += 1
        try:
            yield child.sandbox
        except BaseException:
            await child.stack.aclose()
            raise
        if is_small_shard and child.sandbox.awaits_file and child.jobs < _MOST_JOBS:
            self._keep(child)
        else:
            await child.stack.aclose()

    def _take(self, owner: str) -> _Child | None:
        child = next((child for child in self._idle if child.owner == owner and child.sandbox.awaits_file), None)
        if child:
            self._idle.remove(child)
            child.is_taken.set()
        return child

    def _keep(self, child: _Child) -> None:
        is_taken = child.is_taken = asyncio.Event()

        async def stop_unless_taken() -> None:
            try:
                with suppress(TimeoutError):
                    await asyncio.wait_for(is_taken.wait(), _IDLE_SECONDS)
            finally:
                if not is_taken.is_set():
                    self._idle.remove(child)
                    await child.stack.aclose()

        self._idle.append(child)
        wait = asyncio.create_task(stop_unless_taken())
        self._waits.add(wait)  # the loop keeps only a weak reference
        wait.add_done_callback(self._waits.discard)


def _is_small_shard(job: Job) -> bool:
    kind = format_of(job.record.filename)
    return bool(kind and kind.is_shard) and job.upload.stat().st_size <= _SMALL_BYTES
