"""Marian (Opus-MT): a SentencePiece model for each side, and a marker such as >>fra<< if there are several targets."""

import re

from converters.checkpoint import Checkpoint
from converters.description import Description
from converters.lexicon import Lexicon
from tonle.languages import base_code, by_code, language_name
from tonle.models.manifest import ANY, Direction, Tokens
from tonle.models.tokenizer import numbered

_MARKER = re.compile(r">>(\w+)<<")
_NOT_LANGUAGES = ("mul", "und")  # ISO 639's codes for "multiple languages" and "undetermined"


def matches(checkpoint: Checkpoint) -> bool:
    return checkpoint.config.get("model_type") == "marian"


def lexicon(checkpoint: Checkpoint) -> Lexicon:
    found = Lexicon.of_file(checkpoint.beside("source.spm"))
    found.tokens = numbered(checkpoint.json("vocab.json"))
    if checkpoint.json("tokenizer_config.json").get("separate_vocabs"):
        found.target_tokens = numbered(checkpoint.json("target_vocab.json"))
    return found


def describe(checkpoint: Checkpoint, lexicon: Lexicon) -> Description:
    config = checkpoint.config
    markers = by_code(lexicon.markers(_MARKER))
    return Description(
        tokens=Tokens(start="</s>"),
        token_ids={"</s>": config["eos_token_id"]},
        max_tokens=config["max_position_embeddings"],
        directions=_directions(checkpoint, has_markers=bool(markers)),
        languages=markers,
        licence=checkpoint.licence or "unknown",
    )


def _directions(checkpoint: Checkpoint, has_markers: bool) -> tuple[Direction, ...]:
    """A direction from each source language, or none if the target cannot be told."""
    settings = checkpoint.json("tokenizer_config.json")
    sources = _languages(settings.get("source_lang"))
    targets = _languages(settings.get("target_lang"))
    # A group such as "mul" or "ROMANCE" is no language. Its members are in the model card.
    in_card = _languages(checkpoint.card.get("language"))
    if not sources:
        sources = [code for code in in_card if code not in targets]
    if has_markers:
        return tuple(Direction(source, ANY, before=("{target}",), after=("</s>",)) for source in sources)
    if not targets:
        targets = [code for code in in_card if code not in sources]
    if len(targets) != 1:
        return ()
    return tuple(Direction(source, targets[0], after=("</s>",)) for source in sources)


def _languages(setting: object) -> list[str]:
    """The codes of the known languages in a setting such as "en", "fi+et" or ["de", "nl"]."""
    text = " ".join(map(str, setting)) if isinstance(setting, list) else str(setting or "")
    codes = [base_code(word) for word in re.findall(r"[\w-]+", text)]
    return [code for code in codes if _is_language(code)]


def _is_language(code: str) -> bool:
    has_name = language_name(code) != code
    return has_name and code not in _NOT_LANGUAGES
