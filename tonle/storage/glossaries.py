"""Stored glossaries. Each is one file: a line about it, then a line of entries for each of its dictionaries."""

import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, BinaryIO

import msgspec
from filelock import FileLock

from tonle.errors import BadRequest, NotFound, TooLarge, Unreadable
from tonle.glossary.cache import FileKey
from tonle.glossary.entries import check_lengths
from tonle.glossary.matching import Glossary, forget_deleted, stored_glossary
from tonle.settings import MB
from tonle.storage.data_folder import is_id, write_once, write_over
from tonle.storage.dictionaries import Dictionaries, DictionaryInfo, choose_dictionary, language_pair
from tonle.storage.keys import paths_for

# What one owner may store. Judgements: a glossary for each client and language, or sixteen of the largest uploads.
MOST_GLOSSARIES = 1000
MOST_BYTES = 256 * MB


class GlossaryInfo(msgspec.Struct):
    id: str
    name: str
    source: str | None
    target: str | None
    size: int
    created_at: datetime
    warnings: list[str]
    dictionaries: Annotated[
        list[DictionaryInfo],
        msgspec.Meta(description="One for each pair of languages. `source`, `target` and `size` are the first one's"),
    ] = []
    changed_at: datetime | None = None


class Glossaries:
    """The stored glossaries of one owner."""

    def __init__(self, data: Path, owner: str) -> None:
        self._folder = data / "glossaries" / owner

    def add(
        self, name: str, source: str | None, target: str | None, entries: dict[str, str], warnings: list[str]
    ) -> GlossaryInfo:
        """Store a glossary, or refuse it if it could not be used."""
        return self.add_multilingual(name, {language_pair(source, target): entries}, warnings)

    def add_multilingual(self, name: str, dictionaries: Dictionaries, warnings: list[str]) -> GlossaryInfo:
        """Store a glossary that has a dictionary for each pair of languages."""
        for entries in dictionaries.values():
            check_entries(entries)
        info = GlossaryInfo(secrets.token_hex(12), name, None, None, 0, datetime.now(UTC), warnings)
        _describe(info, dictionaries)
        content = _encoded(info, dictionaries)
        self._check_room(1, len(content))
        path = self._folder / f"{info.id}.jsonl"
        try:
            _compile_all(path, info, dictionaries)
            self._folder.mkdir(parents=True, exist_ok=True)
            write_once(path, content)
            self._check_room(0, 0)  # Another upload may have taken the room meanwhile.
        except BaseException:
            path.unlink(missing_ok=True)
            forget_deleted()
            raise
        return info

    def change(self, id: str, edit: Callable[[Dictionaries], None], name: str = "") -> GlossaryInfo:
        """Have `edit` change a glossary's dictionaries in place, and store them. A `name` renames it."""
        path = self._path(id)
        with _lock_for(path):
            with self._reading(id) as file:
                info = _read_info(file)
                dictionaries = {each.pair: _read_entries(file) for each in info.dictionaries}
                old_bytes = file.tell()
            edit(dictionaries)
            info.name = name or info.name
            info.changed_at = datetime.now(UTC)
            _describe(info, dictionaries)
            content = _encoded(info, dictionaries)
            if len(content) > old_bytes:
                self._check_room(0, len(content) - old_bytes)
            _compile_all(path, info, dictionaries)
            write_over(path, content)
        return info

    def all(self) -> list[GlossaryInfo]:
        """Every glossary, the oldest first. A damaged one is listed with a warning, so that it can be deleted."""
        found = []
        for folder in paths_for(self._folder):
            for path in folder.glob("*.jsonl"):
                with suppress(NotFound, FileNotFoundError):
                    found.append(self._listed(path))
        return sorted(found, key=lambda info: info.created_at.timestamp())

    def info(self, id: str) -> GlossaryInfo:
        with self._reading(id) as file:
            return _read_info(file)

    def entries(self, id: str, target: str | None = None, source: str | None = None) -> dict[str, str]:
        """Translations by term, from the dictionary for these languages. With no `target`, from the first."""
        with self._reading(id) as file:
            dictionaries = _read_info(file).dictionaries
            if not target:
                return _read_entries(file) if dictionaries else {}
            return _read_entries(file, skip=choose_dictionary(id, dictionaries, source, target))

    def compiled(self, id: str, target: str, source: str | None = None) -> Glossary:
        """The dictionary for these languages, ready to search texts."""
        with self._reading(id) as file:
            info = _read_info(file)
            index = choose_dictionary(id, info.dictionaries, source, target)
            return stored_glossary(_cache_key(self._path(id), info, index), lambda: _read_entries(file, skip=index))

    def delete(self, id: str) -> None:
        path = self._path(id)
        with _lock_for(path):  # or a change could bring it back
            path.unlink(missing_ok=True)
        forget_deleted()

    def _listed(self, path: Path) -> GlossaryInfo:
        try:
            return self.info(path.stem)
        except Unreadable as error:
            written_at = datetime.fromtimestamp(path.stat().st_mtime, UTC)
            return GlossaryInfo(path.stem, "(damaged)", None, None, 0, written_at, [str(error)])

    def _check_room(self, more_glossaries: int, more_bytes: int) -> None:
        sizes = []
        for path in self._folder.glob("*.jsonl"):
            with suppress(FileNotFoundError):
                sizes.append(path.stat().st_size)
        remedy = "Delete some that are no longer used: GET /v1/glossaries lists them."
        if len(sizes) + more_glossaries > MOST_GLOSSARIES:
            raise TooLarge(f"A key can store at most {MOST_GLOSSARIES:,} glossaries. {remedy}")
        if sum(sizes) + more_bytes > MOST_BYTES:
            raise TooLarge(f"A key's stored glossaries can take at most {MOST_BYTES // MB} MB together. {remedy}")

    @contextmanager
    def _reading(self, id: str) -> Iterator[BinaryIO]:
        """Open a glossary's file, and name the cause if it cannot be decoded."""
        try:
            with self._path(id).open("rb") as file:
                yield file
        except FileNotFoundError:
            raise _not_found(id) from None
        except (msgspec.DecodeError, UnicodeDecodeError):
            raise Unreadable(
                f"The file of glossary {id} is damaged. Delete the glossary, and store it again."
            ) from None
        except OSError as error:
            raise Unreadable(
                f"The file of glossary {id} cannot be read: {error.strerror}. Check it in the server's data folder."
            ) from error

    def _path(self, id: str) -> Path:
        if is_id(id):
            for folder in paths_for(self._folder):
                path = folder / f"{id}.jsonl"
                if path.exists():
                    return path
        raise _not_found(id)


