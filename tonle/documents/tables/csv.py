"""CSV and TSV. Cells are replaced where they stand, so all else stays as it was written."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import BinaryIO

from tonle.documents.document import Document
from tonle.documents.io.delimited import SAMPLE_LENGTH, quotes_are_text, sniff, split, unquote
from tonle.documents.io.text_files import open_text, write_text
from tonle.documents.tables import columns
from tonle.errors import BadRequest, Unreadable
from tonle.text.units.unit import Translate

_TOP_ROWS = 60
_MAX_WARNINGS = 20
_NO_SEPARATOR = "\ud800"  # in no decoded text: the commas in a lone column are its own
_ACTIVE = re.compile(r" *[=+\-@\t\r]")  # what a spreadsheet may run
_NUMBER = re.compile(r"[-+]?[\d.,]*%?")

Row = tuple[int, list[str]]  # numbered as a spreadsheet shows it


class Table:
    def __init__(self, document: Document) -> None:
        self.document = document
        with open_text(document) as file:
            start = file.read(SAMPLE_LENGTH)
        self.delimiter, preamble, self.width = sniff(start, tsv=document.name.lower().endswith(".tsv"))
        self.separator = self.delimiter if self.width > 1 or self.delimiter == "\t" else _NO_SEPARATOR
        self.first = 0 if start.lstrip('"').lower().startswith("sep=") else 1  # a spreadsheet hides that line
        self.quoting = True
        if self.separator in ("\t", _NO_SEPARATOR):
            with open_text(document) as file:
                self.quoting = not quotes_are_text(file, self.separator, self.width)
        top = [(number, list(map(self.value, cells))) for number, cells, _ in islice(self.rows(), preamble + _TOP_ROWS)]
        self.header_row, self.header = _find_header([row for row in top[preamble:] if any(row[1])], document.columns)
        self.width = max(self.width, len(self.header))
        # With no header, what looked like a title is only a row with empty cells.
        full = (number for number, row in top if number and len(row) >= self.width)
        self.body = self.header_row + 1 if self.header else min(self.header_row, next(full, 1))

    def rows(self) -> Iterator[tuple[int, list[str], str]]:
        with open_text(self.document) as file:
            try:
                for number, (cells, ending) in enumerate(split(file, self.separator, self.quoting), self.first):
                    yield number, cells, ending
            except BadRequest as error:
                raise Unreadable(f"{self.document.name}: {error}") from None

    def value(self, cell: str) -> str:
        return unquote(cell) if self.quoting else cell.strip(" ")

    def name(self, index: int) -> str:
        return " ".join("".join(self.header[index : index + 1]).split()) or str(index + 1)

    def choose(self) -> dict[int, str]:
        document = self.document
        if not document.columns:
            cells = (cell for number, row, _ in self.rows() if number >= self.body for cell in enumerate(row))
            samples = columns.sample(document, ((index, self.value(cell)) for index, cell in cells))
            if not self.header:
                self.width = max(self.width, max(samples, default=0) + 1)
        elif not self.header:
            self.width = max((len(row) for _, row, _ in self.rows()), default=1)
        names = {index: self.name(index) for index in range(self.width)}
        if not document.columns:
            uses = Counter(names.values())
            prose = [index for index, name in names.items() if columns.is_prose(name, samples.get(index, []))]
            document.columns = [names[index] if uses[names[index]] == 1 else str(index + 1) for index in prose]
            if not prose:
                columns.warn_of_no_prose(document, names.values() if samples or self.header else [])
        chosen = columns.resolve(document, names, {index: str(index + 1) for index in names})
        return {index: names[index] for index in sorted(chosen)}

    def cell(self, text: str, like: str) -> str:
        """The text as a cell, with the quoting and the padding of another."""
        written = like.strip(" ")
        if self.delimiter == "\t" and not self.quoting:
            text = re.sub(r"[\t\r\n]", " ", text)
        elif (
            (self.quoting and written.startswith('"'))
            or text.lstrip(" ").startswith('"')
            or any(mark in text for mark in (self.delimiter, "\r", "\n", "\t" if self.delimiter == "\t" else '"'))
        ):
            text = '"' + text.replace('"', '""') + '"'
            if not written.startswith('"'):
                return text  # most readers see no quoting after a space
        return like.replace(written, text, 1) if written else text

    def defuse(self, text: str) -> str:
        # A spreadsheet takes quotation marks off even where this file means them as text.
        return "'" + text if _ACTIVE.match(text if self.quoting else text.lstrip('"')) else text


def rewrite(document: Document, out: BinaryIO, translate: Translate) -> None:
    table = Table(document)
    chosen, overlong = table.choose(), 0
    with write_text(document, out) as file:
        for number, cells, ending in table.rows():
            if table.header and number == table.header_row and document.beside:
                taken, added = set(table.header), {}
                for index, name in chosen.items():
                    taken.add(new := columns.name_beside(name, document.target, taken))
                    added[index] = table.cell(table.defuse(new), "".join(cells[index : index + 1]))
                cells = _widen(table, cells, added)
            elif number >= table.body and (len(cells) > 1 or cells[0].strip()):
                if any(map(table.value, cells[table.width :])) and (overlong := overlong + 1) <= _MAX_WARNINGS:
                    document.warnings.append(
                        f"Row {number} has more cells than the header, and the extra ones were left as they are. "
                        "Put quotation marks around a cell that holds the delimiter."
                    )
                cells = _translate_row(table, number, cells, chosen, translate)
            file.write(table.delimiter.join(cells) + ending)
    if overlong > _MAX_WARNINGS:
        document.warnings.append(f"{overlong - _MAX_WARNINGS} more rows have more cells than the header.")


def _translate_row(
    table: Table, number: int, cells: list[str], chosen: dict[int, str], translate: Translate
) -> list[str]:
    beside, added = table.document.beside, dict.fromkeys(chosen, "")
    for index, name in chosen.items():
        if index >= len(cells) or columns.is_formula(source := table.value(cells[index])):
            continue
        text = columns.translate_cell(table.document, source, translate, f"row {number}, column {name}")
        if beside:
            added[index] = table.cell(text if _NUMBER.fullmatch(text) else table.defuse(text), cells[index])
        elif text != source:
            cells[index] = table.cell(table.defuse(text), cells[index])
    return _widen(table, cells, added) if beside else cells


def _widen(table: Table, cells: list[str], added: dict[int, str]) -> list[str]:
    if table.separator != table.delimiter:  # a lone column's commas did not need quoting until now
        cells = [table.cell(table.value(cells[0]), cells[0])]
    cells = cells + [""] * (table.width - len(cells))
    return [cell + table.delimiter + added[index] if index in added else cell for index, cell in enumerate(cells)]


def _find_header(rows: list[Row], asked: list[str]) -> tuple[int, list[str]]:
    """The header's row and its names, or else the first row of data and no names."""
    if not rows:
        return 1, []
    wanted = {columns.fold(name) for entry in asked for name in (entry, *entry.split(","))}
    wanted = {name for name in wanted if name and not name.isdigit()}
    for index, (number, row) in enumerate(rows[:4]):
        # A title with a comma in it passes for a row, but it is narrower than the header, or set off from it.
        titled = index and (number > rows[index - 1][0] + 1 or all(len(above) < len(row) for _, above in rows[:index]))
        if (titled or not index) and _names_columns(row):
            return number, row
    number, row = rows[0]
    is_header = wanted & set(map(columns.fold, row)) or _stands_out(row, [below for _, below in rows[1:]])
    return number, row if is_header else []


