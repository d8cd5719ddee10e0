"""A storm: overload, one key's flood, stalled bodies with no key, abandoned requests and kills, all at once."""

import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from itertools import cycle, takewhile
from typing import NamedTuple

import psutil
import uvloop

from benchmarks.faults.callers import ENGLISH, Call, CallerProcess
from benchmarks.faults.deployments import Deployment
from benchmarks.faults.flood import FLOOD, clear_up
from benchmarks.faults.processes import restart
from benchmarks.soak.behaviours import IMPATIENT, STALLING, overload
from benchmarks.soak.levels import Levels
from tests.harness.load import load, throughput
from tests.harness.processes import SANDBOX, JobWorker, Process, Redis, Server, Worker

_READY_LOGS = {Server: "Ready at", Worker: "Taking work", JobWorker: "Taking jobs", Redis: "Ready to accept"}
_OVERLOAD = 3  # times the capacity
# Judgements.
_CAPACITY_CLIENTS, _CAPACITY_SECONDS = 128, 5
_RECOVERY_SECONDS = 15  # after a restart: two periods of the silence by which a death is noticed
_EXCUSED = (0, 503, 504)  # no answer, or a plain one that the service is away


class Outage(NamedTuple):
    start: float
    end: float

    def excuses(self, call: Call) -> bool:
        overlaps = call.started <= self.end + _RECOVERY_SECONDS and self.start <= call.ended
        return call.verdict == "error" and call.status in _EXCUSED and overlaps


class Target:
    """A deployment, and all that has happened to it."""

    def __init__(self, deployment: Deployment, spare: Process | None = None) -> None:
        """`spare` is a second model worker, which can be killed while the first one is measured."""
        self.deployment = deployment
        self.calls: list[Call] = []
        self.outages: list[Outage] = []
        self.levels: list[Levels] = []
        self.kills = 0
        self._spare = spare
        self._rate = _OVERLOAD * _capacity(deployment.api)  # while the server needs no key
        self._keys = [deployment.add_key() for _ in range(3)]

    def storm(self, seconds: float, kill_all: bool) -> None:
        """Kill a job's reader and the spare worker. With `kill_all`, kill each other process too."""
        url = self.deployment.api.url
        overloading, flooding, impatient = self._keys
        callers = [
            CallerProcess(url, flooding, FLOOD, clear_up),
            CallerProcess(url, impatient, IMPATIENT),
            CallerProcess(url, None, STALLING),
            CallerProcess(url, overloading, [partial(overload, self._rate)]),
        ]
        victims = [self._spare] if self._spare else []
        if kill_all:
            victims += self.deployment.processes.values()
        kills: list[Callable[[], None]] = [self._kill_reader, *(partial(self._kill, each) for each in victims)]
        with ExitStack() as stack:
            for caller in callers:
                stack.enter_context(caller)
            started = time.monotonic()
            for number, kill in enumerate(kills, 1):
                _sleep_until(started + seconds * number / (len(kills) + 1))
                kill()
            _sleep_until(started + seconds)
        for caller in callers:
            self.calls += caller.calls

    def _kill(self, process: Process) -> None:
        start = time.monotonic()
        restart(process, _READY_LOGS[type(process)])
        self.kills += 1
        if process is not self._spare:  # whose death no caller may notice
            self.outages.append(Outage(start, time.monotonic()))

    def _kill_reader(self) -> None:
        readers = [child for process in self.deployment.processes.values() for child in process.children(SANDBOX)]
        with suppress(IndexError, psutil.NoSuchProcess):  # no job is running
            readers[0].kill()
            self.kills += 1


def _capacity(api: Server) -> float:
    """The requests a second that the server can translate."""
    deadline = time.monotonic() + _CAPACITY_SECONDS
    bodies = ({"text": text, "target": "km", "mode": "greedy", "cache": False} for text in cycle(ENGLISH))
    in_time = takewhile(lambda _: time.monotonic() < deadline, bodies)
    return throughput(uvloop.run(load(api.url, in_time, _CAPACITY_CLIENTS)))


def _sleep_until(moment: float) -> None:
    time.sleep(max(moment - time.monotonic(), 0))
