"""A form as delimited text: either the survey sheet alone, or pyxform's layout, which holds all the sheets.

survey
,type,name,label
,integer,age,How old are you?
choices
,list_name,name,label
"""

import io
import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from typing import BinaryIO, NamedTuple

from tonle.documents.document import Document
from tonle.documents.forms.form import add_language
from tonle.documents.forms.sheets import SAMPLED_ROWS, SHEET_NAMES, Changes, Row, Sheet
from tonle.documents.io.delimited import SAMPLE_LENGTH, split, unquote
from tonle.documents.io.text_files import open_text, write_text
from tonle.documents.markup.errors import as_unreadable
from tonle.errors import BadRequest, TooLarge
from tonle.text.units.unit import Translate

_DELIMITERS = ",;\t"
_TYPE_HEADER = re.compile(r"\b(?:type|command)\b", re.IGNORECASE)
# A sheet's name alone on the first line. The survey may then come after any number of choices.
_OTHER_SHEET_FIRST = re.compile(r'"?(?:choices|external_choices|settings|entities)"?[,;\t"]*+[\r\n]', re.IGNORECASE)
_FORMULA_STARTS = ("=", "+", "-", "@")
_WORD_JOINER = "\u2060"  # keeps a spreadsheet from running a cell, and unlike an apostrophe does not show in the form

Record = tuple[list[str], str]  # its cells as written, and its line end


class _Layout(NamedTuple):
    delimiter: str
    names_sheets: bool  # in its first column


def recognizes(document: Document) -> bool:
    return _layout_of(document) is not None


def rewrite(document: Document, out: BinaryIO, translate: Translate) -> None:
    layout = _layout_of(document)
    assert layout  # `recognizes` came first
    limit = document.limits.max_loaded_bytes
    if document.path.stat().st_size > limit:
        raise TooLarge(f"{document.name} is larger than the limit of {limit} bytes for forms. Split it.")
    with open_text(document) as file, as_unreadable(document.name):
        records = list(split(file, layout.delimiter))
    was_rectangular = len({len(cells) for cells, _ in records}) == 1

    sheets = _sheets(records, layout)
    changes_by_sheet = {name: Changes() for name in sheets}
    add_language(document, sheets, changes_by_sheet, translate)
    for changes in changes_by_sheet.values():
        for number, contents in changes.cells.items():
            cells, _ = records[number - 1]
            _pad(cells, max([*contents, *changes.new_columns]))
            for column, content in contents.items():
                cells[column - 1] = cells[content - 1] if isinstance(content, int) else _cell(content, layout)

    width = max(len(cells) for cells, _ in records)
    # pyxform would take a byte order mark for a part of the first sheet's name.
    with write_text(document, out, bom=False if layout.names_sheets else None) as file:
        for cells, ending in records:
            if was_rectangular:
                _pad(cells, width)
            file.write(layout.delimiter.join(cells) + ending)


def _layout_of(document: Document) -> _Layout | None:
    """How the file is laid out, judged from its start where that will do. None if it is no form."""
    with open_text(document) as file:
        sample = file.read(SAMPLE_LENGTH)
        if _OTHER_SHEET_FIRST.match(sample) and document.path.stat().st_size <= document.limits.max_loaded_bytes:
            sample += file.read()
    if not _TYPE_HEADER.search(sample):
        return None
    for delimiter in _DELIMITERS:
        records: list[Record] = []
        with suppress(BadRequest):  # the sample may end inside quotation marks
            records.extend(split(io.StringIO(sample, newline=""), delimiter))
        for layout in (_Layout(delimiter, names_sheets=True), _Layout(delimiter, names_sheets=False)):
            rows = _rows_by_sheet(records, layout).get("survey", [])
            if Sheet("survey", islice(_read(rows, layout), SAMPLED_ROWS)).is_survey():
                return layout
    return None


def _sheets(records: list[Record], layout: _Layout) -> dict[str, Sheet]:
    rows = _rows_by_sheet(records, layout)
    return {name: Sheet(name, _read(rows[name], layout)) for name in SHEET_NAMES if name in rows}


def _rows_by_sheet(records: list[Record], layout: _Layout) -> dict[str, list[tuple[int, list[str]]]]:
    """The cells of each sheet's rows, after each row's number in the file."""
    rows: dict[str, list[tuple[int, list[str]]]] = {}
    name = "" if layout.names_sheets else "survey"
    for number, (cells, _) in enumerate(records, 1):
        first = unquote(cells[0]).strip().lower()
        if number == 1 and first.startswith("sep="):  # Excel's line that names the delimiter
            continue
        if layout.names_sheets and first:
            name = first
        rows.setdefault(name, []).append((number, cells))
    return rows


def _read(rows: list[tuple[int, list[str]]], layout: _Layout) -> Iterable[tuple[int, Row]]:
    first_column = 2 if layout.names_sheets else 1
    for number, cells in rows:
        values = (unquote(cell).strip() for cell in cells[first_column - 1 :])
        yield number, {column: value for column, value in enumerate(values, first_column) if value}


def _pad(cells: list[str], width: int) -> None:
    cells += [""] * (width - len(cells))


def _cell(text: str, layout: _Layout) -> str:
    if text.startswith(_FORMULA_STARTS) and not text.startswith("- "):  # which starts an item of a list
        text = _WORD_JOINER + text
    if any(sign in text for sign in (layout.delimiter, '"', "\r", "\n")):
        return '"' + text.replace('"', '""') + '"'
    return text
