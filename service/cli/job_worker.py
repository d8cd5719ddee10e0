"""`tonle job-worker`."""

import asyncio
import logging
from pathlib import Path

from service.cli.wiring import through_redis
from tonle.redis.messages import KEEP, address
from tonle.settings import DocumentLimits
from tonle.tasks import first_of

log = logging.getLogger(__name__)


async def job_worker(stop: asyncio.Event, redis: str, data: Path, limits: DocumentLimits) -> None:
    wiring = through_redis(data, limits, redis, lifetime=KEEP)
    log.info("Taking jobs from Redis at %s", address(redis))
    await first_of(stop.wait(), wiring.run(take_jobs=True), wiring.backend.run())
