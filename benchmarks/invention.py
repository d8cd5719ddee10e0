"""How many invented translations are repaired or carry a warning, English to German, on files of short lines.

The labels are a model's: a multilingual sentence encoder compares each line with its translation. It has no part in
Tonle's own check.
"""

import argparse
import asyncio
from pathlib import Path

import torch
import transformers

from benchmarks.report import publish, table
from tonle.models.backend import Catalog
from tonle.options import Options
from tonle.pipeline.confidence import DOUBTFUL_BELOW
from tonle.pipeline.pipeline import Pipeline
from tonle.settings import Hardware
from workers.models.loading import EmbeddedBackend

JUDGE = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
OPTIONS = Options(source="en", target="de")
# Cosine similarities, by judgement. Lines between the two are counted as neither.
UNRELATED_BELOW = 0.5
FAITHFUL_FROM = 0.8
HEADER = ["Model", "File", "Lines", "Unrelated", "Repaired", "Warned", "Missed", "Faithful, yet warned", "Doubtful"]


class Judge:
    def __init__(self) -> None:
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(JUDGE)
        self._encoder = transformers.AutoModel.from_pretrained(JUDGE)

    def similarities(self, sources: list[str], translations: list[str]) -> list[float]:
        return torch.cosine_similarity(self._embed(sources), self._embed(translations)).tolist()

    @torch.no_grad()
    def _embed(self, texts: list[str]) -> torch.Tensor:
        sums = []
        for start in range(0, len(texts), 32):
            batch = self._tokenizer(texts[start : start + 32], padding=True, truncation=True, return_tensors="pt")
            states = self._encoder(**batch).last_hidden_state
            sums.append((states * batch.attention_mask[..., None]).sum(dim=1))
        return torch.cat(sums)


async def measure(catalog: Catalog, judge: Judge, lines: list[str], show: bool) -> list[object]:
    model = catalog.models[0]
    bare = await model.translate(lines, OPTIONS.decoding(model.manifest, "en", "de"))
    translations = await Pipeline(catalog, OPTIONS).translate_texts(lines)
    before = judge.similarities(lines, [hypothesis.text for hypothesis in bare.hypotheses])
    after = judge.similarities(lines, [translation.text for translation in translations])
    repaired = warned = missed = faithful = warned_without_cause = 0
    for line, translation, was, now in zip(lines, translations, before, after, strict=True):
        if was >= FAITHFUL_FROM:
            faithful += 1
            warned_without_cause += bool(translation.warnings)
        elif was >= UNRELATED_BELOW:
            continue
        elif translation.warnings:
            warned += 1
        elif now >= UNRELATED_BELOW:
            repaired += 1
        else:
            missed += 1
            if show:
                print(f"Missed: {line} -> {translation.text}")
    doubtful = sum(translation.confidence < DOUBTFUL_BELOW for translation in translations)
    unrelated = repaired + warned + missed
    false_alarms = f"{warned_without_cause} of {faithful}"
    return [len(lines), unrelated, repaired, warned, missed, false_alarms, f"{doubtful / len(lines):.0%}"]


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--model", action="append", required=True)
    parser.add_argument("--lines", type=int, default=300, help="the most lines to take from each file")
    parser.add_argument("--show", action="store_true", help="print the lines that were missed")
    parser.add_argument("--out", type=Path, default=Path("docs"))
    arguments = parser.parse_args()
    judge = Judge()
    rows = []
    for name in arguments.model:
        backend = EmbeddedBackend([name], Hardware())
        await backend.load()
        for path in arguments.files:
            lines = path.read_text("utf-8").splitlines()[: arguments.lines]
            figures = await measure(backend.catalog, judge, lines, arguments.show)
            rows.append([backend.catalog.models[0].manifest.name, path.stem, *figures])
    publish(arguments.out / "api.md", "invention", table(HEADER, rows))


if __name__ == "__main__":
    asyncio.run(main())
