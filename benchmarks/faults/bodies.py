"""Bodies that are too large, too deep or wrongly encoded must be refused quickly, in little memory."""

import gzip
import json
import select
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, repeat

from benchmarks.faults import Check
from tests.harness.processes import Server
from tests.harness.raw_http import FILE, FORM, answer, connect
from tests.standin import RELEASE
from tests.standin.pairs import pairs
from tonle.settings import MB

MOST_SECONDS, MOST_MEMORY = 2, 512 * MB
DEPTH, BLOCK, BLOCKS = 100_000, b"a" * (1 << 16), 1 << 14  # a gigabyte
ROUTES = ("/v1/translate", "/v1/detect", "/v1/glossaries", "/v1/jobs")

Request = tuple[str, str, Iterable[bytes]]  # a path, headers and the parts of a body


def whole(path: str, body: bytes, headers: str = "") -> Request:
    return path, f"{headers}Content-Length: {len(body)}\r\n", [body]


def huge(path: str, declared: bool, start: bytes = b'{"text": "', headers: str = "") -> Request:
    parts = chain([start], repeat(BLOCK, BLOCKS))
    if declared:
        return path, f"{headers}Content-Length: {len(start) + len(BLOCK) * BLOCKS}\r\n", parts
    chunks = (b"%x\r\n%b\r\n" % (len(part), part) for part in chain(parts, [b""]))
    return path, f"{headers}Transfer-Encoding: chunked\r\n", chunks


def oversized(declared: bool) -> list[Request]:
    return [huge(path, declared) for path in ROUTES] + [huge(path, declared, FILE, FORM) for path in ROUTES[2:]]


def nested(format: str) -> list[Request]:
    texts = [f"<{tag}>" * DEPTH + "water" + f"</{tag}>" * DEPTH for tag in ("div", "b")]
    return [whole(ROUTES[0], json.dumps({"text": text, "target": "km", "format": format}).encode()) for text in texts]


def cases() -> dict[str, list[Request]]:
    deep = [b"[" * DEPTH + b"]" * DEPTH, b'{"text":' * DEPTH + b"1" + b"}" * DEPTH]
    text = '{"text": "Café", "target": "km"}'
    miscoded = [text.encode("latin-1"), text.encode("utf-16"), gzip.compress(text.encode()), rb'{"text": "\ud800"}']
    return {
        "1 GB, with Content-Length": oversized(True),
        "1 GB, without Content-Length": oversized(False),
        f"JSON nested {DEPTH:,} deep": [whole(path, body) for path in ROUTES for body in deep],
        f"HTML nested {DEPTH:,} deep": nested("html"),
        f"XML nested {DEPTH:,} deep": nested("xml"),
        "Latin-1, UTF-16, gzip, half a surrogate pair": [whole(path, body) for path in ROUTES for body in miscoded],
    }


def send(server: Server, path: str, headers: str, parts: Iterable[bytes]) -> tuple[int, float]:
    """The status and the seconds. Like curl, and unlike httpx, it stops sending when an answer comes."""
    started = time.perf_counter()
    with connect(server) as connection:
        with suppress(ConnectionError):
            for part in chain([f"POST {path} HTTP/1.1\r\nHost: localhost\r\n{headers}\r\n".encode()], parts):
                if select.select([connection], [], [], 0)[0]:
                    break
                connection.sendall(part)
        status, _ = answer(connection)
        return status, time.perf_counter() - started


def checks() -> Iterator[Check]:
    english, khmer = pairs()[0]
    with Server("--model", RELEASE, "--max-upload-bytes", 32 * MB) as server:
        for name, requests in cases().items():
            statuses, seconds = zip(*(send(server, *request) for request in requests), strict=True)
            memory, serving = server.peak_memory(), server.translate([english], "km", cache=False) == [khmer]
            yield Check(
                name,
                f"{' or '.join(map(str, sorted(set(statuses))))} within {max(seconds) * 1000:.0f} ms; "
                f"peak memory {memory // MB} MB of {MOST_MEMORY // MB} allowed",
                {*statuses} <= {400, 413, 422} and max(seconds) < MOST_SECONDS and memory < MOST_MEMORY and serving,
            )
