"""Limon is read as Khmer wherever its font is set, and other legacy fonts are left with a warning."""

import re

import pytest

from benchmarks.samples import odt
from benchmarks.samples._office import SCHEMAS, Part
from benchmarks.samples.pptx import NAMESPACES as SLIDE_NAMESPACES
from benchmarks.samples.pptx import deck, shape
from benchmarks.samples.xlsx import workbook
from tests.tonle.documents.office.excel.test_xlsx import USE_TABLE, part, shown, table
from tests.tonle.documents.office.odt.test_odt import translated
from tests.tonle.documents.office.rewriting import Result
from tests.tonle.documents.office.word.test_docx import Result as WordResult
from tests.tonle.documents.office.word.test_docx import W, p, run
from tonle.text.units.unit import text_of

TYPED = "eQµaH"
KHMER = "ឈ្មោះ"
LIMON = '<w:rFonts w:ascii="LIMON S1" w:hAnsi="LIMON S1"/><w:sz w:val="44"/>'


def unchanged(unit):
    return unit


def english(unit):
    return [part.replace(KHMER, "Name") if isinstance(part, str) else part for part in unit]


def texts(result):
    return [text_of(unit) for unit, _ in result.units]


def theme(owner, font):
    fonts = f'<a:majorFont><a:latin typeface="Arial"/></a:majorFont><a:minorFont><a:latin typeface="{font}"/>'
    scheme = f"<a:themeElements><a:fontScheme>{fonts}</a:minorFont></a:fontScheme></a:themeElements>"
    xml = f'<a:theme xmlns:a="{SCHEMAS}drawingml/2006/main">{scheme}</a:theme>'
    return Part("theme/theme1.xml", "theme", xml, owner, "theme")


def style(kind, name, look="", more=""):
    return f'<w:style w:type="{kind}" w:styleId="{name}">{more}<w:rPr>{look}</w:rPr></w:style>'


@pytest.mark.parametrize(
    ("body", "styles"),
    [
        (p(run(TYPED, LIMON)), ""),
        (p(run("e", LIMON), run("Q", LIMON), run("μ", '<w:sz w:val="44"/>'), run("aH", LIMON)), ""),
        (
            p(
                run("eQ", LIMON),
                f'<w:r><w:rPr>{LIMON}</w:rPr><w:sym w:font="Limon S1" w:char="F0B5"/><w:t>aH</w:t></w:r>',
            ),
            "",
        ),
        (p(run(TYPED, '<w:rStyle w:val="K"/>')), style("character", "K", LIMON)),
        (
            p('<w:pPr><w:pStyle w:val="B"/></w:pPr>', run(TYPED)),
            style("paragraph", "A", LIMON) + style("paragraph", "B", more='<w:basedOn w:val="A"/>'),
        ),
        (p(run(TYPED)), f"<w:docDefaults><w:rPrDefault><w:rPr>{LIMON}</w:rPr></w:rPrDefault></w:docDefaults>"),
    ],
)
@pytest.mark.parametrize(("change", "text"), [(english, "Name"), (unchanged, KHMER)])
def test_word_gives_limon_back_in_a_font_that_shows_it(tmp_path, body, styles, change, text):
    result = WordResult(tmp_path / "a.docx", body, change, "en", styles=styles)
    assert result.units == [KHMER]
    assert "".join(filter(None, result.texts())) == text
    looks = result.root.xpath("//w:r[w:t/text()]/w:rPr", namespaces={"w": W})
    assert {look.find("{*}rFonts").get(f"{{{W}}}ascii") for look in looks} == {"Arial"}
    assert {look.find("{*}sz").get(f"{{{W}}}val") for look in looks} == {"22"}


def test_word_takes_limon_from_the_theme(tmp_path):
    body = p(run(TYPED, '<w:rFonts w:ascii="Arial" w:asciiTheme="minorHAnsi"/>'))
    main = Part("word/document.xml", "wordprocessingml.document.main", f'<w:x xmlns:w="{W}">{body}</w:x>')
    assert texts(Result(tmp_path / "a.docx", [main, theme(main.name, "Limon S1")])) == [KHMER]


