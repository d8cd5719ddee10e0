"""Stored glossaries. Each is one file: a line about it, then a line of its entries."""

import secrets
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

import msgspec

from tonle.errors import BadRequest, NotFound
from tonle.glossary.matching import Glossary, compile_glossary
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
    """Those of one owner."""

    def __init__(self, data: Path, owner: str) -> None:
        self._folder = data / "glossaries" / owner

    def add(
        self, name: str, source: str | None, target: str | None, entries: dict[str, str], warnings: list[str]
    ) -> GlossaryInfo:
        if not entries:
            raise BadRequest("The glossary has no entries. Give at least one term and its translation.")
        compile_glossary(entries)
        source, target = (base_code(code) if code else None for code in (source, target))
        info = GlossaryInfo(secrets.token_hex(12), name, source, target, len(entries), datetime.now(UTC), warnings)
        self._folder.mkdir(parents=True, exist_ok=True)
        write_once(self._folder / f"{info.id}.jsonl", msgspec.json.Encoder().encode_lines([info, entries]))
        return info

    def all(self) -> list[GlossaryInfo]:
        found = []
        for path in self._folder.glob("*.jsonl"):
            with suppress(NotFound):
                found.append(self.info(path.stem))
        return sorted(found, key=lambda info: info.created_at)

    def info(self, id: str) -> GlossaryInfo:
        with self._path(id).open("rb") as file:
            return msgspec.json.decode(file.readline(), type=GlossaryInfo)

    def entries(self, id: str, target: str | None = None) -> dict[str, str]:
        return _load(self._for_target(id, target))[0]

    def compiled(self, id: str, target: str) -> Glossary:
        return _load(self._for_target(id, target))[1]

    def delete(self, id: str) -> None:
        self._path(id).unlink(missing_ok=True)

    def _for_target(self, id: str, target: str | None) -> Path:
        own = self.info(id).target
        if own and target and own != base_code(target):
            raise BadRequest(f"Glossary {id} translates into {own}, not {target}. Store one for this direction.")
        return self._path(id)

    def _path(self, id: str) -> Path:
        path = self._folder / f"{id}.jsonl"
        if not (is_id(id) and path.exists()):
            raise NotFound(f"There is no glossary {id[:64]!r}. GET /v1/glossaries lists them.")
        return path


@lru_cache(maxsize=16)
def _load(path: Path) -> tuple[dict[str, str], Glossary]:
    entries = msgspec.json.decode(path.read_bytes().splitlines()[1], type=dict[str, str])
    return entries, compile_glossary(entries)
