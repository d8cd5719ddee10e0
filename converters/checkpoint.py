"""A checkpoint's files, and the tensors and configuration in them."""

import hashlib
import json
import pickle
import zipfile
from collections import ChainMap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors
import yaml
from numpy.typing import NDArray

from converters.exports.files import SUBFOLDER, Export, find_export, require_onnx
from tonle.errors import ModelError

Tensors = Mapping[str, NDArray[Any]]
# The first pattern that matches anything decides. An index lists the files ("shards") of a large checkpoint.
_WEIGHTS_PATTERNS = (
    "model.safetensors",
    "*.safetensors.index.json",
    "checkpoint.pt",
    "pytorch_model.bin",
    "*.bin.index.json",
    "*.safetensors",
    "*.pt",
    "*.pth",
)
_COMPANION_SUFFIXES = (".json", ".model", ".spm", ".md")  # configurations, tokenizers and the model card
_COMPILED_PREFIX = "_orig_mod."  # torch.compile adds it to tensor names


class _Contents(NamedTuple):
    tensors: Tensors
    config: dict[str, Any]  # what a training script saved with the tensors


class _SafetensorsFile(Tensors):
    """Reads a tensor each time it is asked for, so that a conversion does not hold a large model twice."""

    def __init__(self, path: Path) -> None:
        import ml_dtypes  # noqa: F401  It teaches NumPy bfloat16, and is slow to import

        self._file: Any = safetensors.safe_open(path, framework="numpy")
        names = self._file.keys()  # type: ignore[no-untyped-call]
        self._stored_names = {name.replace(_COMPILED_PREFIX, ""): name for name in names}

    def __getitem__(self, name: str) -> NDArray[Any]:
        return np.asarray(self._file.get_tensor(self._stored_names[name]))

    def __contains__(self, name: object) -> bool:
        return name in self._stored_names

    def __iter__(self) -> Iterator[str]:
        return iter(self._stored_names)

    def __len__(self) -> int:
        return len(self._stored_names)


@dataclass
class Checkpoint:
    """A weights file, or the index of several, and its tokenizer. Other files are looked for beside the weights."""

    weights: Path
    tokenizer: Path | None
    export: Export | None = None  # if the weights are in ONNX graphs, of which `weights` is the encoder's

    @classmethod
    def find(cls, path: Path, tokenizer: Path | None = None) -> "Checkpoint":
        """Take a weights file, or a folder that holds one. The tokenizer defaults to the one beside the weights."""
        found = _find_weights(path) if path.is_dir() else [path]
        only_onnx = all(file.suffix == ".onnx" for file in found)
        export = find_export(path) if only_onnx else None
        if not export and len(found) != 1:
            raise ModelError(
                f"{path} holds {len(found)} weights files. "
                "Name one .safetensors, .pt or .onnx file, or a model folder made by `tonle convert`."
            )
        checkpoint = cls(export.encoder if export else found[0], tokenizer, export)
        for folder in checkpoint._folders:
            checkpoint.tokenizer = checkpoint.tokenizer or _find_tokenizer(folder)
        return checkpoint

    def beside(self, name: str) -> Path:
        """The path of a file that comes with the weights."""
        paths = [folder / name for folder in self._folders]
        return next((path for path in paths if path.exists()), paths[-1])

    def json(self, name: str) -> dict[str, Any]:
        """Read a JSON object from a file beside the weights. A file that does not exist gives an empty one."""
        path = self.beside(name)
        try:
            return dict(json.loads(path.read_bytes())) if path.is_file() else {}
        except (ValueError, TypeError) as error:
            raise ModelError(f"{path} is not a JSON object: {error}") from error

    def require_tokenizer(self) -> Path:
        if not self.tokenizer:
            raise ModelError(f"{self.weights} comes with no tokenizer. Give its file: `tonle convert --tokenizer`.")
        return self.tokenizer

    @cached_property
    def card(self) -> dict[str, Any]:
        """The front matter of the model card, README.md. It is empty if there is none that can be read."""
        readme = self.beside("README.md")
        if not readme.is_file():
            return {}
        text = readme.read_text("utf-8-sig", "replace")
        if not text.startswith("---"):
            return {}
        front_matter = text.split("---")[1]
        try:
            return dict(yaml.load(front_matter, yaml.BaseLoader))
        except (yaml.YAMLError, TypeError, ValueError):
            return {}

    @property
    def licence(self) -> str:
        """The licence that the model card states, if any."""
        return str(self.card.get("license", ""))

    @cached_property
    def weights_digest(self) -> str:
        """A hash of the weights alone."""
        return _digest(self.export.files() if self.export else self._shards)

    def digest(self) -> str:
        """A hash of all the files that a conversion may read."""
        neighbours = [path for folder in self._folders for path in sorted(folder.iterdir())]
        companions = [path for path in neighbours if path.suffix in _COMPANION_SUFFIXES and path.is_file()]
        return self.weights_digest + _digest(companions)

    @cached_property
    def config(self) -> dict[str, Any]:
        """The settings in config.json, and over them any that a training script saved in the weights file."""
        config = self.json("config.json")
        from_transformers = "model_type" in config
        if not self.export and (from_transformers or self.weights.suffix == ".safetensors"):
            return config  # the weights hold no settings, so they need not be loaded
        return config | self._contents.config

    @property
    def tensors(self) -> Tensors:
        return self._contents.tensors

    @property
    def _folders(self) -> list[Path]:
        """Where the other files are: beside the weights, or above an export's own subfolder."""
        folder = self.weights.parent
        return [folder, folder.parent] if self.export and folder.name == SUBFOLDER else [folder]

    @property
    def _shards(self) -> list[Path]:
        """The files that hold the tensors."""
        if self.weights.suffix != ".json":
            return [self.weights]
        shard_of_tensor = self.json(self.weights.name).get("weight_map", {})
        return sorted({self.beside(shard) for shard in shard_of_tensor.values()})

    @cached_property
    def _contents(self) -> _Contents:
        if self.export:
            return _read_export(self.export, self.json("config.json"))
        shards = [_read_shard(path) for path in self._shards]
        tensors: list[Any] = [shard.tensors for shard in shards]  # ChainMap's type asks for maps that can be changed
        return _Contents(ChainMap(*tensors), shards[-1].config if shards else {})


