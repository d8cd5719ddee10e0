"""Processes of different versions, and owners of different sizes, on one Redis."""

import asyncio
import threading
from contextlib import asynccontextmanager
from copy import deepcopy

import pytest
from msgspec import Struct, defstruct, msgpack
from redis import Redis as Client

from tests.harness.processes import Redis
from tests.standin.pairs import pairs
from tests.workers.redis_parts import KHMER, quicken, running, sending, translate, until, working
from tonle.errors import Unavailable
from tonle.models.manifest import read_manifest
from tonle.processes.layout import layout_digest
from tonle.redis.messages import FIELD, FIRST_RELEASE_WORKERS, WORKERS, Answer, answers_key, stream_key, tokenizer_key
from workers.engine.engine import Engine


@pytest.fixture(scope="module")
def url():
    with Redis() as redis:
        yield redis.url


@pytest.fixture
def client(url, monkeypatch):
    quicken(monkeypatch)
    with Client.from_url(url, protocol=2) as client:
        client.flushall()
        yield client


@pytest.fixture
def fingerprint(standin):
    return read_manifest(standin).fingerprint


@pytest.fixture(scope="module")
def real(url, standin):
    """A real worker's announcement, and its tokenizer as it is stored."""

    async def copy():
        async with working(url, standin):
            (message,) = await until(lambda: client.hvals(WORKERS))
            return msgpack.decode(message), client.get(tokenizer_key(read_manifest(standin).fingerprint))

    with Client.from_url(url, protocol=2) as client:
        return asyncio.run(copy())


@pytest.fixture
def announcement(real, client, fingerprint):
    announcement, tokenizer = real
    client.set(tokenizer_key(fingerprint), tokenizer)
    return deepcopy(announcement)


@asynccontextmanager
async def announcing(client, announcement, key=WORKERS):
    async def beat():
        while True:
            client.hset(key, "other", msgpack.encode(announcement | {"seen": client.time()[0] + 1}))
            await asyncio.sleep(0.1)

    async with running(beat()):
        yield


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda manifest: manifest["directions"][0].update(prepare=["shout"]), "unknown text step 'shout'"),
        (lambda manifest: manifest["directions"][0].update(mood="glad"), "unknown field `mood`"),
        (lambda manifest: manifest.update(mood="glad"), "unknown field 'mood'"),
        (lambda manifest: manifest["tokenizer"].update(mood="glad"), "unknown field 'mood'"),
        (lambda manifest: manifest["tokenizer"].update(kind="tiktoken"), "tiktoken"),
        (lambda manifest: manifest.update(format=2), "format 2"),
        (lambda manifest: manifest.update(directions="all"), "directions"),
        (lambda manifest: manifest.update(keymap={"ab": "c"}), "keymap"),
    ],
)
async def test_a_model_that_is_not_understood_is_unavailable_alone(url, client, announcement, real, change, reason):
    odd = deepcopy(announcement["models"][0])
    odd["manifest"].update(name="odd", fingerprint="0dd")
    client.set(tokenizer_key("0dd"), real[1])
    change(odd["manifest"])
    announcement["models"].insert(0, odd)
    async with announcing(client, announcement), sending(url) as catalog:
        (failure,) = await until(lambda: catalog.failures)
        assert [model.manifest.name for model in catalog.models] == ["standin"]
        assert (failure.name, reason in failure.cause) == ("odd", True)
        with pytest.raises(Unavailable, match=reason):
            await translate(catalog, model="odd")


@pytest.mark.parametrize("key", [WORKERS, FIRST_RELEASE_WORKERS])
async def test_a_worker_of_another_version_is_named_until_one_of_this_comes(url, client, announcement, standin, key):
    if key == WORKERS:
        announcement["protocol"] = "another"
    else:
        announcement["offers"] = announcement.pop("models")
        del announcement["protocol"]
    async with announcing(client, announcement, key), sending(url) as catalog:
        await until(lambda: catalog.failures)
        with pytest.raises(Unavailable, match=r"standin, the model for en to km, is unavailable.*another version"):
            await translate(catalog)
        async with working(url, standin):
            await until(lambda: catalog.models)
            assert (await translate(catalog), catalog.failures) == (KHMER, [])


