"""Receiving bodies: each must keep coming, and counts against its key's room until its request ends."""

import asyncio
import time
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable
from typing import Any

from service.http.admission import Admission, Room
from tonle.errors import BadRequest, Busy, TonleError, TooSlow, Unavailable
from tonle.settings import MB
from tonle.tasks import Tenants

STRANGER = ""  # the owner of a body whose key has not been seen yet
STOPPING = "The server is stopping. Send the request again."

# These are judgements.
_SLOWEST_RATE = 250  # bytes a second, which any real link beats
_STOPPING_PATIENCE = 2.0  # seconds
# Where room is short, a body that takes longer than this for its next block gives up its place.
_STALLED_SECONDS = 1.0
_BLOCK_BYTES = 4 * 1024
_MOST_ARRIVING = 1024  # bodies of one owner in one process, each of which has a connection's memory besides
# What strangers' bodies may hold on disk in one process. Their largest are not counted, so that real files fit.
_STRANGERS_BYTES = 24 * MB
_UNCOUNTED_BODIES = 4
_STALLED_STRANGERS_BYTES = 4 * MB  # besides only the largest
_SWEEP_SECONDS = 0.5

_CROWDED = "Too many bodies are arriving at once, and this was the slowest. Try again shortly."
_CROWDED_STRANGERS = (
    "Too many bodies are arriving ahead of their keys, and this was the slowest. "
    "Send `api_key` as the first field or in the query, or try again shortly."
)


def body_in(message: Any) -> bytes:
    """The bytes in an ASGI message. Raises if it says that the caller has gone."""
    if message["type"] == "http.disconnect":
        raise BadRequest("The caller closed the connection before the end of the body.")
    data: bytes = message["body"]
    return data


class Intakes:
    """The bodies that are arriving in this process."""

    def __init__(self, admission: Admission, tenants: Tenants, patience: float) -> None:
        self.admission = admission
        self.tenants = tenants
        self.patience = patience  # seconds that a body may pause
        self.stopping = asyncio.Event()
        # Each owner's, from the one whose last block came longest ago.
        self.arriving: defaultdict[str, dict[Intake, None]] = defaultdict(dict)

    def stop(self) -> None:
        """From now on, wait only for bodies that keep coming and have a key."""
        self.stopping.set()
        self.patience = min(self.patience, _STOPPING_PATIENCE)
        for intakes in self.arriving.values():
            for intake in intakes:
                intake.hurry()

    async def sweep(self) -> None:
        """Drop strangers' stalled bodies if they hold much, until cancelled."""
        while True:
            await asyncio.sleep(_SWEEP_SECONDS)
            self._trim_strangers(_STALLED_STRANGERS_BYTES, uncounted=1, only_stalled=True)

    def take(self, room: Room, owner: str, size: int) -> None:
        """Take room for an owner, if need be from its own stalled bodies. Without keys, all callers are one owner."""
        if owner == STRANGER and room is self.admission.disk and room.total > _STRANGERS_BYTES:
            self._trim_strangers(_STRANGERS_BYTES, _UNCOUNTED_BODIES, only_stalled=False)
        while True:
            try:
                return room.take(owner, size)
            except Busy:
                slowest = next((intake for intake in self.arriving[owner] if intake.held[room]), None)
                if not slowest or not slowest.is_stalled:
                    raise
                slowest.evict()

    def _trim_strangers(self, most_bytes: int, uncounted: int, only_stalled: bool) -> None:
        """Drop strangers' bodies, the slowest first, until all but the `uncounted` largest fit."""
        disk = self.admission.disk
        sizes = {intake: intake.held[disk] for intake in self.arriving[STRANGER] if intake.held[disk]}
        excess = sum(sorted(sizes.values())[:-uncounted]) - most_bytes
        for intake, size in sizes.items():
            if excess <= 0 or (only_stalled and not intake.is_stalled):
                return
            intake.evict()
            excess -= size


