"""Legacy Khmer fonts in a workbook's cells, notes, headers and drawings."""

import re
from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from functools import cached_property

from lxml import etree

from tonle.documents.io.archive import Archive
from tonle.documents.io.elements import Element, child, qualified
from tonle.documents.office.excel.cell_fonts import CellFonts, font_name, replace_font
from tonle.documents.office.excel.cells import Sheet, cells_of
from tonle.documents.office.excel.formulas import CellPosition, area_of
from tonle.documents.office.excel.long_parts import LongPart
from tonle.documents.office.excel.strings import escape, set_text, unescape
from tonle.documents.office.legacy.drawing import reading_drawing
from tonle.documents.office.legacy.drawing_styles import DrawingStyles, Theme
from tonle.documents.office.legacy.excel_headers import read_page_header
from tonle.documents.office.legacy.reading import KHMER_FONT, FontText, hiding, read_runs
from tonle.documents.office.relationships import Relationships
from tonle.text.khmer.legacy_fonts import legacy_family

# Where a part of strings or a sheet names a font: in a run's properties, or in a header's code.
_FONT_NAMES = (re.compile(rb"""rFont val=["']([^"'<]{1,64})"""), re.compile(rb"""&amp;(?:"|&quot;)([^",&<]{1,64})"""))
_OVERLAP_BYTES = 100  # more than a match of those, which may be cut between two blocks


class ExcelLegacyText:
    """Reads the legacy text of one workbook. Its parts in the archive are substituted with converted ones."""

    def __init__(self, archive: Archive, main: str, fonts: CellFonts) -> None:
        self._archive = archive
        self._fonts = fonts
        self._document = archive.document
        self._relationships = Relationships(archive)
        self._strings_part = self._relationships.target(main, "sharedStrings")
        self._theme = Theme(archive, self._relationships.target(main, "theme"))

    def read_cells(self, sheets: list[Sheet]) -> None:
        """Convert the cells in Limon, and take those in other legacy fonts out of each sheet's `texts`.

        A cell that is `kept` stays as it was typed, in its font, so that what reads it finds the same text.
        The sheet's `rows` get its Khmer all the same, as it may be translated into another cell.
        """
        for sheet in sheets:
            if self._is_affected(sheet.part):
                self._read_sheet(sheet)

    def find_cells(self, part: str) -> Iterator[tuple[CellPosition, list[FontText]]]:
        """The runs of each text cell that has a legacy font, in a sheet that is not converted as a whole."""
        if not self._is_affected(part):
            return
        for position, cell in cells_of(LongPart(self._archive, part, "row")):
            if child(cell, "f") is None and (string := self._string_of(cell)) is not None:
                runs = _font_texts(string, self._fonts.legacy_font_of(cell))
                if any(legacy_family(run.font) for run in runs):
                    yield position, runs

    def around(self, translate_part: Callable[[Element], None]) -> Callable[[Element], None]:
        """Wrap the translation of a part that holds notes or a drawing, so that its legacy text is read first."""

        def read_and_translate(root: Element) -> None:
            notes = root.iterfind("{*}commentList/{*}comment/{*}text")
            unreadable = [note for note in notes if "unreadable" in self._read_string(note, "")]
            with hiding(unreadable), reading_drawing(self._document, root, DrawingStyles(self._theme)):
                translate_part(root)

        return read_and_translate

    def _is_affected(self, part: str) -> bool:
        return self._is_in_shared_parts or self._names_legacy_font(part)

    @cached_property
    def _is_in_shared_parts(self) -> bool:
        return self._fonts.names_legacy_font or self._names_legacy_font(self._strings_part)

    @cached_property
    def _shared(self) -> list[bytes]:
        """The shared strings as bytes, which take far less memory than elements do."""
        strings: Iterable[Element] = LongPart(self._archive, self._strings_part, "si") if self._strings_part else []
        return [etree.tostring(string, with_tail=False) for string in strings]

    def _string_of(self, cell: Element) -> Element | None:
        """A copy of a cell's text. None if it has none, or if that plainly has no legacy font."""
        if cell.get("t") in ("inlineStr", "str"):
            return _own_string(cell)
        if cell.get("t") != "s" or not (index := cell.findtext("{*}v")):
            return None
        stored = self._shared[int(index)]
        return etree.fromstring(stored) if self._fonts.legacy_font_of(cell) or b"rFont" in stored else None

    def _names_legacy_font(self, part: str | None) -> bool:
        names = set()
        end_of_last = b""
        for block in self._archive.blocks(part) if part else []:
            for pattern in _FONT_NAMES:
                names.update(pattern.findall(end_of_last + block))
            end_of_last = block[-_OVERLAP_BYTES:]
        return any(legacy_family(name.decode(errors="replace")) for name in names)

    def _read_sheet(self, sheet: Sheet) -> None:
        rows = LongPart(self._archive, sheet.part, "row", writing=True)
        converted: dict[CellPosition, str] = {}
        for position, cell in cells_of(rows):
            if self._fonts.is_plain_number_in_limon(cell):
                self._fonts.leave_legacy_font(cell, shrink=True)
            elif position in sheet.texts and (text := self._read_cell(sheet, position, cell)):
                converted[position] = text
        for header in rows.root.iterfind("{*}headerFooter/{*}*"):
            read_page_header(self._document, header)
        self._archive.substitute(sheet.part, rows.content())
        for link in self._relationships.links(sheet.part):
            if link.kind == "table":
                self._rename_columns(link.target, converted)

    def _read_cell(self, sheet: Sheet, position: CellPosition, cell: Element) -> str | None:
        """Read a text cell, and give its stored text if that was rewritten."""
        string = self._string_of(cell)
        font = self._fonts.legacy_font_of(cell)
        if string is None:
            return None
        kinds = self._read_string(string, font)
        if kinds <= {"ordinary"}:
            return None
        if "unreadable" in kinds:
            _set_own_string(cell, string)
            del sheet.texts[position]
            sheet.kept.pop(position, None)
            return None
        stored = "".join(text.text or "" for _, text in _runs_of(string))
        sheet.note(position, unescape(stored))
        if position in sheet.kept:
            return None
        _set_own_string(cell, string)
        sheet.texts[position] = None
        if font:
            self._fonts.leave_legacy_font(cell, shrink="converted" in kinds)
        return stored

    def _read_string(self, string: Element, cell_font: str) -> set[str]:
        """Convert a string's Limon text, and give the kinds of reading that its runs had.

        A string that is partly unreadable is left whole.
        """
        readings = read_runs(self._document, _font_texts(string, cell_font))
        if any(reading.kind == "unreadable" for reading in readings):
            return {"unreadable"}
        for (properties, text), reading in zip(_runs_of(string), readings, strict=True):
            if reading.kind == "converted":
                set_text(text, escape(reading.text))
            if reading.kind != "ordinary" and properties is not None:
                replace_font(properties, "rFont", KHMER_FONT, shrink=reading.kind == "converted")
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


def _font_texts(string: Element, cell_font: str) -> list[FontText]:
    """Each run's text with its own font, or else with its cell's."""
    return [
        FontText(font_name(properties, "rFont") or cell_font, unescape(text.text))
        for properties, text in _runs_of(string)
    ]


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
    """Make a cell hold its text itself, since cells in other fonts may share the old string."""
    string.tag = qualified(cell, "is")
    cell[:] = [string]
    cell.set("t", "inlineStr")
