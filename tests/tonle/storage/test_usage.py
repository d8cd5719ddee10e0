"""Quotas, with either kind of counters. Making new counters on the same folder is a restart."""

import asyncio
from contextlib import asynccontextmanager
from datetime import UTC, datetime

import pytest
from redis.exceptions import TimeoutError as RedisTimeout

from tests.harness.processes import Redis
from tonle.errors import OverQuota, Unavailable
from tonle.redis import messages
from tonle.redis.counters import RedisCounters
from tonle.storage import ledger
from tonle.storage.keys import Key
from tonle.storage.usage import LocalCounters, Usage

KEY = Key(id="a", name="a", hash="", created_at=datetime.now(UTC), characters_a_day=100)


@pytest.fixture(autouse=True)
def one_day(monkeypatch):
    """No test crosses midnight."""
    monkeypatch.setattr("tonle.storage.usage.counter_name", lambda key, period: f"{key.id}-{period}")


@pytest.fixture(scope="module")
def redis_url():
    with Redis() as redis:
        yield redis.url


@pytest.fixture
async def client(redis_url):
    client = messages.connect(redis_url)
    await client.flushall()
    yield client
    await client.aclose()


@pytest.fixture(params=["embedded", "redis"])
def new_counters(request, client, tmp_path):
    return lambda: LocalCounters(tmp_path) if request.param == "embedded" else RedisCounters(client, tmp_path)


@asynccontextmanager
async def running(counters):
    task = asyncio.create_task(counters.ledger.run())
    await asyncio.sleep(0)
    yield Usage(counters)
    task.cancel()
    await asyncio.wait([task])


async def test_a_quota_survives_a_restart_of_the_server_and_of_redis(new_counters, client):
    async with running(new_counters()) as usage:
        await usage.charge(KEY, 90)
        await usage.refund(KEY, 20)
    await client.flushall()
    async with running(new_counters()) as usage:
        await usage.charge(KEY, 20)
    with pytest.raises(OverQuota, match="has used 90"):
        await Usage(new_counters()).charge(KEY, 11)


async def test_requests_share_their_writes_to_the_disk(new_counters, monkeypatch):
    writes = []
    monkeypatch.setattr(ledger, "_SAVE_SECONDS", 3600)
    monkeypatch.setattr(ledger, "write_over", lambda *arguments: writes.append(arguments))
    async with running(new_counters()) as usage:
        for _ in range(100):
            await usage.charge(KEY, 1)
            await asyncio.sleep(0)
    assert 1 <= len(writes) <= 2  # the first at once, and the rest at the end


async def test_requests_at_once_use_the_quota_exactly(new_counters):
    usage = Usage(new_counters())
    results = await asyncio.gather(*[usage.charge(KEY, 10) for _ in range(30)], return_exceptions=True)
    assert (results.count(None), await usage.characters(KEY)) == (10, 100)


async def test_a_running_api_rebuilds_what_redis_has_lost(client, tmp_path):
    survivor = Usage(RedisCounters(client, tmp_path))
    await survivor.charge(KEY, 30)
    async with running(RedisCounters(client, tmp_path)) as departed:
        await departed.charge(KEY, 60)
    await client.flushall()
    assert await asyncio.gather(*[survivor.characters(KEY) for _ in range(5)]) == [90] * 5


async def test_a_charge_that_timed_out_costs_nothing_though_redis_ran_it(client, tmp_path, monkeypatch):
    usage = Usage(RedisCounters(client, tmp_path))
    await usage.charge(KEY, 10)
    evalsha = client.evalsha

    async def run_twice_and_time_out(*arguments):
        await evalsha(*arguments)
        await evalsha(*arguments)
        raise RedisTimeout

    with monkeypatch.context() as patch, pytest.raises(Unavailable):
        patch.setattr(client, "evalsha", run_twice_and_time_out)
        await usage.charge(KEY, 40)
    assert await usage.characters(KEY) == 10
    assert await Usage(RedisCounters(client, tmp_path)).characters(KEY) == 10
