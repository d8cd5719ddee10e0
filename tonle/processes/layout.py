"""A digest of messages' fields, by which two processes tell whether they understand each other."""

import hashlib
from collections.abc import Iterable

from msgspec import inspect, structs

_DIGITS = 8  # A judgement: a few versions meet at a time


def layout_digest(messages: Iterable[type], salt: str = "") -> str:
    """A digest of the names, order and types of all their fields, at any depth."""
    layouts = [_layout(inspect.type_info(message)) for message in messages]
    return hashlib.sha256(f"{salt} {layouts}".encode()).hexdigest()[:_DIGITS]


def _layout(kind: inspect.Type) -> object:
    if isinstance(kind, inspect.StructType):
        return [(field.encode_name, _layout(field.type)) for field in kind.fields]
    if isinstance(kind, inspect.LiteralType):
        return kind.values
    inner = []
    for detail in structs.astuple(kind):
        parts = detail if isinstance(detail, tuple) else (detail,)
        inner += [_layout(part) for part in parts if isinstance(part, inspect.Type)]
    return type(kind).__name__, inner
