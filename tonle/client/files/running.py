"""Making all of a plan's results."""

import logging
import tempfile
from collections.abc import Callable
from contextlib import aclosing
from pathlib import Path

from tonle.client.files.making import Task, make_result
from tonle.client.files.message_files import Comparer
from tonle.client.files.planning import PlannedFile
from tonle.client.jobs import Jobs
from tonle.client.results import FileResult
from tonle.documents.formats import MARKDOWN, format_of
from tonle.documents.sandbox.comparison import AnchorRequest
from tonle.documents.sandbox.parent import Crash, open_sandbox
from tonle.errors import TonleError
from tonle.tasks import all_of

log = logging.getLogger(__name__)

# A judgement: one file is read or written while the other keeps the model busy.
_FILES_AT_ONCE = 2
_TABLE_OPTIONS = ("columns", "beside", "optional_columns", "confidence")


async def make_results(
    planned: list[PlannedFile], task: Task, jobs: Jobs, on_result: Callable[[FileResult], None]
) -> list[FileResult]:
    """Make the results, and give them in the plan's order. One that fails stops no other."""
    remaining = iter(enumerate(planned))
    results: dict[int, FileResult] = {}

    async def make(each: PlannedFile, comparer: Comparer) -> FileResult:
        with_ids = each._replace(file=pages.get(each.file, each.file))
        make_one = make_result if len(planned) == 1 else _make_among_others
        try:
            result = await make_one(with_ids, task, jobs, comparer)
        except (TonleError, OSError) as error:
            return FileResult(file=each.file, path=each.destination, status="failed", error=error)
        result.file = each.file
        return result

    async def work() -> None:
        async with aclosing(Comparer()) as comparer:
            for number, each in remaining:
                results[number] = await make(each, comparer)
                on_result(results[number])

    with tempfile.TemporaryDirectory(prefix="tonle-") as scratch:
        pages = await _pages_with_anchors(planned, Path(scratch))
        await all_of([work() for _ in range(_FILES_AT_ONCE)])
    return [results[number] for number in range(len(planned))]


async def _pages_with_anchors(planned: list[PlannedFile], scratch: Path) -> dict[Path, Path]:
    """For each page that needs ids, a copy of the same name in `scratch` that has them, to translate in its place."""
    pages = [each for each in planned if each.file.suffix.lower() in MARKDOWN]
    translated = [each.file for each in pages if not each.is_copied]
    if not translated:
        return {}
    copies = {page: scratch / str(number) / page.name for number, page in enumerate(translated)}
    try:
        async with open_sandbox("pages") as sandbox:
            await sandbox.anchor(AnchorRequest(list(copies.items()), [each.file for each in pages if each.is_copied]))
    except (Crash, TonleError) as error:
        log.warning("Check the links between pages, whose headings may not have kept their ids: %s", error)
        return {}
    return {page: copy for page, copy in copies.items() if copy.exists()}


async def _make_among_others(planned: PlannedFile, task: Task, jobs: Jobs, comparer: Comparer) -> FileResult:
    """Among mixed files, the options for tables are only for tables, and for workbooks that have those columns."""
    kind = format_of(planned.file.name)
    options = task.options
    if not kind or not kind.table:
        options = {name: value for name, value in options.items() if name not in _TABLE_OPTIONS}
    elif kind.archive and options.get("columns"):
        options = options | {"optional_columns": True}
    return await make_result(planned, task._replace(options=options), jobs, comparer)
