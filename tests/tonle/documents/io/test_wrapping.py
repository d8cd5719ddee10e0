import pytest
from hypothesis import given
from hypothesis import strategies as st

from tonle.documents.io.wrapping import wrap
from tonle.text.units.unit import Tag, merge

OPEN, CLOSE = Tag("open", 0), Tag("close", 0)


@pytest.mark.parametrize(
    ("text", "shares", "lines"),
    [
        ("one two six ten", [1, 1], ["one two", "six ten"]),
        ("one two six ten", [1, 3], ["one", "two six ten"]),
        ("a b extraordinarily", [1, 1, 1], ["a", "b", "extraordinarily"]),
        ("Danke", [1, 1], ["Danke", ""]),
        ("Il a 10 000 ans", [1, 1], ["Il a", "10 000 ans"]),
        ("Vraiment ? Absolument", [1, 2], ["Vraiment ?", "Absolument"]),
        ("ខ្ញុំទៅសាលារៀន។", [1, 1], ["ខ្ញុំទៅ", "សាលារៀន។"]),
    ],
)
def test_lines_are_cut_between_words_in_proportion(text, shares, lines):
    assert ["".join(line) for line in wrap([text], shares)] == lines


def test_pairs_can_be_kept_on_one_line():
    unit = ["a ", OPEN, "long title", CLOSE]
    assert wrap(unit, [1, 1]) == [["a ", OPEN, "long"], ["title", CLOSE]]
    assert wrap(unit, [1, 1], whole_pairs=True) == [["a"], [OPEN, "long title", CLOSE]]


@given(
    st.lists(st.sampled_from(["word", " ", " ", "ស្ត្រី", "ខ្មែរ", "ៗ", "1,5", "។", "水", OPEN, CLOSE]), max_size=30),
    st.lists(st.integers(1, 80), min_size=1, max_size=6),
)
def test_only_spaces_are_lost_and_no_cluster_is_cut(parts, shares):
    def solid(unit):
        return merge(part.replace(" ", "") if isinstance(part, str) else part for part in unit)

    lines = wrap(merge(parts), shares)
    assert len(lines) == len(shares)
    assert solid(part for line in lines for part in line) == solid(parts)
    for line in filter(None, lines[1:]):
        assert next(part for part in solid(line) if isinstance(part, str))[0] in "wសខ1水ៗ។"
