"""Raised ordinals and soft line breaks, which cut a sentence's text in every format that has them."""

import pytest
from lxml import etree

from tests.tonle.documents.rewriting import shout
from tests.tonle.pipeline.fakes import Fake
from tonle.documents.markdown.markdown import rewrite_markdown
from tonle.documents.markup.html import rewrite_html
from tonle.documents.markup.xml import rewrite_xml
from tonle.documents.office.drawing import translate_drawing_paragraph
from tonle.documents.office.excel.strings import translate_string
from tonle.documents.office.fonts import office_language
from tonle.pipeline.rewriting import rewrite_plain
from tonle.text.units.passes import with_inner_syntax


@pytest.mark.parametrize("rewrite", [rewrite_plain, rewrite_html, rewrite_xml, rewrite_markdown])
@pytest.mark.parametrize(
    ("translation", "expected"),
    [("Im 2. Stock hier", "Im 2. Stock hier"), ("Au 2e étage ici", "Au 2<sup>e</sup> étage ici")],
)
def test_only_the_ending_of_an_ordinal_is_raised(rewrite, translation, expected):
    model = Fake(lambda text: translation)
    assert model("On the 2<sup>nd</sup> floor", rewrite=rewrite).text == expected
    assert model.asked == ["On the 2nd floor"]


def test_an_ordinal_in_small_letters_is_read_as_a_word():
    model = Fake(lambda text: "Im 2. Stock")
    assert model("On the 2ⁿᵈ floor").text == "Im 2. Stock"
    assert model.asked == ["On the 2nd floor"]


@pytest.mark.parametrize(
    "lines",
    [
        ["We helped women and", "children in three provinces."],
        ["Clean water for every village", "in three provinces"],
        ["Report to the Ministry of", "Health"],
    ],
)
def test_a_sentence_runs_on_over_a_soft_break(lines):
    model = Fake(str.upper)
    assert model("<br>".join(lines), rewrite=rewrite_html).text == "<br>".join(line.upper() for line in lines)
    assert model.asked == [" ".join(lines)]


@pytest.mark.parametrize(
    "lines",
    [
        ["Dara Sok", "Old Market Street", "near the old bridge", "Kampot"],
        ["The river is wide", "over the plain", "under the moon"],
        ["The river is wide", "And the boats come home."],
        ["Dear friend of mine,", "thank you for this."],
        ["It is done.", "then we left"],
    ],
)
def test_addresses_and_verse_keep_their_lines(lines):
    model = Fake(str.upper)
    model("<br>".join(lines), rewrite=rewrite_html)
    assert sorted(model.asked) == sorted(lines)


def test_office_runs_are_read_across_an_ordinal_and_a_soft_break():
    runs = "<r><t>The 2</t></r><r><rPr baseline='30000'/><t>nd</t></r><r><t> floor and</t></r><br/><r><t>roof</t></r>"
    paragraph = etree.fromstring(f"<p xmlns='urn:slide'>{runs}</p>")

    def translate(unit, where):
        before, anchor, after = unit
        assert (before, after) == ("The 2nd floor and", " roof")
        return ["Der 2. Stock", anchor, ", das Dach"]

    translate_drawing_paragraph(paragraph, office_language("de"), with_inner_syntax(translate), "")
    assert ["".join(element.itertext()) for element in paragraph] == ["Der 2. Stock,", "", "das Dach"]
    assert b"baseline" not in etree.tostring(paragraph)


def test_a_sentence_runs_on_over_a_line_end_in_a_cell():
    string = etree.fromstring("<si xmlns='urn:sheet'><t>Number of\nfamilies\nTotal</t></si>")

    def translate(unit, where):
        assert [part for part in unit if isinstance(part, str)] == ["Number of", " families", "Total"]
        return shout(unit)

    assert translate_string(string, None, translate, "")
    assert string[0].text == "NUMBER OF\nFAMILIES\nTOTAL"


def test_code_in_a_cdata_section_keeps_its_lines():
    text = "<a><![CDATA[Try <b>this</b>:\nfor item in items:\n    return item]]></a>"
    assert Fake(str.upper)(text, rewrite=rewrite_xml).text == text.replace("Try", "TRY").replace("this", "THIS")


def test_markdown_in_a_request_is_read_as_a_file_is():
    text = "---\ntitle: The door\nslug: door\n---\n# The door\n\nOpen the\nblue door.\n\n    open it\n"
    expected = "---\ntitle: THE DOOR\nslug: door\n---\n# THE DOOR\n\nOPEN THE\nBLUE DOOR.\n\n    open it\n"
    assert Fake(str.upper)(text, rewrite=rewrite_markdown).text == expected
