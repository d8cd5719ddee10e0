"""Usage counters in Redis, so that a key's limits hold across API replicas."""

import asyncio
from collections import Counter
from contextlib import suppress
from typing import Any

from redis.exceptions import RedisError

from tonle.errors import Unavailable
from tonle.redis.trouble import explain


class RedisCounters:
    def __init__(self, redis: Any) -> None:
        self._redis = redis
        self._unsent: Counter[tuple[str, int]] = Counter()
        # redis-py has 100 connections, and refuses to wait for one. The rest are left to the backend.
        self._connections = asyncio.Semaphore(32)

    async def add(self, name: str, amount: int, seconds: int, wait: bool) -> int:
        self._unsent[name, seconds] += amount
        if not wait:
            return 0
        try:
            return await self._send(name, seconds)
        except RedisError as error:
            raise Unavailable(f"This key's limits cannot be checked. {explain(error)}") from error

    async def run(self) -> None:
        """Send, every second, what nobody waited for."""
        while True:
            await asyncio.sleep(1)
            with suppress(RedisError):
                for name, seconds in list(self._unsent):
                    await self._send(name, seconds)

    async def _send(self, name: str, seconds: int) -> int:
        key = f"tonle:usage:{name}"
        amount = self._unsent.pop((name, seconds), 0)
        async with self._connections:
            total, _ = await self._redis.pipeline().incrby(key, amount).expire(key, seconds).execute()
        return int(total)
