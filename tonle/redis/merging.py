"""Lets the lone segments of different callers share a stream entry, which costs far more than a segment does."""

import asyncio
from dataclasses import dataclass, field
from functools import partial

from tonle.models.backend import DecodingOptions, EncodedSegment, EngineOutput
from tonle.redis.sender import Sender


@dataclass(slots=True)
class _SharedEntry:
    segments: list[EncodedSegment] = field(default_factory=list)
    callers: list[asyncio.Future[EngineOutput]] = field(default_factory=list)
    tokens: int = 0


class Merger:
    """There is no timer: segments share an entry only if they come in the same turn of the event loop."""

    def __init__(self, sender: Sender) -> None:
        self._sender = sender
        self._open: dict[tuple[str, DecodingOptions], _SharedEntry] = {}

    def send(
        self, stream: str, segment: EncodedSegment, decoding: DecodingOptions, most_tokens: int
    ) -> asyncio.Future[EngineOutput]:
        loop = asyncio.get_running_loop()
        entry = self._open.get((stream, decoding))
        if not entry or entry.tokens + len(segment.tokens) > most_tokens:
            entry = self._open[stream, decoding] = _SharedEntry()
            loop.call_soon(self._send_entry, stream, decoding, entry)
        caller = loop.create_future()
        entry.segments.append(segment)
        entry.callers.append(caller)
        entry.tokens += len(segment.tokens)
        return caller

    def _send_entry(self, stream: str, decoding: DecodingOptions, entry: _SharedEntry) -> None:
        self._open.pop((stream, decoding), None)
        sent = self._sender.send(stream, entry.segments, decoding)
        sent.add_done_callback(partial(_share_out, entry.callers))

        def withdraw_if_all_have_gone(caller: asyncio.Future[EngineOutput]) -> None:
            if caller.cancelled() and all(other.cancelled() for other in entry.callers):
                sent.cancel()

        for caller in entry.callers:
            caller.add_done_callback(withdraw_if_all_have_gone)


def _share_out(callers: list[asyncio.Future[EngineOutput]], sent: asyncio.Future[EngineOutput]) -> None:
    if sent.cancelled():
        return
    error = sent.exception()
    for position, caller in enumerate(callers):
        if caller.done():
            continue
        if error:
            caller.set_exception(error)
        else:
            output = sent.result()
            caller.set_result(EngineOutput([output.results[position]], output.inference_seconds))
