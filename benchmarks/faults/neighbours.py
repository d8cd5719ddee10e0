"""One caller must not hurt the others, whether it stalls its bodies, abandons its requests or floods the server."""

import asyncio
import json
import multiprocessing
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import partial
from itertools import count
from pathlib import Path

import aiohttp
import numpy as np
import psutil
import uvloop

from benchmarks.faults import Check
from benchmarks.faults.overload import full_shape_model
from tests.harness.processes import Server, add_key
from tests.harness.raw_http import FILE, FORM, begin
from tests.standin import RELEASE
from tests.standin.pairs import pairs
from tonle.settings import MB

ENGLISH, KHMER = pairs()[0]
LAYOUTS = {"one process": ("--preparers", 0), "two API processes": ("--preparers", 2)}
STALLED = 300
MOST_MEMORY = 50 * MB
MOST_SECONDS_TO_STOP = 5
MOST_CPU_SECONDS = 1.5  # after the callers have gone
MOST_SLOWDOWN = 8
LINES = "a\n" * 650_000  # 2 MB as JSON
ABANDONED = {
    "one-letter lines": ("/v1/translate", {"text": LINES, "target": "km"}),
    "one line": ("/v1/translate", {"text": "a " * 1_000_000, "target": "km"}),
    "HTML": ("/v1/translate", {"text": "<p>a" * 500_000, "target": "km", "format": "html"}),
    "/v1/detect": ("/v1/detect", {"text": ["a b " * 250] * 2000}),
}


def family(server: Server) -> list[psutil.Process]:
    parent = psutil.Process(server.process.pid)
    return [parent, *parent.children(recursive=True)]


def cpu_seconds(server: Server) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in family(server))


def wait_until_quiet(server: Server) -> None:
    """Wait until the server has done nothing for two seconds."""
    before = 0.0
    while (now := cpu_seconds(server)) > before + 0.05:
        before = now
        time.sleep(2)


def held_on_disk(server: Server, data: Path) -> int:
    """The bytes of uploads, with those in files that have no name. Linux only."""
    open_files = [file for process in family(server) for file in Path(f"/proc/{process.pid}/fd").iterdir()]
    total = sum(file.stat().st_size for file in data.glob("uploads/*/*"))
    for file in open_files:
        with suppress(FileNotFoundError):
            if file.readlink().parent == data / "uploads":
                total += file.stat().st_size
    return total


def stall(server: Server, stack: ExitStack, number: int) -> None:
    """Send all but the end of a body of 2 MB, to /translate or /translate_file."""
    path, start, headers = ("/translate", b'{"q": "', "") if number % 2 else ("/translate_file", FILE, FORM)
    connection = stack.enter_context(begin(server, path, 2 * MB, start, headers))
    with suppress(ConnectionError):
        connection.sendall(b"a" * (2 * MB - 1000))


def serves_keys_in_bodies(server: Server, key: str) -> bool:
    """Whether a sentence, a large request and a file are translated, each with its key at the end."""
    fields = {"source": "en", "target": "km", "api_key": key}
    bodies = [{"q": ENGLISH}, {"q": ENGLISH, "padding": " " * MB}]
    replies = [server.http.post("/translate", json=body | fields).json() for body in bodies]
    parts = {"file": ("a.txt", ENGLISH + " " * MB)} | {name: (None, value) for name, value in fields.items()}
    file = server.http.post("/translate_file", files=parts)
    return replies == [{"translatedText": KHMER}] * 2 and file.is_success


def stalled_bodies(layout: str) -> Check:
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        data = Path(folder)
        key = add_key(data)
        server = stack.enter_context(Server("--model", RELEASE, "--data", data, *LAYOUTS[layout]))
        wait_until_quiet(server)
        before = server.memory()
        with ThreadPoolExecutor(STALLED) as pool:
            list(pool.map(partial(stall, server, stack), range(STALLED)))
        wait_until_quiet(server)
        memory = server.memory() - before
        disk = held_on_disk(server, data)
        served = serves_keys_in_bodies(server, key)
        started = time.perf_counter()
        status = server.stop()
        seconds = time.perf_counter() - started
    return Check(
        f"{STALLED} stalled bodies with no key, {layout}",
        f"{memory / MB:.0f} MB more memory and {disk / MB:.0f} MB of disk; callers with a key were "
        f"{'served' if served else 'REFUSED'}; SIGTERM took {seconds:.1f} s",
        memory + disk < MOST_MEMORY and served and status == 0 and seconds < MOST_SECONDS_TO_STOP,
    )


