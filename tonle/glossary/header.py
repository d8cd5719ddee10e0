"""Which row of a glossary's table is the header, and which columns hold the terms and their translations."""

import re
from contextlib import suppress
from typing import NamedTuple

from tonle.documents.tables.headings import (
    SOURCE_LANGUAGE_ROLE,
    SOURCE_ROLE,
    TARGET_LANGUAGE_ROLE,
    TRANSLATION_ROLE,
    has_role,
    language_in,
    names_a_side,
    normal_code,
)
from tonle.errors import BadRequest
from tonle.glossary.header_row import column_languages, columns_with_role
from tonle.languages import base_code, language_name
from tonle.text.language.language_codes import synonyms

GlossaryRow = tuple[int, list[str]]  # the row's number as a spreadsheet shows it, and its cells

# Judgements: how far down a header is looked for, and how many titles may stand right above it.
HEADER_ROWS = 12
_MOST_TITLE_ROWS = 2

_MEANING = re.compile("(meaning|equivalent)s?")  # which heads translations only where no other column could
_NAME_THE_COLUMNS = "Name the two with `source_column` and `target_column`."


class GlossaryHeader(NamedTuple):
    """A table with no header has the number 0 and no cells."""

    number: int
    cells: list[str]
    term_column: int
    translation_column: int


class _WantedColumn(NamedTuple):
    """What is known of the column of the terms, or of the translations."""

    role: re.Pattern[str]
    language: str | None
    heading: str | None


def cell_at(cells: list[str], column: int) -> str:
    """The cell in a column, which is empty in a row that ends before it."""
    return cells[column] if column < len(cells) else ""


def find_header(
    rows: list[GlossaryRow], preamble: int, source: str | None, target: str | None, columns: tuple[str, str] | None
) -> GlossaryHeader:
    """Find the header and the two columns, or refuse if they are unclear. The first `preamble` rows are titles."""
    term_heading, translation_heading = columns or (None, None)
    terms = _WantedColumn(SOURCE_ROLE, source, term_heading)
    translations = _WantedColumn(TRANSLATION_ROLE, target, translation_heading)
    first = next((index for index, (number, _) in enumerate(rows) if number > preamble), 0)

    header = _header_naming_both(rows, first, terms, translations)
    if columns:
        if header:
            return header
        _, cells = rows[first]
        raise _unclear(cells, f"It has no {term_heading!r} and {translation_heading!r}. {_NAME_THE_COLUMNS}")

    header = header or _infer_header(rows, first, terms, translations)
    if has_role(cell_at(header.cells, header.term_column), SOURCE_ROLE):
        return _orient(header, rows, source, target)
    return header


def two_languages(rows: list[GlossaryRow]) -> tuple[str, str] | tuple[None, None]:
    """The languages of a header that has just two, from left to right, unless it says which is the source."""
    with suppress(BadRequest):
        if find_header(rows, 0, None, None, None).cells:
            return None, None
    for _, cells in rows[: _MOST_TITLE_ROWS + 1]:
        codes = _languages_in(cells)
        if len(codes) == 2 and codes[0] not in synonyms(codes[1]):
            return codes[0], codes[1]
    return None, None


def _languages_in(cells: list[str]) -> list[str]:
    return [code for code in column_languages(cells) if code]


def named_languages(header: GlossaryHeader, rows: list[GlossaryRow]) -> tuple[str | None, str | None]:
    """The languages of the terms and of the translations, as their headings or columns such as sourceLang say."""
    if not header.cells:
        return None, None
    headed = column_languages(header.cells)

    def language_of(column: int) -> str | None:
        if headed[column]:
            return headed[column]
        is_source = has_role(header.cells[column], SOURCE_ROLE)
        stated = _stated_languages(header, rows, SOURCE_LANGUAGE_ROLE if is_source else TARGET_LANGUAGE_ROLE)
        return stated.pop() if len(stated) == 1 else None

    return language_of(header.term_column), language_of(header.translation_column)


def _header_naming_both(
    rows: list[GlossaryRow], first: int, terms: _WantedColumn, translations: _WantedColumn
) -> GlossaryHeader | None:
    """The first row that names both columns.

    A title with a comma in it passes for a row, so the header may be a little below `first`, where the table starts.
    """
    for index, (number, cells) in enumerate(rows[: first + HEADER_ROWS]):
        term_columns = _matching_columns(cells, terms)
        translation_columns = _matching_columns(cells, translations)
        if not (term_columns and translation_columns):
            continue
        if index > first and not _are_titles(rows[first:index], number):
            continue
        if len(term_columns) > 1 or len(translation_columns) > 1 or term_columns == translation_columns:
            raise _unclear(cells, f"More than one could be meant. {_NAME_THE_COLUMNS}")
        return GlossaryHeader(number, cells, term_columns[0], translation_columns[0])
    return None


