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


class Item(NamedTuple):
    file: Path
    destination: Path | None  # None is standard output


async def translate(
    paths: list[Path],
    output: str | None,
    previous: Path | None,
    record: Record,
    translator: AbstractAsyncContextManager[FileTranslator],
) -> None:
    failures = []
    if callable(interrupt := signal.getsignal(signal.SIGINT)):
        signal.signal(signal.SIGTERM, interrupt)  # which cancels jobs and removes unfinished files
    with tempfile.TemporaryDirectory(prefix="tonle-") as scratch:
        items = plan(paths or [_STDIN], output, record.options.target)
        if previous and len(items) != 1:
            raise BadRequest("--previous goes with one file.")
        async with translator as translate_file:
            items = [Item(_stored(file, scratch) if _is_stream(file) else file, to) for file, to in items]

            async def work(remaining: Iterator[Item]) -> None:
                for file, destination in remaining:
                    kind = format_of(file.name)
                    # In a folder of mixed files, the options for tables are for its tables.
                    own = (
                        replace(record, columns=[], beside=False)
                        if len(items) > 1 and kind and not kind.table
                        else record
                    )
                    name = os.fsencode(file.name).decode(errors="replace")
                    try:
                        await _one(translate_file, file, destination, previous, replace(own, filename=name))
                    except (TonleError, OSError) as error:
                        if len(items) == 1:
                            raise
                        failures.append(file)
                        tqdm.write(f"{file}: {error}", sys.stderr)

            remaining = iter(items)
            await all_of([work(remaining) for _ in range(2)])
    if failures:
        raise TonleError(f"{len(failures)} of {len(items)} files were not translated.")


def read_glossary(path: Path, options: Options) -> dict[str, str]:
    from tonle.glossary.importing import read_terms

    terms = read_terms(
        decode(path.read_bytes(), path.name), None if options.source == "auto" else options.source, options.target
    )
    for warning in terms.warnings:
        print(f"{path.name}: {warning}", file=sys.stderr)
    return terms.entries


def plan(paths: list[Path], output: str | None, target: str) -> list[Item]:
    """One text file goes to standard output, other files beside their input, and a folder into one beside it."""
    items = []
    out = Path(output) if output and output != "-" else None
    into_folder = out and (len(paths) > 1 or paths[0].is_dir() or out.is_dir() or str(output).endswith(os.sep))
    for path in paths:
        if not path.is_dir():
            if out:
                items.append(Item(path, out / path.name if into_folder else out))
            elif output == "-" or _is_stream(path) or (len(paths) == 1 and path.suffix.lower() == ".txt"):
                items.append(Item(path, None))
            else:
                items.append(Item(path, path.with_name(result_name(path.name, target))))
            continue
        path = path.resolve()
        folder = (out / path.name if len(paths) > 1 else out) if out else Path(f"{path}.{base_code(target)}")
        for file in sorted(path.rglob("*")):
            inside = file.relative_to(path)
            earlier_result = folder.resolve() != path and file.is_relative_to(folder.resolve())
            if not file.is_file() or earlier_result or any(part.startswith((".", "~$")) for part in inside.parts):
                continue
            if format_of(file.name):
                items.append(Item(file, folder / inside))
            else:
                print(f"Skipped {file}: its type cannot be translated.", file=sys.stderr)
    if not items:
        raise BadRequest("There is no file of a type that can be translated.")
    inputs, outputs = {_identity(item.file) for item in items if item.file.is_file()}, set()
    for _, destination in items:
        identity = _identity(destination) if destination else "standard output"
        if identity in inputs:
            raise BadRequest(f"{destination} is an input, and is never overwritten. Choose another -o.")
        if identity in outputs:
            raise BadRequest(f"Two translations would go to {destination or identity}. Translate those files apart.")
        outputs.add(identity)
    return items


def _identity(path: Path) -> object:
    """Equal for two names of one file."""
    return (path.stat().st_dev, path.stat().st_ino) if path.exists() else path.resolve()


def _is_stream(path: Path) -> bool:
    return path == _STDIN or not (path.is_file() or path.is_dir())


def _stored(stream: Path, scratch: str) -> Path:
    """A job reads its file twice, which a pipe does not allow. It is text unless its name says otherwise."""
    path = Path(tempfile.mkdtemp(dir=scratch), stream.name if format_of(stream.name) else "input.txt")
    # The event loop's handlers cannot end a read that blocks.
    stops = {number: signal.signal(number, signal.default_int_handler) for number in (signal.SIGINT, signal.SIGTERM)}
    # Unbuffered, or a terminal would need Ctrl-D twice.
    with path.open("wb") as file, open(0 if stream == _STDIN else stream, "rb", 0, closefd=stream != _STDIN) as source:
        shutil.copyfileobj(source, file)
    for number, handler in stops.items():
        signal.signal(number, handler)
    return path


async def _one(
    translate_file: FileTranslator, file: Path, destination: Path | None, previous: Path | None, record: Record
) -> None:
    kind = format_of(file.name)
    if kind and kind.messages and not previous and destination and destination.is_file() and destination.stat().st_size:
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
    notes = [f"translated the columns {', '.join(info.columns)}"] if info.columns else []
    for note in [*notes, *info.warnings, *([f"wrote {destination}"] if destination else [])]:
        tqdm.write(f"{file.name}: {note}", sys.stderr)


@contextmanager
def _writing(destination: Path | None) -> Iterator[BinaryIO]:
    """A file is replaced only by a whole one."""
    if not destination:
        yield sys.stdout.buffer
    elif destination.exists() and not destination.is_file():
        with destination.open("wb") as device:
            yield device
    else:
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
