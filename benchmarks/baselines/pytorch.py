"""Netra in PyTorch, with a cached decoder, and the same two graphs exported to ONNX."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import torch

from benchmarks.baselines.search import Searcher
from tests.standin.network import Network


class Graphs(torch.nn.Module):
    """The network with its state as a flat list: the mask, the source's keys and values, then the target's."""

    def __init__(self, release: Path) -> None:
        super().__init__()
        self.network = Network.load(release)
        self.fixed = 1 + 2 * len(self.network.decoder.layers)

    def forward(self, ids: torch.Tensor, *state: torch.Tensor) -> tuple[torch.Tensor, ...]:
        if not state:
            memory, mask = self.network.encode(ids)
            return mask, *(tensor for pair in memory for tensor in pair)
        mask = state[0]
        pairs = list(zip(state[1::2], state[2::2], strict=True))
        layers = len(pairs) // 2
        logits, present = self.network.step(ids, pairs[:layers], mask, pairs[layers:])
        return logits, *(tensor for pair in present for tensor in pair)


class PyTorch(Searcher):
    def __init__(self, release: Path, device: str) -> None:
        self._graphs = Graphs(release).to(device)
        self._device = device
        self.fixed = self._graphs.fixed

    @torch.inference_mode()
    def start(self, sources: np.ndarray) -> list[Any]:
        state = self._graphs(torch.from_numpy(sources).to(self._device))
        empty_cache = [tensor[:, :, :0] for tensor in state[1:]]
        return [*state, *empty_cache]

    @torch.inference_mode()
    def step(self, tokens: np.ndarray, state: list[Any]) -> tuple[np.ndarray, list[Any]]:
        logits, *cache = self._graphs(torch.tensor(tokens, device=self._device), *state)
        return logits.cpu().numpy(), state[: self.fixed] + cache


@torch.no_grad()
def export_onnx(release: Path, folder: Path) -> None:
    """Write the encoder and the decoder's step, each in float32 and in int8."""
    graphs = Graphs(release).eval()
    # Examples to trace with. Any sizes and token will do.
    sources = torch.full((2, 7), 9)
    mask, *memory = graphs(sources)
    cache = [tensor[:, :, :3].clone() for tensor in memory]

    _export(graphs, folder, "encoder", [sources], [{0: "rows", 1: "source"}])
    axes = [{0: "rows"}, {0: "rows", 3: "source"}]
    axes += [{0: "rows", 2: "source"} for _ in memory]
    axes += [{0: "rows", 2: "past"} for _ in cache]
    _export(graphs, folder, "step", [sources[:, 0], mask, *memory, *cache], axes)


def _export(graphs: Graphs, folder: Path, name: str, inputs: list[torch.Tensor], axes: list[dict[int, str]]) -> None:
    """Write one graph. `axes` names, for each input, the dimensions that vary."""
    from onnxruntime.quantization import quantize_dynamic

    names = [f"input{index}" for index in range(len(inputs))]
    dynamic_axes = dict(zip(names, axes, strict=True))
    path = folder / f"{name}.float32.onnx"
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(graphs, tuple(inputs), path, input_names=names, dynamic_axes=dynamic_axes, dynamo=False)
    quantize_dynamic(path, folder / f"{name}.int8.onnx", ["MatMul", "Gemm"], extra_options={"MatMulConstBOnly": True})
