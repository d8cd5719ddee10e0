"""The models that workers announce in Redis, used as if they were here."""

import asyncio
import logging
import time
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from msgspec import msgpack
from redis.exceptions import RedisError

from tonle import metrics
from tonle.errors import Unavailable
from tonle.models.backend import (
    Catalog,
    DecodingOptions,
    EncodedSegment,
    EngineOutput,
    Failure,
    InferenceClock,
    SearchResult,
)
from tonle.models.codec import Codec, TokenizingModel
from tonle.models.manifest import Manifest
from tonle.redis import messages
from tonle.redis.merging import Merger
from tonle.redis.messages import (
    HEARTBEAT,
    KEEP,
    SILENCE,
    WORKERS,
    Announcement,
    ServedModel,
    TokenizerFiles,
    stream_key,
)
from tonle.redis.sender import Sender

log = logging.getLogger(__name__)
# A judgement: smaller entries let a worker fill a batch more exactly, and cost more commands.
_ENTRIES_A_BATCH = 6


class RemoteEngine:
    """One checkpoint, on however many workers run it."""

    def __init__(self, sender: Sender, codec: Codec) -> None:
        self.model = TokenizingModel(codec, self)
        self.instances: list[ServedModel] = []  # one for each worker
        self.last_seen = 0.0
        self.position = 0  # in its newest worker's list of models
        self.age = 0.0  # seconds since that worker started
        self.absence: Unavailable | None = None
        self._sender = sender
        self._merger = Merger(sender)
        self._large_requests: Counter[str] = Counter()  # by stream: those that have several segments

    @property
    def manifest(self) -> Manifest:
        return self.model.manifest

    @property
    def capacity(self) -> int:
        return sum(instance.replicas * instance.batch_tokens for instance in self.instances)

    @property
    def device(self) -> str:
        return "+".join(sorted({instance.device for instance in self.instances}))

    async def submit(self, segments: list[EncodedSegment], decoding: DecodingOptions, bulk: bool) -> EngineOutput:
        if self.absence:
            raise self.absence
        stream = stream_key(self.manifest.fingerprint, bulk)
        if len(segments) == 1:
            return await self._merger.send(stream, segments[0], decoding, self._entry_tokens(decoding))
        self._large_requests[stream] += 1
        try:
            return await self._send_in_turn(stream, segments, deque(self._entries(segments, decoding)), decoding)
        finally:
            self._large_requests[stream] -= 1

    async def _send_in_turn(
        self, stream: str, segments: list[EncodedSegment], unsent: deque[list[int]], decoding: DecodingOptions
    ) -> EngineOutput:
        """Send a few entries at a time. A stream is first in, first out, and other requests must get in."""
        in_flight: dict[asyncio.Future[EngineOutput], list[int]] = {}
        results = [SearchResult([])] * len(segments)
        clock = InferenceClock()
        try:
            while unsent or in_flight:
                if self.absence:
                    raise self.absence
                while unsent and len(in_flight) <= self._most_in_flight(stream):
                    positions = unsent.popleft()
                    future = self._sender.send(stream, [segments[position] for position in positions], decoding)
                    in_flight[future] = positions
                done, _ = await asyncio.wait(in_flight, return_when=asyncio.FIRST_COMPLETED)
                for future in done:
                    positions = in_flight.pop(future)
                    output = future.result()
                    for position, result in zip(positions, output.results, strict=True):
                        results[position] = result
                    clock.add(output.inference_seconds)
        finally:
            for future in in_flight:
                if not future.cancel():
                    future.exception()  # only the first failure is raised
        return EngineOutput(results, clock.seconds)

    def _most_in_flight(self, stream: str) -> int:
        """One request's share of the entries that keep the workers busy: a batch for each replica, and one spare."""
        batches = sum(instance.replicas + 1 for instance in self.instances)
        return batches * _ENTRIES_A_BATCH // max(self._large_requests[stream], 1)

    def _entry_tokens(self, decoding: DecodingOptions) -> int:
        batch_tokens = min([instance.batch_tokens for instance in self.instances])
        return decoding.token_budget(batch_tokens) // _ENTRIES_A_BATCH

    def _entries(self, segments: list[EncodedSegment], decoding: DecodingOptions) -> Iterator[list[int]]:
        """Positions of segments, longest first, in groups that are a fraction of a batch."""
        most_tokens = self._entry_tokens(decoding)
        entry: list[int] = []
        lengths = [len(segment.tokens) for segment in segments]
        for position in sorted(range(len(segments)), key=lengths.__getitem__, reverse=True):
            if entry and (len(entry) + 1) * lengths[entry[0]] > most_tokens:
                yield entry
                entry = []
            entry.append(position)
        if entry:
            yield entry


class _Announced(NamedTuple):
    worker: Announcement
    model: ServedModel


