"""Finds the header of a table, which may have titles above it or may have none.

The thresholds here are all judgements, not measurements.
"""

import re
from typing import NamedTuple

from tonle.documents.tables.columns import fold
from tonle.documents.tables.prose import header_says, kind_of

TOP_ROWS = 60  # that the header is found from: enough to show what each column holds
_HEADER_CANDIDATES = 4  # the top rows, any of which may be the header
_JUDGED_COLUMNS = 1000  # more would take long to judge, and tell no more
_MOST_WORDS_IN_KNOWN_NAME = 2  # in a longer cell, a word such as "text" may be there by chance
_MOST_WORDS_IN_NAME = 3  # a longer cell reads as data, unless it has a known word
_UNIT = re.compile(r" \(\S+\)$")  # which makes no phrase of "Area (ha)"

# Each column's vote on whether the first row is a header.
_SURELY_HEADER = 3
_PERHAPS_HEADER = 1
_NO_OPINION = 0
_LIKELY_DATA = -2


class TableRow(NamedTuple):
    number: int  # as a spreadsheet shows it
    values: list[str]


def find_header(rows: list[TableRow], asked_columns: list[str]) -> TableRow:
    """The header among the top rows that are not empty. If there is none, the first row's number and no values."""
    if not rows:
        return TableRow(1, [])
    for index, row in enumerate(rows[:_HEADER_CANDIDATES]):
        if _has_only_titles_above(row, rows[:index]) and has_known_names(row.values[:_JUDGED_COLUMNS]):
            return row
    first, *below = rows
    if _has_asked_name(first.values, asked_columns) or _stands_out(first, below):
        return first
    return TableRow(first.number, [])


def _has_only_titles_above(row: TableRow, above: list[TableRow]) -> bool:
    """A title with a comma in it passes for a row, but it is narrower than the header, or set off from it."""
    if not above:
        return True
    follows_empty_row = row.number > above[-1].number + 1
    return follows_empty_row or all(len(title.values) < len(row.values) for title in above)


def has_known_names(values: list[str]) -> bool:
    """Whether most of a row is usual names of columns, and none of it is a code or ends a sentence."""
    filled = [value for value in values if value]
    known = sum(1 for value in filled if header_says(value) and len(value.split()) <= _MOST_WORDS_IN_KNOWN_NAME)
    # With spaces for its separators, a name such as user_id is no code.
    has_code = any(kind_of(re.sub(r"[_./]", " ", value)) == "code" for value in filled)
    has_sentence = any(value.endswith((".", "!", "។")) for value in filled)
    return known > len(filled) / 2 and not has_code and not has_sentence


def _has_asked_name(values: list[str], asked_columns: list[str]) -> bool:
    """Whether a row has a name that the user gave in `columns`. A column's number is no name."""
    asked = {fold(name) for names in asked_columns for name in (names, *names.split(","))}
    asked_names = {name for name in asked if name and not name.isdigit()}
    return any(fold(value) in asked_names for value in values)


def _stands_out(first: TableRow, below: list[TableRow]) -> bool:
    """Whether a row is unlike those below it. Each column has a vote, and a tie goes to the header."""
    votes = 0
    for index, value in enumerate(first.values[:_JUDGED_COLUMNS]):
        if value:
            column = [row.values[index] for row in below if index < len(row.values) and row.values[index]]
            votes += _vote(value, column)
    return votes >= 0


def _vote(top: str, below: list[str]) -> int:
    """How much a column's top value looks like its name, given the values below it."""
    kind = kind_of(top)
    codes = sum(1 for value in below if kind_of(value) == "code")
    if codes > len(below) / 2:
        is_like_them = kind == "code" and any(_shape(top) == _shape(value) for value in below)
        return _LIKELY_DATA if is_like_them else _SURELY_HEADER

    is_known_name = header_says(top) is not None
    is_wordy = kind_of(_UNIT.sub("", top)) == "phrase" or len(top.split()) > _MOST_WORDS_IN_NAME
    if top in below or kind == "sentence" or (is_wordy and not is_known_name):
        return _LIKELY_DATA
    if kind == "code" or is_known_name:  # a code above words, as in user_id
        return _PERHAPS_HEADER
    return _NO_OPINION


def _shape(code: str) -> tuple[bool, bool, bool]:
    """What roughly tells codes apart: whether there is a digit, an @ and a slash."""
    return any(map(str.isdigit, code)), "@" in code, "/" in code
