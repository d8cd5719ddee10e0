import io
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tonle.documents.document import Document
from tonle.documents.io import archive
from tonle.documents.io.archive import check_archive, open_archive
from tonle.errors import TooLarge, Unreadable
from tonle.settings import DocumentLimits


def zipped(*parts, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as file:
        for name, content in parts:
            file.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_STORED if name == "mimetype" else method)
    return out.getvalue()


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("archive") / "upload"

    def save(content, **options):
        path.write_bytes(content)
        return Document(path, "book.odt", "de", **options)

    return save


def rewritten(document, edit=lambda root: None):
    out = io.BytesIO()
    with open_archive(document) as source:
        source.rewrite(out, lambda part: source.edited(part, edit) if part.endswith(".xml") else None)
    return out


def test_only_changed_parts_differ_and_order_and_compression_stay(saved):
    parts = [("mimetype", b"x/y"), ("z.xml", b"<a  b='1'></a>"), ("../up", b"\0\1"), ("d/", b""), ("c.xml", b"<c/>")]
    out = rewritten(saved(zipped(*parts)), lambda root: root.tag == "c" and root.set("n", "é"))
    result = zipfile.ZipFile(out)
    assert [(name, result.read(name)) for name in result.namelist()[:-1]] == parts[:-1]
    assert result.read("c.xml").endswith('<c n="é"/>'.encode())
    assert [entry.compress_type for entry in result.infolist()] == [0, 8, 8, 8, 8]
    assert out.getvalue()[30:41] == b"mimetypex/y"


def test_what_cannot_be_read_is_refused_at_upload(saved):
    locked = bytearray(zipped(("a", "b")))
    locked[locked.index(b"PK\1\2") + 8] |= 1
    with pytest.warns(UserWarning, match="Duplicate"):
        twice = zipped(("a", "b"), ("a", "c"))
    for content, cause in [
        (b"plain text", "cut short"),
        (zipped(("a", "b"))[:-30], "cut short"),
        (locked, "password"),
        (zipped(("META-INF/manifest.xml", "<m><m:encryption-data/></m>")), "password"),
        (twice, "2 parts named a"),
        (zipped(("a", "b"), method=zipfile.ZIP_BZIP2), "compressed"),
    ]:
        with pytest.raises(Unreadable, match=f"book.odt.*{cause}"):
            check_archive(saved(content))


def test_size_and_number_of_parts_are_limited(saved, monkeypatch):
    content = zipped(("a", "x" * 600), ("b", "x" * 600))
    check_archive(saved(content, limits=DocumentLimits(max_unpacked_bytes=1200)))
    with pytest.raises(TooLarge, match="1199"):
        check_archive(saved(content, limits=DocumentLimits(max_unpacked_bytes=1199)))
    monkeypatch.setattr(archive, "MOST_ENTRIES", 1)
    with pytest.raises(TooLarge, match="parts"):
        check_archive(saved(content))


@pytest.mark.parametrize(
    ("xml", "cause"),
    [
        ('<!DOCTYPE a [<!ENTITY e "text">]><a>&e;</a>', "declares XML entities"),
        ("<a>" * 300 + "</a>" * 300, "nests more than 256"),
        ("<a>\n<b></a>", "is not well-formed XML at line 2"),
    ],
)
def test_bad_xml_is_refused_by_part(saved, xml, cause):
    with pytest.raises(Unreadable, match=f"a.xml {cause}"):
        rewritten(saved(zipped(("a.xml", xml))))


@given(st.data())
def test_damage_anywhere_is_harmless_or_explained(saved, data):
    content = bytearray(zipped(("a.xml", "<a>text</a>"), ("b", "image")))
    content[data.draw(st.integers(0, len(content) - 1))] = data.draw(st.integers(0, 255))
    try:
        assert zipfile.ZipFile(rewritten(saved(content))).testzip() is None
    except (Unreadable, TooLarge) as error:
        assert "book.odt" in str(error)