async def test_an_unreadable_announcement_is_listed_until_it_has_stopped_changing(url, client, monkeypatch):
    client.hset(WORKERS, "future", b"\xc1")
    async with sending(url) as catalog:
        (failure,) = await until(lambda: catalog.failures)
        assert (failure.name, "cannot be read" in failure.cause) == ("worker future", True)
        monkeypatch.setattr("tonle.redis.announcements.SILENCE", 0)
        await until(lambda: not catalog.failures and not client.exists(WORKERS))


@pytest.mark.parametrize("stored", [b"\xc1", msgpack.encode({"tokenizer": b"junk", "controls": []})])
async def test_a_damaged_tokenizer_is_named_and_a_new_worker_replaces_it(
    url, client, announcement, fingerprint, standin, stored
):
    client.set(tokenizer_key(fingerprint), stored)
    async with announcing(client, announcement), sending(url) as catalog:
        await until(lambda: catalog.failures)
        with pytest.raises(Unavailable, match="tokenizer"):
            await translate(catalog)
    async with working(url, standin):
        await until(lambda: client.get(tokenizer_key(fingerprint)) != stored)


async def test_an_entry_that_a_worker_cannot_read_is_refused_to_its_sender(url, client, fingerprint, standin):
    stream = stream_key(fingerprint, "light")
    for message in (b"\xc1", b"\x92\xa1\xff\x01", msgpack.encode(["me", 7, "segments of another kind"])):
        client.xadd(stream, {FIELD: message})
    async with working(url, standin):
        await until(lambda: not client.xlen(stream))
    (answer,) = msgpack.decode(client.lpop(answers_key("me")), type=list[Answer])
    assert (answer.number, "cannot read this request" in answer.error) == (7, True)


@pytest.mark.parametrize(
    "answer",
    [
        lambda number: [[number, "an output of another kind"]],
        lambda number: [[number, [[], 0.0]]],
        lambda number: {"not": "a list"},
    ],
)
async def test_an_answer_that_cannot_be_read_fails_its_request(url, client, announcement, fingerprint, answer):
    stream = stream_key(fingerprint, "light")

    async def answer_all():
        while True:
            ((entry_id, fields),) = await until(lambda: client.xrange(stream, count=1))
            sender, number, *_ = msgpack.decode(fields[FIELD])
            client.rpush(answers_key(sender), msgpack.encode(answer(number)))
            client.xdel(stream, entry_id)

    async with announcing(client, announcement), sending(url) as catalog, running(answer_all()):
        await until(lambda: catalog.models)
        with pytest.raises(Unavailable, match="same version"):
            await translate(catalog)


def test_a_field_added_at_any_depth_changes_the_protocol_and_a_new_name_does_not():
    def digest(name, *fields):
        inner = defstruct(name, fields, array_like=True)

        class Outer(Struct):
            items: list[inner] | None

        return layout_digest([Outer])

    first = digest("Inner", ("a", int))
    assert first == digest("Renamed", ("a", int))
    assert first not in (digest("Inner", ("a", int), ("b", int, 0)), digest("Inner", ("a", str)))


async def test_a_sentence_is_answered_while_another_owners_flood_holds_the_replica(url, client, standin, monkeypatch):
    is_held = threading.Event()
    may_go_on = threading.Event()
    search = Engine.search

    def hold_wide_beams(engine, segments, decoding):
        if decoding.beam_size == 16:
            is_held.set()
            may_go_on.wait()
        return search(engine, segments, decoding)

    monkeypatch.setattr(Engine, "search", hold_wide_beams)
    texts = [english for english, _ in pairs()]
    async with working(url, standin), sending(url) as catalog:
        await until(lambda: catalog.models)
        flood = asyncio.gather(*(translate(catalog, "flood", texts[n : n + 8], beam_size=16) for n in range(20)))
        try:
            async with running(asyncio.wait([flood])):
                await until(is_held.is_set)
                assert await translate(catalog, "other") == KHMER
        finally:
            flood.cancel()
            may_go_on.set()
            await asyncio.gather(flood, return_exceptions=True)
