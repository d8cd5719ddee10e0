"""Attempts, with the real sandbox and a model that writes in capitals."""

import asyncio
import json

import pytest

from tests.harness.jobs import stored
from tests.tonle.pipeline.fakes import Fake
from tonle.documents.sandbox.chunks import CHUNK_CHARACTERS, FIRST_CHUNK, chunk_file
from tonle.documents.sandbox.parent import Crash
from tonle.errors import BadRequest, DiskFull
from tonle.models.backend import Catalog
from tonle.options import Options
from tonle.settings import DocumentLimits
from tonle.storage.jobs import attempts
from tonle.storage.jobs.billing import Billing
from tonle.storage.jobs.queues import LocalQueue
from tonle.storage.jobs.store import JobStore
from tonle.storage.jobs.sweep import Sweeper
from tonle.storage.usage import LocalCounters, Usage
from workers.jobs import dispatcher, schedule
from workers.jobs.chunks import ChunkTranslator
from workers.jobs.runner import JobRunner

LINE = "The dog is in the house."
TEXT = f"{LINE}\n".encode() * 100  # two chunks
ALL, FIRST = 100 * len(LINE), FIRST_CHUNK * len(LINE)


@pytest.fixture(autouse=True)
def one_day(monkeypatch):
    """No test crosses midnight."""
    for module in ("usage", "jobs.billing"):
        monkeypatch.setattr(f"tonle.storage.{module}.counter_name", lambda key, period: key.id)


class Host:
    """A process that runs jobs. Its pool can be told what to do in place of a second chunk."""

    def __init__(self, data, **limits):
        self.store = JobStore(data, DocumentLimits(**limits))
        self.catalog = Catalog([Fake(str.upper)], started=True)
        self.translator = ChunkTranslator(self.store, self.catalog)
        self.counters = LocalCounters(data)
        self.billing = Billing(self.store, self.counters)
        self.runner = JobRunner(self.store, self.catalog, self.billing, self, self)
        self.second_chunk = None
        self.first_is_saved = asyncio.Event()
        self.tasks = []
        self.largest_chunk = 0

    async def width(self):
        return 1

    async def translate(self, task):
        self.tasks.append(task)
        chunk = chunk_file(self.store.get(task.job).scratch(task.attempt), task.index)
        self.largest_chunk = max(self.largest_chunk, chunk.stat().st_size)
        if task.index and self.second_chunk:
            await self.first_is_saved.wait()
            await self.second_chunk()
        await self.translator.translate(task)
        self.first_is_saved.set()

    def add(self, key, content=TEXT, target="de", **fields):
        return stored(self.store, content, owner=key.id, options=Options(target=target, source="en"), **fields)

    async def used(self, key):
        return await Usage(self.counters).characters(key)


def raising(error):
    async def fail():
        raise error

    return fail


async def until(condition):
    while not condition():
        await asyncio.sleep(0.01)


@pytest.fixture
def host(tmp_path):
    return Host(tmp_path)


@pytest.fixture
def key(host):
    return host.store.keys.add("app", None, ALL + 10)[0]


async def test_a_job_is_paid_once_through_a_full_disk_a_crash_and_a_restart(host, key, tmp_path, monkeypatch):
    def save_nothing(*_):
        raise DiskFull

    monkeypatch.setattr(attempts, "_DISK_FULL_WAIT", 0)
    job = host.add(key)
    with monkeypatch.context() as patch:
        patch.setattr(attempts.Lease, "save_plan", save_nothing)
        await host.runner.attempt(job)
    host.second_chunk = raising(Crash())
    await host.runner.attempt(job)
    assert (job.info().status, await host.used(key)) == ("queued", ALL)
    restarted = Host(tmp_path)
    await restarted.runner.attempt(job)
    assert (job.result.read_bytes(), await restarted.used(key)) == (TEXT.upper(), ALL)
    assert await Host(tmp_path).used(key) == ALL


@pytest.mark.parametrize("ending", ["cancel", "delete", "revoke", "fail"])
async def test_a_job_that_ends_half_way_pays_for_what_was_translated(host, key, ending):
    async def end():
        if ending == "fail":
            raise BadRequest("No.")
        if ending == "revoke":
            host.store.keys.revoke(key.id)
        else:
            getattr(host.store, ending)(job)
        await asyncio.Future()

    job = host.add(key)
    host.second_chunk = end
    await host.runner.attempt(job)
    assert (host.store.is_unfinished(job.id), job.upload.exists(), await host.used(key)) == (False, False, FIRST)


