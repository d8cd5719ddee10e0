"""A cap on the memory of all the servers that a benchmark starts, together."""

import argparse
import os
import threading
from contextlib import suppress
from itertools import count
from typing import Self

import psutil

from benchmarks.faults import Check
from tonle.settings import MB

# Judgements. Finding the processes costs milliseconds, and reading their sizes microseconds.
_SECONDS_BETWEEN_READINGS = 0.05
_READINGS_BETWEEN_SEARCHES = 10


def add_cap_option(parser: argparse.ArgumentParser, default_mb: int) -> None:
    meaning = f"the cap on the servers' memory. The default, {default_mb}, suits a few cores"
    parser.add_argument("--memory-mb", type=int, default=default_mb, help=meaning)


class MemoryCap:
    """Kills the largest process whenever their resident memory passes the cap, as the kernel does in a container.

    A cgroup would need root, and a resource limit counts address space, for one process at a time.
    """

    def __init__(self, megabytes: int) -> None:
        self._cap = megabytes * MB
        self._peak = 0
        self._killed: set[int] = set()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._watch)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._thread.join()

    def check(self) -> Check:
        measured = f"at most {self._peak // MB} MB in all; {len(self._killed)} processes were killed for passing it"
        return Check(f"A cap of {self._cap // MB} MB", measured, self._peak <= self._cap)

    def _watch(self) -> None:
        for reading in count():
            if reading % _READINGS_BETWEEN_SEARCHES == 0:
                servers = _servers()
            self._enforce(servers)
            if self._stopping.wait(_SECONDS_BETWEEN_READINGS):
                return

    def _enforce(self, servers: list[psutil.Process]) -> None:
        sizes = {}
        for process in servers:
            with suppress(psutil.NoSuchProcess):
                sizes[process] = process.memory_info().rss
        total = sum(sizes.values())
        self._peak = max(self._peak, total)
        if total > self._cap:
            largest = max(sizes, key=sizes.__getitem__)
            self._killed.add(largest.pid)
            with suppress(psutil.NoSuchProcess):
                largest.kill()


def _servers() -> list[psutil.Process]:
    """This process's descendants, but for its clients. The harness starts each server in a session of its own."""
    servers = []
    for process in psutil.Process().children(recursive=True):
        with suppress(ProcessLookupError):
            if os.getsid(process.pid) != os.getsid(0):
                servers.append(process)
    return servers
