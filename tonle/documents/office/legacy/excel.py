"""Legacy Khmer fonts in a workbook's cells, notes, headers and drawings."""

import re
from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy

from lxml import etree

from tonle.documents.io.archive import Archive
from tonle.documents.io.elements import Element, child, qualified
from tonle.documents.office.excel.cells import Sheet, cells_of
from tonle.documents.office.excel.formulas import CellPosition, area_of
from tonle.documents.office.excel.long_parts import LongPart
from tonle.documents.office.excel.strings import escape, set_font, set_text, unescape
from tonle.documents.office.legacy.drawing import reading_drawing
from tonle.documents.office.legacy.drawing_styles import DrawingStyles, Theme
from tonle.documents.office.legacy.excel_headers import read_page_header
from tonle.documents.office.legacy.reading import KHMER_FONT, FontText, hiding, read_runs, unicode_size
from tonle.documents.office.relationships import Relationships
from tonle.text.khmer.legacy_fonts import legacy_family

# Where a part of strings or a sheet names a font: in a run's properties, or in a header's code.
_FONT_NAMES = (re.compile(rb"""rFont val=["']([^"'<]{1,64})"""), re.compile(rb"""&amp;(?:"|&quot;)([^",&<]{1,64})"""))
_FIRST_CUSTOM_FORMAT = 164  # Excel numbers those that a workbook defines from here
_OVERLAP_BYTES = 100  # more than a match of those, which may be cut between two blocks


class ExcelLegacyText:
    """Reads the legacy text of one workbook. Its parts in the archive are substituted with converted ones."""

    def __init__(self, archive: Archive, main: str) -> None:
        self._archive = archive
        self._document = archive.document
        self._relationships = Relationships(archive)
        self._strings_part = self._relationships.target(main, "sharedStrings")
        self._styles_part = self._relationships.target(main, "styles")
        self._theme = Theme(archive, self._relationships.target(main, "theme"))

    def read_cells(self, sheets: list[Sheet]) -> None:
        """Convert the cells in Limon, and take those in other legacy fonts out of each sheet's `texts`.

        A cell that is `kept` stays as it was typed, in its font, so that what reads it finds the same text.
        """
        formats = _CellFormats(self._archive.parse(self._styles_part) if self._styles_part else None)
        is_in_shared_parts = formats.names_legacy_font or self._names_legacy_font(self._strings_part)
        affected = [sheet for sheet in sheets if is_in_shared_parts or self._names_legacy_font(sheet.part)]
        if not affected:
            return
        # As bytes, which take far less memory than elements do.
        strings: Iterable[Element] = LongPart(self._archive, self._strings_part, "si") if self._strings_part else []
        shared = [etree.tostring(string, with_tail=False) for string in strings]
        for sheet in affected:
            self._read_sheet(sheet, shared, formats)
        if self._styles_part and formats.root is not None and formats.changed:
            self._archive.substitute(self._styles_part, etree.tostring(formats.root, encoding="UTF-8"))

    def around(self, translate_part: Callable[[Element], None]) -> Callable[[Element], None]:
        """Wrap the translation of a part that holds notes or a drawing, so that its legacy text is read first."""

        def read_and_translate(root: Element) -> None:
            notes = root.iterfind("{*}commentList/{*}comment/{*}text")
            unreadable = [note for note in notes if "unreadable" in self._read_string(note, "")]
            with hiding(unreadable), reading_drawing(self._document, root, DrawingStyles(self._theme)):
                translate_part(root)

        return read_and_translate

    def _names_legacy_font(self, part: str | None) -> bool:
        names = set()
        end_of_last = b""
        for block in self._archive.blocks(part) if part else []:
            for pattern in _FONT_NAMES:
                names.update(pattern.findall(end_of_last + block))
            end_of_last = block[-_OVERLAP_BYTES:]
        return any(legacy_family(name.decode(errors="replace")) for name in names)

    def _read_sheet(self, sheet: Sheet, shared: list[bytes], formats: "_CellFormats") -> None:
        rows = LongPart(self._archive, sheet.part, "row", writing=True)
        converted: dict[CellPosition, str] = {}
        for position, cell in cells_of(rows):
            if formats.is_plain_number_in_limon(cell):
                formats.restyle(cell, shrink=True)
            if position not in sheet.texts or position in sheet.kept:
                continue
            index = sheet.texts[position]
            font = formats.font_of(cell)
            if index is not None and not legacy_family(font) and b"rFont" not in shared[index]:
                continue
            string = _own_string(cell) if index is None else etree.fromstring(shared[index])
            kinds = self._read_string(string, font)
            if kinds <= {"ordinary"}:
                continue
            # The cell gets a string of its own, since cells in other fonts may share the old one.
            _set_own_string(cell, string)
            if "converted" in kinds or "mislabelled" in kinds:
                converted[position] = "".join(text.text or "" for _, text in _runs_of(string))
                sheet.note(position, converted[position])
            if "unreadable" in kinds:
                del sheet.texts[position]
            else:
                sheet.texts[position] = None
                if legacy_family(font):
                    formats.restyle(cell, shrink="converted" in kinds)
        for header in rows.root.iterfind("{*}headerFooter/{*}*"):
            read_page_header(self._document, header)
        self._archive.substitute(sheet.part, rows.content())
        for link in self._relationships.links(sheet.part):
            if link.kind == "table":
                self._rename_columns(link.target, converted)

    def _read_string(self, string: Element, cell_font: str) -> set[str]:
        """Convert a string's Limon text, and give the kinds of reading that its runs had.

        A string that is partly unreadable is left whole.
        """
        runs = list(_runs_of(string))
        texts = [
            FontText(_value_of(properties, "rFont") or cell_font, unescape(text.text)) for properties, text in runs
        ]
        readings = read_runs(self._document, texts)
        if any(reading.kind == "unreadable" for reading in readings):
            return {"unreadable"}
        for (properties, text), reading in zip(runs, readings, strict=True):
            if reading.kind == "converted":
                set_text(text, escape(reading.text))
            if reading.kind != "ordinary" and properties is not None:
                _restyle(properties, "rFont", shrink=reading.kind == "converted")
        return {reading.kind for reading in readings}

    def _rename_columns(self, part: str, converted: dict[CellPosition, str]) -> None:
        """Make a table repeat what its converted headers and totals labels now say, as Excel requires."""
        table = self._archive.parse(part)
        area = area_of(table.get("ref", ""))
        rows = {"name": area.top} if table.get("headerRowCount") != "0" else {}
        if table.get("totalsRowCount", "0") != "0":
            rows["totalsRowLabel"] = area.bottom
        for number, column in enumerate(table.iterfind("{*}tableColumns/{*}tableColumn"), area.left):
            for attribute, row in rows.items():
                if column.get(attribute) and (row, number) in converted:
                    column.set(attribute, converted[row, number].replace("\n", "_x000a_"))
        self._archive.substitute(part, etree.tostring(table, encoding="UTF-8"))


