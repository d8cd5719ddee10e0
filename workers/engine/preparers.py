"""Text preparation in other processes, for devices that translate faster than one thread can cut Khmer into words."""

from functools import partial

import loky

from tonle.text.preparation import prepare

_FEWEST = 8  # smaller batches are done sooner here


class Preparers:
    def __init__(self, processes: int) -> None:
        self._processes = processes

    def prepare(self, texts: list[str], steps: tuple[str, ...]) -> list[str]:
        if not self._processes or len(texts) < _FEWEST or "khmer_words" not in steps:
            return [prepare(text, steps) for text in texts]
        # The pool starts on first use, replaces itself if a process dies, and shrinks again when idle.
        pool = loky.get_reusable_executor(self._processes, timeout=30)
        return list(
            pool.map(partial(prepare, steps=steps), texts, chunksize=max(len(texts) // self._processes, _FEWEST))
        )
