"""A glossary's terms, read from CSV or TSV."""

import io
import re
from functools import cache
from typing import NamedTuple

from babel import Locale

from tonle.documents.io.delimited import records, sniff
from tonle.errors import BadRequest
from tonle.glossary.matching import fault, spelling
from tonle.languages import base_code, language_name

MAX_WARNINGS = 50
_HEADER_ROWS = 12
_SIDES = (
    re.compile(r"(source|src|original)?(term|string|text|word|phrase)?s?"),
    re.compile(r"(target|tgt|trg|translated|translation)(term|string|text|word|phrase)?s?"),
)
_LANGUAGE_COLUMNS = (re.compile(r"(source|src)lang(uage)?"), re.compile(r"(target|tgt|trg)lang(uage)?"))
_CODE = re.compile(r"[a-z]{2}([-_][a-z]{4})?([-_]([a-z]{2}|\d{3}))?|[a-z]{3}[-_]([a-z]{2}|[a-z]{4})")
_NAME_COLUMNS = "Name the two to use with `columns`, the terms first."

Row = tuple[int, list[str]]  # numbered as a spreadsheet shows it
Languages = tuple[str | None, str | None]


class Terms(NamedTuple):
    entries: dict[str, str]
    warnings: list[str]


def read_terms(text: str, source: str | None, target: str | None, columns: tuple[str, str] | None = None) -> Terms:
    text = text.removeprefix("\ufeff")
    layout = sniff(text)
    table = enumerate(records(io.StringIO(text, newline=""), layout.delimiter), 1)
    rows = [(number, [_unwrap(cell) for cell in row]) for number, row in table]
    rows = [(number, row) for number, row in rows if any(row) and not row[0].lower().startswith("sep=")]
    if layout.columns < 2 or not rows:
        raise BadRequest(
            "The glossary needs a column of terms and a column of translations, "
            "separated by commas, semicolons, tabs or pipes."
        )
    header, chosen = _find_header(rows, layout.preamble, (source, target), columns)
    names, body = dict(rows).get(header, []), [row for row in rows if row[0] > header]
    if not columns and _is(names[chosen[0]] if names else "", _SIDES[0]):
        chosen = _orient(names, body, chosen, (source, target))
    terms = _collect(body, *chosen, names)
    # Rows above a header are taken for titles, which is said if they could have been terms.
    for number, row in rows[:_HEADER_ROWS]:
        if number < header and all(index < len(row) and row[index] for index in chosen):
            terms.warnings.append(f"Row {number} was skipped: it is above the header, in row {header}.")
    return terms


def _unwrap(cell: str) -> str:
    """A line break or tab in a cell only lays it out."""
    return " ".join(filter(None, map(str.strip, cell.replace("\t", "\n").splitlines())))


def _find_header(
    rows: list[Row], preamble: int, languages: Languages, columns: tuple[str, str] | None
) -> tuple[int, tuple[int, int]]:
    """The header's row number, 0 if there is none, and the columns of the terms and of the translations."""
    used = sorted({index for _, row in rows for index, cell in enumerate(row) if cell})
    first = next((index for index, (number, _) in enumerate(rows) if number > preamble), 0)
    top = rows[: first + _HEADER_ROWS]
    # A title with a comma in it passes for a row, so a header that names both columns may be a little further down.
    for index, (number, row) in enumerate(top):
        terms, translations = (_matching(row, side, languages, columns) for side in (0, 1))
        if terms and translations and (index <= first or _are_titles(rows[first:index], number)):
            if len(terms) > 1 or len(translations) > 1 or terms == translations:
                raise _unclear(row, f"More than one could be meant. {_NAME_COLUMNS}")
            return number, (terms[0], translations[0])
    number, row = rows[first]
    if columns:
        raise _unclear(row, f"Set `columns` to two of these, not {columns[0]!r} and {columns[1]!r}.")
    named = [index for index, cell in enumerate(row) if _language(cell) or any(_is(cell, side) for side in _SIDES)]
    # One such word may be a term, unless it says that the translations come first.
    if len(named) < 2 and len(used) == 2 and used[0] not in _matching(row, 1, languages, None):
        return 0, (used[0], used[1])
    # With one language given, the other is the only one left. "No" more likely heads row numbers than Norwegian.
    others = [index for index in named if _language(row[index]) and row[index].lower() != "no"]
    for side in 0, 1:
        known = _matching(row, side, languages, None)
        if len(known) == 1 and languages[1 - side] is None and len(left := set(others) - set(known)) == 1:
            return number, (left.pop(), known[0]) if side else (known[0], left.pop())
    wanted = " and ".join(
        repr(language or role) for language, role in zip(languages, ("source", "target"), strict=True)
    )
    raise _unclear(
        row, f"Give the glossary's source and target languages, or head two columns {wanted}. {_NAME_COLUMNS}"
    )


