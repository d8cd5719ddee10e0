"""An XLSForm in pyxform's layout for CSV, which holds all its sheets."""

import csv
from pathlib import Path

from benchmarks.samples.xlsx_form import sheets


def make(path: Path, sentences: list[str]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        for name, rows in sheets(sentences).items():
            writer.writerows([[name], *(["", *row] for row in rows)])
