"""The one builder: an architecture, tensor names and tensors become a CTranslate2 specification."""

from typing import Any

import numpy as np
from ctranslate2 import specs

from converters.checkpoint import Tensors
from converters.description import Architecture, Description, Stack
from converters.weights import Array, Weights

_ACTIVATIONS = {
    "relu": specs.Activation.RELU,
    "gelu": specs.Activation.GELU,
    "gelu_tanh": specs.Activation.GELUTanh,
    "silu": specs.Activation.SWISH,
}


def build(description: Description, tensors: Tensors, vocabulary: list[str]) -> Any:
    shape, names, weights = description.architecture, description.tensors, Weights(tensors)
    assert shape and names

    def settings(side: Stack) -> dict[str, Any]:
        return {
            "num_heads": shape.heads,
            "activation": _ACTIVATIONS[shape.activation],
            "ffn_glu": len(side.feed_forward) == 3,
            "pre_norm": shape.pre_norm,
            "no_final_norm": True,  # it is added below, since PyTorch's Transformer has one even after post-norm layers
            "rms_norm": shape.norm == "rms",
            "relative_attention_bias": shape.positions == "relative",
            "rotary_dim": 0 if shape.positions == "rotary" else None,
            "rotary_interleave": False,
        }

    encoder = specs.TransformerEncoderSpec(shape.encoder_layers, **settings(names.encoder))
    decoder = specs.TransformerDecoderSpec(
        shape.decoder_layers, alignment_layer=shape.alignment_layer, alignment_heads=0, **settings(names.decoder)
    )
    for stack, embeddings, side in (
        (encoder, encoder.embeddings[0], names.encoder),
        (decoder, decoder.embeddings, names.decoder),
    ):
        embeddings.weight = weights.take(side.embeddings or names.embeddings, shape.vocabulary, shape.width)
        if shape.positions == "learned":
            stack.position_encodings.encodings = weights.table(side.positions, description.max_tokens, shape.width)
        elif shape.positions.startswith("sinusoidal"):
            stack.position_encodings.encodings = _sinusoids(description.max_tokens, shape)
        _fill_stack(stack, side, shape, weights)
    decoder.projection.weight = weights.take(names.output, shape.vocabulary, shape.width)
    if names.output_bias:
        decoder.projection.bias = weights.take(names.output_bias, shape.vocabulary)
    if shape.output_scale != 1:
        decoder.scale_outputs = shape.output_scale
    weights.verify(names.embeddings, names.copies, names.ignored)

    spec = specs.TransformerSpec(encoder, decoder)
    spec.register_source_vocabulary(vocabulary)
    spec.register_target_vocabulary(vocabulary)
    spec.config.layer_norm_epsilon = shape.epsilon
    spec.config.bos_token = spec.config.decoder_start_token = description.tokens.start
    spec.config.eos_token = description.tokens.end
    spec.config.unk_token = description.tokens.unknown
    return spec


def _sinusoids(length: int, shape: Architecture) -> Array:
    """CTranslate2's built-in table has other frequencies and another order."""
    angles = np.outer(np.arange(length), 10_000.0 ** (-np.arange(0, shape.width, 2) / shape.width))
    table = np.stack([np.sin(angles), np.cos(angles)], axis=2 if shape.positions == "sinusoidal" else 1)
    return table.reshape(length, -1).astype(np.float32)


def _bias_of(weight: str) -> str:
    before, _, after = weight.rpartition("weight")
    return f"{before}bias{after}"


def _fill_stack(stack: Any, names: Stack, shape: Architecture, weights: Weights) -> None:
    def norm(spec: Any, template: str) -> None:
        spec.gamma = weights.take(name := template.replace("{n}", str(n)), shape.width)
        if shape.norm == "layer":
            spec.beta = weights.take(_bias_of(name), shape.width)

    def linears(templates: tuple[str, ...], inner: int, groups: list[tuple[Any, list[int]]]) -> None:
        """Each of CTranslate2's layers takes a group of the projections: it fuses those that read the same input."""
        *inputs, output = (template.replace("{n}", str(n)) for template in templates)
        parts = {"weight": [*weights.blocks(inputs, inner, shape.width), weights.take(output, shape.width, inner)]}
        if shape.biases:
            parts["bias"] = [
                *weights.blocks([*map(_bias_of, inputs)], inner),
                weights.take(_bias_of(output), shape.width),
            ]
        for spec, members in groups:
            for kind, arrays in parts.items():
                setattr(spec, kind, np.concatenate([arrays[member] for member in members]))

    def attention(spec: Any, norm_name: str, templates: tuple[str, ...], fusion: list[list[int]]) -> None:
        norm(spec.layer_norm, norm_name)
        linears(templates, shape.head_width * shape.heads or shape.width, [*zip(spec.linear, fusion, strict=True)])
        if not shape.scale_attention:
            spec.queries_scale = 1.0

    stack.scale_embeddings = shape.scale_embeddings
    for n, layer in enumerate(stack.layer):
        attention(layer.self_attention, names.self_norm, names.self_attention, [[0, 1, 2], [3]])
        if shape.positions == "relative":
            bias = weights.take(names.positions.replace("{n}", str(n)), shape.relative_buckets, shape.heads)
            layer.self_attention.relative_attention_bias = bias
            layer.self_attention.relative_attention_max_distance = np.int32(shape.relative_distance)
        if names.cross_attention:
            attention(layer.attention, names.cross_norm, names.cross_attention, [[0], [1, 2], [3]])
        norm(layer.ffn.layer_norm, names.feed_forward_norm)
        gated = [(layer.ffn.linear_0_noact, [1])] if len(names.feed_forward) == 3 else []
        linears(names.feed_forward, shape.feed_forward, [(layer.ffn.linear_0, [0]), *gated, (layer.ffn.linear_1, [-1])])
    if names.final_norm:
        vars(stack)["layer_norm"] = specs.common_spec.LayerNormSpec(rms_norm=shape.norm == "rms")
        norm(stack.layer_norm, names.final_norm)