def check_entries(entries: dict[str, str]) -> None:
    """Refuse new entries if there are none, or one is too long."""
    if not entries:
        raise BadRequest("The glossary has no entries. Give at least one term and its translation.")
    check_lengths(entries)


def _lock_for(path: Path) -> FileLock:
    """The lock on changes to the glossaries in a file's folder. It holds between processes too."""
    return FileLock(path.parent.with_name(f".{path.parent.name}.lock"))


def _describe(info: GlossaryInfo, dictionaries: Dictionaries) -> None:
    info.dictionaries = [DictionaryInfo(*pair, len(entries)) for pair, entries in dictionaries.items()]
    first = info.dictionaries[0] if dictionaries else DictionaryInfo(None, None, 0)
    info.source, info.target, info.size = first.source, first.target, first.size


def _encoded(info: GlossaryInfo, dictionaries: Dictionaries) -> bytes:
    return msgspec.json.Encoder().encode_lines([info, *dictionaries.values()])


def _compile_all(path: Path, info: GlossaryInfo, dictionaries: Dictionaries) -> None:
    """Compile each dictionary, which refuses one that could not be used."""
    for index, entries in enumerate(dictionaries.values()):
        stored_glossary(_cache_key(path, info, index), entries.copy)


def _cache_key(path: Path, info: GlossaryInfo, index: int) -> FileKey:
    return FileKey(path, (info.changed_at, index))


def _read_info(file: BinaryIO) -> GlossaryInfo:
    info = msgspec.json.decode(file.readline(), type=GlossaryInfo)
    if info.size and not info.dictionaries:  # a file that lists no dictionaries has one
        info.dictionaries = [DictionaryInfo(info.source, info.target, info.size)]
    return info


def _read_entries(file: BinaryIO, skip: int = 0) -> dict[str, str]:
    for _ in range(skip):
        file.readline()
    return msgspec.json.decode(file.readline(), type=dict[str, str])


def _not_found(id: str) -> NotFound:
    return NotFound(f"There is no glossary {id[:64]!r}. GET /v1/glossaries lists them.")
