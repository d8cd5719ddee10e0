"""The one builder: an architecture, tensor names and tensors become a CTranslate2 specification."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from ctranslate2 import specs

from converters.checkpoint import Tensors
from converters.description import Architecture, Description, StackNames
from converters.weights import Array, Weights

_ACTIVATIONS = {
    "relu": specs.Activation.RELU,
    "gelu": specs.Activation.GELU,
    "gelu_tanh": specs.Activation.GELUTanh,
    "silu": specs.Activation.SWISH,
}
_SINUSOID_BASE = 10_000.0  # from "Attention Is All You Need", section 3.5
_WHOLE_HEAD = 0  # CTranslate2's rotary_dim for rotating every dimension of a head
ALL_HEADS = 0  # CTranslate2's alignment_heads for the average of all heads


class _Projection(NamedTuple):
    weight: Array
    bias: Array | None


def build(description: Description, tensors: Tensors, vocabulary: list[str]) -> Any:
    """Return the model's `TransformerSpec`, or raise a ModelError that lists the tensors that do not fit."""
    shape = description.architecture
    names = description.tensors
    assert shape and names

    encoder = specs.TransformerEncoderSpec(shape.encoder_layers, **_stack_settings(shape, names.encoder))
    decoder = specs.TransformerDecoderSpec(
        shape.decoder_layers,
        alignment_layer=shape.alignment_layer,
        alignment_heads=ALL_HEADS,
        **_stack_settings(shape, names.decoder),
    )

    weights = Weights(tensors)
    filler = _StackFiller(shape, weights, description.max_tokens)
    filler.fill_embeddings(encoder.embeddings[0], names.encoder.embeddings or names.embeddings)
    filler.fill_stack(encoder, names.encoder)
    filler.fill_embeddings(decoder.embeddings, names.decoder.embeddings or names.embeddings)
    filler.fill_stack(decoder, names.decoder)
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
    spec.config.bos_token = description.tokens.start
    spec.config.decoder_start_token = description.tokens.start
    spec.config.eos_token = description.tokens.end
    spec.config.unk_token = description.tokens.unknown
    return spec


def later_middle_layer(layers: int) -> int:
    """The decoder layer by whose attention a large model's tags are placed. A judgement: two thirds of the way up."""
    return layers * 2 // 3


def _stack_settings(shape: Architecture, names: StackNames) -> dict[str, Any]:
    """The arguments that CTranslate2's encoder and decoder specifications share."""
    return {
        "num_heads": shape.heads,
        "activation": _ACTIVATIONS[shape.activation],
        "ffn_glu": names.gated,
        "pre_norm": shape.pre_norm,
        "no_final_norm": True,  # `fill_stack` adds it, since PyTorch's Transformer has one even after post-norm layers
        "rms_norm": shape.norm == "rms",
        "relative_attention_bias": shape.positions == "relative",
        "rotary_dim": _WHOLE_HEAD if shape.positions == "rotary" else None,
        "rotary_interleave": False,
    }


