"""The review of a job of 100,000 sentences, through HTTP: its pages, a correction, the next download, and its disk."""

import argparse
import sys
import time
from collections.abc import Callable
from itertools import count
from pathlib import Path
from statistics import median

import httpx

from benchmarks import interfaces
from benchmarks.faults.deployments import full_shape_model
from benchmarks.report import machine, publish, table
from tests.harness.processes import Server, wait_for
from tests.standin.pairs import lines

_TIMINGS = 5


def seconds(call: Callable[[], httpx.Response], times: int = _TIMINGS) -> float:
    timings = []
    for _ in range(times):
        started = time.perf_counter()
        call().raise_for_status()
        timings.append(time.perf_counter() - started)
    return median(timings)


def bytes_in(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def measure(server: Server, sentences: int) -> dict[str, str]:
    english, _ = lines(sentences)
    id = server.upload("input.txt", english, "km", source="en").raise_for_status().json()["id"]
    result = interfaces.result_of(server, id)
    folder = server.folder / "data/jobs" / id
    wait_for(lambda: not any(folder.glob("scratch-*")))
    unreviewed = bytes_in(folder)
    http = server.http
    url = f"/v1/jobs/{id}"
    ids = count(1, sentences // (2 * _TIMINGS))

    def page() -> httpx.Response:
        return http.get(f"{url}/segments", params={"order": "confidence"})

    def correct() -> httpx.Response:
        return http.patch(f"{url}/segments/{next(ids)}", json={"text": "ការកែតម្រូវ។", "identical": True})

    timings = {
        "The first page, which indexes the job": seconds(page, times=1),
        "A later page": seconds(page),
        "Saving a correction": seconds(correct),
        "The next download": seconds(lambda: http.get(f"{url}/result"), times=1),
    }
    started = time.perf_counter()
    xliff = http.get(f"{url}/xliff").raise_for_status().content
    timings["Downloading XLIFF"] = time.perf_counter() - started
    timings["Sending it back"] = seconds(lambda: http.post(f"{url}/xliff", files={"file": ("a.xlf", xliff)}), times=1)
    return {f"{name}, in seconds": f"{taken:.3f}" for name, taken in timings.items()} | {
        "Disk, as a multiple of the result's size, if nobody reviews": f"{unreviewed / len(result):.1f}",
        "The same after a review": f"{bytes_in(folder) / len(result):.1f}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sentences", type=int, default=100_000)
    parser.add_argument("--out", type=Path, default=Path("docs"), help="the folder of benchmarks.md")
    arguments = parser.parse_args()
    sizes = [arguments.sentences // 10, arguments.sentences]
    replaying = (sys.executable, "-m", "benchmarks.replay")
    environment = {"PYTHONPATH": str(Path(__file__).parents[1])}
    with full_shape_model() as model, Server("--model", model, program=replaying, env=environment) as server:
        small, large = (measure(server, size) for size in sizes)
    header = ["Measure", *(f"{size:,} sentences" for size in sizes)]
    rows = [[name, small[name], large[name]] for name in small]
    note = f"A text file, English to Khmer. The model takes no part in any of these. {machine()}."
    arguments.out.mkdir(parents=True, exist_ok=True)
    publish(arguments.out / "benchmarks.md", "review", f"{table(header, rows)}\n\n{note}")


if __name__ == "__main__":
    main()
