"""Chooses the encoder's and the decoder's graph from the many that an export may have."""

import re
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from tonle.errors import ModelError

SUBFOLDER = "onnx"  # where Transformers.js keeps the graphs, below the configuration and the tokenizer
# The words by which Optimum and Transformers.js name a graph's variants, best first. Full precision has none.
_VARIANTS = (
    {"fp16"},
    {"quantized", "int8", "uint8", "qint8", "quint8", "q8"},
    {"optimized", "o1", "o2", "o3", "o4"},
    {"q4", "q4f16", "bnb4", "int4"},
)


class Export(NamedTuple):
    """The two graphs that hold all the weights."""

    encoder: Path
    decoder: Path

    def files(self) -> list[Path]:
        """The graphs, and the files of external data that they name."""
        require_onnx()
        from converters.exports.graph import data_files

        return [*self, *data_files(self.encoder), *data_files(self.decoder)]


def require_onnx() -> None:
    if not find_spec("onnx"):
        raise ModelError(
            "This model has only ONNX files, and reading them needs the onnx package. "
            "Install the extra: pip install '.[onnx]' in Tonle's checkout."
        )


def find_export(path: Path) -> Export | None:
    """The best export in a folder, or the one of which a file is part. None if there is no ONNX file."""
    if path.is_dir():
        return choose_export(path, [*path.glob("*"), *path.glob(f"{SUBFOLDER}/*")])
    if path.suffix != ".onnx":
        return None
    others = [file for file in path.parent.glob("*.onnx") if _side(file) != _side(path)]
    alike = [file for file in others if _side(file) and _variant(file) == _variant(path)]
    return choose_export(path.parent, [path, *(alike or others)])


def choose_export(folder: Path, files: Iterable[Path]) -> Export | None:
    """Choose by the files' names alone, so that the others need not be downloaded."""
    graphs = [file for file in files if file.suffix == ".onnx" and file.parent in (folder, folder / SUBFOLDER)]
    if not graphs:
        return None
    graphs.sort(key=_rank)
    return Export(_first(graphs, "encoder"), _first(graphs, "decoder"))


def _first(graphs: list[Path], side: str) -> Path:
    for graph in graphs:
        if _side(graph) == side:
            return graph
    raise ModelError(
        f"The ONNX export has no whole {side}: it has {', '.join(graph.name for graph in graphs)}. A T5 is read from "
        "encoder_model.onnx, with decoder_model.onnx or decoder_model_merged.onnx. Export it with Optimum."
    )


def _side(graph: Path) -> str | None:
    """Whether this is the "encoder" or the "decoder". A decoder "with past" lacks the weights that fill its cache."""
    words = _words(graph)
    sides = words & {"encoder", "decoder"}
    return sides.pop() if len(sides) == 1 and "past" not in words else None


def _rank(graph: Path) -> tuple[int, bool, int, Path]:
    """The most exact comes first, and then the plainest. Where a decoder is called "init", the other one has a past."""
    return _variant(graph), "init" not in _words(graph), len(graph.name), graph


def _variant(graph: Path) -> int:
    """0 for full precision, and more for each worse variant."""
    words = _words(graph)
    return max((number for number, marks in enumerate(_VARIANTS, 1) if marks & words), default=0)


def _words(graph: Path) -> set[str]:
    return set(re.split(r"[-_.]", graph.stem.lower()))
