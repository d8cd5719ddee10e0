"""The record of each result that the command has written, by which it tells whether a person has edited one.

It holds no text. It is in a hidden folder beside or above the results, so that it can be moved and committed with them.
"""

import hashlib
import os
import re
from pathlib import Path

import msgspec

from tonle.client.files.writing import writing
from tonle.storage.data_folder import read_json

FOLDER = ".tonle"
_NAME_LENGTH = 24  # hexadecimal digits. A judgement: no two of a folder's files will share them
_BLOCK_BYTES = 1 << 20
# Folders that builds pack whole, or in which an app takes every entry for a language.
_PACKED_FOLDER = re.compile(r"src|res|[Rr]esources|assets|static|public|wwwroot|_?locales?|i18n|lang|translations")


class Digests(msgspec.Struct):
    request: str  # of the source file and the options
    result: str
    has_edits: bool = False  # of a person, which a message file carries from one result to the next
    language: str | None = None  # None in a copy
    own: str | None = None  # of the translation that the app itself had


class Receipt:
    """The record of one result."""

    def __init__(self, result: Path, root: Path | None = None) -> None:
        """Find it in any folder above the result. A new one goes in `root`, which by default is the result's own."""
        result = result.absolute()
        existing = (path for folder in result.parents if (path := _path_in(folder, result)).exists())
        folder = root.absolute() if root else result.parent
        self._path = next(existing, None) or _path_in(_outside_builds(folder), result)
        self.origins = self._path.with_suffix(".origins")  # of a message file's translations

    def read(self) -> Digests | None:
        return read_json(self._path, Digests)

    def write(self, digests: Digests) -> None:
        if digests != self.read():
            with writing(self._path, syncs=False) as file:
                file.write(msgspec.json.encode(digests))


def _outside_builds(folder: Path) -> Path:
    """The folder, or the top of its Git work tree if a record in the folder could end up in an app."""
    top = next((above for above in (folder, *folder.parents) if os.path.exists(above / ".git")), folder)
    inner_names = folder.relative_to(top).parts
    return top if ".." not in inner_names and any(map(_PACKED_FOLDER.fullmatch, inner_names)) else folder


def _path_in(folder: Path, result: Path) -> Path:
    relative = os.fsencode(result.relative_to(folder).as_posix())
    return folder / FOLDER / hashlib.sha256(relative).hexdigest()[:_NAME_LENGTH]


def digest_of(path: Path) -> str | None:
    """A file's digest, or None if it is missing or empty, and so holds nobody's work.

    Carriage returns do not count, since Git adds and removes them as it checks files out.
    """
    if not path.is_file() or not path.stat().st_size:
        return None
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES):
            digest.update(block.replace(b"\r", b""))
    return digest.hexdigest()
