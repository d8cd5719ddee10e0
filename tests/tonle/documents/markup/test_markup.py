"""HTML and XML, through a translator that shouts and moves tags about."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from tonle.documents.markup.html import rewrite_html
from tonle.documents.markup.html_file import declare_utf8
from tonle.documents.markup.xml import rewrite_xml
from tonle.errors import BadRequest
from tonle.text.units.unit import Tag

SIGNS = {"open": "[", "close": "]", "object": "@", "anchor": "^", "break": "/"}


def shout(unit, where):
    return [item.upper() if isinstance(item, str) else item for item in unit]


def mirror(unit, where):
    swap = {"open": "close", "close": "open"}
    return [i.upper() if isinstance(i, str) else Tag(swap.get(i.kind, i.kind), i.id) for i in reversed(unit)]


def record(rewrite, text, translate=lambda unit, where: unit, **options):
    calls = []
    return rewrite(text, lambda *call: calls.append(call) or translate(*call), **options), calls


def units(rewrite, text, **options):
    result, calls = record(rewrite, text, **options)
    assert result == text
    return ["".join(i if isinstance(i, str) else SIGNS[i.kind] for i in unit) for unit, _ in calls]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('<P>Open the <A href="a>b"><b>red</b> gate</A>\n\t now.</P>', ["Open the [[red] gate] now."]),
        ("<td>One<td>12<td><button>Go</button>Two", ["One", "Go", "Two"]),
        ("Run <code>a <b>b</b></code> or <img src=x><svg><title>t</title></svg>", ["Run @ or @@"]),
        ("One <br>\n two<!-- c --> th<wbr>ree<sup><a>[1]</a></sup><i></i>.", ["One/two^ th^ree^^."]),
        ("<a>Home</a> | <a><b>About</b> us</a>", ["Home", "[About] us"]),
        ("<b>Shut</b> <i>it</i>.", ["[Shut] [it]."]),
        ("<x-card><x-a>One</x-a><x-a>Two <x-b>more</x-b></x-a></x-card>", ["One", "Two [more]"]),
        ("a <b>b <i>c</b> d</i> e", ["a [b ^c] d^ e"]),
        ("<a>One<div>Two</div></a>", ["One", "Two"]),
        ("<p translate=no>One<p>Two<ul><li class='a notranslate'>x<ul><li>y</ul><li>Three</ul>", ["Two", "Three"]),
        ("<b><p translate=no>One</b> two</p>Three", ["Three"]),
        ("<div translate=no>a <img alt=b> <i translate=yes>Yes</i> c</div>", ["Yes"]),
        ("<script>a<b; '<p>x'</script><style>p{}</style><pre>x</pre><textarea><p>x</textarea>", []),
        ("<script src='a'/><title>A <b> c</title>", ["A <b> c"]),
        ("<!DOCTYPE html><?x a>b ?><![CDATA[ a>b ]]>1 < 2 & {{ x }} a<b", ["1 < 2 & {{ x }} a<b"]),
        ("<p>&nbsp;&copy; 12</p>A &what; &lt;b&gt;", ["A @ <b>"]),
        ("<input type=submit value=Go><input value=x><meta name=description content=Hi>", ["Go", "Hi"]),
    ],
)
def test_html_is_cut_into_units(text, expected):
    assert units(rewrite_html, text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<p>\n  a\n  b <br>\n  c\n</p>", "<p>\n  A B <br>\n  C\n</p>"),
        ("a&nbsp;&copy; &lt;i&gt; & &what; &#101;e", "A&nbsp;&copy; &lt;I&gt; &amp; &what; EE"),
        ("a <img alt=b title = 'c &amp; d' src=e>", "A <img alt=\"B\" title = 'C &amp; D' src=e>"),
        ("a {% 1 > 2 %} > b", "A {% 1 > 2 %} &gt; B"),
        ("<textarea placeholder=a>b</textarea>", '<textarea placeholder="A">b</textarea>'),
        (
            '<i aria-valuetext="low" aria-describedby="hint"></i>',
            '<i aria-valuetext="LOW" aria-describedby="hint"></i>',
        ),
    ],
)
def test_html_keeps_its_layout_and_spelling(text, expected):
    assert rewrite_html(text, shout) == expected


def test_tags_move_with_their_words():
    assert rewrite_html("<p>a <b id=x>b</b> <img></p>", mirror) == "<p><img> <b id=x>B</b>A </p>"


def test_a_translation_cannot_become_markup():
    result = rewrite_html("<p title=a lang=b alt='c'>d", lambda unit, where: ["<\"'&"])
    assert result == "<p title=\"&lt;&quot;'&amp;\" lang=b alt='&lt;\"&#39;&amp;'>&lt;\"'&amp;"


@pytest.mark.parametrize("rewrite", [rewrite_html, rewrite_xml])
def test_options_name_elements(rewrite):
    assert units(rewrite, "a <i>b <u translate='yes'>c</u></i>", ignore=["i"]) == ["a @"]
    assert units(rewrite, "a <i>b</i> c", splitting=["i"]) == ["a", "b", "c"]
    assert units(rewrite, "<p>a </p><p>b</p><div>c</div>", non_splitting=["p"]) == ["[a ][b]", "c"]


@pytest.mark.parametrize("rewrite", [rewrite_html, rewrite_xml])
def test_units_know_their_line(rewrite):
    assert [where for _, where in record(rewrite, "<p>a\nb</p>\n<p>\nc</p>")[1]] == ["line 1", "line 4"]


@pytest.mark.parametrize("rewrite", [rewrite_html, rewrite_xml])
def test_nesting_is_limited(rewrite):
    assert units(rewrite, "<b>" * 256 + "a" + "</b>" * 256) == ["a"]
    with pytest.raises(BadRequest, match="256"):
        rewrite("<b>" * 257, shout)


@pytest.mark.parametrize("item", ["<p>", "<li>", "<br>", "<td>", "<tr><td><b>", "<dt><dd>", "<option>", "<p><font>"])
def test_omitted_end_tags_are_not_nesting(item):
    assert rewrite_html(f"{item}a" * 1000, shout) == f"{item}A" * 1000


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ("<html lang=en xml:lang='en'>", "km", "<html lang=\"km\" xml:lang='km'>"),
        ("<HTML>", "ar", '<HTML lang="ar" dir="rtl">'),
        ('<html lang dir="rtl">', "de", '<html lang="de" dir="ltr">'),
        ("<html>", "qqq", '<html lang="qqq">'),
    ],
)
def test_the_language_is_declared(text, language, expected):
    assert rewrite_html(text, shout, language) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<meta charset=latin1>é", '<meta charset="utf-8">é'),
        ("<meta charset=UTF-8>é", "<meta charset=UTF-8>é"),
        (
            "<meta http-equiv=Content-Type content='a; charset=x'>",
            "<meta http-equiv=Content-Type content='a; charset=utf-8'>",
        ),
        ("<?xml version='1.0' encoding='latin1'?>é", "<?xml version='1.0' encoding='utf-8'?>é"),
        ("<!doctype html>\n<html><head><title>é", '<!doctype html>\n<html><head><meta charset="utf-8"><title>é'),
        ("<html xmlns='x'><head></head>é", "<html xmlns='x'><head><meta charset=\"utf-8\"/></head>é"),
        ("<!-- <meta charset=x> --><p>é", '<meta charset="utf-8"><!-- <meta charset=x> --><p>é'),
        ("<p>e", "<p>e"),
    ],
)
def test_utf8_is_declared(text, expected):
    assert declare_utf8(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<r><a id='x'>One</a><b>Two <p>more</p><x/></b></r>", ["One", "Two [more]@"]),
        ("<p>See <l><i>one</i><i>two</i></l></p>", ["See", "one", "two"]),
        ("<a its:translate='no'>x</a><a>y <code>z</code> <Code>w</Code></a>", ["y @ [w]"]),
        ("<a xml:space='preserve'>a\n b</a><a>a\n b</a>", ["a\n b", "a b"]),
        ('<!DOCTYPE a [<!-- it\'s --><!ENTITY e "x ]> y">]><a>b &e; &copy; &amp;</a>', ["b @ @ &"]),
        ("no root", ["no root"]),
    ],
)
def test_xml_is_cut_into_units(text, expected):
    assert units(rewrite_xml, text) == expected


def test_cdata_stays_cdata():
    assert rewrite_xml("<a><![CDATA[ b & <c ]]></a>", shout) == "<a><![CDATA[ B & <C ]]></a>"
    assert etree.fromstring(rewrite_xml("<a><![CDATA[b]]></a>", lambda unit, where: ["]]", ">"])).text == "]]>"


@pytest.mark.parametrize("text", ["<a>\n</b>", "\n<a>", "\n</a>", "\n1 < 2"])
def test_ill_formed_xml_is_refused_with_its_line(text):
    with pytest.raises(BadRequest, match="line 2"):
        rewrite_xml(text, shout)


NAMES = st.sampled_from(["p", "b", "a", "li", "td", "code", "sup", "svg", "title", "script", "br", "x-y"])
ATTRIBUTES = st.sampled_from(["", "", ' translate="no"', ' translate="yes"', " title='a\n b'"])
TEXTS = ["word", " ", "\n", ".", "&amp;", "&#233;", "<!-- c -->", "<![CDATA[ a< ]]>", "<br/>", "<?p i?>", "{{ a }}"]
SOUP = st.lists(
    st.sampled_from([*TEXTS, *"<>&\"'=/", "<!--", "<a ", "&x;", "&#0;", "<!doctype"])
    | st.builds("<{}{}>".format, NAMES, ATTRIBUTES)
    | st.builds("</{}>".format, NAMES),
    max_size=40,
).map("".join)
TREES = st.recursive(
    st.sampled_from(TEXTS),
    lambda inner: st.builds(
        "<{0}{1}>{2}</{0}>".format,
        NAMES.filter(lambda name: name not in ("script", "title", "br")),
        ATTRIBUTES,
        st.lists(inner).map("".join),
    ),
)


@given(SOUP | st.text())
def test_any_html_comes_back_unchanged_from_well_nested_units(text):
    result, calls = record(rewrite_html, text)
    assert result == text
    assert record(rewrite_html, text, mirror)[1] == calls
    for unit, _ in calls:
        tags, opened = [item for item in unit if isinstance(item, Tag)], []
        ids = [tag.id for tag in tags if tag.kind != "close"]
        assert ids == list(range(len(ids)))
        for tag in tags:
            if tag.kind == "open":
                opened.append(tag.id)
            elif tag.kind == "close":
                assert opened.pop() == tag.id
        assert not opened


@pytest.mark.parametrize("rewrite", [rewrite_html, rewrite_xml])
@given(TREES)
def test_well_formed_markup_stays_well_formed(rewrite, text):
    def tags(text):
        return sorted(element.tag for element in etree.fromstring(f"<r>{text}</r>").iter("*"))

    assert record(rewrite, text)[0] == text
    assert tags(rewrite(text, mirror)) == tags(text)
