"""Finds the tables of a sheet: blocks of cells that empty rows and columns set apart, each with its header if any.

The thresholds here are all judgements, not measurements.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice, pairwise

from tonle.documents.document import Document
from tonle.documents.office.excel.cells import FORMULA, NUMBER, Rows, Sheet
from tonle.documents.office.excel.records import starts_with_record
from tonle.documents.tables.csv_header import TOP_ROWS, TableRow, find_header, has_known_names
from tonle.documents.tables.headings import TRANSLATION_ROLE, has_role, language_in, names_a_side, split_heading
from tonle.documents.tables.prose import is_known_name
from tonle.languages import base_code
from tonle.tasks import interruptible

_MOST_TITLES = 10  # rows right above a header
_FORM_LABELS_SHARE = 0.4  # of a first column. If so many are such as "Village" or "Age:", the block is a form


@dataclass
class Block:
    """A table, or if it has no header any other cells that stand together."""

    sheet: Sheet
    columns: list[int]
    rows: Rows  # below the header
    header_row: int = 0
    header: dict[int, str] = field(default_factory=dict)  # each name, on one line


def find_blocks(document: Document, sheet: Sheet) -> list[Block]:
    """All of a sheet's cells, in blocks. A table goes on after empty rows, if what follows is like its own rows."""
    blocks: list[Block] = []
    tables_above: dict[int, Block] = {}  # by each of their columns
    for row_numbers in interruptible(_runs(sheet.rows)):
        band = {number: sheet.rows[number] for number in row_numbers}
        by_column = _transposed(band)
        _continue_tables(tables_above, by_column)
        runs = _with_languages_joined(_runs(by_column), by_column)
        added = _named_for_target(document, band) if len(runs) > 1 else {}
        for run in runs:
            columns = [column for column in run if column in by_column]  # a table further left may have taken some
            if not columns:
                continue
            for block in _split_at_header(document, sheet, columns, _take(by_column, columns)):
                blocks.append(block)
                if block.header:
                    _take_translations(document, block, added, by_column)
                    tables_above.update(dict.fromkeys(block.columns, block))
    return blocks


def _runs(numbers: Iterable[int]) -> list[list[int]]:
    """The numbers in order, in groups that have no gap."""
    runs: list[list[int]] = []
    for number in sorted(numbers):
        if runs and runs[-1][-1] == number - 1:
            runs[-1].append(number)
        else:
            runs.append([number])
    return runs


def _with_languages_joined(runs: list[list[int]], by_column: Rows) -> list[list[int]]:
    """The runs of columns, without the gaps that only stand between two languages, as in English, blank, Khmer."""
    joined: list[list[int]] = []
    for run in runs:
        top = islice(by_column[run[0]].items(), _MOST_TITLES + 1)
        left = by_column[joined[-1][-1]] if joined else {}
        if any(number in left and _are_two_languages(left[number], name) for number, name in top):
            joined[-1] += run
        else:
            joined.append(run)
    return joined


def _are_two_languages(first: str, second: str) -> bool:
    languages = {language_in(first), language_in(second)}
    return len(languages) == 2 and None not in languages


def _transposed(lines: Rows) -> Rows:
    """Rows as columns, or columns as rows, in order."""
    result: Rows = {}
    for number, values in lines.items():
        for other, value in values.items():
            if other in result:
                result[other][number] = value
            else:
                result[other] = {number: value}
    return dict(sorted(result.items()))


def _take(by_column: Rows, columns: list[int]) -> Rows:
    """Remove these columns, and give their rows."""
    return _transposed({column: by_column.pop(column) for column in columns})


def _continue_tables(tables_above: dict[int, Block], by_column: Rows) -> None:
    """Move to each table the cells below it that are more of its rows."""
    columns_by_table: dict[int, list[int]] = {}
    for column in by_column:
        if column in tables_above:
            columns_by_table.setdefault(id(tables_above[column]), []).append(column)
    for columns in columns_by_table.values():
        table = tables_above[columns[0]]
        rows = _transposed({column: by_column[column] for column in columns})
        if _goes_on(table, columns, rows):
            table.rows.update(_take(by_column, columns))


