"""Feeds one model's batcher from its Redis streams, and sends back the answers."""

import asyncio
import logging
import time
from collections import defaultdict
from contextlib import suppress
from functools import partial
from math import ceil
from typing import Any

from msgspec import DecodeError, msgpack
from redis.exceptions import RedisError, ResponseError

from tonle.models.backend import ModelOutput, estimate_tokens
from tonle.redis.messages import (
    FIELD,
    GROUP,
    HEARTBEAT,
    KEEP,
    SILENCE,
    Answer,
    StreamEntry,
    answers_key,
    entry_time,
    stream_key,
)
from workers.batcher import BULK_TURN, Batcher

log = logging.getLogger(__name__)

_MOST_DELIVERIES = 2
_Claim = tuple[str, bytes]  # a stream and an entry's id


class Consumer:
    def __init__(self, redis: Any, name: str, batcher: Batcher) -> None:
        self.clock_offset = 0.0  # Redis's time less this host's
        self._redis, self._name, self._batcher = redis, name, batcher
        self._streams = [stream_key(batcher.manifest.fingerprint, bulk) for bulk in (False, True)]
        self._counts = dict.fromkeys(self._streams, 4)  # how many entries have lately made a batch
        self._held: set[_Claim] = set()
        self._finished: list[tuple[_Claim, str, Answer | None]] = []
        self._wake = asyncio.Event()
        self._stopping = False

    def stop(self) -> None:
        self._stopping = True

    async def run(self) -> None:
        """Work until stopped, then finish what is held."""
        answering = asyncio.create_task(self._answer())
        try:
            await self._read()
            while self._held and not answering.done():
                await asyncio.sleep(0.02)
        finally:
            answering.cancel()

    async def renew(self) -> None:
        """Claiming an entry again shows that it is not abandoned. JUSTID does not count as a delivery."""
        for stream in self._streams:
            await self._redis.expire(stream, KEEP)
            if ids := [entry_id for held, entry_id in self._held if held == stream]:
                with suppress(ResponseError):  # Redis has lost the group, and the entries with it
                    await self._redis.xclaim(stream, GROUP, self._name, 0, ids, justid=True)

    async def _read(self) -> None:
        turn, next_rescue = 0, 0.0
        while not self._stopping:
            # Read only what can start now. The rest stays in Redis, for whichever worker is free first.
            await self._batcher.idle.wait()
            turn += 1
            try:
                try:
                    if time.monotonic() > next_rescue:
                        await self._rescue()
                        next_rescue = time.monotonic() + HEARTBEAT
                        continue
                    await self._fetch(self._streams if turn % BULK_TURN else self._streams[::-1])
                except ResponseError:
                    await self._create_groups()
            except RedisError:
                await asyncio.sleep(HEARTBEAT / 4)  # the heartbeat reports it

    async def _fetch(self, streams: list[str]) -> None:
        """Read one replica's share of the first stream that has work, or else wait for either."""
        pipe = self._redis.pipeline(transaction=False)
        found: list[Any] = []
        for stream, length in zip(streams, await pipe.xlen(streams[0]).xlen(streams[1]).execute(), strict=True):
            if not found and length > sum(held == stream for held, _ in self._held):
                count = min(self._counts[stream], ceil(length / self._batcher.placement.replicas))
                found = await self._redis.xreadgroup(GROUP, self._name, {stream: ">"}, count)
        found = found or await self._redis.xreadgroup(
            GROUP, self._name, dict.fromkeys(streams, ">"), min(self._counts.values()), int(HEARTBEAT * 500)
        )
        for key, entries in found:
            stream = key.decode()
            if share := sum(self._start(stream, *entry) for entry in entries):
                self._counts[stream] = max(1, int(len(entries) / share))

    async def _create_groups(self) -> None:
        for stream in self._streams:
            try:
                await self._redis.xgroup_create(stream, GROUP, id=0, mkstream=True)
            except ResponseError as error:
                if not str(error).startswith("BUSYGROUP"):
                    raise
                await asyncio.sleep(HEARTBEAT / 20)  # it was some other refusal, so do not spin

    async def _rescue(self) -> None:
        """Take over the entries of workers that have gone silent."""
        silence = int(SILENCE * 1000)
        for stream in self._streams:
            pending = await self._redis.xpending_range(stream, GROUP, "-", "+", 256, idle=silence)
            deliveries = {entry["message_id"]: entry["times_delivered"] for entry in pending}
            if deliveries:
                for entry_id, fields in await self._redis.xclaim(stream, GROUP, self._name, silence, list(deliveries)):
                    if entry_id and (stream, entry_id) not in self._held:
                        self._start(stream, entry_id, fields, deliveries[entry_id])
            for consumer in await self._redis.xinfo_consumers(stream, GROUP):
                if not consumer["pending"] and consumer["idle"] > KEEP * 1000:
                    await self._redis.xgroup_delconsumer(stream, GROUP, consumer["name"])

    def _start(self, stream: str, entry_id: bytes, fields: dict[bytes, bytes], deliveries: int = 0) -> float:
        """Hand an entry to the batcher, and return the share of a batch that it fills."""
        claim = (stream, entry_id)
        self._held.add(claim)
        try:
            entry = msgpack.decode(fields.get(FIELD, b""), type=StreamEntry)
        except DecodeError:
            log.warning("Dropped an entry of %s that this version of Tonle cannot read", stream)
            self._finish(claim)
            return 0
        remaining = entry_time(entry_id) + entry.lifetime - time.time() - self.clock_offset
        if remaining <= 0:
            self._finish(claim)
            return 0
        if deliveries >= _MOST_DELIVERIES:
            error = "Two workers stopped while translating this text. Check their logs and memory, and try again."
            self._finish(claim, entry.sender, Answer(entry.number, None, error))
            return 0
        bulk = stream == self._streams[1]
        future = self._batcher.submit(entry.texts, entry.decoding, bulk)
        future.add_done_callback(partial(self._translated, claim, entry))
        return sum(map(estimate_tokens, entry.texts)) / max(self._batcher.budget(entry.decoding, bulk), 1)

    def _translated(self, claim: _Claim, entry: StreamEntry, future: asyncio.Future[ModelOutput]) -> None:
        if future.exception():
            self._held.discard(claim)  # the engine broke: another worker will rescue the entry
        else:
            self._finish(claim, entry.sender, Answer(entry.number, future.result()))

    def _finish(self, claim: _Claim, sender: str = "", answer: Answer | None = None) -> None:
        self._finished.append((claim, sender, answer))
        self._wake.set()

    async def _answer(self) -> None:
        while await self._wake.wait():
            self._wake.clear()
            finished, self._finished = self._finished, []
            answers, ids = defaultdict(list), defaultdict(list)
            for (stream, entry_id), sender, answer in finished:
                ids[stream].append(entry_id)
                if answer:
                    answers[answers_key(sender)].append(answer)
            pipe = self._redis.pipeline(transaction=False)
            for key, batch in answers.items():
                pipe.rpush(key, msgpack.encode(batch)).expire(key, int(SILENCE * 10))
            for stream, entry_ids in ids.items():
                pipe.xack(stream, GROUP, *entry_ids).xdel(stream, *entry_ids)
            # If this fails, the entries are rescued or sent again.
            with suppress(RedisError):
                await pipe.execute()
            self._held.difference_update(claim for claim, _, _ in finished)
