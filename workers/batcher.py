"""The whole batching policy.

There is no timer: a free replica takes what is waiting, up to a budget of padded tokens. Requests take turns, so a
large one does not hold up small ones, and interactive ones go before bulk ones without starving them. All state
belongs to the event loop; only the engine runs in threads.
"""

import asyncio
import logging
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from math import ceil
from typing import NamedTuple

from tonle import metrics
from tonle.errors import Unavailable
from tonle.models.backend import DecodingOptions, Hypothesis, InferenceClock, ModelOutput, estimate_tokens
from workers.engine.engine import Engine

log = logging.getLogger(__name__)

# These two trade a job's speed for the latency of callers beside it. docs/benchmarks.md measures both.
BULK_TURN = 4  # when both kinds wait, every fourth batch is bulk
_SHARED_DIVISOR = 2  # of a bulk batch's budget, while interactive callers are about
# The rest are judgements.
_QUIET_SECONDS = 30.0  # without interactive work, after which bulk batches are whole again
_FEWEST_TOKENS = 128  # running out of memory shrinks a batch no further, since one sentence may have as many
_LOOK_AHEAD = 256  # waiting requests that are considered for a batch, which bounds the time to choose one


class _QueuedRequest:
    """One caller's segments, until all have their hypotheses."""

    __slots__ = ("clock", "decoding", "future", "hypotheses", "last_turn", "texts", "unanswered", "waiting")

    def __init__(self, texts: list[str], decoding: DecodingOptions) -> None:
        self.texts = texts
        self.decoding = decoding
        self.waiting = sorted(range(len(texts)), key=lambda index: len(texts[index]))  # the longest last
        self.hypotheses = [Hypothesis("")] * len(texts)
        self.unanswered = len(texts)
        self.clock = InferenceClock()
        self.future: asyncio.Future[ModelOutput] = asyncio.get_running_loop().create_future()
        self.last_turn = time.monotonic()  # at first, its arrival

    def answer(self, position: int, hypothesis: Hypothesis, seconds: float) -> None:
        self.hypotheses[position] = hypothesis
        self.clock.add(seconds)
        self.unanswered -= 1
        if not self.unanswered and not self.future.done():
            self.future.set_result(ModelOutput(self.hypotheses, self.clock.seconds))


class _Segment(NamedTuple):
    request: _QueuedRequest
    position: int
    tokens: int


Lane = deque[_QueuedRequest]


