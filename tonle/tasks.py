"""Ways of running things side by side."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

T = TypeVar("T")
_SMALL = 4000  # characters. A judgement: less holds up the loop for a few milliseconds at most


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


async def off_loop(characters: int, function: Callable[..., T], *arguments: Any) -> T:
    """Call a function that handles so many characters: in a thread if they are many, so that the loop stays free."""
    if characters < _SMALL:
        return function(*arguments)
    return await asyncio.to_thread(function, *arguments)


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
