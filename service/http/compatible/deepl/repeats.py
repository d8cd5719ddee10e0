"""DeepL's clients give up after ten seconds and send again. Equal requests share one piece of work and its reply."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from functools import partial
from typing import Any

_ENTRY_BYTES = 512


@dataclass
class _Work:
    task: asyncio.Task[bytes]
    callers: int = 0
    abandonment: asyncio.TimerHandle | None = None


class Repeats:
    """Work waits `seconds` for a caller to come back, and a reply is kept as long. Errors are not kept."""

    def __init__(self, most_bytes: int, seconds: float = 30) -> None:
        self._room, self._seconds = most_bytes, seconds
        self._running: dict[bytes, _Work] = {}
        self._replies: OrderedDict[bytes, tuple[float, bytes]] = OrderedDict()

    def join(self, key: bytes, start: Callable[[], Coroutine[Any, Any, bytes]]) -> asyncio.Future[bytes]:
        """The reply, for one caller, who cancels it on leaving. It holds nothing of a repeated request."""
        self._prune()
        if key in self._replies:
            reply = asyncio.get_running_loop().create_future()
            reply.set_result(self._replies[key][1])
            return reply
        if key not in self._running:
            self._running[key] = _Work(asyncio.create_task(start()))
            self._running[key].task.add_done_callback(partial(self._finish, key))
        work = self._running[key]
        work.callers += 1
        if work.abandonment:
            work.abandonment.cancel()
        reply = asyncio.shield(work.task)
        reply.add_done_callback(lambda _: self._leave(key, work))
        return reply

    def _leave(self, key: bytes, work: _Work) -> None:
        work.callers -= 1
        if not work.callers and not work.task.done():
            work.abandonment = asyncio.get_running_loop().call_later(self._seconds, self._abandon, key)

    def _abandon(self, key: bytes) -> None:
        self._running.pop(key).task.cancel()

    def _finish(self, key: bytes, task: asyncio.Task[bytes]) -> None:
        succeeded = not task.cancelled() and not task.exception()
        if not (work := self._running.get(key)) or work.task is not task:
            return  # it was abandoned
        del self._running[key]
        if work.abandonment:
            work.abandonment.cancel()
        if succeeded:
            self._replies[key] = (time.monotonic() + self._seconds, task.result())
            self._room -= len(task.result()) + _ENTRY_BYTES
            self._prune()

    def _prune(self) -> None:
        while self._replies and (self._room < 0 or next(iter(self._replies.values()))[0] < time.monotonic()):
            self._room += len(self._replies.popitem(last=False)[1][1]) + _ENTRY_BYTES
