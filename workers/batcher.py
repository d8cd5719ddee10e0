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
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from math import ceil
from typing import NamedTuple

from tonle import metrics
from tonle.errors import Unavailable
from tonle.models.backend import DecodingOptions, Hypothesis, ModelOutput, estimate_tokens
from workers.engine.engine import Engine

log = logging.getLogger(__name__)

BULK_TURN = 4  # when both kinds wait, every fourth batch is bulk
_QUIET = 30.0  # seconds without interactive work, after which bulk batches are whole again
_SHARED_DIVISOR = 2
_FEWEST_TOKENS = 128
_LOOK_AHEAD = 256  # how many waiting requests are considered for a batch


@dataclass(eq=False, slots=True)
class _Request:
    texts: list[str]
    decoding: DecodingOptions
    waiting: list[int]  # indices of texts, the longest last
    output: ModelOutput
    unanswered: int
    future: asyncio.Future[ModelOutput]
    served: float = field(default_factory=time.monotonic)  # when it arrived, or last had a turn


class _Segment(NamedTuple):
    request: _Request
    position: int
    tokens: int


class Batcher:
    """The embedded side of the translate seam, and the far end of the Redis side."""

    def __init__(self, engine: Engine) -> None:
        self.manifest, self.tokenizer, self.placement = engine.manifest, engine.tokenizer, engine.placement
        self.device = self.placement.device
        self.capacity = self.placement.replicas * self.placement.batch_tokens
        self.idle = asyncio.Event()  # set while a replica is free and nothing waits
        self.idle.set()
        self.broken: asyncio.Future[Unavailable] = asyncio.get_running_loop().create_future()
        self._engine = engine
        self._threads = ThreadPoolExecutor(self.placement.replicas, "replica")
        self._lanes: tuple[deque[_Request], deque[_Request]] = (deque(), deque())  # interactive, bulk
        self._running: dict[asyncio.Task[None] | None, int] = {}  # the size of each batch
        self._turn = 0
        self._interactive_until = 0.0
        self._batch_tokens = self.placement.batch_tokens
        metrics.replicas.labels(self.manifest.name).set(self.placement.replicas)
        for label, lane in zip(metrics.LANES, self._lanes, strict=True):
            metrics.queue_depth.labels(self.manifest.name, label).set_function(partial(_depth, lane))
            metrics.queue_age.labels(self.manifest.name, label).set_function(partial(_age, lane))

    async def translate(self, texts: list[str], decoding: DecodingOptions, bulk: bool = False) -> ModelOutput:
        return await self.submit(texts, decoding, bulk)

    def submit(self, texts: list[str], decoding: DecodingOptions, bulk: bool) -> asyncio.Future[ModelOutput]:
        if self.broken.done():
            raise self.broken.result()
        loop = asyncio.get_running_loop()
        waiting = sorted(range(len(texts)), key=lambda index: len(texts[index]))
        request = _Request(
            texts, decoding, waiting, ModelOutput([Hypothesis("")] * len(texts)), len(texts), loop.create_future()
        )
        if texts:
            self._lanes[bulk].append(request)
            self._interactive_until = self._interactive_until if bulk else time.monotonic() + _QUIET
            self.idle.clear()
            # Whatever else arrives in this turn of the loop can share the batch.
            loop.call_soon(self._dispatch)
        else:
            request.future.set_result(request.output)
        return request.future

    def budget(self, decoding: DecodingOptions, bulk: bool) -> int:
        """A running batch cannot be stopped, so bulk ones are kept short while anyone is likely to wait behind them."""
        shared = bulk and time.monotonic() < self._interactive_until
        return decoding.budget(self._batch_tokens) // (_SHARED_DIVISOR if shared else 1)

    def _dispatch(self) -> None:
        while (free := self.placement.replicas - len(self._running)) and (lane := self._next_lane()):
            batch = self._take(lane, free)
            self._running[asyncio.create_task(self._run(batch))] = len(batch)
        if free and not self.broken.done():
            self.idle.set()

    def _next_lane(self) -> deque[_Request]:
        for lane in self._lanes:
            while lane and (lane[0].future.done() or not lane[0].waiting):
                lane.popleft()
        interactive, bulk = self._lanes
        if not (interactive and bulk):
            return interactive or bulk
        self._turn += 1
        return interactive if self._turn % BULK_TURN else bulk

    def _take(self, lane: deque[_Request], free: int) -> list[_Segment]:
        """The first request's longest segment, with those nearest to it in length. The request then goes last."""
        leader = lane[0]
        budget = self.budget(leader.decoding, bulk=lane is self._lanes[1])
        pool: list[_Segment] = []
        for request in islice(lane, _LOOK_AHEAD):
            if request.decoding != leader.decoding or request.future.done():
                continue
            offered = self._offer(request, budget)
            # A request too large for one batch waits for its own turn, or it would slow every small one.
            if request is leader or len(offered) == len(request.waiting):
                pool += offered
        pivot = pool[0].tokens
        pool.sort(key=lambda segment: abs(segment.tokens - pivot))

        # Leave the other replicas their share. Otherwise one takes nearly all, and the rest run batches of one.
        under_way = len(pool) + sum(self._running.values())
        share = ceil(min(len(pool) / free, under_way / self.placement.replicas))
        share = len(pool) if len(leader.waiting) > len(pool) else share
        batch, longest = [pool[0]], pivot
        for segment in pool[1:share]:
            if (len(batch) + 1) * max(longest, segment.tokens) <= budget:
                batch.append(segment)
                longest = max(longest, segment.tokens)
        for request, position, _ in batch:
            tail = request.waiting[-len(pool) :]
            del request.waiting[tail.index(position) - len(tail)]
        metrics.stages["queue"].observe(time.monotonic() - leader.served)
        leader.served = time.monotonic()
        lane.rotate(-1)
        return batch

    @staticmethod
    def _offer(request: _Request, budget: int) -> list[_Segment]:
        offered: list[_Segment] = []
        for position in reversed(request.waiting):
            tokens = estimate_tokens(request.texts[position])
            budget -= tokens
            if offered and budget < 0:
                break
            offered.append(_Segment(request, position, tokens))
        return offered

    async def _run(self, batch: list[_Segment]) -> None:
        texts, started = [request.texts[position] for request, position, _ in batch], time.perf_counter()
        try:
            loop = asyncio.get_running_loop()
            hypotheses = await loop.run_in_executor(self._threads, self._translate, texts, batch[0].request.decoding)
        except Exception as error:
            self._break(error, batch)
        else:
            seconds = time.perf_counter() - started
            for (request, position, _), hypothesis in zip(batch, hypotheses, strict=True):
                request.output.hypotheses[position] = hypothesis
                request.output.count_inference(seconds)
                request.unanswered -= 1
                if not request.unanswered and not request.future.done():
                    request.future.set_result(request.output)
        del self._running[asyncio.current_task()]
        self._dispatch()

    def _translate(self, texts: list[str], decoding: DecodingOptions) -> list[Hypothesis]:
        """Halve a batch that fails until the segment at fault fails alone. Raise only if the engine is broken."""
        try:
            return self._engine.translate(texts, decoding)
        except Exception as error:
            if len(texts) > 1 and (isinstance(error, MemoryError) or "out of memory" in str(error)):
                self._batch_tokens = max(self._batch_tokens // 2, min(self._batch_tokens, _FEWEST_TOKENS))
                log.warning("%s ran out of memory. Batches now have %d tokens", self.manifest.name, self._batch_tokens)
            self._engine.check()
            # Only the type: the message may quote the user's text.
            log.error("%s failed on a batch of %d with %s", self.manifest.name, len(texts), type(error).__name__)
            if len(texts) == 1:
                return [Hypothesis(type(error).__name__, "failed")]
        half = len(texts) // 2
        return self._translate(texts[:half], decoding) + self._translate(texts[half:], decoding)

    def _break(self, error: Exception, batch: list[_Segment]) -> None:
        if not self.broken.done():
            self.broken.set_result(Unavailable(f"The engine of {self.manifest.name} broke ({error}). Restart it."))
        for request in (*(segment.request for segment in batch), *self._lanes[0], *self._lanes[1]):
            if not request.future.done():
                request.future.set_exception(self.broken.result())


# These two are called from the thread that serves metrics, so they work on a copy.
def _depth(lane: deque[_Request]) -> float:
    return sum(len(request.waiting) for request in lane.copy())


def _age(lane: deque[_Request]) -> float:
    return max((time.monotonic() - request.served for request in lane.copy() if request.waiting), default=0)
