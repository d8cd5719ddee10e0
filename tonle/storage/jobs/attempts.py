"""Attempts at a job, which are also its lease.

Attempt N is an empty file that only one process can create, and whose time is renewed while that process lives. It
holds the lease until N + 1 exists. This is in the data folder and not in Redis, so losing Redis cannot give a job to
two workers.
"""

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Literal

from tonle.errors import disk_space
from tonle.storage.data_folder import write_once

RENEWAL = 0.5
LEASE = 6.0
_DISK_FULL_WAIT = 10.0

Ending = Literal["handed-on", "disk-full", "crashed"]
_ENDINGS: tuple[Ending, ...] = ("handed-on", "disk-full", "crashed")


class Attempts:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def numbers(self) -> list[int]:
        return sorted(int(name) for name in os.listdir(self.folder) if name.isdigit())

    def state(self, number: int | None = None) -> Ending | Literal["none", "live"]:
        """Of the latest attempt, unless another is named."""
        if not (number := number or max(self.numbers(), default=0)):
            return "none"
        ending = next((ending for ending in _ENDINGS if (self.folder / f"{number}.{ending}").exists()), None)
        return ending or ("live" if self._silence(number) < LEASE else "crashed")

    def may_start(self) -> int | None:
        """The number of the next attempt, if its time has come."""
        latest = max(self.numbers(), default=0)
        state = self.state(latest)
        waiting = state == "live" or (state == "disk-full" and self._silence(latest) < _DISK_FULL_WAIT)
        return None if waiting else latest + 1

    def start(self) -> "Lease | None":
        if number := self.may_start():
            with disk_space(), suppress(FileExistsError):
                (self.folder / str(number)).touch(exist_ok=False)
                return Lease(self.folder, number)
        return None

    def crashes_since(self, moment: float) -> int:
        recent = (number for number in self.numbers() if (self.folder / str(number)).stat().st_mtime >= moment)
        return sum(self.state(number) == "crashed" for number in recent)

    def latest_plan(self) -> bytes | None:
        plans = sorted(self.folder.glob("*.plan"), key=lambda path: int(path.stem))
        return plans[-1].read_bytes() if plans else None

    def _silence(self, number: int) -> float:
        return time.time() - (self.folder / str(number)).stat().st_mtime


class Lease:
    def __init__(self, folder: Path, number: int) -> None:
        self._folder, self.number = folder, number

    def renew(self) -> bool:
        """False once another attempt has started, or the job is deleted."""
        try:
            os.utime(self._folder / str(self.number))
        except FileNotFoundError:
            return False
        return not (self._folder / str(self.number + 1)).exists()

    def save_plan(self, plan: bytes) -> None:
        write_once(self._folder / f"{self.number}.plan", plan)

    def release(self, ending: Ending) -> None:
        with suppress(OSError):  # the lease then runs out by itself
            (self._folder / f"{self.number}.{ending}").touch()
