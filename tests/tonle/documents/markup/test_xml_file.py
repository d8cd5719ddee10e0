from xml.etree import ElementTree

import pytest

from tests.tonle.documents.rewriting import rewritten
from tonle.errors import Unreadable


def test_a_file_declares_its_new_encoding(tmp_path):
    source = '<?xml version="1.0" encoding="UTF-16"?><a id="x">A café</a>'.encode("utf-16")
    assert rewritten(tmp_path, "a.xml", source)[0] == '\ufeff<?xml version="1.0" encoding="UTF-8"?><a id="x">A CAFÉ</a>'


def test_a_broken_file_is_refused_by_name(tmp_path):
    with pytest.raises(Unreadable, match=r"a\.xml: .* line 2"):
        rewritten(tmp_path, "a.xml", "<a>\n</b>")


def hide(unit):
    return ["x" if isinstance(part, str) else part for part in unit]


@pytest.mark.parametrize(
    "element",
    [
        "<enabled>true</enabled>",
        "<isPublic>Yes</isPublic>",
        "<status>ACTIVE</status>",
        "<order_status> <![CDATA[shipped]]> </order_status>",
        "<tier>GOLD</tier>",
        "<productId>Apple</productId>",
        "<color>red</color>",
        "<className>btn btn-primary</className>",
        "<handler>com.example.Main</handler>",
        "<value>IN_PROGRESS</value>",
        '<field name="currency">USD</field>',
    ],
)
def test_data_stays_and_is_named(tmp_path, element):
    file = f"<item>{element}<name>{{0}}</name><about>{{0}}</about></item>".format
    warnings = []
    assert rewritten(tmp_path, "a.xml", file("Brown rice"), hide, warnings)[0] == file("x")
    assert "values that a program reads" in warnings[0]


@pytest.mark.parametrize(
    "content",
    [
        "<title>WARNING</title>",
        "<status>Out of stock</status>",
        "<color>Red</color>",
        "<fruit>apple</fruit>",
        "<sign>STOP</sign><sign>Give way</sign>",
        "<p>It is <status>ACTIVE</status> now</p>",
        '<status translate="yes">ACTIVE</status>',
    ],
)
def test_text_is_not_taken_for_data(tmp_path, content):
    warnings = []
    text, _ = rewritten(tmp_path, "a.xml", f"<a>{content}</a>", hide, warnings)
    assert set(ElementTree.fromstring(text).itertext()) == {"x"}
    assert not warnings


def test_attributes_that_hold_text_are_named(tmp_path):
    warnings = []
    rewritten(tmp_path, "a.xml", '<a id="b" class="c de" label="Save" help="Saves the file."/>', warnings=warnings)
    assert warnings == ["These attributes seem to hold text, and were not translated: label, help."]