async def test_a_reservation_is_given_back_though_its_worker_is_gone(host, key, tmp_path):
    job = host.add(key)
    await host.billing.reserve(job.id, key, ALL)
    restarted = Host(tmp_path)
    await restarted.billing.sweep()
    assert await restarted.used(key) == ALL
    restarted.store.delete(job)
    await restarted.billing.sweep()
    assert await restarted.used(key) == await Host(tmp_path).used(key) == 0


async def test_of_two_jobs_that_do_not_both_fit_one_is_done_and_the_other_is_free(host, key):
    jobs = [host.add(key), host.add(key)]
    await asyncio.gather(*map(host.runner.attempt, jobs))
    done, failed = sorted((job.info() for job in jobs), key=lambda info: info.status)
    assert (done.status, failed.status, await host.used(key)) == ("done", "failed", ALL)
    assert "characters a day" in failed.error


async def test_a_huge_string_leaves_the_sandbox_in_pieces_and_a_large_glossary_is_applied(host):
    key, _ = host.store.keys.add("app", None, None)
    sentence = f"The dog is in the {'very ' * 20}old house. "
    glossary = {f"term {number}": "Begriff" for number in range(2000)} | {"dog": "Hund"}
    job = host.add(key, json.dumps({"text": sentence * 4000}).encode(), filename="a.json", glossary=glossary)
    await host.runner.attempt(job)
    assert json.loads(job.result.read_bytes()) == {"text": sentence.upper().replace("DOG", "Hund") * 4000}
    assert host.largest_chunk < 2 * CHUNK_CHARACTERS < len(sentence) * 4000


async def test_a_short_job_ends_while_long_ones_of_other_keys_have_every_slot(tmp_path, monkeypatch):
    monkeypatch.setattr(schedule, "TURN", 0)
    host = Host(tmp_path, jobs=1)
    host.second_chunk = asyncio.Future
    first, second, third = (host.store.keys.add("", None, None)[0] for _ in range(3))
    long, _, displaced = host.add(first), host.add(first), host.add(second)
    queue = LocalQueue()
    dispatching = dispatcher.Dispatcher(host.store, host.catalog, host.runner)
    await dispatching.take_sweep(Sweeper(host.store).sweep(), 0)
    running = asyncio.create_task(dispatching.run(queue))
    await until(lambda: long.info().progress.done and displaced.info().progress.done)
    short = host.add(third, LINE.encode())
    await queue.put([short.id])
    await until(short.ended_at)
    assert [job.info().status for job in (long, displaced, short)] == ["running", "queued", "done"]
    assert {(task.job, task.bulk) for task in host.tasks} >= {(long.id, True), (short.id, False)}
    running.cancel()
    await asyncio.wait([running])


async def test_jobs_without_a_model_are_logged_once_and_fail_in_the_end(host, key, caplog, monkeypatch):
    jobs = [host.add(key, target="fr"), host.add(key, target="fr")]
    dispatching = dispatcher.Dispatcher(host.store, host.catalog, host.runner)
    for _ in range(2):
        await dispatching.take_sweep(Sweeper(host.store).sweep(), 0)
    assert caplog.text.count("wait for a model: 2. No loaded model translates into 'fr'") == 1
    assert jobs[0].info().status == "queued"
    monkeypatch.setattr(dispatcher, "DAY", 0)
    await dispatching.take_sweep(Sweeper(host.store).sweep(), 0)
    assert [(job.info().status, "'fr'" in job.info().error) for job in jobs] == [("failed", True)] * 2


async def test_a_job_pays_nothing_for_what_stays_untranslated_with_a_warning(host, key):
    job = host.add(key, f"{LINE}\nЭто русский текст.\n".encode())
    await host.runner.attempt(job)
    assert job.info().warning_codes == ["unsupported_language"]
    assert job.info().billed_characters == await host.used(key) == len(LINE)


async def test_a_keys_jobs_share_its_turn_at_the_model(host, key, monkeypatch):
    (model,) = host.catalog.models
    translate = model.translate
    owners = set()

    async def note_owner(texts, decoding, caller):
        owners.add(caller.owner)
        return await translate(texts, decoding, caller)

    monkeypatch.setattr(model, "translate", note_owner)
    for text in (LINE, "The cat is in the garden."):
        await host.runner.attempt(host.add(key, text.encode()))
    assert owners == {key.id}
