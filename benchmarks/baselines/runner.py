"""Runs a baseline in a process of its own, from text to text, so that none inherits another's threads or settings."""

import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from importlib import import_module
from pathlib import Path
from typing import Any

from tonle.models.manifest import read_manifest
from tonle.models.tokenizer import decode
from tonle.text.preparation import prepare

_loaded: dict[str, Any] = {}


class Baseline:
    """`workers` threads feed it batches."""

    def __init__(self, model: Path, runtime: str, arguments: tuple[Any, ...], workers: int = 1) -> None:
        self._workers = workers
        self._process = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        self._process.submit(_load, model, runtime, arguments).result()

    def run(self, texts: list[str], target: str, beam_size: int, batch: int) -> tuple[list[str], list[float], float]:
        """The translations, the seconds of each batch, and the seconds in all."""
        return self._process.submit(_run, texts, target, beam_size, batch, self._workers if batch else 1).result()

    def close(self) -> None:
        self._process.shutdown()


def _load(model: Path, runtime: str, arguments: tuple[Any, ...]) -> None:
    manifest = read_manifest(model)
    tokenizer = manifest.load_tokenizer((model / manifest.tokenizer.file).read_bytes())
    pieces = tokenizer.vocabulary()
    _loaded.update(
        manifest=manifest, tokenizer=tokenizer, pieces=pieces, ids={piece: i for i, piece in enumerate(pieces)}
    )
    _loaded["runtime"] = getattr(import_module(f"benchmarks.baselines.{runtime.lower()}"), runtime)(*arguments)


def _run(
    texts: list[str], target: str, beam_size: int, batch: int, workers: int
) -> tuple[list[str], list[float], float]:
    direction = next(each for each in _loaded["manifest"].directions if each.target == target)
    tokenizer, started, results = _loaded["tokenizer"], time.perf_counter(), [""] * len(texts)

    def translate(indices: list[int]) -> float:
        begun = time.perf_counter()
        encoded = [
            tokenizer.encode(f"{direction.prefix} {prepare(texts[index], direction.prepare)}") for index in indices
        ]
        sources = [[_loaded["ids"].get(piece, 1) for piece in pieces] for pieces in encoded]
        for index, ids in zip(indices, _loaded["runtime"].translate(sources, beam_size), strict=True):
            results[index] = prepare(decode([_loaded["pieces"][each] for each in ids]), direction.finish)
        return time.perf_counter() - begun

    order, size = sorted(range(len(texts)), key=lambda index: -len(texts[index])), batch or 1
    with ThreadPoolExecutor(workers) as threads:
        seconds = list(threads.map(translate, (order[start : start + size] for start in range(0, len(order), size))))
    return results, seconds, time.perf_counter() - started
