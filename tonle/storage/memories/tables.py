"""A memory's two SQLite files, read as one table.

`base.db` is large and never changes: a large import writes another, and renames it into place. `recent.db` is small,
and takes corrections, deletions and small imports in short transactions. Its rows hide those of the base. So a
correction never waits for an import, and neither file needs a write-ahead log, which hosts could not share.

Rows are numbered in the order of their writing. A base says up to which number it has taken in the recent rows, so
its renaming is the whole of an import's commit.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Literal, NamedTuple
from urllib.parse import quote

import msgspec

from tonle.errors import DISK_FULL, DiskFull, NotFound, TonleError, Unavailable, Unreadable
from tonle.memory.entry import Entry
from tonle.memory.keys import exact_form, keys_of_form, plain_text

BASE = "base.db"
RECENT = "recent.db"

_LOCK_SECONDS = 20  # for which another's transaction is waited for. A judgement: they take milliseconds
_SCHEMA = """
    CREATE TABLE {file}.entries (
        number INTEGER PRIMARY KEY,
        exact INTEGER NOT NULL UNIQUE,
        loose INTEGER NOT NULL,
        entry TEXT  -- JSON, from which the keys and the sketch can be made again. NULL once it is deleted
    );
    CREATE INDEX {file}.by_loose_key ON entries (loose);
    CREATE TABLE {file}.sketches (number INTEGER PRIMARY KEY, records BLOB NOT NULL);  -- of a row and those before it
    CREATE TABLE {file}.state (last_number INTEGER NOT NULL, size INTEGER NOT NULL);  -- only a base keeps its size
    INSERT INTO {file}.state VALUES (0, 0);
"""
# The + keeps SQLite from preferring the numbers to a key's index.
_LIVE_ROWS = """
    SELECT number, exact, entry FROM main.entries WHERE {condition} AND +number > :taken_in AND entry NOT NULL
    UNION ALL
    SELECT number, exact, entry FROM base.entries AS old WHERE {condition}
        AND NOT EXISTS (SELECT 1 FROM main.entries WHERE exact = old.exact AND +number > :taken_in)
"""
_KEYS = "(SELECT value FROM json_each(:keys))"

encode_entry = msgspec.json.Encoder().encode
decode_entry = msgspec.json.Decoder(Entry).decode


class NewRow(NamedTuple):
    exact: int
    loose: int
    entry: bytes
    form: str  # the source's `exact_form`


class Row(NamedTuple):
    number: int
    exact: int
    entry: str


def new_row(entry: Entry) -> NewRow:
    form = exact_form(plain_text(entry.source))
    exact, loose = keys_of_form(form)
    return NewRow(exact, loose, encode_entry(entry), form)


class Tables:
    """A connection whose `main` is the file that may be written, and whose `base` lies under it."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.connection = connection
        self.last_number: int = self._value("SELECT last_number FROM main.state")
        self.taken_in: int = self._value("SELECT last_number FROM base.state")

    def size(self) -> int:
        """How many entries there are."""
        size: int = self._value(
            """SELECT (SELECT size FROM base.state) + count(entry)
                      - count((SELECT 1 FROM base.entries WHERE exact = new.exact))
               FROM main.entries AS new WHERE number > :taken_in""",
            taken_in=self.taken_in,
        )
        return size

    def recent_rows(self) -> int:
        count: int = self._value("SELECT count(*) FROM main.entries")
        return count

    def file_bytes(self) -> int:
        """The size of the file that is written, with what is not yet on disk."""
        size: int = self._value("PRAGMA main.page_count") * self._value("PRAGMA main.page_size")
        return size

    def known_loose_keys(self, keys: list[int]) -> set[int]:
        """Those of these keys that some row has, if only a deleted one."""
        query = """SELECT value FROM json_each(?) WHERE EXISTS (SELECT 1 FROM base.entries WHERE loose = value)
                                                     OR EXISTS (SELECT 1 FROM main.entries WHERE loose = value)"""
        return {key for (key,) in self.connection.execute(query, [_as_json(keys)])}

    def by_exact_key(self, keys: list[int]) -> dict[int, Row]:
        return {row.exact: row for row in self.select(f"exact IN {_KEYS}", keys=_as_json(keys))}

    def select(
        self, condition: str, order: Literal["ASC", "DESC", ""] = "", limit: int = -1, **values: Any
    ) -> list[Row]:
        """The entries that meet a condition, in the `order` of their numbers."""
        ordering = f"ORDER BY number {order}" if order else ""
        query = f"{_LIVE_ROWS.format(condition=condition)} {ordering} LIMIT {limit}"
        return list(map(Row._make, self.connection.execute(query, {"taken_in": self.taken_in, **values})))

    def number_below(self, before: int, rows: int) -> int:
        """The number down to which neither file has more than so many rows below `before`. 0 takes in all."""
        below = "ifnull((SELECT number FROM {}.entries WHERE number < :before ORDER BY 1 DESC LIMIT :rows, 1), 0)"
        number: int = self._value(
            f"SELECT max({below.format('main')}, {below.format('base')})", before=before, rows=rows
        )
        return number

    def sketches(self, file: Literal["main", "base"]) -> Iterator[bytes]:
        """A file's sketches, the newest first. Some may be of entries that have been deleted."""
        rows = self.connection.execute(f"SELECT records FROM {file}.sketches ORDER BY number DESC")
        return (records for (records,) in rows)

    def put(self, rows: list[NewRow]) -> dict[int, Row]:
        """Write rows in place of any with their exact keys, and give those that were there before."""
        from tonle.memory.near import sketch_records  # NumPy is slow to import

        earlier = self.by_exact_key([row.exact for row in rows])
        numbered = [(number, row.exact, row.loose, row.entry) for number, row in enumerate(rows, self.last_number + 1)]
        self.connection.executemany("REPLACE INTO main.entries VALUES (?, ?, ?, CAST(? AS TEXT))", numbered)
        self.use_numbers(len(rows))
        forms = {row.exact: row.form for row in rows if row.exact not in earlier}
        if forms:
            records = sketch_records(list(forms), list(forms.values()))
            self.connection.execute("INSERT INTO main.sketches VALUES (?, ?)", [self.last_number, records])
        return earlier

    def hide(self, exact: int) -> None:
        """Mark an entry as deleted."""
        self.use_numbers(1)
        self.connection.execute("REPLACE INTO main.entries VALUES (?, ?, 0, NULL)", [self.last_number, exact])

    def use_numbers(self, count: int) -> None:
        self.last_number += count
        self.connection.execute("UPDATE main.state SET last_number = ?", [self.last_number])

    def _value(self, query: str, **values: Any) -> Any:
        row = self.connection.execute(query, values).fetchone()
        if row is None:
            raise sqlite3.DatabaseError("its state is missing")
        return row[0]


