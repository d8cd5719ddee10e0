"""Replies that have passed every check, kept in this process up to a size."""

import threading
from collections import OrderedDict

from tonle.models.backend import Order, Reply

Key = tuple[str, str, Order, str]  # the caller, the model's fingerprint, the order, and the masked segment
_ENTRY_BYTES = 600


class Cache:
    def __init__(self, most_bytes: int) -> None:
        self._room = most_bytes
        self._replies: OrderedDict[Key, Reply] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Key) -> Reply | None:
        with self._lock:
            if reply := self._replies.get(key):
                self._replies.move_to_end(key)
            return reply

    def put(self, key: Key, reply: Reply) -> None:
        with self._lock:
            if key not in self._replies:
                self._replies[key] = reply
                self._room -= _size(key, reply)
            while self._room < 0:
                self._room += _size(*self._replies.popitem(last=False))


def _size(key: Key, reply: Reply) -> int:
    characters = len(key[3]) + len(reply.text) + sum(map(len, reply.alternatives))
    # Each span of an alignment is a tuple of its own, so aligned replies are many times larger.
    return _ENTRY_BYTES + characters * (32 if reply.alignment else 2)
