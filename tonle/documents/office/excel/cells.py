"""Translates the cells of a workbook, apart from those that are kept.

Most text is stored once, in a list of shared strings, and a cell holds its string's index.
"""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass, field

from tonle.documents.io.elements import Element, child
from tonle.documents.office.excel.cell_fonts import CellFonts
from tonle.documents.office.excel.formulas import CellPosition, address, area_of, column_number
from tonle.documents.office.excel.long_parts import LongPart
from tonle.documents.office.excel.strings import set_text, translate_stored, translate_string, unescape
from tonle.documents.office.runs import ensure_child
from tonle.text.scripts import has_words
from tonle.text.units.unit import Translate

# What stands in a sheet's `rows` for a cell that holds no text.
NUMBER = "0"
FORMULA = "="
Rows = dict[int, dict[int, str]]  # the values that are not blank, by row and then column
NOT_CHOSEN = "their column was not chosen"  # a reason for keeping cells, which is reported by column


@dataclass
class Sheet:
    """What is known about a sheet's text cells."""

    name: str
    part: str
    # Each text cell, with the index of its shared string. None if it holds the text itself.
    texts: dict[CellPosition, int | None] = field(default_factory=dict)
    # The cells that keep their wording, with the reason.
    kept: dict[CellPosition, str] = field(default_factory=dict)
    # The cells that must match a table's header or totals label, with its translation. None if it did not change.
    table_labels: dict[CellPosition, str | None] = field(default_factory=dict)
    # What each cell that is not blank holds, by row and then column.
    rows: dict[int, dict[int, str]] = field(default_factory=dict)
    table_corners: set[CellPosition] = field(default_factory=set)  # where the headers of Excel's own tables start
    last_column: int = 0  # that is in use. New columns go after it
    added_columns: dict[int, int] = field(default_factory=dict)  # for a column, the new one with its translations
    new_texts: dict[int, dict[int, str]] = field(default_factory=dict)  # to write into cells, by row and then column

    def where(self, position: CellPosition) -> str:
        """What a warning calls a cell, such as Sales!B3."""
        return f"{self.name}!{address(*position)}"

    def note_value(self, position: CellPosition, cell: Element, shared: Mapping[int, str]) -> None:
        """Add a cell that has no formula to `rows`, and to `texts` if it holds text."""
        kind = cell.get("t")
        if kind == "s" and (stored := cell.findtext("{*}v")):
            index = self.texts[position] = int(stored)
            self.note(position, shared[index])
        elif kind in ("inlineStr", "str"):
            text = _own_text(cell)
            self.note(position, text)
            if has_words(text):
                self.texts[position] = None
        elif len(cell):
            self.note(position, NUMBER)

    def note(self, position: CellPosition, value: str) -> None:
        """Add a value to `rows`, unless it is blank."""
        if value and not value.isspace():
            row, column = position
            self.rows.setdefault(row, {})[column] = value


def cells_of(rows: LongPart) -> Iterator[tuple[CellPosition, Element]]:
    """Each cell with its position. A row or cell that does not say where it is comes next after the one before."""
    row_number = 0
    for row in rows:
        row_number = int(row.get("r") or row_number + 1)
        column = 0
        for cell in row.iterchildren("{*}c"):
            letters = cell.get("r", "").rstrip("0123456789")
            column = column_number(letters) or column + 1
            yield (row_number, column), cell


def translate_table(sheet: Sheet, table: Element, translate: Translate) -> None:
    """Translate a table's headers and totals labels, and note them for its cells.

    A table repeats what those cells say, and Excel calls the file damaged if they differ.
    """
    area = area_of(table.get("ref", ""))
    label_rows = {}  # by the attribute of a column that holds the label
    if table.get("headerRowCount") != "0":
        label_rows["name"] = area.top
    if table.get("totalsRowCount", "0") != "0":
        label_rows["totalsRowLabel"] = area.bottom

    columns = table.findall("{*}tableColumns/{*}tableColumn")
    taken = {column.get("name", "").lower() for column in columns}
    for index, column in enumerate(columns):
        for attribute, row in label_rows.items():
            position = (row, area.left + index)
            source = column.get(attribute)
            if not source or position in sheet.kept or position not in sheet.texts:
                continue
            label = translate_stored(source, translate, sheet.where(position))
            if label:
                label = label.replace("\n", "_x000a_")
                if attribute == "name":
                    label = _distinct_header(label, source, taken, index + 1)
                taken.add(label.lower())
                column.set(attribute, label)
            sheet.table_labels[position] = label


