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
        pairs = list(zip(state[1::2], state[2::2], strict=True))
        logits, present = self.network.step(ids, pairs[: len(pairs) // 2], state[0], pairs[len(pairs) // 2 :])
        return logits, *(tensor for pair in present for tensor in pair)


class PyTorch(Searcher):
    def __init__(self, release: Path, device: str) -> None:
        self._graphs, self._device = Graphs(release).to(device), device
        self.fixed = self._graphs.fixed

    @torch.inference_mode()
    def start(self, sources: np.ndarray) -> list[Any]:
        state = self._graphs(torch.from_numpy(sources).to(self._device))
        return [*state, *(tensor[:, :, :0] for tensor in state[1:])]

    @torch.inference_mode()
    def step(self, tokens: np.ndarray, state: list[Any]) -> tuple[np.ndarray, list[Any]]:
        logits, *cache = self._graphs(torch.tensor(tokens, device=self._device), *state)
        return logits.cpu().numpy(), state[: self.fixed] + cache


@torch.no_grad()
def export_onnx(release: Path, folder: Path) -> None:
    from onnxruntime.quantization import quantize_dynamic

    graphs, sources = Graphs(release).eval(), torch.full((2, 7), 9)
    fixed = graphs(sources)
    state = [*fixed, *(tensor[:, :, :3].clone() for tensor in fixed[1:])]
    lengths = [{0: "rows", 3: "source"}] + [
        {0: "rows", 2: "source" if i < len(fixed) else "past"} for i in range(1, len(state))
    ]
    for name, inputs, axes in (
        ("encoder", [sources], [{0: "rows", 1: "source"}]),
        ("step", [sources[:, 0], *state], [{0: "rows"}, *lengths]),
    ):
        names, path = [f"input{index}" for index in range(len(inputs))], folder / f"{name}.float32.onnx"
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                graphs,
                tuple(inputs),
                path,
                input_names=names,
                dynamic_axes=dict(zip(names, axes, strict=True)),
                dynamo=False,
            )
        quantize_dynamic(
            path, folder / f"{name}.int8.onnx", ["MatMul", "Gemm"], extra_options={"MatMulConstBOnly": True}
        )
