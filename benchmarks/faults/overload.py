"""Three times the requests that the full-shape stand-in can translate, sent whether or not it keeps up."""

import asyncio
import json
import re
import resource
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle
from typing import NamedTuple

import numpy as np
import uvloop

from benchmarks.faults import Check
from benchmarks.faults.deployments import full_shape_model
from tests.harness.processes import Server
from tests.standin.pairs import pairs
from tonle.settings import MB

KHMER = dict(pairs())
_LENGTH = re.compile(rb"content-length: (\d+)")
_TICK_SECONDS = 0.005  # a judgement. Waking for each request would cost the client more than sending it


class Answer(NamedTuple):
    text: str  # that was sent
    data: bytes  # the head and the body. Empty if the connection failed
    due: float
    ended: float

    @property
    def status(self) -> int:
        return int(self.data[9:12] or 0)

    @property
    def is_fair(self) -> bool:
        if self.status != 200:
            return self.status == 429
        _, _, body = self.data.partition(b"\r\n\r\n")
        return [each["text"] for each in json.loads(body)["translations"]] == [KHMER[self.text]]


class Connection(asyncio.Protocol):
    """Sends one request at a time."""

    def connection_made(self, transport: asyncio.Transport) -> None:
        self._transport = transport
        self._on_answer: Callable[[bytes], None] | None = None

    def send(self, request: bytes, on_answer: Callable[[bytes], None]) -> None:
        self._data = b""
        self._on_answer = on_answer
        self._transport.write(request)

    def data_received(self, data: bytes) -> None:
        self._data += data
        head, blank_line, body = self._data.partition(b"\r\n\r\n")
        if blank_line and len(body) == int(_LENGTH.findall(head)[0]):
            self._end(self._data)

    def connection_lost(self, error: Exception | None) -> None:
        self._end(b"")

    def _end(self, data: bytes) -> None:
        on_answer, self._on_answer = self._on_answer, None
        if on_answer:
            on_answer(data)


class Client:
    """Bare HTTP on callbacks, with answers read only at the end, since it shares the server's cores."""

    def __init__(self, server: Server) -> None:
        self.answers: list[Answer] = []
        self._port = server.http.base_url.port
        self._requests = cycle([(text, _request(text)) for text in KHMER])
        self._idle: list[Connection] = []
        self._connecting: set[asyncio.Task[None]] = set()
        self._unanswered = 0

    def send(self, due: float, then: Callable[[], None] = lambda: None) -> None:
        text, request = next(self._requests)
        self._unanswered += 1

        def on_answer(connection: Connection | None, data: bytes) -> None:
            self._unanswered -= 1
            self.answers.append(Answer(text, data, due, time.perf_counter()))
            if connection and data:
                self._idle.append(connection)
            then()

        async def connect() -> None:
            try:
                _, new = await asyncio.get_running_loop().create_connection(Connection, "127.0.0.1", self._port)
            except OSError:
                on_answer(None, b"")
            else:
                new.send(request, partial(on_answer, new))

        if self._idle:
            connection = self._idle.pop()
            connection.send(request, partial(on_answer, connection))
        else:
            task = asyncio.create_task(connect())
            self._connecting.add(task)
            task.add_done_callback(self._connecting.discard)

    async def in_turn(self, clients: int, seconds: float) -> float:
        """The throughput of clients that each wait for their answer."""
        start = time.perf_counter()

        def send_next() -> None:
            now = time.perf_counter()
            if now < start + seconds:
                self.send(now, send_next)

        for _ in range(clients):
            send_next()
        return await self._throughput(start + seconds / 4, start + seconds)

    async def at_rate(self, rate: float, seconds: float) -> float:
        """The throughput once the queue is full. A request's time counts from when it was due."""
        start = time.perf_counter()
        for due in np.arange(start, start + seconds, 1 / rate).tolist():
            while time.perf_counter() < due:
                await asyncio.sleep(_TICK_SECONDS)
            self.send(due)
        return await self._throughput(start + seconds / 3, start + seconds)

    async def _throughput(self, start: float, end: float) -> float:
        await asyncio.sleep(end - time.perf_counter())
        while self._unanswered:
            await asyncio.sleep(_TICK_SECONDS)
        return sum(start <= each.ended < end and each.status == 200 for each in self.answers) / (end - start)


def _request(text: str) -> bytes:
    body = json.dumps({"text": text, "target": "km", "mode": "greedy", "cache": False}).encode()
    return b"POST /v1/translate HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body)


async def overload(server: Server) -> list[Check]:
    client = Client(server)
    peak = max([await client.in_turn(clients, 10) for clients in (128, 512)])
    flood = asyncio.create_task(client.at_rate(3 * peak, 30))
    await asyncio.sleep(15)
    full = server.peak_memory() / MB
    throughput, end = await flood, server.peak_memory() / MB
    refusals = [each.ended - each.due for each in client.answers if each.status == 429]
    p99 = float(np.percentile(refusals, 99)) if refusals else float("inf")
    wrong = sum(not each.is_fair for each in client.answers)
    return [
        Check(
            "Three times capacity: throughput",
            f"{throughput:.0f} requests/s, {throughput / peak:.0%} of the peak of {peak:.0f}",
            throughput >= 0.9 * peak,
        ),
        Check(
            "Three times capacity: the excess",
            f"{len(refusals)} got 429, p99 {p99 * 1000:.0f} ms; {wrong} other errors or wrong answers",
            p99 < 0.25 and not wrong,
        ),
        Check("Three times capacity: memory", f"{full:.0f} MB halfway, {end:.0f} MB at the end", end < 1.05 * full),
    ]


def checks() -> Iterator[Check]:
    with full_shape_model() as model:
        # The server starts with the limit on open files that most systems give. The client needs more.
        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 1024), most))
        with Server("--model", model) as server:
            resource.setrlimit(resource.RLIMIT_NOFILE, (min(most, 65536), most))
            yield from uvloop.run(overload(server))
