"""`tonle translate`: standard input, and what the user is told. The work is the Python API's."""

import shutil
import signal
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from tqdm import tqdm

from tonle.client.datasets.planning import plan_in_stores
from tonle.client.datasets.stores import open_stores
from tonle.client.files.planning import STDIN, is_stream, name_of_stream
from tonle.client.results import FileResult
from tonle.client.translator import AsyncTranslator
from tonle.errors import TonleError


async def translate(
    paths: list[str], output: str | None, options: dict[str, Any], new_translator: Callable[[], AsyncTranslator]
) -> None:
    """Translate the files and folders in `paths`, or else standard input."""
    interrupt = signal.getsignal(signal.SIGINT)
    if callable(interrupt):
        signal.signal(signal.SIGTERM, interrupt)  # which stops jobs and removes unfinished files
    with open_stores() as stores:
        inputs = [await stores.add_source(path) for path in paths] or [STDIN]
        planned = await plan_in_stores(stores, inputs, output, options["target"], options["source"], prints_text=True)
        is_alone = len(planned) == 1 and not stores.unusable
        async with new_translator() as translator:
            planned = [each._replace(file=_as_regular_file(each.file, stores.scratch)) for each in planned]
            if options["glossary"]:
                options["glossary"] = _as_regular_file(options["glossary"], stores.scratch)
            report = partial(_report, is_alone=is_alone)
            results = await translator.translate_planned(
                planned, stores=stores, progress=sys.stderr.isatty(), on_result=report, **options
            )
    if not is_alone:
        print(results.summary, file=sys.stderr)
    if results.failed:
        attempted = sum(result.status != "copied" for result in results)
        raise TonleError(f"{len(results.failed)} of {attempted} files were not translated.")


def _report(result: FileResult, is_alone: bool) -> None:
    if result.error and is_alone:
        raise result.error
    if result.error:
        tqdm.write(f"{result.file}: {result.error}", sys.stderr)
    if result.status == "unchanged" and not is_alone:
        return  # the summary counts these, which may be thousands
    for note in _notes(result):
        tqdm.write(f"{Path(result.file).name}: {note}", sys.stderr)


def _notes(result: FileResult) -> Iterator[str]:
    if result.status == "kept" and not result.warnings:
        yield f"kept {result.path}, which has been edited. Its source has not changed."
    if result.status == "unchanged":
        yield f"{result.path} is up to date. Delete it to translate it again."
    if result.previous and result.previous == result.path:
        yield f"keeping the translations in {result.path}. Delete it to start afresh."
    if result.retranslated:
        yield f"strings translated again, as their source has changed: {result.retranslated}"
    if result.columns:
        yield f"translated the columns {', '.join(result.columns)}"
    yield from result.warnings
    if result.doubtful:
        yield f"doubtful sentences: {result.doubtful} of {result.sentences}"
    if result.status == "translated" and result.path:
        yield f"wrote {result.path}"


def _as_regular_file(path: Path, scratch: Path) -> Path:
    """The file itself, or a copy of a stream. A job reads its file twice, which a pipe does not allow."""
    if not is_stream(path):
        return path
    copy = Path(tempfile.mkdtemp(dir=scratch), name_of_stream(path))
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
