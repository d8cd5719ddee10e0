"""t5-small from English to German, with chrF beside every speed: Tonle, CTranslate2's own conversion, Transformers."""

import argparse
import multiprocessing
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import loky
import sacrebleu

from benchmarks import interfaces
from benchmarks.report import machine, publish, table
from converters.sources import T5_SMALL, fetch
from tests.harness.processes import Server

PREFIX = "translate English to German: "


def ctranslate2_own(sources: list[str], beam_size: int) -> tuple[list[str], float]:
    import ctranslate2
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(T5_SMALL.repository)
    with tempfile.TemporaryDirectory() as folder:
        ctranslate2.converters.TransformersConverter(T5_SMALL.repository).convert(
            folder, quantization="int8", force=True
        )
        translator = ctranslate2.Translator(folder, inter_threads=loky.cpu_count(), intra_threads=1)
    started = time.perf_counter()
    batch = [tokenizer.convert_ids_to_tokens(ids) for ids in tokenizer([PREFIX + text for text in sources]).input_ids]
    results = translator.translate_batch(batch, beam_size=beam_size, max_batch_size=64 if beam_size == 1 else 24)
    ids = [tokenizer.convert_tokens_to_ids(result.hypotheses[0]) for result in results]
    return tokenizer.batch_decode(ids), time.perf_counter() - started


def transformers_batched(sources: list[str], beam_size: int) -> tuple[list[str], float]:
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(T5_SMALL.repository)
    model = transformers.T5ForConditionalGeneration.from_pretrained(fetch(T5_SMALL))
    started, results, size = time.perf_counter(), {}, 32 if beam_size == 1 else 16
    ordered = sorted(sources, key=len)
    for batch in (ordered[start : start + size] for start in range(0, len(ordered), size)):
        inputs = tokenizer([PREFIX + text for text in batch], padding=True, return_tensors="pt")
        ids = model.generate(
            **inputs, num_beams=beam_size, max_new_tokens=2 * inputs.input_ids.shape[1], early_stopping=beam_size > 1
        )
        results.update(zip(batch, tokenizer.batch_decode(ids, skip_special_tokens=True), strict=True))
    return [results[text] for text in sources], time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("english", type=Path)
    parser.add_argument("german", type=Path)
    parser.add_argument("--every", type=int, default=2, help="use one line in this many")
    parser.add_argument("--out", type=Path, default=Path("docs"))
    arguments = parser.parse_args()
    sources, references = (
        path.read_text("utf-8").splitlines()[:: arguments.every] for path in (arguments.english, arguments.german)
    )
    rows = []

    def add(name: str, mode: str, translations: list[str], seconds: float) -> None:
        rows.append(
            (
                name,
                mode,
                f"{len(sources) / seconds:.1f}",
                f"{sacrebleu.corpus_chrf(translations, [references]).score:.2f}",
            )
        )
        print(rows[-1], flush=True)

    with Server("--model", "t5-small") as server, interfaces.through_redis("t5-small") as (api, _):
        server.translate(["Warm up, please."], "de")
        for name, each, modes in (
            ("Tonle", server, ("greedy", "adaptive", "beam")),
            ("Tonle through Redis", api, ("beam",)),
        ):
            for mode in modes:
                translations, _, seconds = interfaces.requests(each, [sources], "de", mode, 1)
                add(name, mode, translations, seconds)
    for name, baseline in (
        ("CTranslate2's own conversion, int8", ctranslate2_own),
        ("Transformers, batched", transformers_batched),
    ):
        for mode, beam_size in (("greedy", 1), ("beam", 4)):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                add(name, mode, *process.submit(baseline, sources, beam_size).result())
    heading = f"{len(sources)} lines of `{arguments.english.name}` as one list, beam 4, on {machine()}."
    publish(
        arguments.out / "benchmarks.md",
        "t5",
        f"{heading}\n\n{table(['Runtime', 'Mode', 'Lines a second', 'chrF'], rows)}",
    )


if __name__ == "__main__":
    main()
