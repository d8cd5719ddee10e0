"""Packs a model folder as Argos packages, the form in which LibreTranslate loads models."""

import json
from pathlib import Path

import onnx
from onnx import TensorProto, helper

from benchmarks.baselines.model_text import ModelText


def pack(model: Path, packages: Path) -> None:
    """Write a package for each direction. With fewer than two, LibreTranslate would download its own."""
    text = ModelText(model)
    for direction in text.directions.values():
        package = packages / f"{direction.source}_{direction.target}"
        (package / "minisbd").mkdir(parents=True)
        (package / "model").symlink_to(model)
        (package / "sentencepiece.model").symlink_to(text.tokenizer_file)
        metadata = {
            "from_code": direction.source,
            "from_name": direction.source,
            "to_code": direction.target,
            "to_name": direction.target,
        }
        (package / "metadata.json").write_text(json.dumps(metadata))
        onnx.save(_splitter_that_never_splits(), package / "minisbd/splitter.onnx")


def _splitter_that_never_splits() -> onnx.ModelProto:
    """A sentence splitter for MiniSBD, which would otherwise download a neural one. Every text is one sentence.

    A splitter scores each character's classes, of which the first means "no boundary". This has only that class.
    """
    units = helper.make_tensor_value_info("units", TensorProto.INT64, ["texts", "characters"])
    features = helper.make_tensor_value_info("features", TensorProto.FLOAT, ["texts", "characters", 1])
    scores = helper.make_tensor_value_info("scores", TensorProto.FLOAT, ["texts", "characters", 1])
    copy = helper.make_node("Identity", ["features"], ["scores"])
    graph = helper.make_graph([copy], "splitter", [units, features], [scores])
    # Old versions of the format, so that any ONNX Runtime reads it.
    splitter = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    config = {"feat_funcs": ["space_before"]}
    vocabulary = {"_unit2id": {"<PAD>": 0, "<UNK>": 1}}
    helper.set_model_props(splitter, {"config": json.dumps(config), "vocab": json.dumps(vocabulary)})
    return splitter
