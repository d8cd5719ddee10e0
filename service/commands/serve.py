"""`tonle serve`."""

import asyncio
import logging
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import uvicorn

from service.app import create_app
from service.gateway import Gateway
from service.jobs import Jobs
from tonle.data import open_data_folder
from tonle.errors import Unavailable
from tonle.jobs.queues import JobQueue, LocalQueue, sweep
from tonle.jobs.store import JobStore
from tonle.languages import loaded_languages
from tonle.seam import Catalog, Models
from tonle.settings import DocumentLimits, Hardware, Limits
from tonle.tasks import first_of
from tonle.text import detection

log = logging.getLogger(__name__)


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # the process has handlers of its own


async def serve(
    stop: asyncio.Event,
    host: str,
    port: int,
    data: Path,
    redis: str | None,
    models: list[str],
    hardware: Hardware,
    limits: Limits,
    document_limits: DocumentLimits,
) -> None:
    data = open_data_folder(data)
    store, listener = JobStore(data, document_limits), _listen(host, port)
    backend: Models
    queue: JobQueue
    if redis:
        from tonle.redis.job_queue import RedisQueue
        from tonle.redis.remote import RemoteModels

        backend, queue = RemoteModels(redis, limits.request_timeout), RedisQueue(redis)
        job_work = []
    else:
        from workers.jobs import JobRunner
        from workers.loading import LocalModels

        backend, queue = LocalModels(models, hardware), LocalQueue()
        job_work = [JobRunner(store, backend.catalog).run(queue)]
    app = create_app(Gateway(backend.catalog, limits, data, Jobs(store, queue, backend.catalog)))
    # Longer than clients' and proxies' idle times, so that they are the ones to close a connection.
    server = _Server(uvicorn.Config(app, log_config=None, access_log=False, ws="none", timeout_keep_alive=75))
    serving = asyncio.create_task(server.serve([listener]))
    translating = asyncio.create_task(backend.run())
    url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
    log.info("Listening on %s", url)
    try:
        running = [asyncio.shield(serving), asyncio.shield(translating), sweep(store, queue), *job_work]
        await first_of(stop.wait(), _report(backend.catalog, url), *running)
    finally:
        # The models stay until the requests in progress have their answers.
        server.should_exit = True
        await serving
        translating.cancel()


async def _report(catalog: Catalog, url: str) -> None:
    await catalog.wait_until_ready()
    log.info("Ready at %s with %s", url, ", ".join(model.manifest.name for model in catalog.models))
    await asyncio.to_thread(detection.warm, loaded_languages(catalog))
    await asyncio.Future()


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise Unavailable(f"Cannot listen on {host}:{port}: {error}. Choose another --host or --port.") from error
