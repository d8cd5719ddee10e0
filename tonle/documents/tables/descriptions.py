"""The files in which Hugging Face's `datasets` describes a dataset, as they must be for its translation.

The library refuses shards whose columns are not those in `features`. Without that list, it reads them from the shards.
"""

import hashlib
import json
import re
from typing import Any

import yaml

from tonle.documents.document import Document
from tonle.documents.io.text_files import open_text
from tonle.errors import Unreadable

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\r?\n(?P<yaml>.*?\n)---", re.DOTALL)
_FINGERPRINT_LENGTH = 16  # as `datasets` makes them


def mended(document: Document) -> bytes | None:
    """The file for the translated dataset, or None if it can stay as it is."""
    with open_text(document) as file:
        text = file.read()
    adds_columns = document.beside or document.confidence
    try:
        if document.name == "state.json":
            return _mended_state(json.loads(text), document.target, adds_columns)
        if not adds_columns:
            return None
        if document.name == "README.md":
            return _card_without_features(text)
        info = json.loads(text)
        _drop_features(list(info.values()) if document.name == "dataset_infos.json" else info)
        return json.dumps(info, indent=2).encode()
    except (ValueError, AttributeError, RecursionError, yaml.YAMLError):
        raise Unreadable(f"{document.name} is damaged, and describes no dataset. Mend it or remove it.") from None


def _mended_state(state: dict[str, Any], target: str, adds_columns: bool) -> bytes | None:
    """With the original's fingerprint, a cache could answer for the translation with the original's rows."""
    original = state.get("_fingerprint")
    if not original:
        return None
    state["_fingerprint"] = hashlib.sha256(f"{original} {target}".encode()).hexdigest()[:_FINGERPRINT_LENGTH]
    if adds_columns:
        state["_format_columns"] = None  # those that a row shows, which would hide the new ones
    return json.dumps(state, indent=2).encode()


def _card_without_features(text: str) -> bytes | None:
    front = _FRONT_MATTER.match(text)
    if not front:
        return None
    card = yaml.safe_load(front["yaml"])
    if not _drop_features(card.get("dataset_info") or []):
        return None
    written = yaml.safe_dump(card, sort_keys=False, allow_unicode=True)
    return (text[: front.start("yaml")] + written + text[front.end("yaml") :]).encode()


def _drop_features(info: dict[str, Any] | list[dict[str, Any]]) -> bool:
    """Drop them from one configuration or several, and say whether there were any."""
    configurations = info if isinstance(info, list) else [info]
    dropped = [each.pop("features", None) for each in configurations]
    return any(dropped)
