"""An API process: the HTTP server, in the command's own process or in one of its children."""

import asyncio
import gc
import itertools
import logging
import socket
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import uvicorn

from service.http.access import Access
from service.http.admission import Admission
from service.http.app import create_app
from service.http.compatible.deepl.repeats import RepeatHandling
from service.http.connections import KEEP_ALIVE, Connections
from service.http.gateway import Gateway
from service.http.jobs import Jobs
from service.processes.api_calls import Drain, DropRepeat, JoinRepeat, ReadMetrics, StartRepeat, WaitUntilReady
from service.processes.roles import ApiRole, ApiSettings
from tonle.errors import Unavailable
from tonle.models.backend import Backend, Catalog
from tonle.models.routing import loaded_languages, parse_route
from tonle.processes.channel import Channel, Handlers
from tonle.processes.measurements import Measure, own_readings
from tonle.processes.parent import ParentBackend, ParentCounters, ParentQueue
from tonle.storage.jobs.store import JobStore
from tonle.storage.keys import Keys
from tonle.storage.usage import Counters, Usage
from tonle.tasks import first_of
from tonle.text import preparation
from tonle.text.language import detection
from workers.callbacks.hosts import AllowedHosts
from workers.engine.tuning import free_memory_after_floods

# uvloop accepts one connection for each listener in a turn of the loop. With one listener and the long turns of a
# flood, the kernel's queue overflowed and reset callers. With 64, refusals took all of a flood's time, and each new
# connection cost half as much again.
_ACCEPTS_A_TURN = 16
_BACKLOG = 65_535  # connections waiting to be accepted. The kernel lowers this to its own limit


@dataclass
class ServerState:
    """What holds for the server as a whole, however many API processes it has."""

    admission: Admission
    counters: Counters
    repeats: RepeatHandling
    queue_jobs: Callable[[list[str]], Awaitable[None]]
    read_metrics: Callable[[], Awaitable[bytes]]


class _Uvicorn(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # the process has handlers of its own


class HttpServer:
    """It serves from the moment that it is made."""

    def __init__(self, settings: ApiSettings, catalog: Catalog, state: ServerState, listener: socket.socket) -> None:
        self._catalog = catalog
        catalog.routes = dict(map(parse_route, settings.route))
        store = JobStore(settings.data, settings.document_limits)
        gateway = Gateway(
            catalog,
            settings.limits,
            settings.data,
            Jobs(store, state.queue_jobs, catalog, workers_may_come=bool(settings.redis)),
            Access(Keys(settings.data), settings.no_auth, settings.allow_host),
            Usage(state.counters),
            state.admission,
            AllowedHosts(settings.callback_host),
        )
        self._intakes = gateway.intakes
        app = create_app(gateway, state.repeats, state.read_metrics)
        self._connections = Connections(settings.limits.read_timeout, app.quick_refusal)
        config = uvicorn.Config(
            app,
            log_config=None,
            access_log=False,
            ws="none",
            backlog=_BACKLOG,
            http=self._connections.protocol,  # type: ignore[arg-type]
            timeout_keep_alive=KEEP_ALIVE,
            timeout_graceful_shutdown=int(settings.limits.request_timeout) + 5,
        )
        self._server = _Uvicorn(config)
        listeners = [listener, *(listener.dup() for _ in range(_ACCEPTS_A_TURN - 1))]
        work = state.admission.work
        freeing = free_memory_after_floods(lambda: work.total / work.limit)
        chores = (self._connections.sweep(), self._intakes.sweep(), freeing)
        self._serving = asyncio.create_task(first_of(self._server.serve(listeners), *chores))

    async def run(self) -> None:
        """Warm up once there are models, and last for as long as the server does."""
        await first_of(asyncio.shield(self._serving), self._warm_up())

    async def wait_until_ready(self) -> None:
        await self._catalog.wait_until_ready()

    async def drain(self) -> None:
        """Take no more connections, and wait for the requests in progress."""
        self._server.should_exit = True
        self._intakes.stop()
        self._connections.patience = self._intakes.patience
        await self._serving

    async def _warm_up(self) -> None:
        await self._catalog.wait_until_ready()
        await asyncio.to_thread(detection.warm, loaded_languages(self._catalog))
        directions = [direction for model in self._catalog.models for direction in model.manifest.directions]
        await asyncio.to_thread(preparation.warm, {step for direction in directions for step in direction.prepare})
        gc.freeze()  # what is loaded now stays, so no collection need pause requests to look through it
        await asyncio.Future()


class _ParentRepeats:
    """The parent knows which requests are repeats. The work of a new one runs here, when the parent asks for it."""

    def __init__(self, parent: Channel) -> None:
        self._parent = parent
        self._numbers = itertools.count()
        self._undecided: dict[int, Callable[[], Coroutine[Any, Any, bytes]]] = {}

    def join(self, key: bytes, start: Callable[[], Coroutine[Any, Any, bytes]]) -> asyncio.Future[bytes]:
        number = next(self._numbers)
        self._undecided[number] = start
        return self._parent.call(JoinRepeat(key, number), bytes)

    def start(self, call: StartRepeat) -> Coroutine[Any, Any, bytes]:
        return self._undecided.pop(call.number)()

    def drop(self, call: DropRepeat) -> None:
        del self._undecided[call.number]


async def work_as_child(role: ApiRole, parent: Channel) -> None:
    settings = role.settings
    backend: Backend
    counters: Counters
    chores = []
    if settings.redis:
        from tonle.redis.backend import RedisBackend
        from tonle.redis.counters import RedisCounters

        backend = RedisBackend(settings.redis, settings.limits.request_timeout)
        counters = RedisCounters(backend.redis, settings.data)
        chores.append(counters.run())
    else:
        backend = ParentBackend(parent)
        counters = ParentCounters(parent)
    repeats = _ParentRepeats(parent)
    state = ServerState(
        Admission(settings.limits, role.admission, role.number),
        counters,
        repeats,
        ParentQueue(parent).put,
        lambda: parent.call(ReadMetrics(), bytes),
    )
    server = HttpServer(settings, backend.catalog, state, socket.socket(fileno=role.listener))
    draining = False

    async def drain(_: Drain) -> None:
        nonlocal draining
        draining = True
        await server.drain()
        await asyncio.to_thread(logging.shutdown)  # the parent will kill this process, with any lines unwritten

    async def serve() -> None:
        await server.run()
        if not draining:
            raise Unavailable("The HTTP server has stopped.")
        await asyncio.Future()  # another child's caller may still wait for a repeat that runs here

    handlers: Handlers = {
        WaitUntilReady: lambda _: server.wait_until_ready(),
        Measure: lambda _: own_readings(),
        StartRepeat: repeats.start,
        DropRepeat: repeats.drop,
        Drain: drain,
    }
    await first_of(parent.serve(handlers), serve(), backend.run(), *chores)
