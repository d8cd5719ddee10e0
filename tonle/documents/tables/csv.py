"""CSV and TSV. Cells are replaced where they stand, so all else stays as it was written.

A "cell" here is as it is written, with its quoting and padding, and a "value" is what it holds.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import BinaryIO

from tonle.documents.document import Document
from tonle.documents.io.delimited import SAMPLE_LENGTH, quotes_are_text, sniff, split, unquote
from tonle.documents.io.text_files import open_text, write_text
from tonle.documents.tables import answer_spans, columns, row_confidence
from tonle.documents.tables.cells import is_formula
from tonle.documents.tables.csv_header import TOP_ROWS, TableRow, find_header
from tonle.documents.tables.selection import RowTranslator, Selection, select, warn_of_no_blanks
from tonle.errors import BadRequest, Unreadable
from tonle.text.units.unit import Translate
from tonle.warning_list import WarningList

_MOST_OVERLONG_ROWS_NAMED = 20  # a judgement: enough to show the pattern, and leaves room for other warnings
_NO_SEPARATOR = "\ud800"  # in no decoded text: the commas in a lone column are its own
_FORMULA_START = re.compile(r" *[=+\-@\t\r]")  # what a spreadsheet may run
_NUMBER = re.compile(r"[-+]?[\d.,]*%?")  # -1,200.5 or +5%, which are safe though they start as a formula does


class Table:
    """A file's layout and header, and the reading and writing of cells in that layout."""

    def __init__(self, document: Document) -> None:
        self.document = document
        with open_text(document) as file:
            sample = file.read(SAMPLE_LENGTH)
        layout = sniff(sample, tsv=document.name.lower().endswith(".tsv"))
        self.delimiter = layout.delimiter  # what rows are written with
        is_lone_column = layout.columns == 1 and layout.delimiter != "\t"
        self.separator = _NO_SEPARATOR if is_lone_column else layout.delimiter  # what rows are split at
        declares_delimiter = sample.lstrip('"').lower().startswith("sep=")
        self.first_row = 0 if declares_delimiter else 1  # a spreadsheet hides that line
        self.quoting = self._has_quoting(layout.columns)

        top = self._top_rows(layout.preamble + TOP_ROWS)
        candidates = [row for row in top[layout.preamble :] if any(row.values)]
        self.header_row, self.header = find_header(candidates, document.columns)
        self.width = max(layout.columns, len(self.header))
        self.first_data_row = self._first_data_row(top)
        self.names: dict[int, str] = {}  # of the columns, once they are chosen
        self.keys = {name.strip().lower(): index for index, name in enumerate(self.header)}

    def _has_quoting(self, width: int) -> bool:
        if self.separator not in ("\t", _NO_SEPARATOR):
            return True
        with open_text(self.document) as file:
            return not quotes_are_text(file, self.separator, width)

    def _top_rows(self, count: int) -> list[TableRow]:
        rows = islice(self.rows(), count)
        return [TableRow(number, list(map(self.value, cells))) for number, cells, _ in rows]

    def _first_data_row(self, top: list[TableRow]) -> int:
        if self.header:
            return self.header_row + 1
        # With no header, what looked like a title is only a row with empty cells.
        full_rows = (row.number for row in top if row.number > 0 and len(row.values) >= self.width)
        return min(self.header_row, next(full_rows, 1))

    def rows(self) -> Iterator[tuple[int, list[str], str]]:
        """Each row's number, cells and line end, read afresh from the file."""
        with open_text(self.document) as file:
            try:
                for number, (cells, ending) in enumerate(split(file, self.separator, self.quoting), self.first_row):
                    yield number, cells, ending
            except BadRequest as error:
                raise Unreadable(f"{self.document.name}: {error}") from None

    def value(self, cell: str) -> str:
        return unquote(cell) if self.quoting else cell.strip(" ")

    def place(self, number: int, index: int) -> str:
        return columns.place(number, f"column {self.names[index]}")

    def choose_columns(self) -> Selection[int]:
        """Select the columns that the user asks for, or else those of prose, and note which in the document."""
        document = self.document
        sample = columns.Sample(document, self._data_rows())
        if not self.header:
            self.width = max((len(cells) for _, cells, _ in self.rows()), default=1)
        self.names = names = self._column_names()
        if document.columns:
            numbers = {index: str(index + 1) for index in names}
            asked = columns.resolve(document, names, numbers)
            columns.warn_if_empty(document, asked, sample)
            return select(document, names, sample, asked)

        # As a user would ask for them: by name, or by number where two share a name.
        uses = Counter(names.values())
        unique_names = {index: name if uses[name] == 1 else str(index + 1) for index, name in names.items()}
        columns.note_examples(document, unique_names, sample)
        selection = select(document, names, sample, asked=None)
        if not selection.columns:
            has_text = sample.values or self.header
            columns.warn_of_no_prose(document, names.values() if has_text else [])
        document.chosen_columns = [unique_names[index] for index in selection.columns]
        return selection

    def _column_names(self) -> dict[int, str]:
        """Each column's header on one line, or else its number."""
        names = {}
        for index in range(self.width):
            words = _cell_at(self.header, index).split()
            names[index] = " ".join(words) or str(index + 1)
        return names

    def _data_rows(self) -> Iterator[columns.Row[int]]:
        """The values below the header, each after its column's index."""
        for number, cells, _ in self.rows():
            if number >= self.first_data_row:
                yield list(enumerate(map(self.value, cells)))

    def cell(self, text: str, like: str) -> str:
        """The text as a cell, with the quoting and the padding of another."""
        unpadded = like.strip(" ")
        like_is_quoted = unpadded.startswith('"')
        if self.delimiter == "\t" and not self.quoting:
            text = re.sub(r"[\t\r\n]", " ", text)
        elif (self.quoting and like_is_quoted) or self._needs_quoting(text):
            text = '"' + text.replace('"', '""') + '"'
            if not like_is_quoted:
                return text  # most readers see no quoting after a space
        return like.replace(unpadded, text, 1) if unpadded else text

    def _needs_quoting(self, text: str) -> bool:
        if self.delimiter in text or "\r" in text or "\n" in text:
            return True
        if self.delimiter == "\t":  # in TSV, only a quotation mark at the start is taken for quoting
            return text.lstrip(" ").startswith('"')
        return '"' in text

    def defuse(self, text: str) -> str:
        """The text, with an apostrophe before it if a spreadsheet would run it as a formula."""
        # A spreadsheet takes quotation marks off even where this file means them as text.
        as_read = text if self.quoting else text.lstrip('"')
        return "'" + text if _FORMULA_START.match(as_read) else text


