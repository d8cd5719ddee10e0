"""Dhivehi transliteration from Latin script to Thaana: a byte-level T5 that writes the keys of a Thaana keyboard."""

from msgspec.structs import replace

from converters.checkpoint import Checkpoint
from converters.description import Description
from converters.families import t5
from converters.lexicon import Lexicon
from tonle.errors import ModelError
from tonle.models.manifest import Direction, Search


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
        max_tokens=256,
        directions=(Direction("dv-Latn", "dv", after=("</s>",), phrase_words=10),),
        keymap=keymap,
        search=Search(beam_size=4, length_ratio=2.5),
        licence=checkpoint.licence or "MIT",
    )
