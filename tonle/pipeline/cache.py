"""Replies that have passed every check, kept in this process up to a size."""

import threading
from collections import OrderedDict

from tonle.models.backend import DecodingOptions, Hypothesis

Key = tuple[str, str, DecodingOptions, str]  # the caller, the model's fingerprint, the order, and the masked segment
_ENTRY_BYTES = 600


class Cache:
    def __init__(self, most_bytes: int) -> None:
        self._room = most_bytes
        self._replies: OrderedDict[Key, Hypothesis] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Key) -> Hypothesis | None:
        with self._lock:
            if hypothesis := self._replies.get(key):
                self._replies.move_to_end(key)
            return hypothesis

    def put(self, key: Key, hypothesis: Hypothesis) -> None:
        with self._lock:
            if key not in self._replies:
                self._replies[key] = hypothesis
                self._room -= _size(key, hypothesis)
            while self._room < 0:
                self._room += _size(*self._replies.popitem(last=False))


def _size(key: Key, hypothesis: Hypothesis) -> int:
    characters = len(key[3]) + len(hypothesis.text) + sum(map(len, hypothesis.alternatives))
    # Each span of an alignment is a tuple of its own, so aligned replies are many times larger.
    return _ENTRY_BYTES + characters * (32 if hypothesis.alignment else 2)
