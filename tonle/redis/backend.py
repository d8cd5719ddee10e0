"""The models that workers announce in Redis, used as if they were here."""

import asyncio
import logging
import time
from collections import Counter, defaultdict
from contextlib import suppress

from cachetools import TTLCache
from msgspec import msgpack
from redis.exceptions import RedisError

from tonle import metrics
from tonle.errors import Unavailable
from tonle.models.backend import (
    Catalog,
    Failure,
)
from tonle.models.manifest import Manifest
from tonle.models.plugin_codec import codec_for
from tonle.redis import messages
from tonle.redis.announcements import Announced, AnnouncementReader
from tonle.redis.engine import RemoteEngine
from tonle.redis.messages import (
    FIELD,
    HEARTBEAT,
    KEEP,
    PREFIX,
    SILENCE,
    STREAM_KINDS,
    UNREADABLE,
    StreamEntry,
    TokenizerFiles,
    stream_key,
)
from tonle.redis.sender import Sender
from tonle.redis.trouble import Trouble
from tonle.tasks import all_of

log = logging.getLogger(__name__)
_PROBE = f"{PREFIX}:probe"
_START_A_WORKER = "Start one with `tonle worker`."
_MOST_MODELS = 1024  # whose failures are remembered. A judgement


class RedisBackend:
    def __init__(self, url: str, lifetime: float) -> None:
        """`lifetime` is the seconds after which nobody waits for a segment."""
        self.catalog = Catalog()
        self.redis = messages.connect(url)
        self._trouble = Trouble(url)
        self._sender = Sender(self.redis, lifetime, self._trouble)
        self._announcements = AnnouncementReader(self.redis)
        self._known: dict[str, RemoteEngine] = {}  # by fingerprint
        # By fingerprint, why a model could not be set up. It is tried again when that expires.
        self._unusable: TTLCache[str, Failure] = TTLCache(_MOST_MODELS, SILENCE)
        self._logged: set[tuple[str, str]] = set()  # the failures at the last look

    async def run(self) -> None:
        try:
            await all_of([self._sender.run(), self._watch_workers()])
        finally:
            await self.redis.aclose()

    async def _watch_workers(self) -> None:
        while True:
            failures = []
            try:
                failures = await self._update_models()
                self._log_new(failures)
                await self._try_writing()
            except RedisError as error:
                self._trouble.note(error)
            self._update_catalog(failures)
            await asyncio.sleep(HEARTBEAT / 4)

    async def _try_writing(self) -> None:
        """Add an entry that is not kept. A full or read-only Redis answers reads, and would seem to lack workers."""
        pipe = self.redis.pipeline(transaction=False)
        pipe.xadd(_PROBE, {FIELD: b""}, maxlen=0, approximate=False)
        await pipe.expire(_PROBE, KEEP).execute()

    async def _update_models(self) -> list[Failure]:
        """Bring the known models up to date, and return those that workers could not load or this cannot use."""
        now = await messages.redis_time(self.redis)
        models, failures = await self._announcements.read(now)
        for fingerprint, announced in models.items():
            if fingerprint not in self._unusable:
                await self._update_model(announced, now)
            if failure := self._unusable.get(fingerprint):
                failures.append(failure)
        return failures

    async def _update_model(self, announced: list[Announced], now: float) -> None:
        newest = max(announced, key=lambda each: each.worker.started)
        manifest = newest.model.manifest
        try:
            engine = await self._engine_for(manifest)
        except RedisError:
            raise
        except Exception as error:  # tokenizers' libraries raise many kinds
            cause = (
                f"The tokenizer that its worker gave cannot be used ({str(error).rstrip('.')}). "
                "Restart the worker, and run the same version of Tonle here and there."
            )
            self._unusable[manifest.fingerprint] = Failure(manifest.name, manifest.pairs, cause)
            return
        if not engine:
            return
        engine.set_instances([each.model for each in announced])
        silence = now - max(each.worker.seen for each in announced)
        engine.last_seen = time.monotonic() - silence
        engine.position = newest.position
        engine.age = now - newest.worker.started

    async def _engine_for(self, manifest: Manifest) -> RemoteEngine | None:
        """The checkpoint's engine, with this manifest. None while Redis lacks its tokenizer."""
        if engine := self._known.get(manifest.fingerprint):
            if engine.manifest != manifest:  # an equal one would only lose what this has worked out
                codec = engine.model.codec
                engine.model.codec = codec_for(manifest, codec.tokenizer, codec.controls)
            return engine
        data = await self.redis.get(messages.tokenizer_key(manifest.fingerprint))
        if not data:
            return None  # its worker stores it again at the next heartbeat
        files = msgpack.decode(data, type=TokenizerFiles)
        tokenizer = await asyncio.to_thread(manifest.load_tokenizer, files.tokenizer)
        engine = RemoteEngine(self._sender, codec_for(manifest, tokenizer, files.controls))
        self._known[manifest.fingerprint] = engine
        return engine

    def _log_new(self, failures: list[Failure]) -> None:
        current = {(failure.name, failure.cause) for failure in failures}
        for name, cause in sorted(current - self._logged):
            log.warning("A worker of %s is not used. %s", name, cause)
        self._logged = current

    def _update_catalog(self, failures: list[Failure]) -> None:
        """List the live models. One outlasts a short silence, such as a restart of Redis; then its callers are told."""
        failures_by_name = {failure.name: failure for failure in failures}
        live = []
        for fingerprint, engine in list(self._known.items()):
            name = engine.manifest.name
            silence = time.monotonic() - engine.last_seen
            if silence <= SILENCE and not self._trouble.lasting_refusal:
                engine.absence = None
                live.append(engine)
                continue
            cause = self._cause_of_absence(name, failures)
            engine.absence = Unavailable(cause)
            self._sender.fail({stream_key(fingerprint, kind) for kind in STREAM_KINDS}, engine.absence)
            failures_by_name[name] = Failure(name, engine.manifest.pairs, cause)
            replaced = any(other.manifest.name == name and not other.absence for other in self._known.values())
            if replaced and silence > KEEP:
                del self._known[fingerprint]
        live.sort(key=lambda engine: (engine.position, engine.manifest.name, engine.age))
        live_names = {engine.manifest.name for engine in live}
        self.catalog.models = [engine.model for engine in live]
        self.catalog.departed = [engine.model for engine in self._known.values() if engine.absence]
        self.catalog.preparers = sum(instance.preparers for engine in live for instance in engine.instances)
        self.catalog.failures = [failure for name, failure in failures_by_name.items() if name not in live_names]
        self.catalog.remedy = self._trouble.cause or f"No worker has announced a model. {_START_A_WORKER}"
        self.catalog.started = True

    def _cause_of_absence(self, name: str, failures: list[Failure]) -> str:
        """Why a known model cannot be used: Redis's trouble, or else its workers', or else that it has none."""
        if self._trouble.cause:
            return self._trouble.cause
        for failure in failures:
            if failure.name == name:
                return failure.cause
        return f"No worker is running {name}. {_START_A_WORKER}"

    async def measure_queues(self) -> None:
        """Keep the gauges current. Checkpoints that share a name are counted together."""
        while True:
            workers = Counter({failure.name: 0 for failure in self.catalog.failures})
            depths: Counter[tuple[str, str]] = Counter()
            ages: dict[tuple[str, str], float] = defaultdict(float)
            for engine in list(self._known.values()):
                name = engine.manifest.name
                workers[name] += 0 if engine.absence else len(engine.instances)
                for kind in STREAM_KINDS:
                    lane = "bulk" if kind == "bulk" else "interactive"
                    with suppress(RedisError, ValueError):  # no Redis, or no group yet
                        depth, age = await self._backlog(stream_key(engine.manifest.fingerprint, kind))
                        depths[name, lane] += depth + engine.windows.held_back[kind]
                        ages[name, lane] = max(ages[name, lane], age)
            for name, count in workers.items():
                metrics.workers.labels(name).set(count)
            for labels, depth in depths.items():
                metrics.queue_depth.labels(*labels).set(depth)
                metrics.queue_age.labels(*labels).set(ages[labels])
            await asyncio.sleep(HEARTBEAT)

    async def _backlog(self, stream: str) -> tuple[int, float]:
        """How many entries no worker has taken yet, and the age of the oldest, with its wait in its sender."""
        group, *_ = await self.redis.xinfo_groups(stream)
        waiting = max(await self.redis.xlen(stream) - group["pending"], 0)
        oldest = await self.redis.xrange(stream, b"(" + group["last-delivered-id"], count=1)
        if not oldest:
            return waiting, 0
        entry_id, fields = oldest[0]
        age = await messages.redis_time(self.redis) - messages.entry_time(entry_id)
        with suppress(*UNREADABLE):
            age += msgpack.decode(fields.get(FIELD, b""), type=StreamEntry).waited
        return waiting, age
