"""What a dataset's folder holds besides its shards, and what its translation must hold to load."""

import logging
from collections import Counter
from pathlib import Path

from tonle.client.datasets.names import series_of
from tonle.client.datasets.stores import Stores
from tonle.client.files.planning import PlannedFile
from tonle.documents.folders.beside_shards import BesideShards
from tonle.documents.folders.table_logs import LOG_FOLDERS, refuse_logged_tables
from tonle.documents.folders.tree import on_disk
from tonle.documents.formats import format_of

log = logging.getLogger(__name__)


def is_shard(planned: PlannedFile) -> bool:
    """Whether a file is translated as a table of any length."""
    kind = format_of(planned.name)
    return bool(kind and kind.is_shard and not planned.is_copied)


def is_success_marker(planned: PlannedFile) -> bool:
    """Whether it is the file by which a pipeline's next step knows that a folder is complete."""
    return planned.is_copied and planned.file.name == "_SUCCESS"


def arrange(planned: list[PlannedFile]) -> list[PlannedFile]:
    """Leave out what would be stale beside translated shards, and copy what describes them."""
    shards = {each.file for each in planned if each.root and is_shard(each)}
    beside = BesideShards(shards, Path.exists, on_disk(Path(), []).start_of)
    arranged = []
    left_out: Counter[str] = Counter()
    for each in planned:
        if not (each.root and each.destination):
            arranged.append(each)
        elif stale := beside.stale_kind(each.file, each.destination.relative_to(each.root)):
            left_out[stale] += 1
        elif beside.is_description(each.file):
            arranged.append(each._replace(is_copied=True, describes_shards=True))
        else:
            arranged.append(each)
    if left_out:
        listed = ", ".join(f"{kind} ({count})" for kind, count in left_out.items())
        log.warning("Left out, as they would not match the translated shards: %s", listed)
    return arranged


def refuse_parts_of_logged_tables(planned: list[PlannedFile]) -> None:
    """Look for a table's log above its shards, as a partition may be named by itself, or its files one by one."""
    if len(planned) == 1 and not planned[0].root:
        return  # a lone file is asked for as it is
    shards = [each.file.absolute() for each in planned if is_shard(each)]
    by_folder = {shard.parent: shard for shard in shards}
    tables = {table: shard for folder, shard in by_folder.items() for table in _possible_tables(folder)}
    for table, shard in tables.items():
        logs = (file.relative_to(table) for name in LOG_FOLDERS for file in (table / name).glob("*"))
        refuse_logged_tables(logs, [shard.relative_to(table)], table)


def _possible_tables(folder: Path) -> list[Path]:
    """t/year=2024 is a part of t, and so is Iceberg's t/data."""
    while "=" in folder.name:
        folder = folder.parent
    return [folder, folder.parent] if folder.name == "data" else [folder]


def warn_of_orphans(planned: list[PlannedFile], stores: Stores) -> None:
    """Name the shards among the results that have no source. Spark gives each export's files new names."""
    known = {path.absolute() for each in planned for path in (each.file, each.destination) if path}
    shards = [each.destination for each in planned if each.root and each.destination and is_shard(each)]
    series = set(map(series_of, shards))
    found = stores.results_in({shard.parent for shard in shards})
    orphans = [path for path in found if path.absolute() not in known and series_of(path) in series]
    if orphans:
        log.warning(
            "Shards among the results that have no source: %d, such as %s. "
            "If they are from an older export, delete them, or their rows will be read too.",
            len(orphans),
            stores.name_of(min(orphans)),
        )
