"""NLLB-200, and models made from it by adding pieces and languages. It is M2M100 with codes such as khm_Khmr."""

import re

from msgspec.structs import replace

from converters.checkpoint import Checkpoint
from converters.description import Description
from converters.families import m2m100
from converters.lexicon import Lexicon
from tonle.models.manifest import Search

_LANGUAGE = re.compile(r"([a-z]{3}_[A-Z][a-z]{3})")
# The model has fairseq's four special tokens in place of the three with which its SentencePiece model starts.
_FAIRSEQ_SPECIALS = ["<s>", "<pad>", "</s>", "<unk>"]
_SENTENCEPIECE_SPECIALS = 3
_SPARE_TOKENS = 3  # the mask token, if no file lists it, and two rows of padding
_BEAM_SIZE = 4  # A judgement: Tonle's usual size, in place of M2M100's own.
_ERZYA = "myv"


def matches(checkpoint: Checkpoint) -> bool:
    return checkpoint.config.get("model_type") == "m2m_100"


def lexicon(checkpoint: Checkpoint) -> Lexicon:
    """Read the tokens from the SentencePiece model, or from a tokenizer.json that agrees with it.

    Pieces added inside the SentencePiece model move every language's id, and leave any tokenizer.json stale.
    """
    found = Lexicon.of_file(checkpoint.require_tokenizer())
    if found.kind == "huggingface":
        m2m100.with_added_tokens(checkpoint, _ids(found.tokens))  # raises an error if the files disagree
        return found
    pieces = _FAIRSEQ_SPECIALS + found.tokens[_SENTENCEPIECE_SPECIALS:]
    from_json = _agreeing_json(checkpoint, pieces)
    if from_json is None:
        found.tokens = m2m100.with_added_tokens(checkpoint, _ids(pieces))
        return found
    added = from_json.tokens[len(pieces) :]
    if not all(_is_marker(token) for token in added):
        return from_json  # only it can cut text into the added pieces
    # SentencePiece cuts text in the same way, in far less memory.
    found.tokens = from_json.tokens
    return found


def _agreeing_json(checkpoint: Checkpoint, pieces: list[str]) -> Lexicon | None:
    """The checkpoint's tokenizer.json, if it has one whose tokens start with these pieces."""
    file = checkpoint.beside("tokenizer.json")
    if not file.exists():
        return None
    from_json = Lexicon.of_file(file)
    return from_json if from_json.tokens[: len(pieces)] == pieces else None


def _is_marker(token: str) -> bool:
    """Whether a token is a language's, or a special one such as <mask>, and so no piece of text."""
    return bool(_LANGUAGE.fullmatch(token)) or token[0] == "<"


def _ids(tokens: list[str]) -> dict[str, int]:
    return {token: id for id, token in enumerate(tokens)}


def describe(checkpoint: Checkpoint, lexicon: Lexicon) -> Description:
    description = m2m100.describe(checkpoint, lexicon, _LANGUAGE)
    changes: dict[str, tuple[str, ...]] = {}
    if checkpoint.json("tokenizer_config.json").get("legacy_behaviour"):  # the language follows the source
        changes |= {"before": (), "after": ("</s>", "{source}")}
    if _ERZYA in description.languages:  # as Erzya's authors prepare text
        changes["prepare"] = ("moses_punctuation", "no_controls", "nfkc")
    return replace(
        description,
        spare_tokens=_SPARE_TOKENS,
        directions=tuple(replace(direction, **changes) for direction in description.directions),
        search=Search(beam_size=_BEAM_SIZE),
        licence="CC-BY-NC-4.0",  # it binds what is made from NLLB too
    )
