"""Both passes give the same units, whatever the translation does to the elements around them."""

import pytest

from benchmarks.samples._office import Part
from benchmarks.samples.pptx import deck, shape
from benchmarks.samples.xlsx import NAMESPACES, workbook
from tests.tonle.documents.office.rewriting import Result
from tests.tonle.documents.rewriting import shout
from tonle.errors import Unreadable


def test_a_link_whose_words_are_parted_keeps_its_tooltip_and_shifts_no_other_text(tmp_path):
    link = '<a:hlinkClick tooltip="Our page"/>'
    runs = f'<a:r><a:rPr>{link}</a:rPr><a:t>Open the door </a:t></a:r><a:r><a:rPr b="1"/><a:t>now</a:t></a:r>'

    def change(unit):
        return ["OPEN ", *shout(unit[1:]), " THE DOOR"] if len(unit) > 1 else shout(unit)

    result = Result(tmp_path / "a.pptx", deck([shape(f"<a:p>{runs}</a:p>")]), change)
    assert result.texts("slide1") == ["OPEN ", "NOW", " THE DOOR"]
    assert [each.get("tooltip") for each in result.find("slide1", "hlinkClick")] == ["OUR PAGE", "OUR PAGE"]


def test_a_note_inside_a_note_is_met_in_both_passes(tmp_path):
    inner = '<comment ref="A2"><text><t>The cat</t></text></comment>'
    notes = f'<comment ref="A1"><text><r><t>The dog</t>{inner}</r></text></comment>{inner}'
    xml = f"<comments {NAMESPACES}><commentList>{notes}</commentList></comments>"
    part = Part("xl/comments1.xml", "spreadsheetml.comments", xml, "xl/worksheets/sheet1.xml", "comments")
    result = Result(tmp_path / "a.xlsx", [*workbook({"A": [[1]]}), part])
    assert result.texts("comments1") == ["THE DOG", "THE CAT"]


def test_a_message_inside_a_cell_is_no_message(tmp_path):
    cell = '<is><r><t>The dog</t><dataValidation prompt="The cat"/></r></is>'
    assert Result(tmp_path / "a.xlsx", workbook({"A": [[cell]]})).texts("sheet1") == ["THE DOG"]


def test_a_sheet_with_two_lists_of_rows_is_refused(tmp_path):
    parts = workbook({"A": [["The dog"]]}, after='<sheetData><row r="2"/></sheetData>')
    with pytest.raises(Unreadable, match="more than one sheetData"):
        Result(tmp_path / "a.xlsx", parts)
