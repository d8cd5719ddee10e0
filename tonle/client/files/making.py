"""Making one result, without losing what a person has done to an earlier one."""

import asyncio
import hashlib
import os
import shutil
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any, BinaryIO

from tqdm.auto import tqdm

from tonle.client.connection import as_json
from tonle.client.datasets.agreement import Agreed
from tonle.client.datasets.layouts import is_shard
from tonle.client.datasets.stores import Stores
from tonle.client.files.earlier import EarlierResult, examine
from tonle.client.files.message_files import Comparer, MessageFile
from tonle.client.files.planning import PlannedFile
from tonle.client.files.receipts import Receipt, Translated
from tonle.client.files.task import Task
from tonle.client.files.writing import writing
from tonle.client.jobs import Jobs, Upload
from tonle.client.results import FileResult
from tonle.documents.document import Document
from tonle.storage.jobs.records import JobInfo
from tonle.warning_list import codes_for

Agree = Callable[[], Awaitable[Agreed]]


class Maker:
    """Makes one result after another."""

    def __init__(self, jobs: Jobs, stores: Stores, comparer: Comparer) -> None:
        self._jobs = jobs
        self._stores = stores
        self._comparer = comparer

    async def make(self, planned: PlannedFile, task: Task, agree: Agree | None = None) -> FileResult:
        """Translate or copy a file. A shard has `agree`, which says what its dataset's other shards get."""
        if planned.output_format:
            task = task._replace(options=task.options | {"output_format": planned.output_format})
        async with AsyncExitStack() as held:
            for path in (planned.file, planned.previous):
                await held.enter_async_context(self._stores.holding(path))
            earlier = await held.enter_async_context(examine(planned, task, self._stores))
            if earlier and planned.is_copied:
                return await _copy(planned.file, earlier, task)

            previous = task.previous or _previous_for(planned, earlier)
            encoding = task.options.get("encoding")
            name = planned.name
            document = Document(planned.file, name, task.options["target"], previous=previous, encoding=encoding)
            message_file = await held.enter_async_context(self._comparer.open(document, _origins_of(previous, earlier)))
            upload = Upload(planned.file, name, task.options, message_file.previous if message_file else task.previous)
            if not earlier:
                agreed = await agree() if agree else Agreed()
                with writing(planned.destination) as out:
                    job = await self._translate(upload._replace(options=task.options | agreed.options), out, task)
                return _translated(planned, job, agreed, message_file)
            if message_file:
                keeps_earlier = bool(previous and earlier.is_at(previous))
                return await self._complete(planned, task, upload, earlier, message_file, keeps_earlier)
            return await self._replace(planned, task, upload, earlier, agree)

    async def _replace(
        self, planned: PlannedFile, task: Task, upload: Upload, earlier: EarlierResult, agree: Agree | None
    ) -> FileResult:
        """Translate a document or a table. For a shard, or in a folder, an earlier run's work is not repeated."""
        if earlier.must_stay(task.overwrite):
            return FileResult(file=planned.file, path=earlier.path, status="kept")
        resumes = bool(planned.root or is_shard(planned)) and not task.previous
        if resumes and (translated := earlier.up_to_date_translation()):
            await earlier.record_versions()
            return unchanged(planned, translated)

        agreed = await agree() if agree else Agreed()
        upload = upload._replace(options=task.options | agreed.options)
        if resumes:
            is_of_dataset = is_shard(planned) and bool(planned.root or agree)
            upload = upload._replace(key=self._key(earlier, task, agreed.options), is_of_dataset=is_of_dataset)
        async with self._jobs.resuming(upload), earlier.replacing() as out:
            job = await self._translate(upload, out, task)
            result = _translated(planned, job, agreed, None)
            if resumes:
                earlier.translated = _summary(result, task, agreed)
        return result

    async def _complete(
        self,
        planned: PlannedFile,
        task: Task,
        upload: Upload,
        earlier: EarlierResult,
        message_file: MessageFile,
        keeps_earlier: bool,
    ) -> FileResult:
        """Translate what a message file's previous translation lacks."""
        if not keeps_earlier and earlier.must_stay(task.overwrite):
            return FileResult(file=planned.file, path=earlier.path, status="kept")
        async with earlier.replacing(keeps_edits=keeps_earlier) as out:
            job = await self._translate(upload, out, task)
        await message_file.record(earlier.path, earlier.receipt)
        if earlier.receipt.origins.exists():
            await self._stores.upload(earlier.receipt.origins)
        if keeps_earlier and earlier.lacks_own_translation:
            message_file.warnings.append(
                f"{planned.previous} has changed, but was not used, because {earlier.path} has been edited. "
                "Bring the changes over, or delete the edited file."
            )
        return _translated(planned, job, Agreed(), message_file)

    def _key(self, earlier: EarlierResult, task: Task, agreed_options: dict[str, Any]) -> str:
        """The same in every run that would make the same result in the same place, until one of them has made it."""
        place = os.fsencode(self._stores.name_of(earlier.path.absolute()))
        work = [earlier.request, task.fingerprints(None), agreed_options, earlier.receipt.read()]
        return hashlib.sha256(as_json(work, order="sorted") + place).hexdigest()

    async def _translate(self, upload: Upload, out: BinaryIO, task: Task) -> JobInfo:
        with tqdm(desc=upload.name, unit=" segments", disable=not task.shows_progress, leave=False) as bar:

            def report(job: JobInfo) -> None:
                bar.total = job.progress.total or None
                reading = f"reading page {job.progress.page} of {job.progress.pages}" if job.progress.page else ""
                bar.set_postfix_str(job.error or reading, refresh=False)
                bar.update(job.progress.done - bar.n)

            return await self._jobs.translate(upload, out, report)


