"""How those who run jobs hear of a new one at once. A notice may be lost or repeated, since the sweep finds any job."""

import asyncio
from typing import Protocol


class JobQueue(Protocol):
    async def put(self, ids: list[str]) -> None: ...

    async def get(self) -> str: ...


class LocalQueue:
    def __init__(self) -> None:
        self._queue: asyncio.Queue[str] = asyncio.Queue()

    async def put(self, ids: list[str]) -> None:
        for id in ids:
            self._queue.put_nowait(id)

    async def get(self) -> str:
        return await self._queue.get()
