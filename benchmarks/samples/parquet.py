"""Records with one column of prose, in one row group."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq


def make(path: Path, sentences: list[str]) -> None:
    pq.write_table(pa.table({"id": range(len(sentences)), "text": sentences}), path, row_group_size=len(sentences))
