"""The whole batching policy.

There is no timer: a free replica takes what is waiting, up to a budget of padded tokens. Owners take turns, and so do
each owner's requests, so a large one does not hold up small ones. Interactive work goes before bulk work without
starving it. All state belongs to the event loop; only the engine runs in threads.

An owner who waits for little is light, and any other is heavy. A running batch cannot be stopped, and a full one takes
ten to twenty times as long as a short sentence. So light owners share batches only with each other, and while a heavy
batch runs they have a spare replica, which shares the cores with the rest.
"""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from math import ceil

from tonle import metrics
from tonle.errors import ModelError, Unavailable
from tonle.models.backend import Caller, DecodingOptions, EncodedSegment, EngineOutput, SearchResult
from workers.budget import Budget, is_out_of_memory
from workers.engine.engine import Engine
from workers.engine.plugin import PluginEngine
from workers.engine.threads import start_threads
from workers.lanes import Lane, Queued, QueuedRequest, Requests

log = logging.getLogger(__name__)

# These two trade a job's speed for the latency of callers beside it. docs/benchmarks.md measures both.
BULK_TURN = 4  # when both kinds wait, every fourth batch is bulk
_SHARED_DIVISOR = 2  # of a bulk batch's budget, while interactive callers are about
# The rest are judgements.
_QUIET_SECONDS = 30.0  # after interactive work last met bulk work, bulk batches are whole again
_FEWEST_CONSIDERED = 1024  # waiting requests, for one batch: all that admission lets in, so a full queue pads least
_SHORT_SEGMENT = 16  # tokens. A large batch considers as many requests as it has room for segments this short


@dataclass(slots=True)
class _Batch:
    members: list[Queued]
    budget_tokens: int  # when it was made
    heavy_owners: Collection[str] = ()
    is_bulk: bool = False
    is_on_spare: bool = False
    ran_out_of_memory: bool = False
    has_oversized_segment: bool = False  # one that ran out of memory alone


