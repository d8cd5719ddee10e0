import io

import click
import httpx
import msgspec
import pytest

from service.cli.main import serve
from service.cli.translators import _JobClient
from tests.harness.jobs import stored
from tonle.settings import DocumentLimits
from tonle.storage.jobs.store import JobStore


def test_days_that_are_not_a_number_are_refused():
    with pytest.raises(click.BadParameter, match="'nan' is not a number"):
        serve.make_context("serve", ["--keep-days", "nan"])


async def test_an_upload_waits_for_room_and_is_sent_again(tmp_path):
    job = stored(JobStore(tmp_path, DocumentLimits()))
    job.cancel()
    replies = [
        httpx.Response(429, json={"detail": "Too many."}, headers={"Retry-After": "1"}),
        httpx.Response(202, content=msgspec.json.encode(job.info())),
    ]
    async with httpx.AsyncClient(
        base_url="http://test", transport=httpx.MockTransport(lambda _: replies.pop(0))
    ) as client:
        info = await _JobClient(client, "").translate(job.upload, None, job.record, io.BytesIO(), print)
    assert info.id == job.id