def _goes_on(table: Block, columns: list[int], rows: Rows) -> bool:
    """Whether rows that follow a gap are more of a table, and not notes or another table."""
    if len(columns) == 1:  # a note, unless it is what is still to be translated
        name = table.header.get(columns[0], "")
        return len(table.columns) == 1 or bool(language_in(name)) or names_a_side(name)
    first = next((row for row in rows.values() if len(row) > 1), None)
    if first is None or not table.rows or has_known_names(list(first.values())):
        return False
    record = next(iter(table.rows.values()))
    shared = first.keys() & record.keys()
    return all(_is_text(first[column]) == _is_text(record[column]) for column in shared)


def _is_text(value: str) -> bool:
    return value not in (NUMBER, FORMULA)


def _split_at_header(document: Document, sheet: Sheet, columns: list[int], rows: Rows) -> Iterator[Block]:
    """The block as a table and any titles above it, or as it is if it has no header."""
    header_row = _header_row(document, sheet, columns, rows)
    if not header_row:
        yield Block(sheet, columns, rows)
        return
    if titles := {number: row for number, row in rows.items() if number < header_row}:
        yield Block(sheet, list(_transposed(titles)), titles)
    header = {column: " ".join(value.split()) for column, value in rows[header_row].items() if _is_text(value)}
    below = {number: row for number, row in rows.items() if number > header_row}
    yield Block(sheet, columns, below, header_row, header)


def _header_row(document: Document, sheet: Sheet, columns: list[int], rows: Rows) -> int | None:
    top = dict(islice(rows.items(), _MOST_TITLES + TOP_ROWS))
    for number, row in top.items():
        if any((number, column) in sheet.table_corners for column in row):
            return number
    if len(rows) == 1 and len(columns) == 1:
        return None
    most_filled = max(map(len, islice(top.values(), _MOST_TITLES + 1)))
    start = next(number for number, row in top.items() if len(row) > most_filled / 2)  # a title fills far fewer cells
    candidates = [TableRow(number, _dense(row, columns)) for number, row in top.items() if number >= start]
    if second_row := _row_of_languages(top):
        return second_row
    number, names = find_header(candidates, document.columns)
    if not any(_is_text(name) for name in names if name):
        return None
    is_asked = bool(document.columns)  # perhaps by a name in that row
    if not is_asked and starts_with_record({at: row for at, row in top.items() if at >= number}):
        return None
    first_column = [row.values[0] for row in candidates if row.number > number and row.values[0]]
    if are_form_labels(first_column) and not any(_names_translations(document, name) for name in names):
        return None
    return number


def _row_of_languages(top: Rows) -> int | None:
    """A header's second row, if it has two languages below one merged cell and a blank below another."""
    for (_, above), (number, row) in islice(pairwise(top.items()), _MOST_TITLES):
        if above.keys() <= row.keys():
            continue
        for column in above.keys() & row.keys():
            if column + 1 in above or not _are_two_languages(row[column], row.get(column + 1, "")):
                continue
            has_marks = not all(_is_text(other.get(column, "")) for other in top.values())  # in two school subjects
            if not has_marks and not language_in(above[column]):
                return number
    return None


def _names_translations(document: Document, name: str) -> bool:
    """Whether a cell is such as German, label_de or Translation, which heads a table whatever its rows hold."""
    target = base_code(document.target)
    return split_heading(name, (target,)).language == target or has_role(name, TRANSLATION_ROLE)


def _dense(row: dict[int, str], columns: list[int]) -> list[str]:
    """A row as CSV has it, up to its last value."""
    last = max(row)
    return [row.get(column, "") for column in columns if column <= last]


def are_form_labels(values: list[str]) -> bool:
    """Whether a column has a name in each row, as a form does, and not one at its top."""
    labels = sum(1 for value in values if value.rstrip().endswith(":") or is_known_name(value))
    return labels > _FORM_LABELS_SHARE * len(values)


def _named_for_target(document: Document, rows: Rows) -> dict[tuple[int, str], int]:
    """The column of each cell that is such as comment_de, by its row and its text."""
    suffix = f"_{document.target}"
    return {
        (number, value): column
        for number, row in rows.items()
        for column, value in row.items()
        if value.endswith(suffix)
    }


def _take_translations(document: Document, table: Block, added: dict[tuple[int, str], int], by_column: Rows) -> None:
    """Move to a table the columns that `beside` once added for it, which may stand apart at the sheet's edge."""
    for name in list(table.header.values()):
        new_name = f"{name}_{document.target}"
        column = added.get((table.header_row, new_name))
        if column is not None and column in by_column:
            table.columns.append(column)
            table.header[column] = new_name
            for number, value in by_column.pop(column).items():
                if number > table.header_row:
                    table.rows.setdefault(number, {})[column] = value
