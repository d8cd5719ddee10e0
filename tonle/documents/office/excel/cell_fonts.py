"""The fonts of a workbook's cells: which one a cell has, and giving it one that shows its new text."""

from copy import deepcopy

from lxml import etree

from tonle.documents.io.archive import Archive
from tonle.documents.io.elements import Element, child
from tonle.documents.office.excel.strings import set_font
from tonle.documents.office.fonts import office_language
from tonle.documents.office.legacy.reading import KHMER_FONT, unicode_size
from tonle.text.khmer.legacy_fonts import legacy_family

_FIRST_CUSTOM_FORMAT = 164  # Excel numbers those that a workbook defines from here


class CellFonts:
    """A cell that needs another font gets a copy of its format, since other cells may share the old one.

    `part` is that of the workbook's styles, if it has any.
    """

    def __init__(self, archive: Archive, part: str | None) -> None:
        self._archive = archive
        self._part = part
        self._target_font = office_language(archive.document.target).font  # for a complex script only
        self._root = archive.parse(part) if part else None
        self._fonts = _items(child(self._root, "fonts"))
        self._formats = _items(child(self._root, "cellXfs"))
        self._names = [font_name(font, "name") for font in self._fonts]
        self.names_legacy_font = any(map(legacy_family, self._names))
        # The index of each copy, by its original's index, its font's name and whether it was shrunk.
        self._font_copies: dict[tuple[int, str, bool], int] = {}
        self._format_copies: dict[tuple[int, str, bool], int] = {}

    def legacy_font_of(self, cell: Element) -> str:
        """The name of a cell's font if that is a legacy Khmer one, and otherwise nothing."""
        if not self.names_legacy_font:
            return ""
        name = self._names[int(self._format_of(cell).get("fontId", "0"))]
        return name if legacy_family(name) else ""

    def is_plain_number_in_limon(self, cell: Element) -> bool:
        """Whether a cell shows a number in Limon. A custom format is not plain, as it may add Limon text."""
        if cell.get("t", "n") != "n" or len(cell) == 0 or legacy_family(self.legacy_font_of(cell)) != "limon":
            return False
        return int(self._format_of(cell).get("numFmtId", "0")) < _FIRST_CUSTOM_FORMAT

    def restyle(self, cell: Element) -> None:
        """Give a cell a font that shows a translation. A legacy font would draw Khmer for its Latin letters."""
        if legacy_font := self.legacy_font_of(cell):
            self.leave_legacy_font(cell, shrink=legacy_family(legacy_font) == "limon")
        if self._target_font and self._fonts and self._formats:
            self._set_font(cell, self._target_font, shrink=False)

    def leave_legacy_font(self, cell: Element, shrink: bool) -> None:
        """Give a cell a font that has both Khmer and Latin letters."""
        self._set_font(cell, KHMER_FONT, shrink)

    def save(self) -> None:
        """Put the new formats in the archive."""
        if self._part and self._root is not None and self._format_copies:
            self._archive.substitute(self._part, etree.tostring(self._root, encoding="UTF-8"))

    def _format_of(self, cell: Element) -> Element:
        return self._formats[int(cell.get("s", "0"))]

    def _set_font(self, cell: Element, name: str, shrink: bool) -> None:
        key = (int(cell.get("s", "0")), name, shrink)
        if key not in self._format_copies:
            copy = deepcopy(self._format_of(cell))
            copy.set("fontId", str(self._copy_font(int(copy.get("fontId", "0")), name, shrink)))
            copy.set("applyFont", "1")
            self._format_copies[key] = _append(self._formats, copy)
        cell.set("s", str(self._format_copies[key]))

    def _copy_font(self, index: int, name: str, shrink: bool) -> int:
        key = (index, name, shrink)
        if key not in self._font_copies:
            copy = deepcopy(self._fonts[index])
            replace_font(copy, "name", name, shrink)
            self._names.append(name)
            self._font_copies[key] = _append(self._fonts, copy)
        return self._font_copies[key]


def font_name(properties: Element | None, element_name: str) -> str:
    """The name in a font, whose element is `name`, or in a run's properties, where it is `rFont`."""
    element = child(properties, element_name)
    return "" if element is None else element.get("val", "")


def replace_font(properties: Element, element_name: str, font: str, shrink: bool) -> None:
    """Set the name likewise. `shrink` gives the size at which it looks as Limon did."""
    set_font(properties, element_name, font)
    for character_set in properties.findall("{*}charset"):  # which was the old font's
        properties.remove(character_set)
    for size in properties.findall("{*}sz"):
        points = unicode_size(size.get("val", ""))
        if shrink and points:
            size.set("val", f"{points:g}")


def _items(parent: Element | None) -> list[Element]:
    """The children that a list's indexes count, which comments are not."""
    return [] if parent is None else parent.findall("*")


def _append(items: list[Element], item: Element) -> int:
    """Add an item to a counted list, and give its index."""
    items[-1].addnext(item)
    items.append(item)
    next(item.iterancestors()).set("count", str(len(items)))
    return len(items) - 1
