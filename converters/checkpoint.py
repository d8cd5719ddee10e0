"""A checkpoint's files, and the tensors and configuration in them."""

import hashlib
import json
import pickle
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  (teaches NumPy bfloat16)
import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from tonle.errors import ModelError

Tensors = dict[str, NDArray[Any]]
_WEIGHTS = ("model.safetensors", "checkpoint.pt", "pytorch_model.bin", "*.safetensors", "*.pt")


@dataclass
class Checkpoint:
    weights: Path
    tokenizer: Path | None

    @classmethod
    def find(cls, path: Path, tokenizer: Path | None = None) -> "Checkpoint":
        """Take a weights file, or a folder that holds one."""
        if path.is_dir():
            folder = path / "pytorch" if (path / "pytorch").is_dir() else path
            found = next(filter(None, (sorted(folder.glob(pattern)) for pattern in _WEIGHTS)), [])
            if len(found) != 1:
                raise ModelError(
                    f"{path} holds {len(found)} weights files. "
                    "Name one .safetensors or .pt file, or a model folder made by `tonle convert`."
                )
            path = found[0]
        beside = sorted(path.parent.glob("*.model"))
        if not tokenizer and len(beside) > 1:
            raise ModelError(f"{path.parent} holds several tokenizers. Choose one with `tonle convert --tokenizer`.")
        return cls(path, tokenizer or next(iter(beside), None))

    def digest(self) -> str:
        digest = hashlib.sha256()
        for path in (self.weights, self.weights.with_name("config.json"), self.tokenizer):
            if path and path.is_file():
                with path.open("rb") as file:
                    digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()

    @property
    def tensors(self) -> Tensors:
        return self._contents[0]

    @property
    def config(self) -> dict[str, Any]:
        return self._contents[1]

    @cached_property
    def _contents(self) -> tuple[Tensors, dict[str, Any]]:
        config_file = self.weights.with_name("config.json")
        try:
            config = dict(json.loads(config_file.read_bytes())) if config_file.is_file() else {}
        except (ValueError, TypeError) as error:
            raise ModelError(f"{config_file} is not a JSON object: {error}") from error
        try:
            if self.weights.suffix == ".safetensors":
                tensors = safetensors.numpy.load_file(self.weights)
            else:
                tensors, own_config = _read_pytorch(self.weights)
                config |= own_config
        except (safetensors.SafetensorError, RuntimeError, EOFError, OSError) as error:
            raise ModelError(f"{self.weights} is damaged or incomplete: {error}. Fetch or save it again.") from error
        # torch.compile adds this to the names.
        return {name.replace("_orig_mod.", ""): tensor for name, tensor in tensors.items()}, config


def _read_pytorch(path: Path) -> tuple[Tensors, dict[str, Any]]:
    try:
        import torch
    except ImportError as error:
        raise ModelError(
            f"Reading {path.name} needs PyTorch. Install the extra (pip install '.[torch]' in Tonle's checkout), "
            "or save the weights as safetensors."
        ) from error
    try:
        saved = torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        raise ModelError(
            f"{path} is not a file of plain weights, and loading anything else could run code. "
            "Save only tensors, numbers and strings in it."
        ) from error
    state = saved.get("model", saved) if isinstance(saved, dict) else None
    if not isinstance(state, dict) or not all(isinstance(value, torch.Tensor) for value in state.values()):
        raise ModelError(f"{path} is neither a state dict nor a dict with one under 'model'.")
    config = dict(saved.get("cfg", {}))
    if "vocab_size" in saved:
        config["vocab_size"] = saved["vocab_size"]
    return {name: np.asarray(tensor.detach().float().numpy()) for name, tensor in state.items()}, config
