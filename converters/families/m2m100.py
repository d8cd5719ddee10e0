"""M2M100: the source's token, such as __en__, comes before the text, and the output starts with the target's."""

import re

from converters.checkpoint import Checkpoint
from converters.description import Description
from converters.lexicon import Lexicon
from converters.through_transformers import import_transformers
from tonle.errors import ModelError
from tonle.languages import by_code
from tonle.models.manifest import ANY, Direction, Search, Tokens
from tonle.models.tokenizer import numbered

_LANGUAGE = re.compile(r"__([a-z]{2,3})__")


def matches(checkpoint: Checkpoint) -> bool:
    return checkpoint.config.get("model_type") == "m2m_100" and checkpoint.beside("vocab.json").exists()


def lexicon(checkpoint: Checkpoint) -> Lexicon:
    found = Lexicon.of_file(checkpoint.require_tokenizer())
    found.tokens = with_added_tokens(checkpoint, checkpoint.json("vocab.json"))
    if not any(map(_LANGUAGE.fullmatch, found.tokens)):  # Transformers 5 leaves the list to its tokenizer class
        lists = import_transformers(checkpoint).models.m2m_100.tokenization_m2m_100.FAIRSEQ_LANGUAGE_CODES
        codes = lists[checkpoint.json("tokenizer_config.json").get("language_codes", "m2m100")]
        found.tokens += [f"__{code}__" for code in codes]
    return found


def with_added_tokens(checkpoint: Checkpoint, ids: dict[str, int]) -> list[str]:
    """Newer checkpoints record the ids of added tokens. In older ones they follow the pieces, in their listed order."""
    settings = checkpoint.json("tokenizer_config.json")
    recorded = {entry["content"]: int(id) for id, entry in settings.get("added_tokens_decoder", {}).items()}
    for token, id in [*checkpoint.json("added_tokens.json").items(), *recorded.items()]:
        if ids.setdefault(token, id) != id:
            raise ModelError(f"The tokenizer's files disagree: {token!r} has both id {ids[token]} and id {id}.")
    listed = checkpoint.json("special_tokens_map.json") | {key: value for key, value in settings.items() if value}
    for entry in listed.get("additional_special_tokens") or listed.get("extra_special_tokens") or ():
        ids.setdefault(entry["content"] if isinstance(entry, dict) else entry, len(ids))
    return numbered(ids)


def describe(checkpoint: Checkpoint, lexicon: Lexicon, language: re.Pattern[str] = _LANGUAGE) -> Description:
    config = checkpoint.config
    languages = by_code({match[1]: match[0] for match in map(language.fullmatch, lexicon.tokens) if match})
    direction = Direction(ANY, ANY, before=("{source}",), after=("</s>",), forced=("{target}",))
    return Description(
        tokens=Tokens(),
        token_ids={"<s>": config["bos_token_id"], "<pad>": config["pad_token_id"], "</s>": config["eos_token_id"]},
        spare_tokens=8,
        max_tokens=min(config["max_position_embeddings"], 512),
        directions=(direction,) if len(languages) > 1 else (),
        languages=languages,
        search=Search(beam_size=5),
        licence=checkpoint.licence or "MIT",
    )
