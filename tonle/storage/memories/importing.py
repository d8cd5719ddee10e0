"""Adds a file's pairs to a memory, all or none."""

import fcntl
import os
import shutil
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import chain, islice
from pathlib import Path

from tonle.errors import Unreadable, disk_space
from tonle.memory.files.matching_tags import Mismatch
from tonle.memory.files.pairs import Pair, Skipped
from tonle.memory.files.shaping import entries_of
from tonle.memory.keys import plain_text
from tonle.storage.data_folder import sync_folder
from tonle.storage.memories.reports import ImportReport
from tonle.storage.memories.room import bytes_of, check_room
from tonle.storage.memories.store import ABOUT
from tonle.storage.memories.tables import (
    BASE,
    NewRow,
    Tables,
    alone,
    connect,
    decode_entry,
    explained,
    new_row,
    transaction,
)
from tonle.tasks import checkpoint, interruptible
from tonle.warning_list import WarningList

# These are judgements.
_BATCH = 2000  # rows that are written together. An import of no more goes to the recent file
_BATCH_BYTES = 4 << 20
_MOST_RECENT_ROWS = 20_000  # after which even a small import makes a new base, so that counting them stays quick
_CACHE_KILOBYTES = 48 * 1024  # holds both indexes of a million entries
_LOCK_POLL_SECONDS = 0.1
_NAMED_FOR_A_CAUSE = 10  # rows, so that a thousand empty ones do not hide one with a lost placeholder
_CAUSES_IN_REFUSAL = 3
_LONGEST_QUOTED = 100  # characters
# The row numbers that a large import sets aside, so that corrections which are saved while it runs come after it.
_RESERVED_NUMBERS = 1 << 32

_Batch = list[tuple[str, NewRow]]  # each row after its place in the file


