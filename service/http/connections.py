"""Connections: uvicorn's HTTP, with bounds on what a caller can hold before a request begins and after it ends."""

import asyncio
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from tonle.settings import MB

HAS_ARRIVED = "has_arrived"  # set in a request's scope once all of its body has been read from the connection
# Seconds between requests. Longer than clients' and proxies' idle times, so that they are the ones to close.
KEEP_ALIVE = 75
# A read is memory that nothing has counted yet, so reads start small and grow with the body. These are judgements.
_SMALLEST_READ = 8 * 1024
_LARGEST_READ = 256 * 1024  # the size of all of uvloop's own
_BODY_BYTES_A_READ_BYTE = 64
# These are judgements too.
_MOST_HEAD_BYTES = 64 * 1024  # httptools takes no longer URL
_MOST_HEADERS = 200
_MOST_PIPELINED = 64  # requests sent ahead of their answers
_MOST_CONNECTIONS = 10_000  # in one process: ten times the requests that are admitted by default
_SWEEP_SECONDS = 0.5
# While the answers that callers have not read hold more than this, those that are not being read are dropped sooner.
_MOST_UNSENT_BYTES = 64 * MB
_CROWDED_PATIENCE = 3.0  # seconds

_TOO_MANY_REQUESTS = b"HTTP/1.1 429 Too Many Requests\r\n"


class QuickRefusal(NamedTuple):
    answer: bytes  # its own headers, and its body
    pause: float  # seconds until the connection is read again


Refuse = Callable[[bytes, list[tuple[bytes, bytes]]], QuickRefusal | None]  # given a POST's URL and headers


class Connections:
    """A process's connections. One sweep keeps all their deadlines, which spares each request a timer."""

    def __init__(self, patience: float, refuse: Refuse) -> None:
        self.refuse = refuse
        self.patience = patience  # seconds to wait for a request's headers, or for the rest of a refused one
        self.open: set[_Http] = set()
        self.idle: dict[_Http, None] = {}  # those with no request in progress, the longest idle first
        self.buffer = memoryview(bytearray(_LARGEST_READ))  # each read is parsed before the next, so all can share it

    def protocol(self, **arguments: Any) -> asyncio.BaseProtocol:
        """A new connection's protocol. uvicorn calls this in place of its own class."""
        return _SmallReads(_Http(self, **arguments), self.buffer)

    def make_room(self) -> None:
        """Close the longest idle connection if there are too many."""
        if len(self.open) > _MOST_CONNECTIONS:
            next(iter(self.idle)).abort()

    async def sweep(self) -> None:
        """Close the connections that are overdue, until cancelled."""
        while True:
            await asyncio.sleep(_SWEEP_SECONDS)
            now = time.monotonic()
            unsent = sum(connection.transport.get_write_buffer_size() for connection in self.open)
            # Twice as long as for reading, since the kernel's buffer hides a slow reader's progress for a while.
            write_patience = _CROWDED_PATIENCE if unsent > _MOST_UNSENT_BYTES else 2 * self.patience
            for connection in list(self.open):
                if connection.is_overdue(now, write_patience):
                    connection.abort()


