"""Which row of a glossary's table is the header, and which columns hold the terms and their translations."""

import re
from functools import cache
from typing import NamedTuple

from babel import Locale

from tonle.errors import BadRequest
from tonle.languages import base_code, language_name

GlossaryRow = tuple[int, list[str]]  # the row's number as a spreadsheet shows it, and its cells

# Judgements: how far down a header is looked for, and how many titles may stand right above it.
HEADER_ROWS = 12
_MOST_TITLE_ROWS = 2
_LONGEST_HEADING = 80  # characters. A judgement: more than any language's name

# A column's role, matched against the letters of its heading in lower case.
_NOUN = "(term|string|text|word|phrase)?s?"
_TERM_ROLE = re.compile(f"(source|src|original)?{_NOUN}")  # "Source", "Terms", "src_text"
_TRANSLATION_ROLE = re.compile(f"(target|tgt|trg|translated|translation){_NOUN}")  # "Target term", "Translation"
_SOURCE_LANGUAGE_ROLE = re.compile("(source|src)lang(uage)?")  # "sourceLang"
_TARGET_LANGUAGE_ROLE = re.compile("(target|tgt|trg)lang(uage)?")  # "Target language"

_LANGUAGE_CODE = re.compile(
    r"""
      [a-z]{2} ([-_][a-z]{4})? ([-_]([a-z]{2}|\d{3}))?  # en, zh-hant, en_us, es-419
    | [a-z]{3} [-_] ([a-z]{2}|[a-z]{4})                 # fil-ph, khm_khmr. Three letters alone may be a word
    """,
    re.VERBOSE,
)
_NAME_THE_COLUMNS = "Name the two to use with `columns`, the terms first."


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
    terms = _WantedColumn(_TERM_ROLE, source, term_heading)
    translations = _WantedColumn(_TRANSLATION_ROLE, target, translation_heading)
    first = next((index for index, (number, _) in enumerate(rows) if number > preamble), 0)

    header = _header_naming_both(rows, first, terms, translations)
    if columns:
        if header:
            return header
        _, cells = rows[first]
        raise _unclear(cells, f"Set `columns` to two of these, not {term_heading!r} and {translation_heading!r}.")

    header = header or _infer_header(rows, first, terms, translations)
    if _has_role(cell_at(header.cells, header.term_column), _TERM_ROLE):
        return _orient(header, rows, source, target)
    return header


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
    headings = [index for index, cell in enumerate(cells) if _language_in(cell) or _names_a_side(cell)]

    # One word that looks like a heading may be a term, unless it says that the translations come first.
    used = _used_columns(rows)
    if len(headings) < 2 and len(used) == 2 and used[0] not in translation_columns:
        return GlossaryHeader(0, [], used[0], used[1])

    # With one language given, the other is the only one left. "No" more likely heads row numbers than Norwegian.
    language_columns = {index for index in headings if _language_in(cells[index]) and cells[index].lower() != "no"}
    others = language_columns.difference(term_columns)
    if translations.language is None and len(term_columns) == 1 and len(others) == 1:
        return GlossaryHeader(number, cells, term_columns[0], others.pop())
    others = language_columns.difference(translation_columns)
    if terms.language is None and len(translation_columns) == 1 and len(others) == 1:
        return GlossaryHeader(number, cells, others.pop(), translation_columns[0])

    wanted = f"{terms.language or 'source'!r} and {translations.language or 'target'!r}"
    raise _unclear(
        cells, f"Give the glossary's source and target languages, or head two columns {wanted}. {_NAME_THE_COLUMNS}"
    )


def _used_columns(rows: list[GlossaryRow]) -> list[int]:
    used = set()
    for _, cells in rows:
        for index, cell in enumerate(cells):
            if cell:
                used.add(index)
    return sorted(used)


def _orient(header: GlossaryHeader, rows: list[GlossaryRow], source: str | None, target: str | None) -> GlossaryHeader:
    """Swap the two columns if others, such as sourceLang, state the reverse of the direction that was asked for."""
    sources = _stated_languages(header, rows, _SOURCE_LANGUAGE_ROLE)
    targets = _stated_languages(header, rows, _TARGET_LANGUAGE_ROLE)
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
    column = next((index for index, cell in enumerate(header.cells) if _has_role(cell, role)), None)
    if column is None:
        return set()
    values = {cell_at(cells, column) for number, cells in rows if number > header.number}
    return set(filter(None, map(_language_in, values)))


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
    by_role = [index for index, cell in columns if _has_role(cell, wanted.role)]
    if not wanted.language:
        return by_role
    return (
        [index for index, cell in columns if _normal_code(cell) == _normal_code(wanted.language)]
        or [index for index, cell in columns if _language_in(cell) == base_code(wanted.language)]
        or [index for index in by_role if not _language_in(cells[index])]
    )


def _normal_code(code: str) -> str:
    return code.lower().replace("_", "-")


def _has_role(heading: str, role: re.Pattern[str]) -> bool:
    before_brackets = heading.partition("(")[0]
    letters = re.sub(r"[\W_]", "", before_brackets.lower())
    return bool(letters and role.fullmatch(letters))


def _names_a_side(heading: str) -> bool:
    return _has_role(heading, _TERM_ROLE) or _has_role(heading, _TRANSLATION_ROLE)


def _language_in(heading: str) -> str | None:
    """The language in a heading such as en-US, Khmer, Deutsch, "English term" or "Source (en)"."""
    heading = heading[:_LONGEST_HEADING].casefold()
    if _is_language_code(heading):
        return base_code(heading)
    before_brackets, _, in_brackets = heading.partition("(")
    words = [word for word in re.split(r"[\s_]+", before_brackets) if word and not _names_a_side(word)]
    if not words:
        return _language_in(in_brackets.strip(") ")) if in_brackets else None
    name = " ".join(words)
    if code := _codes_by_name().get(name.removeprefix("ភាសា")):  # Khmer for "language"
        return code
    # What is left of "en term" is a code.
    return _language_in(name) if name != heading else None


def _is_language_code(heading: str) -> bool:
    # "ID" more likely heads identifiers than Indonesian.
    if heading == "id" or not _LANGUAGE_CODE.fullmatch(heading):
        return False
    code = base_code(heading)
    return language_name(code) != code  # an unknown code is its own name


@cache
def _codes_by_name() -> dict[str, str]:
    """Language codes by their names in a few languages that glossaries are headed in."""
    codes = {"cambodian": "km"}
    for locale in "km", "ro", "fr", "de", "es", "en":
        codes |= {name.casefold(): code for code, name in Locale(locale).languages.items() if "_" not in code}
    return codes
