"""What an Excel formula refers to, and whether the wording of text there could change its value."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

# The size of Excel's grid, whose last cell is XFD1048576.
ROWS = 1 << 20
COLUMNS = 1 << 14
_MOST_COLUMN_LETTERS = 3

CellPosition = tuple[int, int]  # row and column, from 1


class Area(NamedTuple):
    """A rectangle of cells, with its last row and column included."""

    top: int
    left: int
    bottom: int
    right: int


class CopyOffsets(NamedTuple):
    """How far a formula is copied from the cell that it is written for. Up and left are negative."""

    top: int
    left: int
    bottom: int
    right: int


class FormulaReference(NamedTuple):
    sheets: str | None = None  # "First" or "First:Last"
    cells: str | None = None  # such as A1:B2
    name: str | None = None  # or else a defined name or a table
    columns: str = ""  # what is in brackets after a table
    reads_text: bool = True  # whether the wording of text there could change the formula's value


WHOLE_SHEET = Area(1, 1, ROWS, COLUMNS)
NOT_COPIED = CopyOffsets(0, 0, 0, 0)

_COLUMN = r"\$?[A-Z]{1,3}"  # $AB
_ROW = r"\$?\d{1,7}"  # $12
_CELL = _COLUMN + _ROW
_CELLS = rf"{_CELL}(?::{_CELL})?|{_COLUMN}:{_COLUMN}|{_ROW}:{_ROW}"  # A1, A1:B2, A:B or 1:2
_QUOTED_SHEETS = r"(?:'[^']*+')++"  # 'It''s mine'
_PLAIN_SHEETS = r"(?:\[\d+\])?[\w.]*+(?::[\w.]++)?"  # Sales, Jan:Dec, or [1]Sales in another workbook
_NAME = r"""[^\s"'()\[\]{},;:!+\-*/^&=<>%#@]++"""  # Tax_rate: anything up to a space or an operator
_IN_BRACKETS = r"'.|[^\[\]]"  # one character of a column's name, in which ' escapes the next
_TABLE_COLUMNS = rf"\[(?:{_IN_BRACKETS}|\[(?:{_IN_BRACKETS})*+\])*+\]?"  # [Price] or [[#Data],[Price]]
_TOKEN = re.compile(
    rf"""
      "[^"]*+"?                                            # a string: "Total"
    | (?P<call>[\w.]*+)\(                                  # SUM( or a plain (
    | (?:(?P<sheets>{_QUOTED_SHEETS}|{_PLAIN_SHEETS})!)?   # perhaps Sales! and then
      (?: (?P<cells>{_CELLS})(?![\w.(\[])                  # A1:B2, unless it only begins a name
        | (?P<name>{_NAME})(?P<columns>{_TABLE_COLUMNS})?  # or Tax_rate or Orders[Price]
      )
    | (?:'[^']*+'?)++                                      # a quoted sheet that no reference follows
    | \S                                                   # an operator, a comma or a closing bracket
    """,
    re.VERBOSE | re.IGNORECASE,
)
# INDIRECT("Sales!A1:B2"), which is no more than Sales!A1:B2.
_CONSTANT_INDIRECT = re.compile(rf'INDIRECT\("((?:[\w.]+!|\'[^\'"]+\'!)?{_CELL}(?::{_CELL})?)"\)', re.IGNORECASE)
_COORDINATE = re.compile(r"(\$?)(?:([A-Z]{1,3})|(\d{1,7}))")  # a column or a row, after its dollar sign if it has one
_COLUMN_NAME = re.compile(rf"\[(?!#)((?:{_IN_BRACKETS})++)\]")  # [Price], but not [#Data]

# These functions pass over text in a range, or only count it.
_IGNORING_NAMES = """SUM AVERAGE MIN MAX COUNT COUNTA PRODUCT MEDIAN SUBTOTAL STDEV STDEV.S STDEV.P VAR ROW ROWS COLUMN
COLUMNS SUMPRODUCT ISBLANK ISNUMBER ISTEXT"""
_IGNORE_WORDING = set(_IGNORING_NAMES.split())
# These do so in one argument only, counted from 0.
_IGNORE_WORDING_IN_ARGUMENT = {"SUMIF": 2, "AVERAGEIF": 2, "SUMIFS": 0, "AVERAGEIFS": 0, "MINIFS": 0, "MAXIFS": 0}


@dataclass(slots=True)
class _OpenCall:
    """A call whose closing bracket has not been read."""

    function: str
    begins_ignored_argument: bool = False  # whether it opens an argument whose wording the call around it ignores
    argument: int = 0  # the one that is being read


def references(formula: str, reads_text: bool = True) -> Iterator[FormulaReference]:
    """The cells, names and tables in a formula. `reads_text` is whether the wording of its own result matters.

    A range that is worked out comes as the name INDIRECT, which may be anywhere, or OFFSET, on the same sheets.
    """
    tokens = list(_TOKEN.finditer(_CONSTANT_INDIRECT.sub(r"\1", formula)))
    # The formula is read as the argument of an outermost call, which is SUM if its wording does not matter.
    texts = ["(", *(token[0] for token in tokens), ")"]
    calls = [_OpenCall("" if reads_text else "SUM")]
    for before, token, after in zip(texts, tokens, texts[2:], strict=False):
        call = calls[-1]
        text = token[0]
        # Wording is ignored only in a whole argument: SUM(A1:A9) ignores it, and SUM(A1:A9="yes") does not.
        begins_ignored_argument = before[-1] in "(," and (
            call.function in _IGNORE_WORDING or _IGNORE_WORDING_IN_ARGUMENT.get(call.function) == call.argument
        )
        ends_argument = after in (",", ")")
        if token["call"] is not None:
            function = token["call"].upper().removeprefix("_XLFN.")  # the prefix of newer functions in a file
            calls.append(_OpenCall(function, begins_ignored_argument))
        elif text == ",":
            call.argument += 1
        elif text == ")" and len(calls) > 1:
            calls.pop()
            is_ignored = call.begins_ignored_argument and ends_argument
            if call.function in ("INDIRECT", "OFFSET") and not is_ignored:
                yield FormulaReference(name=call.function)
        elif text == ":":  # as in A1:INDEX(...)
            yield FormulaReference(name="OFFSET")
        elif token["cells"] or token["name"]:
            is_ignored = begins_ignored_argument and ends_argument
            sheets = token["sheets"] and _unquote(token["sheets"])
            yield FormulaReference(sheets, token["cells"], token["name"], token["columns"] or "", not is_ignored)


def _unquote(sheets: str) -> str:
    return sheets.removeprefix("'").removesuffix("'").replace("''", "'")


def column_names(columns: str) -> set[str]:
    """The names, in lower case, in what follows a table in a formula, such as [[#Data],[Price]:[Tax]]."""
    return {re.sub("'(.)", r"\1", escaped).lower() for escaped in _COLUMN_NAME.findall(columns)}


def area_of(cells: str, copied: CopyOffsets = NOT_COPIED) -> Area:
    """The smallest area that holds the cells, wherever their formula is copied. A dollar sign stops one moving."""
    rows: list[int] = []
    columns: list[int] = []
    for dollar, letters, digits in _COORDINATE.findall(cells.upper()):
        offsets = NOT_COPIED if dollar else copied
        if letters:
            column = column_number(letters)
            columns += (column + offsets.left, column + offsets.right)
        else:
            row = int(digits)
            rows += (row + offsets.top, row + offsets.bottom)
    rows = rows or [1, ROWS]  # whole columns, such as A:B
    columns = columns or [1, COLUMNS]
    top = max(min(rows), 1)
    left = max(min(columns), 1)
    bottom = min(max(rows), ROWS)
    right = min(max(columns), COLUMNS)
    return Area(top, left, bottom, right)


@lru_cache(maxsize=COLUMNS)
def column_number(letters: str) -> int:
    """1 for A, 27 for AA, and 0 for no letters."""
    number = 0
    for letter in letters[:_MOST_COLUMN_LETTERS].upper():
        number = number * 26 + ord(letter) - ord("A") + 1
    return number


def address(row: int, column: int) -> str:
    """A cell's name, such as B3."""
    letters = ""
    while column > 0:
        column, letter = divmod(column - 1, 26)
        letters = chr(ord("A") + letter) + letters
    return f"{letters}{row}"