class _StackFiller:
    """Puts a checkpoint's tensors into the specification of a stack of layers: an encoder or a decoder."""

    def __init__(self, shape: Architecture, weights: Weights, max_tokens: int) -> None:
        self._shape = shape
        self._weights = weights
        self._max_tokens = max_tokens

    def fill_embeddings(self, spec: Any, name: str) -> None:
        spec.weight = self._weights.take(name, self._shape.vocabulary, self._shape.width)

    def fill_stack(self, stack: Any, names: StackNames) -> None:
        """Fill the table of positions, the layers and the final norm."""
        shape = self._shape
        stack.scale_embeddings = shape.scale_embeddings
        if shape.positions == "learned":
            stack.position_encodings.encodings = self._weights.table(names.positions, self._max_tokens, shape.width)
        elif shape.positions.startswith("sinusoidal"):
            stack.position_encodings.encodings = _sinusoids(self._max_tokens, shape)
        for number, layer in enumerate(stack.layer):
            self._fill_layer(layer, names.for_layer(number))
        if names.final_norm:
            # A specification refuses the assignment of an attribute that it was not made with.
            vars(stack)["layer_norm"] = specs.common_spec.LayerNormSpec(rms_norm=shape.norm == "rms")
            last_layer = names.for_layer(len(stack.layer) - 1)
            self._fill_norm(stack.layer_norm, last_layer.final_norm)

    def _fill_layer(self, layer: Any, names: StackNames) -> None:
        self._fill_self_attention(layer.self_attention, names)
        if names.cross_attention:
            self._fill_cross_attention(layer.attention, names.cross_norm, names.cross_attention)
        self._fill_feed_forward(layer.ffn, names)

    def _fill_self_attention(self, spec: Any, names: StackNames) -> None:
        shape = self._shape
        self._fill_norm(spec.layer_norm, names.self_norm)
        query, key, value, output = self._take_projections(names.self_attention, shape.attention_width)
        _fill_linear(spec.linear[0], query, key, value)
        _fill_linear(spec.linear[1], output)
        if not shape.scale_attention:
            spec.queries_scale = 1.0
        if shape.positions == "relative":
            spec.relative_attention_bias = self._weights.take(names.positions, shape.relative_buckets, shape.heads)
            spec.relative_attention_max_distance = np.int32(shape.relative_distance)

    def _fill_cross_attention(self, spec: Any, norm_name: str, projection_names: Sequence[str]) -> None:
        self._fill_norm(spec.layer_norm, norm_name)
        query, key, value, output = self._take_projections(projection_names, self._shape.attention_width)
        _fill_linear(spec.linear[0], query)
        _fill_linear(spec.linear[1], key, value)
        _fill_linear(spec.linear[2], output)
        if not self._shape.scale_attention:
            spec.queries_scale = 1.0

    def _fill_feed_forward(self, spec: Any, names: StackNames) -> None:
        self._fill_norm(spec.layer_norm, names.feed_forward_norm)
        projections = self._take_projections(names.feed_forward, self._shape.feed_forward)
        if names.gated:
            activated, values, output = projections
            _fill_linear(spec.linear_0_noact, values)
        else:
            activated, output = projections
        _fill_linear(spec.linear_0, activated)
        _fill_linear(spec.linear_1, output)

    def _fill_norm(self, spec: Any, name: str) -> None:
        spec.gamma = self._weights.take(name, self._shape.width)
        if self._shape.norm == "layer":
            spec.beta = self._weights.take(_bias_of(name), self._shape.width)

    def _take_projections(self, names: Sequence[str], inner_width: int) -> list[_Projection]:
        """Return a projection for each name. The last leads back from the inner width, and the others into it."""
        *inputs, output = names
        width = self._shape.width
        matrices = self._weights.blocks(inputs, inner_width, width)
        matrices.append(self._weights.take(output, width, inner_width))
        if not self._shape.biases:
            return [_Projection(matrix, None) for matrix in matrices]
        biases = self._weights.blocks([_bias_of(name) for name in inputs], inner_width)
        biases.append(self._weights.take(_bias_of(output), width))
        return [_Projection(matrix, bias) for matrix, bias in zip(matrices, biases, strict=True)]


def _fill_linear(spec: Any, *projections: _Projection) -> None:
    """Fill one linear layer with these projections. CTranslate2 fuses those of attention that read the same input."""
    spec.weight = np.concatenate([projection.weight for projection in projections])
    biases = [projection.bias for projection in projections if projection.bias is not None]
    if biases:
        spec.bias = np.concatenate(biases)


def _sinusoids(length: int, shape: Architecture) -> Array:
    """Compute the table of fixed positions. CTranslate2's built-in one has other frequencies and another order."""
    frequencies = _SINUSOID_BASE ** (-np.arange(0, shape.width, 2) / shape.width)
    angles = np.outer(np.arange(length), frequencies)
    interleaved = shape.positions == "sinusoidal"
    table = np.stack([np.sin(angles), np.cos(angles)], axis=2 if interleaved else 1)
    return table.reshape(length, -1).astype(np.float32)


def _bias_of(weight_name: str) -> str:
    """The name of a weight's bias: in_proj_bias for in_proj_weight."""
    before, _, after = weight_name.rpartition("weight")
    return f"{before}bias{after}"