class Batcher:
    """One engine's queue. Its callers are in this process, in its children, or behind Redis."""

    def __init__(self, engine: Engine | PluginEngine) -> None:
        self.manifest = engine.manifest
        self.codec = engine.codec
        self.placement = engine.placement
        self.device = self.placement.device
        self.capacity = self.placement.replicas * self.placement.batch_tokens
        self.idle = asyncio.Event()  # set while a replica is free and nothing waits
        self.idle.set()
        self.spare_ready = asyncio.Event()  # set while only the spare replica could start a light owner's work
        self._loop = asyncio.get_running_loop()
        self.broken: asyncio.Future[Unavailable] = self._loop.create_future()
        self._engine = engine
        self._searches = start_threads(self.placement.replicas + self.placement.spare_replicas)
        self._interactive = Lane()
        self._bulk = Lane()
        self._free_replicas = self.placement.replicas
        self._free_spares = self.placement.spare_replicas
        self._running_segments = 0  # not counting the spare's
        self._running_bulk = 0  # batches
        self._heavy_owners: Counter[str] = Counter()  # of the running batches
        self._dispatch_is_due = False
        self._turn = 0
        self._interactive_until = 0.0
        self._budget = Budget(self.manifest.name, self.placement.batch_tokens)
        metrics.replicas.labels(self.manifest.name).set(self.placement.replicas)
        for label, lane in zip(metrics.LANES, (self._interactive, self._bulk), strict=True):
            metrics.queue_depth.labels(self.manifest.name, label).set_function(lane.depth)
            metrics.queue_age.labels(self.manifest.name, label).set_function(lane.age)

    def submit(
        self, segments: list[EncodedSegment], decoding: DecodingOptions, caller: Caller, has_backlog: bool = False
    ) -> asyncio.Future[EngineOutput]:
        """Queue segments. Cancelling the future drops those that are still waiting.

        `has_backlog` says that their owner has more waiting elsewhere, and so is heavy.
        """
        if self.broken.done():
            raise self.broken.result()
        future: asyncio.Future[EngineOutput] = self._loop.create_future()
        if not segments:
            future.set_result(EngineOutput([]))
            return future
        request = QueuedRequest(segments, decoding, caller.owner, has_backlog, future)
        if caller.bulk:
            self._bulk.add(request)
        else:
            self._interactive.add(request)
            if self._running_bulk or self._bulk.owners:
                self._interactive_until = request.last_turn + _QUIET_SECONDS
        if not self._dispatch_is_due:
            self._dispatch_is_due = True
            self.idle.clear()
            self.spare_ready.clear()
            # Not at once: whatever else arrives in this turn of the loop can share the batch.
            self._loop.call_soon(self._dispatch)
        return future

    @property
    def is_heavy(self) -> bool:
        """Whether a heavy owner's batch is running."""
        return bool(self._heavy_owners)

    def token_budget(self, decoding: DecodingOptions, bulk: bool) -> int:
        """The padded tokens that a batch may have.

        A running batch cannot be stopped, so bulk ones are kept short once a caller has come while one ran. Callers
        who came only before a job do not count, as short batches cost it about a sixth of its speed.
        """
        budget = decoding.token_budget(self._budget.tokens())
        if bulk and time.monotonic() < self._interactive_until:
            return budget // _SHARED_DIVISOR
        return budget

    def _dispatch(self) -> None:
        """Give a batch to each free replica, for as long as work waits."""
        self._dispatch_is_due = False
        while self._free_replicas and (lane := self._next_lane()):
            self._start_turn(lane)
        if self._may_use_spare():
            self._start_on_spare()
        self.spare_ready.clear()
        if self.broken.done():
            return
        if self._free_replicas:
            self.idle.set()
        elif self._may_use_spare():
            self.spare_ready.set()

    def _next_lane(self) -> Lane | None:
        """The lane whose turn it is, if anything waits."""
        self._interactive.prune()
        self._bulk.prune()
        if not self._bulk.owners:
            return self._interactive if self._interactive.owners else None
        if not self._interactive.owners:
            return self._bulk
        self._turn += 1
        return self._interactive if self._turn % BULK_TURN else self._bulk

    def _start_turn(self, lane: Lane) -> None:
        """Start a batch for the owner whose turn it is, and for the others of its weight."""
        leader = lane.next_owner()
        light = self._light_owners() if lane is self._interactive else []
        is_light = leader in light
        owners = light if is_light else _without(lane.owners, light)
        batch = self._take(lane, owners, self._free_replicas)
        if not is_light:
            batch.heavy_owners = {queued.request.owner for queued in batch.members}
            self._heavy_owners.update(batch.heavy_owners)
        if lane is self._bulk:
            batch.is_bulk = True
            self._running_bulk += 1
        self._free_replicas -= 1
        self._running_segments += len(batch.members)
        self._searches.put(partial(self._run, batch))

    def _may_use_spare(self) -> bool:
        """Whether the spare is free and a heavy batch runs. At other times it would only make batches smaller."""
        return bool(self._free_spares) and self.is_heavy

    def _start_on_spare(self) -> None:
        """Start a batch for the light owners, if any wait."""
        self._interactive.prune()
        if light := self._light_owners():
            batch = self._take(self._interactive, light, free_replicas=0)
            batch.is_on_spare = True
            self._free_spares -= 1
            self._searches.put(partial(self._run, batch))

    def _light_owners(self) -> list[str]:
        return self._interactive.light_owners(self._budget.tokens(), self._heavy_owners)

    def _take(self, lane: Lane, owners: list[str], free_replicas: int) -> _Batch:
        """Take the first request's longest segment, with those nearest to it in length. That request then goes last."""
        queues = [lane.owners[owner] for owner in owners]
        leader = queues[0][0]
        budget = self.token_budget(leader.decoding, bulk=lane is self._bulk)
        candidates = _candidates(queues, budget)
        wanted_length = candidates[0].length
        candidates.sort(key=lambda queued: abs(queued.length - wanted_length))
        members = _fill(candidates[: self._share(leader, len(candidates), free_replicas)], budget)
        for queued in members:
            # Candidates come from the end of the list, which spares searching a long one.
            waiting = queued.request.waiting
            if waiting[-1] is queued:
                waiting.pop()
            else:
                del waiting[waiting.index(queued, -len(candidates))]
        now = time.monotonic()
        metrics.stages["queue"].observe(now - leader.last_turn)
        leader.last_turn = now
        queues[0].rotate(-1)
        return _Batch(members, self._budget.tokens())

    def _share(self, leader: QueuedRequest, candidates: int, free_replicas: int) -> int:
        """How many of the candidates one replica may take. With all of them, the others would run batches of one."""
        if len(leader.waiting) > candidates or not free_replicas:
            return candidates  # there is more for the others, or this is the spare
        under_way = candidates + self._running_segments
        return ceil(min(candidates / free_replicas, under_way / self.placement.replicas))

    def _run(self, batch: _Batch) -> None:
        """Run a batch in a replica's thread, and hand its results to the event loop."""
        started = time.perf_counter()
        try:
            results = self._search([queued.segment for queued in batch.members], batch)
        except Exception as error:
            outcome = partial(self._fail_everything, error, batch)
        else:
            outcome = partial(self._answer, batch, results, time.perf_counter() - started)
        with suppress(RuntimeError):  # the loop has closed, as the process is stopping
            self._loop.call_soon_threadsafe(outcome)

    def _answer(self, batch: _Batch, results: list[SearchResult], seconds: float) -> None:
        answered: dict[QueuedRequest, None] = {}  # the requests, each once
        for queued, result in zip(batch.members, results, strict=True):
            request = queued.request
            request.results[queued.position] = result
            request.unanswered -= 1
            answered[request] = None
        for request in answered:
            request.clock.add(seconds)
            if not request.unanswered and not request.future.done():
                request.future.set_result(EngineOutput(request.results, request.clock.seconds))
        if batch.ran_out_of_memory and not batch.has_oversized_segment:
            self._budget.shrink(batch.budget_tokens)
        self._free_replica_of(batch)
        self._dispatch()

    def _free_replica_of(self, batch: _Batch) -> None:
        if batch.is_on_spare:
            self._free_spares += 1
            return
        self._free_replicas += 1
        self._running_segments -= len(batch.members)
        if batch.is_bulk:
            self._running_bulk -= 1
        if batch.heavy_owners:
            self._heavy_owners -= Counter(batch.heavy_owners)

    def _search(self, segments: list[EncodedSegment], batch: _Batch) -> list[SearchResult]:
        """Search a batch's segments, halving them until one fails alone. Raises only if the engine is broken."""
        try:
            return self._engine.search(segments, batch.members[0].request.decoding)
        except Exception as error:
            # Of a library's error only the type, since its message may quote the user's text.
            cause = str(error) if isinstance(error, ModelError) else type(error).__name__
            if is_out_of_memory(error) or is_out_of_memory(error.__cause__):
                cause = "out of memory"
                batch.ran_out_of_memory = True
                if len(segments) == 1:
                    batch.has_oversized_segment = True
        self._engine.check()
        log.error("%s failed on a batch of %d: %s", self.manifest.name, len(segments), cause)
        if len(segments) == 1:
            return [SearchResult([], error=cause)]
        half = len(segments) // 2
        return self._search(segments[:half], batch) + self._search(segments[half:], batch)

    def _fail_everything(self, error: Exception, batch: _Batch) -> None:
        if not self.broken.done():
            self.broken.set_result(Unavailable(f"The engine of {self.manifest.name} broke ({error}). Restart it."))
        running = [queued.request for queued in batch.members]
        for request in (*running, *self._interactive.requests(), *self._bulk.requests()):
            if not request.future.done():
                request.future.set_exception(self.broken.result())


