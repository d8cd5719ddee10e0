"""Splits CSV and TSV text into records, and works out how it is laid out."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from tonle.errors import BadRequest

MAX_COLUMNS = 16_384  # as in an Excel sheet
_LONGEST_CELL = 20_000_000  # characters. A judgement: it bounds what an unclosed quotation mark reads into memory
_OPENING_QUOTE = re.compile(' *"')
_THROUGH_CLOSING_QUOTE = re.compile(
    '[^"]*(?:""[^"]*)*'  # the cell's text, in which quotation marks are doubled: a ""b"" c
    '"(?!") *'  # a single one, and any padding
)

# Rarest in prose first: when two split every row, the comma is the one inside the cells.
_DELIMITERS = "\t;|,"
# Excel's first line that names the delimiter: sep=; or, once it has been saved as a row, "sep=;",,,
_DECLARATION = re.compile(r'\ufeff?"?sep=([^\r\n"])"?[,;\t]*(?:[\r\n]|$)', re.IGNORECASE)
_SENTENCE_END = re.compile(r"""[.!?។。]["'”’»)]*\s*$""")  # end.  end?"  end.)
_THOUSANDS = re.compile(r" \W?\d{1,3},\d{3}\b")  # a number in a sentence: costs $1,200

# The thresholds of sniffing are all judgements, not measurements.
SAMPLE_LENGTH = 65_536  # the characters that a layout is judged from
_SAMPLE_ROWS = 200  # and the most rows
_MOST_TITLES = 10  # rows above the header
_LEAST_SPLIT_SHARE = 0.6  # of the rows below the titles, that a table's delimiter splits
_PUNCTUATION_SPACED_SHARE = 0.9  # a delimiter with a space after it more often than this is punctuation
_LONGEST_FIRST_CELL = 30  # characters. A table's row usually starts with something shorter, such as an id
_MOST_HEADER_WORDS = 5  # in a column's name


class Layout(NamedTuple):
    delimiter: str
    preamble: int  # records before the header: a sep= line, titles and empty rows
    columns: int  # with 1, the delimiter means nothing, and may stand unquoted inside a cell


class _Fit(NamedTuple):
    """How well a delimiter splits a sample. The greater fit is the better."""

    regular_share: float  # of the rows, that have the usual width
    minus_stray_quotes: int  # the wrong delimiter leaves quotation marks inside cells


_NO_FIT = _Fit(0, 0)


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
        ending = cells[-1][len(last) :]
        cells[-1] = last
        yield cells, ending


def _quoted_cells(line: str, more_lines: Iterator[str], delimiter: str, line_number: int) -> list[str]:
    """The cells of the record that starts with this line. A quoted cell may go on into more lines."""
    cells: list[str] = []
    start = 0  # of the cell, in the line at hand
    while True:
        earlier_lines = ""  # of this cell
        position = start
        if opening := _OPENING_QUOTE.match(line, start):
            closing = _THROUGH_CLOSING_QUOTE.match(line, opening.end())
            while not closing:
                earlier_lines += line[start:]
                line = next(more_lines, "")
                start = 0
                if not line or len(earlier_lines) > _LONGEST_CELL:
                    raise _misquoted(line_number, "a quotation mark is never closed")
                closing = _THROUGH_CLOSING_QUOTE.match(line)
            position = closing.end()
            if line[position : position + 1] not in ("", "\r", "\n", delimiter):
                raise _misquoted(line_number, "text follows a closing quotation mark")
        end = line.find(delimiter, position)
        if end < 0:
            return [*cells, earlier_lines + line[start:]]
        cells.append(earlier_lines + line[start:end])
        start = end + 1


def _misquoted(line: int, cause: str) -> BadRequest:
    return BadRequest(
        f"The row that starts on line {line} cannot be read: {cause}. Put quotation marks around any cell that "
        'holds one, and double those inside it: "a ""b"" c".'
    )


def unquote(cell: str) -> str:
    """A cell's value, without its padding and quoting."""
    cell = cell.strip(" ")
    return cell[1:-1].replace('""', '"') if cell.startswith('"') else cell


def quotes_are_text(lines: Iterable[str], delimiter: str, columns: int) -> bool:
    """Whether quotation marks belong to the text, as in most TSV files and plain lists, and do not quote cells."""
    has_stray_quote = False  # in a cell that does not start with one
    needs_quoting = False  # some quoted cell could not be written without it
    try:
        for cells, _ in split(lines, delimiter):
            for cell in cells:
                if '"' not in cell:
                    continue
                if not _OPENING_QUOTE.match(cell):
                    has_stray_quote = True
                elif delimiter in cell and ("\n" in cell or "\r" in cell):
                    if _is_whole_rows(cells, delimiter, columns):
                        return True  # a quotation that opens in one row and closes in another
                    needs_quoting = True
                    break
                elif any(mark in unquote(cell) for mark in (delimiter, '"', "\n")):
                    needs_quoting = True
    except BadRequest:
        return True
    return has_stray_quote and (columns == 1 or not needs_quoting)


def _is_whole_rows(cells: list[str], delimiter: str, columns: int) -> bool:
    """Whether each line of a record would be a row of the right width if quoting were ignored."""
    lines = re.split("[\r\n]", delimiter.join(cells))
    return all(line.count(delimiter) == columns - 1 for line in lines if line)


