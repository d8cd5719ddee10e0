"""The speed of a job in each format, against lists of the same text and tags, on the full-shape stand-in."""

import argparse
import html
import tempfile
import time
from math import ceil
from pathlib import Path

from benchmarks import interfaces, samples
from benchmarks.faults.deployments import full_shape_model
from benchmarks.report import machine, publish, table
from tests.harness.processes import Server
from tests.standin.pairs import pairs
from tonle.documents import formats
from tonle.documents.document import Document
from tonle.text.units.passes import recording
from tonle.text.units.unit import Unit

ENGLISH = [english for english, _ in pairs()]
_LISTS_AT_ONCE = 2  # so that the model never waits
_HTML_TAGS = {"open": "<b>", "close": "</b>", "object": "<img>", "anchor": "<!---->", "break": "<br>"}


def lists_seconds(server: Server, texts: list[str], lists: int, **options: str) -> float:
    """The time for the texts in so many lists. Each should be one round, as a request translates a repeat only once."""
    length = ceil(len(texts) / lists)
    shares = [texts[start : start + length] for start in range(0, len(texts), length)]
    return interfaces.requests(server, shares, "km", "beam", _LISTS_AT_ONCE, source="en", **options).seconds


def _units_of(path: Path) -> list[Unit]:
    units: list[Unit] = []
    document = Document(path, path.name, "km", "en", collecting=True)
    with tempfile.TemporaryFile() as nowhere:
        formats.rewrite(document, nowhere, recording(lambda unit, where: units.append(unit)))
    return units


def _as_html(unit: Unit) -> str:
    return "".join(html.escape(part) if isinstance(part, str) else _HTML_TAGS[part.kind] for part in unit)


def measure(server: Server, path: Path, lists: int) -> list[str]:
    """A row of the table. The job is timed from its upload to the end of its download."""
    units = _units_of(path)
    has_tags = any(not isinstance(part, str) for unit in units for part in unit)
    if has_tags:
        as_lists = lists_seconds(server, [_as_html(unit) for unit in units], lists, format="html")
    else:
        as_lists = lists_seconds(server, ["".join(unit) for unit in units], lists)
    started = time.perf_counter()
    id = server.upload(path.name, path.read_bytes(), "km", source="en", cache=False).raise_for_status().json()["id"]
    interfaces.result_of(server, id)
    seconds = time.perf_counter() - started
    speed = server.job(id)["progress"]["total"] / seconds
    return [path.stem, "yes" if has_tags else "", f"{speed:.0f}", f"{as_lists / seconds:.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("docs"), help="the folder of benchmarks.md")
    parser.add_argument("--rounds", type=int, default=2, help=f"of {len(ENGLISH)} sentences, in each job")
    parser.add_argument("--only", nargs="+", choices=samples.names())
    arguments = parser.parse_args()
    sentences = ENGLISH * arguments.rounds
    rows = []
    with full_shape_model() as model, Server("--model", model) as server, tempfile.TemporaryDirectory() as folder:
        interfaces.job(server, ENGLISH, "km", "beam")  # warms up
        for name in arguments.only or samples.names():
            rows.append(measure(server, samples.write(name, Path(folder), sentences), arguments.rounds))
            print(*rows[-1], flush=True)
    note = f"Jobs of {len(sentences):,} sentences into Khmer with beam 5, on the full-shape stand-in. {machine()}."
    header = ["Format", "Has tags", "Sentences a second", "Against lists"]
    arguments.out.mkdir(parents=True, exist_ok=True)
    publish(arguments.out / "benchmarks.md", "format-jobs", f"{table(header, rows)}\n\n{note}")


if __name__ == "__main__":
    main()
