"""Hypotheses that have passed every check, kept in this process up to a size."""

import threading
from typing import NamedTuple

from cachetools import LRUCache

from tonle.models.backend import DecodingOptions, Hypothesis

# Estimates of what Python needs: for an entry's objects, and for each of its characters.
_ENTRY_BYTES = 600
_ALTERNATIVE_BYTES = 150
_CHARACTER_BYTES = 2
_ALIGNED_CHARACTER_BYTES = 32  # each span of an alignment is a tuple of its own

CacheKey = tuple[str, str, DecodingOptions, str]  # the caller, the model's fingerprint, the options, and the segment


class _Cached(NamedTuple):
    hypothesis: Hypothesis
    size: int


class Cache:
    """Threads may share it."""

    def __init__(self, most_bytes: int) -> None:
        self._entries: LRUCache[CacheKey, _Cached] = LRUCache(most_bytes, getsizeof=lambda entry: entry.size)
        self._lock = threading.Lock()

    def get(self, key: CacheKey) -> Hypothesis | None:
        with self._lock:
            entry = self._entries.get(key)
        return entry.hypothesis if entry else None

    def put(self, key: CacheKey, hypothesis: Hypothesis) -> None:
        size = _size(key[-1], hypothesis)
        with self._lock:
            if size <= self._entries.maxsize:
                self._entries[key] = _Cached(hypothesis, size)


def _size(segment: str, hypothesis: Hypothesis) -> int:
    characters = len(segment) + len(hypothesis.text) + sum(len(other.text) for other in hypothesis.alternatives)
    character_bytes = _ALIGNED_CHARACTER_BYTES if hypothesis.alignment else _CHARACTER_BYTES
    return _ENTRY_BYTES + _ALTERNATIVE_BYTES * len(hypothesis.alternatives) + characters * character_bytes