class Importer:
    def __init__(self, name: str, folder: Path, owner_folder: Path, scratch: Path) -> None:
        """`folder` is the memory's, and `name` is what an error calls the pairs."""
        self._name = name
        self._folder = folder
        self._owner_folder = owner_folder
        self._scratch = scratch
        self._report = ImportReport()
        self._warnings = WarningList(summary="There are {count} more warnings.")
        self._causes = Counter[str]()
        self._unnamed = 0
        self._first_number = 0

    def add(self, pairs: Iterable[Pair | Skipped]) -> ImportReport:
        batches = self._batches(pairs)
        start = list(islice(batches, 2))
        if not start and self._report.skipped:
            causes = self._warnings[:_CAUSES_IN_REFUSAL]
            raise Unreadable(" ".join([f"{self._name} has no translation that can be used.", *causes]))
        if len(start) > 1 or (start and not self._add_to_recent(start[0])):
            self._add_to_base(chain(start, batches))
        self._report.warnings = list(self._warnings)
        if self._unnamed:
            self._report.warnings.append(f"Warnings of the same kinds that are not listed: {self._unnamed:,}.")
        return self._report

    def _batches(self, pairs: Iterable[Pair | Skipped]) -> Iterator[_Batch]:
        batch: _Batch = []
        size = 0
        for pair in interruptible(pairs):
            if isinstance(pair, Skipped):
                self._skip(*pair)
                continue
            try:
                entries = entries_of(pair)
            except Mismatch as mismatch:
                self._skip(pair.place, str(mismatch))
                continue
            for entry in entries:
                row = new_row(entry)
                batch.append((pair.place, row))
                size += len(row.entry)
            if len(batch) >= _BATCH or size >= _BATCH_BYTES:
                yield batch
                batch = []
                size = 0
        if batch:
            yield batch

    def _skip(self, place: str, cause: str) -> None:
        self._report.skipped += 1
        if self._is_named(cause):
            self._warnings.add(f"{place} was skipped: {cause}.")

    def _is_named(self, cause: str) -> bool:
        """Count a warning, and say whether it is among the first of its kind."""
        kind = " ".join(cause.split()[:3])  # "its translation lacks", whatever it lacks
        self._causes[kind] += 1
        if self._causes[kind] > _NAMED_FOR_A_CAUSE:
            self._unnamed += 1
            return False
        return True

    def _add_to_recent(self, batch: _Batch) -> bool:
        """Write a small import, unless the recent file is full."""
        check_room(self._owner_folder, more_bytes=sum(len(row.entry) for _, row in batch))
        with transaction(self._folder, "IMMEDIATE") as tables:
            if tables.recent_rows() + len(batch) > _MOST_RECENT_ROWS:
                return False
            self._first_number = tables.last_number + 1
            self._put(tables, batch)
        return True

    def _add_to_base(self, batches: Iterable[_Batch]) -> None:
        """Write a copy of the base with the recent rows and the new ones, and put it in the base's place."""
        draft = self._scratch / BASE
        with disk_space(), explained(self._folder), _only_import(self._folder):
            shutil.copy(self._folder / BASE, draft)
            counted_bytes = bytes_of(self._folder) if self._folder.parent == self._owner_folder else 0
            with closing(connect(draft)) as connection:
                # Nobody reads a draft that has failed, so it needs no journal.
                connection.executescript(
                    f"PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -{_CACHE_KILOBYTES}"
                )
                tables = alone(connection)
                connection.execute("BEGIN")
                self._take_in_recent(tables)
                self._first_number = tables.last_number + 1
                for batch in batches:
                    self._put(tables, batch)
                    check_room(self._owner_folder, more_bytes=tables.file_bytes() - counted_bytes)
                connection.execute("UPDATE main.state SET size = (SELECT count(*) FROM main.entries)")
                connection.commit()
            with draft.open("rb") as file:
                os.fsync(file.fileno())
            checkpoint()
            self._replace_base(draft, tables.last_number)

    def _take_in_recent(self, draft: Tables) -> None:
        with transaction(self._folder, "IMMEDIATE") as current:
            newer = "SELECT * FROM main.{} WHERE number > ?"
            rows = current.connection.execute(newer.format("entries"), [current.taken_in]).fetchall()
            sketches = current.connection.execute(newer.format("sketches"), [current.taken_in]).fetchall()
            draft.use_numbers(current.last_number - draft.last_number)
            current.use_numbers(_RESERVED_NUMBERS)
        draft.connection.executemany("REPLACE INTO main.entries VALUES (?, ?, ?, ?)", rows)
        deleted = [(number,) for number, _, _, entry in rows if entry is None]
        draft.connection.executemany("DELETE FROM main.entries WHERE number = ?", deleted)
        draft.connection.executemany("INSERT INTO main.sketches VALUES (?, ?)", sketches)

    def _replace_base(self, draft: Path, last_number: int) -> None:
        with transaction(self._folder, "EXCLUSIVE") as current:
            for table in ("entries", "sketches"):
                current.connection.execute(f"DELETE FROM main.{table} WHERE number <= ?", [last_number])
            draft.replace(self._folder / BASE)
            sync_folder(self._folder)

    def _put(self, tables: Tables, batch: _Batch) -> None:
        """Write rows, and count what each did."""
        earlier = tables.put([row for _, row in batch])
        latest = {key: (row.entry.encode(), row.number >= self._first_number) for key, row in earlier.items()}
        for place, row in batch:
            if row.exact in latest:
                self._count_repeat(place, row.entry, *latest[row.exact])
            else:
                self._report.added += 1
            latest[row.exact] = row.entry, True

    def _count_repeat(self, place: str, new_json: bytes, old_json: bytes, is_of_this_import: bool) -> None:
        new = decode_entry(new_json)
        old = decode_entry(old_json)
        if plain_text(new.target) == plain_text(old.target):
            self._report.unchanged += 1
            return
        self._report.replaced += 1
        if is_of_this_import and self._is_named("two translations"):
            source, target, other = (
                plain_text(unit)[:_LONGEST_QUOTED] for unit in (new.source, new.target, old.target)
            )
            self._warnings.add(f"{place} translates {source!r} as {target!r}, and replaces an earlier {other!r}.")


@contextmanager
def _only_import(folder: Path) -> Iterator[None]:
    """Wait until no other large import has the memory. The system frees the lock of one that is killed.

    filelock is not used: it would make the folder again if the memory had been deleted.
    """
    with (folder / ABOUT).open("r+b") as file:
        while True:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                checkpoint()
                time.sleep(_LOCK_POLL_SECONDS)
        yield