def _are_titles(rows: list[GlossaryRow], header_number: int) -> bool:
    """Whether the rows above a header are titles: a line or two, or set off by an empty row. Anything else is data."""
    last_number, _ = rows[-1]
    return len(rows) <= _MOST_TITLE_ROWS or last_number < header_number - 1


def _infer_header(
    rows: list[GlossaryRow], first: int, terms: _WantedColumn, translations: _WantedColumn
) -> GlossaryHeader:
    """The columns of a table in which no row names both: it has no header, or only one language was given."""
    number, cells = rows[first]
    term_columns = _matching_columns(cells, terms)
    translation_columns = _matching_columns(cells, translations)
    languages = column_languages(cells)
    headings = [
        index for index, cell in enumerate(cells) if languages[index] or language_in(cell) or names_a_side(cell)
    ]

    # One word that looks like a heading may be a term, unless it says that the translations come first.
    used = _used_columns(rows)
    if len(headings) < 2 and len(used) == 2 and used[0] not in translation_columns:
        if used[0] in headings and has_role(cell_at(cells, used[1]), _MEANING):
            return GlossaryHeader(number, cells, used[0], used[1])
        return GlossaryHeader(0, [], used[0], used[1])

    # With one language given, the other is the only one left.
    language_columns = {index for index in headings if languages[index]}
    others = language_columns.difference(term_columns)
    if translations.language is None and len(term_columns) == 1 and len(others) == 1:
        return GlossaryHeader(number, cells, term_columns[0], others.pop())
    others = language_columns.difference(translation_columns)
    if terms.language is None and len(translation_columns) == 1 and len(others) == 1:
        return GlossaryHeader(number, cells, others.pop(), translation_columns[0])

    raise _unclear(cells, _advice(_languages_in(cells), terms.language, translations.language))


def _advice(headed: list[str], *wanted: str | None) -> str:
    """What to do about unclear columns. It is never to head one with a language that it is not in."""
    if len(headed) < 2:
        return "Head each with its own language. Or name the two with `source_column` and `target_column`."
    names = ", ".join(map(language_name, headed))
    lacking = [language_name(base_code(code)) for code in wanted if code and base_code(code) not in headed]
    cause = f"It has {names}, and no {' or '.join(lacking)}." if lacking else f"It has {names}."
    return f"{cause} Give `source` and `target` from among those."


def _used_columns(rows: list[GlossaryRow]) -> list[int]:
    used = set()
    for _, cells in rows:
        for index, cell in enumerate(cells):
            if cell:
                used.add(index)
    return sorted(used)


def _orient(header: GlossaryHeader, rows: list[GlossaryRow], source: str | None, target: str | None) -> GlossaryHeader:
    """Swap the two columns if others, such as sourceLang, state the reverse of the direction that was asked for."""
    sources = _stated_languages(header, rows, SOURCE_LANGUAGE_ROLE)
    targets = _stated_languages(header, rows, TARGET_LANGUAGE_ROLE)
    if _agrees(source, sources) and _agrees(target, targets):
        return header
    if _agrees(source, targets) and _agrees(target, sources):
        return header._replace(term_column=header.translation_column, translation_column=header.term_column)
    raise BadRequest(
        f"The glossary's rows are from {_list_languages(sources)} to {_list_languages(targets)}. "
        "Keep the rows of one pair, and give those languages."
    )


def _stated_languages(header: GlossaryHeader, rows: list[GlossaryRow], role: re.Pattern[str]) -> set[str]:
    """The languages in the first column that has this role."""
    column = next((index for index, cell in enumerate(header.cells) if has_role(cell, role)), None)
    if column is None:
        return set()
    values = {cell_at(cells, column) for number, cells in rows if number > header.number}
    return set(filter(None, map(language_in, values)))


def _agrees(wanted: str | None, stated: set[str]) -> bool:
    return not wanted or stated <= {base_code(wanted)}


def _list_languages(codes: set[str]) -> str:
    return ", ".join(sorted(codes)) or "any language"


def _unclear(cells: list[str], remedy: str) -> BadRequest:
    names = ", ".join(repr(cell[:40]) for cell in cells[:20])
    return BadRequest(f"It is unclear which columns hold the terms and their translations: {names}. {remedy}")


def _matching_columns(cells: list[str], wanted: _WantedColumn) -> list[int]:
    """The columns that could be the wanted one: those named outright, or else by language, or else by role."""
    columns = list(enumerate(cells))
    if wanted.heading is not None:
        heading = wanted.heading.strip()
        exact = [index for index, cell in columns if cell == heading]
        return exact or [index for index, cell in columns if cell.casefold() == heading.casefold()]
    by_role = columns_with_role(cells, wanted.role)
    if not wanted.language:
        return by_role
    languages = column_languages(cells)
    return (
        [index for index, cell in columns if normal_code(cell) == normal_code(wanted.language)]
        or [index for index, code in enumerate(languages) if code == base_code(wanted.language)]
        or [index for index in by_role if not languages[index]]
    )
