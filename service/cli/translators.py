"""The two ways for the command line to get a file translated. Both run it as a job."""

import asyncio
import logging
import shutil
import tempfile
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import msgspec

from tonle.errors import Busy, TonleError, Unavailable
from tonle.settings import DocumentLimits, Hardware
from tonle.storage.jobs.records import JobInfo, Record
from tonle.storage.jobs.waiting import wait_for_job
from tonle.tasks import first_of

# Each way imports its libraries when it is chosen, so that the other starts without them.
if TYPE_CHECKING:
    import httpx

    from tonle.storage.jobs.job import Job

log = logging.getLogger(__name__)
ReportProgress = Callable[[JobInfo], None]
# Takes the file, its previous translation, the request, where to write, and whom to tell of progress.
FileTranslator = Callable[[Path, Path | None, Record, BinaryIO, ReportProgress], Awaitable[JobInfo]]

# The numbers below are judgements.
_MOST_ATTEMPTS = 5  # without progress. A server's job waits for its model to return, but none will here
_REPORT_SECONDS = 0.2
_POLL_BACKOFF = 1.3
_LONGEST_POLL_PAUSE = 0.5  # seconds
_MOST_FAILED_POLLS = 120  # in a row, which is about a minute: a job outlasts a restart of its server
_REQUEST_TIMEOUT = 120  # seconds
_CANCEL_TIMEOUT = 2  # seconds for which Ctrl-C may be held up

_TOO_MANY_REQUESTS = 429
_TEMPORARY_STATUSES = (502, 503)


@asynccontextmanager
async def here(models: list[str], hardware: Hardware) -> AsyncIterator[FileTranslator]:
    """Load the models, and translate files in this process."""
    from service.processes.wiring import embedded
    from tonle.pipeline.pipeline import Pipeline
    from tonle.storage.keys import ANYONE

    logging.getLogger("workers.jobs").setLevel(logging.WARNING)  # its ids mean nothing here

    async def translate(
        file: Path, previous: Path | None, record: Record, out: BinaryIO, report: ReportProgress
    ) -> JobInfo:
        Pipeline(backend.catalog, record.options)  # raises if no model has the languages
        links = Path(tempfile.mkdtemp(dir=store.uploads))
        # The store takes its files over, so it is given links to them.
        file_link = _link(links / "file", file)
        previous_link = _link(links / "previous", previous) if previous else None
        job = store.add(msgspec.structs.replace(record, owner=ANYONE.id), file_link, previous_link)
        attempts = Counter[int]()  # by how far the job had come
        while (info := job.info()).status == "queued":
            if info.error:
                raise TonleError(f"The disk of {scratch} is full. Free some space, or set TMPDIR to another.")
            attempts[info.progress.done] += 1
            if attempts[info.progress.done] > _MOST_ATTEMPTS:
                raise Unavailable(f"The model stopped translating {record.filename}. Run the command again.")
            await first_of(runner.attempt(job), _keep_reporting(job, report), backend.run())
        if info.status == "done":
            with job.result.open("rb") as result:
                shutil.copyfileobj(result, out)
        store.delete(job)
        return info

    with tempfile.TemporaryDirectory(prefix="tonle-") as scratch:
        wiring = embedded(Path(scratch), DocumentLimits(), models, hardware)
        store = wiring.store
        backend = wiring.backend
        runner = wiring.job_runner()
        await backend.load()
        chores = [asyncio.ensure_future(chore()) for chore in wiring.chores]
        try:
            yield translate
        finally:
            for chore in chores:
                chore.cancel()
            await asyncio.gather(*chores, return_exceptions=True)


def _link(link: Path, target: Path) -> Path:
    link.symlink_to(target.resolve())
    return link


async def _keep_reporting(job: "Job", report: ReportProgress) -> None:
    while True:
        await asyncio.sleep(_REPORT_SECONDS)
        report(job.info())


@asynccontextmanager
async def on_server(url: str, key: str | None) -> AsyncIterator[FileTranslator]:
    """Translate files on the Tonle server at `url`."""
    import httpx

    base_url = url if "://" in url else f"http://{url}"
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    async with httpx.AsyncClient(base_url=base_url, headers=headers, timeout=_REQUEST_TIMEOUT) as client:
        yield _JobClient(client, url).translate


