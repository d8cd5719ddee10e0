import re
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from tests.tonle.documents.catalogues.rewriting import backwards, mark, translated
from tests.tonle.documents.rewriting import rewritten, shout
from tonle.documents.catalogues.keyed.xml.android_text import AndroidText
from tonle.errors import Unreadable
from tonle.text.units.unit import Tag, merge

START = '<resources xmlns:xliff="urn:oasis:names:tc:xliff:document:1.2">'


def resources(body):
    return f"{START}{body}</resources>"


def run(folder, body, previous=None, **options):
    result = translated(folder, "strings.xml", resources(body), previous=previous and resources(previous), **options)
    return result.removeprefix(START).removesuffix("</resources>")


def string(content, name="a"):
    return f'<string name="{name}">{content}</string>'


def array(name, *items):
    return f'<string-array name="{name}">{"".join(f"<item>{item}</item>" for item in items)}</string-array>'


def plurals(**forms):
    items = "".join(f'\n <item quantity="{quantity}">{text}</item>' for quantity, text in forms.items())
    return f'<plurals name="a">{items}\n</plurals>'


@pytest.mark.parametrize(
    ("content", "unit", "written"),
    [
        (r"Don\'t \"go\"\nnow\u2026", ['Don\'t "go"\nnow…'], r"DON\'T \"GO\"\nNOW…"),
        ('" it\'s  so "', [" it's  so "], r"\u0020IT\'S \u0020SO\u0020"),
        ("\n  one\n  two\n", ["one two"], "\n  ONE TWO\n"),
        (r"\@me &amp; you&#160;too", ["@me & you\xa0too"], r"\@ME &amp; YOU\u00A0TOO"),
        ("go <!-- why --> on", ["go on"], "<!-- why -->GO ON"),
        (
            '<![CDATA[go <a href="x">on</a>]]>',
            ["go ", Tag("open", 0), "on", Tag("close", 0)],
            '<![CDATA[GO <a href="x">ON</a>]]>',
        ),
        ("go &lt;b>on&lt;/b>", ["go ", Tag("open", 0), "on", Tag("close", 0)], "GO &lt;b&gt;ON&lt;/b&gt;"),
        ('"go <b>on  up</b>"', ["go ", Tag("open", 0), "on up", Tag("close", 0)], "GO <b>ON UP</b>"),
        (
            'to <xliff:g id="a">Green <b>Hill</b></xliff:g>',
            ["to ", Tag("object", 0)],
            'TO <xliff:g id="a">Green <b>Hill</b></xliff:g>',
        ),
        ('"to &app;"', ["to ", Tag("object", 0)], 'TO "&app;"'),
        (r"go \ud83d\ude00", ["go ", Tag("object", 0)], r"GO \ud83d\ude00"),
        ("hi %name% of %town%", ["hi {0} of {1}"], "HI %name% OF %town%"),
    ],
)
def test_the_model_sees_what_the_app_shows(tmp_path, content, unit, written):
    result, units = rewritten(tmp_path, "strings.xml", resources(string(content)))
    assert units == [(unit, "key string/a")]
    assert result.replace(' formatted="false"', "") == resources(string(written))


@given(st.text("ab \n\t\r'\"\\@?<&]>u0\xa0\x01", min_size=1), st.sampled_from(["a", "<![CDATA[a]]>", "\r\n a "]))
def test_any_translation_is_read_back_as_it_was(text, source):
    written = AndroidText(source).write([text])
    etree.fromstring(string(written))
    assert AndroidText(written).unit == [text]


@pytest.mark.skipif(not shutil.which("aapt2"), reason="needs aapt2")
def test_aapt2_reads_what_a_model_wrote(tmp_path):
    text = '?it\'s  "50%" & \\ 20% <of>\u2003it '
    values = tmp_path / "values"
    values.mkdir()
    body = string("Open") + string("<![CDATA[Open]]>", "b")
    (values / "a.xml").write_text(resources(run(tmp_path, body, change=lambda unit: [text])), "utf-8")
    subprocess.run(["aapt2", "compile", values / "a.xml", "-o", tmp_path], check=True)
    dump = subprocess.check_output(["aapt2", "dump", "apc", tmp_path / "values_a.arsc.flat"], encoding="utf-8")
    assert re.findall(r'\(\) "(.*)" src=', dump) == [text, text]


