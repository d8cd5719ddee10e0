"""A file as a job on a server."""

import asyncio
import logging
import math
import secrets
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import httpx

from tonle.client.connection import Connection, as_json
from tonle.client.memories import MemoryOfFile
from tonle.errors import Busy, Conflict, NotFound, TonleError
from tonle.storage.data_folder import private_folder
from tonle.storage.jobs.lasting import progress_folder
from tonle.storage.jobs.records import JobInfo
from tonle.storage.jobs.waiting import wait_for_job
from tonle.storage.leftovers import in_use, remove_unused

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
    key: str | None = None  # a digest of the work, by which a later run takes it up again. See `Jobs.resuming`
    is_of_dataset: bool = False  # so its job outlasts Ctrl-C, and is not kept for review


class Jobs:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._is_private = connection.address.is_private
        self._ids: dict[str, str] = {}  # of datasets' jobs that are not cleared away yet, by their keys

    @asynccontextmanager
    async def resuming(self, upload: Upload) -> AsyncIterator[None]:
        """Keep the work on an upload that has a key, until the block has put its result in a safe place.

        A shared server keeps the job itself, which is then deleted if it is a dataset's: thousands would fill its disk.
        A private server's progress is kept for it, as it ends with its program.
        """
        if not upload.key:
            yield
            return
        with ExitStack() as stack:
            lasting = _hold_progress(upload.key, stack) if self._is_private else None
            try:
                yield
            except TonleError:
                if lasting:
                    with suppress(OSError):
                        lasting.rmdir()  # if it has nothing to take up
                raise
        if lasting:
            await asyncio.to_thread(remove_unused, [lasting], idle_seconds=-math.inf)
        if id := self._ids.pop(upload.key, None):
            await self._tell("DELETE", f"jobs/{id}")

    async def translate(self, upload: Upload, out: BinaryIO, report: ReportProgress) -> JobInfo:
        """Upload a file, wait for its job, and write the result."""
        job = await self._submit(upload)
        try:
            return await self._finish(job, upload, out, report)
        except NotFound:
            if not (upload.key and upload.is_of_dataset) or not out.seekable():
                raise
        # Another run on the same dataset has shared the job, and was the first to clear it away.
        out.seek(0)
        out.truncate()
        return await self._finish(await self._upload_afresh(upload), upload, out, report)

    async def _finish(self, job: JobInfo, upload: Upload, out: BinaryIO, report: ReportProgress) -> JobInfo:
        """Wait for a job, and write its result. Cancelling this cancels the job, unless a later run will take it up."""
        if upload.key and upload.is_of_dataset and not self._is_private:
            self._ids[upload.key] = job.id
        memory = upload.options.get("memory")
        using_memory = memory.jobs_going_on if isinstance(memory, MemoryOfFile) else set()
        using_memory.discard(job.id)
        try:
            job = await self._wait(job, report)
            if job.status != "done":
                raise TonleError(job.error or f"The job was {job.status}.")
            await self._download(job.id, out)
        except asyncio.CancelledError:
            if upload.key in self._ids:
                using_memory.add(job.id)
                log.warning("%s: its job goes on, and the next run takes it up. Its id is %s.", upload.name, job.id)
            else:
                await self._tell("POST", f"jobs/{job.id}/cancel")
            raise
        finally:
            if self._is_private:  # or its temporary folder would hold a copy of every file
                await self._tell("DELETE", f"jobs/{job.id}")
        return job

    async def _submit(self, upload: Upload) -> JobInfo:
        """The job that an earlier run began with the upload's key, if it can still be of use, or else a new one."""
        if not upload.key:
            return await self._upload_afresh(upload)
        try:
            job = await self._upload_in_turn(upload, upload.key)
        except Conflict:  # the server's own part of the job has changed since, such as its routes or a memory's id
            return await self._upload_afresh(upload)
        if job.status in ("failed", "cancelled"):
            await self._tell("DELETE", f"jobs/{job.id}")
            return await self._upload_in_turn(upload, upload.key)
        return job

    async def _upload_afresh(self, upload: Upload) -> JobInfo:
        return await self._upload_in_turn(upload, secrets.token_hex(16))  # so a lost reply starts no second job

    async def _upload_in_turn(self, upload: Upload, idempotency_key: str) -> JobInfo:
        """Upload, waiting for as long as the key is over its rate, or has too many unfinished jobs."""
        fields = {name: _as_field(value) for name, value in upload.options.items() if value is not None}
        headers = {"Idempotency-Key": idempotency_key}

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


def _hold_progress(key: str, stack: ExitStack) -> Path | None:
    """Make the folder in which a private server saves this work, and keep it from being cleared away."""
    folder = progress_folder()
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        lasting = private_folder(private_folder(folder) / key)
        stack.enter_context(in_use(lasting))
    except (OSError, TonleError) as error:
        log.warning("If this run is stopped, its unfinished files start afresh (%s). Set TONLE_CACHE.", error)
        return None
    return lasting


def _as_field(value: Any) -> Any:
    """A form's value. A glossary's terms go as JSON, and a list as a repeated field."""
    return as_json(value).decode() if isinstance(value, dict) else value
