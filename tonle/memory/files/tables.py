"""CSV, TSV and workbooks, with a column for each language."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

from tonle.documents.document import Document
from tonle.documents.tables.csv import Table
from tonle.documents.tables.headings import language_in
from tonle.errors import BadRequest, Unreadable
from tonle.glossary.header import GlossaryHeader, GlossaryRow, cell_at, find_header, two_languages
from tonle.languages import base_code
from tonle.memory.files.pairs import Languages, Pair, Reading, Side, Skipped
from tonle.text.scripts import has_letters, script_of

_TOP_ROWS = 200  # from which the columns are chosen. A judgement
_LEAST_SAMPLE = 200  # characters of a column, to tell its language from another's in the same script. A judgement

_Rows = Iterator[GlossaryRow]  # without the empty ones


class _Sheet(NamedTuple):
    name: str  # empty in a text file
    rows: _Rows
    needs_header: bool = False


def read(document: Document, wanted: Languages) -> Reading:
    """Read each sheet that has the languages. The first such sheet gives those that were left out."""
    is_workbook = document.name.lower().endswith(".xlsx")
    sheets = _workbook(document, wanted) if is_workbook else iter([_text_file(document)])
    passed_over = []
    for sheet in sheets:
        try:
            first = _read_sheet(document, sheet, wanted)
        except _NoColumns as error:
            passed_over.append(Skipped(f"Sheet {sheet.name}" if sheet.name else document.name, str(error)))
            continue
        others = _read_other_sheets(document, sheets, Languages(first.source, first.target))
        return first._replace(pairs=chain(passed_over, first.pairs, others))
    cause = passed_over[0].cause if passed_over else "it is empty"
    raise Unreadable(
        f"{document.name} cannot be imported: {cause}. Head two columns with their languages, and give `source` and "
        "`target`. Or name the two with `source_column` and `target_column`."
    )


class _NoColumns(Exception):
    """A sheet lacks the two columns. Its text is a clause."""


def _text_file(document: Document) -> _Sheet:
    table = Table(document)
    rows = ((number, [table.value(cell) for cell in cells]) for number, cells, _ in table.rows() if number)
    return _Sheet("", (row for row in rows if any(row[1])))


def _workbook(document: Document, wanted: Languages) -> Iterator[_Sheet]:
    """Its sheets. Beside one with a header, two columns without one are more likely notes than translations."""
    from tonle.memory.files.workbook import sheets_of  # which text files need not import

    needs_header = any(_has_header(rows, wanted, document.columns) for _, rows in sheets_of(document))
    return (_Sheet(name, rows, needs_header) for name, rows in sheets_of(document))


def _has_header(rows: _Rows, wanted: Languages, named: list[str]) -> bool:
    try:
        return bool(_find_columns(list(islice(rows, _TOP_ROWS)), wanted, named).cells)
    except _NoColumns:
        return False


def _read_other_sheets(document: Document, sheets: Iterator[_Sheet], wanted: Languages) -> Iterator[Pair | Skipped]:
    for sheet in sheets:
        try:
            yield from _read_sheet(document, sheet, wanted).pairs
        except _NoColumns as error:
            yield Skipped(f"Sheet {sheet.name}", str(error))


def _read_sheet(document: Document, sheet: _Sheet, wanted: Languages) -> Reading:
    top = list(islice(sheet.rows, _TOP_ROWS))
    header = _find_columns(top, wanted, document.columns)
    if sheet.needs_header and not header.cells:
        raise _NoColumns("it has no header that names the languages")
    source = wanted.source or language_in(cell_at(header.cells, header.term_column))
    target = wanted.target or language_in(cell_at(header.cells, header.translation_column))
    if not (source and target):
        raise _NoColumns("it does not say both of its languages")
    if not header.cells and _is_reversed(top, header, source, target):
        header = header._replace(term_column=header.translation_column, translation_column=header.term_column)
    place = f"Sheet {sheet.name}, row" if sheet.name else "Row"
    # Only in a text file can a stray delimiter shift cells.
    width = None if sheet.name else len(header.cells) or max(header.term_column, header.translation_column) + 1
    return Reading(source, target, _pairs(chain(top, sheet.rows), header, place, width))


def _find_columns(top: list[GlossaryRow], wanted: Languages, named: list[str]) -> GlossaryHeader:
    full_rows = [row for row in top if sum(map(bool, row[1])) > 1]
    if not full_rows:
        raise _NoColumns("it has no row with two cells")
    first_number, first_cells = full_rows[0]
    columns = (named[0], named[1]) if named else None
    if not any(wanted) and not named:
        wanted = Languages(*two_languages(full_rows))
    with suppress(BadRequest):
        return find_header(top, first_number - 1, wanted.source, wanted.target, columns)
    with suppress(BadRequest):  # A table with no header may also have numbers, titles or a few rows that are too long.
        return find_header(_columns_of_text(full_rows), 0, wanted.source, wanted.target, columns)
    shown = ", ".join(repr(cell[:40]) for cell in first_cells[:20])
    raise _NoColumns(f"it is unclear which columns hold the sources and their translations ({shown})")


def _columns_of_text(rows: list[GlossaryRow]) -> list[GlossaryRow]:
    """The rows, with only those columns filled in which most of them have letters."""
    width = max(len(cells) for _, cells in rows)
    counts = [sum(has_letters(cell_at(cells, column)) for _, cells in rows) for column in range(width)]
    is_text = [count > len(rows) / 2 for count in counts]
    return [(number, [cell if is_text[index] else "" for index, cell in enumerate(cells)]) for number, cells in rows]


def _is_reversed(top: list[GlossaryRow], header: GlossaryHeader, source: str, target: str) -> bool:
    """Whether the text of two columns with no header plainly shows that the translations come first."""
    from tonle.text.language.detection import identify  # which is slow to import

    languages = (base_code(source), base_code(target))
    columns = (header.translation_column, header.term_column)
    samples = [" ".join(cell_at(cells, column) for _, cells in top) for column in columns]
    if script_of(source) == script_of(target) and min(map(len, samples)) < _LEAST_SAMPLE:
        return False
    likeliest = tuple(language for sample in samples for language, _ in identify(sample, languages)[:1])
    return likeliest == languages


def _pairs(rows: _Rows, header: GlossaryHeader, place: str, width: int | None) -> Iterator[Pair | Skipped]:
    for number, cells in rows:
        source = cell_at(cells, header.term_column)
        target = cell_at(cells, header.translation_column)
        if number < header.number:
            if source and target:
                yield Skipped(f"{place} {number}", f"it is above the header, in row {header.number}")
        elif cells == header.cells:  # which comes again in files that were joined
            continue
        elif width and any(map(has_letters, cells[width:])):
            yield Skipped(f"{place} {number}", "it has too many cells. Put quotation marks around one with a delimiter")
        else:
            yield Pair(f"{place} {number}", Side([source]), Side([target]))
