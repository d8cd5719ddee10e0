"""Tonle as its users call it: over HTTP, embedded or through Redis, as a job, and on the command line."""

import itertools
import json
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.load_generator import Exchange, LoadGenerator, post_all
from tests.harness.processes import JobWorker, Process, Redis, Server, Worker, tonle

# These are judgements.
_POLL_SECONDS = 0.1  # asking more often would take time from the job
_MOST_SECONDS = 3600  # after which a job or a command is taken to hang


class Timed(NamedTuple):
    translations: list[str]
    latencies: list[float]  # the seconds of each request
    seconds: float  # in all


@contextmanager
def through_redis(model: object, *options: object) -> Iterator[tuple[Server, list[Process]]]:
    """Start Tonle on a Redis. Give the API, and all the processes: Redis, the worker, the API and the job worker."""
    with ExitStack() as stack:
        redis = stack.enter_context(Redis())
        worker = stack.enter_context(Worker(redis.url, "--model", model, *options))
        api = stack.enter_context(Server("--redis", redis.url))
        job_worker = stack.enter_context(JobWorker(redis.url, api.folder / "data"))
        yield api, [redis, worker, api, job_worker]


def requests(server: Server, texts: list[Any], target: str, mode: str, clients: int, **options: str) -> Timed:
    """Send a request for each item of `texts`, which is a text or a list of them, from clients in this process."""
    bodies = [body | options for body in _bodies(texts, target, mode)]
    exchanges = post_all(f"{server.url}/v1/translate", bodies, clients)
    return timed_exchanges(exchanges, _translations)


def requests_from(
    generator: LoadGenerator, server: Server, texts: list[Any], target: str, mode: str, clients: int
) -> Timed:
    """Like `requests`, from the generator's processes."""
    exchanges = generator.post_all(f"{server.url}/v1/translate", _bodies(texts, target, mode), clients)
    return timed_exchanges(exchanges, _translations)


def timed_exchanges(exchanges: list[Exchange], read: Callable[[Any], list[str]]) -> Timed:
    """Sum up requests that must all have succeeded. `read` finds the translations in a JSON reply."""
    failed = [exchange for exchange in exchanges if exchange.status != 200]
    if failed:
        raise RuntimeError(f"{len(failed)} requests failed: {failed[0].reply.decode()}")
    translations = [text for exchange in exchanges for text in read(json.loads(exchange.reply))]
    latencies = [exchange.answered - exchange.sent for exchange in exchanges]
    first_sent = min(exchange.sent for exchange in exchanges)
    last_answered = max(exchange.answered for exchange in exchanges)
    return Timed(translations, latencies, last_answered - first_sent)


def _bodies(texts: list[Any], target: str, mode: str) -> list[dict[str, Any]]:
    return [{"text": text, "target": target, "mode": mode, "cache": False} for text in texts]


def _translations(reply: dict[str, Any]) -> list[str]:
    return [translation["text"] for translation in reply["translations"]]


def start_job(server: Server, texts: list[str], target: str, mode: str) -> str:
    """Upload the texts as the lines of a file, and give the job's id."""
    return server.upload("input.txt", "\n".join(texts).encode(), target, mode=mode, cache=False).json()["id"]


def job(server: Server, texts: list[str], target: str, mode: str) -> Timed:
    """Time a job, from its upload to the end of its download."""
    started = time.perf_counter()
    translations = result_of(server, start_job(server, texts, target, mode)).decode().splitlines()
    return Timed(translations, [], time.perf_counter() - started)


def result_of(server: Server, id: str) -> bytes:
    """Wait for a job to end, and download its result."""
    deadline = time.perf_counter() + _MOST_SECONDS
    while _is_going(server, id) and time.perf_counter() < deadline:
        time.sleep(_POLL_SECONDS)
    return server.result(id)


def _is_going(server: Server, id: str) -> bool:
    return server.job(id)["status"] in ("queued", "running")


def command_line(model: Path, texts: list[str], target: str, mode: str, *options: object) -> Timed:
    """Time `tonle translate`, with its start and the loading of its model."""
    return _translate_command(texts, target, mode, "--model", model, *options)


def command_line_on(server: Server, texts: list[str], target: str, mode: str) -> Timed:
    """Time `tonle translate --url`."""
    return _translate_command(texts, target, mode, "--url", server.url)


def _translate_command(texts: list[str], target: str, mode: str, *options: object) -> Timed:
    arguments = ["translate", "--to", target, "--mode", mode, "--no-cache", *options]
    started = time.perf_counter()
    run = tonle(*arguments, input="\n".join(texts), check=True, timeout=_MOST_SECONDS)
    return Timed(run.stdout.splitlines(), [], time.perf_counter() - started)


def beside_a_job(
    server: Server, texts: list[str], bulk: list[str], mode: str, pause: float
) -> tuple[list[float], float]:
    """One client's latencies while a job runs, with a pause after each request, and the job's seconds."""
    started = time.time()
    id = start_job(server, bulk, "km", mode)
    latencies = []
    for text in itertools.cycle(texts):
        time.sleep(pause)
        if not _is_going(server, id):
            break
        sent = time.perf_counter()
        server.translate([text], "km", mode=mode, cache=False)
        latencies.append(time.perf_counter() - sent)
    # The client notices the end up to a pause late.
    ended = (server.folder / "data/jobs" / id / "end").stat().st_mtime
    return latencies, ended - started
