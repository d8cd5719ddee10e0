import pytest

from tests.tonle.documents.rewriting import rewritten
from tonle.errors import Unreadable


def test_a_file_declares_its_new_encoding(tmp_path):
    source = '<?xml version="1.0" encoding="UTF-16"?><a id="x">A café</a>'.encode("utf-16")
    assert rewritten(tmp_path, "a.xml", source)[0] == '\ufeff<?xml version="1.0" encoding="UTF-8"?><a id="x">A CAFÉ</a>'


def test_a_broken_file_is_refused_by_name(tmp_path):
    with pytest.raises(Unreadable, match=r"a\.xml: .* line 2"):
        rewritten(tmp_path, "a.xml", "<a>\n</b>")
