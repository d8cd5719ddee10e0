"""The parent's side: starting children, replacing those that die, and adding up their metrics."""

import asyncio
import logging
import pickle
import socket
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from functools import cache

import loky
import prometheus_client

from service import logs
from service.processes.roles import Assignment, Role
from tonle.models.backend import Catalog
from tonle.processes.channel import Channel, PeerError
from tonle.processes.measurements import CombinedMetrics, Measure, Reading, add_up, lasting
from tonle.settings import MOST_PREPARERS

log = logging.getLogger(__name__)

# These are judgements.
_FEWEST_CORES = 3  # with two, more processes only take memory
_RESTART_PAUSE = 0.5  # seconds, so that a child which cannot start does not take a core
_MEASURE_TIMEOUT = 2  # seconds, after which a scrape makes do with a child's last readings
_CATALOG_POLL = 0.25  # seconds


_cores = cache(loky.cpu_count)  # it counts affinity and container quotas


def splits(asked: int, needed: int | None) -> bool:
    """Whether a command should have children. `needed` is None if only workers, which come later, can tell."""
    if asked >= 0:
        return asked > 0
    return _cores() >= _FEWEST_CORES and needed != 1


def preparers_for(asked: int, catalog: Catalog) -> int:
    """How many children of one kind: those that the models need, on at most half of the cores."""
    wanted = asked if asked > 0 else min(catalog.preparers, _cores() // 2)
    return max(min(wanted, MOST_PREPARERS), 1)


@dataclass(eq=False)
class Child:
    channel: Channel
    readings: list[Reading] = field(default_factory=list)  # as of the last scrape


class Children:
    """All of this process's children."""

    def __init__(self) -> None:
        self._living: set[Child] = set()
        self._readings_of_the_dead: list[Reading] = []

    @asynccontextmanager
    async def start(self, role: Role, descriptors: Sequence[int] = ()) -> AsyncIterator[Child]:
        """Run a child for as long as the block lasts, which should serve its channel. It inherits the descriptors."""
        ours, theirs = socket.socketpair()
        with theirs:
            assignment = Assignment(role, theirs.fileno(), logs.current_format())
            # -P: the working folder may have modules named like ours. The role's name is only for ps to show.
            command = (sys.executable, "-P", "-m", "service.processes.child", role.name)
            process = await asyncio.create_subprocess_exec(
                *command, stdin=asyncio.subprocess.PIPE, pass_fds=(theirs.fileno(), *descriptors)
            )
        child = Child(await Channel.open(ours))
        self._living.add(child)
        try:
            assert process.stdin
            # Not as an argument, where others could read Redis's password.
            process.stdin.write(pickle.dumps(assignment))
            process.stdin.close()
            yield child
        finally:
            self._living.remove(child)
            self._readings_of_the_dead = add_up(self._readings_of_the_dead + lasting(child.readings))
            with suppress(ProcessLookupError):
                process.kill()
            status = await process.wait()
        log.error("A child process (%s) ended with status %d. Another takes its place", role.name, status)

    async def measure(self) -> CombinedMetrics:
        """The metrics of this process and its children together."""
        await asyncio.gather(*map(_measure, self._living))
        readings = [reading for child in self._living for reading in child.readings]
        return CombinedMetrics(readings + self._readings_of_the_dead)

    async def read_metrics(self) -> bytes:
        """What /metrics answers."""
        return await asyncio.to_thread(prometheus_client.generate_latest, await self.measure())


async def keep_running(wanted: Callable[[], int], run_one: Callable[[int], Awaitable[None]]) -> None:
    """Keep as many children as are wanted, each with a number of its own. If fewer come to be wanted, all stay."""

    async def replace_forever(number: int) -> None:
        while True:
            await run_one(number)
            await asyncio.sleep(_RESTART_PAUSE)

    tasks: list[asyncio.Task[None]] = []
    try:
        while True:
            while len(tasks) < wanted():
                tasks.append(asyncio.create_task(replace_forever(len(tasks))))
            failed, _ = await asyncio.wait(tasks, timeout=_CATALOG_POLL)
            for task in failed:
                task.result()
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def _measure(child: Child) -> None:
    with suppress(PeerError, TimeoutError):
        async with asyncio.timeout(_MEASURE_TIMEOUT):
            child.readings = await child.channel.call(Measure(), list[Reading])
