"""M2M100: the source's token, such as __en__, comes before the text, and the output starts with the target's."""

import re
from typing import Any

from converters.checkpoint import Checkpoint
from converters.description import Description
from converters.lexicon import Lexicon
from converters.through_transformers import import_transformers
from tonle.errors import ModelError
from tonle.languages import by_code
from tonle.models.manifest import ANY, Direction, Search, Tokens
from tonle.models.tokenizer import numbered

_LANGUAGE = re.compile(r"__([a-z]{2,3})__")  # __en__, __ceb__
_SPARE_TOKENS = 8  # the "made-up words" that pad the vocabulary: `num_madeup_words` in Transformers' tokenizer
_MAX_TOKENS = 512  # A judgement: the table of positions may be longer, but these models were trained on sentences.
_BEAM_SIZE = 5  # `num_beams` in the published checkpoints' configuration


def matches(checkpoint: Checkpoint) -> bool:
    return checkpoint.config.get("model_type") == "m2m_100" and checkpoint.beside("vocab.json").exists()


def lexicon(checkpoint: Checkpoint) -> Lexicon:
    found = Lexicon.of_file(checkpoint.require_tokenizer())
    found.tokens = with_added_tokens(checkpoint, checkpoint.json("vocab.json"))
    if not found.markers(_LANGUAGE):
        found.tokens += [f"__{code}__" for code in _language_codes(checkpoint)]
    return found


def _language_codes(checkpoint: Checkpoint) -> list[str]:
    """Ask Transformers for the model's languages. Its version 5 leaves them out of the files that it saves."""
    codes_by_model = import_transformers(checkpoint).models.m2m_100.tokenization_m2m_100.FAIRSEQ_LANGUAGE_CODES
    model = checkpoint.json("tokenizer_config.json").get("language_codes", "m2m100")
    return list(codes_by_model[model])


def with_added_tokens(checkpoint: Checkpoint, ids: dict[str, int]) -> list[str]:
    """Add the checkpoint's added tokens to `ids`, and return all the tokens in the order of their ids.

    Newer checkpoints record the ids of added tokens. In older ones they follow the pieces, in their listed order.
    """
    settings = checkpoint.json("tokenizer_config.json")
    recorded = {entry["content"]: int(id) for id, entry in settings.get("added_tokens_decoder", {}).items()}
    for added in (checkpoint.json("added_tokens.json"), recorded):
        for token, id in added.items():
            known_id = ids.setdefault(token, id)
            if known_id != id:
                raise ModelError(f"The tokenizer's files disagree: {token!r} has both id {known_id} and id {id}.")
    for token in _listed_special_tokens(checkpoint, settings):
        ids.setdefault(token, len(ids))
    return numbered(ids)


def _listed_special_tokens(checkpoint: Checkpoint, settings: dict[str, Any]) -> list[str]:
    """The special tokens that the tokenizer's files list. Versions of Transformers differ in where, and in how."""
    filled_settings = {key: value for key, value in settings.items() if value}
    lists = checkpoint.json("special_tokens_map.json") | filled_settings
    entries = lists.get("additional_special_tokens") or lists.get("extra_special_tokens") or ()
    return [entry["content"] if isinstance(entry, dict) else entry for entry in entries]


def describe(checkpoint: Checkpoint, lexicon: Lexicon, language: re.Pattern[str] = _LANGUAGE) -> Description:
    """Describe an M2M100, or a model like it whose language tokens match another pattern."""
    config = checkpoint.config
    languages = by_code(lexicon.markers(language))
    direction = Direction(ANY, ANY, before=("{source}",), after=("</s>",), forced=("{target}",))
    return Description(
        tokens=Tokens(),
        token_ids={"<s>": config["bos_token_id"], "<pad>": config["pad_token_id"], "</s>": config["eos_token_id"]},
        spare_tokens=_SPARE_TOKENS,
        max_tokens=min(config["max_position_embeddings"], _MAX_TOKENS),
        directions=(direction,) if len(languages) > 1 else (),
        languages=languages,
        search=Search(beam_size=_BEAM_SIZE),
        licence=checkpoint.licence or "MIT",
    )
