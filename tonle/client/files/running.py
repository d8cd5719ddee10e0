"""Making all of a plan's results."""

import asyncio
import logging
import tempfile
from collections import defaultdict
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from functools import partial
from pathlib import Path

from tqdm.auto import tqdm

from tonle.client.connection import Connection
from tonle.client.datasets.agreement import Agreement
from tonle.client.datasets.layouts import is_shard, is_success_marker, warn_of_orphans
from tonle.client.datasets.stores import CALLS_AT_ONCE, Stores
from tonle.client.datasets.surveyor import Surveyor
from tonle.client.files.earlier import finished_receipt
from tonle.client.files.making import Maker, unchanged
from tonle.client.files.message_files import Comparer
from tonle.client.files.planning import PlannedFile
from tonle.client.files.receipts import FOLDER, Digests, Receipt, mark_of_results
from tonle.client.files.task import Task, identified
from tonle.client.files.writing import remove_partial_files, writing
from tonle.client.jobs import Jobs
from tonle.client.results import FileResult, FileResults
from tonle.documents.formats import MARKDOWN, format_of
from tonle.documents.sandbox.comparison import AnchorRequest
from tonle.documents.sandbox.parent import Crash, open_sandbox
from tonle.errors import Busy, TonleError, Unavailable
from tonle.tasks import all_of

log = logging.getLogger(__name__)

# A judgement: a server runs two jobs, and meanwhile one file is on its way there and one on its way back.
_FILES_AT_ONCE = 4
_TABLE_OPTIONS = ("columns", "beside", "optional_columns", "confidence")

OnResult = Callable[[FileResult], None]


async def make_results(
    planned: list[PlannedFile], task: Task, connection: Connection, stores: Stores, on_result: OnResult
) -> FileResults:
    """Make the results, and give them in the plan's order. One that fails stops no other."""
    task = await identified(task, connection)
    await _prepare_destinations(planned, stores)
    async with aclosing(Surveyor(stores, task.options)) as surveyor:
        with tqdm(total=len(planned), unit=" files", disable=not task.shows_progress or len(planned) == 1) as bar:

            def report(result: FileResult) -> None:
                bar.update()
                on_result(result)

            return await _Run(planned, task, connection, stores, surveyor, report).make_all()


class _Run:
    def __init__(
        self,
        planned: list[PlannedFile],
        task: Task,
        connection: Connection,
        stores: Stores,
        surveyor: Surveyor,
        on_result: OnResult,
    ) -> None:
        self._planned = planned
        self._task = task
        self._jobs = Jobs(connection)
        self._stores = stores
        self._surveyor = surveyor
        self._on_result = on_result
        self._results: dict[PlannedFile, FileResult] = {}
        self._pages: dict[Path, Path] = {}
        self._outage: TonleError | None = None

        shards_by_root = defaultdict(list)
        for each in filter(is_shard, planned):
            shards_by_root[each.root].append(each)
        self._agreements = {
            root: Agreement(shards, task.options, surveyor, connection)
            for root, shards in shards_by_root.items()
            if len(shards) > 1
        }

    async def make_all(self) -> FileResults:
        files = [each for each in self._planned if not is_success_marker(each)]
        markers = [each for each in self._planned if is_success_marker(each)]
        await self._pass_over_finished(files)
        remaining = [each for each in files if each not in self._results]
        changing = {folder for each in remaining if not each.is_copied for folder in each.file.parents}
        for marker in markers:
            if marker.file.parent in changing:
                await self._withdraw(marker)

        self._pages = await _pages_with_anchors(self._planned, self._stores)
        await self._make_begun_shards(remaining)
        await self._make_each([each for each in remaining if each not in self._results])
        incomplete = {folder for each in files if self._results[each].error for folder in each.file.parents}
        await self._make_each([marker for marker in markers if self._is_earned(marker, incomplete)])

        results = FileResults(self._results[each] for each in self._planned if each in self._results)
        for url, error in self._stores.unusable.items():
            results.append(FileResult(file=url, path=None, status="failed", error=error))
            self._on_result(results[-1])
        return results

    async def _pass_over_finished(self, files: list[PlannedFile]) -> None:
        """Find the results that are up to date by their files' versions alone, with no download and no digest."""
        remaining = iter(files)

        async def work() -> None:
            for each in remaining:
                receipt = await finished_receipt(each, self._task, self._stores)
                if receipt and receipt.translated:
                    self._recall(each, receipt)
                    self._note(each, unchanged(each, receipt.translated))
                elif receipt:
                    self._note(each, FileResult(file=each.file, path=each.destination, status="copied"))

        await all_of([work() for _ in range(CALLS_AT_ONCE)])

    async def _make_begun_shards(self, files: list[PlannedFile]) -> None:
        """Shards that have a receipt go first. In a folder that was copied, only digests show them to be finished."""
        shards = filter(self._agreement_of, files)
        begun = [each for each in shards if each.destination and self._has_receipt(each.destination, each.root)]
        await self._make_each(begun)
        for each in begun:
            if self._results[each].status == "unchanged":
                self._recall(each, await finished_receipt(each, self._task, self._stores))

    def _has_receipt(self, result: Path, root: Path | None) -> bool:
        return Receipt(result, root, self._stores.is_remote(result)).path.exists()

    def _recall(self, planned: PlannedFile, receipt: Digests | None) -> None:
        agreement = self._agreement_of(planned)
        if agreement and receipt and receipt.translated and receipt.translated.choices:
            agreement.recall(planned.file, receipt.translated.choices)

    async def _make_each(self, files: list[PlannedFile]) -> None:
        remaining = iter(files)

        async def work() -> None:
            async with aclosing(Comparer()) as comparer:
                maker = Maker(self._jobs, self._stores, comparer)
                for each in remaining:
                    self._note(each, await self._or_failure(each, partial(self._make, each, maker)))

        await all_of([work() for _ in range(_FILES_AT_ONCE)])

    async def _or_failure(self, planned: PlannedFile, make: Callable[[], Awaitable[FileResult]]) -> FileResult:
        """Once the server has stayed away for all of the caller's patience, or a quota is spent, no file is sent."""
        error: Exception | None = self._outage
        if not error or planned.is_copied:
            try:
                return await make()
            except (Unavailable, Busy) as outage:
                error = self._outage = outage
            except (TonleError, OSError) as failure:
                error = failure
        return FileResult(file=planned.file, path=planned.destination, status="failed", error=error)

    async def _make(self, planned: PlannedFile, maker: Maker) -> FileResult:
        if planned.describes_shards:
            async with self._stores.holding(planned.file):
                with tempfile.TemporaryDirectory(dir=self._stores.scratch) as folder:
                    mended = await self._surveyor.mend(planned, Path(folder))
                    return await maker.make(planned._replace(file=mended), self._task)
        task = self._task if len(self._planned) == 1 else _among_others(planned, self._task)
        agreement = self._agreement_of(planned)
        agree = partial(agreement.agree, planned.file) if agreement else None
        return await maker.make(planned._replace(file=self._pages.get(planned.file, planned.file)), task, agree)

    def _agreement_of(self, planned: PlannedFile) -> Agreement | None:
        return self._agreements.get(planned.root) if is_shard(planned) else None

    async def _withdraw(self, marker: PlannedFile) -> None:
        """Remove an earlier run's sign of success, while its folder is being changed."""
        if marker.destination and await self._stores.first_version(marker.destination):
            await self._stores.remove(marker.destination)

    def _is_earned(self, marker: PlannedFile, incomplete: set[Path]) -> bool:
        if self._stores.unusable or marker.file.parent in incomplete:
            log.warning("%s is not written, as its folder is not complete.", self._name(marker.destination))
            return False
        return True

    def _note(self, planned: PlannedFile, result: FileResult) -> None:
        """Give a result the user's names for its files, and report it."""
        result.file = self._stores.name_of(planned.file)
        result.path = self._name(planned.destination)
        if isinstance(result.previous, Path):
            result.previous = self._stores.name_of(result.previous)
        result.warnings = [self._stores.with_names(warning) for warning in result.warnings]
        if isinstance(result.error, TonleError):
            result.error.args = (self._stores.with_names(str(result.error)),)
        self._results[planned] = result
        self._on_result(result)

    def _name(self, destination: Path | None) -> Path | str | None:
        return self._stores.name_of(destination) if destination else None


