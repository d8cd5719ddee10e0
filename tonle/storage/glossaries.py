"""Stored glossaries. Each is one file: a line about it, then a line of its entries."""

import secrets
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from tonle.errors import BadRequest, NotFound
from tonle.glossary.matching import Glossary, LoadedGlossary, compile_glossary, load_glossary
from tonle.languages import base_code
from tonle.storage.data_folder import is_id, write_once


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
        compile_glossary(entries)
        info = GlossaryInfo(
            id=secrets.token_hex(12),
            name=name,
            source=base_code(source) if source else None,
            target=base_code(target) if target else None,
            size=len(entries),
            created_at=datetime.now(UTC),
            warnings=warnings,
        )
        self._folder.mkdir(parents=True, exist_ok=True)
        write_once(self._folder / f"{info.id}.jsonl", msgspec.json.Encoder().encode_lines([info, entries]))
        return info

    def all(self) -> list[GlossaryInfo]:
        """Every glossary, the oldest first."""
        found = []
        for path in self._folder.glob("*.jsonl"):
            with suppress(NotFound):
                found.append(self.info(path.stem))
        return sorted(found, key=lambda info: info.created_at)

    def info(self, id: str) -> GlossaryInfo:
        with self._path(id).open("rb") as file:
            return msgspec.json.decode(file.readline(), type=GlossaryInfo)

    def entries(self, id: str, target: str | None = None) -> dict[str, str]:
        """Translations by term. With a `target`, a glossary for another language is refused."""
        return self._load(id, target).entries

    def compiled(self, id: str, target: str) -> Glossary:
        """The glossary, ready to search texts. One for another target language is refused."""
        return self._load(id, target).compiled

    def delete(self, id: str) -> None:
        self._path(id).unlink(missing_ok=True)

    def _load(self, id: str, target: str | None) -> LoadedGlossary:
        own_target = self.info(id).target
        if own_target and target and own_target != base_code(target):
            raise BadRequest(f"Glossary {id} translates into {own_target}, not {target}. Store one for this direction.")
        path = self._path(id)
        return load_glossary(path, lambda: _read_entries(path))

    def _path(self, id: str) -> Path:
        path = self._folder / f"{id}.jsonl"
        if not (is_id(id) and path.exists()):
            raise NotFound(f"There is no glossary {id[:64]!r}. GET /v1/glossaries lists them.")
        return path


def _read_entries(path: Path) -> dict[str, str]:
    second_line = path.read_bytes().splitlines()[1]
    return msgspec.json.decode(second_line, type=dict[str, str])
