"""Making one result, without losing what a person has done to an earlier one."""

import asyncio
import os
import shutil
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from tqdm.auto import tqdm

from tonle.client.files.earlier import EarlierResult
from tonle.client.files.message_files import Comparer, MessageFile
from tonle.client.files.planning import PlannedFile
from tonle.client.files.receipts import Receipt
from tonle.client.files.writing import writing
from tonle.client.jobs import Jobs, Upload
from tonle.client.results import FileResult
from tonle.documents.document import Document
from tonle.storage.jobs.records import JobInfo
from tonle.warning_list import codes_for


class Task(NamedTuple):
    """What the user has asked for."""

    options: dict[str, Any]  # of a job
    previous: Path | None = None
    overwrite: bool = False
    shows_progress: bool = False


async def make_result(planned: PlannedFile, task: Task, jobs: Jobs, comparer: Comparer) -> FileResult:
    """Translate or copy a file."""
    file = planned.file
    if planned.output_format:
        task = task._replace(options=task.options | {"output_format": planned.output_format})
    earlier = await _examine(planned, task)
    if earlier and planned.is_copied:
        return await _copy(file, earlier, task)

    name = os.fsencode(file.name).decode(errors="replace")
    previous = task.previous or _previous_for(planned, earlier)
    document = Document(file, name, task.options["target"], previous=previous, encoding=task.options.get("encoding"))
    async with comparer.open(document, _origins_of(previous, earlier)) as message_file:
        upload = Upload(file, name, task.options, message_file.previous if message_file else task.previous)
        if not earlier:
            with writing(planned.destination) as out:
                job = await _translate(upload, out, task, jobs)
            return _translated(planned, job, message_file)

        keeps_earlier = bool(message_file and previous and earlier.is_at(previous))
        if not keeps_earlier and earlier.must_stay(task.overwrite):
            return FileResult(file=file, path=earlier.path, status="kept")
        async with earlier.replacing(keeps_edits=keeps_earlier) as out:
            job = await _translate(upload, out, task, jobs)
        if message_file:
            await message_file.record(earlier.path, earlier.receipt)
        if message_file and keeps_earlier and earlier.lacks_own_translation:
            message_file.warnings.append(
                f"{planned.previous} has changed, but was not used, because {earlier.path} has been edited. "
                "Bring the changes over, or delete the edited file."
            )
        return _translated(planned, job, message_file)


async def _examine(planned: PlannedFile, task: Task) -> EarlierResult | None:
    """What is at the destination. None if that is standard output or a device, which hold nobody's work."""
    destination = planned.destination
    if not destination or (destination.exists() and not destination.is_file()):
        return None
    return await asyncio.to_thread(EarlierResult, destination, planned, task.options)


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
        earlier.record_as_it_is()
    else:
        async with earlier.replacing() as out:
            with file.open("rb") as source:
                await asyncio.to_thread(shutil.copyfileobj, source, out)
    shutil.copymode(file, earlier.path)
    return FileResult(file=file, path=earlier.path, status="copied")


async def _translate(upload: Upload, out: BinaryIO, task: Task, jobs: Jobs) -> JobInfo:
    with tqdm(desc=upload.name, unit=" segments", disable=not task.shows_progress, leave=False) as bar:

        def report(job: JobInfo) -> None:
            bar.total = job.progress.total or None
            reading = f"reading page {job.progress.page} of {job.progress.pages}" if job.progress.page else ""
            bar.set_postfix_str(job.error or reading, refresh=False)
            bar.update(job.progress.done - bar.n)

        return await jobs.translate(upload, out, report)


def _translated(planned: PlannedFile, job: JobInfo, message_file: MessageFile | None) -> FileResult:
    own_warnings = message_file.warnings if message_file else []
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