@pytest.mark.parametrize(
    "resource",
    [
        '<string name="a" translatable="false">Open</string>',
        '<string-array name="a" translatable="false"><item>Open</item></string-array>',
        '<bool name="a">true</bool><color name="b">red</color><dimen name="c">1dp</dimen>',
        '<style name="a"><item name="android:text">Open</item></style>',
        '<item type="id" name="a">Open</item>',
        string("@string/open") + string(" @android:string/ok ", "b") + string("?attr/open", "c"),
        '<array name="a_labels"><item>true</item><item>12dp</item><item>@null</item></array>',
        "<!-- Open --><eat-comment/>",
    ],
)
def test_what_is_no_message_stays(tmp_path, resource):
    warnings = []
    assert run(tmp_path, resource, change=shout, warnings=warnings) == resource
    assert not warnings


@pytest.mark.parametrize(
    "resource",
    [
        array("sortValues", "Newest first"),
        array("themes", "light", "DARK", "followSystem"),
        string("light", "theme_default"),
        string("light") + array("theme_values", "@string/a"),
    ],
)
def test_a_preferences_values_stay_and_are_named(tmp_path, resource):
    warnings = []
    assert run(tmp_path, resource, change=shout, warnings=warnings) == resource
    assert "seem to be values" in warnings[0]


@pytest.mark.parametrize(
    "resource",
    [
        array("planets", "Open", "@string/a"),
        array("key_labels", "open"),
        string("Open it", "api_key"),
        '<item type="string" name="a">Open</item>',
    ],
)
def test_labels_are_translated(tmp_path, resource):
    assert run(tmp_path, resource) == re.sub("[Oo]pen", "OPEN", resource)


def test_a_translation_does_not_become_a_number(tmp_path):
    assert run(tmp_path, array("a", "One"), change=lambda unit: ["1"]) == array("a", '"1"')


@pytest.mark.parametrize(
    ("source", "translation", "written"),
    [
        ("%1$d percent", "%1$d% sicher", "%1$d%% sicher"),
        ("%d percent", "%%d", "%%%d"),
        ("%,d of 100%%", "%,d von 100%% %s", "%,d von 100%% %%s"),
        ("50 percent", "50 %", "50 %"),
    ],
)
def test_an_added_percent_sign_is_escaped_in_a_format_string(tmp_path, source, translation, written):
    assert run(tmp_path, string(source), change=lambda unit: [translation]) == string(written)


def test_a_form_without_its_count_is_a_format_string_too(tmp_path):
    result = run(tmp_path, plurals(one="One", other="%d"), change=lambda unit: ["1 %"] if unit == ["One"] else unit)
    assert result == plurals(one="1 %%", other="%d")


def test_arguments_that_change_places_are_numbered(tmp_path):
    assert run(tmp_path, string("%s of %d"), change=backwards) == string("%2$d of %1$s")
    source = string("<xliff:g>%s</xliff:g> of <xliff:g>%d</xliff:g>")
    result = run(tmp_path, source, change=lambda unit: merge(reversed(unit)))
    assert result == string("<xliff:g>%2$d</xliff:g> of <xliff:g>%1$s</xliff:g>")


@pytest.mark.parametrize(("source", "change"), [("Open %s", lambda unit: ["Auf"]), ("%s of %n %d", backwards)])
def test_a_string_whose_arguments_would_go_wrong_stays(tmp_path, source, change):
    warnings = []
    assert run(tmp_path, string(source), change=change, warnings=warnings) == string(source)
    assert "key string/a was not translated" in warnings[0]


def test_plurals_take_the_targets_categories(tmp_path):
    source = plurals(one="A file", other="%d files").replace("\n <item", "\n <!-- note -->\n <item", 1)
    for target, forms in [("km", ["other"]), ("ru", ["one", "few", "many", "other"])]:
        expected = plurals(**dict.fromkeys(forms, "%d FILES")).replace("\n <item", "\n <!-- note -->\n <item", 1)
        assert run(tmp_path, source, target=target) == expected


