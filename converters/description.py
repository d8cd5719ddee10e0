"""A description of a model: all that a converter needs to know besides the tensors themselves.

The fields are the keys of a preset file. Their names, order and values are hashed into a model's fingerprint, so a
change to them gives every converted model a new one.
"""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from tonle.models.manifest import Direction, Positive, Search, Tokens

AttentionNames = tuple[str, str, str, str]  # query, key, value, output


class Architecture(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A Transformer's sizes, and which variant of each part it has."""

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
    epsilon: float = 1e-5  # PyTorch's default for LayerNorm
    biases: bool  # of the attention and feed-forward layers
    # sinusoidal is the textbook's, with sines and cosines by turns; sinusoidal_halves has all the sines first.
    positions: Literal["sinusoidal", "sinusoidal_halves", "learned", "rotary", "relative"]
    scale_embeddings: bool  # by the square root of the width
    relative_buckets: int = 32  # this and the next are T5's
    relative_distance: int = 128
    scale_attention: bool = True  # whether queries are divided by the square root of the head's width
    output_scale: float = 1.0  # multiplies the decoder's output before the last projection
    alignment_layer: int = -1  # the decoder layer whose attention best shows which words correspond

    @property
    def attention_width(self) -> int:
        """The width of all heads together."""
        return self.head_width * self.heads if self.head_width else self.width


class StackNames(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The tensor names of an encoder or a decoder, with {n} for the layer's number.

    A name given several times in a list is a fused tensor, which is cut into equal blocks of rows. A bias has its
    weight's name, with "bias" for the last "weight".
    """

    self_norm: str
    self_attention: AttentionNames
    cross_norm: str = ""
    cross_attention: AttentionNames | None = None
    feed_forward_norm: str
    feed_forward: tuple[str, ...]  # in and out; or the activated gate, the gated values and out
    final_norm: str = ""
    embeddings: str = ""  # if this side has its own
    positions: str = ""  # the table of learned positions, or the biases of relative ones

    def __post_init__(self) -> None:
        if len(self.feed_forward) not in (2, 3):
            raise ValueError("feed_forward takes two names, or three if it is gated")

    @property
    def gated(self) -> bool:
        """Whether the feed-forward layers are gated linear units."""
        return len(self.feed_forward) == 3

    def for_layer(self, number: int) -> "StackNames":
        """The same names, with this number in place of {n}."""
        filled: dict[str, object] = {}
        for field in self.__struct_fields__:
            value = getattr(self, field)
            if isinstance(value, str):
                filled[field] = value.replace("{n}", str(number))
            elif value is not None:
                filled[field] = tuple(name.replace("{n}", str(number)) for name in value)
        return replace(self, **filled)


def attention_names(pattern: str, output: str) -> AttentionNames:
    """Name the four projections of attention, by putting q, k, v and `output` in place of the pattern's *."""
    return pattern.replace("*", "q"), pattern.replace("*", "k"), pattern.replace("*", "v"), pattern.replace("*", output)


class TensorNames(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """What the checkpoint calls each tensor of the model."""

    embeddings: str
    output: str
    output_bias: str = ""
    encoder: StackNames
    decoder: StackNames
    copies: tuple[str, ...] = ()  # may be present, and must then equal the embeddings
    ignored: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        decoder_attends = self.decoder.cross_attention and self.decoder.cross_norm
        if self.encoder.cross_attention or not decoder_attends:
            raise ValueError("the decoder, and only the decoder, needs cross_attention and cross_norm")


class Description(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A model's architecture, tokens, languages and search settings."""

    # Without these two, CTranslate2's own converter reads the checkpoint through Transformers.
    architecture: Architecture | None = None
    tensors: TensorNames | None = None
    tokens: Tokens = Tokens()
    spare_tokens: int = 0  # how many embedding rows may lie beyond the tokenizer's pieces
    token_ids: dict[str, int] = {}  # where the checkpoint expects tokens to be
    max_tokens: Positive
    directions: tuple[Direction, ...]
    languages: dict[str, str] = {}  # a code, and the model's token for it
    keymap: dict[str, str] = {}  # characters that the model writes in place of others
    search: Search = Search()
    licence: str = "unknown"

    def __post_init__(self) -> None:
        if (self.architecture is None) != (self.tensors is None):
            raise ValueError("[architecture] and [tensors] go together")
