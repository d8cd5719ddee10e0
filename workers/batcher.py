"""The whole batching policy.

There is no timer: a free replica takes what is waiting, up to a budget of padded tokens. Requests take turns, so a
large one does not hold up small ones, and interactive ones go before bulk ones without starving them. All state
belongs to the event loop; only the engine runs in threads.
"""

import asyncio
import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from itertools import islice
from math import ceil
from operator import attrgetter
from queue import SimpleQueue

from msgspec import Struct

from tonle import metrics
from tonle.errors import Unavailable
from tonle.models.backend import DecodingOptions, EncodedSegment, EngineOutput, InferenceClock, SearchResult
from workers.engine.engine import Engine

log = logging.getLogger(__name__)

# These two trade a job's speed for the latency of callers beside it. docs/benchmarks.md measures both.
BULK_TURN = 4  # when both kinds wait, every fourth batch is bulk
_SHARED_DIVISOR = 2  # of a bulk batch's budget, while interactive callers are about
# The rest are judgements.
_QUIET_SECONDS = 30.0  # without interactive work, after which bulk batches are whole again
_FEWEST_TOKENS = 128  # running out of memory shrinks a batch no further, since one sentence may have as many
_FEWEST_CONSIDERED = 256  # waiting requests, for one batch. With all of them, choosing would take too long
_SHORT_SEGMENT = 16  # tokens. A large batch considers as many requests as it has room for segments this short

_NO_RESULT = SearchResult([])


class _QueuedRequest:
    """One caller's segments, until all have their results."""

    __slots__ = ("clock", "decoding", "future", "last_turn", "results", "unanswered", "waiting")

    def __init__(
        self, segments: list[EncodedSegment], decoding: DecodingOptions, future: asyncio.Future[EngineOutput]
    ) -> None:
        self.decoding = decoding
        self.future = future
        self.waiting = [_Queued(len(each.tokens), position, each, self) for position, each in enumerate(segments)]
        self.waiting.sort(key=_LENGTH)  # the longest last
        self.results = [_NO_RESULT] * len(segments)
        self.unanswered = len(segments)
        self.clock = InferenceClock()
        self.last_turn = time.monotonic()  # at first, its arrival


class _Queued(Struct, eq=False):
    """A segment that waits for a batch."""

    length: int
    position: int
    segment: EncodedSegment
    request: _QueuedRequest


_LENGTH = attrgetter("length")
Lane = deque[_QueuedRequest]


