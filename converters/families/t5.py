"""T5, with its gated and byte-level variants, as Transformers saves them."""

import re
from typing import Any

from msgspec.structs import replace

from converters.checkpoint import Checkpoint
from converters.description import Architecture, Description, StackNames, TensorNames, attention_names
from converters.lexicon import Lexicon
from tonle.models.manifest import Direction, Tokens

SPARE_TOKENS = 100 + 127  # the sentinels, then padding to a multiple of 128
MAX_TOKENS = 512  # the length of the inputs on which T5 was trained
_BYT5_TOKENS = 384  # ByT5's vocabulary: 3 special tokens, 256 bytes and 125 sentinels
_TRANSLATION_TASK = re.compile(r"translation_(?P<source>\w+)_to_(?P<target>\w+)")  # translation_en_to_de

# What Transformers assumes of a T5 whose config.json leaves these out.
_DEFAULTS: dict[str, Any] = {
    "feed_forward_proj": "relu",
    "tie_word_embeddings": True,
    "layer_norm_epsilon": 1e-6,
    "relative_attention_num_buckets": 32,
    "relative_attention_max_distance": 128,
    "eos_token_id": 1,
}
_PAD_ID = 0  # T5's decoder starts from the padding token
# The names of the one table that both sides read. A checkpoint may keep any of them: MADLAD-400 has only the decoder's.
_EMBEDDINGS = ("shared.weight", "encoder.embed_tokens.weight", "decoder.embed_tokens.weight")


def matches(checkpoint: Checkpoint) -> bool:
    return checkpoint.config.get("model_type") == "t5"


def lexicon(checkpoint: Checkpoint) -> Lexicon:
    byte_level = not checkpoint.tokenizer and checkpoint.config.get("vocab_size") == _BYT5_TOKENS
    return Lexicon.of_bytes() if byte_level else Lexicon.of_file(checkpoint.require_tokenizer())


def describe(checkpoint: Checkpoint, lexicon: Lexicon) -> Description:
    config = _DEFAULTS | checkpoint.config
    return Description(
        architecture=_architecture(config),
        tensors=_tensor_names(config, checkpoint),
        tokens=Tokens(start="<pad>"),
        token_ids={"<pad>": config.get("decoder_start_token_id", _PAD_ID), "</s>": config["eos_token_id"]},
        spare_tokens=SPARE_TOKENS,
        max_tokens=config.get("n_positions", MAX_TOKENS),
        directions=_directions(config),
        licence=checkpoint.licence or "unknown",
    )


def _architecture(config: dict[str, Any]) -> Architecture:
    decoder_layers = config.get("num_decoder_layers") or config["num_layers"]
    feed_forward = config["feed_forward_proj"]
    # `families.describe` checks later that the builder knows this activation.
    activation: Any = "gelu_tanh" if feed_forward == "gated-gelu" else feed_forward.removeprefix("gated-")
    # A T5 with tied embeddings scales its output. Transformers 5 calls every T5 tied, and records the scaling apart.
    scales_output = config.get("scale_decoder_outputs", config["tie_word_embeddings"])
    return Architecture(
        vocabulary=config["vocab_size"],
        width=config["d_model"],
        heads=config["num_heads"],
        head_width=config["d_kv"],
        feed_forward=config["d_ff"],
        encoder_layers=config["num_layers"],
        decoder_layers=decoder_layers,
        activation=activation,
        epsilon=config["layer_norm_epsilon"],
        norm="rms",
        biases=False,
        scale_embeddings=False,
        positions="relative",
        relative_buckets=config["relative_attention_num_buckets"],
        relative_distance=config["relative_attention_max_distance"],
        scale_attention=False,
        output_scale=config["d_model"] ** -0.5 if scales_output else 1.0,
        alignment_layer=decoder_layers // 2,  # A judgement: the middle layer.
    )


def _tensor_names(config: dict[str, Any], checkpoint: Checkpoint) -> TensorNames:
    gated = config["feed_forward_proj"].startswith("gated-")
    output_is_shared = config["tie_word_embeddings"] and "lm_head.weight" not in checkpoint.tensors
    embeddings = next((name for name in _EMBEDDINGS if name in checkpoint.tensors), _EMBEDDINGS[0])
    decoder = _stack_names("decoder", gated)
    if checkpoint.export:  # each graph has its own copy, and they may have been rounded differently
        decoder = replace(decoder, embeddings="decoder.embed_tokens.weight")
    return TensorNames(
        embeddings=embeddings,
        output=embeddings if output_is_shared else "lm_head.weight",
        encoder=_stack_names("encoder", gated),
        decoder=decoder,
        copies=_EMBEDDINGS[1:],
        # The original checkpoints carry this, and nothing reads it.
        ignored=("decoder.block.0.layer.1.EncDecAttention.relative_attention_bias.weight",),
    )


def _stack_names(side: str, gated: bool) -> StackNames:
    """Name the tensors of the "encoder" or the "decoder". T5 numbers the parts of each layer in order."""
    part = side + ".block.{n}.layer"
    is_decoder = side == "decoder"
    feed_forward = f"{part}.2" if is_decoder else f"{part}.1"
    matrices = ("wi_0", "wi_1", "wo") if gated else ("wi", "wo")
    return StackNames(
        self_norm=f"{part}.0.layer_norm.weight",
        self_attention=attention_names(f"{part}.0.SelfAttention.*.weight", "o"),
        cross_norm=f"{part}.1.layer_norm.weight" if is_decoder else "",
        cross_attention=attention_names(f"{part}.1.EncDecAttention.*.weight", "o") if is_decoder else None,
        feed_forward_norm=f"{feed_forward}.layer_norm.weight",
        feed_forward=tuple(f"{feed_forward}.DenseReluDense.{matrix}.weight" for matrix in matrices),
        final_norm=f"{side}.final_layer_norm.weight",
        positions=f"{side}.block.0.layer.0.SelfAttention.relative_attention_bias.weight",  # shared by all layers
    )


def _directions(config: dict[str, Any]) -> tuple[Direction, ...]:
    """A direction for each translation task in the configuration."""
    tasks = config.get("task_specific_params") or {}
    directions = []
    for name, task in tasks.items():
        if pair := _TRANSLATION_TASK.fullmatch(name):
            prefix = task["prefix"].strip()
            directions.append(Direction(pair["source"], pair["target"], prefix=prefix, after=("</s>",)))
    return tuple(directions)
