"""`tonle serve`."""

import asyncio
import logging
import socket
from collections.abc import Callable
from dataclasses import dataclass

from service.http.access import Access
from service.http.admission import Admission
from service.http.compatible.deepl.repeats import Repeats
from service.processes.api import HttpServer, ServerState
from service.processes.api_pool import ApiPool
from service.processes.roles import ApiSettings
from service.processes.wiring import Wiring, embedded, through_redis
from tonle import metrics
from tonle.errors import Unavailable
from tonle.models.backend import Backend, Catalog
from tonle.models.routing import parse_route
from tonle.settings import Hardware
from tonle.tasks import first_of
from workers.callbacks.hosts import AllowedHosts
from workers.callbacks.sender import CallbackSender

log = logging.getLogger(__name__)


@dataclass
class Serve:
    host: str
    port: int
    models: list[str]
    hardware: Hardware
    settings: ApiSettings

    async def run(self, stop: asyncio.Event, on_ready: Callable[[str], None] = lambda url: None) -> None:
        """Serve until `stop` is set. `on_ready` is given the URL once a model can translate."""
        settings = self.settings
        listener = self._listen()
        address, port, *_ = listener.getsockname()
        wiring = self._wire()
        settings.data = wiring.data
        Access(wiring.keys, settings.no_auth).check_listener(address)
        for route in settings.route:
            parse_route(route)  # refused here, and not by each child in turn
        wiring.chores.append(CallbackSender(wiring.store.outbox, AllowedHosts(settings.callback_host)).run)

        api = self._start_api(wiring, listener)
        translating = asyncio.create_task(wiring.backend.run())
        working = asyncio.create_task(wiring.run(take_jobs=not settings.redis))
        host = f"[{self.host}]" if ":" in self.host else self.host
        url = f"http://{host}:{port}"
        log.info("Listening on %s", url)
        try:
            await first_of(
                stop.wait(),
                _report_when_ready(api, wiring.backend.catalog, url, on_ready),
                api.run(),
                asyncio.shield(working),
                asyncio.shield(translating),
            )
        finally:
            # The models and the jobs go on until the requests in progress have their answers.
            await api.drain()
            working.cancel()
            await asyncio.wait([working])
            translating.cancel()

    def _wire(self) -> Wiring[Backend]:
        settings = self.settings
        if settings.redis:
            lifetime = settings.limits.request_timeout
            preparers = self.hardware.preparers
            return through_redis(settings.data, settings.document_limits, settings.redis, lifetime, preparers)
        return embedded(settings.data, settings.document_limits, self.models, self.hardware)

    def _start_api(self, wiring: Wiring[Backend], listener: socket.socket) -> HttpServer | ApiPool:
        if wiring.has_children:
            return ApiPool(self.settings, wiring, listener, wiring.wanted_children)
        metrics.api_processes.set(1)
        admission = Admission.create(self.settings.limits)
        repeats = Repeats(self.settings.limits.max_waiting_bytes)
        state = ServerState(admission, wiring.counters, repeats, wiring.queue.put, wiring.children.read_metrics)
        return HttpServer(self.settings, wiring.backend.catalog, state, listener)

    def _listen(self) -> socket.socket:
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        try:
            return socket.create_server((self.host, self.port), family=family)
        except (OSError, OverflowError) as error:
            raise Unavailable(
                f"Cannot listen on {self.host}:{self.port}: {error}. Choose another --host or --port."
            ) from error


async def _report_when_ready(
    api: HttpServer | ApiPool, catalog: Catalog, url: str, on_ready: Callable[[str], None]
) -> None:
    await api.wait_until_ready()
    log.info("Ready at %s with %s", url, ", ".join(model.manifest.name for model in catalog.models))
    on_ready(url)
    await asyncio.Future()  # its end would stop the server