def _orient(header: list[str], rows: list[Row], chosen: tuple[int, int], languages: Languages) -> tuple[int, int]:
    """Where columns such as sourceLang state the file's own direction, it may be the reverse of the one asked for."""
    stated = []
    for role in _LANGUAGE_COLUMNS:
        indexes = [index for index, cell in enumerate(header) if _is(cell, role)][:1]
        cells = {row[index] for _, row in rows for index in indexes if index < len(row)} - {""}
        stated.append({code for cell in cells if (code := _language(cell))})
    for step in 1, -1:
        if all(not code or found <= {base_code(code)} for code, found in zip(languages, stated[::step], strict=True)):
            return chosen if step == 1 else (chosen[1], chosen[0])
    sources, targets = (", ".join(sorted(found)) or "any language" for found in stated)
    raise BadRequest(
        f"The glossary's rows are from {sources} to {targets}. Keep the rows of one pair, and give those languages."
    )


def _are_titles(rows: list[Row], header: int) -> bool:
    """Titles are set off by an empty row, or are a line or two. Anything longer is data."""
    return len(rows) <= 2 or rows[-1][0] < header - 1


def _unclear(header: list[str], remedy: str) -> BadRequest:
    names = ", ".join(repr(cell[:40]) for cell in header[:20])
    return BadRequest(f"It is unclear which columns hold the terms and their translations: {names}. {remedy}")


def _matching(header: list[str], side: int, languages: Languages, columns: tuple[str, str] | None) -> list[int]:
    """The columns that could hold one side: those named outright, or else by language, or else by role."""
    cells = list(enumerate(header))
    if columns:
        name = columns[side].strip()
        exact = [index for index, cell in cells if cell == name]
        return exact or [index for index, cell in cells if cell.casefold() == name.casefold()]
    by_role = [index for index, cell in cells if _is(cell, _SIDES[side])]
    if not (code := languages[side]):
        return by_role
    regional = code.lower().replace("_", "-")
    return (
        [index for index, cell in cells if cell.lower().replace("_", "-") == regional]
        or [index for index, cell in cells if _language(cell) == base_code(code)]
        or [index for index in by_role if not _language(header[index])]
    )


def _is(cell: str, role: re.Pattern[str]) -> bool:
    letters = re.sub(r"[\W_]", "", cell.partition("(")[0].lower())
    return bool(letters and role.fullmatch(letters))


def _language(cell: str) -> str | None:
    """The language in a header such as en-US, Khmer, Deutsch, "English term" or "Source (en)"."""
    cell = cell[:80].casefold()
    if _CODE.fullmatch(cell) and cell != "id" and language_name(base_code(cell)) != base_code(cell):
        return base_code(cell)
    outside, _, inside = cell.partition("(")
    words = [word for word in re.split(r"[\s_]+", outside) if word and not any(_is(word, side) for side in _SIDES)]
    if words:
        name = " ".join(words)
        return _names().get(name.removeprefix("ភាសា")) or (_language(name) if name != cell else None)
    return _language(inside.strip(") ")) if inside else None


@cache
def _names() -> dict[str, str]:
    """Language codes by their names in a few languages that glossaries are headed in."""
    names = {"cambodian": "km"}
    for locale in "km", "ro", "fr", "de", "es", "en":
        names |= {name.casefold(): code for code, name in Locale(locale).languages.items() if "_" not in code}
    return names


def _collect(rows: list[Row], left: int, right: int, header: list[str]) -> Terms:
    entries: dict[str, str] = {}
    warnings = []
    seen: dict[str, tuple[int, str]] = {}
    for number, row in rows:
        term, translation = (row[index] if index < len(row) else "" for index in (left, right))
        cause = fault(term, translation)
        if header and any(row[len(header) :]):
            cause = "it has more cells than the header. Put quotation marks around a cell that holds the delimiter"
        if cause:
            warnings.append(f"Row {number} was skipped: {cause}.")
        elif row != header:
            first, kept = seen.setdefault(spelling(term), (number, translation))
            if first == number:
                entries[term] = translation
            elif spelling(kept) != spelling(translation):
                warnings.append(
                    f"Row {number} translates {term!r} as {translation[:200]!r}, "
                    f"but row {first} has {kept[:200]!r}. Row {first} was kept."
                )
    if not entries:
        raise BadRequest(" ".join(["The glossary has no row with a term and its translation.", *warnings[:3]]))
    if len(warnings) > MAX_WARNINGS:
        warnings[MAX_WARNINGS:] = [f"{len(warnings) - MAX_WARNINGS} more rows were skipped."]
    return Terms(entries, warnings)
