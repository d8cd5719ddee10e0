"""Attempts at a job, which are also its lease.

Attempt N is an empty file that only one process can create, and whose time is renewed while that process lives. It
holds the lease until N + 1 exists. This is in the data folder and not in Redis, so losing Redis cannot give a job to
two workers.
"""

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Literal, get_args

from tonle.errors import disk_space
from tonle.storage.data_folder import names_in, private_folder, write_once

# In seconds, by judgement. docs/deployment.md asks that hosts' clocks agree well within a lease.
RENEWAL = 0.5
LEASE = 6.0
_DISK_FULL_WAIT = 10.0

Ending = Literal["handed-on", "disk-full", "crashed"]
_ENDINGS: tuple[Ending, ...] = get_args(Ending)
AttemptState = Literal["none", "live", Ending]


class Attempts:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def state(self) -> AttemptState:
        """That of the latest attempt."""
        return self._state_of(self._latest())

    def next_number(self) -> int | None:
        """The number of the next attempt, if its time has come."""
        latest = self._latest()
        state = self._state_of(latest)
        if state == "live" or (state == "disk-full" and self._silence(latest) < _DISK_FULL_WAIT):
            return None
        return latest + 1

    def start(self) -> "Lease | None":
        """Start the next attempt, unless it is too early or another process is first."""
        if number := self.next_number():
            private_folder(self.folder)  # a backup may have left it out while it was empty
            with disk_space(), suppress(FileExistsError):
                (self.folder / str(number)).touch(exist_ok=False)
                return Lease(self.folder, number)
        return None

    def crashes_since(self, moment: float) -> int:
        recent = (number for number in self._numbers() if self._renewed_at(number) >= moment)
        return sum(self._state_of(number) == "crashed" for number in recent)

    def latest_plan(self) -> Path | None:
        numbers = self._numbers(".plan")
        return self.folder / f"{max(numbers)}.plan" if numbers else None

    def _numbers(self, suffix: str = "") -> list[int]:
        stems = [name.removesuffix(suffix) for name in names_in(self.folder) if name.endswith(suffix)]
        return [int(stem) for stem in stems if stem.isdecimal()]

    def _latest(self) -> int:
        return max(self._numbers(), default=0)

    def _state_of(self, number: int) -> AttemptState:
        if not number:
            return "none"
        for ending in _ENDINGS:
            if (self.folder / f"{number}.{ending}").exists():
                return ending
        return "live" if self._silence(number) < LEASE else "crashed"

    def _renewed_at(self, number: int) -> float:
        return (self.folder / str(number)).stat().st_mtime

    def _silence(self, number: int) -> float:
        return time.time() - self._renewed_at(number)


class Lease:
    def __init__(self, folder: Path, number: int) -> None:
        self._folder = folder
        self.number = number

    def renew(self) -> bool:
        """Show that this attempt lives. False once another has started, or the job is deleted."""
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
