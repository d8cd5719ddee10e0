"""Threads in which engines run. They are daemons, since a call that has begun cannot be stopped."""

import threading
from collections.abc import Callable
from queue import SimpleQueue


def start_threads(count: int) -> SimpleQueue[Callable[[], None]]:
    """A queue of calls for that many threads. A ThreadPoolExecutor's locks and futures cost more than a small batch."""
    calls: SimpleQueue[Callable[[], None]] = SimpleQueue()

    def work() -> None:
        while True:
            calls.get()()

    for _ in range(count):
        threading.Thread(target=work, name="replica", daemon=True).start()
    return calls
