import asyncio
import json
import logging
import os
import time
from contextlib import asynccontextmanager
from datetime import UTC, datetime

import pytest

from tests.harness.jobs import stored
from tests.harness.processes import wait_for
from tests.harness.receiver import Receiver
from tonle.errors import BadRequest, TonleError
from tonle.settings import DocumentLimits
from tonle.storage.jobs.records import Delivery
from tonle.storage.jobs.store import JobStore
from tonle.storage.jobs.sweep import Sweeper
from workers.callbacks import request, sender
from workers.callbacks.hosts import AllowedHosts
from workers.callbacks.request import Failure, after_attempt


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setattr(sender, "_LOOK_SECONDS", 0.01)
    monkeypatch.setattr(request, "_FIRST_PAUSE", 0.01)
    return JobStore(tmp_path, DocumentLimits())


@asynccontextmanager
async def sending(store, *receivers):
    hosts = AllowedHosts(receiver.host for receiver in receivers)
    task = asyncio.create_task(sender.CallbackSender(store.outbox, hosts).run())
    try:
        yield
    finally:
        task.cancel()
        await asyncio.wait([task])


async def until(condition):
    return await asyncio.to_thread(wait_for, condition)


def cancelled(store, url):
    job = stored(store, callback_url=url)
    store.cancel(job)
    return job


async def outcome(store, job):
    await until(lambda: store.outbox.delivery_of(job).status != "pending")
    return store.outbox.delivery_of(job)


async def test_it_is_tried_again_with_the_same_id_and_body_after_a_restart(store):
    with Receiver(500, {"Set-Cookie": "a=b"}) as receiver:
        job = cancelled(store, receiver.url)
        async with sending(store, receiver):
            await until(lambda: store.outbox.delivery_of(job).attempts >= 2)
        assert store.outbox.delivery_of(job).error == "The receiver answered 500."
        receiver.reply = (200, {})
        async with sending(store, receiver):
            assert (await outcome(store, job)).status == "delivered"
            await until(lambda: not store.outbox.ids())
    assert len({(call.headers["webhook-id"], call.body) for call in receiver.calls}) == 1
    assert not any("Cookie" in call.headers for call in receiver.calls)
    Sweeper(store).sweep()
    store.delete(job)
    assert not store.outbox.ids()


async def test_of_several_senders_one_sends_each(store):
    with Receiver() as receiver:
        jobs = [cancelled(store, receiver.url) for _ in range(10)]
        async with sending(store, receiver), sending(store, receiver), sending(store, receiver):
            await until(lambda: not store.outbox.ids())
    assert [len(receiver.calls_about(job.id)) for job in jobs] == [1] * 10


async def test_the_lease_of_a_sender_that_was_killed_runs_out(store):
    with Receiver() as receiver:
        job = cancelled(store, receiver.url)
        attempts = store.outbox.get(job.id).attempts
        attempts.start()
        os.utime(attempts.folder / "1", (time.time() - 60,) * 2)
        async with sending(store, receiver):
            assert (await outcome(store, job)).status == "delivered"


async def test_a_slow_receiver_keeps_no_other_waiting(store, monkeypatch):
    monkeypatch.setattr(sender, "_MOST_FOR_A_KEY", 3)
    monkeypatch.setattr(sender, "_MOST_FOR_A_RECEIVER", 2)
    monkeypatch.setattr(request, "TIMEOUT", 600)
    with Receiver() as slow, Receiver() as quick:
        slow.answers.clear()
        for _ in range(4):
            cancelled(store, slow.url)
        job = cancelled(store, quick.url)
        async with sending(store, slow, quick):
            assert (await outcome(store, job)).status == "delivered"


async def test_a_receiver_that_never_answers_is_given_up(store, monkeypatch):
    monkeypatch.setattr(request, "TIMEOUT", 0.02)
    monkeypatch.setattr(request, "MOST_ATTEMPTS", 2)
    with Receiver() as receiver:
        receiver.answers.clear()
        job = cancelled(store, receiver.url)
        async with sending(store, receiver):
            delivery = await outcome(store, job)
    assert (delivery.status, delivery.attempts) == ("failed", 2)
    assert "did not answer" in delivery.error


