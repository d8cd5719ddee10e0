import shutil
import subprocess
from zipfile import ZipFile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from benchmarks.samples._office import Part
from benchmarks.samples.pptx import NAMESPACES as DRAWING
from benchmarks.samples.pptx import deck, paragraph
from benchmarks.samples.xlsx import NAMESPACES, workbook
from tests.tonle.documents.office.rewriting import Result
from tonle.documents.office.excel.formulas import address, references
from tonle.documents.office.excel.strings import escape, unescape
from tonle.errors import Unreadable

GRID = [["same"] * 3] * 3
ALL = "A1 B1 C1 A2 B2 C2 A3 B3 C3"
NAMES = {"Keys": "'My data'!$A$1:$A$2", "Again": "Keys", "Loop": "Loop", "_xlnm.Print_Area": "'My data'!$A$1:$C$3"}
DEFINED = "<definedNames>{}</definedNames>".format(
    "".join(f'<definedName name="{k}">{v}</definedName>' for k, v in NAMES.items())
)
USE_TABLE = '<tableParts><tablePart r:id="table"/></tableParts>'


def part(name, xml, kind=None, root="x", attributes=""):
    xml = f"<{root} {NAMESPACES} {attributes}>{xml}</{root}>"
    return Part(f"xl/{name}.xml", kind or f"spreadsheetml.{name}", xml, "xl/worksheets/sheet1.xml", name)


def table(cells, *names):
    columns = "".join(f'<tableColumn id="{n}" name="{name}"/>' for n, name in enumerate(names, 1))
    xml = f'<autoFilter ref="{cells}"/><tableColumns count="{len(names)}">{columns}</tableColumns>'
    return part("table", xml, root="table", attributes=f'id="1" name="Stock" displayName="Stock" ref="{cells}"')


def shown(result, sheet="sheet1"):
    strings = result.texts("sharedStrings", "si")
    texts = {cell: "".join(cell.itertext()) for cell in result.find(sheet, "c")}
    return {cell.get("r"): strings[int(text)] if cell.get("t") == "s" else text for cell, text in texts.items()}


def kept(result):
    return " ".join(place for place, text in shown(result).items() if text == "same")


@pytest.mark.parametrize(
    ("formula", "cells"),
    [
        ("=SUM(A1:C3)/COUNTA(A:A)", ""),
        ('=IFERROR(AVERAGE(A:B, 2:3),"A1")', ""),
        ("=A1", "A1"),
        ("=IF(a1=$B$2,1,LEN(C3))", "A1 B2 C3"),
        ('=COUNTIF(A:A,"s*")', "A1 A2 A3"),
        ("=SUMIF(A1:A2,C1,B1:B2)", "A1 C1 A2"),
        ('=SUM(--(2:2="x"))', "A2 B2 C2"),
        ('=SUM(A1:A2&"")', "A1 A2"),
        ("=LOG10(SUM(A1))&Other!B1&[1]Other!C1", ""),
        ("=SUM(Again)+Loop", ""),
        ('=MATCH("x",Again,0)', "A1 A2"),
        ('=INDIRECT("B2")', "B2"),
        ('=INDIRECT("B"&2)', ALL),
        ("=SUM(INDIRECT(A1))", "A1"),
        ("=OFFSET(A1,1,1)", ALL),
        ("=OFFSET(Keys,1,1)", ALL),
        ("=CONCAT(A1:INDEX(C:C,2))", ALL),
        ('<f t="shared" ref="A4:B5" si="0">LEN(A1)+LEN($C$3)</f>', "A1 B1 A2 B2 C3"),
    ],
)
def test_text_that_a_formula_reads_stays(tmp_path, formula, cells):
    result = Result(tmp_path / "a.xlsx", workbook({"My data": [*GRID, [formula]], "Other": []}, DEFINED))
    assert kept(result) == cells
    assert set(list(shown(result).values())[:9]) <= {"same", "SAME"}
    assert result.after["workbook.xml"] == result.before["workbook.xml"]


@pytest.mark.parametrize("formula", ["='it''s'!B2", "=CONCAT('IT''S:Last'!B2)"])
def test_another_sheet_can_read_it_and_the_user_is_told(tmp_path, formula):
    result = Result(tmp_path / "a.xlsx", workbook({"It's": GRID, "Last": [[formula]]}))
    assert kept(result) == "B2"
    assert "formulas read them: 1 (It's!B2)" in result.warnings[0]


