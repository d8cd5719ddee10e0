"""`tonle serve`."""

import asyncio
import gc
import logging
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import uvicorn

from service.http.access import Access
from service.http.app import create_app
from service.http.gateway import Gateway
from service.http.jobs import Jobs
from tonle.errors import Unavailable
from tonle.models.backend import Backend, Catalog
from tonle.models.routing import loaded_languages, parse_route
from tonle.settings import DocumentLimits, Hardware, Limits
from tonle.storage.data_folder import open_data_folder
from tonle.storage.jobs.queues import JobQueue, LocalQueue, sweep
from tonle.storage.jobs.store import JobStore
from tonle.storage.keys import Keys
from tonle.storage.usage import LocalCounters, Usage
from tonle.tasks import first_of
from tonle.text import detection

log = logging.getLogger(__name__)


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # the process has handlers of its own


@dataclass
class Serve:
    host: str
    port: int
    data: Path
    redis: str | None
    models: list[str]
    route: tuple[str, ...]
    no_auth: bool
    allow_host: tuple[str, ...]
    hardware: Hardware
    limits: Limits
    document_limits: DocumentLimits

    async def run(self, stop: asyncio.Event) -> None:
        data, listener = open_data_folder(self.data), self._listen()
        store, access = JobStore(data, self.document_limits), Access(Keys(data), self.no_auth, self.allow_host)
        access.check_listener(listener.getsockname()[0])
        backend: Backend
        queue: JobQueue
        if self.redis:
            from tonle.redis.backend import RedisBackend
            from tonle.redis.counters import RedisCounters
            from tonle.redis.job_queue import RedisQueue

            backend, queue = RedisBackend(self.redis, self.limits.request_timeout), RedisQueue(self.redis)
            usage = Usage(counters := RedisCounters(backend.redis))
            other_work = counters.run()
        else:
            from workers.jobs.runner import JobRunner
            from workers.models.loading import EmbeddedBackend

            backend, queue, usage = EmbeddedBackend(self.models, self.hardware), LocalQueue(), Usage(LocalCounters())
            other_work = JobRunner(store, backend.catalog, access.keys, usage).run(queue)
        backend.catalog.routes = dict(map(parse_route, self.route))
        app = create_app(
            Gateway(backend.catalog, self.limits, data, Jobs(store, queue, backend.catalog), access, usage)
        )
        config = uvicorn.Config(
            app,
            log_config=None,
            access_log=False,
            ws="none",
            timeout_keep_alive=75,  # longer than clients' and proxies' idle times, so that they are the ones to close
            timeout_graceful_shutdown=int(self.limits.request_timeout) + 5,
        )
        server = _Server(config)
        serving, translating = asyncio.create_task(server.serve([listener])), asyncio.create_task(backend.run())
        url = f"http://{f'[{self.host}]' if ':' in self.host else self.host}:{listener.getsockname()[1]}"
        log.info("Listening on %s", url)
        try:
            running = [asyncio.shield(serving), asyncio.shield(translating), sweep(store, queue), other_work]
            await first_of(stop.wait(), _report(backend.catalog, url), *running)
        finally:
            # The models stay until the requests in progress have their answers.
            server.should_exit = True
            await serving
            translating.cancel()

    def _listen(self) -> socket.socket:
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        try:
            return socket.create_server((self.host, self.port), family=family)
        except (OSError, OverflowError) as error:
            raise Unavailable(
                f"Cannot listen on {self.host}:{self.port}: {error}. Choose another --host or --port."
            ) from error


async def _report(catalog: Catalog, url: str) -> None:
    await catalog.wait_until_ready()
    log.info("Ready at %s with %s", url, ", ".join(model.manifest.name for model in catalog.models))
    await asyncio.to_thread(detection.warm, loaded_languages(catalog))
    gc.freeze()  # what is loaded now stays, so no collection need pause requests to look through it
    await asyncio.Future()
