"""The CPU time and peak memory of reading and rewriting each format, at a usual size and at ten times that."""

import argparse
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import cycle, islice
from multiprocessing import get_context
from pathlib import Path

from benchmarks import samples
from benchmarks.report import machine, own_peak_megabytes, publish, table
from tests.standin.pairs import pairs
from tonle.documents import formats
from tonle.documents.document import Document
from tonle.encoding import decode
from tonle.text.units.icu import with_icu
from tonle.text.units.passes import recording
from tonle.text.units.unit import Unit

SENTENCES, STREAMED_SENTENCES = 2_000, 20_000


def shout(unit: Unit, where: str) -> Unit:
    return [part.upper() if isinstance(part, str) else part for part in unit]


def measure(path: Path) -> tuple[float, float]:
    """CPU seconds for both passes, and the process's peak megabytes."""
    document = Document(path, path.name, "km", "en")
    formats.check(document)
    formats.module_of(formats.recognize(document))
    if not formats.format_of(path.name).archive:
        decode("é".encode(), path.name)  # its start-up would hide how the time grows
    first, start = replace(document, collecting=True), time.process_time()
    with tempfile.TemporaryFile() as nowhere, tempfile.TemporaryFile() as out:
        formats.rewrite(first, nowhere, recording(lambda unit, where: None))
        formats.rewrite(replace(first, collecting=False), out, with_icu(shout))
    return time.process_time() - start, own_peak_megabytes()


def run(name: str, count: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        sentences = [english for english, _ in islice(cycle(pairs()), count)]
        path = samples.write(name, Path(folder), sentences)
        return fresh.submit(measure, path).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("docs"), help="the folder of benchmarks.md")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the sizes")
    parser.add_argument("--only", nargs="+", choices=samples.names())
    arguments = parser.parse_args()
    rows = []
    for name in arguments.only or samples.names():
        is_streamed = formats.ALL_FORMATS[samples.suffix_of(name)].streamed and "_" not in name
        count = max(1, round(arguments.scale * (STREAMED_SENTENCES if is_streamed else SENTENCES)))
        cpu, memory = run(name, count)
        more_cpu, more_memory = run(name, count * 10)
        times = [f"{cpu:.2f}", f"{more_cpu:.2f}", f"{more_cpu / cpu:.1f}"]
        peaks = [f"{memory:.0f}", f"{more_memory:.0f}", f"{more_memory / memory:.1f}"]
        rows.append([name, f"{count:,}", *times, *peaks])
    header = ["Format", "Sentences", "CPU s", "CPU s at 10x", "Ratio", "Peak MB", "Peak MB at 10x", "Ratio"]
    note = f"Both passes with no model, each size in a fresh process. Memory includes Python's own. {machine()}."
    arguments.out.mkdir(parents=True, exist_ok=True)
    publish(arguments.out / "benchmarks.md", "formats", f"{table(header, rows)}\n\n{note}")


if __name__ == "__main__":
    main()
