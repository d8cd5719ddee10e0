"""One process's traffic with the workers: entries out through one writer, answers in through one listener."""

import asyncio
import itertools
import logging
import secrets
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from msgspec import Raw, msgpack
from redis.exceptions import RedisError

from tonle.errors import Unavailable
from tonle.models.backend import DecodingOptions, EncodedSegment, EngineOutput
from tonle.redis.messages import FIELD, HEARTBEAT, KEEP, UNREADABLE, Answer, AnswerHead, StreamEntry, answers_key
from tonle.redis.trouble import Trouble
from tonle.tasks import all_of

log = logging.getLogger(__name__)

_ANSWERS = msgpack.Decoder(list[Answer])
_MOST_RESENDS = 3  # A judgement: more than a restart of Redis causes
_UNREADABLE_ANSWER = "A worker's answer cannot be read. Run the same version of Tonle here and on the workers."
_NEVER_ANSWERED = (
    "Workers took this text several times, and no answer that can be read came back. "
    "See their logs, and run the same version of Tonle here and on them."
)


@dataclass(eq=False, slots=True)
class Outgoing:
    """An entry, until it has its answer."""

    stream: str
    entry: StreamEntry
    future: asyncio.Future[EngineOutput]
    entry_id: bytes | None = None  # once Redis has it
    sent_at: float = 0.0
    was_missing: bool = False  # from its stream, at the last look
    resends: int = 0


class Sender:
    def __init__(self, redis: Any, lifetime: float, trouble: Trouble) -> None:
        """`lifetime` is the seconds after which nobody waits for an entry's answer."""
        self._redis = redis
        self._lifetime = lifetime
        self._trouble = trouble
        self._name = secrets.token_hex(8)
        self._numbers = itertools.count()
        self._unanswered: dict[int, Outgoing] = {}
        self._outbox: list[Outgoing] = []
        self._outbox_filled = asyncio.Event()

    def prepare(self, stream: str, owner: str, segments: list[EncodedSegment], decoding: DecodingOptions) -> Outgoing:
        """Make an entry for `post` to put on its stream. Cancelling its future takes it off again."""
        number = next(self._numbers)
        entry = StreamEntry(self._name, number, segments, decoding, self._lifetime, owner)
        sent = Outgoing(stream, entry, asyncio.get_running_loop().create_future())
        self._unanswered[number] = sent

        def withdraw_if_unanswered(_: object) -> None:
            if self._unanswered.pop(number, None):
                self.post(sent)

        sent.future.add_done_callback(withdraw_if_unanswered)
        return sent

    def fail(self, streams: set[str], error: Unavailable) -> None:
        """Give an error to all who wait on these streams."""
        _fail((sent for sent in self._unanswered.values() if sent.stream in streams), error)

    async def run(self) -> None:
        await all_of([self._write(), self._listen(), self._resend()])

    def post(self, sent: Outgoing) -> None:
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
                pipe.xadd(sent.stream, {FIELD: msgpack.encode(sent.entry)})
            for sent in posted:
                if sent.future.done() and sent.entry_id:
                    pipe.xdel(sent.stream, sent.entry_id)
            for stream in {sent.stream for sent in additions}:
                pipe.expire(stream, KEEP)
            try:
                results = await pipe.execute()
            except RedisError as error:
                _fail(additions, Unavailable(self._trouble.note(error)))
                continue
            for sent, entry_id in zip(additions, results, strict=False):
                sent.entry_id = entry_id
                sent.sent_at = time.monotonic()
                sent.was_missing = False

    async def _listen(self) -> None:
        while True:
            try:
                popped = await self._redis.blpop(answers_key(self._name), HEARTBEAT)
            except RedisError as error:
                self._trouble.note(error)
                await asyncio.sleep(HEARTBEAT / 4)
                continue
            if popped:
                _, message = popped
                for answer in _read_answers(message):
                    self._deliver(answer)

    def _deliver(self, answer: Answer) -> None:
        sent = self._unanswered.pop(answer.number, None)
        if sent is None or sent.future.done():
            return  # a duplicate, or its caller has gone
        if answer.output and len(answer.output.results) == len(sent.entry.segments):
            sent.future.set_result(answer.output)
        else:
            sent.future.set_exception(Unavailable(answer.error or _UNREADABLE_ANSWER))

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
            except RedisError as error:
                self._trouble.note(error)
                continue
            for sent, entries in zip(overdue, found, strict=True):
                # The first time that it is missing, its answer may just be on the way.
                if not entries and sent.was_missing:
                    self._send_again(sent)
                sent.was_missing = not entries

    def _send_again(self, sent: Outgoing) -> None:
        sent.entry_id = None
        sent.resends += 1
        if sent.resends > _MOST_RESENDS:
            _fail([sent], Unavailable(_NEVER_ANSWERED))
        else:
            self.post(sent)


def _read_answers(message: bytes) -> list[Answer]:
    """A message's answers. One that cannot be read becomes an error, if it can be told whose it is."""
    try:
        return _ANSWERS.decode(message)
    except UNREADABLE:
        log.error(_UNREADABLE_ANSWER)
    answers = []
    with suppress(*UNREADABLE):
        for part in msgpack.decode(message, type=list[Raw]):
            try:
                answers.append(msgpack.decode(part, type=Answer))
            except UNREADABLE:
                answers.append(Answer(msgpack.decode(part, type=AnswerHead).number, None))
    return answers


def _fail(entries: Iterable[Outgoing], error: Unavailable) -> None:
    for sent in entries:
        if not sent.future.done():
            sent.future.set_exception(error)
