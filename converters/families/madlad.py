"""MADLAD-400: a T5 that takes any language, and a marker such as <2km> for the target."""

import re

from converters.checkpoint import Checkpoint
from converters.description import Description
from converters.families import t5
from converters.lexicon import Lexicon
from tonle.languages import by_code
from tonle.models.manifest import ANY, Direction, Tokens

lexicon = t5.lexicon
_MARKER = re.compile(r"<2([a-z]{2,3}(?:[_-]\w+)?)>")


def matches(checkpoint: Checkpoint) -> bool:
    return t5.matches(checkpoint) and bool(checkpoint.tokenizer) and len(_markers(lexicon(checkpoint))) > 1


def describe(checkpoint: Checkpoint, lexicon: Lexicon) -> Description:
    config = checkpoint.config
    start, end = (lexicon.tokens[config[key]] for key in ("decoder_start_token_id", "eos_token_id"))
    return Description(
        tokens=Tokens(start, end),
        spare_tokens=t5.SPARE_TOKENS,
        max_tokens=config.get("n_positions", 512),
        directions=(Direction(ANY, ANY, "{target}", after=(end,)),),
        languages=by_code(_markers(lexicon)),
        licence=checkpoint.licence or "Apache-2.0",
    )


def _markers(lexicon: Lexicon) -> dict[str, str]:
    return {match[1]: match[0] for match in map(_MARKER.fullmatch, lexicon.tokens) if match}
