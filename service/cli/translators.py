"""The two ways for the command line to get a file translated. Both run it as a job."""

import asyncio
import logging
import shutil
import tempfile
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from tonle.errors import TonleError, Unavailable
from tonle.settings import DocumentLimits, Hardware
from tonle.storage.jobs.records import JobInfo, Record
from tonle.storage.keys import Keys
from tonle.storage.usage import LocalCounters, Usage
from tonle.tasks import first_of

Report = Callable[[JobInfo], None]
# Takes the file, its previous translation, the request, where to write, and whom to tell of progress.
FileTranslator = Callable[[Path, Path | None, Record, BinaryIO, Report], Awaitable[JobInfo]]
_MOST_ATTEMPTS = 5  # a server's job waits for its model to return, but none will here


@asynccontextmanager
async def here(models: list[str], hardware: Hardware) -> AsyncIterator[FileTranslator]:
    from tonle.pipeline.pipeline import Pipeline
    from tonle.storage.jobs.store import JobStore
    from workers.jobs.runner import JobRunner
    from workers.models.loading import EmbeddedBackend

    logging.getLogger("workers.jobs").setLevel(logging.WARNING)  # its ids mean nothing here
    local = EmbeddedBackend(models, hardware)
    await local.load()

    async def translate(file: Path, previous: Path | None, record: Record, out: BinaryIO, report: Report) -> JobInfo:
        Pipeline(local.catalog, record.options)  # raises if no model has the languages
        links = Path(tempfile.mkdtemp(dir=store.uploads))
        (links / "file").symlink_to(file.resolve())
        if previous:
            (links / "previous").symlink_to(previous.resolve())
        job = store.add(record, links / "file", links / "previous" if previous else None)

        async def watch() -> None:
            while True:
                await asyncio.sleep(0.2)
                report(job.info())

        attempts = Counter[int]()  # by how far the job had come
        while (info := job.info()).status == "queued":
            if info.error:
                raise TonleError(f"The disk of {scratch} is full. Free some space, or set TMPDIR to another.")
            attempts[info.progress.done] += 1
            if attempts[info.progress.done] > _MOST_ATTEMPTS:
                raise Unavailable(f"The model stopped translating {record.filename}. Run the command again.")
            await first_of(runner.attempt(job), watch(), local.run())
        if info.status == "done":
            with job.result.open("rb") as result:
                shutil.copyfileobj(result, out)
        store.delete(job)
        return info

    with tempfile.TemporaryDirectory(prefix="tonle-") as scratch:
        store = JobStore(Path(scratch), DocumentLimits())
        runner = JobRunner(store, local.catalog, Keys(Path(scratch)), Usage(LocalCounters()))
        yield translate


@asynccontextmanager
async def on_server(url: str, key: str | None) -> AsyncIterator[FileTranslator]:
    import httpx

    async def call(method: str, path: str, stream: bool = False, **settings: Any) -> httpx.Response:
        try:
            response = await client.send(client.build_request(method, f"v1/jobs{path}", **settings), stream=stream)
        except httpx.HTTPError as error:
            raise Unavailable(f"Cannot reach {url} ({error or type(error).__name__}). Check --url.") from error
        if not response.is_success:
            detail = f"{url} answered {response.status_code}. Check that it is a Tonle server."
            with suppress(msgspec.DecodeError, KeyError):
                detail = msgspec.json.decode(await response.aread(), type=dict)["detail"]
            raise (Unavailable if response.status_code in (429, 502, 503) else TonleError)(detail)
        return response

    async def translate(file: Path, previous: Path | None, record: Record, out: BinaryIO, report: Report) -> JobInfo:
        fields = {name: value for name, value in msgspec.to_builtins(record.options).items() if value is not None}
        fields |= {
            "columns": record.columns,
            "beside": record.beside,
            "glossary": msgspec.json.encode(record.glossary).decode(),
        }
        with ExitStack() as stack:
            given = {"file": file, "previous": previous}
            files = {
                name: (record.filename, stack.enter_context(path.open("rb"))) for name, path in given.items() if path
            }
            info = msgspec.json.decode((await call("POST", "", data=fields, files=files)).content, type=JobInfo)
        try:
            pause, failures = 0.02, 0
            while info.status in ("queued", "running"):
                await asyncio.sleep(pause := min(pause * 1.3, 0.5))
                try:
                    info, failures = msgspec.json.decode((await call("GET", f"/{info.id}")).content, type=JobInfo), 0
                except Unavailable:
                    if (failures := failures + 1) > 120:  # the job outlasts a restart of its server
                        raise
                report(info)
            if info.status == "done":
                try:
                    async for data in (await call("GET", f"/{info.id}/result", stream=True)).aiter_bytes():
                        out.write(data)
                except httpx.HTTPError as error:
                    raise Unavailable(f"The download broke off. Fetch {url}/v1/jobs/{info.id}/result.") from error
        except asyncio.CancelledError:
            with suppress(TonleError):
                await call("POST", f"/{info.id}/cancel", timeout=2)
            raise
        return info

    headers = {"Authorization": f"Bearer {key}"} if key else {}
    async with httpx.AsyncClient(
        base_url=url if "://" in url else f"http://{url}", headers=headers, timeout=120
    ) as client:
        yield translate
