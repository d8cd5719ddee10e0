"""`tonle worker`: loads models, announces them in Redis, and runs a consumer for each."""

import asyncio
import logging
import secrets
import socket
import time
from collections.abc import Callable
from contextlib import suppress

from msgspec import msgpack
from redis.exceptions import RedisError

from tonle.redis import messages
from tonle.redis.messages import HEARTBEAT, KEEP, WORKERS, Announcement, ServedModel, TokenizerFiles
from tonle.tasks import first_of
from workers.consumer import Consumer
from workers.models.loading import EmbeddedBackend

log = logging.getLogger(__name__)


class Worker:
    def __init__(self, url: str, backend: EmbeddedBackend) -> None:
        self._redis = messages.connect(url)
        self._address = messages.address(url)
        self._backend = backend
        self._name = f"{socket.gethostname()}-{secrets.token_hex(4)}"
        self._consumers: list[Consumer] = []
        self._started = 0.0

    async def run(self, stop: asyncio.Event, loaded: Callable[[], None]) -> None:
        """Work until `stop` is set, and then finish what is held. `loaded` is called once the models are."""
        await first_of(self._backend.load(), stop.wait())
        if stop.is_set():
            return
        loaded()
        self._consumers = [Consumer(self._redis, self._name, batcher) for batcher in self._backend.batchers]
        try:
            await first_of(self._consume(stop), self._beat(), self._backend.run())
        finally:
            with suppress(RedisError):
                await self._redis.hdel(WORKERS, self._name)
            await self._redis.aclose()

    async def _consume(self, stop: asyncio.Event) -> None:
        async def drain() -> None:
            await stop.wait()
            for consumer in self._consumers:
                consumer.stop()

        await asyncio.gather(drain(), *(consumer.run() for consumer in self._consumers))

    async def _beat(self) -> None:
        reachable = None  # not known yet
        while True:
            try:
                await self._announce()
                if not reachable:
                    log.info("Taking work from Redis at %s", self._address)
                reachable = True
            except RedisError as error:
                if reachable is not False:
                    log.error("Cannot reach Redis at %s: %s Trying again.", self._address, error)
                reachable = False
            await asyncio.sleep(HEARTBEAT)

    async def _announce(self) -> None:
        now = await messages.redis_time(self._redis)
        self._started = self._started or now
        for consumer in self._consumers:
            consumer.clock_offset = now - time.time()
        models = []
        for batcher, consumer in zip(self._backend.batchers, self._consumers, strict=True):
            await consumer.renew()
            key = messages.tokenizer_key(batcher.manifest.fingerprint)
            is_stored = await self._redis.expire(key, KEEP)
            if not is_stored:
                files = TokenizerFiles(batcher.codec.tokenizer.data, batcher.codec.controls)
                await self._redis.set(key, msgpack.encode(files), ex=KEEP)
            placement = batcher.placement
            models.append(
                ServedModel(
                    batcher.manifest, placement.replicas, placement.batch_tokens, placement.device, placement.preparers
                )
            )
        announcement = Announcement(self._started, now, self._backend.catalog.failures, models)
        await self._redis.hset(WORKERS, self._name, msgpack.encode(announcement))
