"""A description of a model: all that a converter needs to know besides the tensors themselves."""

from typing import Literal

from msgspec import Struct

from tonle.models.manifest import Direction, Positive, Search, Tokens


class Architecture(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    vocabulary: Positive
    width: Positive
    heads: Positive
    head_width: int = 0  # 0 is width / heads
    feed_forward: Positive
    encoder_layers: Positive
    decoder_layers: Positive
    activation: Literal["relu", "gelu", "gelu_tanh", "silu"]
    norm: Literal["layer", "rms"]
    pre_norm: bool = True
    epsilon: float = 1e-5
    biases: bool  # of the attention and feed-forward layers
    # sinusoidal is the textbook's, with sines and cosines by turns; sinusoidal_halves has all the sines first.
    positions: Literal["sinusoidal", "sinusoidal_halves", "learned", "rotary", "relative"]
    scale_embeddings: bool  # by the square root of the width
    relative_buckets: int = 32
    relative_distance: int = 128
    scale_attention: bool = True
    output_scale: float = 1.0
    alignment_layer: int = -1  # the decoder layer whose attention best shows which words correspond


class Stack(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Tensor names, with {n} for the layer. A name given several times in a list is cut into equal blocks of rows.

    A bias has its weight's name, with "bias" for the last "weight".
    """

    self_norm: str
    self_attention: tuple[str, str, str, str]  # query, key, value, output
    cross_norm: str = ""
    cross_attention: tuple[str, str, str, str] | None = None
    feed_forward_norm: str
    feed_forward: tuple[str, ...]  # in and out; or the activated gate, the gated values and out
    final_norm: str = ""
    embeddings: str = ""  # if this side has its own
    positions: str = ""  # the table of learned positions, or the biases of relative ones

    def __post_init__(self) -> None:
        if len(self.feed_forward) not in (2, 3):
            raise ValueError("feed_forward takes two names, or three if it is gated")


def projections(pattern: str, output: str) -> tuple[str, str, str, str]:
    return pattern.replace("*", "q"), pattern.replace("*", "k"), pattern.replace("*", "v"), pattern.replace("*", output)


class Names(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    embeddings: str
    output: str
    output_bias: str = ""
    encoder: Stack
    decoder: Stack
    copies: tuple[str, ...] = ()  # may be present, and must then equal the embeddings
    ignored: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.encoder.cross_attention or not (self.decoder.cross_attention and self.decoder.cross_norm):
            raise ValueError("the decoder, and only the decoder, needs cross_attention and cross_norm")


class Description(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    # Without these two, CTranslate2's own converter reads the checkpoint through Transformers.
    architecture: Architecture | None = None
    tensors: Names | None = None
    tokens: Tokens = Tokens()
    spare_tokens: int = 0  # how many embedding rows may lie beyond the tokenizer's pieces
    token_ids: dict[str, int] = {}  # where the checkpoint expects tokens to be
    max_tokens: Positive
    directions: tuple[Direction, ...]
    languages: dict[str, str] = {}
    keymap: dict[str, str] = {}
    search: Search = Search()
    licence: str = "unknown"

    def __post_init__(self) -> None:
        if (self.architecture is None) != (self.tensors is None):
            raise ValueError("[architecture] and [tensors] go together")
