"""What each key has used in this minute and this day (UTC), and its limits."""

import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from tonle.errors import Busy, OverQuota
from tonle.storage.keys import Key
from tonle.storage.ledger import DAY, Ledger, Share

_MINUTE = 60


class Counters(Protocol):
    async def add(self, name: str, amount: int, seconds: int, wait: bool) -> int:
        """Add to a counter that lasts that long, and give its total. Without `wait`, the total may be left out."""


class SavedCounters(Counters, Protocol):
    """Counters whose days are kept in a ledger, and in which jobs can have shares."""

    ledger: Ledger

    async def put(self, name: str, writer: str, share: Share) -> int:
        """Set a share in a day's counter, unless it has a later version, and give the total. It is not saved."""

    async def run(self) -> None:
        """Do what no caller waits for, until cancelled."""


@dataclass
class _Counter:
    expires: float
    total: int = 0
    shares: dict[str, Share] = field(default_factory=dict)  # by writer

    def put(self, writer: str, share: Share) -> int:
        old = self.shares.get(writer, Share())
        if share.version > old.version:
            self.shares[writer] = share
            self.total += share.amount - old.amount
        return self.total


class LocalCounters:
    def __init__(self, data: Path) -> None:
        self.ledger = Ledger(data)
        self._counters: dict[str, _Counter] = {}

    async def add(self, name: str, amount: int, seconds: int, wait: bool) -> int:
        return self.add_now(name, amount, seconds)

    def add_now(self, name: str, amount: int, seconds: int) -> int:
        counter = self._counter(name, seconds)
        if amount:
            share = counter.shares.get(self.ledger.writer, Share()).plus(amount)
            counter.put(self.ledger.writer, share)
            if seconds == DAY:
                self.ledger.note(name, share)
        return counter.total

    async def put(self, name: str, writer: str, share: Share) -> int:
        return self._counter(name, DAY).put(writer, share)

    async def run(self) -> None:
        await self.ledger.run()

    def _counter(self, name: str, seconds: int) -> _Counter:
        if name not in self._counters:
            now = time.time()
            self._counters = {other: counter for other, counter in self._counters.items() if counter.expires > now}
            counter = _Counter(now + seconds)
            for writer, share in self.ledger.read(name).items():
                counter.put(writer, share)
            self._counters[name] = counter
        return self._counters[name]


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
        total = await self._add(key, DAY, characters, wait=bool(limit))
        if limit and total > limit:
            await self.refund(key, characters)
            raise over_quota(limit, total - characters, characters)

    async def refund(self, key: Key, characters: int) -> None:
        await self._add(key, DAY, -characters, wait=bool(key.characters_a_day))

    async def characters(self, key: Key) -> int:
        """What the key has used today."""
        return max(await self._add(key, DAY, 0), 0)

    async def _add(self, key: Key, period: int, amount: int, wait: bool = True) -> int:
        return await self._counters.add(counter_name(key, period), amount, period, wait)


def counter_name(key: Key, period: int) -> str:
    """The name of a key's counter for this minute or this day. A day's is also a folder's name."""
    return f"{key.id}-{period}-{int(time.time()) // period}"


def over_quota(limit: int, used: int, needed: int) -> OverQuota:
    return OverQuota(
        f"This key's limit is {limit} characters a day. It has used {used}, and this needs {needed}. "
        "The count starts again at midnight UTC.",
        _seconds_left(DAY),
    )


def _seconds_left(period: int) -> int:
    return period - int(time.time()) % period
