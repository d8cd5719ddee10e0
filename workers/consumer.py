"""Feeds one model's batcher from its Redis streams, and sends back the answers."""

import asyncio
import logging
import time
from collections import defaultdict
from contextlib import suppress
from functools import partial
from math import ceil
from typing import Any, NamedTuple

from msgspec import DecodeError, msgpack
from redis.exceptions import RedisError, ResponseError

from tonle.models.backend import EngineOutput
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

_MOST_DELIVERIES = 2  # an entry under which two workers have died may be the cause
# These are judgements.
_FIRST_READ = 4  # entries, until it is known how many fill a batch
_MOST_RESCUED = 256  # entries at each look
_ANSWER_LIFETIME = int(SILENCE * 10)  # seconds, after which their sender is surely gone
_BLOCK_MILLISECONDS = int(HEARTBEAT * 500)  # short enough to notice a stop, and to rescue on time


class _Claim(NamedTuple):
    stream: str
    entry_id: bytes


class _Finished(NamedTuple):
    claim: _Claim
    sender: str = ""
    answer: Answer | None = None  # None if nobody can use one


class Consumer:
    def __init__(self, redis: Any, name: str, batcher: Batcher) -> None:
        self.clock_offset = 0.0  # Redis's time less this host's
        self._redis = redis
        self._name = name
        self._batcher = batcher
        self._bulk_stream = stream_key(batcher.manifest.fingerprint, bulk=True)
        self._streams = [stream_key(batcher.manifest.fingerprint, bulk=False), self._bulk_stream]
        self._entries_a_batch = dict.fromkeys(self._streams, _FIRST_READ)  # lately
        self._held: set[_Claim] = set()
        self._finished: list[_Finished] = []
        self._has_finished = asyncio.Event()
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
        """Claim the held entries again, to show that they are not abandoned. JUSTID does not count as a delivery."""
        for stream in self._streams:
            await self._redis.expire(stream, KEEP)
            if entry_ids := self._held_from(stream):
                with suppress(ResponseError):  # Redis has lost the group, and the entries with it
                    await self._redis.xclaim(stream, GROUP, self._name, 0, entry_ids, justid=True)

    def _held_from(self, stream: str) -> list[bytes]:
        return [claim.entry_id for claim in self._held if claim.stream == stream]

    async def _read(self) -> None:
        turn = 0
        next_rescue = 0.0
        while not self._stopping:
            # Read only what can start now. The rest stays in Redis, for whichever worker is free first.
            await self._batcher.idle.wait()
            turn += 1
            try:
                try:
                    if time.monotonic() > next_rescue:
                        await self._rescue()
                        next_rescue = time.monotonic() + HEARTBEAT
                    else:
                        await self._fetch(self._streams if turn % BULK_TURN else self._streams[::-1])
                except ResponseError:
                    await self._create_groups()
            except RedisError:
                await asyncio.sleep(HEARTBEAT / 4)  # the heartbeat reports it

    async def _fetch(self, streams: list[str]) -> None:
        """Start one replica's share of the first stream that has work, or else wait for either."""
        found = await self._read_waiting(streams)
        if not found:
            count = min(self._entries_a_batch.values())
            found = await self._redis.xreadgroup(
                GROUP, self._name, dict.fromkeys(streams, ">"), count, _BLOCK_MILLISECONDS
            )
        for key, entries in found:
            stream = key.decode()
            batches = sum(self._start(_Claim(stream, entry_id), fields) for entry_id, fields in entries)
            if batches:
                self._entries_a_batch[stream] = max(1, int(len(entries) / batches))

    async def _read_waiting(self, streams: list[str]) -> list[Any]:
        pipe = self._redis.pipeline(transaction=False)
        for stream in streams:
            pipe.xlen(stream)
        for stream, length in zip(streams, await pipe.execute(), strict=True):
            if length > len(self._held_from(stream)):
                count = min(self._entries_a_batch[stream], ceil(length / self._batcher.placement.replicas))
                found: list[Any] = await self._redis.xreadgroup(GROUP, self._name, {stream: ">"}, count)
                if found:
                    return found
        return []

    async def _create_groups(self) -> None:
        for stream in self._streams:
            try:
                await self._redis.xgroup_create(stream, GROUP, id=0, mkstream=True)
            except ResponseError as error:
                if not str(error).startswith("BUSYGROUP"):
                    raise
                await asyncio.sleep(HEARTBEAT / 20)  # it was some other refusal, so do not spin

    async def _rescue(self) -> None:
        """Take over the entries of workers that have gone silent, and forget workers that are long gone."""
        silence = int(SILENCE * 1000)
        for stream in self._streams:
            pending = await self._redis.xpending_range(stream, GROUP, "-", "+", _MOST_RESCUED, idle=silence)
            deliveries = {entry["message_id"]: entry["times_delivered"] for entry in pending}
            if deliveries:
                for entry_id, fields in await self._redis.xclaim(stream, GROUP, self._name, silence, list(deliveries)):
                    claim = _Claim(stream, entry_id)
                    if entry_id and claim not in self._held:
                        self._start(claim, fields, deliveries[entry_id])
            for consumer in await self._redis.xinfo_consumers(stream, GROUP):
                if not consumer["pending"] and consumer["idle"] > KEEP * 1000:
                    await self._redis.xgroup_delconsumer(stream, GROUP, consumer["name"])

    def _start(self, claim: _Claim, fields: dict[bytes, bytes], deliveries: int = 0) -> float:
        """Hand an entry to the batcher, and return the share of a batch that it fills."""
        self._held.add(claim)
        try:
            entry = msgpack.decode(fields.get(FIELD, b""), type=StreamEntry)
        except DecodeError:
            log.warning("Dropped an entry of %s that this version of Tonle cannot read", claim.stream)
            self._finish(_Finished(claim))
            return 0
        if entry_time(claim.entry_id) + entry.lifetime <= time.time() + self.clock_offset:
            self._finish(_Finished(claim))
            return 0
        if deliveries >= _MOST_DELIVERIES:
            error = "Two workers stopped while translating this text. Check their logs and memory, and try again."
            self._finish(_Finished(claim, entry.sender, Answer(entry.number, None, error)))
            return 0
        bulk = claim.stream == self._bulk_stream
        future = self._batcher.submit(entry.segments, entry.decoding, bulk)
        future.add_done_callback(partial(self._translated, claim, entry))
        tokens = sum([len(segment.tokens) for segment in entry.segments])
        return tokens / max(self._batcher.token_budget(entry.decoding, bulk), 1)

    def _translated(self, claim: _Claim, entry: StreamEntry, future: asyncio.Future[EngineOutput]) -> None:
        if future.exception():
            self._held.discard(claim)  # the engine broke: another worker will rescue the entry
        else:
            self._finish(_Finished(claim, entry.sender, Answer(entry.number, future.result())))

    def _finish(self, finished: _Finished) -> None:
        self._finished.append(finished)
        self._has_finished.set()

    async def _answer(self) -> None:
        """Send the answers, one message for each sender, and delete their entries."""
        while await self._has_finished.wait():
            self._has_finished.clear()
            finished, self._finished = self._finished, []
            answers_by_sender = defaultdict(list)
            entry_ids_by_stream = defaultdict(list)
            for claim, sender, answer in finished:
                entry_ids_by_stream[claim.stream].append(claim.entry_id)
                if answer:
                    answers_by_sender[sender].append(answer)
            pipe = self._redis.pipeline(transaction=False)
            for sender, answers in answers_by_sender.items():
                pipe.rpush(answers_key(sender), msgpack.encode(answers))
                pipe.expire(answers_key(sender), _ANSWER_LIFETIME)
            for stream, entry_ids in entry_ids_by_stream.items():
                pipe.xack(stream, GROUP, *entry_ids)
                pipe.xdel(stream, *entry_ids)
            # If this fails, the entries are rescued or sent again.
            with suppress(RedisError):
                await pipe.execute()
            self._held.difference_update(each.claim for each in finished)
