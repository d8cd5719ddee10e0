"""Usage counters in Redis, so that a key's limits hold across API replicas.

Each is a hash of the shares that ledger.py describes, and their total. A command that timed out may still run later,
and with shares that counts nothing twice.
"""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from redis.exceptions import RedisError

from tonle.errors import Unavailable
from tonle.redis.trouble import explain
from tonle.storage.ledger import DAY, Ledger, Share
from tonle.tasks import first_of

_PREFIX = "tonle:usage:"  # with no version, since a quota holds across versions
# The script's arguments are the counter's lifetime, the caller's name, the version of the caller's share that Redis has
# confirmed, and then a writer, an amount and a version for each share. It gives the total of all but the caller's
# share, or nothing if Redis has lost what it confirmed.
_PUT_SHARES = """
local function read(field) return tonumber(redis.call('HGET', KEYS[1], field) or 0) end
if read('version:' .. ARGV[2]) < tonumber(ARGV[3]) then return false end
for index = 4, #ARGV, 3 do
    local writer, amount, version = ARGV[index], ARGV[index + 1], ARGV[index + 2]
    if tonumber(version) > read('version:' .. writer) then
        redis.call('HINCRBY', KEYS[1], 'total', tonumber(amount) - read('amount:' .. writer))
        redis.call('HSET', KEYS[1], 'amount:' .. writer, amount, 'version:' .. writer, version)
    end
end
redis.call('EXPIRE', KEYS[1], ARGV[1])
return read('total') - read('amount:' .. ARGV[2])
"""


@dataclass
class _OwnShare:
    """This process's share in one counter."""

    name: str
    seconds: int
    share: Share = field(default_factory=lambda: Share(0, 1))
    confirmed: int = 0  # the latest version that Redis is known to have
    created: float = field(default_factory=time.time)


class RedisCounters:
    def __init__(self, redis: Any, data: Path) -> None:
        self.ledger = Ledger(data)
        self._put_shares = redis.register_script(_PUT_SHARES)
        self._own: dict[str, _OwnShare] = {}
        # redis-py has 100 connections, and refuses to wait for one. The rest are left to the backend.
        self._connections = asyncio.Semaphore(32)

    async def add(self, name: str, amount: int, seconds: int, wait: bool) -> int:
        own = self._own_share(name, seconds)
        self._change(own, amount)
        if not wait:
            return 0
        own_amount = own.share.amount  # without what is added while this waits
        try:
            return own_amount + await self._send(own, {})
        except BaseException:
            self._change(own, -max(amount, 0))  # its request is not served. A refund holds, and is sent later
            raise

    async def put(self, name: str, writer: str, share: Share) -> int:
        own = self._own_share(name, DAY)
        own.share = own.share.plus(0)  # a new version, by which a Redis that restarts from an older snapshot shows
        return own.share.amount + await self._send(own, {writer: share})

    async def run(self) -> None:
        await first_of(self.ledger.run(), self._send_the_rest())

    async def _send_the_rest(self) -> None:
        """Send, every second, what nobody waited for or Redis did not take."""
        while True:
            await asyncio.sleep(1)
            self._own = {name: own for name, own in self._own.items() if time.time() < own.created + own.seconds}
            with suppress(Unavailable):
                for own in list(self._own.values()):
                    if own.confirmed < own.share.version:
                        await self._send(own, {})

    def _own_share(self, name: str, seconds: int) -> _OwnShare:
        if name not in self._own:
            self._own[name] = _OwnShare(name, seconds)
        return self._own[name]

    def _change(self, own: _OwnShare, amount: int) -> None:
        if amount:
            own.share = own.share.plus(amount)
            if own.seconds == DAY:
                self.ledger.note(own.name, own.share)

    async def _send(self, own: _OwnShare, others: dict[str, Share]) -> int:
        """Send this process's share and any others, and give the total of all but its own.

        The ledger's shares go too, the first time and whenever Redis has lost something.
        """
        shares = others | {self.ledger.writer: own.share}
        total = await self._call(own, own.confirmed, shares) if own.confirmed else None
        if total is None:
            saved = await asyncio.to_thread(self.ledger.read, own.name)
            total = await self._call(own, 0, saved, shares)
        assert total is not None
        own.confirmed = max(own.confirmed, shares[self.ledger.writer].version)
        return total

    async def _call(self, own: _OwnShare, confirmed: int, *groups: dict[str, Share]) -> int | None:
        arguments: list[str | int] = [own.seconds, self.ledger.writer, confirmed]
        for shares in groups:
            for writer, share in shares.items():
                arguments += [writer, share.amount, share.version]
        try:
            async with self._connections:
                total: int | None = await self._put_shares([_PREFIX + own.name], arguments)
        except RedisError as error:
            raise Unavailable(f"This key's limits cannot be checked. {explain(error)}") from error
        return total
