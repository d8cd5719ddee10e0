"""Notices of new jobs, which every job worker hears. A job's own lease says which of them runs it."""

import asyncio
from contextlib import suppress

from redis.exceptions import RedisError

from tonle.redis import messages
from tonle.redis.messages import HEARTBEAT

_CHANNEL = "tonle:jobs"


class RedisQueue:
    def __init__(self, url: str) -> None:
        self._redis = messages.connect(url)
        self._subscription = self._redis.pubsub(ignore_subscribe_messages=True)

    async def put(self, ids: list[str]) -> None:
        with suppress(RedisError, TimeoutError):  # the job is on disk, so its upload need not wait for Redis
            async with asyncio.timeout(HEARTBEAT):
                for id in ids:
                    await self._redis.publish(_CHANNEL, id)

    async def get(self) -> str:
        while True:
            try:
                if not self._subscription.subscribed:
                    await self._subscription.subscribe(_CHANNEL)
                if message := await self._subscription.get_message(timeout=HEARTBEAT):
                    return str(message["data"].decode("latin-1"))
            except RedisError:
                await self._subscription.aclose()
                await asyncio.sleep(HEARTBEAT)
