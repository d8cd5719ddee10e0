"""A small trained model of Dhivehi's kind, exported to ONNX by PyTorch and read back."""

import json
import os
import shutil
import sys

import numpy as np
import onnx
import pytest
import torch
import transformers
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import QuantType, quantize_dynamic
from onnxruntime.transformers.float16 import convert_float_to_float16

from converters.checkpoint import Checkpoint
from converters.convert import convert
from converters.exports.t5 import ExportedT5
from converters.sources import NETRA, Source
from tests.converters import originals
from tests.harness.hub import hub
from tests.harness.processes import Server
from tonle.errors import ModelError

pytestmark = [pytest.mark.pytorch, pytest.mark.filterwarnings("ignore")]

ENCODER = "onnx/encoder_model.onnx"
DECODER = "onnx/decoder_model.onnx"


class Encoder(torch.nn.Module):
    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, input_ids, attention_mask):
        return self.model.encoder(input_ids, attention_mask).last_hidden_state


class Decoder(Encoder):
    def forward(self, input_ids, mask, states):
        inputs = {"decoder_input_ids": input_ids, "attention_mask": mask, "encoder_outputs": (states,)}
        return self.model(**inputs, use_cache=False).logits


def export(module, path, **inputs):
    axes = {name: {0: "batch", 1: f"{name}_length"} for name in inputs}
    names = {"input_names": list(inputs), "output_names": ["result"], "dynamic_axes": axes}
    torch.onnx.export(module.eval(), tuple(inputs.values()), path, dynamo=False, **names)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """The checkpoint's folder, and a folder with only its export."""
    torch.manual_seed(0)
    torch.set_num_threads(1)
    original = tmp_path_factory.mktemp("original")
    originals.dhivehi(original)
    model = transformers.T5ForConditionalGeneration.from_pretrained(original, attn_implementation="eager")
    folder = tmp_path_factory.mktemp("exported")
    shutil.copytree(original, folder, ignore=shutil.ignore_patterns("*.safetensors"), dirs_exist_ok=True)
    (folder / "onnx").mkdir()
    tokens = torch.full((2, 5), 7)
    mask = torch.tril(torch.ones_like(tokens), 3)
    export(Encoder(model), folder / ENCODER, input_ids=tokens, attention_mask=mask)
    from_encoder = {"encoder_attention_mask": mask, "encoder_hidden_states": torch.randn(2, 5, 32)}
    export(Decoder(model), folder / DECODER, input_ids=tokens[:, :3], **from_encoder)
    return original, folder


@pytest.fixture
def folder(trained, tmp_path):
    return shutil.copytree(trained[1], tmp_path / "export")


def converted(folder, out):
    out.mkdir()
    convert(Source("dhivehi"), Checkpoint.find(folder), out, "float32")
    return (out / "model.bin").read_bytes()


def edit(path, change):
    model = onnx.load(path)
    change(model.graph)
    onnx.save(model, path)


def node_named(graph, ending):
    return next(node for node in graph.node if node.name.endswith(ending))


def stored(graph, name):
    return next(tensor for tensor in graph.initializer if tensor.name == name)


def merge(graph):
    """Put the nodes into a branch, as Optimum does. The branch with a cache is not read, and so is left empty."""
    branches = {
        "else_branch": helper.make_graph(graph.node, "no_past", [], graph.output),
        "then_branch": helper.make_graph([], "with_past", [], graph.output),
    }
    graph.ClearField("node")
    graph.node.append(helper.make_node("If", ["use_cache_branch"], ["result"], "if", **branches))
    graph.input.append(helper.make_tensor_value_info("use_cache_branch", TensorProto.BOOL, [1]))


def merged(path):
    if "decoder" in path.name:
        edit(path, merge)


def nameless_and_reversed(path):
    def change(graph):
        kept = {each.name for each in [*graph.input, *graph.output]}
        names = {name: name for name in [*kept, ""]}
        for node in graph.node:
            node.name = ""
            node.input[:] = [names.setdefault(name, f"v{len(names)}") for name in node.input]
            node.output[:] = [names.setdefault(name, f"v{len(names)}") for name in node.output]
        for tensor in graph.initializer:
            tensor.name = names[tensor.name]
        graph.node.reverse()

    edit(path, change)


def external(path):
    onnx.save(onnx.load(path), path, save_as_external_data=True, location=f"{path.name}_data")


def float16(path):
    merged(path)
    onnx.save(convert_float_to_float16(onnx.load(path), keep_io_types=True, disable_shape_infer=True), path)


def int8(path):
    quantize_dynamic(path, path)
    merged(path)


def only_the_decoder_in_uint8_by_column(path):
    if "decoder" in path.name:
        quantize_dynamic(path, path, per_channel=True, weight_type=QuantType.QUInt8)


@pytest.mark.parametrize("change", [merged, nameless_and_reversed, external])
def test_an_export_converts_to_the_same_bytes_as_its_checkpoint(trained, folder, tmp_path, change):
    change(folder / ENCODER)
    change(folder / DECODER)
    assert converted(folder, tmp_path / "ours") == converted(trained[0], tmp_path / "theirs")


