"""JSON Lines in gzip."""

import gzip
from pathlib import Path

from benchmarks.samples import jsonl

SUFFIX = ".jsonl.gz"


def make(path: Path, sentences: list[str]) -> None:
    jsonl.make(path, sentences)
    path.write_bytes(gzip.compress(path.read_bytes(), mtime=0))
