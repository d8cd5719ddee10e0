"""One process's traffic with the workers: entries out through one writer, answers in through one listener."""

import asyncio
import itertools
import secrets
import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from msgspec import msgpack
from redis.exceptions import RedisError

from tonle.errors import Unavailable
from tonle.models.backend import DecodingOptions, EncodedSegment, EngineOutput
from tonle.redis.messages import FIELD, HEARTBEAT, KEEP, Answer, StreamEntry, answers_key


@dataclass(eq=False, slots=True)
class _Sent:
    stream: str
    message: bytes
    future: asyncio.Future[EngineOutput]
    entry_id: bytes | None = None  # once Redis has it
    sent_at: float = 0.0
    was_missing: bool = False  # from its stream, at the last look


class Sender:
    def __init__(self, redis: Any, lifetime: float) -> None:
        """`lifetime` is the seconds after which nobody waits for an entry's answer."""
        self._redis = redis
        self._lifetime = lifetime
        self._name = secrets.token_hex(8)
        self._numbers = itertools.count()
        self._unanswered: dict[int, _Sent] = {}
        self._outbox: list[_Sent] = []
        self._outbox_filled = asyncio.Event()

    def send(
        self, stream: str, segments: list[EncodedSegment], decoding: DecodingOptions
    ) -> asyncio.Future[EngineOutput]:
        """Put an entry on a stream. Cancelling the future takes it off again."""
        number = next(self._numbers)
        message = msgpack.encode(StreamEntry(self._name, number, segments, decoding, self._lifetime))
        sent = _Sent(stream, message, asyncio.get_running_loop().create_future())
        self._unanswered[number] = sent

        def withdraw_if_unanswered(_: object) -> None:
            if self._unanswered.pop(number, None):
                self._post(sent)

        sent.future.add_done_callback(withdraw_if_unanswered)
        self._post(sent)
        return sent.future

    def fail(self, streams: set[str], error: Unavailable) -> None:
        """Give an error to all who wait on these streams."""
        _fail((sent for sent in self._unanswered.values() if sent.stream in streams), error)

    async def run(self) -> None:
        await asyncio.gather(self._write(), self._listen(), self._resend())

    def _post(self, sent: _Sent) -> None:
        self._outbox.append(sent)
        self._outbox_filled.set()

    async def _write(self) -> None:
        """Add the entries that are wanted, and delete those that no longer are."""
        while await self._outbox_filled.wait():
            self._outbox_filled.clear()
            posted, self._outbox = self._outbox, []
            additions = [sent for sent in posted if not sent.future.done()]
            pipe = self._redis.pipeline(transaction=False)
            for sent in additions:
                pipe.xadd(sent.stream, {FIELD: sent.message})
            for sent in posted:
                if sent.future.done() and sent.entry_id:
                    pipe.xdel(sent.stream, sent.entry_id)
            for stream in {sent.stream for sent in additions}:
                pipe.expire(stream, KEEP)
            try:
                results = await pipe.execute()
            except RedisError as error:
                # Not the error's text: for a pipeline it quotes the command, and so users' text.
                cause = type(error).__name__
                _fail(additions, Unavailable(f"Redis did not take the work ({cause}). Check it, and try again."))
                continue
            for sent, entry_id in zip(additions, results, strict=False):
                sent.entry_id = entry_id
                sent.sent_at = time.monotonic()
                sent.was_missing = False

    async def _listen(self) -> None:
        decoder = msgpack.Decoder(list[Answer])
        while True:
            try:
                popped = await self._redis.blpop(answers_key(self._name), HEARTBEAT)
            except RedisError:
                await asyncio.sleep(HEARTBEAT / 4)
                continue
            if popped:
                _, message = popped
                for answer in decoder.decode(message):
                    self._deliver(answer)

    def _deliver(self, answer: Answer) -> None:
        sent = self._unanswered.pop(answer.number, None)
        if sent is None or sent.future.done():
            return  # a duplicate, or its caller has gone
        if answer.output:
            sent.future.set_result(answer.output)
        else:
            sent.future.set_exception(Unavailable(answer.error))

    async def _resend(self) -> None:
        """Send again only what has left its stream unanswered, so that a slow service gets no extra work."""
        while True:
            await asyncio.sleep(HEARTBEAT)
            cutoff = time.monotonic() - HEARTBEAT
            overdue = [sent for sent in self._unanswered.values() if sent.entry_id and sent.sent_at < cutoff]
            pipe = self._redis.pipeline(transaction=False)
            for sent in overdue:
                pipe.xrange(sent.stream, sent.entry_id, sent.entry_id)
            try:
                found = await pipe.execute()
            except RedisError:
                continue
            for sent, entries in zip(overdue, found, strict=True):
                # The first time that it is missing, its answer may just be on the way.
                if not entries and sent.was_missing:
                    sent.entry_id = None
                    self._post(sent)
                sent.was_missing = not entries


def _fail(entries: Iterable[_Sent], error: Unavailable) -> None:
    for sent in entries:
        if not sent.future.done():
            sent.future.set_exception(error)
