"""Admission: the bytes of requests in progress, counted across all of a server's API processes."""

import mmap
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from tonle import metrics
from tonle.errors import Busy
from tonle.settings import MOST_PREPARERS

# What a request weighs besides its texts, so that a flood of tiny ones is bounded too. A judgement.
REQUEST_BYTES = 4096
_TABLE_BYTES = MOST_PREPARERS * 8


class Admission:
    """Each process writes its own total in a table in shared memory, so none needs a lock or a message."""

    def __init__(self, limit: int, descriptor: int, number: int) -> None:
        """Use the table in an open file, as the process with this number."""
        self.descriptor = descriptor
        self._limit = limit
        self._number = number
        self._totals = memoryview(mmap.mmap(descriptor, _TABLE_BYTES)).cast("q")

    @classmethod
    def create(cls, limit: int) -> "Admission":
        """A new table, with this process as number 0."""
        with tempfile.TemporaryFile() as file:
            file.truncate(_TABLE_BYTES)
            admission = cls(limit, os.dup(file.fileno()), 0)
        metrics.admitted.set_function(lambda: sum(admission._totals) / max(limit, 1))
        return admission

    def check_room(self) -> None:
        """Raise Busy if not even the smallest request would be admitted."""
        self._check(sum(self._totals), REQUEST_BYTES)

    @contextmanager
    def admitted(self, texts: list[str]) -> Iterator[None]:
        weight = sum([len(text.encode()) for text in texts]) + REQUEST_BYTES
        # Counted before the check, so that two processes cannot both take the last room.
        self._totals[self._number] += weight
        try:
            self._check(sum(self._totals) - weight, weight)
            yield
        finally:
            self._totals[self._number] -= weight

    def forget(self, number: int) -> None:
        """Free what a process that has died had admitted."""
        self._totals[number] = 0

    def _check(self, waiting: int, weight: int) -> None:
        if waiting and waiting + weight > self._limit:  # an idle server admits any request
            raise Busy(f"The server has its limit of work waiting ({self._limit} bytes). Try again shortly.")
