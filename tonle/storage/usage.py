"""What each key has used in this minute and this day (UTC), and its limits."""

import time
from typing import Protocol

from tonle.errors import Busy, OverQuota
from tonle.storage.keys import Key

_MINUTE, _DAY = 60, 86400


class Counters(Protocol):
    async def add(self, name: str, amount: int, seconds: int, wait: bool) -> int:
        """Add to a counter that lasts that long, and give its total. Without `wait`, the total may be left out."""


class LocalCounters:
    def __init__(self) -> None:
        self._totals: dict[str, tuple[int, float]] = {}

    async def add(self, name: str, amount: int, seconds: int, wait: bool) -> int:
        if name not in self._totals:
            self._totals = {name: entry for name, entry in self._totals.items() if entry[1] > time.time()}
        total = self._totals.get(name, (0, 0))[0] + amount
        self._totals[name] = (total, time.time() + seconds)
        return total


class Usage:
    def __init__(self, counters: Counters) -> None:
        self._counters = counters

    async def count_request(self, key: Key) -> None:
        if (limit := key.requests_a_minute) and await self._add(key, _MINUTE, 1) > limit:
            raise Busy(
                f"This key's limit is {limit} requests a minute. Send fewer, or several texts in each.", _left(_MINUTE)
            )

    async def charge(self, key: Key, characters: int) -> None:
        """All of them or none."""
        limit = key.characters_a_day
        if (total := await self._add(key, _DAY, characters, bool(limit))) > (limit or total):
            await self.refund(key, characters)
            raise OverQuota(
                f"This key's limit is {limit} characters a day. It has used {total - characters}, and this needs "
                f"{characters}. The count starts again at midnight UTC.",
                _left(_DAY),
            )

    async def refund(self, key: Key, characters: int) -> None:
        await self._add(key, _DAY, -characters, bool(key.characters_a_day))

    async def characters(self, key: Key) -> int:
        return max(await self._add(key, _DAY, 0), 0)

    async def _add(self, key: Key, period: int, amount: int, wait: bool = True) -> int:
        return await self._counters.add(f"{key.id}:{period}:{int(time.time()) // period}", amount, period, wait)


def _left(period: int) -> int:
    return period - int(time.time()) % period
