"""The data folder: what users have stored. Its files appear whole or not at all, and only its owner reads them."""

import logging
import os
import re
import secrets
import stat
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeVar

import msgspec
import platformdirs

from tonle.errors import TonleError, disk_space

log = logging.getLogger(__name__)
T = TypeVar("T")

FORMAT = 1
_ID = re.compile(r"[0-9a-f]{8,64}")
_PRIVATE = 0o700
_FOLDERS = (
    "bills",
    "callback-secrets",
    "callbacks",
    "glossaries",
    "idempotency",
    "job-glossaries",
    "jobs",
    "keys",
    "memories",
    "trash",
    "unfinished",
    "uploads",
    "usage",
)
_FILES = ("format", "job-workers", "ticket-secret")


def open_data_folder(path: Path) -> Path:
    """Make the folder if it is new, refuse one of another format, and close it to other users."""
    path = path.expanduser().absolute()
    marker = path / "format"
    if not marker.exists():
        path.mkdir(mode=_PRIVATE, parents=True, exist_ok=True)
        write_once(marker, b"%d\n" % FORMAT)
    found = marker.read_text("latin-1").strip()
    if found != str(FORMAT):
        raise TonleError(
            f"{path} has format {found[:20]}, and this Tonle reads {FORMAT}. Upgrade, or use another --data."
        )
    for name in _FOLDERS:
        _close_to_others(path / name)
    if _is_tonles_alone(path):
        _close_to_others(path)
    return path


def cache_folder() -> Path:
    """Where what can be made again is kept, such as converted models."""
    return Path(os.environ.get("TONLE_CACHE") or platformdirs.user_cache_dir("tonle"))


def private_folder(path: Path) -> Path:
    """Make a folder that only its owner can open, unless it exists."""
    with disk_space():
        path.mkdir(mode=_PRIVATE, exist_ok=True)
    return path


def _is_tonles_alone(path: Path) -> bool:
    """Whether the folder itself can be closed, and lock nobody out.

    Not so a folder with other things in it, such as /tmp, nor a volume that belongs to root and is lent to a service.
    """
    status = path.stat()
    names = {name for name in os.listdir(path) if not name.startswith(".")}
    holds_nothing_else = names <= {*_FOLDERS, *_FILES, "lost+found"}
    is_for_everyone = bool(status.st_mode & stat.S_ISVTX)
    return holds_nothing_else and not is_for_everyone and status.st_uid == (path / "format").stat().st_uid


def _close_to_others(folder: Path) -> None:
    try:
        mode = stat.S_IMODE(folder.stat().st_mode)
        if mode & (stat.S_IRWXG | stat.S_IRWXO):
            folder.chmod(mode & ~(stat.S_IRWXG | stat.S_IRWXO))
    except FileNotFoundError:
        pass
    except OSError as error:
        log.warning("Other users may be able to read %s (%s). Run `chmod go-rwx` on it.", folder, error.strerror)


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


def write_over(path: Path, data: bytes) -> None:
    """Write a file in place of any other of its name. A reader sees the one or the other, whole."""
    new = path.with_name(f".{secrets.token_hex(8)}")
    write_once(new, data)
    new.replace(path)


def read_json(path: Path, kind: type[T]) -> T | None:
    """A file's content, or None if it is missing or damaged."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind)
    except (FileNotFoundError, IsADirectoryError, msgspec.DecodeError, UnicodeDecodeError):
        return None


def names_in(folder: Path) -> list[str]:
    """What a folder holds, without the files that are still being written. Nothing, if it does not exist."""
    try:
        return [name for name in os.listdir(folder) if not name.startswith(".")]
    except (FileNotFoundError, NotADirectoryError):
        return []


def age(path: Path) -> float:
    """The seconds since a file or a folder last changed."""
    return time.time() - path.stat().st_mtime


def sync_folder(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
