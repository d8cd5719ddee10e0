import pytest
from lxml import etree

from tests.tonle.documents.catalogues.rewriting import translated
from tests.tonle.documents.rewriting import shout
from tonle.errors import Unreadable

HEAD = '<root><!-- <data name="a"><value>Open</value></data> --><resheader name="a"><value>Open</value></resheader>'


def data(value, name="a", attributes="", comment="Open"):
    return f'\r\n<data name="{name}"{attributes}><value>{value}</value><comment>{comment}</comment></data>'


def run(folder, body, previous=None, name="a.resx", **options):
    previous = previous and f"{HEAD}{previous}</root>"
    result = translated(folder, name, f"{HEAD}{body}</root>", previous=previous, **options)
    return result.removeprefix(HEAD).removesuffix("</root>")


@pytest.mark.parametrize(
    "entry",
    [
        data(" Open it\r\n  &amp; go&#13; ", attributes=' xml:space="preserve"'),
        data("Open", attributes=' type="System.String, mscorlib"'),
        data("<![CDATA[Open & go]]>"),
        data("Open", "Menu.Tag"),
        '<data name="a">Open</data>',
    ],
)
def test_strings_are_translated(tmp_path, entry):
    assert run(tmp_path, entry) == entry.replace("Open", "OPEN", 1)


@pytest.mark.parametrize(
    "entry",
    [
        data("Open", attributes=' type="System.Windows.Forms.DockStyle, System.Windows.Forms"'),
        data("Open", attributes=' mimetype="application/x-microsoft.net.object.binary.base64"'),
        data("Open", "&gt;&gt;button1.Name") + data("Open", "button1.Tag"),
        data("Open", comment="The key. {Locked}"),
        '<metadata name="a"><value>Open</value></metadata>',
    ],
)
def test_all_else_stays(tmp_path, entry):
    assert run(tmp_path, entry) == entry


def test_a_windows_apps_settings_stay(tmp_path):
    entries = data("Auto", "Save.Width") + data("{}", "Save.Content")
    assert run(tmp_path, entries.format("Save"), name="a.resw", change=shout) == entries.format("SAVE")


def test_locked_words_stay(tmp_path):
    comment = "{Locked=&quot;add&quot;,&quot;%1&quot;}"
    result = run(tmp_path, data("use add for address %1", comment=comment), change=shout)
    assert result == data("USE add FOR ADDRESS %1", comment=comment)


@pytest.mark.parametrize(
    ("source", "translation", "expected"),
    [
        ("Open {0:N2} {{a}}", "{ {{a}} {{0:N2} {1} <&", "{{ {{a}} {{{0:N2} {{1}} <&"),
        ("Open", "{a}", "{a}"),
        ("Open {0,-5}", "Auf", "Open {0,-5}"),
    ],
)
def test_a_format_string_keeps_its_items_and_gains_none(tmp_path, source, translation, expected):
    result = run(tmp_path, data(source), change=lambda unit: [translation])
    assert etree.fromstring(result).findtext("value") == expected


def test_previous_keeps_its_strings_and_its_layout(tmp_path):
    size = ' type="System.Drawing.Size, System.Drawing"'
    source = data("Open") + data("Open", "b") + data("75, 23", "c", size) + data("New", "&gt;&gt;c.Parent")
    previous = data("", "b") + data("Auf") + data("99, 23", "c", size) + data("Old", "&gt;&gt;c.Parent")
    expected = data("Auf") + data("OPEN", "b") + data("99, 23", "c", size) + data("New", "&gt;&gt;c.Parent")
    assert run(tmp_path, source, previous) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [("<a/>", "not a .NET resource file"), ("<root/><root/>", "more than one root"), ("<root>" * 99, "levels deep")],
)
def test_another_file_is_refused(tmp_path, text, cause):
    with pytest.raises(Unreadable, match=cause):
        translated(tmp_path, "a.resx", text)


def test_an_entry_that_has_left_the_source_stays_without_a_second_header(tmp_path):
    assert run(tmp_path, data("Open"), data("Alt", "gone")) == data("OPEN") + data("Alt", "gone")
