"""Notes in the cache of the memories that runs have stored on a server for a file.

A run that is stopped leaves its memory there, and its shards' jobs go on with it. The next run finds the note, takes
that memory over, and so can take up the jobs. A run holds a lock on its note, which ends however its process does.
"""

import fcntl
import hashlib
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple

from tonle.client.connection import Address, as_json
from tonle.errors import TonleError
from tonle.storage.data_folder import private_folder
from tonle.storage.jobs.lasting import progress_folder


class Note(NamedTuple):
    """An empty file, whose name says it all."""

    memory_id: str
    size: int  # the memory's entries, when it was stored
    file: BinaryIO  # open, and locked

    def release(self) -> None:
        self.file.close()

    def remove(self) -> None:
        with suppress(OSError):
            Path(self.file.name).unlink()
        self.release()


class Notes:
    """The notes for one file's content and languages, on one server."""

    def __init__(self, address: Address, digest: str, languages: dict[str, str]) -> None:
        subject = as_json([address.url, address.key, digest, languages], order="sorted")
        self._prefix = f"memory-{hashlib.sha256(subject).hexdigest()}"

    def take_abandoned(self) -> Note | None:
        """A note whose run has ended, if there is one."""
        for path in progress_folder().glob(f"{self._prefix} *"):
            with suppress(OSError, ValueError):
                _, memory_id, size = path.name.split(" ")
                return Note(memory_id, int(size), _locked(path, "rb"))
        return None

    def add(self, memory_id: str, size: int) -> Note | None:
        """None if the cache cannot be written. The memory then serves this run alone."""
        folder = progress_folder()
        try:
            folder.parent.mkdir(parents=True, exist_ok=True)
            return Note(memory_id, size, _locked(private_folder(folder) / f"{self._prefix} {memory_id} {size}", "xb"))
        except (OSError, TonleError):
            return None


def _locked(path: Path, mode: Literal["rb", "xb"]) -> BinaryIO:
    """Open a file, or raise OSError if another process holds it."""
    file = path.open(mode)
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        file.close()
        raise
    return file
