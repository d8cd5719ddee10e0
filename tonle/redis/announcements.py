"""Reads what workers announce. They may be of any version: a model that cannot be understood becomes a failure."""

from collections import defaultdict
from contextlib import suppress
from itertools import product
from typing import Any, Generic, NamedTuple, TypeVar

from cachetools import LRUCache, cached
from msgspec import Struct, msgpack

from tonle.models.backend import Failure
from tonle.models.manifest import ANY, FORMAT, Manifest, TokenizerInfo
from tonle.redis.messages import (
    FIRST_RELEASE_WORKERS,
    PROTOCOL,
    SILENCE,
    UNREADABLE,
    WORKERS,
    Announcement,
    ServedModel,
)

T = TypeVar("T")
_MODELS_KEPT = 64  # decoded, as the same ones are announced again and again. A judgement
_REMEDY = "Run the same version of Tonle here and on the worker."


class Announced(NamedTuple):
    worker: Announcement
    model: ServedModel
    position: int  # in the worker's list


class _Served(Struct, Generic[T]):
    """Any version's ServedModel, with its manifest read as a T."""

    manifest: T


class _Pair(Struct):
    source: str
    target: str


class _Outline(Struct):
    """As much of any version's manifest as says which requests it would have taken."""

    name: str = "a model"
    directions: list[_Pair] = []
    languages: dict[str, Any] = {}


class _Name(Struct):
    name: str


class AnnouncementReader:
    def __init__(self, redis: Any) -> None:
        self._redis = redis
        self._unreadable_since: dict[bytes, float] = {}  # by message

    async def read(self, now: float) -> tuple[dict[str, list[Announced]], list[Failure]]:
        """The live workers' models by fingerprint, and those that they could not load or this cannot use."""
        models: defaultdict[str, list[Announced]] = defaultdict(list)
        workers, failures = await self._live_workers(now)
        for worker in workers:
            failures += [_read_failure(bytes(failure)) for failure in worker.failures]
            for position, message in enumerate(worker.models + worker.offers):
                model = _read_model(bytes(message), worker.protocol)
                if isinstance(model, Failure):
                    failures.append(model)
                else:
                    models[model.manifest.fingerprint].append(Announced(worker, model, position))
        return models, failures

    async def _live_workers(self, now: float) -> tuple[list[Announcement], list[Failure]]:
        """The announcements, and a failure for each that cannot be read. Those of silent workers are deleted."""
        workers = []
        failures = []
        unreadable_since = {}
        for key in (FIRST_RELEASE_WORKERS, WORKERS):
            for name, message in (await self._redis.hgetall(key)).items():
                try:
                    worker = msgpack.decode(message, type=Announcement)
                    seen = worker.seen
                except UNREADABLE:
                    worker = None
                    # A live worker's message changes at each heartbeat.
                    seen = unreadable_since[message] = self._unreadable_since.get(message, now)
                if now - seen > SILENCE:
                    await self._redis.hdel(key, name)
                elif worker:
                    workers.append(worker)
                else:
                    cause = f"Its announcement cannot be read. {_REMEDY}"
                    failures.append(Failure(f"worker {name.decode(errors='replace')}", [], cause))
        self._unreadable_since = unreadable_since
        return workers, failures


@cached(LRUCache(_MODELS_KEPT))
def _read_failure(message: bytes) -> Failure:
    try:
        return msgpack.decode(message, type=Failure)
    except UNREADABLE:
        return Failure("a model", [], "A worker could not load it. That worker's log says why.")


@cached(LRUCache(_MODELS_KEPT))
def _read_model(message: bytes, protocol: str) -> ServedModel | Failure:
    if protocol != PROTOCOL:
        return _failure(message, "Its worker runs another version of Tonle, whose messages differ.")
    try:
        _check_manifest(msgpack.decode(message, type=_Served[dict[str, Any]]).manifest)
        model = msgpack.decode(message, type=ServedModel)
        if any(len(character) != 1 for character in model.manifest.keymap):
            raise ValueError("its keymap replaces more than single characters")
        return model
    except (*UNREADABLE, ValueError) as error:
        return _failure(message, f"Its worker's manifest is not understood: {error}.")


def _check_manifest(fields: dict[str, Any]) -> None:
    """Raise ValueError for what decoding would pass over, though the model may translate wrongly without it."""
    if fields.get("format") != FORMAT:
        raise ValueError(f"it has format {fields.get('format')}, and this Tonle reads {FORMAT}")
    unknown = fields.keys() - Manifest.__struct_fields__
    if isinstance(fields.get("tokenizer"), dict):
        unknown.update(map(str, fields["tokenizer"].keys() - TokenizerInfo.__struct_fields__))
    if unknown:
        raise ValueError(f"unknown field {min(unknown)!r}")


def _failure(message: bytes, cause: str) -> Failure:
    """A failure with the model's name and pairs, as far as they can be made out."""
    outline = _outline(message)
    pairs = []
    for direction in outline.directions:
        sources = list(outline.languages) if direction.source == ANY else [direction.source]
        targets = list(outline.languages) if direction.target == ANY else [direction.target]
        pairs += [(source, target) for source, target in product(sources, targets) if source != target]
    return Failure(outline.name, pairs, f"{cause} {_REMEDY}")


def _outline(message: bytes) -> _Outline:
    with suppress(*UNREADABLE):
        return msgpack.decode(message, type=_Served[_Outline]).manifest
    with suppress(*UNREADABLE):
        return _Outline(msgpack.decode(message, type=_Served[_Name]).manifest.name)
    return _Outline()
