"""The contract between the pipeline and whatever translates segments: a batcher here, or workers behind Redis."""

import asyncio
import time
from dataclasses import dataclass, field
from typing import Literal, Protocol

from msgspec import Struct

from tonle.models.manifest import Manifest
from tonle.models.tokenizer import Tokenizer
from tonle.text.edits import Span

# too_long: nothing was translated. unfinished: the output hit its length cap. garbled: it held control tokens.
# failed: the engine raised an error on this segment, which `text` names.
Status = Literal["ok", "too_long", "unfinished", "garbled", "failed"]


class DecodingOptions(Struct, frozen=True, array_like=True):
    """How to translate. Segments with equal orders can share a batch."""

    source: str
    target: str
    beam_size: int = 1
    temperature: float = 0.0  # above zero, sample
    top_p: float = 1.0
    alternatives: int = 0
    align: bool = False
    no_repeats: bool = False  # forbid repeating a phrase, to get out of a loop
    full_vocabulary: bool = False

    @property
    def width(self) -> int:
        return max(self.beam_size, self.alternatives + 1)

    def budget(self, batch_tokens: int) -> int:
        """Padded tokens in a batch. Beams make a token dearer, though not in proportion: they share the encoder."""
        return batch_tokens * 3 // (2 + self.width)


class Alignment(Struct, frozen=True, array_like=True):
    """Attention between characters: `weights` has a row for each target span, and a byte for each source span."""

    source: list[Span]
    target: list[Span]
    weights: bytes


class Hypothesis(Struct, frozen=True, array_like=True):
    text: str
    status: Status = "ok"
    score: float = 0.0  # mean log-probability of a token
    alternatives: tuple[str, ...] = ()
    alignment: Alignment | None = None


class ModelOutput(Struct, array_like=True):
    hypotheses: list[Hypothesis]
    inference: float = 0.0  # seconds during which the engine worked on any of these segments
    counted_until: float = 0.0

    def count_inference(self, seconds: float) -> None:
        """Add work that has just ended. Time that batches spent side by side counts once."""
        now = time.perf_counter()
        self.inference += min(seconds, now - self.counted_until)
        self.counted_until = now


class Model(Protocol):
    @property
    def manifest(self) -> Manifest: ...

    @property
    def tokenizer(self) -> Tokenizer: ...

    @property
    def capacity(self) -> int:
        """How many source tokens its replicas can work on at once."""

    @property
    def device(self) -> str: ...

    async def translate(self, texts: list[str], decoding: DecodingOptions, bulk: bool = False) -> ModelOutput:
        """Give one reply for each text, in order, or raise Unavailable. Cancelling drops the waiting work."""


class Failure(Struct, frozen=True):
    """A model that cannot translate now. `pairs` is empty if they are not known."""

    name: str
    pairs: list[tuple[str, str]]
    cause: str


@dataclass
class Catalog:
    """The models on the other side of the seam, in order of preference."""

    models: list[Model] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    routes: dict[str, str] = field(default_factory=dict)  # "source:target" to the name of the model that takes it
    started: bool = False  # whether start-up has tried every model
    remedy: str = "The models are still loading. Try again shortly."  # what to say while there are none

    @property
    def ready(self) -> bool:
        return self.started and bool(self.models)

    async def wait_until_ready(self) -> None:
        while not self.ready:
            await asyncio.sleep(0.02)


class Backend(Protocol):
    """One side of the seam. Its catalog is kept current for as long as `run` lasts."""

    catalog: Catalog

    async def run(self) -> None: ...


def estimate_tokens(text: str) -> int:
    """A guess that is good enough to size batches: a token is about four characters, in Khmer as in English."""
    return len(text) // 4 + 3
