"""The translation memories of one owner. Each is a folder: `about`, and the two files of `tables.py`."""

import re
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from tonle.errors import BadRequest, NotFound, Unavailable, Unreadable, disk_space
from tonle.languages import base_code
from tonle.storage.data_folder import is_id, names_in, private_folder, read_json, sync_folder, write_once
from tonle.storage.keys import paths_for
from tonle.storage.memories.memory import Memory as Memory
from tonle.storage.memories.room import bytes_of, check_room
from tonle.storage.memories.tables import create_files, damaged, not_found, transaction

# Of the tables, an entry's JSON, its keys and its sketch. A release that changes one must rebuild older memories.
FORMAT = 1
ABOUT = "about"
_LANGUAGE = re.compile(r"[A-Za-z]{2,3}(?:[-_][A-Za-z0-9]{1,8}){0,4}")  # en, pt_BR, zh-Hant-TW


class _About(msgspec.Struct):
    """What never changes in a memory."""

    format: int
    name: str
    source: str
    target: str
    created_at: datetime


class MemoryInfo(msgspec.Struct):
    id: str
    name: str
    source: str | None  # None only if it is damaged
    target: str | None
    size: int  # in entries
    bytes: int
    created_at: datetime
    warnings: list[str]


class Memories:
    def __init__(self, data: Path, owner: str) -> None:
        self.folder = data / "memories" / owner
        self._data = data

    def open(self, id: str) -> Memory:
        about = self._about(id)
        return Memory(self._path(id), id, about.source, about.target)

    def info(self, id: str) -> MemoryInfo:
        """Describe a memory. One that cannot be used has a warning, so that it can be found and deleted."""
        folder = self._path(id)
        about = None
        size = 0
        warnings = []
        try:
            about = self._about(id)
            with transaction(folder) as tables:
                size = tables.size()
        except (Unreadable, Unavailable) as error:
            warnings.append(str(error))
        if about:
            return MemoryInfo(
                id, about.name, about.source, about.target, size, bytes_of(folder), about.created_at, warnings
            )
        written_at = datetime.fromtimestamp(folder.stat().st_mtime, UTC)
        return MemoryInfo(id, "(damaged)", None, None, size, bytes_of(folder), written_at, warnings)

    def all(self) -> list[MemoryInfo]:
        """Every memory, the oldest first."""
        found = []
        for folder in paths_for(self.folder):
            for id in names_in(folder):
                with suppress(NotFound, FileNotFoundError):
                    found.append(self.info(id))
        return sorted(found, key=lambda info: info.created_at.timestamp())

    def create(self, name: str, source: str, target: str) -> MemoryInfo:
        """Store an empty memory."""
        with self.scratch() as scratch:
            return self.adopt(make_memory(scratch, name, source, target).folder)

    def adopt(self, folder: Path) -> MemoryInfo:
        """Take in a memory that was made in a scratch folder."""
        check_room(self.folder, more_memories=1, more_bytes=bytes_of(folder))
        private_folder(self.folder.parent)
        private_folder(self.folder)
        with disk_space():
            folder.rename(self.folder / folder.name)
        for changed in (self.folder, self.folder.parent):
            sync_folder(changed)
        return self.info(folder.name)

    def delete(self, id: str) -> None:
        """Delete a memory. Its folder is renamed first, so that all see it gone at once."""
        discarded = private_folder(self._data / "trash") / secrets.token_hex(12)
        try:
            self._path(id).rename(discarded)
        except FileNotFoundError:
            raise not_found(id) from None
        shutil.rmtree(discarded, ignore_errors=True)

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A folder on the data folder's disk. If this process is killed, the sweep of uploads removes it."""
        uploads = private_folder(self._data / "uploads")
        with disk_space(), tempfile.TemporaryDirectory(dir=uploads, ignore_cleanup_errors=True) as folder:
            yield Path(folder)

    def _about(self, id: str) -> _About:
        about = read_json(self._path(id) / ABOUT, _About)
        if about is None:
            self._path(id)
            raise damaged(id)
        if about.format != FORMAT:
            raise Unreadable(f"Memory {id} has format {about.format}, and this Tonle reads {FORMAT}. Upgrade it.")
        return about

    def _path(self, id: str) -> Path:
        if is_id(id):
            for folder in paths_for(self.folder):
                if (folder / id).is_dir():
                    return folder / id
        raise not_found(id)


def make_memory(scratch: Path, name: str, source: str, target: str) -> Memory:
    """Make an empty memory in a scratch folder, where nobody finds it until it is adopted."""
    for code in (source, target):
        if not _LANGUAGE.fullmatch(code.strip()):
            raise BadRequest(f"{code[:40]!r} is not a language's code. Give `source` and `target`, such as en and km.")
    about = _About(FORMAT, name, base_code(source), base_code(target), datetime.now(UTC))
    if about.source == about.target:
        raise BadRequest(f"The source and the target are both {about.source}. Give two languages.")
    folder = private_folder(scratch / secrets.token_hex(12))
    create_files(folder)
    write_once(folder / ABOUT, msgspec.json.encode(about))
    return Memory(folder, folder.name, about.source, about.target)
