"""Tonle as its users call it: over HTTP, embedded or through Redis, as a job, and on the command line."""

import itertools
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import uvloop

from tests.harness.load import Result, load
from tests.harness.processes import JobWorker, Process, Redis, Server, Worker, tonle, wait_for

Timed = tuple[list[str], list[float], float]  # translations, the seconds of each request, and the seconds in all


@contextmanager
def through_redis(model: object, *options: object) -> Iterator[tuple[Server, list[Process]]]:
    with ExitStack() as stack:
        redis = stack.enter_context(Redis())
        worker = stack.enter_context(Worker(redis.url, "--model", model, *options))
        api = stack.enter_context(Server("--redis", redis.url))
        yield api, [redis, worker, api, stack.enter_context(JobWorker(redis.url, api.folder / "data"))]


def requests(server: Server, texts: list[Any], target: str, mode: str, clients: int) -> Timed:
    bodies = [{"text": text, "target": target, "mode": mode, "cache": False} for text in texts]
    results: list[Result] = uvloop.run(load(server.url, bodies, clients))
    if failed := [result for result in results if result.status != 200]:
        raise RuntimeError(f"{len(failed)} requests failed: {failed[0].reply}")
    answers = {id(result.body): result.texts for result in results}
    seconds = max(result.started + result.seconds for result in results) - min(result.started for result in results)
    return [text for body in bodies for text in answers[id(body)]], [result.seconds for result in results], seconds


def start_job(server: Server, texts: list[str], target: str, mode: str) -> str:
    return server.upload("input.txt", "\n".join(texts).encode(), target, mode=mode, cache=False).json()["id"]


def job(server: Server, texts: list[str], target: str, mode: str) -> Timed:
    started = time.perf_counter()
    id = start_job(server, texts, target, mode)
    wait_for(lambda: time.sleep(0.08) or server.job(id)["status"] not in ("queued", "running"), 3600)
    result = server.result(id).decode().splitlines()
    return result, [], time.perf_counter() - started


def command_line(model: Path, texts: list[str], target: str, mode: str, *options: object) -> Timed:
    started = time.perf_counter()
    run = tonle(
        "translate",
        "--model",
        model,
        "--to",
        target,
        "--mode",
        mode,
        "--no-cache",
        *options,
        input="\n".join(texts),
        check=True,
    )
    return run.stdout.splitlines(), [], time.perf_counter() - started


def beside_a_job(
    server: Server, texts: list[str], bulk: list[str], mode: str, pause: float
) -> tuple[list[float], float]:
    """One client's latencies while a job runs, with a pause after each request, and the job's seconds."""
    started, latencies = time.perf_counter(), []
    id = start_job(server, bulk, "km", mode)
    for text in itertools.cycle(texts):
        time.sleep(pause)
        if server.job(id)["status"] not in ("queued", "running"):
            break
        sent = time.perf_counter()
        server.translate([text], "km", mode=mode, cache=False)
        latencies.append(time.perf_counter() - sent)
    return latencies, (
        server.folder / "data/jobs" / id / "end"
    ).stat().st_mtime - time.time() + time.perf_counter() - started
