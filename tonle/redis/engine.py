"""One checkpoint behind Redis: its callers' segments go out in entries, and come back in order."""

import asyncio
from collections import Counter, deque
from collections.abc import Iterator

from tonle.errors import Unavailable
from tonle.models.backend import (
    Caller,
    DecodingOptions,
    EncodedSegment,
    EngineOutput,
    InferenceClock,
    SearchResult,
)
from tonle.models.codec import Codec, TokenizingModel
from tonle.models.manifest import Manifest
from tonle.redis.merging import Merger
from tonle.redis.messages import (
    ServedModel,
)
from tonle.redis.sender import Sender
from tonle.redis.windows import Windows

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
        self.windows = Windows(sender, codec.manifest.fingerprint)
        self._merger = Merger(self.windows)
        self._large_requests: Counter[Caller] = Counter()  # those that have several segments

    def set_instances(self, instances: list[ServedModel]) -> None:
        self.instances = instances
        self.windows.replicas = sum(instance.replicas for instance in instances)
        self.windows.batch_tokens = min(instance.batch_tokens for instance in instances)

    @property
    def manifest(self) -> Manifest:
        return self.model.manifest

    @property
    def capacity(self) -> int:
        return sum(instance.replicas * instance.batch_tokens for instance in self.instances)

    @property
    def device(self) -> str:
        return "+".join(sorted({instance.device for instance in self.instances}))

    async def submit(self, segments: list[EncodedSegment], decoding: DecodingOptions, caller: Caller) -> EngineOutput:
        if self.absence:
            raise self.absence
        if len(segments) == 1:
            return await self._merger.send(caller, segments[0], decoding, self._entry_tokens(decoding))
        self._large_requests[caller] += 1
        try:
            return await self._send_in_turn(caller, segments, deque(self._entries(segments, decoding)), decoding)
        finally:
            self._large_requests[caller] -= 1
            if not self._large_requests[caller]:
                del self._large_requests[caller]

    async def _send_in_turn(
        self, caller: Caller, segments: list[EncodedSegment], unsent: deque[list[int]], decoding: DecodingOptions
    ) -> EngineOutput:
        """Send a few entries at a time. A stream is first in, first out, and the owner's other requests must get in."""
        in_flight: dict[asyncio.Future[EngineOutput], list[int]] = {}
        results = [SearchResult([])] * len(segments)
        clock = InferenceClock()
        try:
            while unsent or in_flight:
                if self.absence:
                    raise self.absence
                while unsent and len(in_flight) <= self._most_in_flight(caller):
                    positions = unsent.popleft()
                    part = [segments[position] for position in positions]
                    future = self.windows.send(caller, part, decoding, is_whole=len(part) == len(segments))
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

    def _most_in_flight(self, caller: Caller) -> int:
        """One request's share of the entries that keep the workers busy: a batch for each replica, and one spare."""
        batches = sum(instance.replicas + 1 for instance in self.instances)
        return batches * _ENTRIES_A_BATCH // max(self._large_requests[caller], 1)

    def _entry_tokens(self, decoding: DecodingOptions) -> int:
        return decoding.token_budget(self.windows.batch_tokens) // _ENTRIES_A_BATCH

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
