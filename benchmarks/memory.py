"""A translation memory of a million entries: importing it through HTTP, looking texts up, and finding near matches."""

import argparse
import csv
import random
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from html import escape
from itertools import islice
from pathlib import Path
from statistics import median

import httpx
import psutil

from benchmarks.faults.deployments import full_shape_model
from benchmarks.report import machine, publish, table
from tests.harness.processes import Server
from tests.standin.pairs import pairs
from tonle.memory.entry import Entry
from tonle.memory.keys import keys_of
from tonle.storage.memories.store import Memories, Memory

_IMPORTER = "tonle.storage.memories.child"
_LOOKUPS = 500  # as in a job's chunk
_SEARCHES = 40
_SHOWN = 5  # near matches


def sentence_pairs(seed: int = 0) -> Iterator[tuple[str, str]]:
    """Endless distinct pairs of 12 to 20 words. Each is runs of the stand-in's sentences, so many share phrases."""
    words = [word for english, _ in pairs() for word in english.split() if word.isalpha()]
    khmer = [text for _, text in pairs() if text.endswith("។")]
    chooser = random.Random(seed)
    while True:
        starts = [chooser.randrange(len(words) - 5) for _ in range(4)]
        english = " ".join(word for start in starts for word in words[start : start + chooser.randint(3, 5)])
        yield f"{english.capitalize()}.", " ".join(chooser.choices(khmer, k=2))


def write_files(folder: Path, count: int) -> None:
    with (folder / "m.tmx").open("w") as tmx, (folder / "m.csv").open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["en", "km"])
        tmx.write('<?xml version="1.0"?>\n<tmx version="1.4"><header srclang="en-US"/><body>\n')
        for english, khmer in islice(sentence_pairs(), count):
            rows.writerow([english, khmer])
            tmx.write(
                f'<tu>\n<tuv xml:lang="en-US"><seg>{escape(english)}</seg></tuv>\n'
                f'<tuv xml:lang="km-KH"><seg>{escape(khmer)}</seg></tuv>\n</tu>\n'
            )
        tmx.write("</body></tmx>\n")


def import_file(server: Server, path: Path) -> tuple[dict, float, float]:
    """The reply, the seconds, and the peak megabytes of the child that imports."""
    peak = 0
    done = threading.Event()

    def watch() -> None:
        nonlocal peak
        while not done.wait(0.1):
            with suppress(psutil.Error):
                peak = max([peak, *(child.memory_info().rss for child in server.children(_IMPORTER))])

    threading.Thread(target=watch).start()
    started = time.perf_counter()
    try:
        with path.open("rb") as file:
            fields = {"source": "en", "target": "km"}
            reply = httpx.post(f"{server.url}/v1/memories", data=fields, files={"file": file}, timeout=None)
    finally:
        done.set()
    return reply.raise_for_status().json(), time.perf_counter() - started, peak / 2**20


def seconds(action: Callable[[], object], times: int = 5) -> float:
    timings = []
    for _ in range(times):
        started = time.perf_counter()
        action()
        timings.append(time.perf_counter() - started)
    return median(timings)


def near_matches(memory: Memory, sources: list[str], changed_words: int) -> tuple[float, float]:
    """The share of sources that are found again with so many words changed, and the seconds of a search."""
    chooser = random.Random(1)
    found = 0
    started = time.perf_counter()
    for source in sources:
        words = source.split()
        for index in chooser.sample(range(len(words)), changed_words):
            words[index] = chooser.choice(chooser.choice(sources).split())
        found += any(entry.source == [source] for entry, _ in memory.near(" ".join(words), _SHOWN))
    return found / len(sources), (time.perf_counter() - started) / len(sources)


def use_rows(memory: Memory) -> list[list[str]]:
    sources = [english for english, _ in islice(sentence_pairs(), _LOOKUPS)]
    hits = [keys_of(source) for source in sources]
    misses = [keys_of(english) for english, _ in islice(sentence_pairs(seed=1), _LOOKUPS)]
    miss, hit = (seconds(lambda keys=keys: memory.find(keys)) / _LOOKUPS * 1e6 for keys in (misses, hits))
    one, search = near_matches(memory, sources[:_SEARCHES], 1)
    three, _ = near_matches(memory, sources[:_SEARCHES], 3)
    saving = seconds(lambda: memory.save([Entry(["A correction."], ["ការកែតម្រូវ។"])]))
    return [
        [f"Microseconds for each of {_LOOKUPS} lookups that miss; that hit", f"{miss:.1f}; {hit:.1f}"],
        ["Milliseconds to save a correction", f"{saving * 1000:.1f}"],
        ["Seconds for a search of near matches", f"{search:.2f}"],
        [f"Sources among the first {_SHOWN} near matches, with one word changed; three", f"{one:.0%}; {three:.0%}"],
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, default=1_000_000)
    parser.add_argument("--out", type=Path, default=Path("docs"), help="the folder of benchmarks.md")
    arguments = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as name, full_shape_model() as model, Server("--model", model) as server:
        folder = Path(name)
        write_files(folder, arguments.entries // 5)
        _, _, smaller_peak = import_file(server, folder / "m.tmx")
        write_files(folder, arguments.entries)
        for kind in ("tmx", "csv"):
            reply, taken, peak = import_file(server, folder / f"m.{kind}")
            measure = f"Seconds to import {reply['size']:,} entries from {kind.upper()}; the importer's peak MB"
            rows.append([measure, f"{taken:.0f}; {peak:.0f}"])
        rows.append(["Its peak MB for a fifth as many", f"{smaller_peak:.0f}"])
        csv_bytes = (folder / "m.csv").stat().st_size
        rows.append(["MB of the CSV; of the stored memory", f"{csv_bytes >> 20}; {reply['bytes'] >> 20}"])
        data = server.folder / "data"
        (owner,) = (data / "memories").iterdir()
        rows += use_rows(Memories(data, owner.name).open(reply["id"]))
    note = f"English to Khmer, in sentences of 12 to 20 words. {machine()}."
    arguments.out.mkdir(parents=True, exist_ok=True)
    publish(arguments.out / "benchmarks.md", "memory", f"{table(['Measure', 'Measured'], rows)}\n\n{note}")


if __name__ == "__main__":
    main()
