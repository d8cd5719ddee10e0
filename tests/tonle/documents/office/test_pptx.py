import pytest

from benchmarks.samples._office import Part
from benchmarks.samples.pptx import MAIN, NAMESPACES, deck, paragraph, shape
from benchmarks.samples.xlsx import workbook
from tests.tonle.documents.office.rewriting import Result
from tonle.errors import Unreadable
from tonle.text.units.unit import Tag

WORDS = paragraph("Two words")


def part(name, kind, xml, owner="ppt/slides/slide1.xml"):
    return Part(f"ppt/{name}.xml", kind, f"<p:x {NAMESPACES}>{xml}</p:x>", owner, name)


def test_a_sentence_is_whole_and_its_field_is_unchanged(tmp_path):
    field = '<a:fld type="datetime1"><a:t>May</a:t></a:fld>'
    text = f'<a:p><a:r><a:t>Sa</a:t></a:r><a:r><a:rPr dirty="0"/><a:t>ved in </a:t></a:r>{field}</a:p>'
    result = Result(tmp_path / "a.pptx", deck([f"<p:grpSp>{shape(text)}</p:grpSp>"]))
    assert result.units == [(["Saved in ", Tag("object", 0)], "slide 1")]
    assert result.texts("slide1") == ["SAVED IN ", "May"]


def test_slides_are_numbered_as_they_are_shown(tmp_path):
    main, *slides = deck([shape(WORDS), ""])
    main = main._replace(xml=main.xml.replace("slide1", "x").replace("slide2", "slide1").replace('"x"', '"slide2"'))
    result = Result(tmp_path / "a.pptx", [main, *slides, part("notes", "presentationml.notesSlide", shape(WORDS))])
    assert [where for _, where in result.units] == ["slide 2", "slide 2, notes"]


@pytest.mark.parametrize(
    ("kind", "xml"),
    [
        ("presentationml.slide", f"<a:tbl><a:tc><a:txBody>{WORDS}</a:txBody></a:tc></a:tbl>"),
        ("presentationml.comments", "<p:cm><p:text>Two words</p:text></p:cm>"),
        ("application/vnd.ms-powerpoint.comments+xml", f"<p:cm><p:txBody>{WORDS}</p:txBody></p:cm>"),
        ("drawingml.diagramData", WORDS),
        ("application/vnd.ms-office.drawingml.diagramDrawing+xml", WORDS),
        ("drawingml.chart", "<tx><strRef><f/><strCache><pt><v>Two words</v></pt></strCache></strRef></tx>"),
        ("drawingml.chart", "<tx><v>Two words</v></tx>"),
        ("application/vnd.ms-office.chartex+xml", "<strDim><lvl><pt>Two words</pt></lvl></strDim>"),
    ],
)
def test_text_is_translated_once_wherever_it_is(tmp_path, kind, xml):
    result = Result(tmp_path / "a.pptx", [*deck([""]), part("other", kind, xml)])
    assert (result.texts("other", "x"), len(result.units)) == (["TWO WORDS"], 1)


def test_alt_text_is_translated_and_a_name_is_not(tmp_path):
    result = Result(tmp_path / "a.pptx", deck(['<p:pic><p:cNvPr name="Picture" descr="A boat"/></p:pic>']))
    assert dict(result.find("slide1", "cNvPr")[-1].attrib) == {"name": "Picture", "descr": "A BOAT"}


def test_a_layout_keeps_its_prompts(tmp_path):
    shapes = "".join(shape(WORDS, each) for each in ('<p:ph type="title"/>', "<p:ph/>", '<p:ph type="ftr"/>', ""))
    result = Result(tmp_path / "a.pptx", [*deck([""]), part("layout", "presentationml.slideLayout", shapes, MAIN)])
    assert result.texts("layout", "p") == ["Two words", "Two words", "TWO WORDS", "TWO WORDS"]


def test_khmer_gets_its_language_and_font(tmp_path):
    result = Result(tmp_path / "a.pptx", deck([shape(WORDS)]), target="km")
    assert [(each.get("lang"), each[0].get("typeface")) for each in result.find("slide1", "rPr")] == [
        ("km-KH", "Khmer UI")
    ] * 2


def test_nothing_changes_when_nothing_is_translated(tmp_path):
    result = Result(tmp_path / "a.pptx", deck([shape(WORDS)]), lambda unit: unit, "km")
    assert result.after == result.before


def test_another_kind_of_file_is_refused(tmp_path):
    with pytest.raises(Unreadable, match="not a PowerPoint"):
        Result(tmp_path / "a.pptx", workbook({"S": []}))
