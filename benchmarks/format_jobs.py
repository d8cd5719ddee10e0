"""The speed of a job in each format, against the same sentences as lists, on the full-shape stand-in."""

import argparse
import tempfile
import time
from pathlib import Path
from statistics import mean

from benchmarks import interfaces, samples
from benchmarks.faults.deployments import full_shape_model
from benchmarks.report import machine, publish, table
from tests.harness.processes import Server
from tests.standin.pairs import pairs

_ENGLISH = [english for english, _ in pairs()]
_LISTS_AT_ONCE = 2  # so that the model never waits
_JOBS_BETWEEN_LISTS = 4  # a shared machine's speed drifts, so the lists are timed again after so many jobs


def lists_speed(server: Server, rounds: int) -> float:
    """Sentences a second."""
    timed = interfaces.requests(server, [_ENGLISH] * rounds, "km", "beam", _LISTS_AT_ONCE)
    return len(timed.translations) / timed.seconds


def job_speed(server: Server, name: str, rounds: int) -> float:
    """Sentences a second, from the upload to the end of the download."""
    with tempfile.TemporaryDirectory() as folder:
        path = samples.write(name, Path(folder), _ENGLISH * rounds)
        content = path.read_bytes()
    started = time.perf_counter()
    id = server.upload(path.name, content, "km", source="en", cache=False).raise_for_status().json()["id"]
    interfaces.result_of(server, id)
    seconds = time.perf_counter() - started
    return server.job(id)["progress"]["total"] / seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("docs"), help="the folder of benchmarks.md")
    parser.add_argument("--rounds", type=int, default=4, help=f"of {len(_ENGLISH)} sentences, in each job")
    parser.add_argument("--only", nargs="+", choices=samples.names())
    arguments = parser.parse_args()
    names = arguments.only or samples.names()
    rows = []
    with full_shape_model() as model, Server("--model", model) as server:
        lists_speed(server, _LISTS_AT_ONCE)  # warms up
        before = lists_speed(server, arguments.rounds)
        for start in range(0, len(names), _JOBS_BETWEEN_LISTS):
            group = names[start : start + _JOBS_BETWEEN_LISTS]
            speeds = {name: job_speed(server, name, arguments.rounds) for name in group}
            after = lists_speed(server, arguments.rounds)
            rows += [[name, f"{speed:.0f}", f"{speed / mean([before, after]):.2f}"] for name, speed in speeds.items()]
            before = after
    sentences = arguments.rounds * len(_ENGLISH)
    note = f"Jobs of {sentences:,} sentences into Khmer with beam 5, on the full-shape stand-in. {machine()}."
    header = ["Format", "Sentences a second", "Against lists"]
    arguments.out.mkdir(parents=True, exist_ok=True)
    publish(arguments.out / "benchmarks.md", "format-jobs", f"{table(header, rows)}\n\n{note}")


if __name__ == "__main__":
    main()
