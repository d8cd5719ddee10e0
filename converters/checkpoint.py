"""A checkpoint's files, and the tensors and configuration in them."""

import hashlib
import json
import pickle
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  (teaches NumPy bfloat16)
import numpy as np
import safetensors.numpy
import yaml
from numpy.typing import NDArray

from tonle.errors import ModelError

Tensors = dict[str, NDArray[Any]]
_WEIGHTS: tuple[str, ...] = (
    "model.safetensors",
    "*.safetensors.index.json",
    "checkpoint.pt",
    "pytorch_model.bin",
    "*.bin.index.json",
)
_WEIGHTS += ("*.safetensors", "*.pt", "*.pth")
_COMPANIONS = (".json", ".model", ".spm", ".md")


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
        beside = sorted(path.parent.glob("*.model")) or sorted(path.parent.glob("tokenizer.json"))
        if not tokenizer and len(beside) > 1:
            raise ModelError(f"{path.parent} holds several tokenizers. Choose one with `tonle convert --tokenizer`.")
        return cls(path, tokenizer or next(iter(beside), None))

    def beside(self, name: str) -> Path:
        return self.weights.with_name(name)

    def json(self, name: str) -> dict[str, Any]:
        """A file beside the weights, or nothing if there is none."""
        try:
            return dict(json.loads(self.beside(name).read_bytes())) if self.beside(name).is_file() else {}
        except (ValueError, TypeError) as error:
            raise ModelError(f"{self.beside(name)} is not a JSON object: {error}") from error

    def require_tokenizer(self) -> Path:
        if not self.tokenizer:
            raise ModelError(f"{self.weights} comes with no tokenizer. Give its file: `tonle convert --tokenizer`.")
        return self.tokenizer

    @cached_property
    def card(self) -> dict[str, Any]:
        """The front matter of the model card."""
        text = self.beside("README.md").read_text("utf-8-sig", "replace") if self.beside("README.md").is_file() else ""
        with suppress(yaml.YAMLError, TypeError, ValueError):
            return dict(yaml.load(text.split("---")[1], yaml.BaseLoader)) if text.startswith("---") else {}
        return {}

    @property
    def licence(self) -> str:
        return str(self.card.get("license", ""))

    @cached_property
    def weights_digest(self) -> str:
        return _digest(self._shards)

    def digest(self) -> str:
        """Of all that a conversion may read."""
        companions = [path for path in sorted(self.weights.parent.iterdir()) if path.suffix in _COMPANIONS]
        return self.weights_digest + _digest([path for path in companions if path.is_file()])

    @cached_property
    def config(self) -> dict[str, Any]:
        config = self.json("config.json")
        return config if "model_type" in config or self.weights.suffix == ".safetensors" else config | self._contents[1]

    @property
    def tensors(self) -> Tensors:
        return self._contents[0]

    @property
    def _shards(self) -> list[Path]:
        if self.weights.suffix != ".json":
            return [self.weights]
        return sorted({self.beside(name) for name in self.json(self.weights.name).get("weight_map", {}).values()})

    @cached_property
    def _contents(self) -> tuple[Tensors, dict[str, Any]]:
        tensors: Tensors = {}
        config: dict[str, Any] = {}
        for path in self._shards:
            try:
                own, config = (
                    (safetensors.numpy.load_file(path), {}) if path.suffix == ".safetensors" else _read_pytorch(path)
                )
            except (safetensors.SafetensorError, RuntimeError, EOFError, OSError) as error:
                raise ModelError(f"{path} is damaged or incomplete: {error}. Fetch or save it again.") from error
            tensors |= {name.replace("_orig_mod.", ""): tensor for name, tensor in own.items()}  # torch.compile adds it
        return tensors, config


def _digest(paths: list[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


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
