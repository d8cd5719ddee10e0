import pytest

from tests.tonle.documents.rewriting import rewritten
from tonle.documents.markup.xml import rewrite_xml


def test_the_attributes_that_a_reader_sees_are_translated(tmp_path):
    file = """<doc><image id="a" alt="{}" title='{}' x:title="a"/><p translate="no" title="a"/></doc>""".format
    assert rewritten(tmp_path, "a.xml", file("a &amp; b", "c"))[0] == file("A &amp; B", "C")


def test_an_attributes_translation_stays_inside_its_quotes():
    assert rewrite_xml("<a alt='b'/>", lambda unit, where: ["<'\"&"]) == "<a alt='&lt;&#39;\"&amp;'/>"


def test_the_class_notranslate_is_honoured():
    source = '<a class="b notranslate" title="c">d</a>'
    assert rewrite_xml(source, lambda unit, where: ["x"]) == source


@pytest.mark.parametrize(
    "file",
    [
        "<rss><title>{}</title><language>en</language><pubDate>Mon, 4 Jan 2027</pubDate><guid>a</guid></rss>",
        '<feed xmlns="http://www.w3.org/2005/Atom"><title>{}</title><author><name>Ann Hill</name></author></feed>',
        "<svg><metadata><format>image</format></metadata><text>{}</text></svg>",
    ],
)
def test_only_the_prose_of_feeds_and_drawings_is_translated(tmp_path, file):
    assert rewritten(tmp_path, "a.xml", file.format("news"))[0] == file.format("NEWS")


@pytest.mark.parametrize(
    "file",
    [
        '<!-- a --><project xmlns="http://maven.apache.org/POM/4.0.0"><scope>test</scope></project>',
        "<urlset><url><changefreq>daily</changefreq></url></urlset>",
        "<plist><dict><key>name</key><string>app</string></dict></plist>",
        "<!DOCTYPE TS><TS><context><name>Window</name></context></TS>",
        '<menu\n xmlns:android="http://schemas.android.com/apk/res/android"><item title="open"/></menu>',
        '<h:html xmlns="http://www.w3.org/2002/xforms"><value>yes</value></h:html>',
    ],
)
def test_a_file_that_a_program_reads_stays_with_a_warning(tmp_path, file):
    warnings = []
    assert rewritten(tmp_path, "a.xml", file, warnings=warnings) == (file, [])
    assert "which a program reads" in warnings[0]