def test_only_what_previous_lacks_is_translated(tmp_path):
    tablet = '<string name="a" product="tablet">{}</string>'.format
    source = string("Open") + tablet("Open it") + string("Open", "b") + plurals(one="A file", other="%d files")
    previous = tablet("Auf") + '<string name="b"/>' + plurals(other="%d Akten") + string("Alt", "gone")
    expected = string("OPEN") + tablet("Auf") + string("OPEN", "b") + plurals(one="A FILE", other="%d Akten")
    assert run(tmp_path, source, previous) == expected + string("Alt", "gone")


def test_previous_keeps_its_own_settings_but_not_what_is_untranslatable(tmp_path):
    body = '<bool name="a">{}</bool><string name="b" translatable="false">{}</string>'.format
    warnings = []
    assert run(tmp_path, body("true", "new"), body("false", "old"), warnings=warnings) == body("false", "new")
    assert "bool/a" in warnings[0]


def test_a_previous_array_of_another_length_is_set_aside(tmp_path):
    source = array("a", "Open", "A file", "Files")
    warnings = []
    result = run(tmp_path, source, array("a", "Auf --- zu", "Akten"), warnings=warnings)
    comment, made = etree.fromstring(resources(result))
    assert "Akten" in comment.text
    assert [item.text for item in made] == ["OPEN", "A FILE", "Files"]
    assert "key array/a has other items" in warnings[0]
    assert run(tmp_path, source, result, change=shout) == result


@pytest.mark.parametrize("doctype", ["", '<!DOCTYPE resources [<!ENTITY app "Mail">]>', "<!DOCTYPE resources>"])
def test_previous_brings_its_entities_and_namespaces(tmp_path, doctype):
    previous = '<!DOCTYPE resources [<!ENTITY app "Post">]>' + resources(string("<xliff:g>&app;</xliff:g>"))
    result = translated(tmp_path, "a.xml", f"{doctype}<resources>{string('Open')}</resources>", previous=previous)
    assert "".join(etree.fromstring(result).itertext()) == "Post"


def test_the_locale_is_declared_and_checked(tmp_path):
    file = '<resources tools:locale="{}"><string name="a">{}</string></resources>'.format
    assert translated(tmp_path, "a.xml", file("en", "Open"), previous=file("en", "Auf")) == file("de", "Auf")
    with pytest.raises(Unreadable, match="is in fr, not de"):
        translated(tmp_path, "a.xml", file("en", "Open"), previous=file("fr", "Ouvrir"))
    with pytest.raises(Unreadable, match="not a file of Android resources"):
        translated(tmp_path, "a.xml", file("en", "Open"), previous="<doc/>")


def test_a_whole_file_may_be_untranslatable(tmp_path):
    source = f"<resources>{string('Open')}</resources>"
    assert translated(tmp_path, "donottranslate.xml", source) == source
    marked = source.replace("<resources", '<resources translatable="false"')
    assert translated(tmp_path, "a.xml", marked) == marked


def test_other_resources_are_general_xml(tmp_path):
    source = "<resources><item><title>Open it's</title></item></resources>"
    assert translated(tmp_path, "a.xml", source) == source.replace("Open", "OPEN")


def test_the_result_declares_utf8(tmp_path):
    file = '<?xml version="1.0" encoding="{}"?>\r\n<resources>\r\n<string name="a">\r\n{} é</string></resources>'.format
    result, _ = rewritten(tmp_path, "a.xml", file("UTF-16", "Open").encode("utf-16"), mark)
    assert result == "\ufeff" + file("UTF-8", "OPEN")


def test_a_broken_file_is_refused_with_its_line(tmp_path):
    with pytest.raises(Unreadable, match=r"strings\.xml: .* line 2"):
        run(tmp_path, string("\n<b>Open"))


def test_an_empty_root_is_opened_only_for_previous_entries(tmp_path):
    previous = resources(string("Alt"))
    assert translated(tmp_path, "a.xml", "<resources/>") == "<resources/>"
    assert translated(tmp_path, "a.xml", "<resources/>", previous=previous) == previous
