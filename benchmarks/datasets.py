"""A folder of Parquet shards: its speed against lists through HTTP, its memory, and the work that a kill costs."""

import argparse
import os
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext, suppress
from itertools import count, islice
from pathlib import Path

import psutil
import pyarrow as pa
import pyarrow.parquet as pq

import tonle
from benchmarks.faults.deployments import full_shape_model
from benchmarks.format_jobs import ENGLISH, lists_seconds
from benchmarks.report import machine, publish, table
from tests.harness.processes import TONLE, Server, has_ended, wait_for
from tonle.documents.sandbox.chunks import LARGEST_CHUNK

_ROW_GROUP = 1000  # rows, so that the larger shard has ten times the groups, as real ones do
_MEMORY_ROWS = 10_000
_SAMPLE_SECONDS = 0.05


def write_shards(folder: Path, shards: list[list[str]]) -> Path:
    folder.mkdir()
    for number, texts in enumerate(shards):
        rows = pa.table({"id": range(len(texts)), "text": texts})
        pq.write_table(rows, folder / f"part-{number:05}.parquet", row_group_size=_ROW_GROUP)
    return folder


def shards_seconds(translator: tonle.Translator, folder: Path) -> float:
    """With the columns and the language left to Tonle. A shard holds no sentence twice, and the cache is off."""
    with tempfile.TemporaryDirectory() as out:
        started = time.perf_counter()
        results = translator.translate_files(folder, "km", out, cache=False)
        assert not results.failed, results.summary
        return time.perf_counter() - started


def speed_rows(server: Server, scratch: Path, rounds: int, small_rows: int) -> Iterator[list[str]]:
    small = [ENGLISH[start : start + small_rows] for start in range(0, len(ENGLISH), small_rows)] * rounds
    with tonle.Translator(url=server.url) as translator:
        lists_seconds(server, ENGLISH[:100], 1)  # warms up
        as_lists = lists_seconds(server, ENGLISH * rounds, rounds)
        for shards in ([ENGLISH] * rounds, small):
            folder = write_shards(scratch / f"speed-{len(shards)}", shards)
            busy_before = server.metric("tonle_busy_seconds_total")
            seconds = shards_seconds(translator, folder)
            busy = (server.metric("tonle_busy_seconds_total") - busy_before) / server.metric("tonle_replicas")
            name = f"{len(shards)} shards of {len(shards[0])} rows, against lists; the model's idle time"
            yield [name, f"{as_lists / seconds:.2f}; {1 - busy / seconds:.0%}"]


def command(folder: Path, *options: object) -> list[str]:
    return list(map(str, [TONLE, "translate", folder, "--to", "km", "--columns", "text", *options]))


def peak_megabytes(model: Path, folder: Path) -> float:
    """The most that the command, its private server and their children held at once."""
    peak = 0
    ended = threading.Event()
    with subprocess.Popen(command(folder, "--model", model), stderr=subprocess.DEVNULL) as process:
        threading.Thread(target=lambda: (process.wait(), ended.set())).start()
        while not ended.wait(_SAMPLE_SECONDS):
            with suppress(psutil.Error):
                parent = psutil.Process(process.pid)
                peak = max(peak, sum(each.memory_info().rss for each in (parent, *parent.children(recursive=True))))
    assert process.returncode == 0
    return peak / 1e6


