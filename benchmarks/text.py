"""What the text pipeline does to quality and costs in time, with t5-small on a parallel English-German text."""

import argparse
import asyncio
import html
import math
import random
import re
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sacrebleu
from msgspec.structs import replace

from benchmarks.report import machine, publish, table
from tonle.documents.markup.html import rewrite_html
from tonle.models.backend import Catalog
from tonle.models.manifest import Calibration
from tonle.options import Options
from tonle.pipeline.pipeline import Pipeline
from tonle.settings import Hardware
from workers.engine.engine import Engine
from workers.models.loading import EmbeddedBackend

NAME_OR_NUMBER = re.compile(r"(?<=[a-z,] )(?:[A-Z][a-z]{3,}(?: [A-Z][a-z]{2,})*|\d+(?:[.,]\d+)*)(?=[ ,.])")
OPTIONS = Options(target="de")


def listed(counts: Counter[str], wanted: Callable[[str], bool]) -> str:
    return ", ".join(f"`{name}` {count}" for name, count in counts.most_common() if count and wanted(name))


async def quality(backend: EmbeddedBackend, sources: list[str], references: list[str]) -> list[tuple[str, str]]:
    """The bare engine, the pipeline without the invention check and the whole pipeline take turns, on a few lines each.

    A busy machine so slows all alike.
    """
    (model,) = backend.catalog.models
    (batcher,) = backend.batchers
    pipeline = Pipeline(backend.catalog, OPTIONS)
    bare, translations = [], []
    seconds: Counter[str] = Counter()
    for start in range(0, len(sources), 250):
        lines = sources[start : start + 250]
        with without_invention_check(batcher._engine):
            with timed(seconds, "bare"):
                bare += (await model.translate(lines, OPTIONS.decoding(model.manifest, "en", "de"))).hypotheses
            with timed(seconds, "unchecked"):
                await Pipeline(backend.catalog, OPTIONS).translate_texts(lines)
        with timed(seconds, "whole"):
            translations += await pipeline.translate_texts(lines)

    def chrf(indices: Iterable[int], side: list[Any] = translations) -> float:
        indices = list(indices)
        return sacrebleu.corpus_chrf([side[i].text for i in indices], [[references[i] for i in indices]]).score

    def bleu(side: list[Any]) -> float:
        return sacrebleu.corpus_bleu([each.text for each in side], [references]).score

    by_confidence = sorted(range(len(sources)), key=lambda index: translations[index].confidence)
    tenth = len(sources) // 10
    return [
        (
            "chrF of the bare engine, and with the pipeline",
            f"{chrf(by_confidence, bare):.2f}, {chrf(by_confidence):.2f}",
        ),
        ("BLEU of the same", f"{bleu(bare):.2f}, {bleu(translations):.2f}"),
        (
            "chrF of the tenth with the lowest confidence, and of the rest",
            f"{chrf(by_confidence[:tenth]):.1f}, {chrf(by_confidence[tenth:]):.1f}",
        ),
        ("Throughput, against the bare engine's", f"{seconds['bare'] / seconds['whole']:.1%}"),
        ("Time that the invention check adds", f"{seconds['whole'] / seconds['unchecked'] - 1:.1%}"),
        ("Lines with `⁇`", str(sum("⁇" in each.text for each in translations))),
        ("Lines with a warning", str(sum(bool(each.warnings) for each in translations))),
        ("Faults found", listed(pipeline.counts, lambda name: name.startswith("fault_"))),
        ("Other counts", listed(pipeline.counts, lambda name: not name.startswith("fault_"))),
    ]


@contextmanager
def without_invention_check(engine: Engine) -> Iterator[None]:
    manifest = engine.manifest
    engine.manifest = replace(manifest, calibration={"en:de": Calibration(most_unexplained=math.inf)})
    yield
    engine.manifest = manifest


@contextmanager
def timed(seconds: Counter[str], name: str) -> Iterator[None]:
    """Add the block's CPU time, which varies less than the clock's."""
    started = time.process_time()
    yield
    seconds[name] += time.process_time() - started


async def tags(catalog: Catalog, sources: list[str]) -> list[tuple[str, str]]:
    """One name or number a sentence is wrapped. It is judged if the translation has it in a recognizable form."""
    chance, wrapped, wanted = random.Random(0), [], []
    for source in sources:
        if found := list(NAME_OR_NUMBER.finditer(source)):
            match = chance.choice(found)
            wrapped.append(
                f"{html.escape(source[: match.start()])}<b>{match[0]}</b>{html.escape(source[match.end() :])}"
            )
            # Any separators in a number, and any ending on a name.
            wanted.append(
                r"\b" + re.sub("[.,]", "[., ]?", match[0]) + (r"\b" if match[0][0].isdigit() else r"\w{0,3}\b")
            )
    pipeline = Pipeline(catalog, OPTIONS)
    judged = enclosed = exact = 0
    for pattern, translation in zip(wanted, await pipeline.translate_texts(wrapped, rewrite_html), strict=True):
        if re.search(pattern, re.sub("</?b>", "", translation.text)):
            inside = translation.text.partition("<b>")[2].partition("</b>")[0]
            judged += 1
            enclosed += bool(re.search(pattern, inside))
            exact += bool(re.fullmatch(pattern, inside))
    return [
        (
            f"Tags around a name or number ({judged} of {len(wrapped)} can be judged) that enclose it",
            f"{enclosed / judged:.1%}",
        ),
        ("Those that enclose exactly it", f"{exact / judged:.1%}"),
        ("How tags were placed", listed(pipeline.counts, lambda name: name.startswith("tag_"))),
    ]


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("english", type=Path)
    parser.add_argument("german", type=Path)
    parser.add_argument("--out", type=Path, default=Path("docs"))
    arguments = parser.parse_args()
    sources, references = (path.read_text("utf-8").splitlines() for path in (arguments.english, arguments.german))
    models = EmbeddedBackend(["t5-small"], Hardware())
    await models.load()
    rows = [*await quality(models, sources, references), *await tags(models.catalog, sources)]
    heading = f"t5-small on the {len(sources)} lines of `{arguments.english.name}`, beam 4, on {machine()}."
    publish(arguments.out / "benchmarks.md", "text", f"{heading}\n\n{table(['Measure', 'Result'], rows)}")


if __name__ == "__main__":
    asyncio.run(main())
