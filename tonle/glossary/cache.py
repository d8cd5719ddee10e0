"""Keeps compiled glossaries in this process, up to a size in bytes."""

import threading
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from cachetools import LRUCache

T = TypeVar("T")

# A glossary that is larger than the cache counts as this share of it. So one such is kept, beside a few small ones,
# and is not compiled for seconds at each request. A judgement.
_LARGEST_SHARE = 0.75


class _Entry(NamedTuple):
    value: Any
    size: int


class FileKey(NamedTuple):
    """The key of what was read from a file."""

    path: Path
    part: Hashable  # which part of which version of the file


class GlossaryCache:
    """Threads may share it. What is kept under a FileKey leaves once that file is gone."""

    def __init__(self, most_bytes: int) -> None:
        largest = int(most_bytes * _LARGEST_SHARE)
        self._entries: LRUCache[Hashable, _Entry] = LRUCache(most_bytes, lambda entry: min(entry.size, largest))
        self._building: set[Hashable] = set()
        self._changed = threading.Condition()

    def get(self, key: Hashable, build: Callable[[], tuple[T, int]]) -> T:
        """What is kept under the key. `build` makes it and gives its bytes, once however many threads are asking."""
        with self._changed:
            self._changed.wait_for(lambda: key not in self._building)
            entry = self._entries.get(key)
            if not entry:
                self._building.add(key)
        if not entry:
            entry = self._build(key, build)
        value: T = entry.value
        return value

    def drop_deleted(self) -> None:
        """Drop what came from files that are gone. Another process may have deleted them."""
        with self._changed:
            keys = [key for key in self._entries if isinstance(key, FileKey)]
        deleted = [key for key in keys if not key.path.exists()]
        with self._changed:
            for key in deleted:
                self._entries.pop(key, None)

    def _build(self, key: Hashable, build: Callable[[], tuple[Any, int]]) -> _Entry:
        try:
            entry = _Entry(*build())
            with self._changed:
                self._entries[key] = entry
            return entry
        finally:
            with self._changed:
                self._building.remove(key)
                self._changed.notify_all()
