"""Looks for a character with some Unicode property. `regex` knows the properties, and `re` scans faster."""

import re
from functools import lru_cache

import regex

_BASIC_PLANE_SIZE = 0x10000  # `re` looks these characters up in a table, and tries other ranges one by one
_OTHER_PLANES = r"\U00010000-\U0010ffff"


def has_any(text: str, character_class: regex.Pattern[str]) -> bool:
    """Whether any character of the text is in the class, which is a pattern for one character such as \\p{Latin}."""
    candidate = _candidates(character_class).search(text)
    if not candidate:
        return False
    return ord(candidate[0]) < _BASIC_PLANE_SIZE or character_class.search(text) is not None


@lru_cache(maxsize=256)
def _candidates(character_class: regex.Pattern[str]) -> re.Pattern[str]:
    """A pattern for the class's characters in Unicode's basic plane, and for every character beyond that plane."""
    basic_plane = "".join(map(chr, range(_BASIC_PLANE_SIZE)))
    runs = regex.finditer(f"(?:{character_class.pattern})+", basic_plane, character_class.flags)
    ranges = "".join(rf"\u{run.start():04x}-\u{run.end() - 1:04x}" for run in runs)
    return re.compile(f"[{ranges}{_OTHER_PLANES}]")
