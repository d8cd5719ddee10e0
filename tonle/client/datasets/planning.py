"""Planning for paths that may be in stores, and for folders that may hold datasets."""

import asyncio
import os
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from tonle.client.datasets.layouts import arrange, refuse_parts_of_logged_tables
from tonle.client.datasets.names import series_of
from tonle.client.datasets.stores import Stores
from tonle.client.files.planning import PlannedFile, is_stream, name_of_stream, plan
from tonle.client.files.result_names import check_result_name
from tonle.documents.folders.beside_shards import SPARK_PART
from tonle.documents.folders.tree import Tree, on_disk
from tonle.documents.formats import MARKDOWN
from tonle.documents.io.json_rows import START_BYTES, count_rows
from tonle.errors import BadRequest, TonleError, Unreadable
from tonle.tasks import all_of

_LOOKED_INTO = 12  # files of a series, as each may be a call to a store. A judgement


async def plan_in_stores(
    stores: Stores,
    paths: list[Path],
    out: str | os.PathLike[str] | None,
    target: str,
    source: str | None,
    prints_text: bool = False,
) -> list[PlannedFile]:
    """As `plan`, for paths that `stores` has given."""

    def tree_of(folder: Path, files: list[Path]) -> Tree:
        if stores.is_remote(folder):
            return Tree(files, lambda file, size: stores.read_start(folder / file, size))
        return on_disk(folder, files)

    output = await stores.add_destination(out) if out else None
    for path in paths:
        if output in (None, "-") and stores.is_bucket(path):
            raise BadRequest(f"{stores.name_of(path)} has no place beside it. Say where the results go, with -o.")
    try:
        planned = await asyncio.to_thread(plan, paths, output, target, source, prints_text, tree_of)
        planned = await asyncio.to_thread(_mark_json_lines, planned, stores)
        await asyncio.to_thread(refuse_parts_of_logged_tables, planned)
    except (BadRequest, Unreadable) as error:
        raise type(error)(stores.with_names(str(error))) from None
    for each in planned:
        if each.destination and not each.root:
            check_result_name(name_of_stream(each.file) if is_stream(each.file) else each.name, each.destination)
    # Pages link to each other's headings, so all are needed at once. A dataset's card is one too.
    pages = {each.file for each in planned if each.file.suffix.lower() in MARKDOWN and stores.is_remote(each.file)}
    await all_of([stores.download_for_good(page) for page in pages])
    planned = await asyncio.to_thread(arrange, planned)
    needed = {path for each in planned for path in (each.file, each.previous)}
    await asyncio.to_thread(stores.keep_sources, needed)
    return planned


def _mark_json_lines(planned: list[PlannedFile], stores: Stores) -> list[PlannedFile]:
    """Find the JSON Lines that are named .json. A shard of one row, or of none, goes by those named like it."""
    by_series: dict[str, list[Path]] = defaultdict(list)
    for each in planned:
        if each.file.suffix.lower() == ".json" and not each.is_copied and each.file.is_file():
            by_series[series_of(each.file)].append(each.file)

    def has_rows(file: Path) -> bool:
        if SPARK_PART.fullmatch(file.name):
            return True
        with suppress(OSError, TonleError):  # the error is given when it is translated
            return count_rows(stores.read_start(file, START_BYTES)) == "several"
        return False

    shards: set[Path] = set()
    for files in by_series.values():
        if any(map(has_rows, files[:_LOOKED_INTO])):
            shards.update(files)
    return [each._replace(is_json_lines=each.file in shards) for each in planned]
