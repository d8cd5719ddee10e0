import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from prometheus_client import REGISTRY

from tests.harness.jobs import stored
from tonle.errors import Busy, NotFound, Unreadable
from tonle.settings import DocumentLimits
from tonle.storage.jobs.job import Job, Unsupported
from tonle.storage.jobs.store import JobStore
from tonle.storage.jobs.sweep import Sweeper
from tonle.storage.jobs.terms import terms_of

TERMS = {f"term {number}": f"Begriff {number}" for number in range(2000)}


@pytest.fixture
def store(tmp_path):
    return JobStore(tmp_path, DocumentLimits(max_unfinished_jobs=3, max_unfinished_bytes=100))


def due(sweeper):
    return [job.id for job in sweeper.sweep()]


def counted(state):
    return REGISTRY.get_sample_value("tonle_jobs", {"state": state})


def test_a_key_has_room_for_so_many_jobs_however_they_race(store):
    def try_to_store(_):
        with suppress(Busy):
            stored(store)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(try_to_store, range(8)))
    for _ in range(3):
        try_to_store(None)
    assert len(list(store.newest("anyone"))) == 3
    with pytest.raises(Busy, match="limit of 3 unfinished jobs"):
        store.backlogs.check_room("anyone")
    assert stored(store, owner="another")


def test_a_key_has_room_for_so_many_bytes_and_for_any_one_file(store):
    first = stored(store, b"a" * 150, key="first")
    with pytest.raises(Busy, match="limit of 100 bytes"):
        stored(store)
    assert stored(store, b"a" * 150, key="first").id == first.id  # a repeat needs no room


@pytest.mark.parametrize("end", [JobStore.cancel, JobStore.delete])
def test_a_job_that_ends_makes_room_and_keeps_no_upload(store, end):
    job = stored(store, b"a" * 100)
    end(store, job)
    assert stored(store)
    assert not job.upload.exists()


def test_the_sweep_makes_room_for_a_job_that_went_unnoticed(store):
    shutil.rmtree(stored(store, b"a" * 100).folder)
    Sweeper(store).sweep()
    assert stored(store)


def test_jobs_share_one_copy_of_a_large_glossary_until_the_last_is_gone(store, tmp_path):
    first, second = stored(store, glossary=TERMS), stored(store, glossary=TERMS)
    assert first.glossary.samefile(second.glossary)
    assert b"Begriff" not in first.record_file.read_bytes()
    store.delete(first)
    Sweeper(store).sweep()
    assert terms_of(second) == TERMS
    store.cancel(second)
    Sweeper(store).sweep()
    assert not any(b"Begriff" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())


def test_a_damaged_glossary_is_not_applied(store):
    job = stored(store, glossary=TERMS)
    job.glossary.write_bytes(job.glossary.read_bytes().replace(b"Begriff 7", b"Begriff 8"))
    with pytest.raises(Unreadable, match="glossary is damaged"):
        terms_of(job)


@pytest.mark.parametrize("damage", [None, b"", b'{"owner": "\xff"}', b"[]", bytes(100)])
def test_a_damaged_record_harms_no_other_job(store, damage):
    damaged, sound = stored(store), stored(store)
    damaged.record_file.unlink()
    if damage is not None:
        damaged.record_file.write_bytes(damage)
    (store.jobs / "0123456789").touch()
    (store.uploads / ".DS_Store").touch()
    assert [job.info().id for job in store.newest("anyone")] == due(Sweeper(store)) == [sound.id]
    assert (counted("damaged"), counted("queued")) == (2, 1)
    with pytest.raises(NotFound, match="is damaged"):
        store.get(damaged.id, "anyone")


@pytest.mark.parametrize(
    ("name", "content", "status"),
    [
        ("end", b"{", "failed"),
        ("end", b"{}", "failed"),  # done, but with no result
        ("attempts/1.plan", b"\xff", "queued"),
        ("attempts/copy.plan", b"", "queued"),
    ],
)
def test_a_job_with_another_damaged_file_has_a_status(store, name, content, status):
    job = stored(store)
    (job.folder / name).write_bytes(content)
    Sweeper(store).sweep()
    assert (job.info().status, counted(status)) == (status, 1)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"tone": "abc"}, "tone"),
        ({"options": {"target": "km", "formality": "more"}}, "formality"),
        ({"options": {"target": "km", "mode": "best"}}, "best"),
        ({"filename": "a.unheard-of"}, "type of file"),
    ],
)
def test_a_job_of_a_newer_version_is_listed_and_left_alone(store, change, named):
    id = stored(store).id
    path = store.get(id).record_file
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    assert due(Sweeper(store)) == []
    (job,) = store.newest("anyone")
    assert (job.info().status, job.upload.exists()) == ("queued", True)
    with pytest.raises(Unsupported, match=f"newer version.*{named}"):
        job.document()


def test_jobs_that_wait_are_not_read_again_until_they_change(store, monkeypatch):
    cancelled, waiting = stored(store), stored(store)
    for job in (cancelled, waiting):
        os.utime(job.folder, (1, 1))
    sweeper = Sweeper(store)
    assert due(sweeper) == [cancelled.id, waiting.id]
    cancelled.cancel()
    read = set()
    ended_at = Job.ended_at
    monkeypatch.setattr(Job, "ended_at", lambda job: read.add(job.id) or ended_at(job))
    assert (due(sweeper), read) == ([waiting.id], {cancelled.id})


def test_the_sweep_cancels_a_revoked_keys_jobs(store):
    key, _ = store.keys.add("app", None, None)
    revoked, other = stored(store, owner=key.id), stored(store)
    os.utime(revoked.folder, (1, 1))
    sweeper = Sweeper(store)
    assert due(sweeper) == [revoked.id, other.id]
    store.keys.revoke("app")
    assert (due(sweeper), revoked.info().status) == ([other.id], "cancelled")
