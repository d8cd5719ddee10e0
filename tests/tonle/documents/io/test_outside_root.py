import pytest

from tonle.documents.document import Document
from tonle.documents.io.archive import parse_xml
from tonle.errors import Unreadable


@pytest.mark.parametrize("layout", ["{}<a/>", "<a/>{}"])
def test_comments_outside_the_root_are_limited(tmp_path, layout):
    document = Document(tmp_path / "a.xliff", "a.xliff", "de")
    assert parse_xml(document, layout.format("<!--a--><?b?>" * 500).encode(), "it").tag == "a"
    with pytest.raises(Unreadable, match="more than 1000 comments"):
        parse_xml(document, layout.format("<!--a--><?b?>" * 501).encode(), "it")
