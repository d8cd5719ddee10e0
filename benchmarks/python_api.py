"""The Python API's speed against lists through HTTP, the memory of a stream, and the time to import."""

import argparse
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle, islice
from multiprocessing import get_context
from pathlib import Path
from statistics import median

import tonle
from benchmarks.faults.deployments import full_shape_model
from benchmarks.format_jobs import ENGLISH, lists_seconds
from benchmarks.report import machine, own_peak_megabytes, publish, table
from tests.harness.processes import Server

_TIMINGS = 5
_STREAMED = 20_000  # texts, which the cache answers


def list_seconds(translator: tonle.Translator) -> float:
    started = time.perf_counter()
    translator.translate(ENGLISH, target="km", source="en", cache=False)
    return time.perf_counter() - started


def stream_peak(url: str, count: int) -> float:
    """The peak megabytes of a process that streams so many texts."""
    with tonle.Translator(url=url) as translator:
        for _ in translator.stream(islice(cycle(ENGLISH), count), target="km"):
            pass
    return own_peak_megabytes()


def in_fresh_process(url: str, count: int) -> float:
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        return fresh.submit(stream_peak, url, count).result()


def import_seconds(statement: str) -> float:
    program = f"import time; started = time.perf_counter(); {statement}; print(time.perf_counter() - started)"
    return median(float(subprocess.check_output([sys.executable, "-c", program])) for _ in range(_TIMINGS))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("docs"), help="the folder of benchmarks.md")
    arguments = parser.parse_args()
    with full_shape_model() as model, Server("--model", model) as server, tonle.Translator(model=model) as translator:
        ratios = [lists_seconds(server, ENGLISH, 1) / list_seconds(translator) for _ in range(1 + _TIMINGS)]
        ratio = median(ratios[1:])  # the first warms up
        peak, larger_peak = (in_fresh_process(server.url, count) for count in (_STREAMED, 10 * _STREAMED))
    rows = [
        ["A list through `Translator(model=...)`, against the same through HTTP", f"{ratio:.2f}"],
        [
            f"The caller's peak MB for a stream of {_STREAMED:,} texts; of ten times that",
            f"{peak:.0f}; {larger_peak:.0f}",
        ],
        ["Seconds for `import tonle`", f"{import_seconds('import tonle'):.3f}"],
        ["Seconds for `from tonle import Translator`", f"{import_seconds('from tonle import Translator'):.3f}"],
    ]
    note = f"English to Khmer with beam 5, on the full-shape stand-in. {machine()}."
    arguments.out.mkdir(parents=True, exist_ok=True)
    publish(arguments.out / "benchmarks.md", "python", f"{table(['Measure', 'Measured'], rows)}\n\n{note}")


if __name__ == "__main__":
    main()
