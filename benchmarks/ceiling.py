"""What surrounds the engine: CPU time for each sentence, in each kind of process, with the engine's answers replayed.

The server is split into processes as on a large machine. No device can go faster than the process that cannot be
multiplied allows.
"""

import argparse
import os
import statistics
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks import interfaces
from benchmarks.report import machine, publish, table
from tests.harness.processes import JobWorker, Process, Redis, Server, Worker
from tests.standin import RELEASE
from tests.standin.pairs import pairs

REPLAY = (sys.executable, "-m", "benchmarks.replay")
SPLIT = ("--preparers", 2)
LIST_SIZE = 500
KINDS = ("Engine", "Parents and sandbox", "API processes", "Chunk workers", "Redis")


class Corpus(NamedTuple):
    name: str
    model: object
    target: str
    texts: list[str]


class Load(NamedTuple):
    name: str
    sentences: int
    run: Callable[[Server, list[str], str], interfaces.Timed]


def _lists(server: Server, texts: list[str], target: str) -> interfaces.Timed:
    lists = [texts[start : start + LIST_SIZE] for start in range(0, len(texts), LIST_SIZE)]
    return interfaces.requests(server, lists, target, "greedy", 4)


def _clients(count: int) -> Load:
    return Load(f"{count} clients", 8000, lambda *arguments: interfaces.requests(*arguments, "greedy", count))


JOB = Load("A job", 60_000, lambda *arguments: interfaces.job(*arguments, "greedy"))
LISTS = Load(f"Lists of {LIST_SIZE}", 30_000, _lists)


class Setup(NamedTuple):
    server: Server
    kinds: dict[Process, str]  # of the commands' own processes

    def cpu_seconds(self) -> Counter[str]:
        """So far, by kind of process."""
        seconds: Counter[str] = Counter()
        for command, kind in self.kinds.items():
            parent = psutil.Process(command.process.pid)
            times = parent.cpu_times()
            seconds[kind] += times.user + times.system
            seconds["Parents and sandbox"] += times.children_user + times.children_system  # the children that ended
            for child in parent.children():
                role = {"api": "API processes", "chunks": "Chunk workers"}.get(child.cmdline()[-1], KINDS[1])
                seconds[role] += child.cpu_times().user + child.cpu_times().system
        return seconds


@contextmanager
def embedded(model: object, *prefix: object) -> Iterator[Setup]:
    with Server("--model", model, *SPLIT, program=(*prefix, *REPLAY)) as server:
        yield Setup(server, {server: "Engine"})


@contextmanager
def through_redis(model: object) -> Iterator[Setup]:
    with ExitStack() as stack:
        redis = stack.enter_context(Redis())
        worker = stack.enter_context(Worker(redis.url, "--model", model, program=REPLAY))
        api = stack.enter_context(Server("--redis", redis.url, *SPLIT))
        jobs = stack.enter_context(JobWorker(redis.url, api.folder / "data", *SPLIT))
        yield Setup(api, {redis: "Redis", worker: "Engine", api: KINDS[1], jobs: KINDS[1]})


def _record(setup: Setup, corpus: Corpus) -> list[str]:
    """Have the real engine translate every text, and start every process. Give the translations."""
    translations, _, _ = _lists(setup.server, corpus.texts, corpus.target)
    JOB.run(setup.server, _repeated(corpus.texts, 4000), corpus.target)
    _lists(setup.server, _repeated(corpus.texts, 8 * LIST_SIZE), corpus.target)
    return translations


def _repeated(texts: list[str], count: int) -> list[str]:
    """There are more texts than a list or a chunk holds, so none is translated once for two."""
    return list(islice(cycle(texts), count))


