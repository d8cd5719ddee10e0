"""The days' usage in the data folder, from which the counters are rebuilt after a restart.

A counter is the sum of its shares. Each process has a share for the requests that it has counted, and each job has one.
A share is always given whole and with a version, never as a difference, so to give it twice or late does no harm.
"""

import asyncio
import logging
import secrets
import shutil
import threading
from contextlib import suppress
from pathlib import Path

import msgspec

from tonle.errors import DiskFull
from tonle.storage.data_folder import age, names_in, private_folder, read_json, write_over

log = logging.getLogger(__name__)

DAY = 86400
# A judgement. A process writes no more often than this, and if it is killed, its requests of this long are not counted.
_SAVE_SECONDS = 0.5


class Share(msgspec.Struct, frozen=True):
    amount: int = 0
    version: int = 0

    def plus(self, amount: int) -> "Share":
        return Share(self.amount + amount, self.version + 1)


class Ledger:
    def __init__(self, data: Path) -> None:
        self.writer = secrets.token_hex(8)  # the name of this process's shares
        self._folder = private_folder(data / "usage")
        self._unsaved: dict[str, Share] = {}  # by counter
        self._has_unsaved = asyncio.Event()
        self._writing = threading.Lock()
        self._is_failing = False

    def read(self, counter: str) -> dict[str, Share]:
        """A counter's shares, by writer."""
        folder = self._folder / counter
        shares = {writer: read_json(folder / writer, Share) for writer in names_in(folder)}
        return {writer: share for writer, share in shares.items() if share}

    def write(self, counter: str, writer: str, share: Share) -> None:
        """Save a share now, unless a later version is there."""
        path = private_folder(self._folder / counter) / writer
        with self._writing:
            saved = read_json(path, Share)
            if not saved or saved.version < share.version:
                write_over(path, msgspec.json.encode(share))

    def note(self, counter: str, share: Share) -> None:
        """Have this process's share saved soon."""
        self._unsaved[counter] = share
        self._has_unsaved.set()

    def remove_old(self) -> None:
        """Remove the counters of days that are over."""
        for counter in names_in(self._folder):
            with suppress(FileNotFoundError):
                if age(self._folder / counter) > 2 * DAY:  # with a day to spare, for clocks that differ
                    shutil.rmtree(self._folder / counter, ignore_errors=True)

    async def run(self) -> None:
        """Save what is noted, until cancelled, and then the rest."""
        try:
            while await self._has_unsaved.wait():
                saving = dict(self._unsaved)
                if await asyncio.to_thread(self._save, saving):
                    self._unsaved = dict(self._unsaved.items() - saving.items())
                if not self._unsaved:
                    self._has_unsaved.clear()
                await asyncio.sleep(_SAVE_SECONDS)
        finally:
            self._save(self._unsaved)

    def _save(self, shares: dict[str, Share]) -> bool:
        """Save this process's shares, and say whether that worked. Requests go on if it did not."""
        try:
            for counter, share in shares.items():
                self.write(counter, self.writer, share)
        except (DiskFull, OSError) as error:
            if not self._is_failing:
                log.error("Cannot save the keys' usage, so a restart would lose some. %s", error)
            self._is_failing = True
        else:
            self._is_failing = False
        return not self._is_failing
