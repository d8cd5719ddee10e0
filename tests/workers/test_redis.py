"""The Redis backend, with real workers and a real server."""

import asyncio
import signal
import time
from itertools import cycle, islice, takewhile

import pytest
from msgspec import msgpack
from redis import Redis

from tests.harness.load import load
from tests.harness.processes import Server, Worker, free_port, wait_for
from tests.standin.pairs import pairs
from tonle.models.backend import Caller, DecodingOptions
from tonle.models.manifest import read_manifest
from tonle.redis.backend import RedisBackend
from tonle.redis.messages import FIELD, GROUP, SILENCE, WORKERS, Answer, StreamEntry, answers_key, stream_key
from tonle.settings import Hardware
from workers.engine.devices import place
from workers.engine.engine import Engine
from workers.models.loading import EmbeddedBackend

KHMER = dict(pairs())
LOVE = "I love Cambodia."


@pytest.fixture
def client(redis):
    with Redis.from_url(redis.url, protocol=2) as client:
        yield client


@pytest.fixture
def stream(standin):
    return stream_key(read_manifest(standin).fingerprint, "interactive")


@pytest.fixture
def worker(redis, standin):
    with Worker(redis.url, "--model", standin) as worker:
        yield worker


@pytest.fixture
def api(redis, worker):
    with Server("--redis", redis.url) as api:
        yield api


async def under_load(api, fault):
    """Make the fault amid requests, and return all their results."""
    going = True
    bodies = ({"text": text, "target": "km", "cache": False} for text in islice(cycle(KHMER), 100_000))
    loading = asyncio.create_task(load(api.url, takewhile(lambda _: going, bodies), 32))
    await asyncio.sleep(0.5)
    await asyncio.to_thread(fault)
    await asyncio.sleep(1)
    going = False
    results = await loading
    assert all(result.texts == [KHMER[result.body["text"]]] for result in results if result.status == 200)
    return results


async def test_both_backends_give_the_same_hypotheses(redis, worker, standin):
    local, remote = EmbeddedBackend([str(standin)], Hardware()), RedisBackend(redis.url, 60)
    running = asyncio.create_task(remote.run())
    await asyncio.gather(local.load(), remote.catalog.wait_until_ready())
    here, there = local.catalog.models[0], remote.catalog.models[0]
    assert (there.manifest, there.tokenizer.data) == (here.manifest, here.tokenizer.data)
    decoding = DecodingOptions("en", "km", 5, alternatives=2, align=True)
    for text in (LOVE, "water " * 300):
        assert (await there.translate([text], decoding, Caller(bulk=True))).hypotheses == (
            await here.translate([text], decoding)
        ).hypotheses
    running.cancel()


def test_a_large_request_comes_back_in_order_and_leaves_nothing_behind(api, client, stream):
    assert api.translate(list(KHMER), "km") == list(KHMER.values())
    wait_for(lambda: client.xlen(stream) == 0 == client.xpending(stream, GROUP)["pending"])


def test_t5_small_gives_german_through_redis(redis, t5):
    with Worker(redis.url, "--model", "t5-small"), Server("--redis", redis.url) as api:
        assert api.translate(["The house is wonderful."], "de") == ["Das Haus ist wunderbar."]


@pytest.mark.slow
async def test_no_request_fails_when_one_of_two_workers_is_killed(redis, api, standin, client, stream):
    (survivor,) = client.hkeys(WORKERS)
    with Worker(redis.url, "--model", standin) as victim:

        def its_entries():
            pending = client.xpending_range(stream, GROUP, "-", "+", 99)
            return {entry["message_id"] for entry in pending if entry["consumer"] != survivor}

        def kill_while_it_holds_entries():
            def holding():
                victim.process.send_signal(signal.SIGSTOP)
                before = its_entries()
                time.sleep(0.3)  # for what it had sent to reach Redis
                if before & its_entries():
                    return True
                victim.process.send_signal(signal.SIGCONT)
                return False

            wait_for(holding)
            victim.stop(signal.SIGKILL)

        results = await under_load(api, kill_while_it_holds_entries)
    assert {result.status for result in results} == {200}
    assert max(result.seconds for result in results) > SILENCE - 1  # some were rescued


async def test_no_request_fails_when_redis_is_emptied(api, client):
    assert {result.status for result in await under_load(api, client.flushall)} == {200}


async def test_service_resumes_after_redis_restarts(redis, api):
    def restart():
        redis.stop(signal.SIGKILL)
        assert api.post(LOVE, "km", cache=False).status_code == 503
        redis.start()
        wait_for(lambda: api.post(LOVE, "km", cache=False).status_code == 200)

    assert {result.status for result in await under_load(api, restart)} <= {200, 503}


async def test_a_stopped_worker_finishes_what_it_holds(redis, api, standin, client, stream):
    with Worker(redis.url, "--model", standin) as leaving:
        results = await under_load(api, lambda: leaving.stop(signal.SIGINT))
        assert (leaving.process.returncode, "Traceback" in leaving.log) == (0, False)
    assert {result.status for result in results} == {200}


@pytest.mark.slow
def test_without_workers_the_answer_is_503_with_the_remedy(api, worker, client, stream):
    worker.stop(signal.SIGKILL)
    response = api.post(LOVE, "km")
    assert (response.status_code, "tonle worker" in response.json()["detail"]) == (503, True)
    assert api.http.get("/health/ready").status_code == 503
    assert api.http.get("/v1/models").json()["models"][0]["status"] == "unavailable"
    wait_for(lambda: client.xlen(stream) == 0)


def test_an_api_without_redis_says_so_and_keeps_the_password_to_itself():
    with Server("--redis", f"redis://:secret@127.0.0.1:{free_port()}", ready=False) as api:
        api.wait_for_log("Cannot reach Redis")
        detail = api.post(LOVE, "km").json()["detail"]
        assert "cannot be reached" in detail
        assert "secret" not in detail + api.log


def test_old_unreadable_and_twice_abandoned_entries_are_not_translated(redis, client, stream, standin):
    codec, decoding = Engine(standin, place(Hardware("cpu", replicas=1))).codec, DecodingOptions("en", "km")
    segments = codec.encode([LOVE], decoding)

    def add(number, lifetime):
        return client.xadd(
            stream, {FIELD: msgpack.encode(StreamEntry("me", number, [segments[0]], decoding, lifetime))}
        )

    client.xgroup_create(stream, GROUP, 0, mkstream=True)
    abandoned = add(1, 600)
    client.xreadgroup(GROUP, "dead", {stream: ">"})
    client.xclaim(stream, GROUP, "also dead", 0, [abandoned], idle=60_000)
    add(2, 0.001), client.xadd(stream, {"other": "thing"}), add(3, 600)
    with Worker(redis.url, "--model", standin):
        wait_for(lambda: client.xlen(stream) == 0)
    batches = [msgpack.decode(message, type=list[Answer]) for message in client.lrange(answers_key("me"), 0, -1)]
    answers = {answer.number: answer for batch in batches for answer in batch}
    assert answers.keys() == {1, 3}
    assert "Two workers stopped" in answers[1].error
    assert codec.decode([LOVE], segments, answers[3].output.results, decoding)[0].text == KHMER[LOVE]