class Batcher:
    """A model of the embedded backend. In a worker, it is fed from Redis."""

    def __init__(self, engine: Engine) -> None:
        self.manifest = engine.manifest
        self.tokenizer = engine.tokenizer
        self.placement = engine.placement
        self.device = self.placement.device
        self.capacity = self.placement.replicas * self.placement.batch_tokens
        self.idle = asyncio.Event()  # set while a replica is free and nothing waits
        self.idle.set()
        self.broken: asyncio.Future[Unavailable] = asyncio.get_running_loop().create_future()
        self._engine = engine
        self._threads = ThreadPoolExecutor(self.placement.replicas, "replica")
        self._interactive: Lane = deque()
        self._bulk: Lane = deque()
        self._running: dict[asyncio.Task[None] | None, int] = {}  # the size of each batch
        self._turn = 0
        self._interactive_until = 0.0
        self._batch_tokens = self.placement.batch_tokens
        metrics.replicas.labels(self.manifest.name).set(self.placement.replicas)
        for label, lane in zip(metrics.LANES, (self._interactive, self._bulk), strict=True):
            metrics.queue_depth.labels(self.manifest.name, label).set_function(partial(_depth, lane))
            metrics.queue_age.labels(self.manifest.name, label).set_function(partial(_age, lane))

    async def translate(self, texts: list[str], decoding: DecodingOptions, bulk: bool = False) -> ModelOutput:
        return await self.submit(texts, decoding, bulk)

    def submit(self, texts: list[str], decoding: DecodingOptions, bulk: bool) -> asyncio.Future[ModelOutput]:
        """Queue segments. Cancelling the future drops those that are still waiting."""
        if self.broken.done():
            raise self.broken.result()
        request = _QueuedRequest(texts, decoding)
        if not texts:
            request.future.set_result(ModelOutput([]))
            return request.future
        if bulk:
            self._bulk.append(request)
        else:
            self._interactive.append(request)
            self._interactive_until = time.monotonic() + _QUIET_SECONDS
        self.idle.clear()
        # Not at once: whatever else arrives in this turn of the loop can share the batch.
        asyncio.get_running_loop().call_soon(self._dispatch)
        return request.future

    def token_budget(self, decoding: DecodingOptions, bulk: bool) -> int:
        """The padded tokens that a batch may have.

        A running batch cannot be stopped, so bulk ones are kept short while anyone is likely to wait behind them.
        """
        budget = decoding.token_budget(self._batch_tokens)
        if bulk and time.monotonic() < self._interactive_until:
            return budget // _SHARED_DIVISOR
        return budget

    @property
    def _free_replicas(self) -> int:
        return self.placement.replicas - len(self._running)

    def _dispatch(self) -> None:
        """Give a batch to each free replica, for as long as work waits."""
        while self._free_replicas and (lane := self._next_lane()):
            batch = self._take(lane)
            self._running[asyncio.create_task(self._run(batch))] = len(batch)
        if self._free_replicas and not self.broken.done():
            self.idle.set()

    def _next_lane(self) -> Lane:
        """The lane whose turn it is. It is empty if nothing waits."""
        for lane in (self._interactive, self._bulk):
            while lane and (lane[0].future.done() or not lane[0].waiting):
                lane.popleft()
        if not (self._interactive and self._bulk):
            return self._interactive or self._bulk
        self._turn += 1
        return self._interactive if self._turn % BULK_TURN else self._bulk

    def _take(self, lane: Lane) -> list[_Segment]:
        """Take the first request's longest segment, with those nearest to it in length. That request then goes last."""
        leader = lane[0]
        budget = self.token_budget(leader.decoding, bulk=lane is self._bulk)
        candidates = _candidates(lane, budget)
        wanted_length = candidates[0].tokens
        candidates.sort(key=lambda segment: abs(segment.tokens - wanted_length))
        batch = _fill(candidates[: self._share(leader, len(candidates))], budget)
        for request, position, _ in batch:
            # Candidates come from the end of the list, which spares searching a long one.
            del request.waiting[request.waiting.index(position, -len(candidates))]
        now = time.monotonic()
        metrics.stages["queue"].observe(now - leader.last_turn)
        leader.last_turn = now
        lane.rotate(-1)
        return batch

    def _share(self, leader: _QueuedRequest, candidates: int) -> int:
        """How many of the candidates one replica may take. With all of them, the others would run batches of one."""
        if len(leader.waiting) > candidates:
            return candidates  # there is more for the others
        under_way = candidates + sum(self._running.values())
        return ceil(min(candidates / self._free_replicas, under_way / self.placement.replicas))

    async def _run(self, batch: list[_Segment]) -> None:
        texts = [request.texts[position] for request, position, _ in batch]
        decoding = batch[0].request.decoding
        started = time.perf_counter()
        try:
            loop = asyncio.get_running_loop()
            hypotheses = await loop.run_in_executor(self._threads, self._translate, texts, decoding)
        except Exception as error:
            self._fail_everything(error, batch)
        else:
            seconds = time.perf_counter() - started
            for (request, position, _), hypothesis in zip(batch, hypotheses, strict=True):
                request.answer(position, hypothesis, seconds)
        del self._running[asyncio.current_task()]
        self._dispatch()

    def _translate(self, texts: list[str], decoding: DecodingOptions) -> list[Hypothesis]:
        """Run a batch. One that fails is halved until a segment fails alone. Raises only if the engine is broken."""
        try:
            return self._engine.translate(texts, decoding)
        except Exception as error:
            if len(texts) > 1 and (isinstance(error, MemoryError) or "out of memory" in str(error)):
                self._shrink_batches()
            self._engine.check()
            # Only the type: the message may quote the user's text.
            log.error("%s failed on a batch of %d with %s", self.manifest.name, len(texts), type(error).__name__)
            if len(texts) == 1:
                return [Hypothesis(type(error).__name__, "failed")]
        half = len(texts) // 2
        return self._translate(texts[:half], decoding) + self._translate(texts[half:], decoding)

    def _shrink_batches(self) -> None:
        if self._batch_tokens > _FEWEST_TOKENS:
            self._batch_tokens = max(self._batch_tokens // 2, _FEWEST_TOKENS)
        log.warning("%s ran out of memory. Batches now have %d tokens", self.manifest.name, self._batch_tokens)

    def _fail_everything(self, error: Exception, batch: list[_Segment]) -> None:
        if not self.broken.done():
            self.broken.set_result(Unavailable(f"The engine of {self.manifest.name} broke ({error}). Restart it."))
        running = [segment.request for segment in batch]
        for request in (*running, *self._interactive, *self._bulk):
            if not request.future.done():
                request.future.set_exception(self.broken.result())


def _candidates(lane: Lane, budget: int) -> list[_Segment]:
    """The segments that could share the next batch. The first request's longest comes first."""
    leader = lane[0]
    candidates: list[_Segment] = []
    for request in islice(lane, _LOOK_AHEAD):
        if request.decoding != leader.decoding or request.future.done():
            continue
        segments = _longest_segments(request, budget)
        # A request too large for one batch waits for its own turn, or it would slow every small one.
        if request is leader or len(segments) == len(request.waiting):
            candidates += segments
    return candidates


def _longest_segments(request: _QueuedRequest, budget: int) -> list[_Segment]:
    """As many of a request's waiting segments as the budget holds, and at least one."""
    segments: list[_Segment] = []
    for position in reversed(request.waiting):
        tokens = estimate_tokens(request.texts[position])
        budget -= tokens
        if segments and budget < 0:
            break
        segments.append(_Segment(request, position, tokens))
    return segments


def _fill(candidates: list[_Segment], budget: int) -> list[_Segment]:
    """The first candidate, and each other that fits once all are padded to the longest."""
    batch = candidates[:1]
    longest = candidates[0].tokens
    for segment in candidates[1:]:
        padded_length = max(longest, segment.tokens)
        if (len(batch) + 1) * padded_length <= budget:
            batch.append(segment)
            longest = padded_length
    return batch


# These two are called from the thread that serves metrics, so they work on a copy.
def _depth(lane: Lane) -> float:
    return sum(len(request.waiting) for request in lane.copy())


def _age(lane: Lane) -> float:
    return max((time.monotonic() - request.last_turn for request in lane.copy() if request.waiting), default=0)
