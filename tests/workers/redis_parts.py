"""A worker and a sender's backend in this process, on a real Redis. Their clocks are quick."""

import asyncio
from contextlib import asynccontextmanager

from tonle.models.backend import Catalog
from tonle.options import Options
from tonle.pipeline.pipeline import Pipeline
from tonle.redis.backend import RedisBackend
from tonle.settings import Hardware
from workers.models.loading import EmbeddedBackend
from workers.worker import Worker

ENGLISH, KHMER = "I love Cambodia.", "ខ្ញុំស្រលាញ់ប្រទេសកម្ពុជា។"


def quicken(monkeypatch):
    """Shorten the pauses. The times after which something is given up stay, so a slow machine changes nothing."""
    for module in ("tonle.redis.backend", "tonle.redis.sender", "workers.consumer", "workers.worker"):
        monkeypatch.setattr(f"{module}.HEARTBEAT", 0.05)
    monkeypatch.setattr("workers.consumer._BLOCK_MILLISECONDS", 25)
    monkeypatch.setattr("tonle.redis.trouble._LASTING", 0.1)


async def until(condition):
    async with asyncio.timeout(60):
        while not (value := condition()):
            await asyncio.sleep(0.005)
    return value


@asynccontextmanager
async def running(work):
    """Run it for as long as the block lasts, before whose end it must not stop."""
    task = asyncio.create_task(work)
    try:
        yield
        assert not task.done(), task.exception()
    finally:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)


@asynccontextmanager
async def sending(url):
    backend = RedisBackend(url, 60)
    async with running(backend.run()):
        yield backend.catalog


@asynccontextmanager
async def working(url, model):
    backend = EmbeddedBackend([str(model)], Hardware("cpu", replicas=1))
    async with running(Worker(url, backend).run(asyncio.Event(), lambda: None)):
        await backend.catalog.wait_until_started()
        yield backend


async def translate(catalog: Catalog, owner="", texts=(ENGLISH,), **options):
    pipeline = Pipeline(catalog, Options(target="km", **options), owner=owner)
    async with asyncio.timeout(60):
        return (await pipeline.translate_texts(list(texts)))[0].text
