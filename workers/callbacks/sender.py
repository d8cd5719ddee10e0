"""Delivers what is in the outbox. Every `tonle serve` on a data folder runs one, and a lease decides which sends."""

import asyncio
import logging
import time
from collections import Counter
from contextlib import suppress
from typing import NamedTuple

from tonle import metrics
from tonle.errors import BadRequest, DiskFull
from tonle.storage.jobs.attempts import RENEWAL, Lease
from tonle.storage.jobs.outbox import Callback, Message, Outbox
from tonle.storage.jobs.records import Delivery
from tonle.tasks import first_of
from workers.callbacks.hosts import Address, AllowedHosts, address_of, parse_url
from workers.callbacks.request import after_attempt, send

log = logging.getLogger(__name__)

# These are judgements.
_LOOK_SECONDS = 0.5
_PAUSE_AFTER_FAULT = 30  # seconds. An attempt that cannot be recorded would otherwise be repeated at once
# Attempts at once. Each key has its own, and so has each of its receivers, so that a slow one keeps no other waiting.
_MOST_FOR_A_KEY = 256
_MOST_FOR_A_RECEIVER = 32

_RESULTS = {"delivered": "delivered", "pending": "retried", "failed": "given_up"}  # by a delivery's status


class _Waiting(NamedTuple):
    owner: str
    receiver: Address
    due: float


class CallbackSender:
    def __init__(self, outbox: Outbox, hosts: AllowedHosts) -> None:
        self._outbox = outbox
        self._hosts = hosts
        self._waiting: dict[str, _Waiting] = {}  # by id, so that one which is not due costs no reading
        self._sending: dict[str, _Waiting] = {}
        for result in _RESULTS.values():
            metrics.callback_attempts.labels(result)  # a series that starts at 1 shows no increase

    async def run(self) -> None:
        """Send until cancelled. An attempt that this cuts short is made again after the next start."""
        async with asyncio.TaskGroup() as attempts:
            while True:
                try:
                    await self._look()
                except OSError as error:
                    log.error("Cannot read the callbacks in the data folder: %s", error)
                for id in self._take_due():
                    attempts.create_task(self._attempt(id))
                await asyncio.sleep(_LOOK_SECONDS)

    async def _look(self) -> None:
        """Bring `_waiting` up to date with the outbox."""
        ids = await asyncio.to_thread(self._outbox.ids)
        metrics.pending_callbacks.set(len(ids))
        for id in self._waiting.keys() - set(ids):
            del self._waiting[id]
        new = [id for id in ids if id not in self._waiting and id not in self._sending]
        if new:
            self._waiting |= await asyncio.to_thread(self._read, new)

    def _read(self, ids: list[str]) -> dict[str, _Waiting]:
        found = {}
        for id in ids:
            callback = self._outbox.get(id)
            with suppress(OSError, BadRequest):  # one that is gone or damaged stops no other
                if message := callback.message():
                    receiver = address_of(parse_url(message.url))
                    found[id] = _Waiting(message.owner, receiver, _due_time(callback.delivery()))
                else:
                    callback.remove_if_abandoned()
        return found

    def _take_due(self) -> list[str]:
        """Move those that can start now from `_waiting` to `_sending`."""
        by_key = Counter(each.owner for each in self._sending.values())
        by_receiver = Counter((each.owner, each.receiver) for each in self._sending.values())
        now = time.time()
        taken = []
        for id, (owner, receiver, due) in list(self._waiting.items()):
            if due <= now and by_key[owner] < _MOST_FOR_A_KEY and by_receiver[owner, receiver] < _MOST_FOR_A_RECEIVER:
                by_key[owner] += 1
                by_receiver[owner, receiver] += 1
                self._sending[id] = self._waiting.pop(id)
                taken.append(id)
        return taken

    async def _attempt(self, id: str) -> None:
        try:
            await self._send_under_lease(self._outbox.get(id))
        except FileNotFoundError:
            pass  # another sender has finished it
        except Exception as error:
            if isinstance(error, DiskFull):
                log.error("The callback of job %s waits, because the data folder's disk is full", id)
            else:
                log.exception("The callback of job %s cannot be sent", id)
            self._waiting[id] = self._sending[id]._replace(due=time.time() + _PAUSE_AFTER_FAULT)
        finally:
            del self._sending[id]

    async def _send_under_lease(self, callback: Callback) -> None:
        lease = await asyncio.to_thread(callback.attempts.start)
        if not lease:
            return
        try:
            # Another sender may have made an attempt since this one looked.
            before = await asyncio.to_thread(callback.delivery)
            message = await asyncio.to_thread(callback.message)
            if before.status != "pending":
                await asyncio.to_thread(callback.save, before)  # a kill has left it in the outbox
            elif message and _due_time(before) <= time.time():
                after = await first_of(self._send(message, before), _hold(lease))
                if after:
                    await asyncio.to_thread(callback.save, after)
                    _report(callback.id, after)
        finally:
            lease.release("handed-on")

    async def _send(self, message: Message, before: Delivery) -> Delivery:
        secret = await asyncio.to_thread(self._outbox.secret_of, message.owner)
        return after_attempt(before, await send(message, secret, self._hosts))


async def _hold(lease: Lease) -> None:
    """Renew a lease until it is lost."""
    while await asyncio.to_thread(lease.renew):
        await asyncio.sleep(RENEWAL)


def _due_time(delivery: Delivery) -> float:
    return delivery.next_attempt_at.timestamp() if delivery.next_attempt_at else 0


def _report(id: str, delivery: Delivery) -> None:
    metrics.callback_attempts.labels(_RESULTS[delivery.status]).inc()
    if delivery.status == "delivered":
        log.info("The callback of job %s is delivered", id)
    else:
        outlook = "will be tried again" if delivery.status == "pending" else "is given up"
        log.warning(
            "The callback of job %s failed at attempt %d, and %s. %s", id, delivery.attempts, outlook, delivery.error
        )
