"""The files that Spark, Hive, Dask and Hugging Face keep beside a dataset's shards, so that its translation loads."""

import logging
import re
from collections import Counter
from pathlib import Path

from tonle.client.datasets.names import series_of
from tonle.client.datasets.stores import Stores
from tonle.client.files.planning import PlannedFile
from tonle.documents.formats import format_of

log = logging.getLogger(__name__)

_CARD_BYTES = 65536  # of a README, in which its front matter is looked for. A judgement
_CARD_FIELD = re.compile(rb"\A\s*---.*?^(?:dataset_info|configs):", re.DOTALL | re.MULTILINE)
_INFO = ("dataset_info.json", "dataset_infos.json", "dataset_dict.json")
_SUMMARIES = ("_metadata", "_common_metadata")  # of Parquet files: their schema, and where each row group lies
_TABLE_LOGS = {"_delta_log", "_spark_metadata", ".hoodie"}  # which have each file's size
_UNFINISHED = "_temporary"  # what tasks of Hadoop and Spark were still writing
_CACHED_MAP = re.compile(r"cache-[0-9a-f]{16}(?:_\d+_of_\d+)?\.arrow")  # what `Dataset.map` has left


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
    with_shards = {folder for shard in shards for folder in shard.parents}
    arranged = []
    left_out: Counter[str] = Counter()
    for each in planned:
        if not (each.root and each.destination):
            arranged.append(each)
        elif stale := _stale_kind(each.file, each.destination.relative_to(each.root), with_shards):
            left_out[stale] += 1
        elif each.file.parent in with_shards and _is_description(each.file):
            arranged.append(each._replace(is_copied=True, describes_shards=True))
        else:
            arranged.append(each)
    if left_out:
        listed = ", ".join(f"{kind} ({count})" for kind, count in left_out.items())
        log.warning("Left out, as they would not match the translated shards: %s", listed)
    if _TABLE_LOGS & left_out.keys():
        log.warning("Without its log, a table may show rows that were deleted or replaced. Export it as plain Parquet.")
    return arranged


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


def _stale_kind(file: Path, place: Path, with_shards: set[Path]) -> str | None:
    """What a file is, if it would be wrong for the translation. `place` is its path within the folder."""
    for depth, folder in enumerate(reversed(place.parent.parts), 1):
        if folder in (*_TABLE_LOGS, _UNFINISHED) and file.parents[depth] in with_shards:
            return folder
    if file.parent not in with_shards:
        return None
    if file.name in _SUMMARIES:
        return file.name
    if file.name.startswith(".") and file.suffix == ".crc":
        return "checksums"
    if _CACHED_MAP.fullmatch(file.name) and file.with_name("state.json").exists():
        return "caches"
    return None


def _is_description(file: Path) -> bool:
    if file.name == "state.json":
        return file.with_name("dataset_info.json").exists()
    if file.name == "README.md":
        try:
            with file.open("rb") as readme:
                return bool(_CARD_FIELD.match(readme.read(_CARD_BYTES)))
        except OSError:
            return False  # the error is given when it is translated
    return file.name in _INFO
