"""Both kinds of deployment, with a model that costs what Netra does."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from tests.harness.processes import JobWorker, Process, Redis, Server, Worker, add_key, tonle
from tests.standin import RELEASE
from tests.standin.widen import widen


class Deployment(NamedTuple):
    name: str
    api: Server
    processes: dict[str, Process]

    def add_key(self) -> str:
        """A key with no limits of its own."""
        return add_key(self.api.folder / "data")


@contextmanager
def full_shape_model() -> Iterator[Path]:
    """A model folder that is as slow as Netra."""
    with tempfile.TemporaryDirectory() as scratch:
        release = Path(scratch, "release")
        model = Path(scratch, "model")
        widen(RELEASE, release)
        tonle("convert", release, "--out", model, check=True)
        yield model


@contextmanager
def embedded(model: Path, *options: object) -> Iterator[Deployment]:
    with Server("--model", model, *options) as server:
        yield Deployment("embedded", server, {"Embedded server": server})


@contextmanager
def with_redis(model: Path, *options: object) -> Iterator[Deployment]:
    """The options go to the API and the job worker."""
    with ExitStack() as stack:
        redis = stack.enter_context(Redis())
        worker = stack.enter_context(Worker(redis.url, "--model", model))
        api = stack.enter_context(Server("--redis", redis.url, *options))
        job_worker = stack.enter_context(JobWorker(redis.url, api.folder / "data", *options))
        processes = {"API": api, "Model worker": worker, "Job worker": job_worker, "Redis": redis}
        yield Deployment("with Redis", api, processes)
