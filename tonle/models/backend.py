"""The contract between the pipeline and a backend, which runs the models: in this process, or behind Redis.

A segment is a text as a model gets it: a masked sentence, or a part of one. The pipeline sends segments to a `Model`,
which tokenizes them in the caller's own process. Only tokens go on to a `Batching` engine, wherever that runs.
"""

import asyncio
import time
from collections.abc import Awaitable
from dataclasses import dataclass, field
from typing import Literal, Protocol

from msgspec import Struct

from tonle.models.manifest import Manifest
from tonle.models.tokenizer import Tokenizer
from tonle.text.edits import Span

# too_long: nothing was translated. unfinished: the output hit its length cap. garbled: it held control tokens.
# invented: the model would have written much the same with no source.
# failed: the engine raised an error on this segment, which `text` names.
HypothesisStatus = Literal["ok", "too_long", "unfinished", "garbled", "invented", "failed"]


class DecodingOptions(Struct, frozen=True, array_like=True):
    """How to translate. Segments with equal options can share a batch."""

    source: str
    target: str
    beam_size: int = 1
    temperature: float = 0.0  # above zero, sample
    top_p: float = 1.0
    alternatives: int = 0
    align: bool = False
    no_repeats: bool = False  # forbid repeating a phrase, to get out of a loop
    full_vocabulary: bool = False
    label: str = ""  # put before the source and its translation, and taken off again, to get out of a stock sentence

    @property
    def width(self) -> int:
        """How many hypotheses the search keeps."""
        return max(self.beam_size, self.alternatives + 1)

    def token_budget(self, batch_tokens: int) -> int:
        """The padded source tokens in a batch, given those of a greedy one.

        Beams share the encoder, which is taken to be two thirds of a greedy token's cost.
        """
        return batch_tokens * 3 // (2 + self.width)


class Caller(Struct, frozen=True, array_like=True):
    """Whose segments they are. Owners take turns at a model, and bulk work gives way to the rest."""

    owner: str = ""  # a key's id
    bulk: bool = False


ANYONE = Caller()
LIGHT_SHARE = 1 / 4  # of a batch. An owner who waits for no more need not queue behind the others. A judgement


class Alignment(Struct, frozen=True, array_like=True):
    """Attention between characters: `weights` has a row for each target span, and a byte for each source span."""

    source: list[Span]
    target: list[Span]
    weights: bytes


class Hypothesis(Struct, frozen=True, array_like=True):
    """A model's translation of a segment, not yet checked."""

    text: str
    status: HypothesisStatus = "ok"
    score: float = 0.0  # mean log-probability of a token
    alternatives: tuple["Hypothesis", ...] = ()  # the next best that are sound
    alignment: Alignment | None = None


class ModelOutput(Struct, array_like=True):
    hypotheses: list[Hypothesis]
    inference_seconds: float = 0.0  # during which the engine worked on any of these segments


class EncodedSegment(Struct, array_like=True, gc=False):
    tokens: list[str]  # with the direction's markers
    words: str = ""  # those that the output may have to copy, parted by spaces, if its vocabulary is limited


class SearchResult(Struct, array_like=True, gc=False):
    """What an engine found for one segment."""

    outputs: list[list[str]]  # the best, and then any alternatives
    scores: list[float] = []  # each one's mean log-probability of a token
    invented: tuple[int, ...] = ()  # the ranks of those that do not come from the source
    attention: bytes = b""  # a row for each token of the best one's text, with a byte for each of the source's
    error: str = ""  # the type of what the engine raised, in which case there is no output


class EngineOutput(Struct, array_like=True, gc=False):
    results: list[SearchResult]
    inference_seconds: float = 0.0


class InferenceClock:
    """Adds up the engine's time for one caller. Time that batches spent side by side counts once."""

    __slots__ = ("_counted_until", "seconds")

    def __init__(self) -> None:
        self.seconds = 0.0
        self._counted_until = 0.0

    def add(self, seconds: float) -> None:
        """Count work that has just ended."""
        now = time.perf_counter()
        self.seconds += min(seconds, now - self._counted_until)
        self._counted_until = now


class Batching(Protocol):
    """The way to an engine that batches all its callers' segments: in this process, in its parent, or behind Redis."""

    @property
    def capacity(self) -> int:
        """How many source tokens its replicas can work on at once."""

    @property
    def device(self) -> str: ...

    def submit(
        self, segments: list[EncodedSegment], decoding: DecodingOptions, caller: Caller
    ) -> Awaitable[EngineOutput]:
        """Give one result for each segment, in order, or raise Unavailable. Cancelling drops the waiting work."""


class Model(Protocol):
    """A model that is ready to translate."""

    @property
    def manifest(self) -> Manifest: ...

    @property
    def tokenizer(self) -> Tokenizer: ...

    @property
    def capacity(self) -> int: ...

    @property
    def device(self) -> str: ...

    async def translate(self, texts: list[str], decoding: DecodingOptions, caller: Caller = ANYONE) -> ModelOutput:
        """Give one hypothesis for each segment, in order, or raise Unavailable. Cancelling drops the waiting work."""


class Failure(Struct, frozen=True):
    """A model that cannot translate now. `pairs` is empty if they are not known."""

    name: str
    pairs: list[tuple[str, str]]
    cause: str


@dataclass
class Catalog:
    """A backend's models, in order of preference."""

    models: list[Model] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    routes: dict[str, str] = field(default_factory=dict)  # "source:target" to the name of the model that takes it
    started: bool = False  # whether start-up has tried every model
    remedy: str = "The models are still loading. Try again shortly."  # what to say while there are none
    departed: list[Model] = field(default_factory=list)  # models whose workers have gone, and may come back
    preparers: int = 0  # how many processes must prepare text to keep all the models busy

    @property
    def ready(self) -> bool:
        return self.started and bool(self.models)

    async def wait_until_started(self) -> None:
        while not self.started:
            await asyncio.sleep(0.02)

    async def wait_until_ready(self) -> None:
        while not self.ready:
            await asyncio.sleep(0.02)


class Backend(Protocol):
    """Where models run. Its catalog is kept current for as long as `run` lasts."""

    catalog: Catalog

    async def run(self) -> None: ...
