"""Check that Tonle cuts every Khmer line of some files into khmercut's words, and time both.

Of a CSV file, each cell counts as a line. Lines are checked with and without their zero-width spaces, and timed
without, as a model gets them.
"""

import argparse
import csv
import re
import time
from collections.abc import Callable
from pathlib import Path

import khmercut

from benchmarks.report import machine, publish, table
from tonle.text.khmer import khmer

BATCH = 64
HEADER = ["File", "Khmer lines", "Cut differently", "khmercut", "Tonle, one line", f"Tonle, {BATCH} at once"]

Cut = Callable[[list[str]], list[list[str]]]


def khmer_lines(path: Path) -> list[str]:
    with path.open(encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            lines = [cell for row in csv.reader(file) for cell in row]
        else:
            lines = [line.rstrip("\r\n") for line in file]
    return [line for line in lines if re.search(khmer.LETTER, line)]


def by_khmercut(lines: list[str]) -> list[list[str]]:
    return [khmercut.tokenize(line) for line in lines]


def one_at_a_time(lines: list[str]) -> list[list[str]]:
    return [khmer.cut_words([line])[0] for line in lines]


def in_batches(lines: list[str]) -> list[list[str]]:
    return [words for start in range(0, len(lines), BATCH) for words in khmer.cut_words(lines[start : start + BATCH])]


def timed(cut: Cut, lines: list[str]) -> tuple[list[list[str]], float]:
    """Return the words, and the CPU µs that a line took."""
    cut(lines[:1])  # loads the model
    start = time.process_time()
    words = cut(lines)
    return words, (time.process_time() - start) / len(lines) * 1e6


def measure(lines: list[str]) -> tuple[int, list[str]]:
    """Return how many lines are cut differently, and the three timings."""
    plain = [line.replace(khmer.ZERO_WIDTH_SPACE, "") for line in lines]
    expected, baseline = timed(by_khmercut, plain)
    expected_as_written = by_khmercut(lines)
    different: set[int] = set()
    timings = [f"{baseline:.0f} µs"]
    for cut in (one_at_a_time, in_batches):
        words, microseconds = timed(cut, plain)
        timings.append(f"{microseconds:.0f} µs ({baseline / microseconds:.1f}x)")
        for ours, theirs in ((words, expected), (cut(lines), expected_as_written)):
            different.update(index for index in range(len(lines)) if ours[index] != theirs[index])
    return len(different), timings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--out", type=Path, default=Path("docs"))
    arguments = parser.parse_args()
    rows = []
    total_different = 0
    for path in arguments.files:
        lines = khmer_lines(path)
        if not lines:
            parser.error(f"{path} has no Khmer")
        different, timings = measure(lines)
        total_different += different
        rows.append([f"`{path.name}`", len(lines), different, *timings])
    heading = f"CPU time to cut a line of Khmer into words, on {machine()}."
    publish(arguments.out / "benchmarks.md", "khmer", f"{heading}\n\n{table(HEADER, rows)}")
    if total_different:
        raise SystemExit(f"{total_different} lines are not cut as khmercut cuts them")


if __name__ == "__main__":
    main()
