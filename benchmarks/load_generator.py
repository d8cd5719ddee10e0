"""HTTP clients in several processes, so that the clients are not what limits a fast server."""

import asyncio
import json
import multiprocessing
import time
from multiprocessing.synchronize import Barrier
from typing import Any, NamedTuple

import aiohttp
import uvloop

_HEADERS = {"Content-Type": "application/json"}
_start_line: Barrier  # in each of the generator's processes


class Exchange(NamedTuple):
    """A request's answer, and its times on a clock that all processes share."""

    status: int
    reply: bytes
    sent: float
    answered: float


class LoadGenerator:
    def __init__(self, processes: int) -> None:
        context = multiprocessing.get_context("spawn")
        self._processes = processes
        self._pool = context.Pool(processes, _keep, (context.Barrier(processes),))

    def post_all(self, url: str, bodies: list[dict[str, Any]], clients: int) -> list[Exchange]:
        """Like `post_all`, with the clients and the bodies shared out among the processes."""
        if clients < self._processes:
            return post_all(url, bodies, clients)
        step = self._processes
        shares = [(url, bodies[first::step], len(range(first, clients, step))) for first in range(step)]
        exchanges: list[Any] = [None] * len(bodies)
        for first, share in enumerate(self._pool.starmap(_post_share, shares, chunksize=1)):
            exchanges[first::step] = share
        return exchanges

    def close(self) -> None:
        self._pool.terminate()


def post_all(url: str, bodies: list[dict[str, Any]], clients: int) -> list[Exchange]:
    """Post each body once, from clients that each wait for their answer. The exchanges are in the bodies' order."""
    return uvloop.run(_post(url, _encode(bodies), clients))


def _keep(start_line: Barrier) -> None:
    global _start_line
    _start_line = start_line


def _post_share(url: str, bodies: list[dict[str, Any]], clients: int) -> list[Exchange]:
    encoded = _encode(bodies)
    _start_line.wait()  # so that all start together, and no process takes two shares
    return uvloop.run(_post(url, encoded, clients))


def _encode(bodies: list[dict[str, Any]]) -> list[bytes]:
    return [json.dumps(body).encode() for body in bodies]


async def _post(url: str, bodies: list[bytes], clients: int) -> list[Exchange]:
    remaining = enumerate(bodies)
    exchanges: list[Any] = [None] * len(bodies)

    async def client(session: aiohttp.ClientSession) -> None:
        for index, body in remaining:
            sent = time.monotonic()
            async with session.post(url, data=body, headers=_HEADERS) as response:
                reply = await response.read()
            exchanges[index] = Exchange(response.status, reply, sent, time.monotonic())

    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
        await asyncio.gather(*(client(session) for _ in range(clients)))
    return exchanges
