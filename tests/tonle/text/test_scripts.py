import pytest

from tonle.text.scripts import is_spaced, script_of


@pytest.mark.parametrize(
    ("language", "script"),
    {
        "en": "Latn",
        "km": "Khmr",
        "khm": "Khmr",
        "dv": "Thaa",
        "dv-latn": "Latn",
        "zh-TW": "Hant",
        "qqq": "Latn",
    }.items(),
)
def test_a_script_comes_from_the_tag_or_the_language(language, script):
    assert script_of(language) == script


def test_only_letters_and_marks_of_unspaced_scripts_are_unspaced():
    assert not any(map(is_spaced, "កា្ก่ລမ漢のカー"))
    assert all(map(is_spaced, "aéя한ދ1១។ \ufffc"))
