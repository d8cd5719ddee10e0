"""The models that workers announce in Redis, used as if they were here."""

import asyncio
import logging
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress

from msgspec import msgpack
from redis.exceptions import RedisError

from tonle import metrics
from tonle.errors import Unavailable
from tonle.models.backend import Catalog, DecodingOptions, Failure, Hypothesis, ModelOutput, estimate_tokens
from tonle.models.manifest import Manifest
from tonle.models.tokenizer import Tokenizer
from tonle.redis import messages
from tonle.redis.messages import HEARTBEAT, KEEP, SILENCE, WORKERS, Announcement, ServedModel, stream_key
from tonle.redis.sender import Sender

log = logging.getLogger(__name__)
_ENTRIES_A_BATCH = 6


class RemoteModel:
    def __init__(self, sender: Sender, manifest: Manifest, tokenizer: Tokenizer) -> None:
        self.manifest, self.tokenizer = manifest, tokenizer
        self.offers: list[ServedModel] = []
        self.seen = 0.0
        self.preference = (0, 0.0)  # its place in a worker's list, and how long ago its newest worker started
        self.absence: Unavailable | None = None
        self._sender = sender
        self._sharing = [0, 0]  # requests with entries still to send, interactive and bulk

    @property
    def capacity(self) -> int:
        return sum(offer.replicas * offer.batch_tokens for offer in self.offers)

    @property
    def device(self) -> str:
        return "+".join(sorted({offer.device for offer in self.offers}))

    async def translate(self, texts: list[str], decoding: DecodingOptions, bulk: bool = False) -> ModelOutput:
        """A stream is first in, first out. So only enough is sent to keep the workers busy, and others can get in."""
        output = ModelOutput([Hypothesis("")] * len(texts))
        entries = list(self._entries(texts, decoding))[::-1]
        flying: dict[asyncio.Future[ModelOutput], list[int]] = {}
        large = len(entries) > 1
        self._sharing[bulk] += large
        try:
            while entries or flying:
                if self.absence:
                    raise self.absence
                batches = sum(offer.replicas + 1 for offer in self.offers)
                while entries and len(flying) <= batches * _ENTRIES_A_BATCH // max(self._sharing[bulk], 1):
                    stream, positions = stream_key(self.manifest.fingerprint, bulk), entries.pop()
                    flying[self._sender.send(stream, [texts[position] for position in positions], decoding)] = positions
                done, _ = await asyncio.wait(flying, return_when=asyncio.FIRST_COMPLETED)
                for future in done:
                    for position, hypothesis in zip(flying.pop(future), future.result().hypotheses, strict=True):
                        output.hypotheses[position] = hypothesis
                    output.count_inference(future.result().inference)
        finally:
            self._sharing[bulk] -= large
            for future in flying:
                if not future.cancel():
                    future.exception()  # only the first failure is raised
        return output

    def _entries(self, texts: list[str], decoding: DecodingOptions) -> Iterator[list[int]]:
        """Positions of texts, longest first, in groups that are a fraction of a batch."""
        most = decoding.budget(min(offer.batch_tokens for offer in self.offers)) // _ENTRIES_A_BATCH
        entry: list[int] = []
        for position in sorted(range(len(texts)), key=lambda position: -len(texts[position])):
            if entry and (len(entry) + 1) * estimate_tokens(texts[entry[0]]) > most:
                yield entry
                entry = []
            entry.append(position)
        if entry:
            yield entry


