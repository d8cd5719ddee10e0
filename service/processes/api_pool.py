"""Several API processes on one port, as their parent runs them."""

import asyncio
import socket
from collections.abc import Callable, Coroutine
from functools import partial
from typing import Any

from service.http.admission import Admission
from service.http.compatible.deepl.repeats import Repeats
from service.processes.api_calls import Drain, DropRepeat, JoinRepeat, ReadMetrics, StartRepeat, WaitUntilReady
from service.processes.children import Child, keep_running
from service.processes.roles import ApiRole, ApiSettings
from service.processes.wiring import Wiring
from tonle import metrics
from tonle.errors import Unavailable
from tonle.models.backend import Backend
from tonle.processes.channel import Channel, Handlers, PeerError
from tonle.processes.parent import QueueJobs


class ApiPool:
    """Each child has a socket of its own on the port, since the kernel shares connections evenly only among those.

    The parent keeps the sockets open, so connections that reach a dead child wait for the one that replaces it.
    """

    def __init__(
        self, settings: ApiSettings, wiring: Wiring[Backend], listener: socket.socket, wanted: Callable[[], int]
    ) -> None:
        self._settings = settings
        self._wiring = wiring
        self._wanted = wanted
        self._listen = partial(
            socket.create_server, listener.getsockname()[:2], family=listener.family, reuse_port=True
        )
        listener.close()  # it has shown that no other server has the port, which a shared socket would not
        self._listeners = [self._listen()]
        self._admission = Admission.create(settings.limits)
        self._repeats = Repeats(settings.limits.max_waiting_bytes)
        self._by_number: dict[int, Child] = {}
        self._draining = False
        self._running = asyncio.create_task(keep_running(wanted, self._run_child))
        metrics.api_processes.set_function(lambda: len(self._listeners))

    async def run(self) -> None:
        await asyncio.shield(self._running)

    async def wait_until_ready(self) -> None:
        await self._wiring.backend.catalog.wait_until_ready()
        while len(self._by_number) < self._wanted() or not await self._call_all(WaitUntilReady()):
            await asyncio.sleep(0.02)

    async def drain(self) -> None:
        """Take no more connections, wait for the requests in progress, and end the children."""
        self._draining = True
        for listener in self._listeners:
            listener.close()
        await self._call_all(Drain())
        self._running.cancel()
        await asyncio.wait([self._running])

    async def _call_all(self, call: Drain | WaitUntilReady) -> bool:
        """Wait for each child to answer or die, and say whether all answered."""
        replies: list[asyncio.Future[None]] = [child.channel.call(call) for child in self._by_number.values()]
        return not any(await asyncio.gather(*replies, return_exceptions=True))

    async def _run_child(self, number: int) -> None:
        if self._draining:
            return
        if number == len(self._listeners):
            self._listeners.append(self._listen())
        descriptors = (self._listeners[number].fileno(), self._admission.descriptor)
        role = ApiRole(self._settings, number, *descriptors)
        async with self._wiring.children.start(role, descriptors) as child:
            self._by_number[number] = child
            try:
                await child.channel.serve(self._handlers(child.channel))
            finally:
                del self._by_number[number]
        self._admission.forget(number)  # only now can it write there no more

    def _handlers(self, child: Channel) -> Handlers:
        wiring = self._wiring
        return {
            **wiring.child_handlers,
            QueueJobs: lambda call: wiring.queue.put(call.ids),
            ReadMetrics: lambda _: wiring.children.read_metrics(),
            JoinRepeat: partial(self._join_repeat, child),
        }

    def _join_repeat(self, child: Channel, call: JoinRepeat) -> asyncio.Future[bytes]:
        is_new = False

        def start() -> Coroutine[Any, Any, bytes]:
            nonlocal is_new
            is_new = True
            return _work_in_child(child, call.number)

        reply = self._repeats.join(call.key, start)
        if not is_new:
            child.notify(DropRepeat(call.number))
        return reply


async def _work_in_child(child: Channel, number: int) -> bytes:
    try:
        return await child.call(StartRepeat(number), bytes)
    except PeerError:
        raise Unavailable("The process that worked on this request failed. Try again.") from None
