"""Model families. Each module has `matches(checkpoint)`, `lexicon(checkpoint)` and `describe(checkpoint, lexicon)`."""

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

# The more particular come first.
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
    """A preset names the family, or is a TOML file: a whole description, or changes to the family's."""
    changes = _read_preset(preset) if preset and preset not in FAMILIES else {}
    family = FAMILIES.get(preset or "") or next((each for each in FAMILIES.values() if each.matches(checkpoint)), None)
    if not family and "architecture" not in changes:
        raise ModelError(
            f"{checkpoint.weights} is not of a known family ({', '.join(FAMILIES)}). "
            "Describe its architecture in a file, and give that to `tonle convert --preset`."
        )
    try:
        lexicon = family.lexicon(checkpoint) if family else Lexicon.of_file(checkpoint.require_tokenizer())
        base = msgspec.to_builtins(family.describe(checkpoint, lexicon)) if family else {}
        description = msgspec.convert(_overlay(base, changes), Description)
    except KeyError as error:
        raise ModelError(f"The configuration of {checkpoint.weights} has no {error}.") from error
    except msgspec.ValidationError as error:
        raise ModelError(f"{preset if changes else checkpoint.weights} does not describe a model: {error}.") from error
    if not description.directions:
        raise ModelError(f"{checkpoint.weights} names no languages. List its [[directions]] in a --preset file.")
    directions = tuple(
        replace(way, source=base_code(way.source), target=base_code(way.target)) for way in description.directions
    )
    return replace(description, directions=directions), lexicon


def _read_preset(preset: str) -> dict[str, Any]:
    try:
        return msgspec.toml.decode(decode(Path(preset).read_bytes(), preset), type=dict[str, Any])
    except (OSError, ValueError) as error:
        raise ModelError(
            f"--preset takes {', '.join(FAMILIES)} or a TOML file. Cannot read {preset}: {error}"
        ) from error


def _overlay(base: Any, changes: Any) -> Any:
    if isinstance(base, dict) and isinstance(changes, dict):
        return base | {key: _overlay(base.get(key), value) for key, value in changes.items()}
    return changes
