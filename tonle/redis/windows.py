"""Keeps one owner from filling a checkpoint's streams, which are first in, first out."""

import asyncio
import time
from collections import Counter, deque
from dataclasses import dataclass, field
from functools import partial

from tonle.models.backend import LIGHT_SHARE, Caller, DecodingOptions, EncodedSegment, EngineOutput
from tonle.redis.messages import StreamKind, stream_key
from tonle.redis.sender import Outgoing, Sender

_BATCHES_A_REPLICA = 2  # that one owner may have in Redis: one that runs, and one that is ready to follow it


@dataclass(slots=True)
class _Entry:
    outgoing: Outgoing
    kind: StreamKind
    batches: float  # the share of a batch that it fills
    made_at: float
    is_posted: bool = False


@dataclass(slots=True)
class _Window:
    """One owner's entries."""

    unanswered: int = 0
    posted_batches: float = 0.0
    waiting: deque[_Entry] = field(default_factory=deque)


class Windows:
    """Each owner has in Redis only what keeps the workers busy. The rest waits here, in nobody else's way."""

    def __init__(self, sender: Sender, fingerprint: str) -> None:
        self.replicas = 1  # of all the workers
        self.batch_tokens = 1  # the least that any of them has
        self.held_back: Counter[StreamKind] = Counter()  # entries that wait here
        self._sender = sender
        self._fingerprint = fingerprint
        self._windows: dict[Caller, _Window] = {}

    def send(
        self, caller: Caller, segments: list[EncodedSegment], decoding: DecodingOptions, is_whole: bool
    ) -> asyncio.Future[EngineOutput]:
        """Send an entry once its owner has room. `is_whole` says that it is not a part of a larger request."""
        window = self._windows.get(caller) or self._windows.setdefault(caller, _Window())
        tokens = sum([len(segment.tokens) for segment in segments])
        batches = tokens / max(decoding.token_budget(self.batch_tokens), 1)
        kind: StreamKind = "interactive"
        if caller.bulk:
            kind = "bulk"
        elif is_whole and (not window.unanswered or window.posted_batches + batches <= LIGHT_SHARE):
            kind = "light"
        outgoing = self._sender.prepare(stream_key(self._fingerprint, kind), caller.owner, segments, decoding)
        entry = _Entry(outgoing, kind, batches, time.monotonic())
        outgoing.future.add_done_callback(partial(self._release, caller, entry))
        window.unanswered += 1
        window.waiting.append(entry)
        self.held_back[kind] += 1
        self._fill(window)
        return outgoing.future

    def _release(self, caller: Caller, entry: _Entry, _: object) -> None:
        window = self._windows[caller]
        window.unanswered -= 1
        if entry.is_posted:
            window.posted_batches -= entry.batches
        self._fill(window)
        if not window.unanswered:
            del self._windows[caller]

    def _fill(self, window: _Window) -> None:
        """Post waiting entries while there is room. Those whose callers have gone are dropped."""
        while window.waiting and window.posted_batches < self.replicas * _BATCHES_A_REPLICA:
            entry = window.waiting.popleft()
            self.held_back[entry.kind] -= 1
            if entry.outgoing.future.done():
                continue
            entry.is_posted = True
            entry.outgoing.entry.waited = time.monotonic() - entry.made_at
            window.posted_batches += entry.batches
            self._sender.post(entry.outgoing)
