"""One process's traffic with the workers: entries out through one writer, answers in through one listener."""

import asyncio
import itertools
import secrets
import time
from dataclasses import dataclass
from typing import Any

from msgspec import msgpack
from redis.exceptions import RedisError

from tonle.errors import Unavailable
from tonle.models.backend import DecodingOptions, ModelOutput
from tonle.redis.messages import FIELD, HEARTBEAT, KEEP, Answer, StreamEntry, answers_key


@dataclass(eq=False, slots=True)
class _Sent:
    stream: str
    message: bytes
    future: asyncio.Future[ModelOutput]
    id: bytes | None = None
    at: float = 0.0
    missed: bool = False


class Sender:
    def __init__(self, redis: Any, lifetime: float) -> None:
        self._redis, self._lifetime = redis, lifetime
        self._name = secrets.token_hex(8)
        self._numbers = itertools.count()
        self._unanswered: dict[int, _Sent] = {}
        self._outbox: list[_Sent] = []
        self._wake = asyncio.Event()

    def send(self, stream: str, texts: list[str], decoding: DecodingOptions) -> asyncio.Future[ModelOutput]:
        """Cancelling the future takes the entry off its stream."""
        number = next(self._numbers)
        message = msgpack.encode(StreamEntry(self._name, number, texts, decoding, self._lifetime))
        sent = self._unanswered[number] = _Sent(stream, message, asyncio.get_running_loop().create_future())

        def settled(_: object) -> None:
            if self._unanswered.pop(number, None):
                self._post(sent)

        sent.future.add_done_callback(settled)
        self._post(sent)
        return sent.future

    def fail(self, streams: set[str], error: Unavailable) -> None:
        for sent in self._unanswered.values():
            if sent.stream in streams and not sent.future.done():
                sent.future.set_exception(error)

    async def run(self) -> None:
        await asyncio.gather(self._write(), self._listen(), self._resend())

    def _post(self, sent: _Sent) -> None:
        self._outbox.append(sent)
        self._wake.set()

    async def _write(self) -> None:
        """Add the entries that are wanted, and delete those that no longer are."""
        while await self._wake.wait():
            self._wake.clear()
            posted, self._outbox = self._outbox, []
            additions = [sent for sent in posted if not sent.future.done()]
            pipe = self._redis.pipeline(transaction=False)
            for sent in additions:
                pipe.xadd(sent.stream, {FIELD: sent.message})
            for sent in posted:
                if sent.future.done() and sent.id:
                    pipe.xdel(sent.stream, sent.id)
            for stream in {sent.stream for sent in additions}:
                pipe.expire(stream, KEEP)
            try:
                for sent, entry_id in zip(additions, await pipe.execute(), strict=False):
                    sent.id, sent.at, sent.missed = entry_id, time.monotonic(), False
            except RedisError as error:
                # Not the error's text: for a pipeline it quotes the command, and so users' text.
                failure = Unavailable(f"Redis did not take the work ({type(error).__name__}). Check it, and try again.")
                for sent in additions:
                    if not sent.future.done():
                        sent.future.set_exception(failure)

    async def _listen(self) -> None:
        decoder = msgpack.Decoder(list[Answer])
        while True:
            try:
                popped = await self._redis.blpop(answers_key(self._name), HEARTBEAT)
            except RedisError:
                await asyncio.sleep(HEARTBEAT / 4)
                continue
            for answer in decoder.decode(popped[1]) if popped else ():
                sent = self._unanswered.pop(answer.number, None)
                if sent is None or sent.future.done():
                    continue  # a duplicate, or its caller has gone
                if answer.output:
                    sent.future.set_result(answer.output)
                else:
                    sent.future.set_exception(Unavailable(answer.error))

    async def _resend(self) -> None:
        """Send again only what has left its stream unanswered, so that a slow service gets no extra work."""
        while True:
            await asyncio.sleep(HEARTBEAT)
            old = [sent for sent in self._unanswered.values() if sent.id and time.monotonic() - sent.at > HEARTBEAT]
            pipe = self._redis.pipeline(transaction=False)
            for sent in old:
                pipe.xrange(sent.stream, sent.id, sent.id)
            try:
                found = await pipe.execute()
            except RedisError:
                continue
            for sent, entries in zip(old, found, strict=True):
                if not entries and sent.missed:
                    sent.id = None
                    self._post(sent)
                # The first time, its answer may just be on the way.
                sent.missed = not entries
