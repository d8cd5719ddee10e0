"""DeepL's clients give up after ten seconds and send again. Equal requests share their work and its reply."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Protocol

from cachetools import TTLCache

# A judgement: what a kept reply's key and bookkeeping weigh, so that many tiny replies are bounded too.
_ENTRY_BYTES = 512
# A judgement: three times as long as a client waits.
_KEEP_SECONDS = 30
# Work waits for its caller twice as long as it has run, and at least a second. A judgement: a client that timed out
# pauses for less than that, and a caller that left at once has not timed out.
_WAIT_FACTOR = 2
_SHORTEST_WAIT = 1.0


class RepeatHandling(Protocol):
    def join(self, key: bytes, start: Callable[[], Coroutine[Any, Any, bytes]]) -> asyncio.Future[bytes]:
        """The reply for one caller, who cancels it on leaving. `start` is called only if the key is new."""


@dataclass
class _SharedWork:
    task: asyncio.Task[bytes]
    started: float = field(default_factory=time.monotonic)
    callers: int = 0
    abandonment: asyncio.TimerHandle | None = None  # cancels the task, unless a caller comes back


class Repeats:
    """Running work and recent replies, by request.

    Work waits up to `seconds` for a caller to come back, and a reply is kept that long. Errors are not kept.
    """

    def __init__(self, most_bytes: int, seconds: float = _KEEP_SECONDS) -> None:
        self._seconds = seconds
        self._running: dict[bytes, _SharedWork] = {}
        self._replies: TTLCache[bytes, bytes] = TTLCache(most_bytes, seconds, getsizeof=_weight)

    def join(self, key: bytes, start: Callable[[], Coroutine[Any, Any, bytes]]) -> asyncio.Future[bytes]:
        self._replies.expire()
        kept = self._replies.get(key)
        if kept is not None:
            reply = asyncio.get_running_loop().create_future()
            reply.set_result(kept)
            return reply
        if key not in self._running:
            task = asyncio.create_task(start())
            task.add_done_callback(partial(self._finish, key))
            self._running[key] = _SharedWork(task)
        work = self._running[key]
        work.callers += 1
        if work.abandonment:
            work.abandonment.cancel()
        reply = asyncio.shield(work.task)
        reply.add_done_callback(lambda _: self._leave(key, work))
        return reply

    def _leave(self, key: bytes, work: _SharedWork) -> None:
        work.callers -= 1
        if not work.callers and not work.task.done():
            wait = max(_WAIT_FACTOR * (time.monotonic() - work.started), _SHORTEST_WAIT)
            work.abandonment = asyncio.get_running_loop().call_later(min(wait, self._seconds), self._abandon, key)

    def _abandon(self, key: bytes) -> None:
        self._running.pop(key).task.cancel()

    def _finish(self, key: bytes, task: asyncio.Task[bytes]) -> None:
        # Asked first, or asyncio would log an abandoned task's error as never retrieved.
        succeeded = not task.cancelled() and not task.exception()
        work = self._running.get(key)
        if not work or work.task is not task:
            return  # it was abandoned
        del self._running[key]
        if work.abandonment:
            work.abandonment.cancel()
        if succeeded and _weight(task.result()) <= self._replies.maxsize:
            self._replies[key] = task.result()


def _weight(reply: bytes) -> int:
    return len(reply) + _ENTRY_BYTES
