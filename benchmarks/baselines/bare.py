"""CTranslate2 by itself, with Tonle's process settings, the full vocabulary, and the cheapest sound beam search."""

from pathlib import Path

import ctranslate2

from benchmarks.baselines.search import MOST_TOKENS
from workers.engine.tuning import tune_process

PRECISIONS = {"cpu": "int8", "cuda": "float16"}


class Bare:
    def __init__(self, folder: Path, device: str, replicas: int, threads: int) -> None:
        tune_process()
        self._translator = ctranslate2.Translator(
            str(folder), device, compute_type=PRECISIONS[device], inter_threads=replicas, intra_threads=threads
        )

    def translate(self, sources: list[list[str]], beam_size: int) -> list[list[str]]:
        results = self._translator.translate_batch(
            sources, beam_size=beam_size, length_penalty=0, max_decoding_length=MOST_TOKENS
        )
        return [result.hypotheses[0] for result in results]