class Intake:
    """One request's body as it arrives, and all that the request holds until `release`."""

    def __init__(self, intakes: Intakes, receive: Callable[[], Awaitable[Any]], owner: str) -> None:
        self.owner = owner
        self.received = 0
        self.is_complete = False
        self.held: Counter[Room] = Counter()
        self._all = intakes
        self._receive = receive
        self._patience = intakes.patience  # seconds. Waiting uses it up, and bytes earn it back
        self._deadline: asyncio.Timeout | None = None
        self._is_evicted = False
        self._blocks = 0
        self._last_block = time.monotonic()

    @property
    def is_stalled(self) -> bool:
        return time.monotonic() - self._last_block > _STALLED_SECONDS

    async def read(self) -> bytes:
        """The next bytes of the body. Raises if they come too slowly, or if the caller has hung up."""
        self._join_arriving()
        started = time.monotonic()
        message = await self._next_message()
        data = body_in(message)
        self.received += len(data)
        if message["more_body"]:
            self._note_progress(len(data), time.monotonic() - started)
        else:
            self.is_complete = True
            self._leave_arriving()
        return data

    def hold(self, room: Room, size: int) -> None:
        """Count bytes against the owner, or raise Busy. One request never counts as more than the limit."""
        size = min(size, room.limit - self.held[room])
        self._all.take(room, self.owner, size)
        self.held[room] += size
        self._check_place()

    def pass_to(self, owner: str) -> None:
        """Make it another owner's body, which counts its bytes afresh."""
        self.release()
        self.owner = owner
        self._all.tenants.arrive(owner)

    def evict(self) -> None:
        """Refuse the request, and free its room at once."""
        self._is_evicted = True
        self.release()
        self._wait_at_most(0)

    def hurry(self) -> None:
        """Apply a patience that has just been shortened."""
        self._patience = min(self._patience, self._all.patience)
        self._wait_at_most(self._patience)

    def release(self) -> None:
        """Give back all that the request holds."""
        self._leave_arriving()
        for room, size in self.held.items():
            room.give_back(self.owner, size)
        self.held.clear()

    async def _next_message(self) -> Any:
        self._check_place()
        try:
            async with asyncio.timeout(self._patience) as self._deadline:
                return await self._receive()
        except TimeoutError:
            self._check_place()
            raise self._lateness() from None
        finally:
            self._deadline = None

    def _check_place(self) -> None:
        if self._is_evicted:
            raise Busy(_CROWDED_STRANGERS if self.owner == STRANGER else _CROWDED)

    def _lateness(self) -> TonleError:
        if self._all.stopping.is_set():
            return Unavailable(STOPPING)
        return TooSlow(
            f"The body paused for the limit of {self._all.patience:g} s, or came at under {_SLOWEST_RATE} bytes a "
            "second. Check the connection and Content-Length, and send it again."
        )

    def _note_progress(self, size: int, waited: float) -> None:
        self._patience -= waited
        holds_up_the_stop = self.owner == STRANGER and self._all.stopping.is_set()
        if not holds_up_the_stop:
            self._patience = min(self._patience + size / _SLOWEST_RATE, self._all.patience)
        if self.received // _BLOCK_BYTES > self._blocks:
            self._blocks = self.received // _BLOCK_BYTES
            self._last_block = time.monotonic()
            self._leave_arriving()
            self._join_arriving()

    def _wait_at_most(self, seconds: float) -> None:
        if self._deadline and not self._deadline.expired():
            self._deadline.reschedule(asyncio.get_running_loop().time() + seconds)

    def _join_arriving(self) -> None:
        arriving = self._all.arriving[self.owner]
        arriving[self] = None
        if len(arriving) > _MOST_ARRIVING:
            next(iter(arriving)).evict()

    def _leave_arriving(self) -> None:
        self._all.arriving[self.owner].pop(self, None)
