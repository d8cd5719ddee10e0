"""Calls between a process and its child, in both directions, over a socket that only the two have.

A call is a tagged Struct, whose type chooses its handler. All that is sent in one turn of the event loop goes in one
write, so that a busy process pays little for each call.
"""

import asyncio
import itertools
import logging
import socket
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial, reduce
from operator import or_
from typing import Any, Generic, TypeVar

from msgspec import DecodeError, Raw, Struct, msgpack

from tonle import errors
from tonle.errors import Busy, TonleError, Unavailable

log = logging.getLogger(__name__)
T = TypeVar("T")

# A handler returns its result, or a future or coroutine of it. A future costs less, as it needs no task.
Handlers = Mapping[type, Callable[[Any], Any]]

# A child that replaces a dead one runs whatever is installed by then.
UPGRADED = "Tonle was upgraded while this server ran, and its processes no longer understand each other. Restart it."

_LENGTH_BYTES = 4
_NO_REPLY = 0  # the number of a call for which nobody waits


class Call(Struct, tag=True, array_like=True):
    """The base of what can be asked of the other process."""


class PeerError(Exception):
    """The other process has ended, or has failed in a way that users are not told about."""


class _Request(Struct, Generic[T], tag=0, array_like=True, gc=False):
    number: int
    call: T


class _Reply(Struct, Generic[T], tag=1, array_like=True, gc=False):
    number: int
    result: T


class _Refusal(Struct, tag=2, array_like=True):
    number: int
    kind: str  # the error's class
    message: str
    retry_after: int = 1


class _Cancellation(Struct, tag=3, array_like=True):
    number: int


class Channel:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer
        self._loop = asyncio.get_running_loop()
        self._numbers = itertools.count(_NO_REPLY + 1)
        self._awaited: dict[int, tuple[asyncio.Future[Any], Any]] = {}  # our calls, with the types of their results
        self._handling: dict[int, asyncio.Future[Any]] = {}  # the other side's
        self._outbox: list[object] = []
        self._closed = False

    @classmethod
    async def open(cls, end: socket.socket) -> "Channel":
        return cls(*await asyncio.open_unix_connection(sock=end))

    def call(self, call: Call, result_type: type[T] | None = None) -> asyncio.Future[T]:
        """Have the other process handle a call. Cancelling the future cancels the handling."""
        future: asyncio.Future[T] = self._loop.create_future()
        if self._closed:
            future.set_exception(PeerError("the other process has ended"))
            return future
        number = next(self._numbers)
        self._awaited[number] = (future, result_type)
        future.add_done_callback(partial(self._cancel_if_unanswered, number))
        self._send(_Request(number, call))
        return future

    def notify(self, call: Call) -> None:
        """Send a call, and wait for no reply."""
        self._send(_Request(_NO_REPLY, call))

    async def serve(self, handlers: Handlers) -> None:
        """Handle the other process's calls and replies, until it ends. Its unfinished calls are then cancelled."""
        calls = reduce(or_, handlers) if handlers else Call
        kinds = _Request[calls] | _Reply[Raw] | _Refusal | _Cancellation  # type: ignore[valid-type]
        decoder = msgpack.Decoder(list[kinds])
        try:
            with suppress(asyncio.IncompleteReadError, ConnectionError):
                while True:
                    length = int.from_bytes(await self._reader.readexactly(_LENGTH_BYTES))
                    data = await self._reader.readexactly(length)
                    try:
                        messages = decoder.decode(data)
                    except DecodeError:
                        messages = self._refuse_unknown_calls(data, kinds)
                    for message in messages:
                        if isinstance(message, _Request):
                            self._handle(message.number, handlers[type(message.call)], message.call)
                        elif isinstance(message, _Cancellation):
                            self._cancel(message.number)
                        else:
                            self._deliver(message)
        finally:
            self.close()

    def close(self) -> None:
        self._closed = True
        self._writer.close()
        for handling in self._handling.values():
            handling.cancel()
        for future, _ in self._awaited.values():
            if not future.done():
                future.set_exception(PeerError("the other process has ended"))

    def _refuse_unknown_calls(self, data: bytes, kinds: Any) -> list[Any]:
        """Refuse the calls that cannot be read, and give the other messages."""
        log.error(UPGRADED)
        messages = []
        for part in msgpack.decode(data, type=list[Raw]):
            try:
                messages.append(msgpack.decode(part, type=kinds))
            except DecodeError:
                self._refuse(msgpack.decode(part, type=_Request[Raw]).number, Unavailable(UPGRADED))
        return messages

    def _handle(self, number: int, handler: Callable[[Any], Any], call: Call) -> None:
        try:
            result = handler(call)
        except Exception as error:
            self._refuse(number, error)
            return
        if isinstance(result, asyncio.Future) or asyncio.iscoroutine(result):
            handling = self._handling[number] = asyncio.ensure_future(result)
            handling.add_done_callback(partial(self._reply, number))
        elif number != _NO_REPLY:
            self._send(_Reply(number, result))

    def _reply(self, number: int, handling: asyncio.Future[Any]) -> None:
        was_wanted = self._handling.pop(number, None)
        if handling.cancelled():
            if was_wanted:
                self._send(_Refusal(number, PeerError.__name__, "the call was cancelled"))
        elif error := handling.exception():
            self._refuse(number, error)
        else:
            self._send(_Reply(number, handling.result()))

    def _refuse(self, number: int, error: BaseException) -> None:
        if isinstance(error, TonleError):
            kind = next(each for each in type(error).__mro__ if each.__module__ == errors.__name__)
            self._send(_Refusal(number, kind.__name__, str(error), getattr(error, "retry_after", 1)))
            return
        if not isinstance(error, PeerError):
            log.error("A call from another process failed", exc_info=error)
        # Only the type: the message may quote the user's text.
        self._send(_Refusal(number, PeerError.__name__, f"another process failed with {type(error).__name__}"))

    def _cancel(self, number: int) -> None:
        if handling := self._handling.pop(number, None):
            handling.cancel()

    def _deliver(self, message: _Reply[Raw] | _Refusal) -> None:
        future, result_type = self._awaited.pop(message.number, (None, None))
        if future is None or future.done():
            return  # its caller has gone
        if isinstance(message, _Refusal):
            future.set_exception(_error_of(message))
            return
        try:
            future.set_result(msgpack.decode(message.result, type=result_type))
        except DecodeError:
            future.set_exception(Unavailable(UPGRADED))

    def _cancel_if_unanswered(self, number: int, _: object) -> None:
        if self._awaited.pop(number, None):
            self._send(_Cancellation(number))

    def _send(self, message: object) -> None:
        if not self._outbox:
            self._loop.call_soon(self._flush)
        self._outbox.append(message)

    def _flush(self) -> None:
        messages, self._outbox = self._outbox, []
        if not self._writer.is_closing():
            data = msgpack.encode(messages)
            self._writer.write(len(data).to_bytes(_LENGTH_BYTES) + data)


def _error_of(refusal: _Refusal) -> Exception:
    kind: type[Exception] = getattr(errors, refusal.kind, PeerError)
    return kind(refusal.message, refusal.retry_after) if issubclass(kind, Busy) else kind(refusal.message)
