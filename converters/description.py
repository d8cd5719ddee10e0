"""A description of a model: all that the builder needs to know besides the tensors themselves."""

from typing import Literal

from msgspec import Struct

from tonle.manifest import Direction, Positive, Search, Tokens


class Architecture(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    vocabulary: Positive
    width: Positive
    heads: Positive
    head_width: int = 0  # 0 is width / heads
    feed_forward: Positive
    encoder_layers: Positive
    decoder_layers: Positive
    activation: Literal["relu", "gelu", "gelu_tanh", "silu"]
    epsilon: float
    positions: Literal["rotary", "relative"]
    relative_buckets: int = 32
    relative_distance: int = 128
    scale_attention: bool = True
    output_scale: float = 1.0
    alignment_layer: int = -1  # the decoder layer whose attention best shows which words correspond


class Stack(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Tensor names, with {n} for the layer. A name given several times in a list is cut into equal blocks of rows."""

    self_norm: str
    self_attention: tuple[str, str, str, str]  # query, key, value, output
    cross_norm: str = ""
    cross_attention: tuple[str, ...] = ()
    feed_forward_norm: str
    feed_forward: tuple[str, ...]  # in and out; or the activated gate, the gated values and out
    final_norm: str
    relative_bias: str = ""


class Names(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    embeddings: str
    output: str
    encoder: Stack
    decoder: Stack
    copies: tuple[str, ...] = ()  # may be present, and must then equal the embeddings
    ignored: tuple[str, ...] = ()


class Description(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    architecture: Architecture
    tensors: Names
    tokens: Tokens
    spare_tokens: int = 0  # how many embedding rows may lie beyond the tokenizer's pieces
    token_ids: dict[str, int] = {}  # where the checkpoint expects tokens to be
    max_tokens: Positive
    directions: tuple[Direction, ...]
    search: Search = Search()
    licence: str = "unknown"