def abandoned_requests(layout: str) -> Iterator[Check]:
    with Server("--model", RELEASE, *LAYOUTS[layout]) as server:
        for name, (path, fields) in ABANDONED.items():
            body = json.dumps(fields).encode()
            connections = [begin(server, path, len(body), body) for _ in range(6)]
            time.sleep(1)
            started = time.perf_counter()
            for probe in ("/health/ready", "/metrics", "/v1/jobs"):
                server.http.get(probe).raise_for_status()
            probes = time.perf_counter() - started
            for connection in connections:
                connection.close()
            before = cpu_seconds(server)
            time.sleep(4)
            spent = cpu_seconds(server) - before
            yield Check(
                f"Six abandoned requests of 2 MB ({name}), {layout}",
                f"{spent:.1f} s more CPU; health, metrics and jobs answered in {probes:.2f} s",
                spent < MOST_CPU_SECONDS and probes < 1,
            )


async def flood(url: str, key: str) -> None:
    """Send sentences, huge texts, files and glossaries until cancelled, each again as soon as it is answered."""
    numbers = count()
    lines = json.dumps({"text": LINES, "target": "km"}).encode()

    def sentence() -> dict[str, object]:
        return {"json": {"text": ENGLISH, "target": "km", "cache": False}}

    def file() -> dict[str, object]:
        form = aiohttp.FormData({"target": "km"})
        form.add_field("file", f"{ENGLISH}\n".encode() * 20_000, filename="a.txt")
        return {"data": form}

    def glossary() -> dict[str, object]:
        return {"json": {"entries": {f"term {next(numbers)}": "word" for _ in range(10_000)}}}

    async def client(path: str, make_body: Callable[[], dict[str, object]]) -> None:
        while True:
            with suppress(aiohttp.ClientError):
                async with session.post(path, **make_body()) as response:
                    await response.read()

    kinds = [("/v1/translate", sentence)] * 200 + [("/v1/translate", lambda: {"data": lines})] * 4
    kinds += [("/v1/jobs", file), ("/v1/glossaries", glossary)] * 4
    headers = {"Authorization": f"Bearer {key}"}
    async with aiohttp.ClientSession(url, headers=headers, connector=aiohttp.TCPConnector(limit=0)) as session:
        await asyncio.gather(*(client(path, make_body) for path, make_body in kinds))


def run_flood(url: str, key: str) -> None:
    uvloop.run(flood(url, key))


def sentence_times(server: Server, seconds: float) -> tuple[float, Counter[int]]:
    """The p95 of one client's sentence, and the statuses that it got."""
    times = []
    statuses: Counter[int] = Counter()
    end = time.perf_counter() + seconds
    while (started := time.perf_counter()) < end:
        statuses[server.post(ENGLISH, "km", cache=False).status_code] += 1
        times.append(time.perf_counter() - started)
        time.sleep(0.02)
    return float(np.percentile(times, 95)), statuses


def flooded(layout: str, model: Path) -> Check:
    with tempfile.TemporaryDirectory() as folder:
        loud = add_key(Path(folder))
        quiet = add_key(Path(folder))
        with Server("--model", model, "--data", folder, *LAYOUTS[layout]) as server:
            server.http.headers["Authorization"] = f"Bearer {quiet}"
            idle, _ = sentence_times(server, 4)
            # In a process of its own, or the flood would hold up the client that is timed.
            flooding = multiprocessing.get_context("fork").Process(target=run_flood, args=(server.url, loud))
            flooding.start()
            try:
                busy, statuses = sentence_times(server, 20)
            finally:
                flooding.kill()
                flooding.join()
    refused = statuses.total() - statuses[200]
    return Check(
        f"One key floods requests, files and glossaries, {layout}",
        f"another key's p95 is {busy * 1000:.0f} ms, {busy / idle:.1f} times idle; "
        f"{refused} of its {statuses.total()} requests were refused",
        busy < MOST_SLOWDOWN * idle and not refused,
    )


def checks() -> Iterator[Check]:
    with full_shape_model() as model:
        for layout in LAYOUTS:
            yield stalled_bodies(layout)
            yield from abandoned_requests(layout)
            yield flooded(layout, model)
