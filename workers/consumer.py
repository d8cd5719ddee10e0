"""Feeds one model's batcher from its Redis streams, and sends back the answers."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Awaitable
from contextlib import suppress
from functools import partial
from math import ceil
from typing import Any, NamedTuple

from msgspec import msgpack
from redis.exceptions import RedisError, ResponseError

from tonle.models.backend import Caller, EngineOutput
from tonle.redis.messages import (
    FIELD,
    GROUP,
    HEARTBEAT,
    KEEP,
    SILENCE,
    STREAM_KINDS,
    UNREADABLE,
    Answer,
    EntryHead,
    StreamEntry,
    answers_key,
    entry_time,
    stream_key,
)
from tonle.redis.trouble import Trouble
from tonle.tasks import all_of, first_of
from workers.batcher import BULK_TURN, Batcher

log = logging.getLogger(__name__)

# How Redis says that a stream or its group is not there, or has been deleted under a waiting read.
_NO_GROUP = ("NOGROUP", "no such key", "UNBLOCKED")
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
    def __init__(self, redis: Any, name: str, batcher: Batcher, trouble: Trouble) -> None:
        self.clock_offset = 0.0  # Redis's time less this host's
        self._redis = redis
        self._name = name
        self._batcher = batcher
        self._trouble = trouble
        self._streams = [stream_key(batcher.manifest.fingerprint, kind) for kind in STREAM_KINDS]
        self._light_stream, interactive_stream, self._bulk_stream = self._streams
        self._lanes = [[self._light_stream, interactive_stream], [self._bulk_stream]]
        self._entries_a_batch = dict.fromkeys(self._streams, _FIRST_READ)  # lately
        self._held: set[_Claim] = set()
        self._finished: list[_Finished] = []
        self._has_finished = asyncio.Event()
        self._stopping = asyncio.Event()
        self._turn = 0
        self._next_rescue = 0.0

    def stop(self) -> None:
        self._stopping.set()

    async def run(self) -> None:
        """Work until stopped, then finish what is held."""
        answering = asyncio.create_task(self._answer())
        try:
            await all_of([self._read(), self._read_for_spare()])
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
        while not self._stopping.is_set():
            # Read only what can start now. The rest stays in Redis, for whichever worker is free first.
            await self._batcher.idle.wait()
            await self._attempt(self._take_turn())

    async def _read_for_spare(self) -> None:
        """Read light entries while the replicas are busy with others' large batches."""
        while True:
            await first_of(self._batcher.spare_ready.wait(), self._stopping.wait())
            if self._stopping.is_set():
                return
            await self._attempt(self._wait_for_entries([self._light_stream]))

    async def _attempt(self, reading: Awaitable[None]) -> None:
        """Read once. Make the groups if Redis lacks them, and pause after any other error."""
        try:
            try:
                await reading
            except ResponseError as error:
                if not str(error).startswith(_NO_GROUP):
                    raise
                await self._create_groups()
        except RedisError as error:
            self._trouble.note(error)
            await asyncio.sleep(HEARTBEAT / 4)

    async def _take_turn(self) -> None:
        """Start one replica's share of the first lane that has work, or else wait for any. At times, rescue instead."""
        if time.monotonic() > self._next_rescue:
            await self._rescue()
            self._next_rescue = time.monotonic() + HEARTBEAT
            return
        self._turn += 1
        lengths = await self._lengths()
        for streams in self._lanes if self._turn % BULK_TURN else self._lanes[::-1]:
            if found := await self._read_waiting(streams, lengths):
                self._start_all(found)
                return
        await self._wait_for_entries(self._streams)

    async def _lengths(self) -> dict[str, int]:
        pipe = self._redis.pipeline(transaction=False)
        for stream in self._streams:
            pipe.xlen(stream)
        return dict(zip(self._streams, await pipe.execute(), strict=True))

    async def _read_waiting(self, streams: list[str], lengths: dict[str, int]) -> list[Any]:
        """Read from all of a lane's streams at once, so that none starves and their entries can share a batch."""
        waiting = [stream for stream in streams if lengths[stream] > len(self._held_from(stream))]
        if not waiting:
            return []
        replicas = self._batcher.placement.replicas
        count = max(min(self._entries_a_batch[stream], ceil(lengths[stream] / replicas)) for stream in waiting)
        found: list[Any] = await self._redis.xreadgroup(GROUP, self._name, dict.fromkeys(waiting, ">"), count)
        return found

    async def _wait_for_entries(self, streams: list[str]) -> None:
        count = min(self._entries_a_batch[stream] for stream in streams)
        unread = dict.fromkeys(streams, ">")
        self._start_all(await self._redis.xreadgroup(GROUP, self._name, unread, count, _BLOCK_MILLISECONDS))

    def _start_all(self, found: list[Any]) -> None:
        for key, entries in found:
            stream = key.decode()
            batches = sum(self._start(_Claim(stream, entry_id), fields) for entry_id, fields in entries)
            if batches:
                self._entries_a_batch[stream] = max(1, int(len(entries) / batches))

    async def _create_groups(self) -> None:
        for stream in self._streams:
            try:
                await self._redis.xgroup_create(stream, GROUP, id=0, mkstream=True)
            except ResponseError as error:
                if not str(error).startswith("BUSYGROUP"):
                    raise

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
        message = fields.get(FIELD, b"")
        try:
            entry = msgpack.decode(message, type=StreamEntry)
        except UNREADABLE:
            self._refuse_unreadable(claim, message)
            return 0
        if entry_time(claim.entry_id) + entry.lifetime <= time.time() + self.clock_offset:
            self._finish(_Finished(claim))
            return 0
        if deliveries >= _MOST_DELIVERIES:
            error = "Two workers stopped while translating this text. Check their logs and memory, and try again."
            self._finish(_Finished(claim, entry.sender, Answer(entry.number, None, error)))
            return 0
        bulk = claim.stream == self._bulk_stream
        has_backlog = claim.stream != self._light_stream
        future = self._batcher.submit(entry.segments, entry.decoding, Caller(entry.owner, bulk), has_backlog)
        future.add_done_callback(partial(self._translated, claim, entry))
        tokens = sum([len(segment.tokens) for segment in entry.segments])
        return tokens / max(self._batcher.token_budget(entry.decoding, bulk), 1)

    def _refuse_unreadable(self, claim: _Claim, message: bytes) -> None:
        """Drop an entry, and tell its sender why, if it can be told who that is."""
        log.warning("Dropped an entry of %s that this version of Tonle cannot read", claim.stream)
        try:
            head = msgpack.decode(message, type=EntryHead)
        except UNREADABLE:
            self._finish(_Finished(claim))
            return
        error = "A worker cannot read this request. Run the same version of Tonle here and on the workers."
        self._finish(_Finished(claim, head.sender, Answer(head.number, None, error)))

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
            try:
                await pipe.execute()
            except RedisError as error:
                self._trouble.note(error)  # the entries are rescued, or sent again
            self._held.difference_update(each.claim for each in finished)
