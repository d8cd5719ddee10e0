"""Marian (Opus-MT): a SentencePiece model for each side, and a marker such as >>fra<< if there are several targets."""

import re

from converters.checkpoint import Checkpoint
from converters.description import Description
from converters.lexicon import Lexicon
from tonle.languages import base_code, by_code, language_name
from tonle.models.manifest import ANY, Direction, Tokens
from tonle.models.tokenizer import numbered

_MARKER = re.compile(r">>(\w+)<<")


def matches(checkpoint: Checkpoint) -> bool:
    return checkpoint.config.get("model_type") == "marian"


def lexicon(checkpoint: Checkpoint) -> Lexicon:
    found = Lexicon.of_file(checkpoint.beside("source.spm"))
    found.tokens = numbered(checkpoint.json("vocab.json"))
    if checkpoint.json("tokenizer_config.json").get("separate_vocabs"):
        found.target_tokens = numbered(checkpoint.json("target_vocab.json"))
    return found


def describe(checkpoint: Checkpoint, lexicon: Lexicon) -> Description:
    config, settings = checkpoint.config, checkpoint.json("tokenizer_config.json")
    markers = by_code({match[1]: match[0] for match in map(_MARKER.fullmatch, lexicon.tokens) if match})
    # A group such as "mul" or "ROMANCE" is no language. Its members are in the model card.
    sources, targets = (_languages(settings.get(side)) for side in ("source_lang", "target_lang"))
    listed = _languages(checkpoint.card.get("language"))
    sources = sources or [code for code in listed if code not in targets]
    targets = [ANY] if markers else targets or [code for code in listed if code not in sources]
    before = ("{target}",) if markers else ()
    return Description(
        tokens=Tokens(start="</s>"),
        token_ids={"</s>": config["eos_token_id"]},
        max_tokens=config["max_position_embeddings"],
        directions=tuple(
            Direction(source, targets[0], before=before, after=("</s>",)) for source in sources if len(targets) == 1
        ),
        languages=markers,
        licence=checkpoint.licence or "unknown",
    )


def _languages(named: object) -> list[str]:
    codes = map(
        base_code, re.findall(r"[\w-]+", " ".join(map(str, named)) if isinstance(named, list) else str(named or ""))
    )
    return [code for code in codes if language_name(code) != code and code not in ("mul", "und")]
