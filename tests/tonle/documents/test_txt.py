import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.tonle.documents.rewriting import rewritten

PROSE = [
    "The ferry left the landing a little before dawn, when the river",
    "was still grey and the market had not yet opened, and then Mr.",
    "Sok began to count the baskets that stood in rows along the",
    "deck.",
]


def texts(folder, content):
    return [unit[0] for unit, _ in rewritten(folder, "a.txt", content)[1]]


def test_layout_is_kept_and_units_know_their_line(tmp_path):
    text, units = rewritten(tmp_path, "a.txt", "  One \r\n\r\n123\r> two\n```\ncode\n```\nend")
    assert text == "  ONE \r\n\r\n123\r> TWO\n```\ncode\n```\nEND"
    assert units == [(["One"], "line 1"), (["two"], "line 4"), (["end"], "line 8")]


@pytest.mark.parametrize("indent", ["", "    ", "> "])
def test_wrapped_prose_is_translated_whole_and_wrapped_again(tmp_path, indent):
    source = "".join(f"{indent}{line}\r\n" for line in PROSE)
    text, units = rewritten(tmp_path, "a.txt", source)
    assert units == [([" ".join(PROSE)], "line 1")]
    assert text == source.upper()


def test_a_short_translation_keeps_the_number_of_lines(tmp_path):
    assert rewritten(tmp_path, "a.txt", "\n".join(PROSE), lambda unit: ["Die Fähre"])[0] == "Die\nFähre\n\n"


@pytest.mark.parametrize(
    "lines",
    [
        [f"- {line}" for line in PROSE],
        [line.capitalize() for line in PROSE],
        [line.lower() for line in PROSE],
        [f"{line.rstrip('.')}." for line in PROSE],
        [line.replace(" ", "\t", 1) for line in PROSE],
        ["The river is wide and the river is slow in the evening light,", "and the boats come home."],
        ["The river is wide", "and the river", "is slow."],
        ["Dara Sok", "12 Market Street", "near the old bridge", "Kampot."],
    ],
)
def test_lists_verse_addresses_and_corpora_are_never_joined(tmp_path, lines):
    assert texts(tmp_path, "\n".join(lines)) == lines


def test_a_very_long_line_is_cut_at_sentence_ends(tmp_path):
    text, units = rewritten(tmp_path, "a.txt", "The boat is here. " * 5000 + "\nEnd")
    assert text == "THE BOAT IS HERE. " * 5000 + "\nEND"
    assert all(unit[0].endswith("here.") and len(unit[0]) < 11_000 and where == "line 1" for unit, where in units[:-1])


def test_parts_of_a_khmer_line_get_a_space_between_them(tmp_path):
    text, units = rewritten(tmp_path, "a.txt", "ខ្ញុំទៅ។" * 3000, lambda unit: ["I go."])
    assert text == " ".join(["I go."] * len(units))


@pytest.mark.parametrize("filler", ["a", "word ", " ", "ក", "ា", "."])
@pytest.mark.parametrize("length", [9_999, 10_000, 70_000])
def test_a_long_line_with_no_sentence_end_is_bounded_and_counted_once(tmp_path, filler, length):
    source = (filler * length)[:length] + "\r\nEnd"
    text, units = rewritten(tmp_path, "a.txt", source, list)
    assert text == source
    assert units[-1] == (["End"], "line 2")
    assert max(len(unit[0]) for unit, _ in units) <= 40_000


@given(parts=st.lists(st.sampled_from([*PROSE, "\n", "\n", "\r\n", "\r", " ", "\t", "```", "> ", "é"])))
def test_an_unchanged_text_is_copied_exactly(tmp_path_factory, parts):
    assert rewritten(tmp_path_factory.getbasetemp(), "a.txt", "".join(parts), list)[0] == "".join(parts)


def test_a_no_break_space_does_not_hide_wrapped_prose(tmp_path):
    lines = [line.replace("the ", "the\xa0") for line in PROSE]
    assert texts(tmp_path, "\n".join(lines)) == [" ".join(lines)]