def _find_weights(path: Path) -> list[Path]:
    """The weights files of the best kind in a folder, or in its subfolder pytorch/, where Netra's release has it."""
    folder = path / "pytorch" if (path / "pytorch").is_dir() else path
    found: list[Path] = []
    for pattern in _WEIGHTS_PATTERNS:
        found = list(folder.glob(pattern))
        if found:
            break
    return found


def _find_tokenizer(folder: Path) -> Path | None:
    """The folder's one SentencePiece model, or else its tokenizer.json."""
    found = list(folder.glob("*.model")) or list(folder.glob("tokenizer.json"))
    if len(found) > 1:
        raise ModelError(f"{folder} holds several tokenizers. Choose one with `tonle convert --tokenizer`.")
    return found[0] if found else None


def _digest(paths: list[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        if not path.is_file():
            raise ModelError(f"{path} is missing, and holds part of the weights. Fetch or copy it too.")
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _read_shard(path: Path) -> _Contents:
    try:
        if path.suffix == ".safetensors":
            return _Contents(_SafetensorsFile(path), {})
        return _read_pytorch(path)
    except (safetensors.SafetensorError, RuntimeError, EOFError, OSError) as error:
        raise ModelError(f"{path} is damaged or incomplete: {error}. Fetch or save it again.") from error


def _read_export(export: Export, config: dict[str, Any]) -> _Contents:
    if "model_type" not in config:
        raise ModelError(
            f"{export.encoder} comes with no config.json from Transformers. Put the model's own beside it."
        )
    if config["model_type"] != "t5":
        raise ModelError(
            f"{export.encoder} is of the architecture {config['model_type']!r}, and only T5 and ByT5 are read back "
            "from ONNX. Use the model's safetensors or PyTorch weights."
        )
    require_onnx()
    from converters.exports.t5 import ExportedT5

    tensors = ExportedT5(export)
    return _Contents(tensors, tensors.config)


def _read_pytorch(path: Path) -> _Contents:
    """Read a state dict, or a dict of `model`, `cfg` and `vocab_size` as Netra's training script saves it."""
    try:
        import torch
    except ImportError as error:
        raise ModelError(
            f"Reading {path.name} needs PyTorch. Install the extra (pip install '.[torch]' in Tonle's checkout), "
            "or save the weights as safetensors."
        ) from error
    try:
        # Mapping the file saves memory. PyTorch's older format, which is no zip file, cannot be mapped.
        saved = torch.load(path, map_location="cpu", weights_only=True, mmap=zipfile.is_zipfile(path))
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
    tensors = {
        name.replace(_COMPILED_PREFIX, ""): np.asarray(tensor.detach().float().numpy())
        for name, tensor in state.items()
    }
    return _Contents(tensors, config)
