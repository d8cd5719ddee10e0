import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tonle.encoding import decode
from tonle.errors import BadRequest


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["", "é", "café", "€5", "«", "“Hi”", "é,è\n", '<meta charset="windows-1252">é'])
def test_tiny_files_are_read_exactly(text, encoding):
    assert decode(text.encode(encoding), "a.txt") == text


@pytest.mark.parametrize("first", ["3 × 4", "à la carte", "25 °C", "37ºC"])
def test_a_few_symbols_among_english_are_not_taken_for_another_script(first):
    text = f"Item;Price\r\nRice;{first}\r\nBread;45°\r\n"
    assert decode(text.encode("cp1252"), "a.csv") == text


def test_one_accent_at_the_end_of_a_long_file_is_read():
    text = "a,b\n" * 50_000 + "é"
    assert decode(text.encode("cp1252"), "a.csv") == text


@given(
    st.text(st.characters(exclude_categories=["C"]) | st.sampled_from("\r\n\t\u200b")),
    st.sampled_from([("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be")]),
)
def test_unicode_is_read_exactly_and_loses_its_mark(text, form):
    mark, encoding = form
    assert decode((mark + text).encode(encoding), "a.txt") == text


@pytest.mark.parametrize("data", [bytes(100), bytes(range(256)), gzip.compress(bytes(range(200)), mtime=0)])
def test_binary_data_is_refused_by_name(data):
    with pytest.raises(BadRequest, match=r"a\.bin is not text"):
        decode(data, "a.bin")
