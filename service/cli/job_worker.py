"""`tonle job-worker`."""

import asyncio
import logging
from pathlib import Path

from tonle.redis.backend import RedisBackend
from tonle.redis.counters import RedisCounters
from tonle.redis.job_queue import RedisQueue
from tonle.redis.messages import KEEP, address
from tonle.settings import DocumentLimits
from tonle.storage.data_folder import open_data_folder
from tonle.storage.jobs.queues import sweep
from tonle.storage.jobs.store import JobStore
from tonle.storage.keys import Keys
from tonle.storage.usage import Usage
from tonle.tasks import first_of
from workers.jobs.runner import JobRunner

log = logging.getLogger(__name__)


async def job_worker(stop: asyncio.Event, redis: str, data: Path, limits: DocumentLimits) -> None:
    data = open_data_folder(data)
    store, models, queue = JobStore(data, limits), RedisBackend(redis, KEEP), RedisQueue(redis)
    log.info("Taking jobs from Redis at %s", address(redis))
    counters = RedisCounters(models.redis)
    runner = JobRunner(store, models.catalog, Keys(data), Usage(counters))
    await first_of(stop.wait(), runner.run(queue), sweep(store, queue), models.run(), counters.run())
