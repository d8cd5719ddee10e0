import asyncio
import threading

import pytest

from tests.harness.processes import Redis
from tonle.redis import messages
from tonle.redis.job_queue import RedisQueue
from tonle.storage.jobs.job import Unsupported
from workers.jobs.chunks import ChunkTask
from workers.jobs.rq_pool import RqPool, work_on_chunks


@pytest.fixture(scope="module")
def url():
    with Redis() as redis:
        yield redis.url


async def test_a_job_worker_hears_of_jobs_again_after_it_has_lost_its_connection(url):
    api, job_worker, client = RedisQueue(url), RedisQueue(url), messages.connect(url)

    async def hear(id):
        while await job_worker.get() != id:
            pass

    for id in ("first", "second"):
        heard = asyncio.create_task(hear(id))
        while not heard.done():
            await api.put([id])
            await asyncio.wait([heard], timeout=0.05)
        heard.result()
        assert await client.client_kill_filter(_type="pubsub") == 1


class Translator:
    def __init__(self, error=None):
        self.error = error
        self.tasks = []

    def is_wanted(self, task):
        return True

    async def translate(self, task):
        if self.error:
            raise self.error
        self.tasks.append(task)


async def test_the_owner_translates_a_chunk_that_an_older_worker_cannot(url, monkeypatch):
    monkeypatch.setattr("workers.jobs.rq_pool._LONGEST_IDLE", 1)  # so that its threads end soon
    older = asyncio.create_task(work_on_chunks(url, Translator(Unsupported("a new option"))))
    own = Translator()
    task = ChunkTask("0123456789", 1, 0, "0-1", "0", "en", [], {})
    await RqPool(url, own).translate(task)
    older.cancel()
    while any("_keep_working" in thread.name for thread in threading.enumerate()):
        await asyncio.sleep(0.02)
    assert own.tasks == [task]
