"""Gives cells a font that shows the target's script."""

from copy import deepcopy

from lxml import etree

from tonle.documents.io.elements import Element, child
from tonle.documents.office.excel.strings import set_font


class CellFonts:
    """Adds formats to `styles`, the root of a workbook's styles. `font` is for a complex script only."""

    def __init__(self, font: str | None, styles: Element | None) -> None:
        self._font = font
        if styles is not None:  # a comment would be counted as a font or a format
            etree.strip_tags(styles, etree.Comment, etree.ProcessingInstruction)
        self._fonts = child(styles, "fonts")
        self._formats = child(styles, "cellXfs")
        # For a font or a cell format, the index of its copy in `font`.
        self._font_copies: dict[int, int] = {}
        self._format_copies: dict[int, int] = {}

    @property
    def changed_styles(self) -> bool:
        return bool(self._format_copies)

    def restyle(self, cell: Element) -> None:
        """Give a cell a copy of its format with the target's font. Cells that are not translated may share the old."""
        if not self._font or self._fonts is None or self._formats is None:
            return
        format_index = int(cell.get("s", "0"))
        if format_index not in self._format_copies:
            self._format_copies[format_index], new_format = _append_copy(self._formats, format_index)
            font_index = int(new_format.get("fontId", "0"))
            if font_index not in self._font_copies:
                self._font_copies[font_index], new_font = _append_copy(self._fonts, font_index)
                set_font(new_font, "name", self._font)
            new_format.set("fontId", str(self._font_copies[font_index]))
            new_format.set("applyFont", "1")
        cell.set("s", str(self._format_copies[format_index]))


def _append_copy(parent: Element, index: int) -> tuple[int, Element]:
    """Copy a child to the end of a counted list, and give the copy's index and the copy."""
    copy = deepcopy(parent[index])
    parent.append(copy)
    count = len(parent)
    parent.set("count", str(count))
    return count - 1, copy
