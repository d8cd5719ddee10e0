"""Runs a baseline in a process of its own, so that none inherits another's threads or settings."""

import multiprocessing
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from importlib import import_module
from pathlib import Path
from typing import Any

from benchmarks.baselines.model_text import ModelText
from benchmarks.baselines.search import UNKNOWN, Searcher
from benchmarks.interfaces import Timed

# In the baseline's process.
_text: ModelText
_runtime: Any


class Baseline:
    """A runtime, named by its class, that `feeders` threads give batches to."""

    def __init__(self, model: Path, runtime: str, arguments: tuple[Any, ...], feeders: int = 1) -> None:
        self._feeders = feeders
        self._process = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        self._process.submit(_load, model, runtime, arguments).result()

    def singly(self, texts: list[str], target: str, beam_size: int) -> Timed:
        """Time one sentence after another, from text to text."""
        return self._process.submit(_time_texts, texts, target, beam_size, 1, 1).result()

    def batched(self, texts: list[str], target: str, beam_size: int, batch_size: int) -> Timed:
        """Time batches, from text to text."""
        return self._process.submit(_time_texts, texts, target, beam_size, batch_size, self._feeders).result()

    def on_tokens(self, texts: list[str], target: str, beam_size: int, batch_size: int) -> Timed:
        """Time batches in the runtime alone. On a fast device, Python's work on the text would hide its speed."""
        return self._process.submit(_time_tokens, texts, target, beam_size, batch_size, self._feeders).result()

    def close(self) -> None:
        self._process.shutdown()


class _OnPieces:
    """Lets a runtime that works on token ids take and give pieces, as CTranslate2 does."""

    def __init__(self, searcher: Searcher, vocabulary: list[str]) -> None:
        self._searcher = searcher
        self._pieces = vocabulary
        self._ids = {piece: id for id, piece in enumerate(vocabulary)}

    def translate(self, sources: list[list[str]], beam_size: int) -> list[list[str]]:
        source_ids = [[self._ids.get(piece, UNKNOWN) for piece in source] for source in sources]
        return [[self._pieces[id] for id in output] for output in self._searcher.translate(source_ids, beam_size)]


def _load(model: Path, runtime: str, arguments: tuple[Any, ...]) -> None:
    global _text, _runtime
    _text = ModelText(model)
    module = import_module(f"benchmarks.baselines.{runtime.lower()}")
    _runtime = getattr(module, runtime)(*arguments)
    if isinstance(_runtime, Searcher):
        _runtime = _OnPieces(_runtime, _text.tokenizer.vocabulary())


def _time_texts(texts: list[str], target: str, beam_size: int, batch_size: int, feeders: int) -> Timed:
    def translate(batch: list[str]) -> list[str]:
        sources = [_text.encode(text, target) for text in batch]
        return [_text.decode(pieces, target) for pieces in _runtime.translate(sources, beam_size)]

    return Timed(*_time_batches(translate, texts, batch_size, feeders))


def _time_tokens(texts: list[str], target: str, beam_size: int, batch_size: int, feeders: int) -> Timed:
    encoded = {text: _text.encode(text, target) for text in set(texts)}
    sources = [encoded[text] for text in texts]
    outputs, latencies, seconds = _time_batches(
        lambda batch: _runtime.translate(batch, beam_size), sources, batch_size, feeders
    )
    return Timed([_text.decode(pieces, target) for pieces in outputs], latencies, seconds)


def _time_batches(
    translate: Callable[[list[Any]], list[Any]], sources: list[Any], batch_size: int, feeders: int
) -> tuple[list[Any], list[float], float]:
    """Translate batches of like length. Give the outputs in order, each batch's seconds, and the seconds in all."""
    outputs: list[Any] = [None] * len(sources)

    def time_batch(indices: list[int]) -> float:
        batch_started = time.perf_counter()
        batch = [sources[index] for index in indices]
        for index, output in zip(indices, translate(batch), strict=True):
            outputs[index] = output
        return time.perf_counter() - batch_started

    started = time.perf_counter()
    longest_first = sorted(range(len(sources)), key=lambda index: -len(sources[index]))
    batches = [longest_first[start : start + batch_size] for start in range(0, len(sources), batch_size)]
    with ThreadPoolExecutor(feeders) as threads:
        latencies = list(threads.map(time_batch, batches))
    return outputs, latencies, time.perf_counter() - started
