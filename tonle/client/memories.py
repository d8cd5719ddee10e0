"""Translation memories, as the Python API reaches them."""

import asyncio
import logging
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import httpx
from msgspec import Struct

from tonle.client.connection import Connection, as_json
from tonle.client.files.receipts import digest_of
from tonle.client.files.writing import writing
from tonle.client.memory_notes import Note, Notes
from tonle.errors import BadRequest, NotFound, TonleError
from tonle.storage.data_folder import is_id
from tonle.tasks import lane

log = logging.getLogger(__name__)
Translations = Mapping[str, str] | str | os.PathLike[str]  # by source, or in a file

# Judgements, in seconds. An import is silent until it ends, and the largest takes some minutes.
_IMPORT_TIMEOUT = httpx.Timeout(3600, connect=10)
_CLEARING_SECONDS = 5


class Memory(Struct, frozen=True):
    """A translation memory that the server has stored. The counts are those of the import that returned it."""

    id: str
    name: str
    source: str | None
    target: str | None
    size: int
    warnings: list[str]
    added: int = 0
    replaced: int = 0
    unchanged: int = 0
    skipped: int = 0


class _MemoryList(Struct):
    memories: list[Memory]


class Memories:
    """The memories of a connection's key."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    async def add(self, translations: Translations | None, fields: Mapping[str, str]) -> Memory:
        return await self._import("memories", {} if translations is None else translations, fields)

    async def extend(self, memory: Memory | str, translations: Translations, fields: Mapping[str, str]) -> Memory:
        return await self._import(f"{_path_of(memory)}/entries", translations, fields)

    async def all(self) -> list[Memory]:
        return (await self._connection.call("GET", "memories", _MemoryList)).memories

    async def export(self, memory: Memory | str, out: Path) -> None:
        async def attempt() -> None:
            response = await self._connection.send("GET", f"{_path_of(memory)}/export", stream=True)
            try:
                with writing(out) as file:
                    async for data in response.aiter_bytes():
                        file.write(data)
            except httpx.HTTPError as error:
                raise self._connection.unreachable(error) from error
            finally:
                await response.aclose()

        await self._connection.patiently(attempt)

    async def delete(self, memory: Memory | str) -> None:
        await self._connection.patiently(lambda: self._connection.send("DELETE", _path_of(memory)))

    async def _import(self, route: str, translations: Translations, fields: Mapping[str, str]) -> Memory:
        connection = self._connection
        if isinstance(translations, Mapping):
            body = as_json({**fields, "entries": dict(translations)})
            return await connection.call("POST", route, Memory, content=body)
        path = _existing_file(translations)

        async def attempt() -> httpx.Response:
            with path.open("rb") as file:
                files = {"file": (path.name, file)}
                return await connection.send("POST", route, data=fields, files=files, timeout=_IMPORT_TIMEOUT)

        return connection.decode(await connection.patiently(attempt), Memory)


def _path_of(memory: Memory | str) -> str:
    return f"memories/{quote(memory.id if isinstance(memory, Memory) else memory, safe='')}"


def _existing_file(name: str | os.PathLike[str]) -> Path:
    if not Path(name).is_file():
        raise BadRequest(f"There is no file {os.fspath(name)}. Check the name of the file of translations.")
    return Path(name)


class MemoryOfFile(str):
    """The id of a memory that was made from a file. It differs from run to run, and `digest` does not."""

    digest: str
    jobs_going_on: set[str]  # that a later run will take up, and for which the memory must stay


def lasting_options(options: dict[str, Any]) -> dict[str, Any]:
    """The options as they would be in another run with the same files, to tell whether they have changed."""
    memory = options.get("memory")
    return options | {"memory": memory.digest} if isinstance(memory, MemoryOfFile) else options


class _Own(NamedTuple):
    process: int  # that has stored the memory or taken it over, and so must delete it
    memory_id: MemoryOfFile
    note: Note | None


class MemoryFiles:
    """The files that one translator has been given as `memory`. Each is stored once, until the translator closes."""

    def __init__(self) -> None:
        self._ids: dict[tuple[object, ...], MemoryOfFile] = {}  # by the file, its version and the languages
        self._own: list[_Own] = []

    async def resolve(self, connection: Connection, target: str, options: dict[str, Any]) -> dict[str, Any]:
        """A call's options, with an id as `memory`."""
        memory = options.get("memory")
        if isinstance(memory, Memory):
            return options | {"memory": memory.id}
        if not memory or (isinstance(memory, str) and is_id(memory)):
            return options
        path = _existing_file(memory)
        languages = {"target": target}
        if options.get("source") not in (None, "auto"):
            languages["source"] = options["source"]
        status = path.stat()
        key = (path.resolve(), status.st_mtime_ns, status.st_size, *languages.values())
        async with lane(f"memory files {id(self)}"):
            if key not in self._ids:
                self._ids[key] = await self._store(connection, path, languages)
        return options | {"memory": self._ids[key]}

    async def _store(self, connection: Connection, path: Path, languages: dict[str, str]) -> MemoryOfFile:
        digest = await asyncio.to_thread(digest_of, path) or ""
        notes = Notes(connection.address, digest, languages)
        note = await _left_by_earlier_run(connection, notes)
        if note:
            memory_id = MemoryOfFile(note.memory_id)
        else:
            stored = await Memories(connection).add(path, languages)
            memory_id = MemoryOfFile(stored.id)
            note = None if connection.address.is_private else notes.add(stored.id, stored.size)
            for warning in stored.warnings:
                log.warning("%s: %s", path.name, warning)
        memory_id.digest = digest
        memory_id.jobs_going_on = set()
        self._own.append(_Own(os.getpid(), memory_id, note))
        return memory_id

    async def delete_all(self, connection: Connection) -> None:
        own = [each for each in self._own if each.process == os.getpid()]
        self._own.clear()
        for _, memory_id, note in own:
            if note and memory_id.jobs_going_on:
                log.warning("Memory %s stays on the server for those jobs. The next run deletes it.", memory_id)
                note.release()
                continue
            with suppress(TonleError):
                await connection.send("DELETE", _path_of(memory_id), timeout=_CLEARING_SECONDS)
            if note:
                note.remove()

    def __getstate__(self) -> dict[str, Any]:
        """A copy uses the same memories, and leaves them stored."""
        return {"_ids": dict(self._ids), "_own": []}


async def _left_by_earlier_run(connection: Connection, notes: Notes) -> Note | None:
    """The note of a memory that a stopped run has left on the server, unless someone has deleted or extended it."""
    note = notes.take_abandoned()
    if not note:
        return None
    with suppress(NotFound):
        if (await connection.call("GET", _path_of(note.memory_id), Memory)).size == note.size:
            return note
    note.remove()
    return None
