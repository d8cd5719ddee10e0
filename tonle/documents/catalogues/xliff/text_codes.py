"""Codes that some programs write in a segment's text, and not as elements.

Each pattern's groups are named for the kinds of tag that they become.
"""

import re
from typing import cast

from tonle.documents.catalogues.piped_forms import FORM_START, shows_plural
from tonle.documents.catalogues.xliff.file import CONTROL_STAND_INS
from tonle.text.units.unit import TagKind

TextCodes = re.Pattern[str]

_PHRASE_NAME = r"[0-9]{1,9}|[biu_^]{1,5}"  # a number, or formatting: bold, italic, underlined, lowered and raised
PHRASE_CODES = re.compile(
    rf"""
      (?P<open>\{{(?:{_PHRASE_NAME})>)   # {{1> or {{b>
    | (?P<close><(?:{_PHRASE_NAME})\}})  # <1}} or <b}}
    | (?P<object>\{{[0-9]{{1,9}}\}})     # {{1}}
    | (?P<anchor>\{{j\}})                # where two segments were joined
    """,
    re.VERBOSE,
)
TRADOS_CODES = re.compile(f"(?P<anchor>{CONTROL_STAND_INS})")
PLURAL_CODES = re.compile(f"(?P<break>{FORM_START})")  # {0} No apples|]0,Inf[ %count% apples


def split_at_codes(text: str, codes: TextCodes) -> list[tuple[str, TagKind | None]]:
    """The pieces of a text, each with its kind if it is a code. Half of a pair is an anchor."""
    if codes is PLURAL_CODES and not shows_plural(text):
        return [(text, None)]
    pieces: list[tuple[str, TagKind | None]] = []
    openings: list[int] = []  # the indexes of those that are not yet closed
    position = 0
    for match in codes.finditer(text):
        pieces.append((text[position : match.start()], None))
        position = match.end()
        kind = cast(TagKind, match.lastgroup)
        if kind == "open":
            openings.append(len(pieces))
            kind = "anchor"
        elif kind == "close":
            opening = pieces[openings[-1]][0] if openings else ""
            if opening[1:-1] == match[0][1:-1]:
                pieces[openings.pop()] = (opening, "open")
            else:
                kind = "anchor"
        pieces.append((match[0], kind))
    pieces.append((text[position:], None))
    return pieces