def rewrite(document: Document, out: BinaryIO, translate: Translate) -> None:
    table = Table(document)
    selection = table.choose_columns()
    confidence = row_confidence.RowConfidence(document, translate)
    has_blanks = False
    overlong_rows = WarningList(
        limit=_MOST_OVERLONG_ROWS_NAMED, summary="{count} more rows have more cells than the header."
    )
    with write_text(document, out) as file:
        for number, cells, ending in table.rows():
            is_blank = len(cells) == 1 and not cells[0].strip()
            if table.header and number == table.header_row:
                cells = _widen_header(table, cells, selection)
            elif number >= table.first_data_row and not is_blank:
                if any(map(table.value, cells[table.width :])):
                    overlong_rows.add(
                        f"Row {number} has more cells than the header, and the extra ones were left as they are. "
                        "Put quotation marks around a cell that holds the delimiter."
                    )
                if selection.partners and not has_blanks:
                    has_blanks = any(_has_blank(table, cells, *pair) for pair in selection.partners.items())
                cells = _translate_row(table, number, cells, selection, confidence)
            file.write(table.delimiter.join(cells) + ending)
    for warning in overlong_rows:
        document.warn(warning)
    if selection.partners and not has_blanks:
        warn_of_no_blanks(document, [table.names[partner] for partner in selection.partners.values()])


