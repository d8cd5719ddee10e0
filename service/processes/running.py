"""Running a command's event loop, and stopping it on a signal."""

import asyncio
import os
import resource
import signal
import sys
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import prometheus_client
import uvloop

from service.processes.children import Children
from tonle.settings import Monitoring

# For asyncio.to_thread, whose calls mostly wait for the disk. By default two cores would get six. A judgement.
_DISK_THREADS = 32


def run(main: Callable[[asyncio.Event], Awaitable[None]]) -> None:
    """Run `main`. The first SIGINT or SIGTERM sets its event, so that it can finish. A second ends the process."""

    async def start() -> None:
        stop = asyncio.Event()

        def on_signal() -> None:
            if stop.is_set():
                os._exit(128 + signal.SIGINT)  # as shells report it
            stop.set()

        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, on_signal)
        await main(stop)

    run_loop(start())


def run_loop(main: Coroutine[Any, Any, None]) -> None:
    # Threads that handle text hold the GIL. By default the event loop would wait 5 ms for it at every turn.
    sys.setswitchinterval(0.0005)
    # Each waiting request holds a socket. At the usual limit of 1024, the excess would be cut off and not get a 429.
    with suppress(ValueError, OSError):
        _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with asyncio.Runner(loop_factory=uvloop.new_event_loop) as runner:
        runner.get_loop().set_default_executor(ThreadPoolExecutor(_DISK_THREADS))
        runner.run(main)


def serve_metrics(monitoring: Monitoring, children: Children | None = None) -> None:
    """Serve /metrics from a thread, for a command that has no API."""
    if monitoring.metrics_port:
        collector = _FromLoop(children or Children())
        prometheus_client.start_http_server(monitoring.metrics_port, monitoring.metrics_host, collector)


class _FromLoop:
    """A Prometheus collector for another thread than that of the event loop, where the children are asked."""

    def __init__(self, children: Children) -> None:
        self._children = children
        self._loop = asyncio.get_running_loop()

    def collect(self) -> Iterable[prometheus_client.Metric]:
        return asyncio.run_coroutine_threadsafe(self._children.measure(), self._loop).result().collect()
