"""A form as a workbook. Only the cells of the target language are written, and labels that were typed in Limon."""

from collections.abc import Iterator
from itertools import islice
from typing import BinaryIO

from tonle.documents.document import Document
from tonle.documents.forms.form import add_language
from tonle.documents.forms.labels import read_legacy_label
from tonle.documents.forms.sheets import MEDIA, SAMPLED_ROWS, SHEET_NAMES, Changes, Row, Sheet
from tonle.documents.io.archive import Archive, open_archive, unreadable
from tonle.documents.office.excel.cell_fonts import CellFonts
from tonle.documents.office.excel.new_cells import read_rows, shared_texts, write_cells
from tonle.documents.office.legacy.excel import ExcelLegacyText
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
            _Workbook(archive).translate(translate)
        except TonleError:
            raise
        except (ValueError, IndexError) as error:
            raise unreadable(document, "the number of a row, string or style in it is wrong") from error
        archive.rewrite(out, lambda part: None)


class _Workbook:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._types = archive.content_types()
        self._shared = shared_texts(archive, self._part_of_type("sharedStrings"))
        self._main = main = self._part_of_type("sheet.main") or ""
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

    def translate(self, translate: Translate) -> None:
        """Substitute the archive's sheets with ones that have the target language."""
        archive = self._archive
        fonts = CellFonts(archive, self._part_of_type("styles"))
        legacy_text = ExcelLegacyText(archive, self._main, fonts)
        sheets = {name: Sheet(name, self.rows(name)) for name in SHEET_NAMES if name in self.parts}
        changes = {name: self._read_legacy_labels(sheet, legacy_text) for name, sheet in sheets.items()}
        add_language(archive.document, sheets, changes, translate)
        if archive.document.collecting:
            return
        for name, change in changes.items():
            if change.cells:
                part = self.parts[name]
                archive.substitute(part, write_cells(archive, part, change.cells, change.new_columns, fonts.restyle))
        fonts.save()

    def _read_legacy_labels(self, sheet: Sheet, legacy_text: ExcelLegacyText) -> Changes:
        """Convert a sheet's labels that are in Limon. One in another legacy font is then neither text nor a blank."""
        changes = Changes()
        columns = {column.number for column in sheet.translatable if column.kind not in MEDIA}
        for (number, column), runs in legacy_text.find_cells(self.parts[sheet.name]):
            row = sheet.rows.get(number, {})
            if column in columns and column in row:
                text = read_legacy_label(self._archive.document, runs)
                if text and text != row[column]:
                    changes.write(number, column, text)
                row[column] = text
        return changes

    def _part_of_type(self, kind: str) -> str | None:
        ending = f"spreadsheetml.{kind}+xml"
        return next((part for part, content_type in self._types.items() if content_type.endswith(ending)), None)
