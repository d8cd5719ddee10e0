"""Job ids in an RQ queue.

Job workers take them straight from the queue, since a job's own lease says who runs it. RQ's workers run its chunks.
"""

import asyncio
from contextlib import suppress

from redis.exceptions import RedisError
from rq import Queue
from rq.exceptions import DequeueTimeout
from rq.serializers import JSONSerializer

from tonle.redis.messages import connect_blocking


class RedisQueue:
    def __init__(self, url: str) -> None:
        self._redis = connect_blocking(url)
        self._queue = Queue("tonle-jobs", self._redis, serializer=JSONSerializer)

    async def put(self, ids: list[str]) -> None:
        with suppress(RedisError):  # the next sweep tries again
            await asyncio.to_thread(self._put, ids)

    async def get(self) -> str:
        while True:
            try:
                if id := await asyncio.to_thread(self._get):
                    return id
            except RedisError:
                await asyncio.sleep(1)

    def _put(self, ids: list[str]) -> None:
        waiting = set(self._queue.job_ids) if ids else set()
        for id in ids:
            if id not in waiting:
                self._queue.enqueue_call("tonle.job", timeout=-1, job_id=id)

    def _get(self) -> str | None:
        with suppress(DequeueTimeout):
            if taken := Queue.dequeue_any([self._queue], 1, self._redis, serializer=JSONSerializer):
                task, _ = taken
                self._queue.intermediate_queue.remove(task.id)
                task.delete()
                return task.id
        return None
