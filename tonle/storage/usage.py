"""What each key has used in this minute and this day (UTC), and its limits."""

import time
from typing import NamedTuple, Protocol

from tonle.errors import Busy, OverQuota
from tonle.storage.keys import Key

_MINUTE = 60
_DAY = 86400


class Counters(Protocol):
    async def add(self, name: str, amount: int, seconds: int, wait: bool) -> int:
        """Add to a counter that lasts that long, and give its total. Without `wait`, the total may be left out."""


class _Total(NamedTuple):
    amount: int
    expires: float


class LocalCounters:
    def __init__(self) -> None:
        self._totals: dict[str, _Total] = {}

    async def add(self, name: str, amount: int, seconds: int, wait: bool) -> int:
        return self.add_now(name, amount, seconds)

    def add_now(self, name: str, amount: int, seconds: int) -> int:
        now = time.time()
        if name in self._totals:
            amount += self._totals[name].amount
        else:
            self._totals = {other: total for other, total in self._totals.items() if total.expires > now}
        self._totals[name] = _Total(amount, now + seconds)
        return amount


class Usage:
    def __init__(self, counters: Counters) -> None:
        self._counters = counters

    async def count_request(self, key: Key) -> None:
        """Count a request, and raise Busy if it is over the key's rate."""
        limit = key.requests_a_minute
        if limit and await self._add(key, _MINUTE, 1) > limit:
            message = f"This key's limit is {limit} requests a minute. Send fewer, or several texts in each."
            raise Busy(message, _seconds_left(_MINUTE))

    async def charge(self, key: Key, characters: int) -> None:
        """Charge all the characters, or raise OverQuota and charge none."""
        limit = key.characters_a_day
        total = await self._add(key, _DAY, characters, wait=bool(limit))
        if limit and total > limit:
            await self.refund(key, characters)
            raise OverQuota(
                f"This key's limit is {limit} characters a day. It has used {total - characters}, and this needs "
                f"{characters}. The count starts again at midnight UTC.",
                _seconds_left(_DAY),
            )

    async def refund(self, key: Key, characters: int) -> None:
        await self._add(key, _DAY, -characters, wait=bool(key.characters_a_day))

    async def characters(self, key: Key) -> int:
        """What the key has used today."""
        return max(await self._add(key, _DAY, 0), 0)

    async def _add(self, key: Key, period: int, amount: int, wait: bool = True) -> int:
        period_number = int(time.time()) // period
        return await self._counters.add(f"{key.id}:{period}:{period_number}", amount, period, wait)


def _seconds_left(period: int) -> int:
    return period - int(time.time()) % period
