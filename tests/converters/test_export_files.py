"""Which of an ONNX export's files are read. None of this needs the onnx package."""

import sys

import pytest

from converters.checkpoint import Checkpoint
from converters.sources import locate
from tonle.errors import ModelError

BROWSER = "encoder_model_quantized encoder_model_fp16 decoder_model_merged_quantized decoder_model_merged_fp16"


def lay_out(folder, graphs, config='{"model_type": "t5"}'):
    (folder / "onnx").mkdir()
    for name in graphs.split():
        (folder / f"onnx/{name}.onnx").touch()
    (folder / "config.json").write_text(config)
    return folder


@pytest.mark.parametrize(
    ("graphs", "chosen"),
    [
        (BROWSER, "encoder_model_fp16 decoder_model_merged_fp16"),
        (f"{BROWSER} encoder_model decoder_model_merged decoder_with_past_model", "encoder_model decoder_model_merged"),
        ("encoder_model_q4 encoder_model_uint8 decoder_model_q4f16 decoder_model", "encoder_model_uint8 decoder_model"),
        ("t5-encoder t5-decoder t5-init-decoder", "t5-encoder t5-init-decoder"),
    ],
)
def test_the_most_exact_graphs_are_chosen(tmp_path, graphs, chosen):
    assert [path.stem for path in Checkpoint.find(lay_out(tmp_path, graphs)).export] == chosen.split()


@pytest.mark.parametrize("given", ["", "onnx", "onnx/decoder_model_merged_fp16.onnx"])
def test_the_other_files_are_found_above_the_subfolder(tmp_path, given):
    (lay_out(tmp_path, BROWSER) / "spiece.model").touch()
    checkpoint = Checkpoint.find(tmp_path / given)
    assert checkpoint.tokenizer == tmp_path / "spiece.model"
    assert checkpoint.json("config.json") == {"model_type": "t5"}
    assert locate(str(tmp_path / given)).name == tmp_path.name


def test_a_named_graph_is_read_with_its_own_variant(tmp_path):
    export = Checkpoint.find(lay_out(tmp_path, BROWSER) / "onnx/encoder_model_quantized.onnx").export
    assert export.decoder.stem == "decoder_model_merged_quantized"


def test_safetensors_come_first(tmp_path):
    (lay_out(tmp_path, BROWSER) / "model.safetensors").touch()
    assert Checkpoint.find(tmp_path).weights.name == "model.safetensors"


@pytest.mark.parametrize(
    ("graphs", "config", "message"),
    [
        ("encoder_model decoder_with_past_model", "{}", "no whole decoder: it has .*decoder_with_past_model.onnx"),
        ("model", "{}", "no whole encoder"),
        (BROWSER, "{}", "no config.json"),
        (BROWSER, '{"model_type": "marian"}', "'marian', and only T5 and ByT5"),
        (BROWSER, '{"model_type": "t5"}', r"pip install '\.\[onnx\]'"),
    ],
)
def test_what_is_lacking_is_named(tmp_path, monkeypatch, graphs, config, message):
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(ModelError, match=message):
        _ = Checkpoint.find(lay_out(tmp_path, graphs, config)).config
