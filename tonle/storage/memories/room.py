"""How much one owner may keep in memories."""

import os
from contextlib import suppress
from pathlib import Path

from tonle.errors import TooLarge
from tonle.settings import MB
from tonle.storage.data_folder import names_in
from tonle.storage.memories.tables import BASE, RECENT

# Judgements: a memory for each client and language, or some fifteen million sentences with their translations.
MOST_MEMORIES = 1000
MOST_BYTES = 8192 * MB

_REMEDY = "Delete some that are no longer used: GET /v1/memories lists them."


def check_room(owner_folder: Path, more_memories: int = 0, more_bytes: int = 0) -> None:
    """Raise if an owner's memories would be over a limit with so much more."""
    ids = names_in(owner_folder)
    if more_memories and len(ids) + more_memories > MOST_MEMORIES:
        raise TooLarge(f"A key can store at most {MOST_MEMORIES:,} memories. {_REMEDY}")
    if sum(bytes_of(f"{owner_folder}/{id}") for id in ids) + more_bytes > MOST_BYTES:
        raise TooLarge(f"A key's memories can take at most {MOST_BYTES // MB:,} MB together. {_REMEDY}")


def bytes_of(folder: Path | str) -> int:
    """What a memory takes on disk."""
    size = 0
    for name in (BASE, RECENT):
        with suppress(FileNotFoundError, NotADirectoryError):
            size += os.stat(f"{folder}/{name}").st_size
    return size
