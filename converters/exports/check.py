"""Runs an export's own graphs beside the model that was read back from them.

Shapes cannot show a square matrix that is swapped or transposed, a step that was overlooked, or a config.json that
belongs to another model. Each of those changes the scores.
"""

import tempfile
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
from onnx.helper import tensor_dtype_to_np_dtype

from converters.exports.graph import Graph, Value
from converters.exports.steps import is_token_input
from converters.exports.t5 import ExportedT5

# Long enough to reach T5's shared buckets of distance, which start at 8. At 16 a bucket begins exactly, and a float16
# graph may round that distance into the one before.
_TOKENS = 16
_SENTENCES = 2  # A judgement: a fault moves nearly every score, and NumPy is slow.
_SPECIAL_TOKENS = 3  # padding, the end and the unknown token come first
# Of a log-probability. Exports of t5-small and flan-t5-small differed by up to 0.00005, and t5-small's in float16,
# whose constants are rounded too, by 0.0035. The margin above those is a judgement.
_TOLERANCE = 0.002
_HALF_FLOAT_TOLERANCE = 0.05


def check_against_graphs(exported: ExportedT5, spec: Any, vocabulary: list[str], scratch: Path) -> None:
    """Raise a ModelError unless both give the same log-probabilities to some random tokens."""
    random = np.random.default_rng(0)
    sources, targets = random.integers(_SPECIAL_TOKENS, len(vocabulary), (2, _SENTENCES, _TOKENS))
    targets[:, -1] = vocabulary.index(spec.config.eos_token)
    theirs = _score_with_graphs(exported, sources, targets, vocabulary.index(spec.config.decoder_start_token))
    ours = _score_converted(spec, np.take(vocabulary, sources), np.take(vocabulary, targets), scratch)
    difference = np.abs(ours - theirs).max()
    is_rounded = exported.encoder.has_half_floats or exported.decoder.has_half_floats
    if not difference <= (_HALF_FLOAT_TOLERANCE if is_rounded else _TOLERANCE):  # NaN fails too
        raise exported.decoder.refusal(
            f"with {exported.encoder.path.name}, it does not compute the T5 that config.json describes "
            f"(log-probabilities differ by {difference:.3f}). Check that config.json is this model's own"
        )


def _score_with_graphs(exported: ExportedT5, sources: Value, targets: Value, start: int) -> Value:
    states = _run(exported.encoder, sources, None)
    previous = np.insert(targets[:, :-1], 0, start, axis=1)
    logits = _run(exported.decoder, previous, states)
    if logits.shape[:-1] != targets.shape:
        raise exported.decoder.refusal("its first output is not the logits of every token")
    log_probabilities = logits - np.logaddexp.reduce(logits, axis=-1, keepdims=True, dtype=np.float64)
    return np.take_along_axis(log_probabilities, targets[..., None], axis=-1)[..., 0]


def _run(graph: Graph, tokens: Value, states: Value | None) -> Value:
    """Sources and targets are equally long, so one mask serves for both."""
    inputs = {}
    for each in graph.inputs:
        dtype = tensor_dtype_to_np_dtype(each.type.tensor_type.elem_type)
        if is_token_input(each.name):
            inputs[each.name] = tokens.astype(dtype)
        elif each.name.endswith("mask"):
            inputs[each.name] = np.ones_like(tokens, dtype)
        elif states is not None:
            inputs[each.name] = states
    return graph.compute(graph.output, inputs)


def _score_converted(spec: Any, sources: Value, targets: Value, scratch: Path) -> Value:
    """Score in float32, whatever precision is asked for in the end. CTranslate2 adds each target's last token."""
    spec.validate()
    spec.optimize("float32")
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        spec.save(folder)
        translator = ctranslate2.Translator(folder, compute_type="float32", intra_threads=1)
        results = translator.score_batch(sources.tolist(), targets[:, :-1].tolist())
    return np.array([result.log_probs for result in results])
