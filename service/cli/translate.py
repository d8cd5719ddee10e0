"""`tonle translate`: translating the planned files, with progress and notes."""

import os
import shutil
import signal
import sys
import tempfile
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import BinaryIO

from msgspec.structs import replace
from tqdm import tqdm

from service.cli.files.making import Task, make_result
from service.cli.files.pages import with_anchors
from service.cli.files.planning import STDIN, PlannedFile, is_stream, plan
from service.cli.translators import FileTranslator
from tonle.documents.formats import format_of
from tonle.encoding import decode
from tonle.errors import BadRequest, TonleError
from tonle.options import Options
from tonle.storage.jobs.records import Record
from tonle.tasks import all_of

# A judgement: one file is read or written while the other keeps the model busy.
_FILES_AT_ONCE = 2


async def translate(
    paths: list[Path],
    output: str | None,
    task: Task,
    translator: AbstractAsyncContextManager[FileTranslator],
) -> None:
    """Translate the files and folders in `paths`, or else standard input."""
    interrupt = signal.getsignal(signal.SIGINT)
    if callable(interrupt):
        signal.signal(signal.SIGTERM, interrupt)  # which cancels jobs and removes unfinished files
    with tempfile.TemporaryDirectory(prefix="tonle-") as scratch:
        planned = plan(paths or [STDIN], output, task.record.options.target, task.record.options.source)
        if task.previous and len(planned) != 1:
            raise BadRequest("--previous goes with one file.")
        async with translator as translate_file:
            planned = [each._replace(file=_as_regular_file(each.file, scratch)) for each in planned]
            pages = with_anchors(planned, Path(scratch))
            planned = [each._replace(file=pages.get(each.file, each.file)) for each in planned]
            failures = await _translate_all(translate_file, planned, task)
    if failures:
        raise TonleError(f"{failures} of {len(planned)} files were not translated.")


async def _translate_all(translate_file: FileTranslator, planned: list[PlannedFile], task: Task) -> int:
    """Make the results, and return how many failed. Among several, a failure is printed and the rest go on."""
    several = len(planned) > 1
    remaining = iter(planned)
    failures = 0

    async def work() -> None:
        nonlocal failures
        for each in remaining:
            own_task = task._replace(record=_record_for(each.file, task.record, several))
            try:
                notes = await make_result(each, own_task, translate_file)
            except (TonleError, OSError) as error:
                if not several:
                    raise
                failures += 1
                tqdm.write(f"{each.file}: {error}", sys.stderr)
            else:
                for note in notes:
                    tqdm.write(f"{each.file.name}: {note}", sys.stderr)

    await all_of([work() for _ in range(_FILES_AT_ONCE)])
    return failures


def _record_for(file: Path, record: Record, one_of_several: bool) -> Record:
    """The request for one file. Among mixed files, the options for tables are only for the tables."""
    kind = format_of(file.name)
    if one_of_several and kind and not kind.table:
        record = replace(record, columns=[], beside=False)
    return replace(record, filename=os.fsencode(file.name).decode(errors="replace"))


def read_glossary(path: Path, options: Options) -> dict[str, str]:
    """Read a glossary file's terms, and print its warnings."""
    from tonle.glossary.importing import read_terms

    text = decode(path.read_bytes(), path.name)
    source = None if options.source == "auto" else options.source
    terms = read_terms(text, source, options.target)
    for warning in terms.warnings:
        print(f"{path.name}: {warning}", file=sys.stderr)
    return terms.entries


def _as_regular_file(path: Path, scratch: str) -> Path:
    """The file itself, or a copy of a stream. A job reads its file twice, which a pipe does not allow."""
    if not is_stream(path):
        return path
    name = path.name if format_of(path.name) else "input.txt"
    copy = Path(tempfile.mkdtemp(dir=scratch), name)
    # The event loop's handlers cannot end a read that blocks.
    handlers = {}
    for number in signal.SIGINT, signal.SIGTERM:
        handlers[number] = signal.signal(number, signal.default_int_handler)
    with copy.open("wb") as file, _open_stream(path) as stream:
        shutil.copyfileobj(stream, file)
    for number, handler in handlers.items():
        signal.signal(number, handler)
    return copy


def _open_stream(path: Path) -> BinaryIO:
    """Open a stream unbuffered, or a terminal would need Ctrl-D twice."""
    if path == STDIN:
        return open(0, "rb", buffering=0, closefd=False)
    return open(path, "rb", buffering=0)
