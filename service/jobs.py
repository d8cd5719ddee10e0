"""What every job route goes through."""

import asyncio
import hashlib
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TypeVar

import msgspec
from litestar.response import File

from tonle.documents.formats import format_of
from tonle.errors import Conflict, NotFound, TonleError, Unavailable
from tonle.jobs.job import Job, result_name
from tonle.jobs.queues import JobQueue, LocalQueue
from tonle.jobs.records import JobInfo, Record
from tonle.jobs.store import JobStore
from tonle.pipeline.pipeline import Pipeline
from tonle.seam import Catalog

T = TypeVar("T")
_RECENT = 600  # seconds after its end for which a job still answers a repeated upload


@dataclass
class Jobs:
    store: JobStore
    queue: JobQueue
    catalog: Catalog

    async def submit(self, record: Record, file: Path, previous: Path | None = None, key: str | None = None) -> JobInfo:
        try:
            Pipeline(self.catalog, record.options)
        except Unavailable:
            # Workers come and go, and a job can wait for them. A model that failed to load here will not come.
            if isinstance(self.queue, LocalQueue) and self.catalog.started:
                raise
        record.routes = self.catalog.routes
        job = await asyncio.to_thread(self.store.add, record, file, previous, key)
        info = await self.info(job.id, record.owner)
        await self.queue.put([job.id])
        return info

    async def submit_once(self, record: Record, file: Path) -> JobInfo:
        """For clients that repeat an upload and send no idempotency key. The file and the options are the key."""
        started, digest = time.time(), await asyncio.to_thread(_digest, record, file)

        async def submit(after: str) -> JobInfo:
            (link := file.with_suffix(".link")).hardlink_to(file)  # the store takes over the file that it is given
            return await self.submit(record, link, key=f"{digest} {after}")

        first = info = await submit("")
        while info.created_at.timestamp() < started and self._is_spent(info):
            info = await submit(await self._with_job(first.id, record.owner, partial(_last_spent, info.id)))
        return info

    def _is_spent(self, info: JobInfo) -> bool:
        if info.status == "done" and info.expires_at:
            return info.expires_at.timestamp() - self.store.limits.keep_days * 86400 + _RECENT < time.time()
        return info.status in ("failed", "cancelled")

    async def info(self, id: str, owner: str | None) -> JobInfo:
        return await self._with_job(id, owner, self._explained)

    async def newest(self, owner: str, before: str | None, limit: int) -> list[JobInfo]:
        def read() -> Iterator[JobInfo]:
            for job in self.store.newest(owner, before):
                with suppress(FileNotFoundError):
                    yield self._explained(job)

        return await asyncio.to_thread(lambda: list(islice(read(), limit)))

    async def cancel(self, id: str, owner: str) -> JobInfo:
        await self._with_job(id, owner, Job.cancel)
        return await self.info(id, owner)

    async def delete(self, id: str, owner: str) -> None:
        await self._with_job(id, owner, self.store.delete)

    async def result(self, id: str, owner: str | None) -> File:
        info, path = await self._with_job(id, owner, lambda job: (job.info(), job.result))
        if info.status != "done":
            advice = "Wait until it is done." if info.status in ("queued", "running") else "It has no result."
            raise Conflict(f"Job {id} is {info.status}. {info.error or advice}")
        found = format_of(info.filename)
        assert found
        headers = {"X-Content-Type-Options": "nosniff", "Content-Security-Policy": "sandbox"}
        return File(
            path, filename=result_name(info.filename, info.target), media_type=found.media_type, headers=headers
        )

    def _explained(self, job: Job) -> JobInfo:
        info = job.info()
        if info.status == "queued" and not info.error:
            try:
                Pipeline(self.catalog, job.record.options)
            except TonleError as error:
                info.error = f"Waiting for a model. {error}"
        return info

    async def _with_job(self, id: str, owner: str | None, action: Callable[[Job], T]) -> T:
        try:
            return await asyncio.to_thread(lambda: action(self.store.get(id, owner)))
        except FileNotFoundError:
            raise NotFound(f"Job {id} has just been deleted.") from None


def _digest(record: Record, file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, lambda: hashlib.sha256(msgspec.json.encode(record))).hexdigest()


def _last_spent(spent: str, first: Job) -> str:
    """Each job's key names the job that it replaces. The first keeps the list, so that no upload walks the chain."""
    (first.folder / f"spent-{spent}").touch()
    return max(path.name for path in first.folder.glob("spent-*"))
