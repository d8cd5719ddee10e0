"""Model families: the kinds of checkpoint that Tonle recognizes. Each is a module with three functions.

- `matches(checkpoint)` says whether the checkpoint is of this family.
- `lexicon(checkpoint)` reads its tokenizer and its list of tokens.
- `describe(checkpoint, lexicon)` returns its `Description`.
"""

from pathlib import Path
from types import ModuleType
from typing import Any

import msgspec
from msgspec.structs import replace

from converters.checkpoint import Checkpoint
from converters.description import Description
from converters.families import dhivehi, m2m100, madlad, marian, netra, nllb, t5
from converters.lexicon import Lexicon
from tonle.encoding import decode
from tonle.errors import ModelError
from tonle.languages import base_code

# The first that matches is used, so the more particular come first: MADLAD is also a T5.
FAMILIES: dict[str, ModuleType] = {
    "netra": netra,
    "dhivehi": dhivehi,
    "madlad": madlad,
    "t5": t5,
    "m2m100": m2m100,
    "nllb": nllb,
    "marian": marian,
}


def describe(checkpoint: Checkpoint, preset: str | None = None) -> tuple[Description, Lexicon]:
    """Work out what model a checkpoint holds, and read its tokenizer.

    A preset names the family, or is a TOML file: a whole description, or changes to the family's.
    """
    family: ModuleType | None
    if preset in FAMILIES:
        family = FAMILIES[preset]
        changes = {}
    else:
        changes = _read_preset(preset) if preset else {}
        family = _recognize(checkpoint)
    if not family and "architecture" not in changes:
        raise ModelError(
            f"{checkpoint.weights} is not of a known family ({', '.join(FAMILIES)}). "
            "Describe its architecture in a file, and give that to `tonle convert --preset`."
        )
    try:
        if family:
            lexicon = family.lexicon(checkpoint)
            base = msgspec.to_builtins(family.describe(checkpoint, lexicon))
        else:
            lexicon = Lexicon.of_file(checkpoint.require_tokenizer())
            base = {}
        description = msgspec.convert(_overlay(base, changes), Description)
    except KeyError as error:
        raise ModelError(f"The configuration of {checkpoint.weights} has no {error}.") from error
    except msgspec.ValidationError as error:
        culprit = preset if changes else checkpoint.weights
        raise ModelError(f"{culprit} does not describe a model: {error}.") from error
    if not description.directions:
        raise ModelError(f"{checkpoint.weights} names no languages. List its [[directions]] in a --preset file.")
    return _with_base_codes(description), lexicon


def _recognize(checkpoint: Checkpoint) -> ModuleType | None:
    for family in FAMILIES.values():
        if family.matches(checkpoint):
            return family
    return None


def _with_base_codes(description: Description) -> Description:
    """Give the directions Tonle's own language codes, such as km for khm_Khmr."""
    directions = tuple(
        replace(direction, source=base_code(direction.source), target=base_code(direction.target))
        for direction in description.directions
    )
    return replace(description, directions=directions)


def _read_preset(preset: str) -> dict[str, Any]:
    try:
        text = decode(Path(preset).read_bytes(), preset)
        return msgspec.toml.decode(text, type=dict[str, Any])
    except (OSError, ValueError) as error:
        raise ModelError(
            f"--preset takes {', '.join(FAMILIES)} or a TOML file. Cannot read {preset}: {error}"
        ) from error


def _overlay(base: Any, changes: Any) -> Any:
    """Apply changes: tables are merged key by key, and any other value, even a list, replaces the old one."""
    if isinstance(base, dict) and isinstance(changes, dict):
        return base | {key: _overlay(base.get(key), value) for key, value in changes.items()}
    return changes
