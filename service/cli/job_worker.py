"""`tonle job-worker`."""

import asyncio
import logging
from pathlib import Path

from service.processes.running import serve_metrics
from service.processes.wiring import add_rq_workers, through_redis
from tonle.redis.messages import KEEP, address
from tonle.settings import DocumentLimits, Monitoring
from tonle.tasks import first_of

log = logging.getLogger(__name__)


async def job_worker(
    stop: asyncio.Event, redis: str, data: Path, limits: DocumentLimits, monitoring: Monitoring, preparers: int
) -> None:
    wiring = through_redis(data, limits, redis, KEEP, preparers)
    add_rq_workers(wiring, redis)
    serve_metrics(monitoring, wiring.children)
    log.info("Taking jobs from Redis at %s", address(redis))
    await first_of(stop.wait(), wiring.run(take_jobs=True), wiring.backend.run())
