"""`tonle translate`: which files, where their translations go, and progress."""

import os
import secrets
import shutil
import signal
import sys
import tempfile
from collections.abc import Iterator
from contextlib import AbstractAsyncContextManager, contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

from msgspec.structs import replace
from tqdm import tqdm

from service.cli.translators import FileTranslator
from tonle.documents.formats import format_of
from tonle.encoding import decode
from tonle.errors import BadRequest, TonleError
from tonle.languages import base_code
from tonle.options import Options
from tonle.storage.jobs.job import result_name
from tonle.storage.jobs.records import JobInfo, Record
from tonle.tasks import all_of

_STDIN = Path("/dev/stdin")
# A judgement: one file is read or written while the other keeps the model busy.
_FILES_AT_ONCE = 2
# Hidden files, and the lock files that Microsoft Office puts beside an open document.
_IGNORED_PREFIXES = (".", "~$")


class PlannedFile(NamedTuple):
    """A file to translate, and where its translation goes."""

    file: Path
    destination: Path | None  # None is standard output


async def translate(
    paths: list[Path],
    output: str | None,
    previous: Path | None,
    record: Record,
    translator: AbstractAsyncContextManager[FileTranslator],
) -> None:
    """Translate the files and folders in `paths`, or else standard input."""
    interrupt = signal.getsignal(signal.SIGINT)
    if callable(interrupt):
        signal.signal(signal.SIGTERM, interrupt)  # which cancels jobs and removes unfinished files
    with tempfile.TemporaryDirectory(prefix="tonle-") as scratch:
        planned = plan(paths or [_STDIN], output, record.options.target)
        if previous and len(planned) != 1:
            raise BadRequest("--previous goes with one file.")
        async with translator as translate_file:
            planned = [PlannedFile(_as_regular_file(file, scratch), destination) for file, destination in planned]
            failures = await _translate_all(translate_file, planned, previous, record)
    if failures:
        raise TonleError(f"{failures} of {len(planned)} files were not translated.")


async def _translate_all(
    translate_file: FileTranslator, planned: list[PlannedFile], previous: Path | None, record: Record
) -> int:
    """Translate the files, and return how many failed. Among several, a failure is printed and the rest go on."""
    several = len(planned) > 1
    remaining = iter(planned)
    failures = 0

    async def work() -> None:
        nonlocal failures
        for file, destination in remaining:
            try:
                await _translate_one(translate_file, file, destination, previous, _record_for(file, record, several))
            except (TonleError, OSError) as error:
                if not several:
                    raise
                failures += 1
                tqdm.write(f"{file}: {error}", sys.stderr)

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


def plan(paths: list[Path], output: str | None, target: str) -> list[PlannedFile]:
    """List the files to translate, each with its destination.

    Without `output`, one text file goes to standard output, other files beside their input, and a folder into one
    beside it.
    """
    planned = []
    several = len(paths) > 1
    for path in paths:
        if path.is_dir():
            folder = path.resolve()
            planned += _plan_folder(folder, _folder_destination(folder, output, target, several))
        else:
            planned.append(PlannedFile(path, _file_destination(path, output, target, several)))
    if not planned:
        raise BadRequest("There is no file of a type that can be translated.")
    _check_destinations(planned)
    return planned


def _file_destination(file: Path, output: str | None, target: str, one_of_several: bool) -> Path | None:
    if output == "-":
        return None
    if output:
        names_a_folder = one_of_several or Path(output).is_dir() or output.endswith(os.sep)
        return Path(output, file.name) if names_a_folder else Path(output)
    is_lone_text = not one_of_several and file.suffix.lower() == ".txt"
    if is_lone_text or _is_stream(file):
        return None
    return file.with_name(result_name(file.name, target))


def _folder_destination(folder: Path, output: str | None, target: str, one_of_several: bool) -> Path:
    if not output or output == "-":
        return Path(f"{folder}.{base_code(target)}")
    return Path(output, folder.name) if one_of_several else Path(output)


