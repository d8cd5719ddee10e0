"""The example plug-in through HTTP, on small graphs with the inputs and outputs of Optimum's export of T5.

Exporting t5-small takes too long for a test. These graphs copy their source and replace a few words, and they count
their steps by their cache, so padding, the cache and the dropping of finished rows must all be right.
"""

import io
import tomllib
from pathlib import Path

import numpy as np
import onnx
import pytest
from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from tests.harness.plugins import install, path_with
from tests.harness.processes import Server

pytestmark = pytest.mark.pytorch

EXAMPLE = Path(__file__).parents[2] / "examples" / "onnx-plugin"
PREFIX = "translate English to German:"
WORDS = {"The": "Das", "house": "Haus", "is": "ist", "small": "klein", "and": "und", "old": "alt", "near": "bei"}
_HEADER = '<ir_version: 9, opset_import: ["" : 18]>'
_ENCODER = """
    encoder (int64[rows, n] input_ids, int64[rows, n] attention_mask) => (float[rows, n, words] last_hidden_state) {
        last_hidden_state = Gather(table, input_ids)
    }"""
_FIRST_STEP = """
    first (int64[rows, 1] input_ids, float[rows, n, words] encoder_hidden_states)
        => (float[rows, 1, words] logits, float[rows, n, words] "present.source", int64[rows, 1] "present.written") {
        logits = Gather<axis = 1>(encoder_hidden_states, prefix_length)
        "present.source" = Identity(encoder_hidden_states)
        "present.written" = Identity(input_ids)
    }"""
_NEXT_STEP = """
    next (int64[rows, 1] input_ids, float[rows, n, words] "past_key_values.source",
          int64[rows, past] "past_key_values.written")
        => (float[rows, 1, words] logits, int64[rows, steps] "present.written") {
        step = Shape<start = 1>("past_key_values.written")
        position = Add(step, prefix_length)
        logits = Gather<axis = 1>("past_key_values.source", position)
        "present.written" = Concat<axis = 1>("past_key_values.written", input_ids)
    }"""


def write_export(folder):
    model = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=iter([PREFIX, "X0123456789. Berlin", *WORDS, *WORDS.values()]),
        model_writer=model,
        model_type="char",
        user_defined_symbols=[f"▁{word}" for word in (*WORDS, *WORDS.values())],
        pad_id=0,
        eos_id=1,
        unk_id=2,
        bos_id=-1,
        minloglevel=2,
    )
    (folder / "spiece.model").write_bytes(model.getvalue())
    tokenizer = SentencePieceProcessor(model_proto=model.getvalue())
    table = 7 * np.eye(tokenizer.vocab_size(), dtype=np.float32)
    for english, german in WORDS.items():
        table[tokenizer.piece_to_id(f"▁{english}")] = table[tokenizer.piece_to_id(f"▁{german}")]
    prefix_length = np.array([len(tokenizer.encode(PREFIX))])
    for name, text, constant in (
        ("encoder_model", _ENCODER, onnx.numpy_helper.from_array(table, "table")),
        ("decoder_model", _FIRST_STEP, onnx.numpy_helper.from_array(prefix_length, "prefix_length")),
        ("decoder_with_past_model", _NEXT_STEP, onnx.numpy_helper.from_array(prefix_length, "prefix_length")),
    ):
        graph = onnx.parser.parse_model(_HEADER + text)
        graph.graph.initializer.append(constant)
        onnx.save(graph, folder / f"{name}.onnx")


def test_the_example_translates_through_http(tmp_path):
    write_export(tmp_path)
    project = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]
    install(tmp_path, project["entry-points"]["tonle.models"])
    environment = {"PYTHONPATH": path_with(tmp_path, EXAMPLE), "T5_ONNX_FOLDER": str(tmp_path)}
    with Server("--model", "t5-onnx", env=environment) as server:
        texts = ["The house is old.", "The house is small and old and near Berlin.", "The house is near Öland 25."]
        translations = server.post(texts, "de", source="en").raise_for_status().json()["translations"]
        assert [each["text"] for each in translations] == [
            "Das Haus ist alt.",
            "Das Haus ist klein und alt und bei Berlin.",
            "Das Haus ist bei Öland 25.",
        ]
        assert all(0.9 < each["confidence"] < 1 for each in translations)
        assert server.metric("tonle_sentences_total", model="t5-onnx") == 3
        assert server.metric("tonle_batch_size_count", model="t5-onnx") == 1
        html = server.translate(["<p>The house is near <b>Berlin</b>.</p>"], "de", source="en", format="html")
        assert html == ["<p>Das Haus ist bei <b>Berlin</b>.</p>"]
