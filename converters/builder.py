"""The one builder: a description and tensors become a CTranslate2 specification."""

from typing import Any

import numpy as np
from ctranslate2 import specs

from converters.checkpoint import Tensors
from converters.description import Architecture, Description, Stack
from converters.weights import Weights

_ACTIVATIONS = {
    "relu": specs.Activation.RELU,
    "gelu": specs.Activation.GELU,
    "gelu_tanh": specs.Activation.GELUTanh,
    "silu": specs.Activation.SWISH,
}


def build(description: Description, tensors: Tensors, vocabulary: list[str]) -> Any:
    shape, names, weights = description.architecture, description.tensors, Weights(tensors)
    common = {
        "num_heads": shape.heads,
        "activation": _ACTIVATIONS[shape.activation],
        "ffn_glu": len(names.encoder.feed_forward) == 3,
        "rms_norm": True,
        "relative_attention_bias": shape.positions == "relative",
        "rotary_dim": 0 if shape.positions == "rotary" else None,
        "rotary_interleave": False,
    }
    encoder = specs.TransformerEncoderSpec(shape.encoder_layers, **common)
    decoder = specs.TransformerDecoderSpec(
        shape.decoder_layers, alignment_layer=shape.alignment_layer, alignment_heads=0, **common
    )
    embeddings = weights.take(names.embeddings, shape.vocabulary, shape.width)
    encoder.embeddings[0].weight = decoder.embeddings.weight = embeddings
    decoder.projection.weight = weights.take(names.output, shape.vocabulary, shape.width)
    if shape.output_scale != 1:
        decoder.scale_outputs = shape.output_scale
    _fill_stack(encoder, names.encoder, shape, weights)
    _fill_stack(decoder, names.decoder, shape, weights)
    weights.verify(names.embeddings, names.copies, names.ignored)

    spec = specs.TransformerSpec(encoder, decoder)
    spec.register_source_vocabulary(vocabulary)
    spec.register_target_vocabulary(vocabulary)
    spec.config.layer_norm_epsilon = shape.epsilon
    spec.config.bos_token = spec.config.decoder_start_token = description.tokens.start
    spec.config.eos_token = description.tokens.end
    spec.config.unk_token = description.tokens.unknown
    spec.validate()
    return spec


def _fill_stack(stack: Any, names: Stack, shape: Architecture, weights: Weights) -> None:
    def norm(spec: Any, name: str) -> None:
        spec.layer_norm.gamma = weights.take(name.format(n=n), shape.width)

    def linears(templates: tuple[str, ...], inner: int) -> list[Any]:
        *inputs, output = (template.format(n=n) for template in templates)
        return [*weights.blocks(inputs, inner, shape.width), weights.take(output, shape.width, inner)]

    def attention(spec: Any, templates: tuple[str, ...]) -> None:
        query, key, value, output = linears(templates, shape.head_width * shape.heads or shape.width)
        # CTranslate2 fuses the projections that read the same input.
        fused = [[query, key, value]] if len(spec.linear) == 2 else [[query], [key, value]]
        for linear, parts in zip(spec.linear, [*fused, [output]], strict=True):
            linear.weight = np.concatenate(parts)
        if not shape.scale_attention:
            spec.queries_scale = 1.0

    stack.scale_embeddings = False
    for n, layer in enumerate(stack.layer):
        norm(layer.self_attention, names.self_norm)
        attention(layer.self_attention, names.self_attention)
        if shape.positions == "relative":
            bias = weights.take(names.relative_bias.format(n=n), shape.relative_buckets, shape.heads)
            layer.self_attention.relative_attention_bias = bias
            layer.self_attention.relative_attention_max_distance = np.int32(shape.relative_distance)
        if names.cross_attention:
            norm(layer.attention, names.cross_norm)
            attention(layer.attention, names.cross_attention)
        norm(layer.ffn, names.feed_forward_norm)
        layer.ffn.linear_0.weight, *values, layer.ffn.linear_1.weight = linears(names.feed_forward, shape.feed_forward)
        if values:
            layer.ffn.linear_0_noact.weight = values[0]
    norm(stack, names.final_norm)
