"""Ways of running things side by side."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

T = TypeVar("T")
_SMALL = 4000  # characters that take less time to handle than to hand to a thread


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
    """Keep work on a large text from blocking the event loop."""
    return function(*arguments) if characters < _SMALL else await asyncio.to_thread(function, *arguments)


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