class Batcher:
    """One engine's queue. Its callers are in this process, in its children, or behind Redis."""

    def __init__(self, engine: Engine) -> None:
        self.manifest = engine.manifest
        self.codec = engine.codec
        self.placement = engine.placement
        self.device = self.placement.device
        self.capacity = self.placement.replicas * self.placement.batch_tokens
        self.idle = asyncio.Event()  # set while a replica is free and nothing waits
        self.idle.set()
        self._loop = asyncio.get_running_loop()
        self.broken: asyncio.Future[Unavailable] = self._loop.create_future()
        self._engine = engine
        self._searches = _start_threads(self.placement.replicas)
        self._interactive: Lane = deque()
        self._bulk: Lane = deque()
        self._free_replicas = self.placement.replicas
        self._running_segments = 0
        self._dispatch_is_due = False
        self._turn = 0
        self._interactive_until = 0.0
        self._batch_tokens = self.placement.batch_tokens
        metrics.replicas.labels(self.manifest.name).set(self.placement.replicas)
        for label, lane in zip(metrics.LANES, (self._interactive, self._bulk), strict=True):
            metrics.queue_depth.labels(self.manifest.name, label).set_function(partial(_depth, lane))
            metrics.queue_age.labels(self.manifest.name, label).set_function(partial(_age, lane))

    def submit(
        self, segments: list[EncodedSegment], decoding: DecodingOptions, bulk: bool
    ) -> asyncio.Future[EngineOutput]:
        """Queue segments. Cancelling the future drops those that are still waiting."""
        if self.broken.done():
            raise self.broken.result()
        future: asyncio.Future[EngineOutput] = self._loop.create_future()
        if not segments:
            future.set_result(EngineOutput([]))
            return future
        request = _QueuedRequest(segments, decoding, future)
        if bulk:
            self._bulk.append(request)
        else:
            self._interactive.append(request)
            self._interactive_until = request.last_turn + _QUIET_SECONDS
        if not self._dispatch_is_due:
            self._dispatch_is_due = True
            self.idle.clear()
            # Not at once: whatever else arrives in this turn of the loop can share the batch.
            self._loop.call_soon(self._dispatch)
        return future

    def token_budget(self, decoding: DecodingOptions, bulk: bool) -> int:
        """The padded tokens that a batch may have.

        A running batch cannot be stopped, so bulk ones are kept short while anyone is likely to wait behind them.
        """
        budget = decoding.token_budget(self._batch_tokens)
        if bulk and time.monotonic() < self._interactive_until:
            return budget // _SHARED_DIVISOR
        return budget

    def _dispatch(self) -> None:
        """Give a batch to each free replica, for as long as work waits."""
        self._dispatch_is_due = False
        while self._free_replicas and (lane := self._next_lane()):
            batch = self._take(lane)
            self._free_replicas -= 1
            self._running_segments += len(batch)
            self._searches.put(partial(self._run, batch))
        if self._free_replicas and not self.broken.done():
            self.idle.set()

    def _next_lane(self) -> Lane:
        """The lane whose turn it is. It is empty if nothing waits."""
        for lane in (self._interactive, self._bulk):
            while lane and (lane[0].future.done() or not lane[0].waiting):
                lane.popleft().waiting.clear()  # its segments refer to it, which would keep both in memory
        if not (self._interactive and self._bulk):
            return self._interactive or self._bulk
        self._turn += 1
        return self._interactive if self._turn % BULK_TURN else self._bulk

    def _take(self, lane: Lane) -> list[_Queued]:
        """Take the first request's longest segment, with those nearest to it in length. That request then goes last."""
        leader = lane[0]
        budget = self.token_budget(leader.decoding, bulk=lane is self._bulk)
        candidates = _candidates(lane, budget)
        wanted_length = candidates[0].length
        candidates.sort(key=lambda queued: abs(queued.length - wanted_length))
        batch = _fill(candidates[: self._share(leader, len(candidates))], budget)
        for queued in batch:
            # Candidates come from the end of the list, which spares searching a long one.
            waiting = queued.request.waiting
            if waiting[-1] is queued:
                waiting.pop()
            else:
                del waiting[waiting.index(queued, -len(candidates))]
        now = time.monotonic()
        metrics.stages["queue"].observe(now - leader.last_turn)
        leader.last_turn = now
        lane.rotate(-1)
        return batch

    def _share(self, leader: _QueuedRequest, candidates: int) -> int:
        """How many of the candidates one replica may take. With all of them, the others would run batches of one."""
        if len(leader.waiting) > candidates:
            return candidates  # there is more for the others
        under_way = candidates + self._running_segments
        return ceil(min(candidates / self._free_replicas, under_way / self.placement.replicas))

    def _run(self, batch: list[_Queued]) -> None:
        """Run a batch in a replica's thread, and hand its results to the event loop."""
        started = time.perf_counter()
        try:
            results = self._search([queued.segment for queued in batch], batch[0].request.decoding)
        except Exception as error:
            self._loop.call_soon_threadsafe(self._fail_everything, error, batch)
        else:
            self._loop.call_soon_threadsafe(self._answer, batch, results, time.perf_counter() - started)

    def _answer(self, batch: list[_Queued], results: list[SearchResult], seconds: float) -> None:
        answered: dict[_QueuedRequest, None] = {}  # the requests, each once
        for queued, result in zip(batch, results, strict=True):
            request = queued.request
            request.results[queued.position] = result
            request.unanswered -= 1
            answered[request] = None
        for request in answered:
            request.clock.add(seconds)
            if not request.unanswered and not request.future.done():
                request.future.set_result(EngineOutput(request.results, request.clock.seconds))
        self._free_replicas += 1
        self._running_segments -= len(batch)
        self._dispatch()

    def _search(self, segments: list[EncodedSegment], decoding: DecodingOptions) -> list[SearchResult]:
        """Search a batch. One that fails is halved until a segment fails alone. Raises only if the engine is broken."""
        try:
            return self._engine.search(segments, decoding)
        except Exception as error:
            if len(segments) > 1 and (isinstance(error, MemoryError) or "out of memory" in str(error)):
                self._shrink_batches()
            self._engine.check()
            # Only the type: the message may quote the user's text.
            log.error("%s failed on a batch of %d with %s", self.manifest.name, len(segments), type(error).__name__)
            if len(segments) == 1:
                return [SearchResult([], error=type(error).__name__)]
        half = len(segments) // 2
        return self._search(segments[:half], decoding) + self._search(segments[half:], decoding)

    def _shrink_batches(self) -> None:
        if self._batch_tokens > _FEWEST_TOKENS:
            self._batch_tokens = max(self._batch_tokens // 2, _FEWEST_TOKENS)
        log.warning("%s ran out of memory. Batches now have %d tokens", self.manifest.name, self._batch_tokens)

    def _fail_everything(self, error: Exception, batch: list[_Queued]) -> None:
        if not self.broken.done():
            self.broken.set_result(Unavailable(f"The engine of {self.manifest.name} broke ({error}). Restart it."))
        running = [queued.request for queued in batch]
        for request in (*running, *self._interactive, *self._bulk):
            if not request.future.done():
                request.future.set_exception(self.broken.result())


def _start_threads(count: int) -> SimpleQueue[Callable[[], None]]:
    """A queue of calls for that many threads. A ThreadPoolExecutor's locks and futures cost more than a small batch."""
    calls: SimpleQueue[Callable[[], None]] = SimpleQueue()

    def work() -> None:
        while True:
            calls.get()()

    for _ in range(count):
        threading.Thread(target=work, name="replica", daemon=True).start()
    return calls


def _candidates(lane: Lane, budget: int) -> list[_Queued]:
    """The segments that could share the next batch. The first request's longest comes first."""
    leader = lane[0]
    candidates: list[_Queued] = []
    for request in islice(lane, max(_FEWEST_CONSIDERED, budget // _SHORT_SEGMENT)):
        if request.decoding != leader.decoding or request.future.done():
            continue
        longest = _longest_segments(request, budget) if len(request.waiting) > 1 else request.waiting
        # A request too large for one batch waits for its own turn, or it would slow every small one.
        if request is leader or len(longest) == len(request.waiting):
            candidates += longest
    return candidates


def _longest_segments(request: _QueuedRequest, budget: int) -> list[_Queued]:
    """As many of a request's waiting segments as the budget holds, and at least one."""
    longest: list[_Queued] = []
    for queued in reversed(request.waiting):
        budget -= queued.length
        if longest and budget < 0:
            break
        longest.append(queued)
    return longest


def _fill(candidates: list[_Queued], budget: int) -> list[_Queued]:
    """The first candidate, and each other that fits once all are padded to the longest."""
    batch = candidates[:1]
    longest = candidates[0].length
    for queued in candidates[1:]:
        padded_length = queued.length if queued.length > longest else longest
        if (len(batch) + 1) * padded_length <= budget:
            batch.append(queued)
            longest = padded_length
    return batch


# These two are called from the thread that serves metrics, so they work on a copy.
def _depth(lane: Lane) -> float:
    return sum(len(request.waiting) for request in lane.copy())


def _age(lane: Lane) -> float:
    return max((time.monotonic() - request.last_turn for request in lane.copy() if request.waiting), default=0)
