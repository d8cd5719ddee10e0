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
_LONGEST_CELL = 20_000_000
_OPENING = re.compile(' *"')
_CLOSING = re.compile('[^"]*(?:""[^"]*)*"(?!") *')
_SENTENCE_END = re.compile(r"""[.!?។。]["'”’»)]*\s*$""")


class Layout(NamedTuple):
    delimiter: str
    preamble: int  # records before the header: a sep= line, titles and empty rows
    columns: int  # with 1, the delimiter means nothing, and may stand unquoted inside a cell


def records(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    """The values in lines that were read with newline=""."""
    return ([unquote(cell) for cell in cells] for cells, _ in split(lines, delimiter))


def split(lines: Iterable[str], delimiter: str, quoting: bool = True) -> Iterator[tuple[list[str], str]]:
    """Each record's cells exactly as written, and its line end. An unclosed quote is refused, as it swallows rows."""
    numbered = enumerate(lines, 1)
    for number, line in numbered:
        if quoting and '"' in line:
            cells = _quoted_cells(line, (line for _, line in numbered), delimiter, number)
        else:
            cells = line.split(delimiter)
        last = cells[-1].rstrip("\r\n")
        ending, cells[-1] = cells[-1][len(last) :], last
        yield cells, ending


def _quoted_cells(line: str, more: Iterator[str], delimiter: str, number: int) -> list[str]:
    cells: list[str] = []
    start = 0
    while True:
        earlier, position = "", start
        if opening := _OPENING.match(line, start):
            position = opening.end()
            while not (closing := _CLOSING.match(line, position)):
                earlier += line[start:]
                line, start, position = next(more, ""), 0, 0
                if not line or len(earlier) > _LONGEST_CELL:
                    raise _misquoted(number, "a quotation mark is never closed")
            position = closing.end()
            if line[position : position + 1] not in ("", "\r", "\n", delimiter):
                raise _misquoted(number, "text follows a closing quotation mark")
        end = line.find(delimiter, position)
        if end < 0:
            return [*cells, earlier + line[start:]]
        cells.append(earlier + line[start:end])
        start = end + 1


def _misquoted(line: int, cause: str) -> BadRequest:
    return BadRequest(
        f"The row that starts on line {line} cannot be read: {cause}. Put quotation marks around any cell that "
        'holds one, and double those inside it: "a ""b"" c".'
    )


def unquote(cell: str) -> str:
    cell = cell.strip(" ")
    return cell[1:-1].replace('""', '"') if cell.startswith('"') else cell


def quotes_are_text(lines: Iterable[str], delimiter: str, columns: int) -> bool:
    """Most TSV files, and plain lists, quote nothing: their quotation marks are those of the sentences."""
    stray = needed = False
    try:
        for cells, _ in split(lines, delimiter):
            for cell in cells:
                if '"' not in cell:
                    continue
                if not _OPENING.match(cell):
                    stray = True
                elif delimiter in cell and ("\n" in cell or "\r" in cell):
                    rows = re.split("[\r\n]", delimiter.join(cells))
                    if all(row.count(delimiter) == columns - 1 for row in rows if row):
                        return True  # a quotation that opens in one row and closes in another
                    needed = True
                    break
                else:
                    needed |= any(mark in unquote(cell) for mark in (delimiter, '"', "\n"))
    except BadRequest:
        return True
    return stray and (columns == 1 or not needed)


def sniff(sample: str, tsv: bool = False) -> Layout:
    """The layout of a file that begins with the sample, which may stop in the middle of a record."""
    sample = sample[:SAMPLE_LENGTH].removeprefix("\ufeff")
    if declared := _DECLARATION.match(sample):
        rows = _rows(sample, declared[1])
        return _layout([[], *rows[1:]], declared[1])
    tables = {delimiter: _rows(sample, delimiter) for delimiter in _DELIMITERS}
    if tsv and not _fit(tables["\t"])[0]:
        tables["\t"] = [line.split("\t") for line in io.StringIO(sample, newline="")]
    best = "\t" if tsv and _fit(tables["\t"])[0] else max(tables, key=lambda delimiter: _fit(tables[delimiter]))
    if _fit(tables[best])[0] and not _is_prose(sample, tables[best], best):
        return _layout(tables[best], best)
    return Layout("\t" if tsv else ",", next((index for index, row in enumerate(tables[","]) if _filled(row)), 0), 1)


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
    """One column of sentences: what splits them is punctuation, which a space always follows."""
    rows = [row for row in rows if _filled(row)]
    sentences = [bool(_SENTENCE_END.search(row[-1])) for row in rows]
    uneven = len({len(row) for row in rows[1:]}) > 1 or any(sentences[1:2])
    thousands = len(re.findall(r" \W?\d{1,3},\d{3}\b", sample)) if delimiter == "," else 0
    spaced = len(re.findall(rf'{re.escape(delimiter)}["”]? ', sample)) > 0.9 * (sample.count(delimiter) - thousands)
    # Khmer often has no space after a comma, but a table's rows do not start with long text and vary in width.
    long = sum(len(row[0]) > 30 and ends for row, ends in zip(rows, sentences, strict=True)) > len(rows) / 2
    spaced |= long and len({len(row) for row in rows[1:]}) > 1 and any(len(row) == 1 for row in rows)
    # A header's cells are short, and end no sentence.
    headless = len(rows[0]) == 1 or sentences[0] or any(len(cell.split()) > 5 for cell in rows[0])
    return (
        delimiter in ",;" and headless and spaced and uneven and not all(row[0].strip().isdigit() for row in rows[1:])
    )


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
