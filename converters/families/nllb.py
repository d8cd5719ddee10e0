"""NLLB-200, and models made from it by adding pieces and languages. It is M2M100 with codes such as khm_Khmr."""

import re

from msgspec.structs import replace

from converters.checkpoint import Checkpoint
from converters.description import Description
from converters.families import m2m100
from converters.lexicon import Lexicon
from tonle.models.manifest import Search

_LANGUAGE = re.compile(r"([a-z]{3}_[A-Z][a-z]{3})")
_SPECIAL = ["<s>", "<pad>", "</s>", "<unk>"]


def matches(checkpoint: Checkpoint) -> bool:
    return checkpoint.config.get("model_type") == "m2m_100"


def lexicon(checkpoint: Checkpoint) -> Lexicon:
    """Pieces added inside the SentencePiece model move every language's id, and leave any tokenizer.json stale."""
    found = Lexicon.of_file(checkpoint.require_tokenizer())
    if found.kind == "huggingface":
        m2m100.with_added_tokens(checkpoint, {token: id for id, token in enumerate(found.tokens)})  # must agree
        return found
    pieces = _SPECIAL + found.tokens[3:]
    if checkpoint.beside("tokenizer.json").exists():
        other = Lexicon.of_file(checkpoint.beside("tokenizer.json"))
        if other.tokens[: len(pieces)] == pieces:
            # Where it has only added languages, SentencePiece tokenizes alike in far less memory.
            plain = all(_LANGUAGE.fullmatch(token) or token[0] == "<" for token in other.tokens[len(pieces) :])
            found.tokens = other.tokens
            return found if plain else other
    found.tokens = m2m100.with_added_tokens(checkpoint, {token: id for id, token in enumerate(pieces)})
    return found


def describe(checkpoint: Checkpoint, lexicon: Lexicon) -> Description:
    description = m2m100.describe(checkpoint, lexicon, _LANGUAGE)
    changes: dict[str, tuple[str, ...]] = {}
    if checkpoint.json("tokenizer_config.json").get("legacy_behaviour"):
        changes |= {"before": (), "after": ("</s>", "{source}")}
    if "myv" in description.languages:  # as Erzya's authors prepare text
        changes["prepare"] = ("moses_punctuation", "no_controls", "nfkc")
    return replace(
        description,
        spare_tokens=3,  # the mask token, if no file lists it, and two rows of padding
        directions=tuple(replace(direction, **changes) for direction in description.directions),
        search=Search(beam_size=4),
        licence="CC-BY-NC-4.0",  # it binds what is made from NLLB too
    )