def sniff(sample: str, tsv: bool = False) -> Layout:
    """The layout of a file that begins with the sample, which may stop in the middle of a record."""
    sample = sample[:SAMPLE_LENGTH].removeprefix("\ufeff")
    if declaration := _DECLARATION.match(sample):
        delimiter = declaration[1]
        rows = _rows(sample, delimiter)
        return _layout([[], *rows[1:]], delimiter)  # the declaration counts as an empty row

    rows_by_delimiter = {delimiter: _rows(sample, delimiter) for delimiter in _DELIMITERS}
    if tsv and _fit(rows_by_delimiter["\t"]) == _NO_FIT:
        # Its quotation marks may be text, so try it with no quoting.
        rows_by_delimiter["\t"] = [line.split("\t") for line in io.StringIO(sample, newline="")]
    fits = {delimiter: _fit(rows) for delimiter, rows in rows_by_delimiter.items()}
    best = "\t" if tsv and fits["\t"] != _NO_FIT else max(fits, key=lambda delimiter: fits[delimiter])
    if fits[best] != _NO_FIT and not _is_list_of_sentences(sample, rows_by_delimiter[best], best):
        return _layout(rows_by_delimiter[best], best)

    filled_rows = (index for index, row in enumerate(rows_by_delimiter[","]) if _filled_cells(row))
    return Layout("\t" if tsv else ",", preamble=next(filled_rows, 0), columns=1)


def _rows(sample: str, delimiter: str) -> list[list[str]]:
    """The sample's first rows, as far as they can be read."""
    reader = csv.reader(io.StringIO(sample, newline=""), delimiter=delimiter, skipinitialspace=True)
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows.extend(islice(reader, _SAMPLE_ROWS))
    return rows


def _filled_cells(row: list[str]) -> int:
    return sum(1 for cell in row if cell.strip())


def _usual_width(rows: list[list[str]]) -> int:
    """The usual number of cells in the rows that are split. Titles come first, so in a tie the later rows decide."""
    widths = Counter(len(row) for row in reversed(rows) if len(row) > 1 and _filled_cells(row))
    return max(widths, key=lambda width: widths[width], default=1)


def _fit(rows: list[list[str]]) -> _Fit:
    """How much like a table the rows are. A single column has no fit."""
    width = _usual_width(rows)
    if width == 1:
        return _NO_FIT
    rows = [row for row in rows if _filled_cells(row)]
    titles = next(index for index, row in enumerate(rows) if len(row) > 1)
    split_rows = sum(1 for row in rows if len(row) > 1)
    too_few_split = split_rows < _LEAST_SPLIT_SHARE * (len(rows) - titles)
    split_by_chance = titles > 0 and split_rows == 1
    if titles > _MOST_TITLES or too_few_split or split_by_chance:
        return _NO_FIT
    regular_rows = sum(1 for row in rows if len(row) == width)
    stray_quotes = sum(cell.count('"') for row in rows for cell in row)
    return _Fit(regular_rows / len(rows), -stray_quotes)


def _is_list_of_sentences(sample: str, rows: list[list[str]], delimiter: str) -> bool:
    """Whether the rows are one column of sentences, which their own punctuation has split."""
    if delimiter not in ",;":
        return False
    rows = [row for row in rows if _filled_cells(row)]
    first, *body = rows
    if _may_be_header(first) or all(row[0].strip().isdigit() for row in body):
        return False
    widths_vary = len({len(row) for row in body}) > 1
    if not widths_vary and not _ends_sentence(body[0]):
        return False
    if _is_spaced_like_punctuation(sample, delimiter):
        return True
    # Khmer often has no space after a comma, but a table's rows do not start with long text and vary in width.
    long_sentences = sum(1 for row in rows if len(row[0]) > _LONGEST_FIRST_CELL and _ends_sentence(row))
    return long_sentences > len(rows) / 2 and widths_vary and any(len(row) == 1 for row in rows)


def _ends_sentence(row: list[str]) -> bool:
    return bool(_SENTENCE_END.search(row[-1]))


def _may_be_header(row: list[str]) -> bool:
    """Whether the row has several cells, which are short and end no sentence."""
    are_short = all(len(cell.split()) <= _MOST_HEADER_WORDS for cell in row)
    return len(row) > 1 and are_short and not _ends_sentence(row)


def _is_spaced_like_punctuation(sample: str, delimiter: str) -> bool:
    """Whether a space nearly always follows the delimiter, or the quotation mark after it."""
    spaced = len(re.findall(rf'{re.escape(delimiter)}["”]? ', sample))
    in_numbers = len(_THOUSANDS.findall(sample)) if delimiter == "," else 0
    return spaced > _PUNCTUATION_SPACED_SHARE * (sample.count(delimiter) - in_numbers)


def _layout(rows: list[list[str]], delimiter: str) -> Layout:
    """The layout of a table with these rows: its preamble ends at the first row that is too full to be a title."""
    width = _usual_width(rows)
    filled_rows = [(index, row) for index, row in enumerate(rows) if _filled_cells(row)]
    top = filled_rows[: _MOST_TITLES + 1]
    most_filled = max((_filled_cells(row) for _, row in top), default=0)
    most_filled = min(most_filled, width)
    for index, row in top:
        filled = _filled_cells(row)
        # A title fills far fewer cells than the rows below it. A header may leave one unnamed, or a spare one out.
        first_is_unnamed = filled == most_filled - 1 and len(row) == width and not row[0].strip()
        if filled > most_filled / 2 or first_is_unnamed:
            return Layout(delimiter, index, width)
    return Layout(delimiter, 0, width)