def _distinct_header(header: str, source: str, taken: set[str], number: int) -> str:
    """The header, with its column's number added if another column has it. Excel allows no two alike."""
    while header.lower() in taken and header.lower() != source.lower():
        header += f" {number}"
    return header


class CellTranslator:
    """Translates the shared strings, and then edits the cells that need it. `font` is for a complex script only."""

    def __init__(self, font: str | None, fonts: CellFonts, translate: Translate) -> None:
        self._font = font
        self._fonts = fonts
        self._translate = translate
        self.wordless_strings: set[int] = set()  # of kept cells, which the user need not hear about
        self._changed_strings: set[int] = set()
        # For a translated string that some cells keep, the index of a copy in its original wording.
        self._originals: dict[int, int] = {}

    def translate_shared(self, strings: LongPart, sheets: list[Sheet]) -> bool:
        """Translate the shared strings that cells use. True if any changed."""
        to_translate, to_keep = _uses_of_strings(sheets)
        originals: dict[int, Element] = {}
        count = 0
        for index, string in enumerate(strings):
            count += 1
            original = None
            if index in to_keep:
                original = deepcopy(string)
                if not _holds_words(original):
                    self.wordless_strings.add(index)
            if index in to_translate and translate_string(string, self._font, self._translate, to_translate[index]):
                self._changed_strings.add(index)
                if original is not None:
                    originals[index] = original

        # The originals go after the last string, so that no other index moves.
        self._originals = {index: new_index for new_index, index in enumerate(originals, count)}
        for original in reversed(originals.values()):
            string.addnext(original)
        strings.root.set("uniqueCount", str(count + len(originals)))
        return bool(self._changed_strings)

    def needs_editing(self, sheet: Sheet) -> bool:
        """Whether translating the shared strings has left anything to do in this sheet's cells."""
        indexes = set(sheet.texts.values())
        has_own_text = None in indexes
        has_new_labels = any(sheet.table_labels.values())
        needs_font = bool(self._font and indexes & self._changed_strings)
        needs_originals = any(sheet.texts[cell] in self._originals for cell in (*sheet.kept, *sheet.table_labels))
        return has_own_text or has_new_labels or needs_font or needs_originals

    def edit(self, sheet: Sheet, position: CellPosition, cell: Element) -> bool:
        """Give a text cell its translation and font, or its original wording if it is kept. True if it changed."""
        index = sheet.texts[position]
        if label := sheet.table_labels.get(position):
            _set_inline_text(cell, label)
            changed = True
        elif position in sheet.kept or position in sheet.table_labels:
            return self._point_at_original(cell, index)
        elif index is None:
            changed = self._translate_own_text(cell, sheet.where(position))
        else:  # its shared string holds the translation, so only the font is left
            changed = bool(self._font) and index in self._changed_strings
        if changed:
            self._fonts.restyle(cell)
        return changed

    def _point_at_original(self, cell: Element, index: int | None) -> bool:
        if index is None or index not in self._originals:
            return False
        ensure_child(cell, "v").text = str(self._originals[index])
        return True

    def _translate_own_text(self, cell: Element, where: str) -> bool:
        inline_string = child(cell, "is")
        if inline_string is not None:
            return translate_string(inline_string, self._font, self._translate, where)
        text = translate_stored(cell.findtext("{*}v"), self._translate, where)
        if not text:
            return False
        set_text(ensure_child(cell, "v"), text)
        return True


def _uses_of_strings(sheets: list[Sheet]) -> tuple[dict[int | None, str], set[int | None]]:
    """The shared strings to translate, each with its first cell, and those to keep. A string may be in both."""
    to_translate: dict[int | None, str] = {}
    to_keep: set[int | None] = set()
    for sheet in sheets:
        for position, index in sheet.texts.items():
            if position in sheet.kept or position in sheet.table_labels:
                to_keep.add(index)
            elif index not in to_translate:
                to_translate[index] = sheet.where(position)
    return to_translate, to_keep


def _own_text(cell: Element) -> str:
    """The text that a cell holds itself, without any phonetic reading."""
    string = child(cell, "is")
    if string is None:
        return unescape(cell.findtext("{*}v"))
    holders = [string, *string.iterchildren("{*}r")]
    return unescape("".join(holder.findtext("{*}t") or "" for holder in holders))


def _holds_words(element: Element) -> bool:
    return has_words("".join(map(str, element.itertext())))


def _set_inline_text(cell: Element, text: str) -> None:
    del cell[:]
    cell.set("t", "inlineStr")
    string = ensure_child(cell, "is")
    set_text(ensure_child(string, "t"), text)
