"""A table with one column of prose."""

import csv
from pathlib import Path


def make(path: Path, sentences: list[str]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = ([number, sentence, f"{number % 90}.50"] for number, sentence in enumerate(sentences))
        csv.writer(file).writerows([["id", "text", "price"], *rows])
