"""What the data folder's SQLite files share. None has a write-ahead log, which hosts could not share."""

import os
import sqlite3
from pathlib import Path
from urllib.parse import quote

from tonle.errors import DISK_FULL, DiskFull, TonleError, Unavailable

_LOCK_SECONDS = 20  # for which another's transaction is waited for. A judgement: they take milliseconds
_PASSING = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN)


def connect(path: Path) -> sqlite3.Connection:
    """Open a file that exists. Nothing but SQLite may open it, as closing it would drop SQLite's locks."""
    connection = sqlite3.connect(uri(path, "mode=rw"), _LOCK_SECONDS, isolation_level=None, uri=True)
    connection.execute("PRAGMA synchronous = EXTRA")  # a commit is the journal's removal, so sync that too
    return connection


def uri(path: Path, parameters: str) -> str:
    return f"file:{quote(os.fsencode(path))}?{parameters}"


def passing_error(error: Exception, subject: str) -> TonleError | None:
    """What to tell a user of an error that does not mean damage, such as a full disk."""
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF  # without its extension
    if code == sqlite3.SQLITE_FULL:
        return DiskFull(DISK_FULL)
    if code in _PASSING:
        return Unavailable(f"{subject} cannot be used now ({error}). Try again, or check the server's data folder.")
    return None
