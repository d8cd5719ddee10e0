"""Lets the lone segments of one owner's requests share a stream entry, which costs far more than a segment does."""

import asyncio
from dataclasses import dataclass, field
from functools import partial

from tonle.models.backend import Caller, DecodingOptions, EncodedSegment, EngineOutput
from tonle.redis.windows import Windows


@dataclass(slots=True)
class _SharedEntry:
    segments: list[EncodedSegment] = field(default_factory=list)
    futures: list[asyncio.Future[EngineOutput]] = field(default_factory=list)
    tokens: int = 0


class Merger:
    """There is no timer: segments share an entry only if they come in the same turn of the event loop."""

    def __init__(self, windows: Windows) -> None:
        self._windows = windows
        self._open: dict[tuple[Caller, DecodingOptions], _SharedEntry] = {}

    def send(
        self, caller: Caller, segment: EncodedSegment, decoding: DecodingOptions, most_tokens: int
    ) -> asyncio.Future[EngineOutput]:
        loop = asyncio.get_running_loop()
        entry = self._open.get((caller, decoding))
        if not entry or entry.tokens + len(segment.tokens) > most_tokens:
            entry = self._open[caller, decoding] = _SharedEntry()
            loop.call_soon(self._send_entry, caller, decoding, entry)
        future = loop.create_future()
        entry.segments.append(segment)
        entry.futures.append(future)
        entry.tokens += len(segment.tokens)
        return future

    def _send_entry(self, caller: Caller, decoding: DecodingOptions, entry: _SharedEntry) -> None:
        self._open.pop((caller, decoding), None)
        sent = self._windows.send(caller, entry.segments, decoding, is_whole=True)
        sent.add_done_callback(partial(_share_out, entry.futures))

        def withdraw_if_all_have_gone(future: asyncio.Future[EngineOutput]) -> None:
            if future.cancelled() and all(other.cancelled() for other in entry.futures):
                sent.cancel()

        for future in entry.futures:
            future.add_done_callback(withdraw_if_all_have_gone)


def _share_out(futures: list[asyncio.Future[EngineOutput]], sent: asyncio.Future[EngineOutput]) -> None:
    if sent.cancelled():
        return
    error = sent.exception()
    for position, future in enumerate(futures):
        if future.done():
            continue
        if error:
            future.set_exception(error)
        else:
            output = sent.result()
            future.set_result(EngineOutput([output.results[position]], output.inference_seconds))
