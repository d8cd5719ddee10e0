"""Three times the requests that the full-shape stand-in can translate, sent whether or not it keeps up."""

import asyncio
import json
import re
import resource
import time
from collections.abc import Iterator
from itertools import cycle

import numpy as np
import uvloop

from benchmarks.faults import Check
from benchmarks.faults.deployments import full_shape_model
from tests.harness.load import Result
from tests.harness.processes import Server
from tests.standin.pairs import pairs
from tonle.settings import MB

KHMER = dict(pairs())


class Client:
    """Bare HTTP, since a client library would take the server's cores at this rate."""

    def __init__(self, server: Server) -> None:
        self.results: list[Result] = []
        self._port, self._texts = server.http.base_url.port, cycle(KHMER)
        self._idle: list[tuple[asyncio.StreamReader, asyncio.StreamWriter]] = []

    async def send(self, due: float) -> None:
        body = {"text": next(self._texts), "target": "km", "mode": "greedy", "cache": False}
        data = json.dumps(body).encode()
        try:
            reader, writer = self._idle.pop() if self._idle else await asyncio.open_connection("127.0.0.1", self._port)
            writer.write(
                b"POST /v1/translate HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%b" % (len(data), data)
            )
            head = await reader.readuntil(b"\r\n\r\n")
            reply = await reader.readexactly(int(re.findall(rb"content-length: (\d+)", head)[0]))
            self._idle.append((reader, writer))
            self.results.append(Result(body, int(head[9:12]), json.loads(reply), due, time.perf_counter() - due))
        except (OSError, EOFError):
            self.results.append(Result(body, 0, None, due, time.perf_counter() - due))

    async def in_turn(self, clients: int, seconds: float) -> float:
        """The throughput of clients that each wait for their answer."""
        start = time.perf_counter()

        async def client() -> None:
            while (now := time.perf_counter()) < start + seconds:
                await self.send(now)

        await asyncio.gather(*(client() for _ in range(clients)))
        return self._throughput(start + seconds / 4, start + seconds)

    async def at_rate(self, rate: float, seconds: float) -> float:
        """The throughput once the queue is full. A request's time counts from when it was due."""
        start = time.perf_counter()
        async with asyncio.TaskGroup() as group:
            for due in np.arange(start, start + seconds, 1 / rate):
                await asyncio.sleep(due - time.perf_counter())
                group.create_task(self.send(due))
        return self._throughput(start + seconds / 3, start + seconds)

    def _throughput(self, start: float, end: float) -> float:
        ends = [each.started + each.seconds for each in self.results if each.status == 200]
        return sum(start <= moment < end for moment in ends) / (end - start)


async def overload(server: Server) -> list[Check]:
    client = Client(server)
    peak = max([await client.in_turn(clients, 10) for clients in (128, 512)])
    flood = asyncio.create_task(client.at_rate(3 * peak, 30))
    await asyncio.sleep(15)
    full = server.peak_memory() / MB
    throughput, end = await flood, server.peak_memory() / MB
    refusals = [each.seconds for each in client.results if each.status == 429]
    p99 = float(np.percentile(refusals, 99)) if refusals else float("inf")
    wrong = sum(
        each.texts != [KHMER[each.body["text"]]] if each.status == 200 else each.status != 429
        for each in client.results
    )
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
