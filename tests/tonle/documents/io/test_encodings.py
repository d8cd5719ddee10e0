"""Which encoding a file is read in. The sentences are model-written."""

import io
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.tonle.documents.rewriting import rewritten
from tonle.charsets import codec_for
from tonle.documents.document import Document
from tonle.documents.formats import rewrite
from tonle.documents.io.text_files import open_text
from tonle.encoding import decode
from tonle.errors import Unreadable

RUSSIAN = "Дети идут в новую школу, которая стоит на берегу большой реки. Это очень хорошо."
POLISH = "Dzieci idą do nowej szkoły, która stoi nad rzeką. Właśnie się zaczęły lekcje, więc można już wejść."
PO = 'msgid ""\nmsgstr ""\n"Language: de\\n"\n"Content-Type: text/plain; charset={}\\n"\n\nmsgid "a"\nmsgstr "{}"\n'
XLIFF = (
    '<?xml version="1.0" encoding="{}"?><xliff version="1.2"><file><body>'
    '<trans-unit id="1"><source>{}</source></trans-unit></body></file></xliff>'
)


def read(folder, data, name="a.txt", **options):
    (folder / name).write_bytes(data)
    document = Document(folder / name, name, "de", **options)
    with open_text(document) as file:
        return file.read(), document.warnings


@pytest.mark.parametrize(
    ("name", "template"),
    [
        ("a.html", '<!-- <meta charset="koi8-r"> --><meta charset={}><p>{}</p>'),
        ("a.html", '<meta name=description content="charset=koi8-r"><META CHARSET="{}"><p>{}</p>'),
        ("a.htm", "<style>" + " " * 5000 + '</style><meta content="text/html; charset={}" http-equiv=Content-Type>{}'),
        ("a.xml", "<?xml version='1.0' encoding='{}'?><p>{}</p>"),
        ("a.po", PO),
        ("a.xlf", XLIFF),
    ],
    ids=range(6),
)
@pytest.mark.parametrize(
    ("label", "codec", "text"),
    [("ISO-8859-15", "iso8859-15", "œ€"), ("x-cp1251", "cp1251", "я"), ("latin1", "cp1252", "“é”")],
)
def test_a_declared_encoding_is_honoured_and_the_result_declares_utf8(tmp_path, name, template, label, codec, text):
    result, _ = rewritten(tmp_path, name, template.format(label, text).encode(codec), change=list)
    assert text in result
    assert label not in result


@pytest.mark.parametrize(("label", "codec"), [("windows-1251", "utf-8"), ("utf-8", "cp1252"), ("ansi", "cp1252")])
def test_a_declaration_that_the_bytes_disprove_is_passed_over(label, codec):
    text = f'<meta charset="{label}"><p>The café is open.'
    assert decode(text.encode(codec), "a.html") == text


@pytest.mark.parametrize("shift", range(3))
def test_a_long_line_of_utf8_may_be_sampled_to_the_middle_of_a_character(shift):
    text = "a" * shift + "ទឹក" * 20_000
    assert decode(text.encode(), "a.txt") == text


@pytest.mark.parametrize(
    ("text", "codec"),
    [
        (RUSSIAN, "cp1251"),
        (RUSSIAN, "koi8-r"),
        (POLISH, "cp1250"),
        ("子どもたちは川のそばにある新しい学校へ行きます。", "shift_jis"),
        ("子どもたちは川のそばにある新しい学校へ行きます。", "iso2022_jp"),
        ("孩子们每天都去河边的新学校上课，他们非常高兴。", "gbk"),
        ("เด็กทุกคนไปโรงเรียนใหม่ที่อยู่ใกล้แม่น้ำ", "tis-620"),
        ("He said “café”—no.", "cp1252"),
        ("The house\xa0is big.\xa0\xa0\xa0It is old.\n" * 5, "cp1252"),
        ("½ cup of crème", "cp1252"),
    ],
)
def test_an_undeclared_encoding_is_found_after_any_amount_of_ascii(tmp_path, text, codec):
    text = "The door is open.\n" * 5000 + text
    assert read(tmp_path, text.encode(codec))[0] == text


def test_an_ambiguous_file_is_refused_until_its_encoding_is_stated(tmp_path):
    data = "Dziękuję".encode("cp1250")
    with pytest.raises(Unreadable, match=r"a\.txt is not UTF-8.* `encoding`"):
        read(tmp_path, data)
    assert read(tmp_path, data, encoding="windows-1250") == ("Dziękuję", [])


def test_a_close_decision_for_windows_1252_is_told(tmp_path):
    _, warnings = read(tmp_path, "naïve résumé".encode("cp1252"))
    assert "was read as Windows-1252" in warnings[0]


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_stated_encoding_leaves_unicode_files_alone(tmp_path, codec):
    assert read(tmp_path, RUSSIAN.encode(codec), encoding="cp1250")[0] == RUSSIAN


def test_the_previous_translation_has_an_encoding_of_its_own(tmp_path):
    (tmp_path / "a.po").write_bytes(PO.format("CHARSET", "").encode() + "# я\n".encode("cp1251"))
    (tmp_path / "old").write_bytes(PO.format("ISO-8859-15", "5 €").encode("iso8859-15"))
    document = Document(tmp_path / "a.po", "a.po", "de", previous=tmp_path / "old", encoding="cp1251")
    out = io.BytesIO()
    rewrite(document, out, lambda unit, _: unit)
    assert re.findall("5 €|я", out.getvalue().decode()) == ["5 €", "я"]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("text", ["ទឹកស្អាត", "naïve"])
def test_a_stray_byte_in_utf8_is_refused_with_its_line(tmp_path, text, line_end):
    data = line_end.join([text, "", "caf"]).encode() + b"\xe9 ouvert"
    with pytest.raises(Unreadable, match="is UTF-8 text, but line 3 has a byte that is not"):
        read(tmp_path, data)


@given(st.lists(st.sampled_from(["\x1b[31m", "\x1b(B", "\f", "\a", "\n", "GIF89a", "ID3", "~{", "+AG", "é", "ក", "a"])))
def test_utf8_with_control_codes_is_read_exactly(pieces):
    text = "".join(pieces)
    assert decode(text.encode(), "a.txt") == text


@pytest.mark.parametrize("label", ["", "zlib", "rot13", "unicode_escape", "idna", "x-user-defined", "a\0b", "ក"])
def test_only_charsets_are_encodings(label):
    assert codec_for(label) is None


def test_a_chapter_of_a_book_may_declare_its_encoding_whatever_its_name():
    chapter = '<html><head><meta charset="iso-8859-2"/></head><body>ż</body></html>'
    assert decode(chapter.encode("iso8859-2"), "book/1.xml") == chapter
