"""A file as a job on a server."""

import asyncio
import logging
import secrets
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import httpx

from tonle.client.connection import Connection, as_json
from tonle.errors import Busy, TonleError
from tonle.storage.jobs.records import JobInfo
from tonle.storage.jobs.waiting import wait_for_job

log = logging.getLogger(__name__)
ReportProgress = Callable[[JobInfo], None]

# These are judgements.
_POLL_BACKOFF = 1.3
_LONGEST_POLL_PAUSE = 0.5  # seconds
_LONGEST_PRIVATE_POLL_PAUSE = 0.05  # nobody else needs that server
_CANCEL_SECONDS = 2  # for which Ctrl-C may be held up
_LONGEST_TURN = 120  # seconds. A key's rate is renewed sooner, and its day's quota is not waited for


class Upload(NamedTuple):
    file: Path
    name: str
    options: dict[str, Any]  # as /v1/jobs names them
    previous: Path | None = None


class Jobs:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._is_private = connection.address.is_private

    async def translate(self, upload: Upload, out: BinaryIO, report: ReportProgress) -> JobInfo:
        """Upload a file, wait for its job, and write the result. If this is cancelled, so is the job."""
        job = await self._upload_in_turn(upload)
        try:
            job = await self._wait(job, report)
            if job.status != "done":
                raise TonleError(job.error or f"The job was {job.status}.")
            await self._download(job.id, out)
        except asyncio.CancelledError:
            await self._tell("POST", f"jobs/{job.id}/cancel")
            raise
        finally:
            if self._is_private:  # or its temporary folder would hold a copy of every file
                await self._tell("DELETE", f"jobs/{job.id}")
        return job

    async def _upload_in_turn(self, upload: Upload) -> JobInfo:
        """Upload, waiting for as long as the key is over its rate, or has too many unfinished jobs."""
        fields = {name: _as_field(value) for name, value in upload.options.items() if value is not None}
        headers = {"Idempotency-Key": secrets.token_hex(16)}  # so that a lost reply does not start a second job

        async def attempt() -> JobInfo:
            with ExitStack() as stack:
                paths = {"file": upload.file, "previous": upload.previous}
                files = {
                    field: (upload.name, stack.enter_context(path.open("rb"))) for field, path in paths.items() if path
                }
                response = await self._connection.send("POST", "jobs", data=fields, files=files, headers=headers)
            return self._connection.decode(response, JobInfo)

        while True:
            try:
                return await self._connection.patiently(attempt)
            except Busy as error:
                if error.retry_after > _LONGEST_TURN:
                    raise
                log.warning("%s: trying again in %d s. %s", upload.name, error.retry_after, error)
                await asyncio.sleep(max(error.retry_after, 1))

    async def _wait(self, job: JobInfo, report: ReportProgress) -> JobInfo:
        async def refresh(latest: JobInfo) -> JobInfo:
            latest = await self._connection.call("GET", f"jobs/{latest.id}", JobInfo)
            if self._is_private and latest.status == "queued" and latest.error:  # no operator will mend it
                raise TonleError(f"{latest.error} The data folder is in TMPDIR.")
            report(latest)
            return latest

        longest_pause = _LONGEST_PRIVATE_POLL_PAUSE if self._is_private else _LONGEST_POLL_PAUSE
        return await wait_for_job(job, refresh, backoff=_POLL_BACKOFF, longest_pause=longest_pause)

    async def _download(self, id: str, out: BinaryIO) -> None:
        """Write a result. If the download breaks off, it starts again, and passes over what has been written."""
        written = 0

        async def attempt() -> None:
            nonlocal written
            response = await self._connection.send("GET", f"jobs/{id}/result", stream=True)
            received = 0
            try:
                async for data in response.aiter_bytes():
                    out.write(data[max(written - received, 0) :])
                    received += len(data)
                    written = max(written, received)
            except httpx.HTTPError as error:
                raise self._connection.unreachable(error) from error
            finally:
                await response.aclose()

        await self._connection.patiently(attempt)

    async def _tell(self, method: str, path: str) -> None:
        with suppress(TonleError):
            await self._connection.send(method, path, timeout=_CANCEL_SECONDS)


def _as_field(value: Any) -> Any:
    """A form's value. A glossary's terms go as JSON, and a list as a repeated field."""
    return as_json(value).decode() if isinstance(value, dict) else value
