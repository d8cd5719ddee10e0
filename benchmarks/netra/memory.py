"""The peak memory of servers, with their children. Linux only."""

import re
import threading
from contextlib import suppress
from pathlib import Path

import psutil

from tests.harness.processes import Process

_SAMPLE_SECONDS = 1  # A judgement: sees a job's short-lived children, and takes little from what is being timed.


class MemoryWatch:
    """Sums the resident peaks of each server's living processes. Pages that they share count once for each."""

    def __init__(self, servers: dict[str, Process]) -> None:
        self.peak_bytes = dict.fromkeys(servers, 0)
        self._servers = servers
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._watch)
        self._thread.start()

    def close(self) -> None:
        self._closed.set()
        self._thread.join()

    def _watch(self) -> None:
        while not self._closed.wait(_SAMPLE_SECONDS):
            for name, server in self._servers.items():
                with suppress(psutil.NoSuchProcess):  # it is being restarted
                    self.peak_bytes[name] = max(self.peak_bytes[name], _family_peak(server.process.pid))


def _family_peak(pid: int) -> int:
    children = psutil.Process(pid).children(recursive=True)
    return _peak(pid) + sum(_peak(child.pid) for child in children)


def _peak(pid: int) -> int:
    """A process's most resident bytes so far, or 0 if it has ended."""
    try:
        status = Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return 0
    kilobytes = re.search(r"VmHWM:\s*(\d+)", status)
    return int(kilobytes[1]) * 1024 if kilobytes else 0