async def test_neither_a_redirect_nor_a_host_that_is_no_longer_allowed_is_called(store, caplog):
    caplog.set_level(logging.INFO, "workers")
    with Receiver() as other, Receiver(307, {"Location": other.url}) as receiver:
        redirected = cancelled(store, f"http://me:hush@{receiver.host}/hush?token=hush")
        forbidden = cancelled(store, f"{other.url}?token=hush")
        async with sending(store, receiver):
            await until(lambda: all(store.outbox.delivery_of(job).attempts > 1 for job in (redirected, forbidden)))
    assert not other.calls
    assert "Redirects are not followed" in store.outbox.delivery_of(redirected).error
    assert "--callback-host" in store.outbox.delivery_of(forbidden).error
    assert redirected.id in caplog.text and "hush" not in caplog.text


async def test_the_reply_has_no_need_of_its_body_and_410_ends_the_attempts(store):
    with Receiver(200, {"Content-Length": str(10**12)}) as endless, Receiver(410) as gone:
        jobs = [cancelled(store, endless.url), cancelled(store, gone.url)]
        async with sending(store, endless, gone):
            outcomes = [await outcome(store, job) for job in jobs]
    assert [(each.status, each.attempts) for each in outcomes] == [("delivered", 1), ("failed", 1)]


async def test_every_way_of_ending_is_told(store):
    with Receiver() as receiver:
        key, _ = store.keys.add("a", None, None)
        deleted, given_up, waiting = (stored(store, callback_url=receiver.url) for _ in range(3))
        revoked = stored(store, owner=key.id, callback_url=receiver.url)
        store.delete(deleted)
        given_up.end_file.write_text('{"error": "It quotes the document."}')  # and its process does no more
        store.keys.revoke("a")
        Sweeper(store).sweep()
        async with sending(store, receiver):
            await until(lambda: not store.outbox.ids())
    events = [json.loads(call.body) for call in receiver.calls]
    types = {event["data"]["id"]: event["type"] for event in events}
    assert types == {deleted.id: "job.cancelled", given_up.id: "job.failed", revoked.id: "job.cancelled"}
    assert "quotes" not in str(events)
    assert store.outbox.delivery_of(waiting).status == "waiting"


def test_the_pauses_grow_last_for_days_and_honour_retry_after():
    def pause(delivery):
        return (delivery.next_attempt_at - now).total_seconds()

    now = datetime.now(UTC)
    pauses = []
    delivery = Delivery()
    while (delivery := after_attempt(delivery, Failure("No."))).status == "pending":
        pauses.append(pause(delivery))
    assert pauses[:13] == sorted(pauses[:13])
    assert 2.5 < sum(pauses) / 86400 < 3.5
    assert pause(after_attempt(Delivery(), Failure("No.", retry_after=600))) >= 600


# These URLs are only read. Nothing is sent.
HOSTS = AllowedHosts(["Hooks.test", " *.tenants.test", "ports.test:80", "[::1]:8080", "bücher.test"])


@pytest.mark.parametrize(
    "url",
    [
        "https://HOOKS.test:8443/a?b",
        "http://a.b.tenants.test",
        "http://ports.test/",
        "http://[::1]:8080",
        "http://bücher.test",
    ],
)
def test_allowed_urls(url):
    HOSTS.checked(url)


@pytest.mark.parametrize(
    "url",
    [
        *("http://hooks.test.other.test", "http://hooks.test@other.test", "http://other.test#@hooks.test"),
        *("http://tenants.test", "http://xtenants.test", "http://other.test\\.tenants.test", "https://ports.test"),
        *("ftp://hooks.test", "hooks.test", "http://hooks.test:99999", "http://hooks.test/\r\nA: b", "http://xn--/"),
        "http://hooks.test/" + "a" * 5000,
    ],
    ids=lambda url: url[:40],
)
def test_refused_urls(url):
    with pytest.raises(BadRequest, match="callback_url"):
        HOSTS.checked(url)


@pytest.mark.parametrize("rule", ["https://hooks.test", "hooks.test/path", "*", "::1", "hooks.test:99999"])
def test_a_rule_that_is_no_host_is_refused(rule):
    with pytest.raises(TonleError, match="is not a host"):
        AllowedHosts([rule])
