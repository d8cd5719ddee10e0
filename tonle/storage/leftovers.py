"""Temporary files and folders that a later run removes, should their process be killed.

Their process holds a lock on each, which the system releases however it ends.
"""

import fcntl
import os
import shutil
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PREFIX = "tonle-run-"
_TIME_TO_LOCK = 2.0  # seconds from making a file to locking it, at most. A judgement


@contextmanager
def in_use(path: Path) -> Iterator[None]:
    """Keep `remove_unused` away from a file or a folder."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        with suppress(OSError):  # where a file system has no locks, nothing is removed either
            fcntl.flock(descriptor, fcntl.LOCK_SH)
        yield
    finally:
        os.close(descriptor)


def remove_unused(paths: Iterable[Path], idle_seconds: float = _TIME_TO_LOCK) -> None:
    """Remove those of this user's that no process holds, and that have not changed for so long."""
    for path in paths:
        with suppress(OSError):
            status = path.lstat()
            if status.st_uid == os.getuid() and time.time() - status.st_mtime >= idle_seconds:
                _remove_unless_locked(path)


def _remove_unless_locked(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()
    finally:
        os.close(descriptor)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A private folder in TMPDIR. Those that killed processes have left there are removed first."""
    remove_unused(Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"))
    with tempfile.TemporaryDirectory(prefix=_PREFIX, ignore_cleanup_errors=True) as name, in_use(Path(name)):
        yield Path(name).resolve()
