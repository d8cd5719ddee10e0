"""What the job routes share, without a server."""

import asyncio
import io
import json
import os
import zipfile

import pytest
from litestar import get
from litestar.response import File
from litestar.testing import create_test_client

from service.http.jobs import Jobs
from tests.harness.jobs import stored
from tests.tonle.pipeline.fakes import Fake
from tonle.errors import NotFound, Unreadable
from tonle.models.backend import Catalog
from tonle.options import Options
from tonle.settings import DocumentLimits
from tonle.storage.jobs.queues import LocalQueue
from tonle.storage.jobs.records import Record
from tonle.storage.jobs.store import JobStore
from workers.jobs.dispatcher import Dispatcher


@pytest.fixture
def jobs(tmp_path):
    return Jobs(JobStore(tmp_path, DocumentLimits()), LocalQueue().put, Catalog([Fake(str)], started=True), False)


def done(store, **fields):
    job = stored(store, **fields)
    job.result.write_bytes(b"result")
    job.end_file.write_text("{}")
    return job


async def test_an_archive_is_refused_at_once_and_is_not_opened_in_the_server(jobs, tmp_path, monkeypatch):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("META-INF/encryption.xml", "<a>" + "<b/>" * 1_000_000 + "</a>")
    (tmp_path / "upload").write_bytes(data.getvalue())
    monkeypatch.delattr(zipfile.ZipFile, "namelist")
    with pytest.raises(Unreadable, match=r"a\.docx .*encryption\.xml is larger than the limit"):
        await jobs.submit(Record(owner="anyone", filename="a.docx", options=Options(target="km")), tmp_path / "upload")


def test_a_download_that_has_begun_outlasts_its_jobs_deletion(jobs):
    job = done(jobs.store)
    download = asyncio.run(jobs.result(job.id, "anyone"))
    jobs.store.delete(job)

    @get("/")
    async def route() -> File:
        return download

    with create_test_client(route, logging_config=None) as client:
        assert client.get("/").content == b"result"


async def test_a_link_stops_working_when_its_key_is_revoked(jobs):
    key, _ = jobs.store.keys.add("app", None, None)
    job = done(jobs.store, owner=key.id)
    jobs.store.keys.revoke("app")
    with pytest.raises(NotFound, match="revoked"):
        await jobs.result(job.id, owner=None)


async def test_a_job_of_a_newer_version_says_why_it_waits_and_can_be_cancelled(jobs):
    job = stored(jobs.store)
    job.record_file.write_text(json.dumps(json.loads(job.record_file.read_text()) | {"tone": "abc"}))
    (info,) = await jobs.newest("anyone", None, 10)
    assert (info.status, info.error.startswith("A newer version")) == ("queued", True)
    assert (await jobs.cancel(job.id, "anyone")).status == "cancelled"


async def test_a_job_says_that_it_waits_for_a_job_worker_unless_one_has_been_seen(jobs):
    jobs.workers_may_come = True
    job = stored(jobs.store)
    assert "tonle job-worker" in (await jobs.info(job.id, "anyone")).error
    await Dispatcher(jobs.store, jobs.catalog, runner=None).take_sweep([], 0)
    assert (await jobs.info(job.id, "anyone")).error is None
    os.utime(jobs.store.data / "job-workers", (0, 0))
    assert "tonle job-worker" in (await jobs.info(job.id, "anyone")).error
