"""Stored glossaries. Each is one file: a line about it, then a line of its entries."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

import msgspec

from tonle.errors import BadRequest, NotFound, TooLarge, Unreadable
from tonle.glossary.entries import check_lengths
from tonle.glossary.matching import Glossary, forget_deleted, stored_glossary
from tonle.languages import base_code
from tonle.settings import MB
from tonle.storage.data_folder import is_id, write_once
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


class Glossaries:
    """The stored glossaries of one owner."""

    def __init__(self, data: Path, owner: str) -> None:
        self._folder = data / "glossaries" / owner

    def add(
        self, name: str, source: str | None, target: str | None, entries: dict[str, str], warnings: list[str]
    ) -> GlossaryInfo:
        """Store a glossary, or refuse it if it could not be used."""
        if not entries:
            raise BadRequest("The glossary has no entries. Give at least one term and its translation.")
        check_lengths(entries)
        info = GlossaryInfo(
            id=secrets.token_hex(12),
            name=name,
            source=base_code(source) if source else None,
            target=base_code(target) if target else None,
            size=len(entries),
            created_at=datetime.now(UTC),
            warnings=warnings,
        )
        content = msgspec.json.Encoder().encode_lines([info, entries])
        self._check_room(1, len(content))
        path = self._folder / f"{info.id}.jsonl"
        try:
            stored_glossary(path, lambda: entries)
            self._folder.mkdir(parents=True, exist_ok=True)
            write_once(path, content)
            self._check_room(0, 0)  # Another upload may have taken the room meanwhile.
        except BaseException:
            path.unlink(missing_ok=True)
            forget_deleted()
            raise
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
            return msgspec.json.decode(file.readline(), type=GlossaryInfo)

    def entries(self, id: str, target: str | None = None) -> dict[str, str]:
        """Translations by term. With a `target`, a glossary for another language is refused."""
        self._check_target(id, target)
        with self._reading(id) as file:
            file.readline()
            return msgspec.json.decode(file.readline(), type=dict[str, str])

    def compiled(self, id: str, target: str) -> Glossary:
        """The glossary, ready to search texts. One for another target language is refused."""
        self._check_target(id, target)
        return stored_glossary(self._path(id), lambda: self.entries(id))

    def delete(self, id: str) -> None:
        self._path(id).unlink(missing_ok=True)
        forget_deleted()

    def _listed(self, path: Path) -> GlossaryInfo:
        try:
            return self.info(path.stem)
        except Unreadable as error:
            written_at = datetime.fromtimestamp(path.stat().st_mtime, UTC)
            return GlossaryInfo(path.stem, "(damaged)", None, None, 0, written_at, [str(error)])

    def _check_target(self, id: str, target: str | None) -> None:
        own_target = self.info(id).target
        if own_target and target and base_code(own_target) != base_code(target):
            raise BadRequest(f"Glossary {id} translates into {own_target}, not {target}. Store one for this direction.")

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


def _not_found(id: str) -> NotFound:
    return NotFound(f"There is no glossary {id[:64]!r}. GET /v1/glossaries lists them.")
