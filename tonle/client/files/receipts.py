"""The record of each result that the command has written, by which it tells whether a person has edited one.

It holds no text but the names of a table's columns. It is in a hidden folder beside or above the results, so that it
can be moved and committed with them.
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
_START_BYTES = 8000  # a judgement: a binary format has a zero by then
# Folders that builds pack whole, or in which an app takes every entry for a language.
_PACKED_FOLDER = re.compile(r"src|res|[Rr]esources|assets|static|public|wwwroot|_?locales?|i18n|lang|translations")


class Choices(msgspec.Struct, frozen=True):
    """What a shard was given along with the other shards of its dataset."""

    columns: dict[str, bool | None]  # whether each is translated. None if no shard had shown text in it yet
    source: str | None


class Translated(msgspec.Struct, kw_only=True):
    """How a result was translated, by which a later run can pass it over."""

    models: list[str]  # fingerprints
    source: str | None
    sentences: int
    doubtful: int
    columns: list[str]
    warning_codes: list[str]
    choices: Choices | None = None


class Versions(msgspec.Struct):
    """While these stay the same, the digests need not be computed, nor their files downloaded."""

    source: str
    result: str
    settings: str


class Digests(msgspec.Struct, omit_defaults=True):
    request: str  # of the source file and the options
    result: str
    has_edits: bool = False  # of a person, which a message file carries from one result to the next
    language: str | None = None  # None in a copy
    own: str | None = None  # of the translation that the app itself had
    translated: Translated | None = None
    versions: Versions | None = None


class Receipt:
    """The record of one result."""

    def __init__(self, result: Path, root: Path | None = None, is_remote: bool = False) -> None:
        """Find it in any folder above the result. A new one goes in `root`, which by default is the result's own.

        In a store it is always there, since the caller may have no rights above.
        """
        result = result.absolute()
        folder = root.absolute() if root else result.parent
        if is_remote:
            self.path = _path_in(folder, result)
        else:
            existing = (path for above in result.parents if (path := _path_in(above, result)).exists())
            self.path = next(existing, None) or _path_in(_outside_builds(folder), result)
        self.origins = self.path.with_suffix(".origins")  # of a message file's translations
        self.draft = self.path.with_suffix(".draft")  # the next record, while its result is put in place

    def read(self) -> Digests | None:
        return read_json(self.path, Digests)

    def read_for(self, result: str | None) -> Digests | None:
        """The record, or its draft if a run was stopped just after it had written the result with this digest."""
        last = self.read()
        draft = read_json(self.draft, Digests)
        is_recorded = last and last.result == result
        return draft if draft and draft.result == result and not is_recorded else last


def mark_of_results(results: Path, source: Path, is_remote: bool = False) -> Path:
    """The file which says that a folder holds the translation of `source`, a folder above it. Both are resolved."""
    depth = len(results.relative_to(source).parts)
    return Receipt(results / f"{FOLDER} from {depth} above", results, is_remote).path


def write_digests(path: Path, digests: Digests, syncs: bool) -> None:
    with writing(path, syncs) as file:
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

    Carriage returns in a text do not count, since Git adds and removes them as it checks files out. Like Git, this
    takes a file with a zero byte near its start for no text.
    """
    if not path.is_file() or not path.stat().st_size:
        return None
    digest = hashlib.sha256()
    with path.open("rb") as file:
        is_text = b"\0" not in file.read(_START_BYTES)
        file.seek(0)
        while block := file.read(_BLOCK_BYTES):
            digest.update(block.replace(b"\r", b"") if is_text else block)
    return digest.hexdigest()
