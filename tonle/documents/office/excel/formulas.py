"""What an Excel formula refers to, and whether the wording of text there could change its value."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

ROWS, COLUMNS = 1 << 20, 1 << 14


class Area(NamedTuple):
    top: int = 1
    left: int = 1
    bottom: int = ROWS
    right: int = COLUMNS


class Reference(NamedTuple):
    sheets: str | None  # "First" or "First:Last"
    cells: str | None  # such as A1:B2
    name: str | None  # or else a defined name or a table
    columns: str  # what is in brackets after a table
    as_text: bool


STILL = Area(0, 0, 0, 0)
_CELL, _COLUMN, _ROW = r"\$?[A-Z]{1,3}\$?\d{1,7}", r"\$?[A-Z]{1,3}", r"\$?\d{1,7}"
_TOKEN = re.compile(
    rf"""  "[^"]*+"?
    | (?P<call>[\w.]*+)\(
    | (?:(?P<sheets>(?:'[^']*+')++ | (?:\[\d+\])?[\w.]*+(?::[\w.]++)?)!)?
      (?: (?P<cells>{_CELL}(?::{_CELL})? | {_COLUMN}:{_COLUMN} | {_ROW}:{_ROW})(?![\w.(\[])
        | (?P<name>[^\s"'()\[\]{{}},;:!+\-*/^&=<>%#@]++)(?P<columns>\[(?:'.|[^\[\]]|\[(?:'.|[^\[\]])*+\])*+\]?)? )
    | (?:'[^']*+'?)++ | \S""",
    re.VERBOSE | re.IGNORECASE,
)
# These pass over text in a range, or only count it. Of the others, only one argument does.
_NUMERIC = "SUM AVERAGE MIN MAX COUNT COUNTA PRODUCT MEDIAN SUBTOTAL STDEV STDEV.S STDEV.P VAR ROW ROWS COLUMN COLUMNS"
_BLIND = {*_NUMERIC.split(), "SUMPRODUCT", "ISBLANK", "ISNUMBER", "ISTEXT"}
_BLIND_AT = {"SUMIF": 2, "AVERAGEIF": 2, "SUMIFS": 0, "AVERAGEIFS": 0, "MINIFS": 0, "MAXIFS": 0}
_SPELLED_OUT = re.compile(rf'INDIRECT\("((?:[\w.]+!|\'[^\'"]+\'!)?{_CELL}(?::{_CELL})?)"\)', re.IGNORECASE)


def references(formula: str, as_text: bool = True) -> Iterator[Reference]:
    """A range that is worked out comes as the name INDIRECT, which may be anywhere, or OFFSET, on the same sheets."""
    tokens = list(_TOKEN.finditer(_SPELLED_OUT.sub(r"\1", formula)))
    texts = ["(", *(token[0] for token in tokens), ")"]
    # Each open call, with the number of the argument that is being read, and whether its own result is only summed.
    calls = [("" if as_text else "SUM", 0, False)]
    for before, token, after in zip(texts, tokens, texts[2:], strict=False):
        function, argument, summed = calls[-1]
        blind = before[-1] in "(," and (function in _BLIND or _BLIND_AT.get(function) == argument)
        if token["call"] is not None:
            calls.append((token["call"].upper().removeprefix("_XLFN."), 0, blind))
        elif token[0] == ",":
            calls[-1] = (function, argument + 1, summed)
        elif token[0] == ")" and len(calls) > 1:
            calls.pop()
            if function in ("INDIRECT", "OFFSET") and not (summed and after in ",)"):
                yield Reference(None, None, function, "", True)
        elif token[0] == ":":  # as in A1:INDEX(...)
            yield Reference(None, None, "OFFSET", "", True)
        elif token["cells"] or token["name"]:
            sheets = token["sheets"] and token["sheets"].removeprefix("'").removesuffix("'").replace("''", "'")
            yield Reference(
                sheets, token["cells"], token["name"], token["columns"] or "", not (blind and after in ",)")
            )


def area_of(cells: str, moves: Area = STILL) -> Area:
    """`moves` is how far the formula is copied each way, which takes along what has no dollar sign."""
    rows: list[int] = []
    columns: list[int] = []
    for fixed, letters, digits in re.findall(r"(\$?)(?:([A-Z]{1,3})|(\d{1,7}))", cells.upper()):
        if letters:
            columns += [column_number(letters) + move for move in ((0,) if fixed else (moves.left, moves.right))]
        else:
            rows += [int(digits) + move for move in ((0,) if fixed else (moves.top, moves.bottom))]
    rows, columns = rows or [1, ROWS], columns or [1, COLUMNS]
    return Area(max(min(rows), 1), max(min(columns), 1), min(max(rows), ROWS), min(max(columns), COLUMNS))


@lru_cache(maxsize=COLUMNS)
def column_number(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters[:3].upper())))


def address(row: int, column: int) -> str:
    letters = ""
    while column > 0:
        column, letter = divmod(column - 1, 26)
        letters = chr(65 + letter) + letters
    return f"{letters}{row}"
