"""What the text pipeline does to quality and costs in time, with t5-small on a parallel English-German text."""

import argparse
import asyncio
import html
import random
import re
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import sacrebleu

from benchmarks.report import machine, publish, table
from tonle.documents.markup.html import rewrite_html
from tonle.models.backend import Catalog
from tonle.options import Options
from tonle.pipeline.pipeline import Pipeline
from tonle.settings import Hardware
from workers.models.loading import EmbeddedBackend

NAME_OR_NUMBER = re.compile(r"(?<=[a-z,] )(?:[A-Z][a-z]{3,}(?: [A-Z][a-z]{2,})*|\d+(?:[.,]\d+)*)(?=[ ,.])")
OPTIONS = Options(target="de")


def listed(counts: Counter[str], wanted: Callable[[str], bool]) -> str:
    return ", ".join(f"`{name}` {count}" for name, count in counts.most_common() if count and wanted(name))


async def quality(catalog: Catalog, sources: list[str], references: list[str]) -> list[tuple[str, str]]:
    """The bare engine and the pipeline take turns, so that a busy machine slows both alike."""
    model, pipeline, seconds = catalog.models[0], Pipeline(catalog, OPTIONS), [0.0, 0.0]
    bare, translations = [], []
    for start in range(0, len(sources), 500):
        lines, started = sources[start : start + 500], time.perf_counter()
        bare += (await model.translate(lines, OPTIONS.decoding(model.manifest, "en", "de"))).hypotheses
        between = time.perf_counter()
        translations += await pipeline.translate_texts(lines)
        seconds = [seconds[0] + between - started, seconds[1] + time.perf_counter() - between]
    before, after = (
        sacrebleu.corpus_chrf([each.text for each in side], [references]).score for side in (bare, translations)
    )
    return [
        ("chrF of the bare engine, and with the pipeline", f"{before:.2f}, {after:.2f}"),
        ("Throughput, against the bare engine's", f"{seconds[0] / seconds[1]:.1%}"),
        ("Lines with `⁇`", str(sum("⁇" in each.text for each in translations))),
        ("Lines with a warning", str(sum(bool(each.warnings) for each in translations))),
        ("Faults found", listed(pipeline.counts, lambda name: name.startswith("fault_"))),
        ("Fallbacks used", listed(pipeline.counts, lambda name: not name.startswith("fault_"))),
    ]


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
    rows = [*await quality(models.catalog, sources, references), *await tags(models.catalog, sources)]
    heading = f"t5-small on the {len(sources)} lines of `{arguments.english.name}`, beam 4, on {machine()}."
    publish(arguments.out / "benchmarks.md", "text", f"{heading}\n\n{table(['Measure', 'Result'], rows)}")


if __name__ == "__main__":
    asyncio.run(main())
