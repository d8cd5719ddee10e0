"""What every format's messages go through."""

import json
import re

import pytest

from tests.tonle.documents.catalogues.rewriting import backwards, translated

XCODE = '<header><tool tool-id="com.apple.dt.xcode"/></header>'
UNIT = '<body><trans-unit id="1"><source><![CDATA[TEXT]]></source></trans-unit></body>'
WITHOUT_MENUS = {
    "strings.xml": '<resources><string name="a"><![CDATA[TEXT]]></string></resources>',
    "a.strings": '"a" = "TEXT";',
    "xcode.xliff": f'<xliff version="1.2"><file>{XCODE}{UNIT}</file></xliff>',
    "en.json": '{"a": "TEXT"}',
    "a.arb": '{"a": "TEXT"}',
    "en.yml": "a: 'TEXT'",
}
FILES = WITHOUT_MENUS | {
    "a.po": 'msgid "TEXT"\nmsgstr ""\n',
    "a.xlf": f'<xliff version="1.2"><file>{UNIT}</file></xliff>',
    "a.resx": '<root><data name="a"><value><![CDATA[TEXT]]></value></data></root>',
    "messages.properties": "a=TEXT",
}


def sent(folder, name, text):
    units = []
    translated(folder, name, FILES[name].replace("TEXT", text), change=lambda unit: units.append(unit) or unit)
    return ["".join(part if isinstance(part, str) else "_" for part in unit) for unit in units]


@pytest.mark.parametrize("name", WITHOUT_MENUS)
@pytest.mark.parametrize("text", ["Tom &Jerry", "Enter a Zip_code:"])
def test_web_and_mobile_strings_have_no_accelerators(tmp_path, name, text):
    assert sent(tmp_path, name, text) == [text]


@pytest.mark.parametrize("name", ["a.po", "a.xlf", "a.resx", "messages.properties", "en.json", "en.yml"])
def test_desktop_menus_have_them(tmp_path, name):
    assert sent(tmp_path, name, "E&xit") == ["Exit"]


@pytest.mark.parametrize("name", FILES)
def test_a_variable_is_kept_whole_even_in_an_attribute(tmp_path, name):
    assert sent(tmp_path, name, "Ask <a href=%url%>%user_name%</a> or %name%") == ["Ask _{1}_ or {2}"]


@pytest.mark.parametrize("name", FILES)
def test_the_fields_of_a_date_are_never_numbered(tmp_path, name):
    result = translated(tmp_path, name, FILES[name].replace("TEXT", "%B of %Y"), change=backwards)
    assert "$" not in result


@pytest.mark.parametrize("name", ["en.json", "en.yml"])
@pytest.mark.parametrize(
    ("text", "forms"),
    [
        ("car | cars", ["car", "cars"]),
        ("{0} None|[1,19] Some|[20,*] Many (:count)", ["None", "Some", "Many (:count)"]),
        ("Hello {{ name | upper }}", ["Hello {{ name | upper }}"]),
        ("Type (yes|no) here", ["Type (yes|no) here"]),
    ],
)
def test_forms_between_bars_are_translated_apart(tmp_path, name, text, forms):
    assert sent(tmp_path, name, text) == forms


def test_a_bar_that_the_model_adds_starts_no_form(tmp_path):
    result = translated(tmp_path, "en.json", '{"a": "car | cars"}', change=lambda unit: ["a|b"])
    assert result == '{"a": "a¦b | a¦b"}'


@pytest.mark.parametrize(
    ("answer", "wanted"), [("{1}សូមអាន{0}។", ":Nameសូមអាន@:a.terms ។"), ("{1}: {0} lesen", ":Name: @:a.terms lesen")]
)
def test_no_word_is_joined_to_the_key_of_a_link(tmp_path, answer, wanted):
    result = translated(tmp_path, "en.json", '{"a": "Read @:a.terms now, :Name"}', change=lambda unit: [answer])
    assert json.loads(result)["a"] == wanted


def test_a_percent_sign_before_a_letter_is_doubled_in_gettext(tmp_path):
    source = '#, python-format\nmsgid "Half of %(name)s"\nmsgstr ""\n'
    result = translated(tmp_path, "a.po", source, change=lambda unit: ["50%ig %(name)s"])
    assert re.search(r'msgstr "50%%ig %\(name\)s"', result)