@pytest.mark.parametrize(
    ("text", "look"), [("ជំងឺរាតត្បាត COVID", LIMON), ("COVID", LIMON + "<w:cs/>"), ("Please see the note.", LIMON)]
)
def test_ordinary_text_under_the_name_of_limon_is_not_converted(tmp_path, text, look):
    result = WordResult(tmp_path / "a.docx", p(run(text, look)))
    assert result.units == [text]
    assert "LIMON" not in result.xml


def test_word_leaves_other_legacy_fonts_and_names_them(tmp_path):
    legacy = run("kar", '<w:rFonts w:ascii="ABC-TEXT-05"/>')
    result = WordResult(tmp_path / "a.docx", p(run("It says "), legacy) + p(legacy))
    assert result.units == ["It says @"]
    assert result.texts() == ["IT SAYS ", "kar", "kar"]
    assert ["ABC-TEXT-05" in warning for warning in result.warnings] == [True]


def test_the_labels_of_a_list_in_limon_are_converted(tmp_path):
    mark = f'<w:pPr><w:numPr><w:numId w:val="1"/></w:numPr><w:rPr>{LIMON}</w:rPr></w:pPr>'
    levels = "".join(f'<w:lvl w:ilvl="{n}"><w:lvlText w:val="maRta %1>"/></w:lvl>' for n in (0, 1))
    lists = f'<w:abstractNum w:abstractNumId="7">{levels}</w:abstractNum>'
    lists += '<w:num w:numId="1"><w:abstractNumId w:val="7"/></w:num>'
    result = WordResult(tmp_path / "a.docx", p(mark, run(TYPED, LIMON)), numbering=lists)
    assert re.findall('lvlText w:val="(.*?)"', result.after[1]) == ["មាត្រា %1.", "maRta %1&gt;"]
    assert "LIMON" not in result.xml


@pytest.mark.parametrize("place", ["run", "layout", "master", "theme"])
@pytest.mark.parametrize("font", ["Limon S1", "Khek Mool"])
def test_a_slide_takes_its_font_from_anywhere(tmp_path, place, font):
    def latin(here):
        return f'<a:latin typeface="{font}"/>' if here == place else ""

    def level(here):
        return f'<a:lvl1pPr><a:defRPr sz="4000">{latin(here)}</a:defRPr></a:lvl1pPr>'

    def template(name, xml, owner):
        return Part(
            f"ppt/{name}.xml", f"presentationml.{name}", f"<p:x {SLIDE_NAMESPACES}>{xml}</p:x>", owner.name, name
        )

    placeholder = '<p:ph idx="1"/>'
    main, slide = deck([shape(f"<a:p><a:r><a:rPr>{latin('run')}</a:rPr><a:t>{TYPED}</a:t></a:r></a:p>", placeholder)])
    layout = template("slideLayout", shape(f"<a:lstStyle>{level('layout')}</a:lstStyle>", placeholder), slide)
    styles = f"<p:clrMap/><p:txStyles><p:bodyStyle>{level('master')}</p:bodyStyle></p:txStyles>"
    master = template("slideMaster", styles, layout)
    parts = [main, slide, layout, master, theme(master.name, font if place == "theme" else "Arial")]
    result = Result(tmp_path / "a.pptx", parts, english, "en")
    if font == "Limon S1":
        assert result.texts("slide1") == ["Name"]
        assert result.find("slide1", "latin")[0].get("typeface") == "Arial"
        assert result.find("slide1", "rPr")[0].get("sz") == "2000"
    else:
        assert result.units == []
        assert result.after == result.before
        assert font in result.warnings[0]


def workbook_in(font, rows, after=""):
    parts = workbook({"S": rows}, after=after)
    return [each._replace(xml=each.xml.replace("Calibri", font).replace('"11"', '"22"')) for each in parts]


def test_cells_are_converted_unless_a_formula_reads_them(tmp_path):
    rows = [[TYPED, TYPED, f"<is><t>{TYPED}</t></is>", f'=IF(B1="{TYPED}",1,0)']]
    result = Result(tmp_path / "a.xlsx", workbook_in("Limon S1", rows), english, "en")
    assert list(shown(result).values())[:3] == ["Name", TYPED, "Name"]
    assert [cell.get("s") for cell in result.find("sheet1", "c")] == ["1", None, "1", "1"]
    assert [[each.get("val") for each in font][:2] for font in result.find("styles", "font")] == [
        ["22", "Limon S1"],
        ["11", "Khmer UI"],
    ]