def _without(owners: Collection[str], left_out: list[str]) -> list[str]:
    unwanted = set(left_out)
    return [owner for owner in owners if owner not in unwanted]


def _candidates(queues: list[Requests], budget: int) -> list[Queued]:
    """The segments that could share the next batch. The first request's longest comes first."""
    leader = queues[0][0]
    candidates: list[Queued] = []
    for request in islice(chain.from_iterable(queues), max(_FEWEST_CONSIDERED, budget // _SHORT_SEGMENT)):
        if request.decoding != leader.decoding or request.future.done():
            continue
        longest = _longest_segments(request, budget) if len(request.waiting) > 1 else request.waiting
        # A request too large for one batch waits for its own turn, or it would slow every small one.
        if request is leader or len(longest) == len(request.waiting):
            candidates += longest
    return candidates


def _longest_segments(request: QueuedRequest, budget: int) -> list[Queued]:
    """As many of a request's waiting segments as the budget holds, and at least one."""
    longest: list[Queued] = []
    for queued in reversed(request.waiting):
        budget -= queued.length
        if longest and budget < 0:
            break
        longest.append(queued)
    return longest


def _fill(candidates: list[Queued], budget: int) -> list[Queued]:
    """The first candidate, and each other that fits once all are padded to the longest."""
    batch = candidates[:1]
    longest = candidates[0].length
    for queued in candidates[1:]:
        padded_length = queued.length if queued.length > longest else longest
        if (len(batch) + 1) * padded_length <= budget:
            batch.append(queued)
            longest = padded_length
    return batch
