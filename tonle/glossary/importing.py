"""A glossary's terms, read from the rows of a table."""

import io
from typing import NamedTuple

from tonle.documents.io.delimited import MAX_COLUMNS, records, sniff
from tonle.documents.tables.headings import language_in
from tonle.errors import BadRequest
from tonle.glossary.entries import EntryCollector, Terms, entry_fault
from tonle.glossary.header import (
    HEADER_ROWS,
    GlossaryHeader,
    GlossaryRow,
    cell_at,
    find_header,
    named_languages,
    two_languages,
)
from tonle.glossary.plausibility import check_is_glossary
from tonle.glossary.spelling import spell_term
from tonle.tasks import interruptible
from tonle.warning_list import WarningList

# A judgement: enough to show what is wrong with a file that has no usable row.
_WARNINGS_IN_REFUSAL = 3
_DEEPL_HEADER = ["source", "target", "source language", "target language"]


class TermTable(NamedTuple):
    """A table's terms, with the languages that were given or that its header names."""

    entries: dict[str, str]
    warnings: list[str]
    source: str | None
    target: str | None
    has_header: bool
    names_target: bool  # whether the table does


def read_text(text: str, source: str | None, target: str | None, columns: tuple[str, str] | None = None) -> TermTable:
    text = text.removeprefix("\ufeff")
    layout = sniff(text)
    rows = _read_rows(text, layout.delimiter)
    if layout.columns < 2 or not rows:
        raise BadRequest(
            "The glossary needs a column of terms and a column of translations, "
            "separated by commas, semicolons, tabs or pipes."
        )
    return read_table(rows, layout.preamble, source, target, columns, is_delimited=True)


def read_table(
    rows: list[GlossaryRow],
    preamble: int,
    source: str | None,
    target: str | None,
    columns: tuple[str, str] | None,
    is_delimited: bool,
) -> TermTable:
    """Read a table's terms, with a warning for each row that is skipped. The first `preamble` rows are titles.

    `columns` are the headers of the terms and of the translations. Without them, the languages choose the columns.
    """
    rows = [(number, list(map(_unwrap, cells))) for number, cells in interruptible(rows)]
    if not columns and _is_deepl_layout(rows):
        rows = [(0, _DEEPL_HEADER), *rows]
    elif not (source or target or columns):
        source, target = two_languages([row for row in rows[: preamble + HEADER_ROWS] if row[0] > preamble] or rows)
    header = find_header(rows, preamble, source, target, columns)
    entries, warnings = _collect_entries(rows, header, is_delimited)
    if not header.cells:
        check_is_glossary(entries)
    named_source, named_target = named_languages(header, rows)
    return TermTable(
        entries,
        warnings + _warnings_above_header(rows, header),
        source or named_source,
        target or named_target,
        has_header=bool(header.cells),
        names_target=bool(named_target),
    )


def _is_deepl_layout(rows: list[GlossaryRow]) -> bool:
    """Whether it has no header, and its rows name their own languages, as DeepL's files do: cat,Katze,EN,DE."""
    row_ends = [list(filter(None, cells[2:])) for _, cells in rows[:HEADER_ROWS] if any(cells[2:])]
    return bool(row_ends) and all(len(end) == 2 and all(map(language_in, end)) for end in row_ends)


def _read_rows(text: str, delimiter: str) -> list[GlossaryRow]:
    """The rows that are not empty, without the line `sep=;` that tells Excel the delimiter."""
    rows = []
    for number, record in enumerate(interruptible(records(io.StringIO(text, newline=""), delimiter)), 1):
        if len(record) > MAX_COLUMNS:
            raise BadRequest(f"Row {number} has more than {MAX_COLUMNS} cells. Give each term a row of its own.")
        cells = [cell.strip() for cell in record]
        if any(cells) and not cells[0].lower().startswith("sep="):
            rows.append((number, cells))
    return rows


def _unwrap(cell: str) -> str:
    """Put a cell on one line, since a line break or a tab in it only lays it out."""
    lines = map(str.strip, cell.replace("\t", "\n").splitlines())
    return " ".join(filter(None, lines))


def _collect_entries(rows: list[GlossaryRow], header: GlossaryHeader, is_delimited: bool) -> Terms:
    """The entries below the header. A faulty row is skipped, and so is a later translation of the same term."""
    collector = EntryCollector(key=spell_term)
    warnings = WarningList(summary="{count} more rows were skipped.")
    for number, cells in interruptible(rows):
        if number <= header.number:
            continue
        term = cell_at(cells, header.term_column)
        translation = cell_at(cells, header.translation_column)
        cause = entry_fault(term, translation)
        if is_delimited and header.cells and any(cells[len(header.cells) :]):
            cause = "it has more cells than the header. Put quotation marks around a cell that holds the delimiter"
        if cause:
            warnings.add(f"Row {number} was skipped: {cause}.")
            continue
        if cells == header.cells:  # the header again, as in files that were joined
            continue
        if earlier := collector.add(number, term, translation):
            first_number, kept = earlier
            if spell_term(kept) != spell_term(translation):
                warnings.add(
                    f"Row {number} translates {term!r} as {translation[:200]!r}, "
                    f"but row {first_number} has {kept[:200]!r}. Row {first_number} was kept."
                )
    if not collector.entries:
        causes = warnings[:_WARNINGS_IN_REFUSAL]
        raise BadRequest(" ".join(["The glossary has no row with a term and its translation.", *causes]))
    return Terms(collector.entries, warnings)


def _warnings_above_header(rows: list[GlossaryRow], header: GlossaryHeader) -> list[str]:
    """A warning for each row that was taken for a title, and could have been an entry."""
    warnings = []
    for number, cells in rows[:HEADER_ROWS]:
        fills_both_columns = cell_at(cells, header.term_column) and cell_at(cells, header.translation_column)
        if number < header.number and fills_both_columns:
            warnings.append(f"Row {number} was skipped: it is above the header, in row {header.number}.")
    return warnings