def memory_row(model: Path, scratch: Path, rows: int) -> list[str]:
    """The cache answers nearly all rows, or the larger run would take an hour. Each is still read and written."""
    peaks = []
    for size in (rows, 10 * rows):
        texts = [ENGLISH[number % 50] for number in range(size // 2)]
        peaks.append(peak_megabytes(model, write_shards(scratch / f"memory-{size}", [texts, texts])))
    return [f"Peak MB of all processes for {rows:,} rows; for ten times that", f"{peaks[0]:.0f}; {peaks[1]:.0f}"]


def _distinct(rows: int) -> list[str]:
    numbered = (f"{english[:-1]} {number}{english[-1]}" for number in count(100) for english in ENGLISH[:100])
    return list(islice(numbered, rows))


def _kill_when(process: subprocess.Popen[bytes], has_progress: Callable[[], bool]) -> None:
    wait_for(has_progress, 600, "progress")
    children = psutil.Process(process.pid).children(recursive=True)
    for each in (process, *children):
        with suppress(psutil.NoSuchProcess):
            each.send_signal(signal.SIGKILL)
    process.wait()
    wait_for(lambda: all(map(has_ended, children)))


def kill_rows(server: Server, model: Path, scratch: Path, rows: int) -> Iterator[list[str]]:
    """Kill the command and all its children halfway through one shard, and run it again."""
    folder = write_shards(scratch / "kill", [_distinct(rows)])

    def returned() -> float:
        return server.metric("tonle_returned_sentences_total")

    before = returned()
    on_server = command(folder, "--url", server.url, "-o", scratch / "on-server")
    _kill_when(subprocess.Popen(on_server), lambda: returned() - before >= rows / 2)
    subprocess.run(on_server, check=True, capture_output=True)
    yield [
        f"Sentences of {rows:,} that are translated again after a kill, with `url`",
        f"{returned() - before - rows:.0f}",
    ]

    seen: dict[str, set[int]] = {}  # for each chunk, when it was saved

    def saved() -> int:
        for path in (scratch / "cache").glob("unfinished-*/*/[0-9a-f]*"):
            with suppress(FileNotFoundError):
                seen.setdefault(path.name, set()).add(path.stat().st_mtime_ns)
        return sum(int(name.rpartition("-")[2]) * len(times) for name, times in seen.items())

    private = command(folder, "--model", model, "-o", scratch / "private")
    env = os.environ | {"TONLE_CACHE": str(scratch / "cache")}
    _kill_when(subprocess.Popen(private, env=env), lambda: saved() >= rows / 2)
    saved()
    with subprocess.Popen(private, env=env, stderr=subprocess.DEVNULL) as resumed:
        wait_for(lambda: saved() and resumed.poll() is not None, 600, "the second run")
    assert resumed.returncode == 0
    again = sum(int(name.rpartition("-")[2]) * (len(times) - 1) for name, times in seen.items())
    yield [f"The same with `model`, not counting the chunks in flight, of at most {LARGEST_CHUNK} each", str(again)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("docs"), help="the folder of benchmarks.md")
    parser.add_argument("--rounds", type=int, default=10, help=f"of {len(ENGLISH)} sentences, for the speed")
    parser.add_argument("--small-rows", type=int, default=50, help="in each of the small shards")
    parser.add_argument("--memory-rows", type=int, default=_MEMORY_ROWS)
    parser.add_argument("--kill-rows", type=int, default=1500)
    parser.add_argument("--model", type=Path, help="a model folder, in place of the full-shape stand-in")
    parser.add_argument("--only", nargs="+", choices=["speed", "memory", "kill"], default=["speed", "memory", "kill"])
    arguments = parser.parse_args()
    rows = []
    made = nullcontext(arguments.model) if arguments.model else full_shape_model()
    with made as model, tempfile.TemporaryDirectory() as name, Server("--model", model) as server:
        scratch = Path(name)
        if "speed" in arguments.only:
            rows += speed_rows(server, scratch, arguments.rounds, arguments.small_rows)
        if "memory" in arguments.only:
            rows.append(memory_row(model, scratch, arguments.memory_rows))
        if "kill" in arguments.only:
            rows += kill_rows(server, model, scratch, arguments.kill_rows)
    note = f"English to Khmer with beam 5, on {arguments.model or 'the full-shape stand-in'}. {machine()}."
    arguments.out.mkdir(parents=True, exist_ok=True)
    publish(arguments.out / "benchmarks.md", "datasets", f"{table(['Measure', 'Measured'], rows)}\n\n{note}")


if __name__ == "__main__":
    main()