class RedisBackend:
    def __init__(self, url: str, lifetime: float) -> None:
        self.catalog = Catalog()
        self.redis = messages.connect(url)
        self._address = messages.address(url)
        self._sender = Sender(self.redis, lifetime)
        self._known: dict[str, RemoteModel] = {}
        self._reachable = True

    async def run(self) -> None:
        try:
            await asyncio.gather(self._sender.run(), self._watch(), self._measure())
        finally:
            await self.redis.aclose()

    async def _watch(self) -> None:
        while True:
            try:
                failures = await self._poll()
                self._reachable = True
            except RedisError as error:
                if self._reachable:
                    log.error("Cannot reach Redis at %s: %s Trying again.", self._address, error)
                failures, self._reachable = [], False
            self._publish(failures)
            await asyncio.sleep(HEARTBEAT / 4)

    async def _measure(self) -> None:
        while True:
            workers: Counter[str] = Counter(dict.fromkeys((failure.name for failure in self.catalog.failures), 0))
            depths: Counter[tuple[str, str]] = Counter()
            ages: dict[tuple[str, str], float] = defaultdict(float)
            for model in list(self._known.values()):
                workers[name := model.manifest.name] += 0 if model.absence else len(model.offers)
                for bulk, lane in enumerate(metrics.LANES):
                    with suppress(RedisError, ValueError):  # no Redis, or no group yet
                        depth, age = await self._backlog(stream_key(model.manifest.fingerprint, bool(bulk)))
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
        (group, *_), length = await self.redis.xinfo_groups(stream), await self.redis.xlen(stream)
        oldest = await self.redis.xrange(stream, b"(" + group["last-delivered-id"], count=1)
        age = await messages.redis_time(self.redis) - messages.entry_time(oldest[0][0]) if oldest else 0
        return max(length - group["pending"], 0), age

    async def _poll(self) -> list[Failure]:
        now = await messages.redis_time(self.redis)
        offers: defaultdict[str, list[tuple[Announcement, ServedModel]]] = defaultdict(list)
        failures = []
        for worker, message in (await self.redis.hgetall(WORKERS)).items():
            announcement = msgpack.decode(message, type=Announcement)
            if now - announcement.seen > SILENCE:
                await self.redis.hdel(WORKERS, worker)
                continue
            failures += announcement.failures
            for offer in announcement.offers:
                offers[offer.manifest.fingerprint].append((announcement, offer))
        for fingerprint, offered in offers.items():
            newest, offer = max(offered, key=lambda pair: pair[0].started)
            if fingerprint not in self._known:
                if not (data := await self.redis.get(messages.tokenizer_key(fingerprint))):
                    continue
                self._known[fingerprint] = RemoteModel(
                    self._sender, offer.manifest, await asyncio.to_thread(offer.manifest.load_tokenizer, data)
                )
            model = self._known[fingerprint]
            if model.manifest != offer.manifest:  # an equal one would only lose what this has worked out
                model.manifest = offer.manifest
            model.offers = [offer for _, offer in offered]
            model.seen = time.monotonic() - min(now - announcement.seen for announcement, _ in offered)
            model.preference = (newest.offers.index(offer), now - newest.started)
        return failures

    def _publish(self, failures: list[Failure]) -> None:
        """A model outlasts a short silence, such as a restart of Redis. After that its callers are told."""
        remedy = "Start one with `tonle worker`." if self._reachable else f"Redis at {self._address} cannot be reached."
        live = []
        for fingerprint, model in list(self._known.items()):
            name, silence = model.manifest.name, time.monotonic() - model.seen
            model.absence = Unavailable(f"No worker is running {name}. {remedy}") if silence > SILENCE else None
            if not model.absence:
                live.append(model)
                continue
            self._sender.fail({stream_key(fingerprint, bulk) for bulk in (False, True)}, model.absence)
            failures.append(Failure(name, model.manifest.pairs, str(model.absence)))
            if silence > KEEP and any(
                other.manifest.name == name and not other.absence for other in self._known.values()
            ):
                del self._known[fingerprint]  # it has been replaced
        self.catalog.models = [
            *sorted(live, key=lambda model: (model.preference[0], model.manifest.name, model.preference))
        ]
        names = {model.manifest.name for model in live}
        self.catalog.failures = [*{failure.name: failure for failure in failures if failure.name not in names}.values()]
        self.catalog.remedy = f"No worker has announced a model. {remedy}"
        self.catalog.started = True
