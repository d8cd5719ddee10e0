"""Files that have been previewed, and wait for their job so that they need not be sent again.

They lie among the uploads, where what has not been touched for an hour is removed.
"""

import os
import secrets
import shutil
from contextlib import suppress
from pathlib import Path

from tonle.errors import NotFound, disk_space
from tonle.storage.data_folder import is_id, private_folder

_MOST_FILES = 20  # of one owner. A judgement: as many tables as a person would set up at once


def release(uploads: Path, upload: Path) -> None:
    """Remove the held file that a job's upload came from, if there is one."""
    with suppress(OSError):
        if upload.stat().st_nlink > 1:
            for held in uploads.glob("held-*/file"):
                if held.samefile(upload):
                    shutil.rmtree(held.parent, ignore_errors=True)


class HeldUploads:
    """One owner's. The oldest make way when there are too many, or when together they exceed `most_bytes`."""

    def __init__(self, uploads: Path, owner: str, most_bytes: int) -> None:
        self._uploads = uploads
        self._prefix = f"held-{owner}-"
        self._most_bytes = most_bytes

    def hold(self, file: Path, name: str) -> str:
        """Take a file over, and return its id."""
        id = secrets.token_hex(12)
        folder = private_folder(self._uploads / (self._prefix + id))
        with disk_space():
            (folder / "name").write_text(name, "utf-8", "replace")
            file.rename(folder / "file")
        self._make_way()
        return id

    def lend(self, id: str) -> tuple[str, Path]:
        """A file's name, and a link to it that may be moved away. The file stays, for another try."""
        if is_id(id):
            folder = self._uploads / (self._prefix + id)
            link = folder / secrets.token_hex(8)
            with suppress(FileNotFoundError), disk_space():
                os.link(folder / "file", link)
                return (folder / "name").read_text("utf-8"), link
        raise NotFound(f"There is no upload {id[:64]!r}. It is held for an hour at most. Send the file again.")

    def _make_way(self) -> None:
        held = []
        for folder in self._uploads.glob(f"{self._prefix}*"):
            with suppress(FileNotFoundError):
                held.append((folder.stat().st_mtime_ns, (folder / "file").stat().st_size, folder))
        total = 0
        for count, (_, size, folder) in enumerate(sorted(held, reverse=True), 1):
            total += size
            if count > _MOST_FILES or total > self._most_bytes:
                shutil.rmtree(folder, ignore_errors=True)
