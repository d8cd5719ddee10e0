"""Text is written into empty cells and new columns, and the rest of the sheet stays."""

import io
from zipfile import ZipFile

import openpyxl
from lxml import etree
from openpyxl.styles import Font

from tonle.documents.document import Document
from tonle.documents.io.archive import open_archive
from tonle.documents.office.excel.cell_fonts import CellFonts
from tonle.documents.office.excel.new_cells import Cell, read_rows, shared_texts, write_cells

SHEET = "xl/worksheets/sheet1.xml"
STYLES = "xl/styles.xml"


def saved(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.append(["English", "Khmer", "Count"])
    sheet.append(["Rice", None, 3])
    sheet.append([])
    sheet.append(["Fish", None, "=C2*2"])
    sheet["A1"].font = Font(bold=True)
    sheet.column_dimensions["A"].width = 40
    sheet.column_dimensions.group("C", "H", hidden=True)
    book.save(tmp_path / "book.xlsx")
    return Document(tmp_path / "book.xlsx", "book.xlsx", "km")


def written(document, texts, new_columns):
    out = io.BytesIO()
    with open_archive(document) as archive:
        fonts = CellFonts(archive, STYLES)
        sheet = write_cells(archive, SHEET, texts, new_columns, fonts.restyle)
        fonts.save()
        archive.rewrite(out, {SHEET: sheet}.get)
    return out


def test_rows_are_read_as_text_without_empty_cells(tmp_path):
    with open_archive(saved(tmp_path)) as archive:
        strings = next((name for name in archive.names if "sharedStrings" in name), None)
        rows = dict(read_rows(archive, SHEET, shared_texts(archive, strings)))
    assert list(rows) == [1, 2, 4]
    assert rows[2] == {1: Cell("Rice", "text"), 3: Cell("3", "value")}
    assert rows[4][3].kind == "formula"


def test_a_reader_that_trusts_the_dimension_finds_the_new_text(tmp_path):
    out = written(saved(tmp_path), {1: {4: "New"}, 2: {4: "=1+1 <b>", 2: "អង្ករ"}}, {4: 1})
    sheet = openpyxl.load_workbook(out, read_only=True).active
    assert list(sheet.values)[:2] == [("English", "Khmer", "Count", "New"), ("Rice", "អង្ករ", 3, "=1+1 <b>")]
    assert sheet["D2"].data_type == "s"
    row = etree.fromstring(ZipFile(out).read(SHEET)).findall(".//{*}row")[1]
    assert [cell.get("r") for cell in row] == ["A2", "B2", "C2", "D2"]


def test_a_new_column_is_shown_like_its_model_in_the_targets_font(tmp_path):
    sheet = openpyxl.load_workbook(written(saved(tmp_path), {1: {4: "ថ្មី"}}, {4: 1})).active
    assert (sheet["D1"].font.name, sheet["D1"].font.bold) == ("Khmer UI", True)
    assert sheet["A1"].font.name != "Khmer UI"
    ranges = [(columns.min, columns.max, columns.hidden) for columns in sheet.column_dimensions.values()]
    assert ranges == [(1, 1, False), (3, 3, True), (4, 4, False), (5, 8, True)]
    assert sheet.column_dimensions["D"].width == 40


def test_a_text_too_long_for_a_cell_is_left_out_with_a_warning(tmp_path):
    document = saved(tmp_path)
    sheet = openpyxl.load_workbook(written(document, {2: {2: "x" * 40_000}}, {})).active
    assert sheet["B2"].value is None
    assert "B2 was left empty" in next(iter(document.warnings))