@pytest.mark.parametrize(
    ("rule", "cells"),
    [
        ('<dataValidation type="list" sqref="A1"><formula1>$C$2:$C$3</formula1></dataValidation>', "A1 C2 C3"),
        ('<dataValidation type="list"><formula1><f>S!$C$2</f></formula1><sqref>A1</sqref></dataValidation>', "A1 C2"),
        ('<conditionalFormatting sqref="A1 B2"><cfRule type="containsText"/></conditionalFormatting>', "A1 B2"),
        ('<conditionalFormatting sqref="A1:C3"><cfRule type="colorScale"/></conditionalFormatting>', ""),
        (
            '<conditionalFormatting sqref="A1:B2"><cfRule type="expression"><formula>$C1="x"</formula></cfRule>'
            "</conditionalFormatting>",
            "C1 C2",
        ),
        ('<autoFilter ref="A1:C3"><filterColumn colId="1"><filters/></filterColumn></autoFilter>', "B2 B3"),
    ],
)
def test_text_that_a_rule_reads_stays(tmp_path, rule, cells):
    assert kept(Result(tmp_path / "a.xlsx", workbook({"S": GRID}, after=rule))) == cells


def test_the_source_of_a_pivot_table_stays(tmp_path):
    pivot = part("pivotCacheDefinition", '<worksheetSource ref="A1:A2" sheet="S"/>')
    assert kept(Result(tmp_path / "a.xlsx", [*workbook({"S": GRID}), pivot])) == "A1 A2"


def test_a_table_has_unique_headers_that_match_its_cells(tmp_path):
    parts = [*workbook({"S": [["Cost", "Price"]]}), table("A1:B2", "Cost", "Price")]
    result = Result(tmp_path / "a.xlsx", parts, lambda unit: ["Preis"])
    names = [each.get("name") for each in result.find("table", "tableColumn")]
    assert names == list(shown(result).values()) == ["Preis", "Preis 2"]


def test_a_table_that_a_formula_uses_keeps_its_headers_and_the_column_that_is_read(tmp_path):
    rows = [["Item", "Note"], ["rice", "dry"], ['=COUNTIF(Stock[Item],"rice")']]
    result = Result(tmp_path / "a.xlsx", [*workbook({"S": rows}), table("A1:B2", "Item", "Note")])
    assert list(shown(result).values())[:4] == ["Item", "Note", "rice", "DRY"]
    assert result.after["table.xml"] == result.before["table.xml"]


def test_rich_and_inline_strings_are_whole_and_stay_strings(tmp_path):
    rich = "<r><t>A </t></r><r><rPr><b/></rPr><t>big</t></r><r><t> boat</t></r><phoneticPr/>"
    rows = [[rich, "<is><t>one_x000D_two</t></is>"]]
    result = Result(tmp_path / "a.xlsx", workbook({"S": rows}), lambda unit: ["=", *unit])
    assert [where for _, where in result.units] == ["S!A1", "S!B1"]
    assert result.units[1][0] == ["one\rtwo"]
    assert shown(result) == {"A1": "=A big boat", "B1": "=one_x000D_two"}
    assert not result.find("sheet1", "f")
    assert result.find("sharedStrings", "si")[0][-1].tag.endswith("phoneticPr")


def test_comments_keep_their_signatures_and_mentions(tmp_path):
    text = "<text><r><rPr><b/></rPr><t>Dara:</t></r><r><t>Check it</t></r></text>"
    note = part("comments", f'<authors><author>Dara</author></authors><comment ref="A1">{text}</comment>')
    xml = '<threadedComment><text>😀 ask @Dara</text><mention startIndex="7" length="5"/></threadedComment>'
    thread = part("thread", xml, "application/vnd.ms-excel.threadedcomments+xml")
    box = Part("xl/box.xml", "drawing", f"<x {DRAWING}>{paragraph('A box')}</x>")
    result = Result(tmp_path / "a.xlsx", [*workbook({"S": []}), note, thread, box], lambda unit: [*unit, "!"])
    assert result.texts("comments", "text") + result.texts("box", "p") == ["Dara:Check it!", "A box!"]
    assert not any("Dara" in str(unit) for unit, _ in result.units)
    result = Result(tmp_path / "a.xlsx", [*workbook({"S": []}), thread], lambda unit: ["So ", *unit])
    assert result.texts("thread", "text") == ["So 😀 ask @Dara"]
    assert result.find("thread", "mention")[0].get("startIndex") == "10"


def test_a_footer_keeps_its_codes(tmp_path):
    footer = '<headerFooter><oddFooter>&amp;L&amp;"Arial,Bold"r&amp;&amp;d&amp;RPage &amp;P</oddFooter></headerFooter>'
    result = Result(tmp_path / "a.xlsx", workbook({"S": []}, after=footer))
    assert result.texts("sheet1", "oddFooter") == ['&L&"Arial,Bold"R&&D&RPAGE &P']


def test_a_translation_that_excel_would_refuse_is_left_and_reported(tmp_path):
    result = Result(tmp_path / "a.xlsx", workbook({"S": [["long"]]}), lambda unit: ["x" * 40000])
    assert shown(result) == {"A1": "long"}
    assert "S!A1 was left" in result.warnings[0]