def _as_json(keys: list[int]) -> str:
    return msgspec.json.encode(keys).decode()


def connect(path: Path) -> sqlite3.Connection:
    """Open a file that exists. Nothing but SQLite may open `recent.db`, as closing it would drop SQLite's locks."""
    return sqlite3.connect(_uri(path, "mode=rw"), _LOCK_SECONDS, isolation_level=None, uri=True)


def _uri(path: Path, parameter: str) -> str:
    return f"file:{quote(os.fsencode(path))}?{parameter}"


def create_files(folder: Path) -> None:
    for name in (BASE, RECENT):
        (folder / name).touch(mode=0o600)
        with explained(folder), closing(connect(folder / name)) as connection:
            connection.executescript(f"BEGIN; {_SCHEMA.format(file='main')} COMMIT;")


def alone(connection: sqlite3.Connection) -> Tables:
    """The tables of one file, with an empty base under it."""
    connection.executescript(f"ATTACH ':memory:' AS base; {_SCHEMA.format(file='base')}")
    return Tables(connection)


@contextmanager
def transaction(folder: Path, kind: Literal["DEFERRED", "IMMEDIATE", "EXCLUSIVE"] = "DEFERRED") -> Iterator[Tables]:
    """A memory as it is now. DEFERRED reads, and the others write. Keep it short: a writer waits for all readers.

    Each has a connection of its own, so that any thread may call, and no process keeps a replaced file open.
    """
    with explained(folder), closing(connect(folder / RECENT)) as connection:
        if kind != "DEFERRED":
            connection.execute("PRAGMA synchronous = EXTRA")  # a commit is the journal's removal, so sync that too
        connection.execute(f"BEGIN {kind}")
        connection.execute("SELECT 1 FROM state")  # takes the lock, under which the base is not replaced
        connection.execute("ATTACH ? AS base", [_uri(folder / BASE, "mode=ro&immutable=1")])
        yield Tables(connection)
        connection.commit()


@contextmanager
def explained(folder: Path) -> Iterator[None]:
    """Raise errors that name the cause, in place of SQLite's and those of a damaged entry."""
    try:
        yield
    except (sqlite3.DatabaseError, msgspec.DecodeError, FileNotFoundError) as error:
        raise _explain(folder, error) from error


def _explain(folder: Path, error: Exception) -> TonleError:
    if not folder.exists():
        return not_found(folder.name)
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF  # without its extension
    if code == sqlite3.SQLITE_FULL:
        return DiskFull(DISK_FULL)
    is_there = (folder / BASE).exists() and (folder / RECENT).exists()
    is_passing = code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN)
    if is_there and is_passing:
        return Unavailable(
            f"Memory {folder.name} cannot be used now ({error}). Try again, or check the server's data folder."
        )
    return damaged(folder.name)


def not_found(id: str) -> NotFound:
    return NotFound(f"There is no memory {id[:64]!r}. GET /v1/memories lists them.")


def damaged(id: str) -> Unreadable:
    return Unreadable(f"The files of memory {id} are damaged. Delete the memory, and import it again.")