def _previous_for(planned: PlannedFile, earlier: EarlierResult | None) -> Path | None:
    """The translation to keep, should the file hold messages. News in an app's own beats an unedited result."""
    if not earlier or earlier.is_empty or earlier.other_language:
        return planned.previous
    if earlier.lacks_own_translation and not earlier.may_hold_edits:
        return planned.previous
    return earlier.path


def _origins_of(previous: Path | None, earlier: EarlierResult | None) -> Path | None:
    """The record of a previous translation. One that has none may be a result that was copied into its app."""
    if not previous:
        return None
    records = [Receipt(previous).origins]
    if earlier and not earlier.other_language:
        records.append(earlier.receipt.origins)
    return next((record for record in records if record.exists()), None)


async def _copy(file: Path, earlier: EarlierResult, task: Task) -> FileResult:
    if earlier.other_language:  # an app's file, which a run for that language has completed
        warning = f"{earlier.path} was kept, as an earlier run has translated it into {earlier.other_language}."
        return FileResult(file=file, path=earlier.path, status="kept", warnings=[warning], warning_codes=["check_file"])
    if earlier.must_stay(task.overwrite):
        return FileResult(file=file, path=earlier.path, status="kept")
    if earlier.is_same_as_source:
        await earlier.record_as_it_is()
    else:
        async with earlier.replacing() as out:
            with file.open("rb") as source:
                await asyncio.to_thread(shutil.copyfileobj, source, out)
    shutil.copymode(file, earlier.path)
    return FileResult(file=file, path=earlier.path, status="copied")


def _translated(planned: PlannedFile, job: JobInfo, agreed: Agreed, message_file: MessageFile | None) -> FileResult:
    own_warnings = [*agreed.warnings, *(message_file.warnings if message_file else [])]
    return FileResult(
        file=planned.file,
        path=planned.destination,
        status="translated",
        source=job.source,
        sentences=job.progress.total,
        doubtful=job.doubtful or 0,
        columns=job.columns,
        ocr_pages=job.ocr_pages,
        warnings=own_warnings + job.warnings,
        warning_codes=["check_file"] * len(own_warnings) + codes_for(job.warnings, job.warning_codes),
        previous=message_file.kept if message_file else None,
        retranslated=message_file.outdated if message_file else 0,
    )


def _summary(result: FileResult, task: Task, agreed: Agreed) -> Translated:
    return Translated(
        models=task.fingerprints(result.source),
        source=result.source,
        sentences=result.sentences,
        doubtful=result.doubtful,
        columns=result.columns,
        warning_codes=list(dict.fromkeys(result.warning_codes)),
        choices=agreed.choices,
    )


def unchanged(planned: PlannedFile, translated: Translated) -> FileResult:
    """The result of an earlier run. Its warnings may have quoted text, so only their codes were kept."""
    return FileResult(
        file=planned.file,
        path=planned.destination,
        status="unchanged",
        source=translated.source,
        sentences=translated.sentences,
        doubtful=translated.doubtful,
        columns=translated.columns,
        warnings=[f"The run that translated it warned of {code}." for code in translated.warning_codes],
        warning_codes=translated.warning_codes,
    )
