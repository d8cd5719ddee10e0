"""The files that Spark, Hive, Dask and Hugging Face keep beside a dataset's shards."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

SPARK_PART = re.compile(r"part-\d{5}-[0-9a-f-]{36}[-.]c\d{3}\.\w+")  # part-00000-<UUID>-c000.json
_CARD_BYTES = 65536  # of a README, in which its front matter is looked for. A judgement
_CARD_FIELD = re.compile(rb"\A\s*---.*?^(?:dataset_info|configs):", re.DOTALL | re.MULTILINE)
_INFO = ("dataset_info.json", "dataset_infos.json", "dataset_dict.json")
_SUMMARIES = ("_metadata", "_common_metadata")  # of Parquet files: their schema, and where each row group lies
_UNFINISHED = "_temporary"  # what tasks of Hadoop and Spark were still writing
_CACHED_MAP = re.compile(r"cache-[0-9a-f]{16}(?:_\d+_of_\d+)?\.arrow")  # what `Dataset.map` has left


class BesideShards:
    def __init__(
        self, shards: Iterable[Path], exists: Callable[[Path], bool], read: Callable[[Path, int], bytes]
    ) -> None:
        """`shards` are those that are translated. `read` gives at most so many of a file's first bytes."""
        self._with_shards = {folder for shard in shards for folder in shard.parents}
        self._exists = exists
        self._read = read

    def stale_kind(self, file: Path, place: Path) -> str | None:
        """What a file is, if it would be wrong for the translation. `place` is its path within the folder."""
        for depth, folder in enumerate(reversed(place.parent.parts), 1):
            if folder == _UNFINISHED and file.parents[depth] in self._with_shards:
                return folder
        if file.parent not in self._with_shards:
            return None
        if file.name in _SUMMARIES:
            return file.name
        if file.name.startswith(".") and file.suffix == ".crc":
            return "checksums"
        if _CACHED_MAP.fullmatch(file.name) and self._exists(file.with_name("state.json")):
            return "caches"
        return None

    def is_description(self, file: Path) -> bool:
        """Whether `datasets` reads the file to load the shards, so that it must not be translated."""
        if file.parent not in self._with_shards:
            return False
        if file.name == "state.json":
            return self._exists(file.with_name("dataset_info.json"))
        if file.name == "README.md":
            return bool(_CARD_FIELD.match(self._read(file, _CARD_BYTES)))
        return file.name in _INFO
