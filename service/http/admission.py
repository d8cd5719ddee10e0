"""Admission: the bytes that each key's requests hold, counted across all of a server's API processes."""

import math
import mmap
import os
import tempfile
import zlib

from tonle import metrics
from tonle.errors import Busy
from tonle.settings import MOST_PREPARERS, Limits

# What a request weighs besides its texts, so that a flood of tiny ones is bounded too. A judgement.
REQUEST_BYTES = 4096
# The least that a line, a sentence or a tag weighs. A judgement: however short, it takes a short sentence's memory.
_PIECE_BYTES = 64
_PIECE_ENDS = b"\n\r\v\f\t.!?<"
_WIDE_PIECE_ENDS = [end.encode() for end in "។。\u2028"]
# Of the limit, the most that must be free for one request. A judgement: two such never fit, but one fits beside
# short ones, which would otherwise keep it out for ever.
_LARGEST_SHARE = 0.75

# Keys are told apart by a hash, so that processes need not agree on a list. Two that meet in a row share their room.
_KEY_ROWS = 4096
_TOTAL_ROW = _KEY_ROWS
_ROOM_CELLS = (_KEY_ROWS + 1) * MOST_PREPARERS
_ROOMS = 3
_TABLE_BYTES = _ROOMS * _ROOM_CELLS * 8


class Room:
    """Bytes of one kind that keys hold. A key alone may hold the limit, and all together less than twice the limit.

    A key may hold only as much as it leaves free. So however many keys flood, there is room for one that holds little.
    The table has a row for each key and a column for each process, so no process needs a lock or a message.
    """

    def __init__(self, cells: memoryview, column: int, limit: int, contents: str) -> None:
        self.limit = limit
        self.largest = math.ceil(limit * _LARGEST_SHARE)
        self._cells = cells
        self._column = column
        self._contents = contents

    @property
    def total(self) -> int:
        return self._sum(_TOTAL_ROW)

    def has_room(self, owner: str, size: int, requests: int = 1) -> bool:
        return self._fits(_row_of(owner), requests * min(size, self.largest))

    def take(self, owner: str, size: int) -> None:
        """Hold so much more, or raise Busy."""
        row = _row_of(owner)
        # Counted before the check, so that two processes cannot both take the last room.
        self._add(row, size)
        excused = max(size - self.largest, 0)
        if not self._fits(row, -excused):
            self._add(row, -size)
            raise self.refusal()

    def refusal(self) -> Busy:
        return Busy(f"The server has its limit of {self._contents} ({self.limit} bytes a key). Try again shortly.")

    def give_back(self, owner: str, size: int) -> None:
        self._add(_row_of(owner), -size)

    def forget(self, column: int) -> None:
        """Free what a process that has died held."""
        for cell in range(column, _ROOM_CELLS, MOST_PREPARERS):
            self._cells[cell] = 0

    def _fits(self, row: int, more: int) -> bool:
        own = self._sum(row) + more
        free = 2 * self.limit - (self.total + more)
        return own <= free

    def _add(self, row: int, size: int) -> None:
        self._cells[row * MOST_PREPARERS + self._column] += size
        self._cells[_TOTAL_ROW * MOST_PREPARERS + self._column] += size

    def _sum(self, row: int) -> int:
        start = row * MOST_PREPARERS
        return sum(self._cells[start : start + MOST_PREPARERS].tolist())


def _row_of(owner: str) -> int:
    return zlib.crc32(owner.encode()) % _KEY_ROWS


class Admission:
    """A server's rooms, in shared memory."""

    def __init__(self, limits: Limits, descriptor: int, number: int) -> None:
        """Use the table in an open file, as the process with this number."""
        self.descriptor = descriptor
        table = memoryview(mmap.mmap(descriptor, _TABLE_BYTES)).cast("q")
        work, memory, disk = (table[start : start + _ROOM_CELLS] for start in range(0, len(table), _ROOM_CELLS))
        # At least a byte, so that a limit of 0 admits one request at a time and not all.
        self.work = Room(work, number, max(limits.max_waiting_bytes, 1), "work waiting")
        self.memory = Room(memory, number, max(limits.max_buffered_bytes, 1), "bodies in memory")
        self.disk = Room(disk, number, max(limits.max_uploading_bytes, 1), "files being uploaded")

    @classmethod
    def create(cls, limits: Limits) -> "Admission":
        """A new table, with this process as number 0."""
        with tempfile.TemporaryFile() as file:
            file.truncate(_TABLE_BYTES)
            admission = cls(limits, os.dup(file.fileno()), 0)
        metrics.admitted.set_function(lambda: admission.work.total / admission.work.limit)
        return admission

    def weigh(self, texts: list[str]) -> int:
        """What a request counts as. It is never more than the limit, so that other keys keep their room."""
        data = "\n".join(texts).encode()
        weight = len(data)
        if len(data) * _PIECE_BYTES > 2 * REQUEST_BYTES:  # in less, the pieces cannot matter
            weight = max(weight, min(_count_pieces(data) * _PIECE_BYTES, self.work.largest))
        return min(weight + REQUEST_BYTES, self.work.limit)

    def forget(self, number: int) -> None:
        """Free what a process that has died held."""
        for room in (self.work, self.memory, self.disk):
            room.forget(number)


def _count_pieces(data: bytes) -> int:
    """Roughly, a text's lines, sentences and tags."""
    narrow_ends = len(data) - len(data.translate(None, _PIECE_ENDS))
    return narrow_ends if data.isascii() else narrow_ends + sum(map(data.count, _WIDE_PIECE_ENDS))
