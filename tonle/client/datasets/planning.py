"""Planning for paths that may be in stores, and for folders that may hold datasets."""

import asyncio
import os
from pathlib import Path

from tonle.client.datasets.layouts import arrange
from tonle.client.datasets.stores import Stores
from tonle.client.files.planning import PlannedFile, plan
from tonle.documents.folders.tree import Tree, on_disk
from tonle.documents.formats import MARKDOWN
from tonle.errors import BadRequest
from tonle.tasks import all_of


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
    except BadRequest as error:
        raise BadRequest(stores.with_names(str(error))) from None
    # Pages link to each other's headings, so all are needed at once. A dataset's card is one too.
    pages = {each.file for each in planned if each.file.suffix.lower() in MARKDOWN and stores.is_remote(each.file)}
    await all_of([stores.download_for_good(page) for page in pages])
    return await asyncio.to_thread(arrange, planned)
