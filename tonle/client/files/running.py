"""Making all of a plan's results."""

import asyncio
import tempfile
from collections.abc import Callable
from pathlib import Path

from tonle.client.files.making import Task, make_result
from tonle.client.files.planning import PlannedFile
from tonle.client.files.projects import MARKDOWN
from tonle.client.jobs import Jobs
from tonle.client.results import FileResult
from tonle.documents.formats import format_of
from tonle.errors import TonleError
from tonle.tasks import all_of

# A judgement: one file is read or written while the other keeps the model busy.
_FILES_AT_ONCE = 2
_TABLE_OPTIONS = ("columns", "beside")


async def make_results(
    planned: list[PlannedFile], task: Task, jobs: Jobs, on_result: Callable[[FileResult], None]
) -> list[FileResult]:
    """Make the results, and give them in the plan's order. One that fails stops no other."""
    remaining = iter(enumerate(planned))
    results: dict[int, FileResult] = {}

    async def work() -> None:
        for number, each in remaining:
            own_task = task if len(planned) == 1 else _among_others(each.file, task)
            try:
                result = await make_result(each._replace(file=pages.get(each.file, each.file)), own_task, jobs)
            except (TonleError, OSError) as error:
                result = FileResult(file=each.file, path=each.destination, status="failed", error=error)
            result.file = each.file
            results[number] = result
            on_result(result)

    with tempfile.TemporaryDirectory(prefix="tonle-") as scratch:
        pages = await asyncio.to_thread(_pages_with_anchors, planned, Path(scratch))
        await all_of([work() for _ in range(_FILES_AT_ONCE)])
    return [results[number] for number in range(len(planned))]


def _pages_with_anchors(planned: list[PlannedFile], scratch: Path) -> dict[Path, Path]:
    if not any(each.file.suffix.lower() in MARKDOWN for each in planned):
        return {}
    from tonle.client.files.pages import with_anchors  # slow to import

    return with_anchors(planned, scratch)


def _among_others(file: Path, task: Task) -> Task:
    """Among mixed files, the options for tables are only for the tables."""
    kind = format_of(file.name)
    if not kind or kind.table:
        return task
    return task._replace(options={name: value for name, value in task.options.items() if name not in _TABLE_OPTIONS})
