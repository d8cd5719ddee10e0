"""CTranslate2 by itself, with Tonle's process settings, the full vocabulary, and the cheapest sound beam search."""

import json
from pathlib import Path

import ctranslate2

from workers.engine.tuning import tune_process


class Bare:
    def __init__(self, folder: Path, device: str, replicas: int, threads: int) -> None:
        tune_process()
        self._pieces = json.loads((folder / "shared_vocabulary.json").read_bytes())
        self._ids = {piece: index for index, piece in enumerate(self._pieces)}
        precision = "int8" if device == "cpu" else "float16"
        self._translator = ctranslate2.Translator(
            str(folder), device, compute_type=precision, inter_threads=replicas, intra_threads=threads
        )

    def translate(self, sources: list[list[int]], beam_size: int) -> list[list[int]]:
        batch = [[self._pieces[index] for index in source] for source in sources]
        results = self._translator.translate_batch(
            batch, beam_size=beam_size, length_penalty=0, max_decoding_length=128
        )
        return [[self._ids[piece] for piece in result.hypotheses[0]] for result in results]
