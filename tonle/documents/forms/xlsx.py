"""A form as a workbook. Only the cells of the target language are written."""

from collections.abc import Iterator
from itertools import islice
from typing import BinaryIO

from lxml import etree

from tonle.documents.document import Document
from tonle.documents.forms.form import add_language
from tonle.documents.forms.sheets import SAMPLED_ROWS, SHEET_NAMES, Changes, Row, Sheet
from tonle.documents.io.archive import Archive, open_archive, unreadable
from tonle.documents.office.excel.cell_fonts import CellFonts
from tonle.documents.office.excel.new_cells import read_rows, shared_texts, write_cells
from tonle.documents.office.fonts import office_language
from tonle.documents.office.relationships import Relationships
from tonle.errors import TonleError
from tonle.text.units.unit import Translate


def recognizes(document: Document) -> bool:
    with open_archive(document) as archive:
        try:
            workbook = _Workbook(archive)
            if "survey" not in workbook.parts:
                return False
            return Sheet("survey", islice(workbook.rows("survey"), SAMPLED_ROWS)).is_survey()
        except (ValueError, IndexError):  # which the reader of ordinary workbooks reports
            return False


def rewrite(document: Document, out: BinaryIO, translate: Translate) -> None:
    with open_archive(document) as archive:
        try:
            workbook = _Workbook(archive)
            sheets = {name: Sheet(name, workbook.rows(name)) for name in SHEET_NAMES if name in workbook.parts}
            changes = add_language(document, sheets, translate)
            edited = {} if document.collecting else workbook.edited(changes)
        except TonleError:
            raise
        except (ValueError, IndexError) as error:
            raise unreadable(document, "the number of a row, string or style in it is wrong") from error
        archive.rewrite(out, edited.get)


class _Workbook:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._types = archive.content_types()
        self._shared = shared_texts(archive, self._part_of_type("sharedStrings"))
        main = self._part_of_type("sheet.main")
        listed = Relationships(archive).listed(main, archive.parse(main), "{*}sheets/{*}sheet") if main else {}
        self.parts = {entry.get("name", "").strip().lower(): part for part, entry in listed.items()}
        if len(listed) == 1:  # a lone sheet is the survey, whatever its name
            self.parts = {"survey": next(iter(listed))}

    def rows(self, name: str) -> Iterator[tuple[int, Row]]:
        """A sheet's rows. A formula is never a blank to fill, even if it shows nothing."""
        for number, cells in read_rows(self._archive, self.parts[name], self._shared):
            row = {}
            for column, cell in cells.items():
                text = cell.text.strip()
                if text or cell.kind == "formula":
                    row[column] = text
            yield number, row

    def edited(self, changes: dict[str, Changes]) -> dict[str, bytes]:
        """The new content of each part that these changes touch."""
        archive = self._archive
        styles_part = self._part_of_type("styles")
        styles = archive.parse(styles_part) if styles_part else None
        fonts = CellFonts(office_language(archive.document.target).font, styles)
        edited = {}
        for name, change in changes.items():
            if change.cells:
                part = self.parts[name]
                edited[part] = write_cells(archive, part, change.cells, change.new_columns, fonts.restyle)
        if styles_part and styles is not None and fonts.changed_styles:
            edited[styles_part] = etree.tostring(styles, encoding="UTF-8")
        return edited

    def _part_of_type(self, kind: str) -> str | None:
        ending = f"spreadsheetml.{kind}+xml"
        return next((part for part, content_type in self._types.items() if content_type.endswith(ending)), None)
