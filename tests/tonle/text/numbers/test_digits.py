import pytest
from hypothesis import given
from hypothesis import strategies as st

from tonle.text.numbers.digits import convert_digits, has_native_digits


@pytest.mark.parametrize(
    ("text", "language", "native", "expected"),
    [
        ("ឆ្នាំ២០២៧ ٣ ５", "km", False, "ឆ្នាំ2027 3 5"),
        ("ឆ្នាំ2027 $1,204.50 5:30 10-15 ٣", "km", True, "ឆ្នាំ២០២៧ $១,២០៤.៥០ ៥:៣០ ១០-១៥ ៣"),
        ("H1N1 COVID-19 X1 5G v2.10 2.5G ចំនួន 7", "km", True, "H1N1 COVID-19 X1 5G v2.10 2.5G ចំនួន ៧"),
        ("COVID-១៩", "km", True, "COVID-19"),
        ("២០ Jahre", "de", True, "20 Jahre"),
        ("20", "th", True, "๒๐"),
        ("២០", "unheard-of", True, "20"),
    ],
)
def test_digits_are_converted(text, language, native, expected):
    assert convert_digits(text, language, native) == expected


def test_native_digits_are_those_of_the_language():
    assert has_native_digits("ឆ្នាំ២០២៧", "km")
    assert not has_native_digits("ឆ្នាំ2027 ๒", "km")
    assert not has_native_digits("2027 ២", "en")


@given(st.text() | st.text("09០៩aX-. ក"), st.sampled_from(["km", "en", "ar", "hi"]), st.booleans())
def test_only_the_set_of_a_digit_changes(text, language, native):
    for old, new in zip(text, convert_digits(text, language, native), strict=True):
        assert old == new or int(old) == int(new)
