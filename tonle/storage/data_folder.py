"""The data folder: what users have stored. Its files appear whole or not at all, and are never changed."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from tonle.errors import TonleError, disk_space

FORMAT = 1
_ID = re.compile(r"[0-9a-f]{8,64}")


def open_data_folder(path: Path) -> Path:
    """Make the folder if it is new, and refuse one of another format."""
    path = path.expanduser().absolute()
    marker = path / "format"
    if not marker.exists():
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_once(marker, b"%d\n" % FORMAT)
    found = marker.read_text("latin-1").strip()
    if found != str(FORMAT):
        raise TonleError(
            f"{path} has format {found[:20]}, and this Tonle reads {FORMAT}. Upgrade, or use another --data."
        )
    return path


def is_id(text: str) -> bool:
    """Whether a text has the form of an id. Ids come from callers, and become file names."""
    return bool(_ID.fullmatch(text))


@contextmanager
def creating(path: Path) -> Iterator[BinaryIO]:
    """Open a file that takes its name once it is whole and on disk. Raises FileExistsError if the name is taken."""
    with disk_space(), tempfile.NamedTemporaryFile(dir=path.parent, prefix=".") as file:
        yield file  # type: ignore[misc]
        file.flush()
        os.fsync(file.fileno())
        os.link(file.name, path)
        sync_folder(path.parent)


def write_once(path: Path, data: bytes) -> bool:
    """Write a file unless it exists, and say whether this call made it."""
    with suppress(FileExistsError):
        with creating(path) as file:
            file.write(data)
        return True
    return False


def sync_folder(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