def _translate_row(
    table: Table, number: int, cells: list[str], selection: Selection[int], confidence: row_confidence.RowConfidence
) -> list[str]:
    """The row's cells, with the translations in place of the chosen ones, beside them, or in their partners' blanks."""
    beside = table.document.beside
    row = RowTranslator(table.document, selection, confidence.translate)
    added = dict.fromkeys(selection.unpartnered, "") if beside else {}
    settled = _translate_passage(table, number, cells, selection, confidence.translate)
    for offset in settled.keys() - selection.columns:
        cells[offset] = table.cell(settled[offset], like=cells[offset])
    for index in selection.columns:
        if index >= len(cells):
            break
        source = table.value(cells[index])
        partner = selection.partners.get(index)
        if is_formula(source) or (partner is not None and not _has_blank(table, cells, index, partner)):
            continue
        text = settled[index] if index in settled else row.translate(index, source, table.place(number, index))
        if partner is not None:
            cells += [""] * (partner + 1 - len(cells))
            cells[partner] = _new_cell(table, text, like=cells[index])
        elif beside:
            added[index] = _new_cell(table, text, like=cells[index])
        elif text != source:
            cells[index] = table.cell(table.defuse(text), like=cells[index])
    weakest = confidence.take()
    return _widen(table, cells, added, confidence="" if weakest is None else str(weakest))


def _translate_passage(
    table: Table, number: int, cells: list[str], selection: Selection[int], translate: Translate
) -> dict[int, str]:
    """The new values of a passage, its answer and that one's offset, if the table has those."""
    if answer_spans.OFFSET_KEY not in table.keys or not selection.columns:
        return {}
    indexes: dict[columns.Path, int] = {(key,): index for key, index in table.keys.items()}
    texts = answer_spans.translate_passages(
        table.document,
        {path: table.value(_cell_at(cells, index)) for path, index in indexes.items()},
        is_chosen=lambda path: indexes[path] in selection.unpartnered,
        translate=translate,
        place_of=lambda path: table.place(number, indexes[path]),
    )
    return {indexes[path]: text for path, text in texts.items()}


def _has_blank(table: Table, cells: list[str], source: int, partner: int) -> bool:
    """Whether a row has a value in one column and none in its partner."""
    return not table.value(_cell_at(cells, partner)).strip() and bool(table.value(_cell_at(cells, source)).strip())


def _new_cell(table: Table, text: str, like: str) -> str:
    return table.cell(text if _NUMBER.fullmatch(text) else table.defuse(text), like)


def _widen_header(table: Table, cells: list[str], selection: Selection[int]) -> list[str]:
    """The header's cells, with the names of the new columns."""
    originals = selection.unpartnered if table.document.beside else []
    names = [table.names[index] for index in originals]
    new_names = columns.names_beside(names, table.document.target, taken=table.header)
    added = {}
    for index, new_name in zip(originals, new_names, strict=True):
        added[index] = table.cell(table.defuse(new_name), like=_cell_at(cells, index))
    name = row_confidence.free_name([*table.header, *new_names])
    return _widen(table, cells, added, confidence=table.cell(name, like=cells[-1]))


def _widen(table: Table, cells: list[str], added: dict[int, str], confidence: str) -> list[str]:
    """The cells, filled up to the table's width, with each added cell joined on after the one at its index.

    If it is asked for, `confidence` follows the last column, and so comes before what a row has too many.
    """
    if not added and not table.document.confidence:
        return cells
    if table.separator != table.delimiter:  # beside another column, a lone column's commas need quoting
        cells = [table.cell(table.value(cells[0]), like=cells[0])]
    cells = cells + [""] * (table.width - len(cells))
    if table.document.confidence:
        cells.insert(table.width, confidence)
    return [cell + table.delimiter + added[index] if index in added else cell for index, cell in enumerate(cells)]


def _cell_at(cells: list[str], index: int) -> str:
    return cells[index] if index < len(cells) else ""
