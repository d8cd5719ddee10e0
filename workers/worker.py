"""`tonle worker`: loads models, announces them in Redis, and runs a consumer for each."""

import asyncio
import logging
import secrets
import socket
import time
from collections.abc import Callable, Iterable
from contextlib import suppress

from msgspec import Raw, msgpack
from redis.exceptions import RedisError

from tonle.models.backend import Failure
from tonle.redis import messages
from tonle.redis.messages import HEARTBEAT, KEEP, PROTOCOL, WORKERS, Announcement, ServedModel, TokenizerFiles
from tonle.redis.trouble import Trouble
from tonle.tasks import first_of
from workers.batcher import Batcher
from workers.consumer import Consumer
from workers.engine.tuning import free_memory_after_floods
from workers.models.loading import EmbeddedBackend

log = logging.getLogger(__name__)


class Worker:
    def __init__(self, url: str, backend: EmbeddedBackend) -> None:
        self._redis = messages.connect(url)
        self._address = messages.address(url)
        self._trouble = Trouble(url)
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
        self._consumers = [
            Consumer(self._redis, self._name, batcher, self._trouble) for batcher in self._backend.batchers
        ]
        try:
            await first_of(self._consume(stop), self._beat(), self._backend.run(), free_memory_after_floods(self._load))
        finally:
            with suppress(RedisError):
                await self._redis.hdel(WORKERS, self._name)
            await self._redis.aclose()

    def _load(self) -> float:
        return 1 if any(batcher.is_heavy for batcher in self._backend.batchers) else 0

    async def _consume(self, stop: asyncio.Event) -> None:
        async def drain() -> None:
            await stop.wait()
            for consumer in self._consumers:
                consumer.stop()

        await asyncio.gather(drain(), *(consumer.run() for consumer in self._consumers))

    async def _beat(self) -> None:
        was_working = False
        while True:
            try:
                await self._announce()
            except RedisError as error:
                self._trouble.note(error)
                was_working = False
            else:
                is_working = not self._trouble.lasting_refusal
                if is_working and not was_working:
                    log.info("Taking work from Redis at %s", self._address)
                was_working = is_working
            await asyncio.sleep(HEARTBEAT)

    async def _announce(self) -> None:
        now = await messages.redis_time(self._redis)
        for consumer in self._consumers:
            consumer.clock_offset = now - time.time()
        for batcher, consumer in zip(self._backend.batchers, self._consumers, strict=True):
            await consumer.renew()
            await self._keep_tokenizer(batcher)
        self._started = self._started or now
        await self._redis.hset(WORKERS, self._name, msgpack.encode(self._announcement(now)))

    async def _keep_tokenizer(self, batcher: Batcher) -> None:
        """Store it if Redis lacks it, and also at the start, which replaces a damaged one."""
        key = messages.tokenizer_key(batcher.manifest.fingerprint)
        is_stored = await self._redis.expire(key, KEEP)
        if not is_stored or not self._started:
            files = TokenizerFiles(batcher.codec.tokenizer.data, batcher.codec.controls)
            await self._redis.set(key, msgpack.encode(files), ex=KEEP)

    def _announcement(self, now: float) -> Announcement:
        """What to say of this worker. While Redis refuses it other commands, its models are failures."""
        failures = list(self._backend.catalog.failures)
        models = []
        for batcher in self._backend.batchers:
            manifest = batcher.manifest
            placement = batcher.placement
            if refusal := self._trouble.lasting_refusal:
                failures.append(Failure(manifest.name, manifest.pairs, f"Its worker cannot take work. {refusal}"))
            else:
                models.append(
                    ServedModel(
                        manifest, placement.replicas, placement.batch_tokens, placement.device, placement.preparers
                    )
                )
        return Announcement(self._started, now, _encoded(failures), _encoded(models), PROTOCOL)


def _encoded(parts: Iterable[object]) -> list[Raw]:
    return [Raw(msgpack.encode(part)) for part in parts]
