import gzip
import io
import json

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tonle.documents.document import Document
from tonle.documents.sandbox.preview import preview

ROWS = [{"id": f"A-{n}", "comment": f"The water of well {n} is not clean.", "city": "Kampot"} for n in range(1, 30)]
LINES = "".join(f"{json.dumps(row)}\n" for row in ROWS).encode()


def delimited(delimiter):
    return "".join(delimiter.join(row) + "\n" for row in [ROWS[0], *map(dict.values, ROWS)]).encode()


def workbook():
    book = openpyxl.Workbook()
    for row in [ROWS[0], *map(dict.values, ROWS)]:
        book.active.append(list(row))
    book.save(file := io.BytesIO())
    return file.getvalue()


def parquet():
    pq.write_table(pa.Table.from_pylist(ROWS), file := io.BytesIO())
    return file.getvalue()


FILES = {
    "a.csv": lambda: delimited(";"),
    "a.tsv": lambda: delimited("\t"),
    "a.xlsx": workbook,
    "a.jsonl": lambda: LINES,
    "a.jsonl.gz": lambda: gzip.compress(LINES),
    "a.parquet": parquet,
}


def columns_of(folder, name, content):
    (folder / name).write_bytes(content)
    return preview(Document(folder / name, name, "km")).columns


@pytest.mark.parametrize("name", FILES)
def test_each_column_has_its_first_values_and_the_prose_is_chosen(tmp_path, name):
    columns = columns_of(tmp_path, name, FILES[name]())
    assert [(column.name, column.chosen) for column in columns] == [("id", False), ("comment", True), ("city", False)]
    assert columns[0].examples == ["A-1", "A-2", "A-3"]


def test_columns_of_one_name_go_by_their_numbers(tmp_path):
    columns = columns_of(tmp_path, "a.csv", b"id,note,note\n1,The water is not clean.,7\n")
    assert [(column.name, column.chosen) for column in columns] == [("id", False), ("2", True), ("3", False)]
