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
