"""Protecting the placeholders of one format, which the shared rules do not know."""

import re
from collections.abc import Callable
from itertools import count

_STAND_IN = re.compile(r"\{[0-9]+\}")


def with_stand_ins(text: str, placeholder: re.Pattern[str], change: Callable[[str], str]) -> str:
    """Change a text while {0}, {1} and so on stand for its placeholders."""
    if not placeholder.search(text):
        return change(text)
    taken = set(_STAND_IN.findall(text))
    names = (f"{{{number}}}" for number in count())
    free_names = (name for name in names if name not in taken)
    originals: dict[str, str] = {}

    def stand_in(found: re.Match[str]) -> str:
        name = next(free_names)
        originals[name] = found[0]
        return name

    changed = change(placeholder.sub(stand_in, text))
    return _STAND_IN.sub(lambda name: originals.get(name[0], name[0]), changed)
