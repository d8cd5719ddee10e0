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

from service.cli.wiring import Wiring, embedded, through_redis
from service.http.access import Access
from service.http.app import create_app
from service.http.gateway import Gateway
from service.http.jobs import Jobs
from tonle.errors import Unavailable
from tonle.models.backend import Backend, Catalog
from tonle.models.routing import loaded_languages, parse_route
from tonle.settings import DocumentLimits, Hardware, Limits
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
        listener = self._listen()
        wiring = self._wire()
        catalog = wiring.backend.catalog
        catalog.routes = dict(map(parse_route, self.route))
        access = Access(wiring.keys, self.no_auth, self.allow_host)
        address, port, *_ = listener.getsockname()
        access.check_listener(address)
        jobs = Jobs(wiring.store, wiring.queue, catalog)
        server = self._server(Gateway(catalog, self.limits, wiring.data, jobs, access, wiring.usage))

        serving = asyncio.create_task(server.serve([listener]))
        translating = asyncio.create_task(wiring.backend.run())
        host = f"[{self.host}]" if ":" in self.host else self.host
        url = f"http://{host}:{port}"
        log.info("Listening on %s", url)
        try:
            await first_of(
                stop.wait(),
                _report_when_ready(catalog, url),
                wiring.run(take_jobs=not self.redis),
                asyncio.shield(serving),
                asyncio.shield(translating),
            )
        finally:
            # The models stay until the requests in progress have their answers.
            server.should_exit = True
            await serving
            translating.cancel()

    def _wire(self) -> Wiring[Backend]:
        if self.redis:
            return through_redis(self.data, self.document_limits, self.redis, self.limits.request_timeout)
        return embedded(self.data, self.document_limits, self.models, self.hardware)

    def _server(self, gateway: Gateway) -> _Server:
        config = uvicorn.Config(
            create_app(gateway),
            log_config=None,
            access_log=False,
            ws="none",
            timeout_keep_alive=75,  # longer than clients' and proxies' idle times, so that they are the ones to close
            timeout_graceful_shutdown=int(self.limits.request_timeout) + 5,
        )
        return _Server(config)

    def _listen(self) -> socket.socket:
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        try:
            return socket.create_server((self.host, self.port), family=family)
        except (OSError, OverflowError) as error:
            raise Unavailable(
                f"Cannot listen on {self.host}:{self.port}: {error}. Choose another --host or --port."
            ) from error


async def _report_when_ready(catalog: Catalog, url: str) -> None:
    await catalog.wait_until_ready()
    log.info("Ready at %s with %s", url, ", ".join(model.manifest.name for model in catalog.models))
    await asyncio.to_thread(detection.warm, loaded_languages(catalog))
    gc.freeze()  # what is loaded now stays, so no collection need pause requests to look through it
    await asyncio.Future()  # its end would stop the server
