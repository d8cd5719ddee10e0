"""Tables whose log says which of their files count, as in Delta Lake and Iceberg.

Their other files hold rows that were deleted, replaced or never committed. A translation has no such log, and so would
bring those rows back.
"""

import re
from collections.abc import Iterable
from pathlib import Path

from tonle.errors import Unreadable

# For each kind, the end of a path that shows a table. What comes before it is the table's folder.
_SIGNS = {
    "Delta Lake": r"_delta_log/.+",
    "Hudi": r"\.hoodie/.+|\.hoodie_partition_metadata[.\w]*",
    "Iceberg": r"metadata/(?:v\d+|\d+-[0-9a-f-]{36})(?:\.gz)?\.metadata\.json(?:\.gz)?",
    "Paimon": r"snapshot/snapshot-\d+",
    "Spark Structured Streaming": r"_spark_metadata/.+",
}
_PATTERNS = {kind: re.compile(f"(?:^|/)(?:{sign})$") for kind, sign in _SIGNS.items()}
LOG_FOLDERS = ("_delta_log", ".hoodie", "metadata", "snapshot", "_spark_metadata")


def refuse_logged_tables(files: Iterable[Path], translated: Iterable[Path], top: Path) -> None:
    """Raise if `files` show such a table, and any of its files would be translated. The paths are relative to `top`."""
    with_translations = {folder for file in translated for folder in file.parents}
    for file in files:
        path = file.as_posix()
        for kind, pattern in _PATTERNS.items():
            sign = pattern.search(path)
            if sign and (table := Path(path[: sign.start()])) in with_translations:
                raise Unreadable(
                    f"{top / table} is a table of {kind}, and only its log says which rows in its files still count. "
                    "Read it with its own library, write it to a folder of plain Parquet, and translate that."
                )
