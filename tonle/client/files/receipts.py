"""The record of each result that the command has written, by which it tells whether a person has edited one.

It holds only digests. It is in a hidden folder beside the results, so that it can be moved and committed with them.
"""

import hashlib
import os
from pathlib import Path

import msgspec

from tonle.client.files.writing import writing
from tonle.storage.data_folder import read_json

FOLDER = ".tonle"
_NAME_LENGTH = 24  # hexadecimal digits. A judgement: no two of a folder's files will share them


class Digests(msgspec.Struct):
    request: str  # of the source file and the options
    result: str
    has_edits: bool = False  # of a person, which a message file carries from one result to the next


class Receipt:
    """The record of one result."""

    def __init__(self, result: Path, root: Path | None = None) -> None:
        """Find it in any folder above the result. A new one goes in `root`, which by default is the result's own."""
        result = result.absolute()
        existing = (path for folder in result.parents if (path := _path_in(folder, result)).exists())
        self._path = next(existing, None) or _path_in(root.absolute() if root else result.parent, result)
        self.origins = self._path.with_suffix(".origins")  # of a message file's translations

    def read(self) -> Digests | None:
        return read_json(self._path, Digests)

    def write(self, digests: Digests) -> None:
        if digests != self.read():
            with writing(self._path) as file:
                file.write(msgspec.json.encode(digests))


def _path_in(folder: Path, result: Path) -> Path:
    relative = os.fsencode(result.relative_to(folder).as_posix())
    return folder / FOLDER / hashlib.sha256(relative).hexdigest()[:_NAME_LENGTH]


def digest_of(path: Path) -> str | None:
    """A file's digest, or None if it is missing or empty, and so holds nobody's work."""
    if not path.is_file() or not path.stat().st_size:
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