@pytest.mark.parametrize(("font", "expected"), [("Limon S1", "Name"), ("Truth11", None)])
def test_a_cell_that_a_formula_reads_is_not_taken_for_english_by_its_partner(tmp_path, font, expected):
    headers = [f'<r><rPr><rFont val="Arial"/></rPr><t>{name}</t></r>' for name in ("Khmer", "English")]
    rows = [headers, [TYPED], [], ["=LEN(A2)"]]
    result = Result(tmp_path / "a.xlsx", workbook_in(font, rows), english, "en")
    assert (shown(result)["A2"], shown(result).get("B2")) == (TYPED, expected)
    if expected:
        style = next(cell.get("s") for cell in result.find("sheet1", "c") if cell.get("r") == "B2")
        font_index = result.find("styles", "cellXfs")[0][int(style)].get("fontId")
        assert [each.get("val") for each in result.find("styles", "font")[int(font_index)]][:2] == ["11", "Khmer UI"]


def test_a_table_repeats_its_converted_header(tmp_path):
    parts = [*workbook_in("Limon S1", [[TYPED], [1]], USE_TABLE), table("A1:A2", TYPED)]
    result = Result(tmp_path / "a.xlsx", parts, unchanged, "km")
    assert shown(result)["A1"] == result.find("table", "tableColumn")[0].get("name") == KHMER


@pytest.mark.parametrize(("font", "units"), [("Limon R1", [KHMER] * 3), ("Truth11", [])])
def test_a_workbook_has_fonts_in_runs_notes_and_headers(tmp_path, font, units):
    rich = f'<r><rPr><rFont val="{font}"/></rPr><t>{TYPED}</t></r>'
    header = f'<headerFooter><oddHeader>&amp;C&amp;"{font},Bold"&amp;22{TYPED}</oddHeader></headerFooter>'
    notes = part("comments", f'<commentList><comment ref="A1"><text>{rich}</text></comment></commentList>')
    result = Result(tmp_path / "a.xlsx", [*workbook_in("Arial", [[rich]], header), notes], english, "en")
    assert texts(result) == units
    assert shown(result)["A1"] == result.texts("comments", "text")[0] == ("Name" if units else TYPED)
    assert (font in result.after["sheet1.xml"].decode()) == (font in result.warnings[0]) == (not units)


def odt_style(family, font):
    properties = f'<style:text-properties fo:font-family="\'{font}\'" fo:font-size="22pt"/>'
    return f'<style:style style:name="L" style:family="{family}">{properties}</style:style>'


@pytest.mark.parametrize(
    ("family", "body"),
    [
        ("paragraph", '<text:p text:style-name="L">eQ<text:span text:style-name="none">µa</text:span>H</text:p>'),
        ("text", f'<text:p><text:span text:style-name="L">{TYPED}</text:span></text:p>'),
    ],
)
def test_opendocument_text_gets_a_style_with_unicode_fonts(tmp_path, family, body):
    odt.save(tmp_path / "a.odt", body, odt_style(family, "Limon S1"))
    parts, units = translated(tmp_path / "a.odt", english, "en")
    assert list(map(text_of, units)) == [KHMER]
    assert re.search('text:style-name="Khmer1">Name<', parts["content.xml"])
    assert re.search('style:name="Khmer1".*fo:font-size="11pt" style:font-name="Arial"', parts["content.xml"])


def test_an_opendocument_chart_has_its_font_in_a_style_of_its_own(tmp_path):
    chart = f"<office:automatic-styles>{odt_style('chart', 'Limon S1')}</office:automatic-styles>"
    chart += f"<office:body><office:chart><text:p>{TYPED}</text:p></office:chart></office:body>"
    odt.save(tmp_path / "a.odt", "", more={"Object/content.xml": odt.part("office:document-content", chart)})
    parts, units = translated(tmp_path / "a.odt")
    assert units == [[KHMER]]
    assert "Limon" not in parts["Object/content.xml"]


def test_opendocument_text_in_another_legacy_font_stays(tmp_path):
    body = '<text:p>It says <text:span text:style-name="L">kar</text:span></text:p>'
    odt.save(tmp_path / "a.odt", body, odt_style("text", "ABC-TEXT-05"))
    parts, _ = translated(tmp_path / "a.odt")
    assert body.replace("It says", "IT SAYS") in parts["content.xml"]
