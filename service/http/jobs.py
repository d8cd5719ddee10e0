"""What every job route goes through."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, TypeVar
from weakref import WeakValueDictionary

from litestar.response import File

from service.http.downloads import download_headers
from tonle.documents import formats
from tonle.documents.conversions import converted_name
from tonle.documents.document import Document
from tonle.documents.sandbox.parent import Crash, open_sandbox
from tonle.errors import BadRequest, NotFound, TonleError, Unavailable
from tonle.languages import base_code
from tonle.models.backend import Catalog
from tonle.options import Options
from tonle.pipeline.pipeline import Pipeline
from tonle.review.rebuilding import bring_up_to_date
from tonle.review.table import index_segments
from tonle.storage.jobs.job import Job, Unsupported, result_name
from tonle.storage.jobs.records import JobInfo, Record
from tonle.storage.jobs.store import BY_CONTENT, JobStore
from tonle.storage.memories.store import Memories, Memory
from tonle.tasks import in_thread

T = TypeVar("T")

# These are judgements.
_STORING_A_KEY = 2  # uploads of one key that are checked and stored at once, so that others find a free thread
_CHECK_SECONDS = 20  # after which an archive is accepted unchecked. Its job checks it too

_NO_JOB_WORKER = "Waiting for a job worker. Start one with `tonle job-worker`, on the same --redis and --data."


@dataclass
class Jobs:
    store: JobStore
    queue_jobs: Callable[[list[str]], Awaitable[None]]
    catalog: Catalog
    workers_may_come: bool

    def __post_init__(self) -> None:
        self._storing: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()  # by owner

    async def check_room(self, owner: str) -> None:
        """Raise if the owner can add no job, which spares it the upload."""
        await asyncio.to_thread(self.store.backlogs.check_room, owner)

    async def submit(self, record: Record, file: Path, previous: Path | None = None, key: str | None = None) -> JobInfo:
        """Store a job and queue it. A repeated idempotency `key` gives the job that was first sent with it."""
        try:
            Pipeline(self.catalog, record.options)  # raises if no model has the languages
        except Unavailable:
            # Workers come and go, and a job can wait for them. A model that failed to load here will not come.
            if not self.workers_may_come and self.catalog.started:
                raise
        if record.memory:
            await self.checked_memory(record.owner, record.memory, record.options)
        record.routes = self.catalog.routes
        async with self._storing.setdefault(record.owner, asyncio.Semaphore(_STORING_A_KEY)):
            document = Document(file, record.filename, base_code(record.options.target), limits=self.store.limits)
            document.output_format = record.output_format or None
            await self._check_archive(document)
            job = await asyncio.to_thread(self.store.add, record, file, previous, key)
        info = await self.info(job.id, record.owner)
        await self.queue_jobs([job.id])
        return info

    async def checked_memory(self, owner: str, id: str, options: Options) -> Memory:
        """One of an owner's memories. Raises unless it is for these languages."""
        memory = await asyncio.to_thread(Memories(self.store.data, owner).open, id)
        source = base_code(options.source or "auto")
        if source not in (memory.source, "auto") or base_code(options.target) != memory.target:
            raise BadRequest(
                f"Memory {id} translates {memory.source} into {memory.target}, not {source} into {options.target}. "
                "Store one for this direction."
            )
        return memory

    async def _check_archive(self, document: Document) -> None:
        """Refuse an archive or a PDF that is damaged, locked or too large. Only a child with a memory cap opens it."""
        file_format = formats.format_of(document.name)
        if file_format and (file_format.archive or file_format.wrapper or file_format.is_pdf):
            with suppress(Crash, TimeoutError):
                async with asyncio.timeout(_CHECK_SECONDS), open_sandbox("check") as sandbox:
                    await sandbox.check(document)

    async def submit_once(self, record: Record, file: Path) -> JobInfo:
        """Submit with the file and the options as the idempotency key, for clients that repeat an upload."""
        return await self.submit(record, file, key=BY_CONTENT)

    async def info(self, id: str, owner: str | None) -> JobInfo:
        return await self._with_job(id, owner, self._info_with_cause)

    async def newest(self, owner: str, before: str | None, limit: int) -> list[JobInfo]:
        """An owner's jobs, the newest first, starting after the job whose id is `before`."""

        def read() -> Iterator[JobInfo]:
            for job in self.store.newest(owner, before):
                with suppress(OSError):  # it has just been deleted, or cannot be read
                    yield self._info_with_cause(job)

        return await asyncio.to_thread(lambda: list(islice(read(), limit)))

    async def cancel(self, id: str, owner: str) -> JobInfo:
        await self._with_job(id, owner, self.store.cancel)
        return await self.info(id, owner)

    async def delete(self, id: str, owner: str) -> None:
        await self._with_job(id, owner, self.store.delete)

    async def result(self, id: str, owner: str | None) -> File:
        """The translated file, as a download. With no `owner`, the job may be that of any key which is not revoked."""
        job = await self._with_job(id, owner, self._downloadable)
        with _explaining_deletion(id):
            await bring_up_to_date(job)
            return await asyncio.to_thread(self._download, job)

    async def review(self, id: str, owner: str, action: Callable[[Job], T], lane_name: str = "review") -> T:
        """Read or correct a finished job's segments. The first call for a job indexes them, which may take a while."""
        job = await self._with_job(id, owner, lambda job: job)
        with _explaining_deletion(id):
            if not await asyncio.to_thread(job.review.exists):
                await in_thread("indexing", index_segments, job)
            return await in_thread(lane_name, action, job)

    def _downloadable(self, job: Job) -> Job:
        if not self.store.keys.is_active(job.summary.owner):
            raise NotFound("The key that uploaded this file has been revoked. Upload it again with another.")
        job.check_done()
        return job

    def _download(self, job: Job) -> File:
        info = job.info()
        name = converted_name(info.filename, info.output_format)
        file_format = formats.format_of(name)  # unknown if a newer version translated it
        return File(
            job.result,
            file_system=_OpenFile(job.open_result()),
            media_type=file_format.media_type if file_format else "application/octet-stream",
            headers=download_headers(result_name(name, info.target)),
        )

    def _info_with_cause(self, job: Job) -> JobInfo:
        info = job.info()
        info.callback = self.store.outbox.delivery_of(job)
        if info.status == "queued" and not info.error:
            info.error = self._obstacle(job)
        return info

    def _obstacle(self, job: Job) -> str | None:
        """Why a queued job cannot start, unless it only waits for its turn."""
        try:
            Pipeline(self.catalog, job.record.options)
        except Unsupported as error:
            return str(error)
        except TonleError as error:
            return f"Waiting for a model. {error}"
        if self.workers_may_come and not self.store.has_job_worker():
            return _NO_JOB_WORKER
        return None

    async def _with_job(self, id: str, owner: str | None, action: Callable[[Job], T]) -> T:
        """Find a job and act on it in a thread, since both read the disk."""
        with _explaining_deletion(id):
            return await asyncio.to_thread(lambda: action(self.store.get(id, owner)))


@contextmanager
def _explaining_deletion(id: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise NotFound(f"Job {id} has just been deleted.") from None


@dataclass
class _OpenFile:
    """Litestar's file system for a download, whose file is already open and so outlasts its job's deletion."""

    file: BinaryIO

    def open(self, *arguments: Any, **options: Any) -> Any:
        return self.file

    def info(self, *arguments: Any, **options: Any) -> Any:
        status = os.fstat(self.file.fileno())
        return {"type": "file", "size": status.st_size, "mtime": status.st_mtime}
