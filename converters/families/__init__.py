"""Model families. Each module has `matches(checkpoint)` and `describe(checkpoint)`."""

from pathlib import Path
from typing import Any

import msgspec

from converters.checkpoint import Checkpoint
from converters.description import Description
from converters.families import netra, t5
from tonle.errors import ModelError

FAMILIES = {"netra": netra, "t5": t5}


def describe(checkpoint: Checkpoint, preset: str | None = None) -> Description:
    """Describe a checkpoint by its family. A preset names the family, or is a TOML file laid over its description."""
    if preset in FAMILIES:
        family, changes = FAMILIES[preset], {}
    else:
        family = next((family for family in FAMILIES.values() if family.matches(checkpoint)), None)  # type: ignore[assignment]
        changes = _read_preset(preset) if preset else {}
    if not family and not changes:
        raise ModelError(f"{checkpoint.weights} is not of a known family ({', '.join(FAMILIES)}). Give a --preset.")
    try:
        base = msgspec.to_builtins(family.describe(checkpoint)) if family else {}
        description = msgspec.convert(_overlay(base, changes), Description)
    except KeyError as error:
        raise ModelError(f"The configuration of {checkpoint.weights} has no {error}.") from error
    except msgspec.ValidationError as error:
        raise ModelError(f"{preset if changes else checkpoint.weights} does not describe a model: {error}.") from error
    if not description.directions:
        raise ModelError(f"{checkpoint.weights} names no languages. List its [[directions]] in a --preset file.")
    return description


def _read_preset(preset: str) -> dict[str, Any]:
    try:
        return msgspec.toml.decode(Path(preset).read_text("utf-8-sig"), type=dict[str, Any])
    except (OSError, ValueError) as error:
        raise ModelError(
            f"--preset takes {', '.join(FAMILIES)} or a TOML file. Cannot read {preset}: {error}"
        ) from error


def _overlay(base: Any, changes: Any) -> Any:
    if isinstance(base, dict) and isinstance(changes, dict):
        return base | {key: _overlay(base.get(key), value) for key, value in changes.items()}
    return changes