def _names_columns(row: list[str]) -> bool:
    filled = list(filter(None, row))
    kinds = [columns.kind_of(re.sub(r"[_./]", " ", cell)) for cell in filled]
    known = sum(columns.heads_prose(cell) is not None and len(cell.split()) < 3 for cell in filled)
    return known > len(filled) / 2 and "code" not in kinds and not any(cell.endswith(tuple(".!។")) for cell in filled)


def _stands_out(first: list[str], rows: list[list[str]]) -> bool:
    """Whether a row is unlike those below it. Each column has a say, and a doubt goes to the header."""
    votes = 0
    for index, cell in enumerate(first):
        below = [row[index] for row in rows if index < len(row) and row[index]]
        kind, codes = columns.kind_of(cell), sum(columns.kind_of(value) == "code" for value in below)
        if not cell:
            continue
        wordy = kind == "phrase" or len(cell.split()) > 3
        if codes > len(below) / 2:
            alike = kind == "code" and any(_shape(cell) == _shape(value) for value in below)
            votes += -2 if alike else 3
        elif cell in below or kind == "sentence" or (wordy and columns.heads_prose(cell) is None):
            votes -= 2
        elif kind == "code" or columns.heads_prose(cell) is not None:
            votes += 1
    return votes >= 0


def _shape(code: str) -> tuple[bool, ...]:
    return any(map(str.isdigit, code)), "@" in code, "/" in code
