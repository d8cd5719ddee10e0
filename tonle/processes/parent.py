"""What a child asks of the process that holds the models, and stand-ins that make those seem to be its own."""

import asyncio

from msgspec import Struct

from tonle.errors import Unavailable
from tonle.models.backend import Caller, Catalog, DecodingOptions, EncodedSegment, EngineOutput, Failure
from tonle.models.codec import TokenizingModel
from tonle.models.manifest import Manifest
from tonle.models.plugin_codec import codec_for
from tonle.processes.channel import UPGRADED, Call, Channel
from tonle.processes.layout import layout_digest


class DescribeModels(Call):
    """Answered with a `LoadedModels`, once every model has been tried."""


class Search(Call, gc=False):
    """Answered with an `EngineOutput`."""

    model: int  # its position in `LoadedModels.models`
    segments: list[EncodedSegment]
    decoding: DecodingOptions
    caller: Caller


class AddUsage(Call, gc=False):
    """Answered with the counter's total."""

    name: str
    amount: int
    seconds: int


class QueueJobs(Call):
    ids: list[str]


class LoadedModel(Struct):
    manifest: Manifest
    tokenizer: bytes
    controls: list[str]
    capacity: int
    device: str


_PROTOCOL = layout_digest((Search, EngineOutput, LoadedModel))


class LoadedModels(Struct):
    models: list[LoadedModel]
    failures: list[Failure]
    protocol: str = _PROTOCOL  # the parent's


class ParentBackend:
    """The parent's embedded backend."""

    def __init__(self, parent: Channel) -> None:
        self.catalog = Catalog()
        self._parent = parent

    async def run(self) -> None:
        try:
            await self._load()
        except Unavailable as error:
            self.catalog.remedy = str(error)
        self.catalog.started = True
        await asyncio.Future()  # the parent's models never change

    async def _load(self) -> None:
        loaded = await self._parent.call(DescribeModels(), LoadedModels)
        if loaded.protocol != _PROTOCOL:
            raise Unavailable(UPGRADED)  # the parent would ignore the fields that it does not know
        models = []
        for position, model in enumerate(loaded.models):
            tokenizer = await asyncio.to_thread(model.manifest.load_tokenizer, model.tokenizer)
            engine = _ParentEngine(self._parent, position, model.capacity, model.device)
            models.append(TokenizingModel(codec_for(model.manifest, tokenizer, model.controls), engine))
        self.catalog.models += models
        self.catalog.failures = loaded.failures


class _ParentEngine:
    def __init__(self, parent: Channel, position: int, capacity: int, device: str) -> None:
        self.capacity = capacity
        self.device = device
        self._parent = parent
        self._position = position

    def submit(
        self, segments: list[EncodedSegment], decoding: DecodingOptions, caller: Caller
    ) -> asyncio.Future[EngineOutput]:
        return self._parent.call(Search(self._position, segments, decoding, caller), EngineOutput)


class ParentCounters:
    """The parent's usage counters, so that a key's limits hold across its children."""

    def __init__(self, parent: Channel) -> None:
        self._parent = parent

    async def add(self, name: str, amount: int, seconds: int, wait: bool) -> int:
        if wait:
            return await self._parent.call(AddUsage(name, amount, seconds), int)
        self._parent.notify(AddUsage(name, amount, seconds))
        return 0


class ParentQueue:
    """The parent's queue of jobs, to which a child only adds."""

    def __init__(self, parent: Channel) -> None:
        self._parent = parent

    async def put(self, ids: list[str]) -> None:
        await self._parent.call(QueueJobs(ids))
