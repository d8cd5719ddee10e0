"""Reads a sheet's rows as text, and writes text into cells that are empty or not yet there.

New text is held in its cell, so the shared strings and their indexes stay as they are. No cell moves, so every
reference in the workbook stays right.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import deepcopy
from typing import Literal, NamedTuple

from lxml import etree

from tonle.documents.io.archive import Archive
from tonle.documents.io.elements import Element, child, name_of, qualified
from tonle.documents.office.excel.formulas import COLUMNS, address, column_number
from tonle.documents.office.excel.long_parts import LongPart
from tonle.documents.office.excel.strings import escape, set_text, unescape
from tonle.errors import TooLarge

_LONGEST_CELL = 32767  # Excel's limit, in characters. It calls a file damaged if a text is longer
_TEXT_TYPES = ("s", "inlineStr", "str")
_HIDING_ATTRIBUTES = ("hidden", "collapsed", "outlineLevel")


class Cell(NamedTuple):
    text: str  # a number or a date as it is stored, and a formula's last result
    kind: Literal["text", "value", "formula"]


class _SharedTexts(dict[int, str]):
    def __init__(self, strings: Iterable[Element]) -> None:
        self._strings = enumerate(strings)

    def __missing__(self, wanted: int) -> str:
        for index, string in self._strings:
            self[index] = _text_of(string)
            if index == wanted:
                return self[index]
        raise IndexError(wanted)


def shared_texts(archive: Archive, part: str | None) -> Mapping[int, str]:
    """The text of each shared string, read only as far as is asked for. `part` is None if there are none."""
    return _SharedTexts(LongPart(archive, part, "si") if part else [])


def read_rows(archive: Archive, part: str, shared: Mapping[int, str]) -> Iterator[tuple[int, dict[int, Cell]]]:
    """Each row's number, with its cells by column. Both count from 1, and empty cells and rows are left out."""
    for number, row in _numbered(LongPart(archive, part, "row")):
        cells = {}
        for column, element in _cells_by_column(row).items():
            cell = _read_cell(element, shared)
            if cell.text or cell.kind == "formula":
                cells[column] = cell
        if cells:
            yield number, cells


def write_cells(
    archive: Archive,
    part: str,
    texts: Mapping[int, Mapping[int, str | int]],
    new_columns: Mapping[int, int],
    restyle: Callable[[Element], None],
) -> bytes:
    """A sheet's new content, with `texts`, by row and then column, in place of what those cells held.

    Each of the rows must be one that `read_rows` gave. A number in the place of a text is the column of a cell to
    copy, which may hold a date or the like. `new_columns` has, for each column that was not in use, the column whose
    width and styles it takes. `restyle` is called with each cell that is given a text.
    """
    document = archive.document
    if max(new_columns, default=0) > COLUMNS:
        raise TooLarge(f"{document.name} has no room for more columns, as Excel allows {COLUMNS}. Delete some.")
    rows = LongPart(archive, part, "row", writing=True)
    last_column = 0
    for number, row in _numbered(rows):
        if not texts.get(number):
            continue
        cells = _cells_by_column(row)
        for column, text in texts[number].items():
            if isinstance(text, int):
                _copy_value(cells[text], _empty_cell(row, cells, column, model=text))
            elif len(text) > _LONGEST_CELL:
                where = address(number, column)
                document.warn(f"{where} was left empty, as Excel allows only {_LONGEST_CELL} characters in a cell.")
            else:
                cell = _empty_cell(row, cells, column, new_columns.get(column))
                _set_text(cell, text)
                restyle(cell)
            last_column = max(last_column, column)
        _put_in_order(row, number, cells)
    _widen_dimension(rows.root, last_column)
    ranges = child(rows.root, "cols")
    if new_columns and ranges is not None:
        _copy_widths(ranges, new_columns)
    return rows.content()


def _numbered(rows: LongPart) -> Iterator[tuple[int, Element]]:
    number = 0
    for row in rows:
        number = int(row.get("r") or number + 1)
        yield number, row


def _cells_by_column(row: Element) -> dict[int, Element]:
    """A row's cells. One that does not say where it is comes next after the one before."""
    cells = {}
    column = 0
    for cell in row.iterchildren("{*}c"):
        column = _column_of(cell.get("r", "")) or column + 1
        cells[column] = cell
    return cells


