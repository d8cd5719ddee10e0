"""API keys. Only their hashes are stored, and a revoked key's file stays, so that revoking the last opens nothing."""

import hashlib
import os
import secrets
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from tonle.errors import BadRequest, NotFound
from tonle.storage.data_folder import private_folder, read_json, sync_folder, write_once

# The folder is read again after this long, since its time can be too coarse to show two changes in a row.
_FRESH_SECONDS = 1.0
_FIRST = "first"  # the file with the id of the key that has what was stored without one


class Key(msgspec.Struct, kw_only=True):
    id: str
    name: str
    hash: str
    created_at: datetime
    requests_a_minute: int | None = None
    characters_a_day: int | None = None
    revoked: bool = False


ANYONE = Key(id="anyone", name="anyone", hash="", created_at=datetime.min)  # the caller where there are no keys


def owners_for(data: Path, owner: str) -> tuple[str, ...]:
    """Whose things a caller may use: its own, and for the folder's first key also those stored without a key.

    Nothing is moved, so jobs that are running go on, and a server with --no-auth loses nothing and gains nothing.
    """
    with suppress(FileNotFoundError):
        if (data / "keys" / _FIRST).read_text("latin-1") == owner:
            return owner, ANYONE.id
    return (owner,)


def paths_for(own: Path) -> Iterator[Path]:
    """An owner's path, such as glossaries/OWNER, and only if that is not enough, any other that it may use."""
    yield own
    for owner in owners_for(own.parents[1], own.name)[1:]:
        yield own.with_name(owner)


class Keys:
    def __init__(self, data: Path) -> None:
        self._folder = private_folder(data / "keys")
        self._by_hash: dict[str, Key] = {}
        self._by_id: dict[str, Key] = {}
        self._names: set[str] = set()
        self._ever_had_one = False
        self._folder_time = 0
        self._read_at = 0.0

    def add(self, name: str, requests_a_minute: int | None, characters_a_day: int | None) -> tuple[Key, str]:
        """Make a key, and return it with its secret, which is not stored."""
        if name and any(key.name == name and not key.revoked for key in self.all()):
            raise BadRequest(f"There is already a key named {name!r}. Choose another name, or revoke that one.")
        is_first = not self.exist() and not any(self._folder.glob("*.revoked"))
        id = secrets.token_hex(6)
        secret = f"tonle_{id}_{secrets.token_hex(24)}"
        key = Key(
            id=id,
            name=name or id,
            hash=_hash(secret),
            created_at=datetime.now(UTC),
            requests_a_minute=requests_a_minute,
            characters_a_day=characters_a_day,
        )
        write_once(self._folder / f"{id}.json", msgspec.json.encode(key))
        if is_first:
            write_once(self._folder / _FIRST, id.encode())  # of two that are added at once, one gets it
        self._folder_time = 0  # so that it is read again
        return key, secret

    def revoke(self, which: str) -> Key:
        """Revoke a key by its id, its name or its secret."""
        for key in self.all():
            if not key.revoked and (which in (key.id, key.name) or _hash(which) == key.hash):
                (self._folder / f"{key.id}.revoked").touch()
                sync_folder(self._folder)
                self._folder_time = 0
                return key
        raise NotFound("There is no such key, or it is already revoked. `tonle keys list` shows them.")

    def all(self) -> list[Key]:
        self._refresh()
        return sorted(self._by_hash.values(), key=lambda key: key.created_at.timestamp())

    def damaged(self) -> list[Path]:
        """The files of keys that cannot be read, and that therefore let nobody in."""
        self._refresh()
        files = [self._folder / name for name in sorted(self._names) if name.endswith(".json")]
        return [file for file in files if file.stem not in self._by_id]

    def exist(self) -> bool:
        """Whether there are keys. Once true, it stays so: a damaged or vanished file must not open access."""
        self._refresh()
        return self._ever_had_one

    def get(self, id: str) -> Key | None:
        """The key that owns something. None if its file is damaged or gone, so that its limits are not known."""
        self._refresh()
        return ANYONE if id == ANYONE.id else self._by_id.get(id)

    def is_revoked(self, id: str) -> bool:
        self._refresh()
        return f"{id}.revoked" in self._names

    def is_active(self, id: str) -> bool:
        """Whether what a key has started may go on: its jobs, and the links to their results."""
        key = self.get(id)
        return key is not None and not key.revoked

    def find(self, secret: str) -> Key | None:
        """The key with this secret, unless it is revoked."""
        self._refresh()
        key = self._by_hash.get(_hash(secret))
        return key if key and not key.revoked else None

    def _refresh(self) -> None:
        folder_time = self._folder.stat().st_mtime_ns
        if folder_time == self._folder_time and time.monotonic() - self._read_at < _FRESH_SECONDS:
            return
        names = set(os.listdir(self._folder))
        ids = [name.removesuffix(".json") for name in names if name.endswith(".json")]
        if ids:
            self._ever_had_one = True
        by_id = {}
        for id in ids:
            with suppress(OSError):
                if key := self._by_id.get(id) or read_json(self._folder / f"{id}.json", Key):
                    key.revoked = f"{id}.revoked" in names
                    by_id[id] = key
        self._by_id = by_id
        self._by_hash = {key.hash: key for key in by_id.values()}
        self._names = names
        self._folder_time = folder_time
        self._read_at = time.monotonic()


def _hash(secret: str) -> str:
    """Hash a secret. It has 192 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
