"""T5, with its gated and byte-level variants, as Transformers saves them."""

import re

from converters.checkpoint import Checkpoint
from converters.description import Architecture, Description, Names, Stack, projections
from converters.lexicon import Lexicon
from tonle.models.manifest import Direction, Tokens

SPARE_TOKENS = 100 + 127  # the sentinels, then padding to a multiple of 128
_BYT5_TOKENS = 384


def matches(checkpoint: Checkpoint) -> bool:
    return checkpoint.config.get("model_type") == "t5"


def lexicon(checkpoint: Checkpoint) -> Lexicon:
    byte_level = not checkpoint.tokenizer and checkpoint.config.get("vocab_size") == _BYT5_TOKENS
    return Lexicon.of_bytes() if byte_level else Lexicon.of_file(checkpoint.require_tokenizer())


def describe(checkpoint: Checkpoint, lexicon: Lexicon) -> Description:
    config = checkpoint.config
    feed_forward = config.get("feed_forward_proj", "relu")
    gated = feed_forward.startswith("gated-")
    tied = config.get("tie_word_embeddings", True)
    decoder_layers = config.get("num_decoder_layers") or config["num_layers"]
    return Description(
        architecture=Architecture(
            vocabulary=config["vocab_size"],
            width=config["d_model"],
            heads=config["num_heads"],
            head_width=config["d_kv"],
            feed_forward=config["d_ff"],
            encoder_layers=config["num_layers"],
            decoder_layers=decoder_layers,
            activation="gelu_tanh" if feed_forward == "gated-gelu" else feed_forward.removeprefix("gated-"),
            epsilon=config.get("layer_norm_epsilon", 1e-6),
            norm="rms",
            biases=False,
            scale_embeddings=False,
            positions="relative",
            relative_buckets=config.get("relative_attention_num_buckets", 32),
            relative_distance=config.get("relative_attention_max_distance", 128),
            scale_attention=False,
            # Transformers 5 calls every T5 tied, and records the scaling apart.
            output_scale=config["d_model"] ** -0.5 if config.get("scale_decoder_outputs", tied) else 1.0,
            alignment_layer=decoder_layers // 2,
        ),
        tensors=Names(
            embeddings="shared.weight",
            output="shared.weight" if tied and "lm_head.weight" not in checkpoint.tensors else "lm_head.weight",
            encoder=_stack("encoder", gated),
            decoder=_stack("decoder", gated),
            copies=("encoder.embed_tokens.weight", "decoder.embed_tokens.weight"),
            # The original checkpoints carry this, and nothing reads it.
            ignored=("decoder.block.0.layer.1.EncDecAttention.relative_attention_bias.weight",),
        ),
        tokens=Tokens(start="<pad>"),
        token_ids={"<pad>": config.get("decoder_start_token_id", 0), "</s>": config.get("eos_token_id", 1)},
        spare_tokens=SPARE_TOKENS,
        max_tokens=config.get("n_positions", 512),
        directions=tuple(
            Direction(pair[1], pair[2], task["prefix"].strip(), after=("</s>",))
            for name, task in (config.get("task_specific_params") or {}).items()
            if (pair := re.fullmatch(r"translation_(\w+)_to_(\w+)", name))
        ),
        licence=checkpoint.licence or "unknown",
    )


def _stack(side: str, gated: bool) -> Stack:
    layer, decoder = side + ".block.{n}.layer", side == "decoder"
    last = f"{layer}.{2 if decoder else 1}"
    return Stack(
        self_norm=f"{layer}.0.layer_norm.weight",
        self_attention=projections(f"{layer}.0.SelfAttention.*.weight", "o"),
        cross_norm=f"{layer}.1.layer_norm.weight" if decoder else "",
        cross_attention=projections(f"{layer}.1.EncDecAttention.*.weight", "o") if decoder else None,
        feed_forward_norm=f"{last}.layer_norm.weight",
        feed_forward=tuple(
            f"{last}.DenseReluDense.{part}.weight" for part in (("wi_0", "wi_1", "wo") if gated else ("wi", "wo"))
        ),
        final_norm=f"{side}.final_layer_norm.weight",
        positions=f"{side}.block.0.layer.0.SelfAttention.relative_attention_bias.weight",
    )
