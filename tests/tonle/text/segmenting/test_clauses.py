from itertools import accumulate

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tonle.text.segmenting.clauses import cut


def clauses(text: str, limit: int) -> list[str]:
    return [text[start:end] for start, end in cut(text, limit)]


@pytest.mark.parametrize(
    ("marked", "limit"),
    [
        ("", 5),
        ("it fits", 7),
        ("we buy rice;| they sell fish, salt and oil", 30),
        ("we buy rice —| they sell fish, salt and oil", 30),
        ("គាត់និយាយថា៖|ខ្ញុំទៅផ្សារ ទិញត្រី", 25),
        ("we buy rice,| and they sell us the fish", 30),
        ("we paid them 1,204.50| at 12:45 for the fish", 30),
        ("Yes, one two three| four five six seven", 35),
        ("ខ្ញុំទៅសាលារៀន|ជាមួយមិត្តភក្តិ", 20),
        ("aaaaaa|aaaaaa", 11),
        ("a| \ufffc\ufffc\ufffc\ufffc\ufffc| b", 3),
        ("ស្ត្រី|ស្ត្រី", 2),
        ("👨‍👩‍👧|🇰🇭|🇰🇭|👍🏽", 3),
    ],
)
def test_the_strongest_boundary_wins(marked: str, limit: int) -> None:
    assert clauses(marked.replace("|", ""), limit) == [part.strip() for part in marked.split("|") if part]


def test_limit_must_be_positive() -> None:
    with pytest.raises(ValueError, match="limit"):
        cut("text", 0)


@given(st.integers(20, 300), st.integers(40, 99))
def test_no_clause_is_tiny(words: int, limit: int) -> None:
    assert min(map(len, clauses("So, " + "word " * words + "; ok", limit))) >= limit // 5


UNITS = ["a", "1", ",", ";", " ", "\u200b", "\ud800", "e\u0301", "ស្ត្រី", "ក", "ខ្ញុំ", "👨‍👩‍👧", "🇰🇭", "\ufffc" * 4]


@settings(deadline=None)
@given(st.lists(st.sampled_from(UNITS), max_size=60), st.integers(1, 30))
def test_spans_fit_and_keep_clusters_whole(units: list[str], limit: int) -> None:
    text, edges = "".join(units), {0, *accumulate(map(len, units))}
    position = 0
    for start, end in cut(text, limit):
        span = text[start:end]
        assert position <= start < end and {start, end} <= edges
        assert span == span.strip(" \u200b") and not text[position:start].strip(" \u200b")
        assert len(span) <= limit or span in UNITS or set(span) == {"\ufffc"}
        assert text[end - 1 : end + 1] != "\ufffc\ufffc"
        position = end
    assert not text[position:].strip(" \u200b")
