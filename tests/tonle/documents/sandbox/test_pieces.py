import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tonle.documents.sandbox import pieces
from tonle.errors import TooLarge
from tonle.text.units.unit import Tag, merge, text_of

SENTENCE = "The dog is in the house. "
TEXTS = st.tuples(st.sampled_from([SENTENCE, "word ", "x", "\n", " ", "ឆ្កែនៅក្នុងផ្ទះ។"]), st.sampled_from([1, 700, 3000]))


@st.composite
def units(draw):
    parts = []
    for id, (text, times) in enumerate(draw(st.lists(TEXTS, max_size=5))):
        kind = draw(st.sampled_from(["open", "object", "break"]))
        parts += [text * times, Tag(kind, id)]
        if kind == "open":
            parts += [SENTENCE * draw(st.sampled_from([1, 500])), Tag("close", id)]
    return merge(parts)


@settings(max_examples=25)
@given(units())
def test_pieces_are_units_and_lose_nothing(unit):
    parts, seams = zip(*pieces.split(unit, ""), strict=True)
    assert pieces.join(parts, list(seams)) == unit
    for piece in parts:
        tags = [part for part in piece if isinstance(part, Tag)]
        assert {tag.id for tag in tags if tag.kind == "open"} == {tag.id for tag in tags if tag.kind == "close"}
        assert {tag.id for tag in tags} == set(range(len({tag.id for tag in tags})))
        assert pieces.size_of(piece) < 2 * pieces.LONGEST_WHOLE


def test_cuts_fall_between_sentences():
    texts = [text_of(piece) for piece, _ in pieces.split([SENTENCE * 3000], "")]
    assert len(texts) > 1
    assert {text.replace(SENTENCE, "") for text in texts} == {""}


def test_translations_get_the_space_that_their_sources_did_without():
    parts, seams = zip(*pieces.split(["ឆ្កែនៅក្នុងផ្ទះ។" * 1000], ""), strict=True)
    assert pieces.join([["It is in."]] * len(parts), list(seams)) == [" ".join(["It is in."] * len(parts))]


def test_a_pair_around_too_much_is_refused_with_its_place():
    with pytest.raises(TooLarge, match=r"line 3 .* 1000000 characters"):
        list(pieces.split([Tag("open", 0), SENTENCE * 50_000, Tag("close", 0)], "line 3"))
