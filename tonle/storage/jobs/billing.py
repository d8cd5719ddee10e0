"""What a job costs its key.

All its characters are reserved before it starts, so that it can finish and cannot pass the quota. Once it has ended,
only those that were translated stay counted. Meanwhile it has a bill, which is kept apart from its folder since it must
outlast the job's deletion. Any process may settle a bill, and doing so twice changes nothing.
"""

import asyncio
import hashlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

import msgspec

from tonle.errors import DiskFull, Unavailable
from tonle.storage.data_folder import names_in, private_folder, read_json, write_over
from tonle.storage.jobs.store import JobStore
from tonle.storage.keys import Key
from tonle.storage.ledger import DAY, Share
from tonle.storage.usage import SavedCounters, counter_name, over_quota
from tonle.tasks import first_of

# The versions of a job's share. A settlement adds its characters, so that of two the one that saw more work holds.
_RESERVED = 1
_SETTLED = 2
_METER_SECONDS = 1.0  # a judgement: the work of this long goes unpaid if a job is killed and then cancelled


class Bill(msgspec.Struct):
    counter: str  # of the day on which the job began
    translated: int = 0  # characters


@dataclass
class Meter:
    translated: int = 0  # characters


class Billing:
    def __init__(self, store: JobStore, counters: SavedCounters) -> None:
        self._store = store
        self._counters = counters
        self._ledger = counters.ledger
        self._folder = private_folder(store.data / "bills")
        self._reserving = asyncio.Lock()

    async def reserve(self, id: str, key: Key, characters: int) -> None:
        """Count all of a job's characters, or raise OverQuota. A repeat counts nothing more."""
        limit = key.characters_a_day
        async with self._reserving:
            bill = await self._find(id)
            if not bill:
                # Looking first spares the key's other work the moment for which too much would be counted.
                used = await self._counters.add(counter_name(key, DAY), 0, DAY, wait=True)
                if limit and used + characters > limit:
                    raise over_quota(limit, used, characters)
                bill = Bill(counter_name(key, DAY))
                await self._save(id, bill)
            share = Share(characters, _RESERVED)
            total = await self._counters.put(bill.counter, _writer(id), share)
            if limit and total > limit:
                raise over_quota(limit, total - characters, characters)
            await asyncio.to_thread(self._ledger.write, bill.counter, _writer(id), share)

    @asynccontextmanager
    async def metering(self, id: str) -> AsyncIterator[Meter]:
        """Give a meter, whose reading goes on the job's bill every so often, and when the block ends."""
        meter = Meter()
        bill = await self._find(id)  # none if it was a version without bills that began the job, and charged for it
        has_ended = asyncio.Event()

        async def save_reading() -> None:
            if bill and meter.translated > bill.translated:
                reading = meter.translated
                await self._save(id, Bill(bill.counter, reading))
                bill.translated = reading

        async def keep_saving() -> None:
            while not has_ended.is_set():
                await first_of(has_ended.wait(), asyncio.sleep(_METER_SECONDS))
                with suppress(DiskFull):
                    await save_reading()

        saving = asyncio.create_task(keep_saving())
        try:
            yield meter
        finally:
            has_ended.set()
            await saving
            await save_reading()

    async def correct(self, id: str, translated: int) -> None:
        """Replace the meter's reading, which counts whole chunks, with what the finished result has translated."""
        bill = await self._find(id)
        if bill and bill.translated != translated:
            await self._save(id, Bill(bill.counter, translated))

    async def settle(self, id: str) -> None:
        """Give back what a job has not translated, if it has ended. What fails now, a later sweep does."""
        if await asyncio.to_thread(self._store.is_unfinished, id):
            return
        with suppress(Unavailable, DiskFull):
            if bill := await self._find(id):
                share = Share(bill.translated, _SETTLED + bill.translated)
                await self._counters.put(bill.counter, _writer(id), share)
                await asyncio.to_thread(self._ledger.write, bill.counter, _writer(id), share)
            if await self._find(id) == bill:  # otherwise its attempt has saved more as it stopped
                await asyncio.to_thread((self._folder / id).unlink, missing_ok=True)

    async def sweep(self) -> None:
        """Settle for the jobs that ended with no attempt to do it, and forget the days that are over."""
        for id in await asyncio.to_thread(self._ended_jobs):
            await self.settle(id)
        await asyncio.to_thread(self._ledger.remove_old)

    async def _find(self, id: str) -> Bill | None:
        return await asyncio.to_thread(read_json, self._folder / id, Bill)

    async def _save(self, id: str, bill: Bill) -> None:
        await asyncio.to_thread(write_over, self._folder / id, msgspec.json.encode(bill))

    def _ended_jobs(self) -> list[str]:
        return [id for id in names_in(self._folder) if not self._store.is_unfinished(id)]


def _writer(id: str) -> str:
    """The name of a job's share. It is not the id, of which nothing stays once the job is deleted."""
    return hashlib.sha256(id.encode()).hexdigest()[:24]