class _Http(HttpToolsProtocol):
    def __init__(self, connections: Connections, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._all = connections
        self._since = time.monotonic()  # when it began to wait for what it waits for
        self._between_requests = False
        self._head_bytes = 0
        self._body_bytes = 0
        self._fault = ""
        self._is_refused = False  # whether the request was answered here, and never reached uvicorn
        self._offers_upgrade = False
        self._unsent = 0
        self._last_sent = self._since

    @property
    def read_size(self) -> int:
        return _SMALLEST_READ + self._body_bytes // _BODY_BYTES_A_READ_BYTE

    def is_overdue(self, now: float, write_patience: float) -> bool:
        """Whether the caller has stopped reading its answer, or is late with its next request."""
        unsent = self.transport.get_write_buffer_size()
        if unsent:
            if unsent != self._unsent:
                self._last_sent = now
            self._unsent = unsent
            return now - self._last_sent > write_patience
        self._unsent = 0
        if self not in self._all.idle:
            return False
        return now - self._since > (KEEP_ALIVE if self._between_requests else self._all.patience)

    def abort(self) -> None:
        self._forget()
        self.transport.abort()

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._all.open.add(self)
        self._all.idle[self] = None
        self._all.make_room()

    def connection_lost(self, exc: Exception | None) -> None:
        self._forget()
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._head_bytes += len(data)  # until the parser finds a body in them, or the end of the headers
        self._unset_keepalive_if_required()
        self._parse(data)
        if self.transport.is_closing():
            return
        if self._head_bytes > _MOST_HEAD_BYTES or len(self.headers or ()) > _MOST_HEADERS:
            self._refuse_head()

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._between_requests = False
        self._since = time.monotonic()

    def on_headers_complete(self) -> None:
        self._offers_upgrade = self.parser.should_upgrade() and self.parser.get_method() != b"CONNECT"
        if self._offers_upgrade:
            return
        if len(self.pipeline) >= _MOST_PIPELINED:
            self._fault = f"Over {_MOST_PIPELINED} requests were sent ahead of their answers. Send fewer at once."
            raise ValueError(self._fault)  # which stops the parser
        self._head_bytes = 0
        self._all.idle.pop(self, None)
        refusal = self._all.refuse(self.url, self.headers) if self._can_answer_at_once() else None
        self._is_refused = refusal is not None
        if refusal:
            self._answer_at_once(refusal)
        else:
            super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        self._body_bytes += len(body)
        if self._is_refused:
            return
        super().on_body(body)
        if len(self.cycle.body) >= _SMALLEST_READ:
            self.flow.pause_reading()

    def on_message_complete(self) -> None:
        if self._offers_upgrade:
            return
        if not self._is_refused:
            super().on_message_complete()
            self.scope[HAS_ARRIVED] = True  # type: ignore[literal-required]
        self._body_bytes = 0
        self._between_requests = True

    def on_response_complete(self) -> None:
        if self.cycle.response_complete and self in self._all.open:  # otherwise a pipelined request is next
            self.cycle.body = bytearray()  # what a refused request did not read
            self._all.idle[self] = None
            self._since = time.monotonic()
        super().on_response_complete()

    def send_400_response(self, msg: str) -> None:
        super().send_400_response(self._fault or msg)

    def _parse(self, data: bytes) -> None:
        """Parse as uvicorn does, except that it loses the body of a request which offers HTTP/2, as Java's do."""
        while True:
            try:
                return self.parser.feed_data(data)
            except httptools.HttpParserError:
                return self.send_400_response("The request is not valid HTTP.")
            except httptools.HttpParserUpgrade as upgrade:
                if not self._offers_upgrade:
                    return None
                end_of_head = upgrade.args[0]
                data = self._head_without_upgrade() + data[end_of_head:]
                self.parser = httptools.HttpRequestParser(self)

    def _head_without_upgrade(self) -> bytes:
        first_line = b"%b %b HTTP/%b" % (self.parser.get_method(), self.url, self.parser.get_http_version().encode())
        headers = [b"%b: %b" % (name, value) for name, value in self.headers if name != b"upgrade"]
        return b"\r\n".join([first_line, *headers, b"", b""])

    def _can_answer_at_once(self) -> bool:
        """Whether this is a POST on a connection that stays open, and on which no earlier answer is due."""
        if self.expect_100_continue or self.flow.write_paused or (self.cycle and not self.cycle.response_complete):
            return False
        parser = self.parser
        return parser.get_method() == b"POST" and parser.get_http_version() == "1.1" and parser.should_keep_alive()

    def _answer_at_once(self, refusal: QuickRefusal) -> None:
        usual_headers = [b"%b: %b\r\n" % header for header in self.server_state.default_headers]
        self.transport.write(b"".join([_TOO_MANY_REQUESTS, *usual_headers, refusal.answer]))
        self._all.idle[self] = None
        if refusal.pause:
            self.flow.pause_reading()
            self.loop.call_later(refusal.pause, self._resume)

    def _resume(self) -> None:
        if not self.transport.is_closing():
            self.flow.resume_reading()

    def _refuse_head(self) -> None:
        self.send_400_response(
            f"The URL and the headers are over the limit of {_MOST_HEAD_BYTES} bytes or {_MOST_HEADERS} headers. "
            "Send text in the body."
        )

    def _forget(self) -> None:
        self._all.open.discard(self)
        self._all.idle.pop(self, None)


class _SmallReads(asyncio.BufferedProtocol):
    """Feeds a protocol from a buffer of our own size. uvloop allows that only to a class that is not a Protocol."""

    def __init__(self, http: _Http, buffer: memoryview) -> None:
        self._http = http
        self._buffer = buffer

    def get_buffer(self, sizehint: int) -> memoryview:
        return self._buffer[: self._http.read_size]

    def buffer_updated(self, nbytes: int) -> None:
        self._http.data_received(bytes(self._buffer[:nbytes]))

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        self._http.connection_made(transport)

    def connection_lost(self, exc: Exception | None) -> None:
        self._http.connection_lost(exc)

    def pause_writing(self) -> None:
        self._http.pause_writing()

    def resume_writing(self) -> None:
        self._http.resume_writing()
