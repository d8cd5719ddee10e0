"""The work that waits for one engine. Owners take turns, and so do each owner's requests."""

import asyncio
import time
from collections import deque
from collections.abc import Container
from operator import attrgetter

from msgspec import Struct

from tonle.models.backend import (
    LIGHT_SHARE,
    DecodingOptions,
    EncodedSegment,
    EngineOutput,
    InferenceClock,
    SearchResult,
)

_NO_RESULT = SearchResult([])
_LENGTH = attrgetter("length")


class QueuedRequest:
    """One caller's segments, until all have their results."""

    __slots__ = ("clock", "decoding", "future", "has_backlog", "last_turn", "owner", "results", "unanswered", "waiting")

    def __init__(
        self,
        segments: list[EncodedSegment],
        decoding: DecodingOptions,
        owner: str,
        has_backlog: bool,
        future: asyncio.Future[EngineOutput],
    ) -> None:
        self.decoding = decoding
        self.owner = owner
        self.has_backlog = has_backlog
        self.future = future
        self.waiting = [Queued(len(each.tokens), position, each, self) for position, each in enumerate(segments)]
        self.waiting.sort(key=_LENGTH)  # the longest last
        self.results = [_NO_RESULT] * len(segments)
        self.unanswered = len(segments)
        self.clock = InferenceClock()
        self.last_turn = time.monotonic()  # at first, its arrival


class Queued(Struct, eq=False):
    """A segment that waits for a batch."""

    length: int
    position: int
    segment: EncodedSegment
    request: QueuedRequest


Requests = deque[QueuedRequest]  # one owner's, in the order of their turns


class Lane:
    """The interactive requests, or the bulk ones."""

    def __init__(self) -> None:
        self.owners: dict[str, Requests] = {}  # in the order of their turns
        self._last_served = ""

    def add(self, request: QueuedRequest) -> None:
        if request.owner not in self.owners:
            self.owners[request.owner] = deque()
        self.owners[request.owner].append(request)

    def prune(self) -> None:
        """Drop what is finished or cancelled, until each owner's first request has segments that wait."""
        for owner, requests in list(self.owners.items()):
            while requests and (requests[0].future.done() or not requests[0].waiting):
                requests.popleft().waiting.clear()  # its segments refer to it, which would keep both in memory
            if not requests:
                del self.owners[owner]

    def next_owner(self) -> str:
        """Begin a turn. The last one's owner goes to the back only now, and so behind those who have come since."""
        if self._last_served in self.owners:
            self.owners[self._last_served] = self.owners.pop(self._last_served)
        self._last_served = next(iter(self.owners))
        return self._last_served

    def light_owners(self, batch_tokens: int, known_heavy: Container[str]) -> list[str]:
        """The owners who wait for little, in the order of their turns."""
        return [
            owner
            for owner, requests in self.owners.items()
            if owner not in known_heavy and _is_light(requests, batch_tokens)
        ]

    # These three are also called from the thread that serves metrics, so they work on copies.
    def requests(self) -> list[QueuedRequest]:
        return [request for requests in self.owners.copy().values() for request in requests.copy()]

    def depth(self) -> float:
        return sum(len(request.waiting) for request in self.requests())

    def age(self) -> float:
        return max((time.monotonic() - request.last_turn for request in self.requests() if request.waiting), default=0)


def _is_light(requests: Requests, batch_tokens: int) -> bool:
    """Whether all that waits is one segment, or a small share of a batch."""
    segments = 0
    share = 0.0
    for request in requests:
        if request.future.done():
            continue
        if request.has_backlog:
            return False
        budget = max(request.decoding.token_budget(batch_tokens), 1)
        for queued in request.waiting:
            segments += 1
            share += queued.length / budget
            if segments > 1 and share > LIGHT_SHARE:
                return False
    return True