def _measure(setup: Setup, corpus: Corpus, load: Load, expected: list[str], scale: float) -> tuple[float, Counter[str]]:
    """Sentences a second, and CPU microseconds a sentence by kind of process."""
    texts = _repeated(corpus.texts, round(load.sentences * scale))
    before = setup.cpu_seconds()
    translations, _, seconds = load.run(setup.server, texts, corpus.target)
    time.sleep(0.1)  # for the sandbox to end
    used = setup.cpu_seconds() - before
    same = sum(one == other for one, other in zip(translations, cycle(expected), strict=False))
    if len(translations) != len(texts) or same < 0.98 * len(texts):  # a file's lines are read a little differently
        raise RuntimeError(f"Only {same} of {len(texts)} translations were the recorded ones")
    return len(texts) / seconds, Counter({kind: used[kind] / len(texts) * 1e6 for kind in KINDS})


def _rows(name: str, setup: Setup, corpus: Corpus, loads: list[Load], rounds: int, scale: float) -> list[list[str]]:
    expected = _record(setup, corpus)
    rows = []
    for load in loads:
        runs = [_measure(setup, corpus, load, expected, scale) for _ in range(rounds)]
        rate = statistics.median(rate for rate, _ in runs)
        costs = [statistics.median(used[kind] for _, used in runs) for kind in KINDS]
        cells = [f"{cost:.0f}" if cost >= 0.5 else "" for cost in (*costs, sum(costs))]
        rows.append([f"{load.name}, {corpus.name}", name, *cells, f"{rate:,.0f}"])
        print(rows[-1], flush=True)
    return rows


def _two_cores_against_one(corpus: Corpus, rounds: int, scale: float) -> float:
    first, second, *_ = sorted(os.sched_getaffinity(0))
    with (
        embedded(corpus.model, "taskset", "-c", first) as one,
        embedded(corpus.model, "taskset", "-c", f"{first},{second}") as two,
    ):
        expected = _record(one, corpus)
        _record(two, corpus)
        ratios = []
        for _ in range(rounds):
            rate_on_one, _ = _measure(one, corpus, JOB, expected, 2 * scale)
            rate_on_two, _ = _measure(two, corpus, JOB, expected, 2 * scale)
            ratios.append(rate_on_two / rate_on_one)
    return statistics.median(ratios)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("english", type=Path, nargs="?", help="real sentences, a line each, for t5-small to record")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the sizes")
    parser.add_argument("--out", type=Path, default=Path("docs"))
    arguments = parser.parse_args()
    sizes = (arguments.rounds, arguments.scale)
    os.environ["PYTHONPATH"] = str(Path(__file__).parents[1])  # for the replaying command
    into_khmer = Corpus("into Khmer", RELEASE, "km", [english for english, _ in pairs()])
    into_english = Corpus("into English", RELEASE, "en", [khmer for _, khmer in pairs()])
    every_load = [JOB, LISTS, _clients(64), _clients(512)]

    with embedded(RELEASE) as setup:
        rows = _rows("Embedded", setup, into_khmer, every_load, *sizes)
        rows += _rows("Embedded", setup, into_english, [JOB, LISTS], *sizes)
    with through_redis(RELEASE) as setup:
        rows += _rows("Redis", setup, into_khmer, every_load, *sizes)
    if arguments.english:
        lines = list(dict.fromkeys(arguments.english.read_text("utf-8").splitlines()))
        news = Corpus(f"`{arguments.english.name}` into German", "t5-small", "de", lines)
        with embedded(news.model) as setup:
            rows += _rows("Embedded", setup, news, [LISTS, _clients(64)], *sizes)
    speed_up = _two_cores_against_one(into_khmer, *sizes)

    sections = [
        f"CPU µs a sentence, with **the engine's answers replayed**, on {machine()}.",
        table(["Load", "Backend", *KINDS, "All", "Sentences a second"], rows),
        f"One job runs {speed_up:.2f} times as fast on two cores as on one.",
    ]
    arguments.out.mkdir(parents=True, exist_ok=True)
    publish(arguments.out / "benchmarks.md", "ceiling", "\n\n".join(sections))


if __name__ == "__main__":
    main()
