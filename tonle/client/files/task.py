"""What the user has asked for."""

import hashlib
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import msgspec

from tonle.client.connection import Connection, as_json
from tonle.client.memories import Memory, MemoryOfFile, lasting_options
from tonle.client.models import Models, list_models
from tonle.options import Options

_DEFAULTS = msgspec.structs.asdict(Options(target=""))


class Task(NamedTuple):
    options: dict[str, Any]  # of a job
    previous: Path | None = None
    overwrite: bool = False
    shows_progress: bool = False
    # What `identified` adds.
    settings: str = ""  # a digest of the options
    models: Models = Models()
    memory_state: str = ""  # of a stored memory, which may change under its id

    def fingerprints(self, source: str | None) -> list[str]:
        """Of what gives the translations: the models, and a stored memory. Empty while no model is there."""
        fingerprints = self.models.fingerprints(source, self.options["target"], self.options.get("model"))
        return [*fingerprints, self.memory_state] if fingerprints and self.memory_state else fingerprints


class _Terms(msgspec.Struct):
    entries: dict[str, str]  # of the first dictionary
    dictionaries: list[Any] = []
    changed_at: str | None = None


async def identified(task: Task, connection: Connection) -> Task:
    """The task with what tells whether an earlier run had the same.

    An option counts only if it differs from its default, since the command line states them all and Python does not.
    A stored glossary counts by its terms, since it has a new id on each private server. One with several
    dictionaries counts by its id and its last change.
    """
    options = {
        name: value for name, value in lasting_options(task.options).items() if value and value != _DEFAULTS.get(name)
    }
    options.pop("callback_url", None)  # it changes no result
    if isinstance(glossary := options.get("glossary"), str) and glossary.isalnum():
        terms = await connection.call("GET", f"glossaries/{quote(glossary)}", _Terms)
        options["glossary"] = [glossary, terms.changed_at] if len(terms.dictionaries) > 1 else terms.entries
    settings = hashlib.sha256(as_json(options, order="sorted")).hexdigest()
    memory = task.options.get("memory")
    memory_state = await _state_of(memory, connection) if memory and not isinstance(memory, MemoryOfFile) else ""
    return task._replace(settings=settings, models=await list_models(connection), memory_state=memory_state)


async def _state_of(memory: str, connection: Connection) -> str:
    """A digest of a stored memory's size and its newest entries."""
    path = f"memories/{quote(memory, safe='')}"
    described = await connection.call("GET", path, Memory)
    newest = await connection.call("GET", f"{path}/entries", msgspec.Raw)
    return hashlib.sha256(b"%d %b" % (described.size, bytes(newest))).hexdigest()
