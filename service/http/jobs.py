"""What every job route goes through."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TypeVar

from litestar.response import File

from tonle.documents.formats import format_of
from tonle.errors import Conflict, NotFound, TonleError, Unavailable
from tonle.models.backend import Catalog
from tonle.pipeline.pipeline import Pipeline
from tonle.storage.jobs.job import Job, result_name
from tonle.storage.jobs.records import JobInfo, Record
from tonle.storage.jobs.store import BY_CONTENT, JobStore
from tonle.storage.jobs.waiting import is_unfinished

T = TypeVar("T")


@dataclass
class Jobs:
    store: JobStore
    queue_jobs: Callable[[list[str]], Awaitable[None]]
    catalog: Catalog
    workers_may_come: bool

    async def submit(self, record: Record, file: Path, previous: Path | None = None, key: str | None = None) -> JobInfo:
        """Store a job and queue it. A repeated idempotency `key` gives the job that was first sent with it."""
        try:
            Pipeline(self.catalog, record.options)  # raises if no model has the languages
        except Unavailable:
            # Workers come and go, and a job can wait for them. A model that failed to load here will not come.
            if not self.workers_may_come and self.catalog.started:
                raise
        record.routes = self.catalog.routes
        job = await asyncio.to_thread(self.store.add, record, file, previous, key)
        info = await self.info(job.id, record.owner)
        await self.queue_jobs([job.id])
        return info

    async def submit_once(self, record: Record, file: Path) -> JobInfo:
        """Submit with the file and the options as the idempotency key, for clients that repeat an upload."""
        return await self.submit(record, file, key=BY_CONTENT)

    async def info(self, id: str, owner: str | None) -> JobInfo:
        return await self._with_job(id, owner, self._info_with_cause)

    async def newest(self, owner: str, before: str | None, limit: int) -> list[JobInfo]:
        """An owner's jobs, the newest first, starting after the job whose id is `before`."""

        def read() -> Iterator[JobInfo]:
            for job in self.store.newest(owner, before):
                with suppress(FileNotFoundError):
                    yield self._info_with_cause(job)

        return await asyncio.to_thread(lambda: list(islice(read(), limit)))

    async def cancel(self, id: str, owner: str) -> JobInfo:
        await self._with_job(id, owner, Job.cancel)
        return await self.info(id, owner)

    async def delete(self, id: str, owner: str) -> None:
        await self._with_job(id, owner, self.store.delete)

    async def result(self, id: str, owner: str | None) -> File:
        """The translated file, as a download. With no `owner`, the job may be anyone's."""
        info, path = await self._with_job(id, owner, lambda job: (job.info(), job.result))
        if info.status != "done":
            advice = "Wait until it is done." if is_unfinished(info) else "It has no result."
            raise Conflict(f"Job {id} is {info.status}. {info.error or advice}")
        file_format = format_of(info.filename)
        assert file_format
        headers = {"X-Content-Type-Options": "nosniff", "Content-Security-Policy": "sandbox"}
        return File(
            path, filename=result_name(info.filename, info.target), media_type=file_format.media_type, headers=headers
        )

    def _info_with_cause(self, job: Job) -> JobInfo:
        """A job's state, which says why it is queued if no model can take it."""
        info = job.info()
        if info.status == "queued" and not info.error:
            try:
                Pipeline(self.catalog, job.record.options)
            except TonleError as error:
                info.error = f"Waiting for a model. {error}"
        return info

    async def _with_job(self, id: str, owner: str | None, action: Callable[[Job], T]) -> T:
        """Find a job and act on it in a thread, since both read the disk."""
        try:
            return await asyncio.to_thread(lambda: action(self.store.get(id, owner)))
        except FileNotFoundError:
            raise NotFound(f"Job {id} has just been deleted.") from None