def _column_of(cell_address: str) -> int:
    return column_number(cell_address.rstrip("0123456789"))


def _read_cell(cell: Element, shared: Mapping[int, str]) -> Cell:
    text = ""
    has_formula = False
    cell_type = cell.get("t")
    for element in cell:
        name = name_of(element)
        if name == "f":
            has_formula = True
        elif name == "is":
            text = _text_of(element)
        elif name == "v" and element.text:
            text = shared[int(element.text)] if cell_type == "s" else unescape(element.text)
    if has_formula:
        return Cell(text, "formula")
    return Cell(text, "text" if cell_type in _TEXT_TYPES else "value")


def _text_of(string: Element) -> str:
    """A string's text with that of its runs, but without its phonetic readings."""
    pieces = [string.findtext("{*}t") or ""]
    pieces += [run.findtext("{*}t") or "" for run in string.iterchildren("{*}r")]
    return unescape("".join(pieces))


def _empty_cell(row: Element, cells: dict[int, Element], column: int, model: int | None) -> Element:
    """The cell of that column, emptied or added. It has the style of the `model` column's cell, or else its own."""
    if column not in cells:
        cells[column] = etree.SubElement(row, qualified(row, "c"))
        # A cell that is not there showed no style of its own, so it takes its neighbour's.
        model = model or column - 1
    cell = cells[column]
    del cell[:]
    if model in cells:
        cell.set("s", cells[model].get("s", "0"))
    return cell


def _set_text(cell: Element, text: str) -> None:
    cell.set("t", "inlineStr")
    string = etree.SubElement(cell, qualified(cell, "is"))
    set_text(etree.SubElement(string, qualified(cell, "t")), escape(text))


def _copy_value(source: Element, cell: Element) -> None:
    cell.set("t", source.get("t", "n"))
    cell.extend(map(deepcopy, source.iterchildren("{*}v", "{*}is")))


def _put_in_order(row: Element, number: int, cells: dict[int, Element]) -> None:
    """Give each cell its address, and sort them, as Excel requires."""
    others = [element for element in row if name_of(element) != "c"]
    columns = sorted(cells)
    for column in columns:
        cells[column].set("r", address(number, column))
    row[:] = [*(cells[column] for column in columns), *others]
    row.attrib.pop("spans", "")  # an optional hint of which columns the row uses, which may no longer be true


def _widen_dimension(sheet: Element, last_column: int) -> None:
    """Make the sheet's stated area reach a column. Some readers, such as openpyxl, look no further."""
    dimension = child(sheet, "dimension")
    if dimension is None:
        return
    corners = dimension.get("ref", "A1").replace("$", "").split(":")
    first, last = corners[0], corners[-1]
    last_row = last.lstrip("ABCDEFGHIJKLMNOPQRSTUVWXYZ")
    if last_row and _column_of(last) < last_column:
        dimension.set("ref", f"{first}:{address(int(last_row), last_column)}")


def _copy_widths(ranges: Element, new_columns: Mapping[int, int]) -> None:
    """Give each new column its model's width, and show it. Each child of `ranges` describes a range of columns."""
    described: dict[int, Element] = {}
    last = 0
    for columns in sorted(ranges.iterchildren("{*}col"), key=lambda columns: int(columns.get("min", "0"))):
        first = max(int(columns.get("min", "0")), last + 1)
        last = max(last, min(int(columns.get("max", "0")), COLUMNS))
        described.update(dict.fromkeys(range(first, last + 1), columns))
    for column, model in new_columns.items():
        source = described.get(model, described.get(column))
        if source is not None:
            described[column] = _shown(source)

    # Ranges may not overlap, so one that a new column is in the middle of becomes two.
    del ranges[:]
    for column in sorted(described):
        if described[column] is not described.get(column - 1):
            current = deepcopy(described[column])
            current.set("min", str(column))
            ranges.append(current)
        current.set("max", str(column))


def _shown(columns: Element) -> Element:
    """A copy of a range of columns that is not hidden."""
    copy = deepcopy(columns)
    for attribute in _HIDING_ATTRIBUTES:
        copy.attrib.pop(attribute, "")
    if not float(copy.get("width", "0")):  # which is another way to hide it
        copy.attrib.pop("width", "")
        copy.attrib.pop("customWidth", "")
    return copy
