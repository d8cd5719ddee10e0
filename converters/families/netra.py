"""Netra NMT 1.0: English and Khmer, with rotary positions, RMSNorm and SwiGLU."""

import logging
from dataclasses import replace

from converters.checkpoint import Checkpoint
from converters.description import Architecture, Description, Names, Stack, projections
from converters.lexicon import Lexicon
from converters.sources import NETRA, fetch
from tonle.errors import ModelError
from tonle.models.manifest import Direction, Search

log = logging.getLogger(__name__)


def matches(checkpoint: Checkpoint) -> bool:
    return "enc_layers" in checkpoint.config


def lexicon(checkpoint: Checkpoint) -> Lexicon:
    if "encoder.pos_embed.weight" in checkpoint.tensors:
        raise ModelError(
            f"{checkpoint.weights} is from Netra 0.1 (netra-nmt 0.1.0: LayerNorm and learned positions), "
            "which Tonle does not run. Use Netra 1.0, the built-in model `netra`."
        )
    if checkpoint.tokenizer:
        return Lexicon.of_file(checkpoint.tokenizer)
    log.info("%s has no tokenizer: using Netra's published one. --tokenizer gives another.", checkpoint.weights.name)
    try:
        return Lexicon.of_file(fetch(replace(NETRA, files=NETRA.files[-1:])) / NETRA.files[-1])
    except ModelError as error:
        raise ModelError(
            f"{checkpoint.weights} needs a tokenizer: give `tonle convert --tokenizer`. {error}"
        ) from error


def describe(checkpoint: Checkpoint, lexicon: Lexicon) -> Description:
    config = checkpoint.config
    for key, expected in (("pos_encoding", "rope"), ("norm", "rmsnorm")):
        if config.get(key, expected) != expected:
            raise ModelError(f"Netra 1.0 has {key} {expected!r}, but {checkpoint.weights} has {config[key]!r}.")
    markers = config.get("lang_markers", {"en": "<2en>", "km": "<2km>"})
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
            epsilon=1e-6,
            biases=False,
            scale_embeddings=False,
            positions="rotary",
        ),
        tensors=Names(
            embeddings="embed.weight",
            output="embed.weight",
            encoder=_stack("encoder"),
            decoder=_stack("decoder"),
            copies=("lm_head.weight",),
        ),
        token_ids={"<s>": config.get("bos_id", 2), "</s>": config.get("eos_id", 3)},
        max_tokens=config.get("max_len", 256),
        directions=(
            Direction("en", "km", markers["km"], prepare=("nfc", "lowercase"), finish=("join_khmer_words",)),
            Direction("km", "en", markers["en"], prepare=("khmer_words",)),
        ),
        # Netra divides by ((5 + length) / 6) ** 0.6, and its length counts the start token.
        search=Search(beam_size=5, length_penalty=0.6, length_offset=6),
        licence="MIT",
    )


def _stack(side: str) -> Stack:
    layer, decoder = side + ".layers.{n}", side == "decoder"
    return Stack(
        self_norm=f"{layer}.norm1.weight",
        self_attention=projections(f"{layer}.self_attn.*_proj.weight", "out"),
        cross_norm=f"{layer}.norm2.weight" if decoder else "",
        cross_attention=projections(f"{layer}.cross_attn.*_proj.weight", "out") if decoder else None,
        feed_forward_norm=f"{layer}.norm{3 if decoder else 2}.weight",
        feed_forward=(f"{layer}.ffn.w1.weight", f"{layer}.ffn.w1.weight", f"{layer}.ffn.w2.weight"),
        final_norm=f"{side}.norm.weight",
    )
