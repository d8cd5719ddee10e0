import io

import pytest

from tonle.documents.document import Document
from tonle.documents.io.text_files import open_text, write_text
from tonle.errors import Unreadable


def saved(folder, data):
    (folder / "a.txt").write_bytes(data)
    return Document(folder / "a.txt", "a.txt", "de")


def read(document):
    with open_text(document) as file:
        return file.read()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("before", [0, 16_380, 16_381, 1_000_000])
def test_an_accent_is_read_however_late_it_comes(tmp_path, encoding, before):
    text = ("word\r\nword\n" * 100_000)[:before] + "café\rend"
    assert read(saved(tmp_path, text.encode(encoding))) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("shift", range(13))
def test_the_sample_may_end_inside_a_character(tmp_path, encoding, shift):
    text = "a" * shift + "ទឹក😀" * 20_000
    assert read(saved(tmp_path, text.encode(encoding))) == text


def test_a_late_change_of_encoding_is_refused_with_its_place(tmp_path):
    with pytest.raises(Unreadable, match=r"a\.txt is UTF-8 text, but line 100001 has a byte that is not"):
        read(saved(tmp_path, "café\n".encode() * 100_000 + b"caf\xe9\n"))


def test_binary_data_is_refused(tmp_path):
    with pytest.raises(Unreadable, match=r"a\.txt is not text"):
        read(saved(tmp_path, bytes(range(256))))


@pytest.mark.parametrize(
    ("source", "bom", "marked"),
    [
        (b"", None, False),
        ("é".encode(), None, False),
        ("e".encode("utf-8-sig"), None, True),
        ("e".encode("utf-16"), None, True),
        ("é".encode("cp1252"), None, True),
        (b"e", True, True),
        ("e".encode("utf-8-sig"), False, False),
    ],
)
def test_output_is_marked_if_the_source_was_not_plain_utf8(tmp_path, source, bom, marked):
    out = io.BytesIO()
    with write_text(saved(tmp_path, source), out, bom) as file:
        file.write("ក\r\n\n")
    assert out.getvalue() == "ក\r\n\n".encode("utf-8-sig" if marked else "utf-8")