async def _prepare_destinations(planned: list[PlannedFile], stores: Stores) -> None:
    """Remove what a killed run was writing, and see that a store can be written to before anything is translated."""
    destinations = [each.destination for each in planned if each.destination]
    await asyncio.to_thread(remove_partial_files, {destination.parent for destination in destinations})
    roots = {each.root for each in planned if each.root}
    for root in filter(stores.is_remote, roots):
        await stores.list_results(root)
    await asyncio.to_thread(warn_of_orphans, planned, stores)
    lone_folders = {each.destination.parent for each in planned if each.destination and not each.root}
    for folder in filter(stores.is_remote, roots | lone_folders):
        probe = folder / FOLDER / "README"
        if not await stores.first_version(probe):
            with writing(probe, syncs=False) as file:
                file.write(b"Tonle's record of the results in this folder. It lets a run resume, and keeps edits.\n")
            await stores.upload(probe)
    await _mark_results_in_sources(planned, stores)


async def _mark_results_in_sources(planned: list[PlannedFile], stores: Stores) -> None:
    """Mark a folder of results inside its own source, so that a run for another language does not translate it."""
    for root, source in {(each.root, each.folder) for each in planned}:
        if root and source and root.resolve().is_relative_to(source):
            mark = mark_of_results(root.resolve(), source, stores.is_remote(root))
            with writing(mark) as file:
                file.write(b"A folder of results is inside its source, and is left out of that one's translations.\n")
            await stores.upload(mark)


async def _pages_with_anchors(planned: list[PlannedFile], stores: Stores) -> dict[Path, Path]:
    """For each page that needs ids, a copy of the same name that has them, to translate in its place."""
    pages = [each for each in planned if each.file.suffix.lower() in MARKDOWN]
    translated = [each.file for each in pages if not each.is_copied]
    if not translated:
        return {}
    scratch = Path(tempfile.mkdtemp(dir=stores.scratch))
    copies = {page: scratch / str(number) / page.name for number, page in enumerate(translated)}
    try:
        async with open_sandbox("pages") as sandbox:
            await sandbox.anchor(AnchorRequest(list(copies.items()), [each.file for each in pages if each.is_copied]))
    except (Crash, TonleError) as error:
        log.warning("Check the links between pages, whose headings may not have kept their ids: %s", error)
        return {}
    return {page: copy for page, copy in copies.items() if copy.exists()}


def _among_others(planned: PlannedFile, task: Task) -> Task:
    """Among mixed files, the options for tables are only for tables, and for workbooks that have those columns."""
    kind = format_of(planned.name)
    options = task.options
    if not kind or not kind.table:
        options = {name: value for name, value in options.items() if name not in _TABLE_OPTIONS}
    elif kind.archive and options.get("columns"):
        options = options | {"optional_columns": True}
    return task._replace(options=options)