@pytest.mark.parametrize(
    ("change", "rounding"), [(float16, 1e-3), (int8, 1e-2), (only_the_decoder_in_uint8_by_column, 1e-2)]
)
def test_rounded_weights_are_read_back_within_their_rounding(trained, folder, tmp_path, change, rounding):
    change(folder / ENCODER)
    change(folder / DECODER)
    converted(folder, tmp_path / "out")
    original = Checkpoint.find(trained[0]).tensors
    for name, tensor in Checkpoint.find(folder).tensors.items():
        expected = original.get(name, original["shared.weight"])
        np.testing.assert_allclose(tensor, expected, atol=rounding * np.abs(expected).max())


def test_an_output_scale_that_is_folded_into_the_weights_is_not_applied_twice(folder, tmp_path):
    def fold(graph):
        head = node_named(graph, "lm_head/MatMul")
        head.input[0] = next(node for node in graph.node if head.input[0] in node.output).input[0]
        weights = stored(graph, head.input[1])
        weights.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(weights) * 32**-0.5, weights.name))

    edit(folder / DECODER, fold)
    converted(folder, tmp_path / "out")  # which compares it with the graphs
    assert not Checkpoint.find(folder).config["scale_decoder_outputs"]


def test_only_the_needed_files_are_downloaded_and_the_model_answers_with_no_pytorch(folder, tmp_path):
    for graph in (folder / ENCODER, folder / DECODER):
        graph.with_stem(f"{graph.stem}_quantized").write_text("not needed")
        float16(graph)
        external(graph.rename(graph.with_stem(f"{graph.stem}_fp16")))
    model = f"someone/dhivehi@{NETRA.revision}"
    for package in ("torch", "transformers", "onnxruntime"):
        (tmp_path / f"{package}.py").write_text("raise ImportError")
    without_them = {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    with hub(folder, tmp_path, prefix="") as (env, asked), Server("--model", model, env=env | without_them) as server:
        assert server.translate(["miadhu, malah?"], "dv", source="dv-Latn") == ["މިއަދު، މަލަށް؟"]
    assert not [path for path in asked if "quantized" in path]


def test_a_change_of_external_data_changes_the_digest(folder):
    external(folder / DECODER)
    before = Checkpoint.find(folder).digest()
    data = folder / f"{DECODER}_data"
    data.write_bytes(data.read_bytes()[::-1])
    assert Checkpoint.find(folder).digest() != before


@pytest.mark.parametrize("fault", ["swapped", "transposed"])
def test_square_matrices_that_are_misread_are_noticed(folder, tmp_path, monkeypatch, fault):
    query, key = (f"encoder.block.1.layer.0.SelfAttention.{letter}.weight" for letter in "qk")
    read = ExportedT5.__getitem__

    def misread(self, name):
        if fault == "swapped":
            return read(self, {query: key, key: query}.get(name, name))
        return read(self, name).T if name == key else read(self, name)

    monkeypatch.setattr(ExportedT5, "__getitem__", misread)
    with pytest.raises(ModelError, match="log-probabilities differ"):
        converted(folder, tmp_path / "out")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"feed_forward_proj": "gated-relu"}, "log-probabilities differ"),
        ({"num_layers": 1}, "encoder.block.1.layer.0.SelfAttention.k.weight is unused"),
        ({"d_ff": 32}, r"has shape \[64, 32\], not \[32, 32\]"),
    ],
)
def test_another_model_s_configuration_is_refused(folder, tmp_path, changes, message):
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | changes))
    with pytest.raises(ModelError, match=message):
        converted(folder, tmp_path / "out")


def with_operator(name):
    def change(graph):
        node_named(graph, "q/MatMul").op_type = name

    return change


def with_bias(graph):
    query = node_named(graph, "q/MatMul")
    graph.initializer.append(numpy_helper.from_array(np.zeros(32, np.float32), "a_bias"))
    graph.node.append(helper.make_node("Add", ["unbiased", "a_bias"], query.output))
    query.output[0] = "unbiased"


def with_other_embeddings(graph):
    table = stored(graph, node_named(graph, "embed_tokens/Gather").input[0])
    table.raw_data = numpy_helper.to_array(table)[::-1].tobytes()


def with_data_in(location):
    def change(graph):
        tensor = stored(graph, node_named(graph, "q/MatMul").input[1])
        onnx.external_data_helper.set_external_data(tensor, location)
        tensor.ClearField("raw_data")

    return change


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (with_operator("MatMulNBits"), "quantized to 4 bits"),
        (with_operator("QLinearMatMul"), "quantized statically"),
        (with_operator("FusedMatMul"), r"fused operators \(FusedMatMul\)"),
        (with_bias, "a_bias in decoder_model.onnx is unused"),
        (with_other_embeddings, "not of one T5"),
        (with_data_in("../config.json"), "outside its folder"),
        (with_data_in("absent.data"), "absent.data is damaged or incomplete"),
        (lambda graph: graph.Clear(), "decoder_model.onnx is damaged or incomplete"),
    ],
)
def test_what_cannot_be_read_back_is_refused_by_name(folder, tmp_path, change, message):
    edit(folder / DECODER, change)
    with pytest.raises(ModelError, match=message):
        converted(folder, tmp_path / "out")