def test_many_refused_translations_leave_room_for_the_report_about_kept_cells(tmp_path):
    rows = [["key", "=A1"], *[[f"long {number}"] for number in range(60)]]
    result = Result(tmp_path / "a.xlsx", workbook({"S": rows}), lambda unit: ["x" * 40000])
    *named, rest, report = result.warnings
    assert len(named) == 20
    assert rest.endswith("longer than Excel allows: 40.")
    assert "formulas read them: 1 (S!A1)" in report


def test_only_translated_cells_get_the_khmer_font(tmp_path):
    result = Result(tmp_path / "a.xlsx", workbook({"S": [["one", "two", 3, "=B1"]]}), target="km")
    fonts, formats = result.find("styles", "name"), result.find("styles", "xf")
    used = [fonts[int(formats[int(cell.get("s", 0))].get("fontId"))].get("val") for cell in result.find("sheet1", "c")]
    assert used == ["Khmer UI", "Calibri", "Calibri", "Calibri"]


def test_a_run_that_names_no_font_gets_the_khmer_one_in_its_place(tmp_path):
    cell = "<is><r><rPr><b/><family val='2'/></rPr><t>bold words</t></r></is>"
    result = Result(tmp_path / "a.xlsx", workbook({"S": [[cell]]}), target="km")
    (properties,) = result.find("sheet1", "rPr")
    assert [etree.QName(each).localname for each in properties] == ["b", "rFont", "family"]
    assert properties[1].get("val") == "Khmer UI"


def test_nothing_changes_when_nothing_is_translated(tmp_path):
    parts = [*workbook({"S": [["a", "<is><t>b</t></is>"], ["c", "=A2"]]}), table("A1:B2", "a", "b")]
    result = Result(tmp_path / "a.xlsx", parts, lambda unit: unit, "km")
    assert result.after == result.before


def test_a_long_sheet_is_written_back_exactly(tmp_path):
    rows = [[f"<is><t>{'long ' * 100}{n}</t></is>", n] for n in range(5000)]
    result = Result(tmp_path / "a.xlsx", workbook({"S": rows}, after="<controls><row>1</row></controls>"))
    expected = result.before["sheet1.xml"].replace(b"long", b"LONG").replace(b"<t>", b'<t xml:space="preserve">')
    assert result.after["sheet1.xml"].partition(b"<worksheet")[2] == expected.partition(b"<worksheet")[2]


@pytest.mark.parametrize(("old", "new"), [("<v>0", "<v>x"), ("</row>", ""), ("<worksheet", "<!DOCTYPE x><worksheet")])
def test_a_damaged_sheet_is_refused(tmp_path, old, new):
    with pytest.raises(Unreadable, match=r"a\.xlsx cannot be read"):
        Result(tmp_path / "a.xlsx", [each._replace(xml=each.xml.replace(old, new)) for each in workbook({"S": GRID})])


def test_another_kind_of_file_is_refused(tmp_path):
    with pytest.raises(Unreadable, match="not an Excel"):
        Result(tmp_path / "a.xlsx", deck([]))


@given(st.lists(st.sampled_from(["_", "x000D", "_x005F_", "\r", "\0", "a"])).map("".join))
def test_escapes_come_back(text):
    assert unescape(escape(text)) == text


@settings(max_examples=50)
@given(st.text("A1$:!'\"[](), #S"), st.integers(1, 1 << 20), st.integers(1, 1 << 14))
def test_a_reference_is_found_whatever_follows(rest, row, column):
    assert next(references(f"{address(row, column)}&{rest}")).cells == address(row, column)


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_libreoffice_computes_the_same_values(tmp_path):
    stock = [["Item", "Paid", "Count", "Note"], ["rice", "Yes", 2, "rice"], ["fish", "No", 3, "fresh today"]]
    formulas = [
        "=VLOOKUP(A1,'My data'!A2:A3,1,FALSE)",
        "=COUNTIF('My data'!B:B,\"Y*\")",
        '=SUMIF(Stock[Item],"fish",Stock[Count])',
        "=SUM('My data'!C:D)",
        '=MATCH("rice",Again,0)',
        '=LEN(A1)&INDIRECT("A1")',
    ]
    sheets = {"My data": stock, "Sums": [["fish", "A label"], formulas]}
    parts = [*workbook(sheets, DEFINED, USE_TABLE), table("A1:D3", *stock[0])]
    result = Result(tmp_path / "a.xlsx", parts, lambda unit: [f"neu {unit[0]}"])
    assert (shown(result)["D2"], shown(result, "sheet2")["B1"]) == ("neu rice", "neu A label")
    command = ["soffice", "--headless", f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", "--convert-to"]
    subprocess.run([*command, "xlsx", "--outdir", "out", "a.xlsx", result.path], cwd=tmp_path, check=True)
    for name in ("a.xlsx", result.path.name):  # the formulas had no stored values
        sheet = etree.fromstring(ZipFile(tmp_path / "out" / name).read("xl/worksheets/sheet2.xml"))
        values = [cell.findtext("{*}v") for cell in sheet.iterfind(".//{*}c[{*}f]")]
        assert values == ["fish", "1", "3", "5", "2", "4fish"]
