"""Making one result, without losing what a person has done to an earlier one."""

import asyncio
import shutil
from pathlib import Path
from typing import BinaryIO, NamedTuple

import msgspec
from tqdm import tqdm

from service.cli.files.message_files import open_message_file
from service.cli.files.planning import PlannedFile
from service.cli.files.results import Result
from service.cli.files.writing import writing
from service.cli.translators import FileTranslator
from tonle.documents.document import Document
from tonle.errors import TonleError
from tonle.storage.jobs.records import JobInfo, Record


class Task(NamedTuple):
    """What the user has asked for."""

    record: Record
    previous: Path | None = None
    overwrite: bool = False


async def make_result(planned: PlannedFile, task: Task, translate_file: FileTranslator) -> list[str]:
    """Translate or copy a file, and give what the user should know of it."""
    file = planned.file
    record = task.record
    result = await _examine(planned, record)
    if result and planned.is_copied:
        return await _copy(file, result, task)

    earlier = result.path if result and result.path.exists() else None
    document = Document(
        file, record.filename, record.options.target, previous=task.previous or earlier or planned.previous
    )
    async with open_message_file(document) as message_file:
        previous = message_file.previous if message_file else task.previous
        notes = message_file.notes if message_file else []
        if not result:
            with writing(planned.destination) as out:
                return notes + await _translate(translate_file, file, previous, record, out)

        if message_file and earlier and earlier.samefile(document.previous or earlier):
            notes.insert(0, f"keeping the translations in {earlier}. Delete it to start afresh.")
        elif _edits_stand(result, task):
            return [_kept(result)]
        async with result.replacing() as out:
            notes += await _translate(translate_file, file, previous, record, out)
        if message_file:
            await message_file.record(result.path, result.receipt)
    return [*notes, f"wrote {result.path}"]


async def _examine(planned: PlannedFile, record: Record) -> Result | None:
    """The result's place. None if it is standard output or a device, which hold nobody's work."""
    destination = planned.destination
    if not destination or (destination.exists() and not destination.is_file()):
        return None
    options = b"" if planned.is_copied else msgspec.json.encode(record, order="sorted")
    return await Result.examine(destination, planned.root, planned.file, options)


def _edits_stand(result: Result, task: Task) -> bool:
    """Whether the result has a person's edits, and is up to date. Raises if it has them and is not."""
    if task.overwrite or not result.may_hold_edits:
        return False
    result.check_edits_can_stand()
    return True


def _kept(result: Result) -> str:
    return f"kept {result.path}, which has been edited. Its source has not changed."


async def _copy(file: Path, result: Result, task: Task) -> list[str]:
    if _edits_stand(result, task):
        return [_kept(result)]
    async with result.replacing() as out:
        with file.open("rb") as source:
            await asyncio.to_thread(shutil.copyfileobj, source, out)
    shutil.copymode(file, result.path)
    return []


async def _translate(
    translate_file: FileTranslator, file: Path, previous: Path | None, record: Record, out: BinaryIO
) -> list[str]:
    """Translate a file with a progress bar, and give what the user should know of it."""
    with tqdm(desc=file.name, unit=" segments", disable=None, leave=False) as bar:

        def report(info: JobInfo) -> None:
            bar.total = info.progress.total or None
            bar.set_postfix_str(info.error or "", refresh=False)
            bar.update(info.progress.done - bar.n)

        info = await translate_file(file, previous, record, out, report)
    if info.status != "done":
        raise TonleError(info.error or f"The job was {info.status}.")
    notes = []
    if info.columns:
        notes.append(f"translated the columns {', '.join(info.columns)}")
    notes += info.warnings
    if info.doubtful:
        notes.append(f"doubtful sentences: {info.doubtful} of {info.progress.total}")
    return notes
