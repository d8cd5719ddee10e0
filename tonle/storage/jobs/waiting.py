"""Waiting for a job to end."""

import asyncio
from collections.abc import Awaitable, Callable

from tonle.storage.jobs.records import JobInfo

_FIRST_PAUSE = 0.02  # seconds. A judgement: a small file is done almost at once


def is_unfinished(job: JobInfo) -> bool:
    return job.status in ("queued", "running")


async def wait_for_job(
    job: JobInfo, refresh: Callable[[JobInfo], Awaitable[JobInfo]], *, backoff: float, longest_pause: float
) -> JobInfo:
    """Poll with `refresh` until the job has ended. Each pause is `backoff` times the last, up to `longest_pause`."""
    pause = _FIRST_PAUSE
    while is_unfinished(job):
        pause = min(pause * backoff, longest_pause)
        await asyncio.sleep(pause)
        job = await refresh(job)
    return job
