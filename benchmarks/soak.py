"""A long, light load on both kinds of deployment, to show that nothing grows: `python -m benchmarks.soak`."""

import argparse
import itertools
import random
import socket
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import psutil
import redis

from benchmarks.report import machine, publish, table
from tests.harness.processes import JobWorker, Process, Redis, Server, Worker
from tests.standin import RELEASE
from tests.standin.pairs import pairs
from tonle.settings import MB

PAIRS = pairs()
ROUND = 0.5  # seconds between rounds of requests
KEEP = ("--keep-days", 30 / 86400)
SMALL = ("--cache-bytes", 50_000, *KEEP)  # so that the cache and the data folder are full within the warm-up
ALLOWED = {"MB": 2, "open files": 4, "count": 4}  # growth that is put down to noise


def abandon(server: Server, text: str) -> None:
    """Hang up on one request that is waiting for its answer, and on one that is half sent."""
    body = f'{{"text": "{text}", "target": "km", "cache": false}}'.encode()
    head = b"POST /v1/translate HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % len(body)
    for sent in (body, body[:10]):
        with socket.create_connection(("127.0.0.1", server.http.base_url.port)) as connection:
            connection.sendall(head + sent)
            time.sleep(0.005)


def use(server: Server, deadline: float) -> Counter[str]:
    """Make rounds of mixed requests, and count the right and the wrong outcomes."""
    rng, outcomes, jobs = random.Random(0), Counter[str](), []

    def expect(what: str, right: bool) -> None:
        outcomes["right" if right else f"wrong {what}"] += 1

    for number in itertools.takewhile(lambda _: time.monotonic() < deadline, itertools.count()):
        started = time.monotonic()
        english, khmer = map(list, zip(*rng.sample(PAIRS, 3), strict=True))
        new = " ".join(rng.sample(words := " ".join(english).split(), min(len(words), 6)))
        expect("list", server.translate(english, "km") == khmer)
        expect("new text", server.post(new, "km", mode="greedy").is_success)
        expect("HTML", server.translate([f"<p>{english[0]}</p>"], "km", format="html") == [f"<p>{khmer[0]}</p>"])
        expect("Khmer", server.post(khmer[0], "en", mode="greedy").is_success)
        expect("error", server.post(new, "km", **{f"field{number}": 1}).status_code == 400)
        expect("route", server.http.get(f"/v1/{number}").status_code == 404)
        abandon(server, english[1])
        if number % 30 == 0:
            jobs.append((server.upload("a.txt", "\n".join(english).encode(), "km").json()["id"], "\n".join(khmer)))
        elif number % 30 == 15:
            id, expected = jobs.pop()
            expect("job", server.result(id).decode() == expected)
            if number % 60 == 15:  # the others expire
                expect("deletion", server.http.delete(f"/v1/jobs/{id}").is_success)
        time.sleep(max(started + ROUND - time.monotonic(), 0))
    return outcomes


def sample(processes: dict[str, Process], client: redis.Redis) -> dict[tuple[str, str], float]:
    levels: dict[tuple[str, str], float] = {}
    for name, process in processes.items():
        levels[name, "MB"] = process.memory() / MB
        levels[name, "open files"] = psutil.Process(process.process.pid).num_fds()
    levels["Redis keys", "count"] = client.dbsize()
    levels["Stream entries", "count"] = sum(client.xlen(key) for key in client.scan_iter(_type="stream"))
    levels["Files of jobs", "count"] = sum(len(list(each.folder.glob("data/*/*"))) for each in processes.values())
    return levels


def soak(minutes: float, out: Path) -> bool:
    with ExitStack() as stack:
        store = stack.enter_context(Redis())
        processes: dict[str, Process] = {
            "Embedded server": (embedded := stack.enter_context(Server("--model", RELEASE, *SMALL))),
            "Model worker": stack.enter_context(Worker(store.url, "--model", RELEASE)),
            "API": (api := stack.enter_context(Server("--redis", store.url, *SMALL))),
            "Job worker": stack.enter_context(JobWorker(store.url, api.folder / "data", *KEEP)),
            "Redis": store,
        }
        client, samples = stack.enter_context(redis.Redis.from_url(store.url, protocol=2)), []
        deadline = time.monotonic() + minutes * 60
        users = [stack.enter_context(ThreadPoolExecutor(1)).submit(use, each, deadline) for each in (embedded, api)]
        while not any(user.done() for user in users):
            samples.append(sample(processes, client))
            if len(samples) % 30 == 1:
                print(*(f"{name} {level:.1f} {unit};" for (name, unit), level in samples[-1].items()), flush=True)
            time.sleep(2)
        outcomes = sum((user.result() for user in users), Counter[str]())

    # Work in flight, such as a job's reader, comes and goes. A leak raises the floor.
    tenth, rows, grown = max(len(samples) // 10, 1), [], []
    for name, unit in samples[0]:
        warm, end = (
            min(each[name, unit] for each in part) for part in (samples[2 * tenth :][:tenth], samples[-tenth:])
        )
        if end - warm > ALLOWED[unit]:
            grown.append(f"{name} ({unit})")
        if unit != "open files":
            rows.append([f"{name} ({unit})", f"{round(warm, 1):g}", f"{round(end, 1):g}"])
    right = outcomes.pop("right")
    summary = (
        f"{minutes:g} minutes on {machine()}. {right} answers were right and {outcomes.total()} wrong. "
        f"Growth of more than {ALLOWED['MB']} MB, or {ALLOWED['count']} keys, entries, files or open files: "
        f"{', '.join(grown) or 'none'}."
    )
    publish(out / "benchmarks.md", "soak", f"{table(['', 'After warm-up', 'At the end'], rows)}\n\n{summary}")
    for outcome, count in outcomes.items():
        print(outcome, count)
    return not grown and not outcomes


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--out", type=Path, default=Path("docs"), help="the folder of benchmarks.md")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    sys.exit(not soak(arguments.minutes, arguments.out))
