"""What the text pipeline does to quality and costs in time, with t5-small on a parallel English-German text."""

import argparse
import asyncio
import html
import random
import re
import time
from pathlib import Path

import sacrebleu

from tonle.documents.html import rewrite_html
from tonle.options import Options
from tonle.pipeline.pipeline import Pipeline
from tonle.pipeline.texts import translate_texts
from tonle.seam import Catalog
from tonle.settings import Hardware
from workers.loading import LocalModels

NAME_OR_NUMBER = re.compile(r"(?<=[a-z,] )(?:[A-Z][a-z]{3,}(?: [A-Z][a-z]{2,})*|\d+(?:[.,]\d+)*)(?=[ ,.])")
OPTIONS = Options(target="de")


async def quality(catalog: Catalog, sources: list[str], references: list[str]) -> None:
    model, pipeline = catalog.models[0], Pipeline(catalog, OPTIONS)
    bare = [reply.text for reply in (await model.translate(sources, OPTIONS.order(model.manifest, "en", "de"))).replies]
    translations = await translate_texts(pipeline, sources)
    for name, lines in (("Bare engine", bare), ("Pipeline", [each.text for each in translations])):
        chrf = sacrebleu.corpus_chrf(lines, [references]).score
        print(f"{name}: chrF {chrf:.2f}, {sum('⁇' in line for line in lines)} lines with ⁇")
    warned = sum(bool(each.warnings) for each in translations)
    print(f"{len(sources)} lines, {warned} with warnings: {dict(+pipeline.counts)}")


async def tags(catalog: Catalog, sources: list[str]) -> None:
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
    for pattern, translation in zip(wanted, await translate_texts(pipeline, wrapped, rewrite_html), strict=True):
        if re.search(pattern, re.sub("</?b>", "", translation.text)):
            inside = translation.text.partition("<b>")[2].partition("</b>")[0]
            judged += 1
            enclosed += bool(re.search(pattern, inside))
            exact += bool(re.fullmatch(pattern, inside))
    methods = {name: count for name, count in pipeline.counts.items() if name.startswith("tag_")}
    print(
        f"Tags: {judged} of {len(wrapped)} judged, {enclosed / judged:.1%} enclose, {exact / judged:.1%} exactly",
        methods,
    )


async def cost(catalog: Catalog, sources: list[str]) -> None:
    """In alternating rounds, so that a busy machine slows both alike."""
    model, seconds = catalog.models[0], [0.0, 0.0]
    for start in range(0, len(sources), 500):
        lines, started = sources[start : start + 500], time.perf_counter()
        await model.translate(lines, OPTIONS.order(model.manifest, "en", "de"))
        between = time.perf_counter()
        await translate_texts(Pipeline(catalog, OPTIONS), lines)
        seconds = [seconds[0] + between - started, seconds[1] + time.perf_counter() - between]
    print(f"Throughput with the pipeline: {seconds[0] / seconds[1]:.1%} of the bare engine's")


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("english", type=Path)
    parser.add_argument("german", type=Path)
    parser.add_argument("--only", choices=["quality", "tags", "cost"])
    arguments = parser.parse_args()
    sources, references = (path.read_text("utf-8").splitlines() for path in (arguments.english, arguments.german))
    models = LocalModels(["t5-small"], Hardware())
    await models.load()
    if arguments.only in (None, "quality"):
        await quality(models.catalog, sources, references)
    if arguments.only in (None, "tags"):
        await tags(models.catalog, sources)
    if arguments.only in (None, "cost"):
        await cost(models.catalog, sources)


if __name__ == "__main__":
    asyncio.run(main())
