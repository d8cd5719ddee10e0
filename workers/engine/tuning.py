"""Settings of the process as a whole that make CTranslate2 faster on a CPU. The environment can overrule each."""

import asyncio
import ctypes
import os
import platform
from collections.abc import Callable
from functools import cache

from numpy._core._multiarray_umath import __cpu_features__

from tonle.settings import MB

# From glibc's malloc.h.
_M_TRIM_THRESHOLD = -1
_M_MMAP_THRESHOLD = -3
_M_ARENA_MAX = -8
_MOST_SHARING_A_HEAP = 4  # replicas. A judgement: more would wait for its lock
# Shares of all the work that a process takes at once, and the seconds without a flood that end one. Judgements.
_FLOODED = 0.5
_CALM = 0.05
_CALM_SECONDS = 2


@cache
def tune_process() -> None:
    """Apply the settings. Call it before the first model is loaded."""
    if __cpu_features__.get("AVX512_SKX"):
        os.environ.setdefault("CT2_FORCE_CPU_ISA", "AVX512")  # CTranslate2 has these kernels, but stops at AVX2
    if _may_tune_malloc():
        # By default every large tensor goes back to the kernel, and faulting it in again takes a fifth of the time.
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 32 * MB)  # the most that glibc allows
        libc.mallopt(_M_TRIM_THRESHOLD, 128 * MB)


def share_heap(replicas: int) -> None:
    """Give a few replicas one heap. Batches pass through the spare's thread too, and each heap keeps what one used."""
    if replicas <= _MOST_SHARING_A_HEAP and _may_tune_malloc():
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def release_free_memory() -> None:
    """Give back memory that has been freed, as after loading a model, which the allocator's settings would keep."""
    if _has_glibc():
        ctypes.CDLL(None).malloc_trim(0)


async def free_memory_after_floods(load: Callable[[], float]) -> None:
    """Give back what each flood has used and freed. The allocator would keep it, and a little more after each."""
    while True:
        while load() <= _FLOODED:
            await asyncio.sleep(1)
        calm_seconds = 0
        while calm_seconds < _CALM_SECONDS:
            await asyncio.sleep(1)
            calm_seconds = calm_seconds + 1 if load() < _CALM else 0
        await asyncio.to_thread(release_free_memory)


def _may_tune_malloc() -> bool:
    return _has_glibc() and not any(name.startswith("MALLOC_") for name in os.environ)


def _has_glibc() -> bool:
    return platform.libc_ver()[0] == "glibc"
