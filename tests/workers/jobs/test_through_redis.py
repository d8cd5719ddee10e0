import asyncio
import threading
from contextlib import asynccontextmanager

import pytest
from rq.exceptions import InvalidJobOperation

from tests.harness.processes import Redis
from tests.workers.redis_parts import running, until
from tonle.redis import messages
from tonle.redis.job_queue import RedisQueue
from tonle.storage.jobs.job import Unsupported
from workers.jobs import rq_pool
from workers.jobs.chunks import ChunkTask
from workers.jobs.rq_pool import RqPool, work_on_chunks

TASK = ChunkTask("0123456789", 1, 0, "0-1", "0", "en", [], {})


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


@asynccontextmanager
async def working_on_chunks(url, translator, monkeypatch):
    monkeypatch.setattr(rq_pool, "_LONGEST_IDLE", 1)  # so that its threads end soon
    async with running(work_on_chunks(url, translator)):
        yield
    await until(lambda: not any("_keep_working" in thread.name for thread in threading.enumerate()))


async def test_the_owner_translates_a_chunk_that_an_older_worker_cannot(url, monkeypatch):
    own = Translator()
    async with working_on_chunks(url, Translator(Unsupported("a new option")), monkeypatch):
        await RqPool(url, own).translate(TASK)
    assert own.tasks == [TASK]


async def test_a_worker_on_chunks_starts_again_after_an_error_of_rqs_own(url, monkeypatch):
    """A pause of Redis can leave an entry half changed, which RQ raises as something other than a RedisError."""
    work = rq_pool._ThreadWorker.work
    has_failed = threading.local()

    def fail_once(worker, **options):
        if not vars(has_failed):
            has_failed.already = True
            raise InvalidJobOperation
        return work(worker, **options)

    monkeypatch.setattr(rq_pool._ThreadWorker, "work", fail_once)
    translator = Translator()
    async with working_on_chunks(url, translator, monkeypatch), asyncio.timeout(60):
        await RqPool(url, Translator()).translate(TASK)
    assert translator.tasks == [TASK]
