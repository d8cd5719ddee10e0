"""One caller must not hurt the others, whether it stalls its bodies or abandons its requests."""

import json
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

import psutil

from benchmarks.faults import Check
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
LINES = "a\n" * 650_000  # 2 MB as JSON
ABANDONED = {
    "one-letter lines": ("/v1/translate", {"text": LINES, "target": "km"}),
    "one line": ("/v1/translate", {"text": "a " * 1_000_000, "target": "km"}),
    "HTML": ("/v1/translate", {"text": "<p>a" * 500_000, "target": "km", "format": "html"}),
    "markup": ("/v1/translate", {"text": "**a** x = 1;\n" * 130_000, "target": "km"}),
    "Markdown": ("/v1/translate", {"text": "- *a*\n" * 250_000, "target": "km", "format": "markdown"}),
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


def checks() -> Iterator[Check]:
    for layout in LAYOUTS:
        yield stalled_bodies(layout)
        yield from abandoned_requests(layout)
