import pytest

from tests.tonle.documents.rewriting import rewritten
from tonle.errors import Unreadable


def test_a_page_declares_its_new_language_and_encoding(tmp_path):
    page = '<html lang="en"><meta charset="windows-1252">\r\n<p>A café</p>'
    text, _ = rewritten(tmp_path, "a.html", page.encode("cp1252"))
    assert text == '\ufeff<html lang="de"><meta charset="utf-8">\r\n<p>A CAFÉ</p>'


def test_deep_nesting_is_refused_by_name(tmp_path):
    with pytest.raises(Unreadable, match=r"a\.html: Elements are nested"):
        rewritten(tmp_path, "a.html", "<div>" * 1000)


@pytest.mark.parametrize(
    "page",
    [
        '<p>{}<FONT FACE="Khek Mool, Arial"><b>km&lt;úCa</b></FONT>',
        '<div style="font-family:&quot;Limon S1&quot;"><p>ksikr<p style="font: 9px Arial">{}</div>',
        "<style><!-- p,b {{font: bold 22pt/1.2 'Limon R1'}} .e {{font-family: Arial}} --></style><p>sala<p class=e>{}",
        "<style>@media print {{ #a > p:first-child {{font-family: Truth1}} }}</style><b id=a><p>sala</p></b><p>{}",
        "<style>@font-face {{font-family: kh; src: url(f/limons1.ttf)}} b {{font-family: kh}}</style><b>sala</b><p>{}",
        '<link rel="stylesheet" href="a.css"><p class=k>RbeTskm&lt;úCamannamCapøÚvkarfa RkumRbwkSa<p>{}',
    ],
)
def test_text_in_a_legacy_font_stays_and_is_named(tmp_path, page):
    warnings = []
    text, _ = rewritten(tmp_path, "a.html", page.format("The law "), warnings=warnings)
    assert text.removeprefix('<meta charset="utf-8">') == page.format("THE LAW ")
    assert ["legacy Khmer font" in warning for warning in warnings] == [True]


def test_unicode_khmer_and_a_fallback_font_are_not_legacy(tmp_path):
    warnings = []
    page = '<font face="Limon S1">កម្ពុជា</font><p style="font-family:Khmer OS, Limon R1">The law'
    _, units = rewritten(tmp_path, "a.html", page, warnings=warnings)
    assert (len(units), warnings) == (2, [])


def test_what_a_reader_sees_is_translated_or_named(tmp_path):
    page = '<meta property="og:title" content="{0}"><optgroup label="{0}"><svg><text>Rice</text></svg>'.format
    warnings = []
    assert rewritten(tmp_path, "a.html", page("news"), warnings=warnings)[0] == page("NEWS")
    assert warnings == ["The text in drawings (<svg>) was not translated."]
