"""Translates the cells of a workbook, apart from those that are kept."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, field

from tonle.documents.io.archive import Element
from tonle.documents.office.excel.formulas import address, area_of, column_number
from tonle.documents.office.excel.long_parts import LongPart
from tonle.documents.office.excel.strings import set_font, set_text, translate_string, translated
from tonle.documents.office.fonts import ensure
from tonle.documents.office.runs import child
from tonle.text.scripts import has_words
from tonle.text.units.unit import Translate

Place = tuple[int, int]


@dataclass
class Sheet:
    name: str
    part: str
    texts: dict[Place, int | None] = field(default_factory=dict)  # each text cell's shared string, if it has one
    kept: dict[Place, str] = field(default_factory=dict)  # with why
    headers: dict[Place, str | None] = field(default_factory=dict)  # what a table dictates. None is no change

    def where(self, place: Place) -> str:
        return f"{self.name}!{address(*place)}"


def cells_of(rows: LongPart) -> Iterator[tuple[Place, Element]]:
    """A row or cell that does not say where it is comes next."""
    number = 0
    for row in rows:
        number, column = int(row.get("r") or number + 1), 0
        for cell in row.iterchildren("{*}c"):
            column = column_number(cell.get("r", "").rstrip("0123456789")) or column + 1
            yield (number, column), cell


def note_text(sheet: Sheet, place: Place, cell: Element) -> None:
    kind = cell.get("t")
    if kind == "s" and (number := cell.findtext("{*}v")):
        sheet.texts[place] = int(number)
    elif kind in ("inlineStr", "str") and has_words("".join(map(str, cell.itertext()))):
        sheet.texts[place] = None


def translate_table(sheet: Sheet, table: Element, translate: Translate) -> None:
    """A table repeats its headers and its totals' labels, and Excel calls the file damaged if they differ."""
    top, left, bottom, _ = area_of(table.get("ref", ""))
    columns = list(enumerate(table.iterfind("{*}tableColumns/{*}tableColumn"), left))
    taken = {column.get("name", "").lower() for _, column in columns}
    for number, column in columns:
        labels = {"name": top} if table.get("headerRowCount") != "0" else {}
        labels |= {"totalsRowLabel": bottom} if table.get("totalsRowCount", "0") != "0" else {}
        for label, row in labels.items():
            if (place := (row, number)) in sheet.kept or place not in sheet.texts or not (old := column.get(label)):
                continue
            if text := translated(old, translate, sheet.where(place)):
                text = text.replace("\n", "_x000a_")
                while label == "name" and text.lower() in taken and text.lower() != old.lower():
                    text += f" {number - left + 1}"
                taken.add(text.lower())
                column.set(label, text)
            sheet.headers[place] = text


class Cells:
    def __init__(self, font: str | None, styles: Element | None, translate: Translate) -> None:
        self._font, self._translate = font, translate
        self._changed: set[int] = set()
        self._originals: dict[int, int] = {}  # where a translated string's first wording is, for cells that keep it
        self._fonts, self._formats = (child(styles, name) for name in ("fonts", "cellXfs"))
        self.restyled: dict[int, int] = {}
        self._new_fonts: dict[int, int] = {}
        self.wordless: set[int] = set()

    def translate_shared(self, strings: LongPart, sheets: list[Sheet]) -> bool:
        wanted: dict[int | None, str] = {}
        held: set[int | None] = set()
        for sheet in sheets:
            for place, index in sheet.texts.items():
                if place in sheet.kept or place in sheet.headers:
                    held.add(index)
                elif index not in wanted:
                    wanted[index] = sheet.where(place)
        copies, count = {}, 0
        for count, string in enumerate(strings, 1):
            original = deepcopy(string) if (index := count - 1) in held else None
            if original is not None and not has_words("".join(map(str, original.itertext()))):
                self.wordless.add(index)
            if index in wanted and translate_string(string, self._font, self._translate, wanted[index]):
                self._changed.add(index)
                if original is not None:
                    copies[index] = original
        self._originals = {index: number for number, index in enumerate(copies, count)}
        for original in reversed(copies.values()):
            string.addnext(original)
        strings.root.set("uniqueCount", str(count + len(copies)))
        return bool(self._changed)

    def need_editing(self, sheet: Sheet) -> bool:
        indexes = set(sheet.texts.values())
        moved = any(sheet.texts[place] in self._originals for place in (*sheet.kept, *sheet.headers))
        return moved or None in indexes or any(sheet.headers.values()) or bool(self._font and indexes & self._changed)

    def edit(self, sheet: Sheet, place: Place, cell: Element) -> bool:
        """True if the cell changed."""
        index = sheet.texts[place]
        if text := sheet.headers.get(place):
            del cell[:]
            cell.set("t", "inlineStr")
            set_text(ensure(ensure(cell, "is"), "t"), text)
        elif place in sheet.kept or place in sheet.headers:
            if index is not None and index in self._originals:
                ensure(cell, "v").text = str(self._originals[index])
            return index in self._originals
        elif index is not None:
            if index not in self._changed or not self._font:
                return False
        elif (string := child(cell, "is")) is not None:
            if not translate_string(string, self._font, self._translate, sheet.where(place)):
                return False
        elif text := translated(cell.findtext("{*}v"), self._translate, sheet.where(place)):
            set_text(ensure(cell, "v"), text)
        else:
            return False
        if self._font and self._fonts is not None and self._formats is not None:
            if (style := int(cell.get("s", "0"))) not in self.restyled:
                self.restyled[style], copy = _append_copy(self._formats, style)
                if (font := int(copy.get("fontId", "0"))) not in self._new_fonts:
                    self._new_fonts[font], face = _append_copy(self._fonts, font)
                    set_font(face, "name", self._font)
                copy.attrib.update({"fontId": str(self._new_fonts[font]), "applyFont": "1"})
            cell.set("s", str(self.restyled[style]))
        return True


def _append_copy(parent: Element, index: int) -> tuple[int, Element]:
    parent.append(copy := deepcopy(parent[index]))
    parent.set("count", str(count := len(parent)))
    return count - 1, copy
