from lxml import etree

from tests.tonle.documents.office.word.test_docx import Result, W, p, run

W14 = "http://schemas.microsoft.com/office/word/2010/wordml"


def tracked(number):
    return f'<w:b/><w:rPrChange w:id="{number}" w:author="A"><w:rPr/></w:rPrChange>'


def test_new_properties_come_before_those_of_an_extension(tmp_path):
    look = f'<w:sz w:val="20"/><w14:shadow xmlns:w14="{W14}"/>'
    result = Result(tmp_path / "a.docx", p(run("Two words", look)), lambda unit: ["ពីរ"], "km")
    names = [etree.QName(element).localname for element in result.root.find(".//{*}rPr")]
    assert names == ["rFonts", "sz", "szCs", "cs", "lang", "shadow"]


def test_copies_of_a_tracked_change_get_ids_that_no_part_uses(tmp_path):
    body = p(run("Two wo", tracked(0)), run("rds", tracked(5)))
    footer = '<w:bookmarkStart w:id="1"/>'
    result = Result(tmp_path / "a.docx", body, lambda unit: ["ពីរ UN ពាក្យ"], "km", footer=footer)
    assert result.units == ["Two words"]
    assert result.root.xpath("//w:rPrChange/@w:id", namespaces={"w": W}) == ["0", "2", "3"]


def test_descriptions_keep_their_order_when_pictures_change_places(tmp_path):
    first, second = (f'<w:r><w:drawing><docPr descr="{text}"/></w:drawing></w:r>' for text in ("A cat", "A dog"))
    result = Result(tmp_path / "a.docx", p(first, run(" and "), second), lambda unit: unit[::-1])
    assert result.units == ["@ and @", "A cat", "A dog"]