class RedisBackend:
    def __init__(self, url: str, lifetime: float) -> None:
        """`lifetime` is the seconds after which nobody waits for a segment."""
        self.catalog = Catalog()
        self.redis = messages.connect(url)
        self._address = messages.address(url)
        self._sender = Sender(self.redis, lifetime)
        self._known: dict[str, RemoteEngine] = {}  # by fingerprint
        self._reachable = True

    async def run(self) -> None:
        try:
            await asyncio.gather(self._sender.run(), self._watch_workers())
        finally:
            await self.redis.aclose()

    async def _watch_workers(self) -> None:
        while True:
            failures = []
            try:
                failures = await self._read_announcements()
                self._reachable = True
            except RedisError as error:
                if self._reachable:
                    log.error("Cannot reach Redis at %s: %s Trying again.", self._address, error)
                self._reachable = False
            self._update_catalog(failures)
            await asyncio.sleep(HEARTBEAT / 4)

    async def _read_announcements(self) -> list[Failure]:
        """Bring the known models up to date, and return those that workers could not load."""
        now = await messages.redis_time(self.redis)
        by_fingerprint: defaultdict[str, list[_Announced]] = defaultdict(list)
        failures = []
        for name, message in (await self.redis.hgetall(WORKERS)).items():
            worker = msgpack.decode(message, type=Announcement)
            if now - worker.seen > SILENCE:
                await self.redis.hdel(WORKERS, name)
                continue
            failures += worker.failures
            for model in worker.models:
                by_fingerprint[model.manifest.fingerprint].append(_Announced(worker, model))
        for fingerprint, announced in by_fingerprint.items():
            await self._update_model(fingerprint, announced, now)
        return failures

    async def _update_model(self, fingerprint: str, announced: list[_Announced], now: float) -> None:
        newest = max(announced, key=lambda each: each.worker.started)
        manifest = newest.model.manifest
        if fingerprint not in self._known:
            data = await self.redis.get(messages.tokenizer_key(fingerprint))
            if not data:
                return  # its worker stores it again at the next heartbeat
            files = msgpack.decode(data, type=TokenizerFiles)
            tokenizer = await asyncio.to_thread(manifest.load_tokenizer, files.tokenizer)
            self._known[fingerprint] = RemoteEngine(self._sender, Codec(manifest, tokenizer, files.controls))
        engine = self._known[fingerprint]
        if engine.manifest != manifest:  # an equal one would only lose what this has worked out
            codec = engine.model.codec
            engine.model.codec = Codec(manifest, codec.tokenizer, codec.controls)
        engine.instances = [each.model for each in announced]
        silence = now - max(each.worker.seen for each in announced)
        engine.last_seen = time.monotonic() - silence
        engine.position = newest.worker.models.index(newest.model)
        engine.age = now - newest.worker.started

    def _update_catalog(self, failures: list[Failure]) -> None:
        """List the live models. One outlasts a short silence, such as a restart of Redis; then its callers are told."""
        remedy = "Start one with `tonle worker`." if self._reachable else f"Redis at {self._address} cannot be reached."
        live = []
        for fingerprint, engine in list(self._known.items()):
            name = engine.manifest.name
            silence = time.monotonic() - engine.last_seen
            if silence <= SILENCE:
                engine.absence = None
                live.append(engine)
                continue
            engine.absence = Unavailable(f"No worker is running {name}. {remedy}")
            self._sender.fail({stream_key(fingerprint, bulk) for bulk in (False, True)}, engine.absence)
            failures.append(Failure(name, engine.manifest.pairs, str(engine.absence)))
            replaced = any(other.manifest.name == name and not other.absence for other in self._known.values())
            if replaced and silence > KEEP:
                del self._known[fingerprint]
        live.sort(key=lambda engine: (engine.position, engine.manifest.name, engine.age))
        live_names = {engine.manifest.name for engine in live}
        failures_by_name = {failure.name: failure for failure in failures if failure.name not in live_names}
        self.catalog.models = [engine.model for engine in live]
        self.catalog.departed = [engine.model for engine in self._known.values() if engine.absence]
        self.catalog.preparers = sum(instance.preparers for engine in live for instance in engine.instances)
        self.catalog.failures = list(failures_by_name.values())
        self.catalog.remedy = f"No worker has announced a model. {remedy}"
        self.catalog.started = True

    async def measure_queues(self) -> None:
        """Keep the gauges current. Checkpoints that share a name are counted together."""
        while True:
            workers = Counter({failure.name: 0 for failure in self.catalog.failures})
            depths: Counter[tuple[str, str]] = Counter()
            ages: dict[tuple[str, str], float] = defaultdict(float)
            for engine in list(self._known.values()):
                name = engine.manifest.name
                workers[name] += 0 if engine.absence else len(engine.instances)
                for lane in metrics.LANES:
                    with suppress(RedisError, ValueError):  # no Redis, or no group yet
                        depth, age = await self._backlog(stream_key(engine.manifest.fingerprint, lane == "bulk"))
                        depths[name, lane] += depth
                        ages[name, lane] = max(ages[name, lane], age)
            for name, count in workers.items():
                metrics.workers.labels(name).set(count)
            for labels, depth in depths.items():
                metrics.queue_depth.labels(*labels).set(depth)
                metrics.queue_age.labels(*labels).set(ages[labels])
            await asyncio.sleep(HEARTBEAT)

    async def _backlog(self, stream: str) -> tuple[int, float]:
        """How many entries no worker has taken yet, and the age of the oldest."""
        group, *_ = await self.redis.xinfo_groups(stream)
        waiting = max(await self.redis.xlen(stream) - group["pending"], 0)
        oldest = await self.redis.xrange(stream, b"(" + group["last-delivered-id"], count=1)
        if not oldest:
            return waiting, 0
        entry_id, _ = oldest[0]
        return waiting, await messages.redis_time(self.redis) - messages.entry_time(entry_id)
