"""Netra NMT 1.0: English and Khmer, with rotary positions, RMSNorm and SwiGLU."""

import logging
from dataclasses import replace
from typing import Any

from converters.checkpoint import Checkpoint
from converters.description import Architecture, Description, StackNames, TensorNames, attention_names
from converters.lexicon import Lexicon
from converters.sources import NETRA, NETRA_TOKENIZER, fetch
from tonle.errors import ModelError
from tonle.models.manifest import Direction, Search

log = logging.getLogger(__name__)

# The published model's config.json has these, and a fine-tuner's checkpoint may leave them out.
_DEFAULTS: dict[str, Any] = {
    "pos_encoding": "rope",
    "norm": "rmsnorm",
    "lang_markers": {"en": "<2en>", "km": "<2km>"},
    "bos_id": 2,
    "eos_id": 3,
    "max_len": 256,
}
_EPSILON = 1e-6  # of the RMSNorm in Netra's own model code
# Netra's own beam search has 5 beams, and divides a score by ((5 + length) / 6) ** 0.6. Its length counts the start
# token, which makes the offset 6. Dividing by 6 changes no ranking.
_SEARCH = Search(beam_size=5, length_penalty=0.6, length_offset=6)


def matches(checkpoint: Checkpoint) -> bool:
    return "enc_layers" in checkpoint.config


def lexicon(checkpoint: Checkpoint) -> Lexicon:
    """Read the checkpoint's own tokenizer, or else download the published one. Netra 0.1 is refused."""
    if "encoder.pos_embed.weight" in checkpoint.tensors:
        raise ModelError(
            f"{checkpoint.weights} is from Netra 0.1 (netra-nmt 0.1.0: LayerNorm and learned positions), "
            "which Tonle does not run. Use Netra 1.0, the built-in model `netra`."
        )
    if checkpoint.tokenizer:
        return Lexicon.of_file(checkpoint.tokenizer)
    log.info("%s has no tokenizer: using Netra's published one. --tokenizer gives another.", checkpoint.weights.name)
    try:
        folder = fetch(replace(NETRA, files=(NETRA_TOKENIZER,)))
        return Lexicon.of_file(folder / NETRA_TOKENIZER)
    except ModelError as error:
        raise ModelError(
            f"{checkpoint.weights} needs a tokenizer: give `tonle convert --tokenizer`. {error}"
        ) from error


def describe(checkpoint: Checkpoint, lexicon: Lexicon) -> Description:
    config = _DEFAULTS | checkpoint.config
    for key in ("pos_encoding", "norm"):
        if config[key] != _DEFAULTS[key]:
            raise ModelError(f"Netra 1.0 has {key} {_DEFAULTS[key]!r}, but {checkpoint.weights} has {config[key]!r}.")
    markers = config["lang_markers"]
    return Description(
        architecture=Architecture(
            vocabulary=config["vocab_size"],
            width=config["d_model"],
            heads=config["n_heads"],
            feed_forward=config["ffn_dim"],
            encoder_layers=config["enc_layers"],
            decoder_layers=config["dec_layers"],
            activation="silu",
            norm="rms",
            epsilon=_EPSILON,
            biases=False,
            scale_embeddings=False,
            positions="rotary",
        ),
        tensors=TensorNames(
            embeddings="embed.weight",
            output="embed.weight",
            encoder=_encoder_names(),
            decoder=_decoder_names(),
            copies=("lm_head.weight",),
        ),
        token_ids={"<s>": config["bos_id"], "</s>": config["eos_id"]},
        max_tokens=config["max_len"],
        directions=(
            Direction("en", "km", prefix=markers["km"], prepare=("nfc", "lowercase"), finish=("join_khmer_words",)),
            Direction("km", "en", prefix=markers["en"], prepare=("khmer_words",)),
        ),
        search=_SEARCH,
        licence="MIT",
    )


def _encoder_names() -> StackNames:
    layer = "encoder.layers.{n}"
    return StackNames(
        self_norm=f"{layer}.norm1.weight",
        self_attention=attention_names(f"{layer}.self_attn.*_proj.weight", "out"),
        feed_forward_norm=f"{layer}.norm2.weight",
        feed_forward=_feed_forward_names(layer),
        final_norm="encoder.norm.weight",
    )


def _decoder_names() -> StackNames:
    layer = "decoder.layers.{n}"
    return StackNames(
        self_norm=f"{layer}.norm1.weight",
        self_attention=attention_names(f"{layer}.self_attn.*_proj.weight", "out"),
        cross_norm=f"{layer}.norm2.weight",
        cross_attention=attention_names(f"{layer}.cross_attn.*_proj.weight", "out"),
        feed_forward_norm=f"{layer}.norm3.weight",
        feed_forward=_feed_forward_names(layer),
        final_norm="decoder.norm.weight",
    )


def _feed_forward_names(layer: str) -> tuple[str, ...]:
    gate_and_values = f"{layer}.ffn.w1.weight"  # one tensor, with the gate in its first half
    return gate_and_values, gate_and_values, f"{layer}.ffn.w2.weight"