class _CellFormats:
    """A workbook's cell formats. A converted cell gets a copy of its own, since other cells may keep the old one."""

    def __init__(self, root: Element | None) -> None:
        self.root = root
        self._fonts = [] if root is None else root.findall("{*}fonts/{*}font")
        self._formats = [] if root is None else root.findall("{*}cellXfs/{*}xf")
        self._font_names = [_value_of(font, "name") for font in self._fonts]
        self.names_legacy_font = any(map(legacy_family, self._font_names))
        self._copies: dict[tuple[int, bool], int] = {}

    @property
    def changed(self) -> bool:
        return bool(self._copies)

    def font_of(self, cell: Element) -> str:
        if not self.names_legacy_font:
            return ""
        cell_format = self._formats[int(cell.get("s", "0"))]
        return self._font_names[int(cell_format.get("fontId", "0"))]

    def is_plain_number_in_limon(self, cell: Element) -> bool:
        """Whether a cell shows a number in Limon. A custom format is not plain, as it may add Limon text."""
        if cell.get("t", "n") != "n" or len(cell) == 0 or legacy_family(self.font_of(cell)) != "limon":
            return False
        return int(self._formats[int(cell.get("s", "0"))].get("numFmtId", "0")) < _FIRST_CUSTOM_FORMAT

    def restyle(self, cell: Element, shrink: bool) -> None:
        index = int(cell.get("s", "0"))
        if (index, shrink) not in self._copies:
            cell_format = deepcopy(self._formats[index])
            font = deepcopy(self._fonts[int(cell_format.get("fontId", "0"))])
            _restyle(font, "name", shrink)
            cell_format.set("fontId", str(_append(self._fonts, font)))
            cell_format.set("applyFont", "1")
            self._copies[index, shrink] = _append(self._formats, cell_format)
        cell.set("s", str(self._copies[index, shrink]))


def _append(elements: list[Element], element: Element) -> int:
    """Add an element to a counted list, and give its index."""
    elements[-1].addnext(element)
    elements.append(element)
    next(element.iterancestors()).set("count", str(len(elements)))
    return len(elements) - 1


def _runs_of(string: Element) -> Iterator[tuple[Element | None, Element]]:
    """The text elements of a string, each with its run's properties if it has any."""
    for run in (string, *string.iterchildren("{*}r")):
        text = child(run, "t")
        if text is not None:
            yield child(run, "rPr"), text


def _own_string(cell: Element) -> Element:
    """A copy of the text that a cell holds itself, as a string."""
    string = child(cell, "is")
    if string is not None:
        return deepcopy(string)
    string = cell.makeelement(qualified(cell, "is"))
    set_text(etree.SubElement(string, qualified(cell, "t")), cell.findtext("{*}v", ""))
    return string


def _set_own_string(cell: Element, string: Element) -> None:
    string.tag = qualified(cell, "is")
    cell[:] = [string]
    cell.set("t", "inlineStr")


def _restyle(properties: Element, element_name: str, shrink: bool) -> None:
    """Give a font, or a run's properties, a font that has both Khmer and Latin letters."""
    set_font(properties, element_name, KHMER_FONT)
    for character_set in properties.findall("{*}charset"):
        properties.remove(character_set)
    for size in properties.findall("{*}sz"):
        points = unicode_size(size.get("val", ""))
        if shrink and points:
            size.set("val", f"{points:g}")


def _value_of(properties: Element | None, name: str) -> str:
    element = child(properties, name)
    return "" if element is None else element.get("val", "")