class _JobClient:
    """A client of a server's /v1/jobs."""

    def __init__(self, client: "httpx.AsyncClient", url: str) -> None:
        self._client = client
        self._url = url

    async def translate(
        self, file: Path, previous: Path | None, record: Record, out: BinaryIO, report: ReportProgress
    ) -> JobInfo:
        """Upload a file, wait for its job, and write the result. If this is cancelled, so is the job."""
        job = await self._in_turn(lambda: self._upload(file, previous, record), record.filename)
        try:
            job = await self._wait(job, report)
            if job.status == "done":
                await self._download(job.id, out)
        except asyncio.CancelledError:
            with suppress(TonleError):
                await self._call("POST", f"/{job.id}/cancel", timeout=_CANCEL_TIMEOUT)
            raise
        return job

    async def _in_turn(self, upload: Callable[[], Awaitable[JobInfo]], name: str) -> JobInfo:
        """Upload, waiting for as long as the key is over its rate, or has too many unfinished jobs."""
        while True:
            try:
                return await upload()
            except Busy as error:
                log.warning("%s: trying again in %d s. %s", name, error.retry_after, error)
                await asyncio.sleep(error.retry_after)

    async def _upload(self, file: Path, previous: Path | None, record: Record) -> JobInfo:
        fields = {name: value for name, value in msgspec.to_builtins(record.options).items() if value is not None}
        fields |= {
            "columns": record.columns,
            "beside": record.beside,
            "glossary": msgspec.json.encode(record.glossary).decode(),
        }
        if record.encoding:
            fields["encoding"] = record.encoding
        with ExitStack() as stack:
            files = {"file": (record.filename, stack.enter_context(file.open("rb")))}
            if previous:
                files["previous"] = (record.filename, stack.enter_context(previous.open("rb")))
            response = await self._call("POST", "", data=fields, files=files)
        return msgspec.json.decode(response.content, type=JobInfo)

    async def _wait(self, job: JobInfo, report: ReportProgress) -> JobInfo:
        failed_polls = 0

        async def refresh(latest: JobInfo) -> JobInfo:
            nonlocal failed_polls
            try:
                response = await self._call("GET", f"/{latest.id}")
            except (Busy, Unavailable):
                failed_polls += 1
                if failed_polls > _MOST_FAILED_POLLS:
                    raise
            else:
                failed_polls = 0
                latest = msgspec.json.decode(response.content, type=JobInfo)
            report(latest)
            return latest

        return await wait_for_job(job, refresh, backoff=_POLL_BACKOFF, longest_pause=_LONGEST_POLL_PAUSE)

    async def _download(self, id: str, out: BinaryIO) -> None:
        import httpx

        try:
            response = await self._call("GET", f"/{id}/result", stream=True)
            async for data in response.aiter_bytes():
                out.write(data)
        except httpx.HTTPError as error:
            raise Unavailable(f"The download broke off. Fetch {self._url}/v1/jobs/{id}/result.") from error

    async def _call(self, method: str, path: str, stream: bool = False, **settings: Any) -> "httpx.Response":
        """Send a request. A failure that may pass raises Busy or Unavailable, and any other a plain TonleError."""
        import httpx

        try:
            request = self._client.build_request(method, f"v1/jobs{path}", **settings)
            response = await self._client.send(request, stream=stream)
        except httpx.HTTPError as error:
            raise Unavailable(f"Cannot reach {self._url} ({error or type(error).__name__}). Check --url.") from error
        if response.is_success:
            return response
        try:
            detail = msgspec.json.decode(await response.aread(), type=dict)["detail"]
        except (msgspec.DecodeError, KeyError):
            detail = f"{self._url} answered {response.status_code}. Check that it is a Tonle server."
        if response.status_code == _TOO_MANY_REQUESTS:
            seconds = response.headers.get("Retry-After", "")
            raise Busy(detail, max(int(seconds), 1) if seconds.isdecimal() else 1)
        if response.status_code in _TEMPORARY_STATUSES:
            raise Unavailable(detail)
        raise TonleError(detail)
