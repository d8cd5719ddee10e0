import zipfile

import pytest
from lxml import etree

from benchmarks.samples.epub import make
from tests.tonle.documents.office.odt.test_odt import translated
from tonle.documents.document import Document
from tonle.documents.io.archive import check_archive
from tonle.errors import Unreadable


@pytest.mark.parametrize("version", [2, 3])
def test_chapters_contents_and_details_are_translated_but_not_authors(tmp_path, version):
    make(tmp_path / "a.epub", ["First part", "Fish & chips."], version)
    parts, _ = translated(tmp_path / "a.epub")
    texts = {name: list(etree.fromstring(parts[name].encode()).itertext()) for name in list(parts)[1:]}
    assert "".join(texts["book/1.xhtml"]) == "THE RIVERFIRST PART\nFISH & CHIPS.\n"
    assert {"THE RIVER", "Mary Stone", "FIRST PART"} <= set(texts["book/toc.ncx"])
    assert {"THE RIVER", "Mary Stone", "<p>A SHORT BOOK.</p>", "de"} <= set(texts["book/package.opf"])
    assert version == 2 or "FIRST PART" in texts["book/nav.xhtml"]
    assert not any('lang="en"' in content for content in parts.values())


def encrypted(path, algorithm, part):
    make(path, ["First part"])
    item = f'<EncryptionMethod Algorithm="{algorithm}"/><CipherData><CipherReference URI="{part}"/></CipherData>'
    with zipfile.ZipFile(path, "a") as file:
        file.writestr("META-INF/encryption.xml", f"<encryption><EncryptedData>{item}</EncryptedData></encryption>")
    return Document(path, path.name, "de")


def test_drm_is_refused_but_masked_fonts_are_not(tmp_path):
    check_archive(encrypted(tmp_path / "a.epub", "http://www.idpf.org/2008/embedding", "book/font.dat"))
    with pytest.raises(Unreadable, match=r"a\.epub is protected by DRM"):
        check_archive(encrypted(tmp_path / "a.epub", "http://www.w3.org/2001/04/xmlenc#aes128-cbc", "book/1.xhtml"))


def test_text_that_a_style_sheet_sets_in_a_legacy_font_stays(tmp_path):
    make(tmp_path / "a.epub", ["First part", "ksikr"])
    with zipfile.ZipFile(tmp_path / "a.epub") as old, zipfile.ZipFile(tmp_path / "b.epub", "w") as new:
        for name in old.namelist():
            content = old.read(name).replace(b"</head>", b'<link rel="stylesheet" href="k.css"/></head>')
            new.writestr(
                name, content.replace(b"</manifest>", b'<item href="k.css" media-type="text/css"/></manifest>')
            )
        new.writestr("book/k.css", 'p { font-family: "Limon S1" }')
    parts, _ = translated(tmp_path / "b.epub")
    assert "ksikr" in parts["book/1.xhtml"]
    assert "FIRST PART" in parts["book/1.xhtml"]
