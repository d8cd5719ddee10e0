"""Dhivehi transliteration from Latin script to Thaana: a byte-level T5 that writes the keys of a Thaana keyboard."""

from msgspec.structs import replace

from converters.checkpoint import Checkpoint
from converters.description import Description
from converters.families import t5
from converters.lexicon import Lexicon
from tonle.errors import ModelError
from tonle.models.manifest import Direction, Search

# These three are how the model's authors run it.
_PHRASE_WORDS = 10  # the most words that it expects at a time
_BEAM_SIZE = 4
_LENGTH_RATIO = 2.5  # bytes of output for each byte of input

_MAX_TOKENS = 256  # A judgement: a token is a byte, and this leaves 25 for each word of a phrase.


def matches(checkpoint: Checkpoint) -> bool:
    return t5.matches(checkpoint) and checkpoint.beside("keymap.json").exists()


def lexicon(checkpoint: Checkpoint) -> Lexicon:
    return Lexicon.of_bytes()


def describe(checkpoint: Checkpoint, lexicon: Lexicon) -> Description:
    keymap = checkpoint.json("keymap.json")
    if not keymap or any(len(key) != 1 for key in keymap):
        raise ModelError(f"{checkpoint.beside('keymap.json')} is missing, or does not map single keys to Thaana.")
    return replace(
        t5.describe(checkpoint, lexicon),
        max_tokens=_MAX_TOKENS,
        directions=(Direction("dv-Latn", "dv", after=("</s>",), phrase_words=_PHRASE_WORDS),),
        keymap=keymap,
        search=Search(beam_size=_BEAM_SIZE, length_ratio=_LENGTH_RATIO),
        licence=checkpoint.licence or "MIT",
    )
