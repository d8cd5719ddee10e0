"""What the soak's callers do, beside the flood."""

import asyncio
import json
import time
from contextlib import suppress
from itertools import count
from urllib.parse import urlsplit

from benchmarks.faults.callers import ENGLISH, KHMER, NO_ANSWER, REFUSALS, Behaviour, Caller
from tonle.settings import Limits

# Judgements.
_ROUND_SECONDS = 0.5  # between an ordinary user's rounds of requests
_JOB_PAUSE_SECONDS = 5
_JOB_SENTENCES = 40
_STALLED_BODIES = 300
_STALL_PAUSE_SECONDS = 5
_PATIENCE_SECONDS = 1  # of a caller that hangs up
_MOST_OPEN_REQUESTS = 10_000

_LARGE_BYTES = Limits().max_request_bytes - 1000
_ONE_LETTER_LINES = json.dumps({"text": "a\n" * (_LARGE_BYTES // 3), "target": "km", "cache": False}).encode()
_FILLING = b"a" * _LARGE_BYTES
# The routes that carry their key in the body: a path, a content type and how the body starts.
_KEY_IN_BODY = [
    ("/translate", "application/json", b'{"q": "'),
    (
        "/translate_file",
        "multipart/form-data; boundary=b",
        b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.txt"\r\n\r\n',
    ),
]


async def _mixed_requests(caller: Caller) -> None:
    """What an ordinary user sends, with new text, fields and paths each time, in case the server remembers those."""
    english = caller.random.sample(ENGLISH, 3)
    khmer = KHMER[english[0]]
    words = " ".join(english).split()
    new = {"text": " ".join(caller.random.sample(words, min(len(words), 6))), "target": "km", "mode": "greedy"}
    number = len(caller.calls)
    await caller.translate("a list", english, cache=True)
    await caller.translate("HTML", [f"<p>{english[0]}</p>"], [f"<p>{khmer}</p>"], format="html")
    await caller.call("new text", "POST", "/v1/translate", json=new)
    await caller.call("Khmer", "POST", "/v1/translate", json={"text": khmer, "target": "en", "mode": "greedy"})
    await caller.call("a wrong field", "POST", "/v1/translate", statuses=[400], json=new | {f"field{number}": 1})
    await caller.call("a wrong route", "GET", f"/v1/{number}", statuses=[404])
    await asyncio.sleep(_ROUND_SECONDS)


async def _two_jobs(caller: Caller) -> None:
    """One is deleted, and the other is left to expire."""
    for deleted in (True, False):
        if id := await caller.start_job("a job", _JOB_SENTENCES):
            await caller.check_job(id, wait=True)
            if deleted:
                await caller.call("a deletion", "DELETE", f"/v1/jobs/{id}")
        await asyncio.sleep(_JOB_PAUSE_SECONDS)


async def finish_jobs(caller: Caller) -> None:
    for id in list(caller.jobs):
        await caller.check_job(id, wait=True)


async def overload(rate: float, caller: Caller) -> None:
    """Send so many requests a second, whether or not the server keeps up."""
    started = time.monotonic()
    room = asyncio.Semaphore(_MOST_OPEN_REQUESTS)

    async def send() -> None:
        await caller.translate("overload", caller.random.sample(ENGLISH, 1), mode="greedy")
        room.release()

    async with asyncio.TaskGroup() as group:
        for number in count():
            await asyncio.sleep(started + number / rate - time.monotonic())
            await room.acquire()
            group.create_task(send())


async def _abandon_large_request(caller: Caller) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(_PATIENCE_SECONDS):
            headers = {"Content-Type": "application/json"}
            await caller.call(
                "a large text", "POST", "/v1/translate", data=_ONE_LETTER_LINES, headers=headers, expect100=True
            )
    await asyncio.sleep(_PATIENCE_SECONDS)


async def _hang_up_in_mid_body(caller: Caller) -> None:
    head = _head("/v1/translate", "application/json", f"Authorization: {caller.session.headers['Authorization']}\r\n")
    with suppress(TimeoutError):
        async with asyncio.timeout(_PATIENCE_SECONDS):
            await _send_part(caller, [head, b'{"text": "'])
    await asyncio.sleep(_PATIENCE_SECONDS)


async def _stall_body(caller: Caller) -> None:
    """Send nearly all of a large body, and wait. The server may refuse it or hang up."""
    path, content_type, start = caller.random.choice(_KEY_IN_BODY)
    started = time.monotonic()
    status = await _send_part(caller, [_head(path, content_type), start, _FILLING])
    is_refused = status in (NO_ANSWER, 401, 403, *REFUSALS)
    caller.note("a stalled body", "refused" if is_refused else "error", status, started)
    await asyncio.sleep(_STALL_PAUSE_SECONDS)


def _head(path: str, content_type: str, more: str = "") -> bytes:
    headers = f"Host: localhost\r\nContent-Type: {content_type}\r\nContent-Length: {_LARGE_BYTES + 500}\r\n{more}"
    return f"POST {path} HTTP/1.1\r\n{headers}\r\n".encode()


async def _send_part(caller: Caller, parts: list[bytes]) -> int:
    """Send the start of a request and no more. Give the status of the answer, when there is one."""
    address = urlsplit(caller.url)
    with suppress(OSError, EOFError):
        reader, writer = await asyncio.open_connection(address.hostname, address.port)
        try:
            writer.writelines(parts)
            status_line = await reader.readuntil(b"\r\n")
            return int(status_line.split()[1])
        finally:
            writer.transport.abort()
    return NO_ANSWER


# A behaviour for each connection.
ORDINARY: list[Behaviour] = [_mixed_requests, _two_jobs]
IMPATIENT: list[Behaviour] = [_abandon_large_request, _abandon_large_request, _hang_up_in_mid_body]
STALLING: list[Behaviour] = [_stall_body] * _STALLED_BODIES
