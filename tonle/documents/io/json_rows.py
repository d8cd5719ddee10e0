"""Telling JSON Lines from JSON, since Spark and Hugging Face name both .json. Nothing is parsed."""

import codecs
from typing import Literal

START_BYTES = 1 << 20  # of a file, in which its second row is looked for. A judgement

_ENDS = {(b"{", b"}"), (b"[", b"]"), (b'"', b'"')}  # of a row
_STARTS = (b"{", b"[", b'"')


def count_rows(start: bytes) -> Literal["none", "one", "several"] | None:
    """How many rows the start of a file shows. None if it is no JSON Lines, and "one" if it may be either.

    No JSON file has a line that ends a value, and then one that starts another, with no comma between.
    """
    first, _, rest = start.removeprefix(codecs.BOM_UTF8).strip().partition(b"\n")
    if not first:
        return "none"
    if (first[:1], first.rstrip()[-1:]) not in _ENDS:
        return None
    if not rest:
        return "one"
    return "several" if rest.lstrip().startswith(_STARTS) else None
