"""A bounded load of translate requests from many clients, each of which waits for its answer."""

import asyncio
import time
from collections.abc import Iterable
from typing import Any, NamedTuple

import aiohttp


class Result(NamedTuple):
    body: dict[str, Any]
    status: int  # 0 if the connection failed
    reply: Any
    started: float
    seconds: float

    @property
    def texts(self) -> list[str]:
        return [translation["text"] for translation in self.reply["translations"]]


async def send(session: aiohttp.ClientSession, url: str, body: dict[str, Any]) -> Result:
    started = time.perf_counter()
    try:
        async with session.post(f"{url}/v1/translate", json=body) as response:
            status, reply = response.status, await response.json(content_type=None)
    except aiohttp.ClientError:
        status, reply = 0, None
    return Result(body, status, reply, started, time.perf_counter() - started)


async def load(url: str, bodies: Iterable[dict[str, Any]], clients: int) -> list[Result]:
    remaining, results = iter(bodies), []

    async def client(session: aiohttp.ClientSession) -> None:
        for body in remaining:
            results.append(await send(session, url, body))
            if results[-1].status != 200:
                await asyncio.sleep(0.1)

    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
        await asyncio.gather(*(client(session) for _ in range(clients)))
    return results


def throughput(results: list[Result]) -> float:
    """Successful requests a second."""
    seconds = max(result.started + result.seconds for result in results) - min(result.started for result in results)
    return sum(result.status == 200 for result in results) / seconds
