import pytest
from hypothesis import given
from hypothesis import strategies as st

from tonle.errors import BadRequest
from tonle.review.checks import checked_correction
from tonle.text.units.markers import marked, markers_for, unmarked
from tonle.text.units.unit import Tag, merge

OPEN, CLOSE, OBJECT = Tag("open", 7), Tag("close", 7), Tag("object", 9)
PAIRS = ["Press ", OPEN, "Save", CLOSE, " or ", Tag("open", 2), OBJECT, Tag("close", 2), "."]
HALVES = ["It ends", CLOSE, " and ", Tag("open", 8), "begins."]


def check(source, text, is_message=False):
    markers = markers_for(source)
    return checked_correction(text, marked(source, markers), markers, is_message)


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (PAIRS, "<2><3/></2> oder <1>Speichern</1>."),
        (PAIRS, "<1>Speichern <2>oder</2></1> <3/>."),
        (HALVES, "Es endet</1> und <2>beginnt."),
        (["Hello {name}, %1$s and %2$d"], "%2$d, %1$s, {name}"),
        (["Plain"], "<1> <b>& {x} 100%s =1+1"),
        (["One\ntwo"], "Eins\nzwei"),
    ],
)
def test_a_sound_correction_is_taken_without_the_space_around_it(source, text):
    assert check(source, f" {text}\n") == text


@pytest.mark.parametrize(
    ("source", "text", "message"),
    [
        (PAIRS, "Speichern oder <2><3/></2>.", "lost the tags <1>, </1>"),
        (PAIRS, "<1>a</1> <2><3/><3/></2>", "added the tag <3/>"),
        (PAIRS, "<1>a</1> <2><3/></2> <4/>", "added the tag <4/>"),
        (PAIRS, "<1>a <2></1><3/></2>", "out of order"),
        (PAIRS, "</1>a<1> <2><3/></2>", "out of order"),
        (HALVES, "Es <2>endet</1>.", "out of order"),
        (PAIRS, "<1></1><2><3/></2>", "no text"),
        (["Hello {name}"], "Hallo {Name}", "lost the placeholder {name}"),
        (["%s has %d"], "%d hat %s", "in that order"),
        (["Plain"], "Zwei\nZeilen", "a line break"),
        (["Plain"], "Null\0", "U\\+0000"),
        (["Plain"], "a" * 10_001, "limit of 10000"),
    ],
)
def test_a_correction_that_would_harm_the_document_is_refused(source, text, message):
    with pytest.raises(BadRequest, match=message):
        check(source, text)


def test_a_message_cannot_gain_a_placeholder_that_its_program_would_not_fill():
    with pytest.raises(BadRequest, match="added the placeholder %s"):
        check(["Hello"], "Hallo %s", is_message=True)
    with pytest.raises(BadRequest, match="other braces"):
        check(["Hello"], "Hallo {", is_message=True)


@given(st.lists(st.sampled_from(["<1>", "</1>", "<2/>", "<01>", "<", "1>", "a", OPEN, CLOSE, OBJECT])))
def test_text_that_looks_like_a_marker_stays_text(parts):
    unit = merge(parts)
    markers = markers_for(unit)
    assert unmarked(marked(unit, markers), markers) == unit
