"""How a CSV or TSV text is laid out."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from tonle.errors import BadRequest

SAMPLE_LENGTH = 65_536
# Rarest in prose first: when two split every row, the comma is the one inside the cells.
_DELIMITERS = "\t;|,"
_DECLARATION = re.compile(r'\ufeff?"?sep=([^\r\n"])"?[,;\t]*(?:[\r\n]|$)', re.IGNORECASE)
_MOST_TITLES = 10


class Layout(NamedTuple):
    delimiter: str
    preamble: int  # records before the header: a sep= line, titles and empty rows
    columns: int  # with 1, the delimiter means nothing, and may stand unquoted inside a cell


def records(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    """The records in lines that were read with newline="". An unclosed quote is refused, as it swallows rows."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for record in reader:
            yield record
            line = reader.line_num + 1
    except csv.Error as error:
        raise BadRequest(
            f"The row that starts on line {line} cannot be read: {error}. Put quotation marks around any cell that "
            'holds one, and double those inside it: "a ""b"" c".'
        ) from None


def sniff(sample: str) -> Layout:
    """The layout of a file that begins with the sample, which may stop in the middle of a record."""
    sample = sample[:SAMPLE_LENGTH].removeprefix("\ufeff")
    if declared := _DECLARATION.match(sample):
        rows = _rows(sample, declared[1])
        return _layout([[], *rows[1:]], declared[1])
    tables = {delimiter: _rows(sample, delimiter) for delimiter in _DELIMITERS}
    best = max(tables, key=lambda delimiter: _fit(tables[delimiter]))
    if _fit(tables[best])[0] and not _is_prose(sample, tables[best], best):
        return _layout(tables[best], best)
    return Layout(",", next((index for index, row in enumerate(tables[","]) if _filled(row)), 0), 1)


def _rows(sample: str, delimiter: str) -> list[list[str]]:
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows.extend(
            islice(csv.reader(io.StringIO(sample, newline=""), delimiter=delimiter, skipinitialspace=True), 200)
        )
    return rows


def _filled(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _width(rows: list[list[str]]) -> int:
    """The usual number of cells. Titles come first, so in a tie the later rows decide."""
    widths = Counter(len(row) for row in reversed(rows) if _filled(row))
    return max((width for width in widths if width > 1), key=widths.__getitem__, default=1)


def _fit(rows: list[list[str]]) -> tuple[float, float]:
    """How much like a table the rows are, and how little like prose. The first is 0 for a single column."""
    rows, width = [row for row in rows if _filled(row)], _width(rows)
    if width == 1:
        return 0, 0
    titles = next(index for index, row in enumerate(rows) if len(row) > 1)
    split = sum(len(row) > 1 for row in rows)
    if titles > _MOST_TITLES or split < 0.6 * (len(rows) - titles) or (titles and split < 2):
        return 0, 0
    regular = sum(len(row) == width for row in rows)
    stray_quotes = sum(cell.count('"') for row in rows for cell in row)
    return regular / len(rows), -stray_quotes


def _is_prose(sample: str, rows: list[list[str]], delimiter: str) -> bool:
    """One column of sentences under a heading: what splits them is punctuation, which a space always follows."""
    rows = [row for row in rows if _filled(row)]
    uneven = len({len(row) for row in rows[1:]}) > 1 or any(row[-1].endswith(tuple(".!?")) for row in rows[1:2])
    spaced = sample.count(delimiter + " ") > 0.9 * sample.count(delimiter)
    return delimiter in ",;" and len(rows[0]) == 1 and spaced and uneven


def _layout(rows: list[list[str]], delimiter: str) -> Layout:
    width = _width(rows)
    filled = [(index, count) for index, row in enumerate(rows) if (count := _filled(row))]
    top = filled[: _MOST_TITLES + 1]
    fullest = min(max((count for _, count in top), default=0), width)
    for index, count in top:
        # A title fills far fewer cells than the rows below it. A header may leave one unnamed, or a spare one out.
        unnamed_first = count == fullest - 1 and len(rows[index]) == width and not rows[index][0].strip()
        if count > fullest / 2 or unnamed_first:
            return Layout(delimiter, index, width)
    return Layout(delimiter, 0, width)
