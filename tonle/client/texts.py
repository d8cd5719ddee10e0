"""Any number of texts, as a few requests at a time that keep a server busy."""

import time
from collections import deque
from collections.abc import Callable, Coroutine, Iterator
from typing import Any, Generic, Protocol, TypeVar

import msgspec

from tonle.client.connection import Connection, as_json
from tonle.client.results import Translation
from tonle.errors import TimedOut, TooLarge

# A request's size is its characters, and some more for each text. These are judgements, within a server's defaults.
_TEXT_SIZE = 30
_FIRST_SIZE = 40_000  # 250 news sentences
_SMALLEST_SIZE = 2_000
_LARGEST_SIZE = 300_000  # under 1 MB in Khmer
_MOST_TEXTS = 2_000
_REQUESTS_AT_ONCE = 4
# Requests grow while they are answered sooner than the first, and shrink if they take longer than the second.
_QUICK_SECONDS = 4
_SLOW_SECONDS = 30


class _Reply(msgspec.Struct):
    translations: list[Translation]


class _Running(Protocol):
    """A future of asyncio's, or of a thread's."""

    def done(self) -> bool: ...

    def cancel(self) -> bool: ...


Running = TypeVar("Running", bound=_Running)


class TextStream(Generic[Running]):
    """Takes texts one by one. Its caller waits for the requests that it hands back, each in its own way."""

    def __init__(
        self,
        connection: Connection,
        options: dict[str, Any],
        start: Callable[[Coroutine[Any, Any, list[Translation]]], Running],
    ) -> None:
        self._connection = connection
        self._options = options
        self._start = start
        self._requests: deque[Running] = deque()
        self._texts: list[str] = []
        self._size = 0
        self._wanted_size = _FIRST_SIZE
        self._count = 0

    def add(self, text: str) -> Iterator[Running]:
        """Add a text, and give the requests to wait for before the next."""
        if not isinstance(text, str):
            raise TypeError(f"Text number {self._count} is {type(text).__name__}, not str. Leave it out.")
        self._count += 1
        self._texts.append(text)
        self._size += len(text) + _TEXT_SIZE
        if self._size >= self._wanted_size or len(self._texts) >= _MOST_TEXTS:
            self._send()
        while self._requests and (len(self._requests) >= _REQUESTS_AT_ONCE or self._requests[0].done()):
            yield self._requests[0]
            self._requests.popleft()

    def finish(self) -> Iterator[Running]:
        """Send the last texts, and give the remaining requests."""
        if self._texts:
            self._send()
        while self._requests:
            yield self._requests[0]
            self._requests.popleft()

    def cancel(self) -> None:
        """Hang up on what has been sent, so that the server stops work on it."""
        for request in self._requests:
            request.cancel()

    def _send(self) -> None:
        self._requests.append(self._start(self._translate(self._texts, self._size)))
        self._texts = []
        self._size = 0

    async def _translate(self, texts: list[str], size: int) -> list[Translation]:
        """Translate some texts, in halves if they are too much for this server."""
        started = time.monotonic()
        try:
            translations = await self._request(texts)
        except (TooLarge, TimedOut):
            if len(texts) == 1:
                raise
            self._wanted_size = max(size // 2, _SMALLEST_SIZE)
            half = len(texts) // 2
            return await self._translate(texts[:half], size // 2) + await self._translate(texts[half:], size // 2)
        seconds = time.monotonic() - started
        if seconds < _QUICK_SECONDS and size >= self._wanted_size:
            self._wanted_size = min(2 * self._wanted_size, _LARGEST_SIZE)
        elif seconds > _SLOW_SECONDS:
            self._wanted_size = max(size // 2, _SMALLEST_SIZE)
        return translations

    async def _request(self, texts: list[str]) -> list[Translation]:
        body = as_json(self._options | {"text": texts})
        reply = await self._connection.call("POST", "translate", _Reply, content=body)
        return reply.translations
