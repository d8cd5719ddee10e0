"""Netra in ONNX Runtime: an encoder graph and a cached decoder step."""

from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from benchmarks.baselines.search import Searcher


class Onnx(Searcher):
    def __init__(self, folder: Path, precision: str, threads: int, spin: bool) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.intra_op.allow_spinning", str(int(spin)))
        options.add_session_config_entry("session.force_spinning_stop", "1")
        providers = ["CPUExecutionProvider"]
        self._encoder = onnxruntime.InferenceSession(folder / f"encoder.{precision}.onnx", options, providers)
        self._step = onnxruntime.InferenceSession(folder / f"step.{precision}.onnx", options, providers)
        self.fixed = len(self._encoder.get_outputs())

    def start(self, sources: np.ndarray) -> list[Any]:
        state = self._encoder.run(None, {"input0": sources})
        empty_cache = [array[:, :, :0] for array in state[1:]]
        return [*state, *empty_cache]

    def step(self, tokens: np.ndarray, state: list[Any]) -> tuple[np.ndarray, list[Any]]:
        inputs = {f"input{index}": array for index, array in enumerate([tokens, *state])}
        logits, *cache = self._step.run(None, inputs)
        return logits, state[: self.fixed] + cache
