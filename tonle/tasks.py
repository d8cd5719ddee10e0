"""Ways of running things side by side.

Text is handled by Python, so its threads share one core with the event loop. Each tenant (a key) therefore gets a few
threads, and not one for each request. A thread cannot be cancelled from outside: a loop whose length a user decides
goes through `interruptible`, which ends it once nobody waits for its result.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Hashable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar, copy_context
from threading import Event
from typing import Any, TypeVar
from weakref import WeakValueDictionary

T = TypeVar("T")

# Sizes of work in characters, by judgement.
_SMALL = 4000  # less holds up the loop for a few milliseconds, as a rule
_SMALL_WHEN_GIVING_WAY = 500  # a long sentence
_LARGE = 100_000  # more may take seconds, and has a lane of its own so that less does not wait behind it
# These are judgements too.
_HEAVY_LOAD = 32 * 1024  # as admission weighs it: eight short requests, or ten pages
_COMPANY_SECONDS = 10.0  # for which a tenant that was here is expected back
_STEPS_A_TURN = 128  # some ten milliseconds of work. With 1, the long turns of a flood starved the tenant
_MOST_THREADS = 64  # those of some twenty busy tenants


class Tenants:
    """Those whom a process works for."""

    def __init__(self) -> None:
        self._by_name: dict[str, Tenant] = {}
        self._latest: Tenant | None = None
        self._several_until = 0.0

    def arrive(self, name: str) -> "Tenant":
        """Note a call, and make what this task does from now on that tenant's work."""
        tenant = self.note(name)
        _tenant.set(tenant)
        return tenant

    def note(self, name: str) -> "Tenant":
        if name not in self._by_name:
            self._by_name[name] = Tenant(self)
        tenant = self._by_name[name]
        if self._latest and self._latest is not tenant:
            self._several_until = time.monotonic() + _COMPANY_SECONDS
        self._latest = tenant
        return tenant

    @property
    def are_several(self) -> bool:
        """Whether more than one has called lately."""
        return time.monotonic() < self._several_until


class Tenant:
    def __init__(self, tenants: Tenants) -> None:
        self.load = 0  # the weight of its requests in progress
        self._tenants = tenants

    @property
    def gives_way(self) -> bool:
        """Whether it has enough work to keep others waiting, and there are others."""
        return self.load > _HEAVY_LOAD and self._tenants.are_several


class _Abandoned(BaseException):
    """Unwinds a thread. Like CancelledError, it passes by the handlers of errors."""


_PROCESS_ITSELF = Tenant(Tenants())  # for work that no request asked for, such as jobs
_tenant: ContextVar[Tenant] = ContextVar("tenant", default=_PROCESS_ITSELF)
_abandonment: ContextVar[Event | None] = ContextVar("abandonment", default=None)
_lanes: WeakValueDictionary[Hashable, asyncio.Semaphore] = WeakValueDictionary()
# Not asyncio's own pool, which must stay free for short reads of the disk, such as a job's status.
_threads = ThreadPoolExecutor(_MOST_THREADS, "text")


async def off_loop(characters: int, function: Callable[..., T], *arguments: Any, waits: bool = False) -> T:
    """Call a function that handles so many characters: in a thread if they are many, so that the loop stays free.

    One that `waits` for the disk always gets a thread.
    """
    gives_way = _tenant.get().gives_way
    if characters >= _LARGE:
        return await in_thread("large texts", function, *arguments)
    if waits or characters >= (_SMALL_WHEN_GIVING_WAY if gives_way else _SMALL):
        return await in_thread("texts", function, *arguments)
    if gives_way:
        # A few steps in each turn of the loop, so that others' requests do not wait for all of this tenant's.
        async with lane("loop", _STEPS_A_TURN):
            await asyncio.sleep(0)
    return function(*arguments)


async def in_thread(lane_name: str, function: Callable[..., T], *arguments: Any) -> T:
    """Call a function in a thread, after the tenant's earlier calls in that lane. Cancelling this interrupts it."""
    abandonment = Event()

    def run() -> Any:
        _abandonment.set(abandonment)
        try:
            return function(*arguments)
        except _Abandoned:
            return None

    def leave_lane(ended: asyncio.Future[T]) -> None:
        place.release()
        if not ended.cancelled():
            ended.exception()  # or asyncio would log an abandoned call's error as never retrieved

    place = lane(lane_name)
    await place.acquire()
    running: asyncio.Future[T] = asyncio.get_running_loop().run_in_executor(_threads, copy_context().run, run)
    running.add_done_callback(leave_lane)  # only when the thread is free, or hanging up would gain a tenant another
    try:
        return await asyncio.shield(running)
    finally:
        abandonment.set()


def lane(name: str, width: int = 1) -> asyncio.Semaphore:
    """The current tenant's queue for one kind of work, of which `width` may go on at once."""
    key = (asyncio.get_running_loop(), _tenant.get(), name)
    semaphore = _lanes.get(key)
    if semaphore is None:
        semaphore = _lanes[key] = asyncio.Semaphore(width)
    return semaphore


def checkpoint() -> None:
    """In a thread of `off_loop` or `in_thread`, end the work if it has been cancelled. Elsewhere, do nothing."""
    abandonment = _abandonment.get()
    if abandonment and abandonment.is_set():
        raise _Abandoned


def interruptible(items: Iterable[T]) -> Iterable[T]:
    """The same items, with a checkpoint before each."""
    return _with_checkpoints(items) if _abandonment.get() else items


def _with_checkpoints(items: Iterable[T]) -> Iterator[T]:
    for item in items:
        checkpoint()
        yield item


async def first_of(*awaitables: Awaitable[Any]) -> Any:
    """The result or the error of whichever ends first. The others are cancelled."""
    tasks = [asyncio.ensure_future(awaitable) for awaitable in awaitables]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        return next(task for task in tasks if task.done()).result()
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def all_of(awaitables: list[Awaitable[Any]]) -> None:
    """Wait for all. If one fails, the others are cancelled and its error is raised as it is."""
    if len(awaitables) == 1:
        await awaitables[0]
        return
    tasks = [asyncio.ensure_future(awaitable) for awaitable in awaitables]
    try:
        await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
