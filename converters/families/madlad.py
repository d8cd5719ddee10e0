"""MADLAD-400: a T5 that takes any language, and a marker such as <2km> for the target."""

import re

from msgspec.structs import replace

from converters.builder import later_middle_layer
from converters.checkpoint import Checkpoint
from converters.description import Description
from converters.families import t5
from converters.lexicon import Lexicon
from tonle.languages import by_code
from tonle.models.manifest import ANY, Direction, Tokens

lexicon = t5.lexicon
_MARKER = re.compile(r"<2([a-z]{2,3}(?:[_-]\w+)?)>")  # <2km>, <2zh_Hant>


def matches(checkpoint: Checkpoint) -> bool:
    """Whether this is a T5 whose tokenizer has markers for several languages."""
    if not t5.matches(checkpoint) or not checkpoint.tokenizer:
        return False
    return len(lexicon(checkpoint).markers(_MARKER)) > 1


def describe(checkpoint: Checkpoint, lexicon: Lexicon) -> Description:
    """Describe it for Tonle's own builder. Some versions of Transformers give its encoder the output's table."""
    config = checkpoint.config
    start = lexicon.tokens[config["decoder_start_token_id"]]
    end = lexicon.tokens[config["eos_token_id"]]
    plain_t5 = t5.describe(checkpoint, lexicon)
    shape = plain_t5.architecture
    assert shape
    return replace(
        plain_t5,
        architecture=replace(shape, alignment_layer=later_middle_layer(shape.decoder_layers)),
        tokens=Tokens(start, end),
        token_ids={},
        directions=(Direction(ANY, ANY, prefix="{target}", after=(end,)),),
        languages=by_code(lexicon.markers(_MARKER)),
        licence=checkpoint.licence or "Apache-2.0",
    )