def _plan_folder(folder: Path, destination: Path) -> list[PlannedFile]:
    """The files anywhere in a folder that can be translated, each going to the same place in `destination`."""
    planned = []
    results = destination.resolve()
    for file in sorted(folder.rglob("*")):
        relative = file.relative_to(folder)
        is_earlier_result = results != folder and file.is_relative_to(results)
        is_ignored = any(part.startswith(_IGNORED_PREFIXES) for part in relative.parts)
        if not file.is_file() or is_earlier_result or is_ignored:
            continue
        if format_of(file.name):
            planned.append(PlannedFile(file, destination / relative))
        else:
            print(f"Skipped {file}: its type cannot be translated.", file=sys.stderr)
    return planned


def _check_destinations(planned: list[PlannedFile]) -> None:
    """Refuse a plan that would overwrite an input, or write twice to one place."""
    inputs = {_identity(file) for file, _ in planned if file.is_file()}
    outputs = set()
    for _, destination in planned:
        identity = _identity(destination) if destination else "standard output"
        if identity in inputs:
            raise BadRequest(f"{destination} is an input, and is never overwritten. Choose another -o.")
        if identity in outputs:
            raise BadRequest(f"Two translations would go to {destination or identity}. Translate those files apart.")
        outputs.add(identity)


def _identity(path: Path) -> object:
    """A value that is equal for two names of one file."""
    if not path.exists():
        return path.resolve()
    status = path.stat()
    return status.st_dev, status.st_ino


def _is_stream(path: Path) -> bool:
    return path == _STDIN or not (path.is_file() or path.is_dir())


def _as_regular_file(path: Path, scratch: str) -> Path:
    """The file itself, or a copy of a stream. A job reads its file twice, which a pipe does not allow."""
    if not _is_stream(path):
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
    if path == _STDIN:
        return open(0, "rb", buffering=0, closefd=False)
    return open(path, "rb", buffering=0)


async def _translate_one(
    translate_file: FileTranslator, file: Path, destination: Path | None, previous: Path | None, record: Record
) -> None:
    """Translate a file with a progress bar, and then print what the user should know of it."""
    if not previous and _holds_translated_messages(file, destination):
        previous = destination  # people may have written or corrected it
        tqdm.write(f"{file.name}: keeping the translations in {destination}. Delete it to start afresh.", sys.stderr)
    with tqdm(desc=file.name, unit=" segments", disable=None, leave=False) as bar, _writing(destination) as out:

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
    if destination:
        notes.append(f"wrote {destination}")
    for note in notes:
        tqdm.write(f"{file.name}: {note}", sys.stderr)


def _holds_translated_messages(file: Path, destination: Path | None) -> bool:
    """Whether `file` is a message file, and its destination already has something in it."""
    kind = format_of(file.name)
    if not (kind and kind.messages and destination):
        return False
    return destination.is_file() and destination.stat().st_size > 0


@contextmanager
def _writing(destination: Path | None) -> Iterator[BinaryIO]:
    """Open standard output, a device or a file for a translation."""
    if not destination:
        yield sys.stdout.buffer
    elif destination.exists() and not destination.is_file():
        with destination.open("wb") as device:
            yield device
    else:
        with _replacing(destination) as file:
            yield file


@contextmanager
def _replacing(destination: Path) -> Iterator[BinaryIO]:
    """Open a temporary file that takes the destination's place only once it is whole."""
    real = destination.resolve()  # a link stays a link
    partial = real.with_name(f".tonle-{secrets.token_hex(8)}")
    try:
        real.parent.mkdir(parents=True, exist_ok=True)
        partial.touch(exist_ok=False)
    except OSError as error:
        raise TonleError(f"Cannot write {destination} ({error.strerror}). Choose another place with -o.") from None
    try:
        with partial.open("wb") as file:
            if real.exists():
                shutil.copymode(real, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(real)
    finally:
        partial.unlink(missing_ok=True)
