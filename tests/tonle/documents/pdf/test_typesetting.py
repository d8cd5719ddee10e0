import io
import re
import shutil
import subprocess

import numpy as np
import pikepdf
import pytest
from fontTools.ttLib import TTFont
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.tonle.documents.pdf.pages import ENGLISH, KHMER, copied, frame, picture_of, typeset
from tonle.documents.document import Document
from tonle.documents.pdf.typesetting.fonts import FACES, check_script
from tonle.documents.pdf.typesetting.lines import SMALLEST_SIZE
from tonle.documents.pdf.typesetting.model import Span, Style
from tonle.errors import Unreadable
from tonle.settings import DocumentLimits
from tonle.text.khmer import khmer

MIXED = f"{KHMER} Tiếng Việt, Ștefan's office ☐ → ∞ (50%) {KHMER}"


def joined(text):
    """Copied lines as one. A line keeps the space that it ended at."""
    return re.sub("\r?\n", "", text)


def ink_rows(pdf):
    return (np.asarray(picture_of(pdf).convert("L")) < 128).any(axis=1)


@pytest.mark.parametrize("style", [Style(11), Style(11, bold=True, italic=True, serif=True)])
def test_pdfium_copies_exactly_what_was_set(style):
    pdf, result = typeset([Span(MIXED, style)], [frame(alignment="justify")])
    assert not result.missing
    assert joined(copied(pdf)) == MIXED


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs poppler")
def test_poppler_copies_what_was_set():
    pdf, _ = typeset(MIXED)
    lines = subprocess.run(["pdftotext", "-", "-"], input=pdf, capture_output=True).stdout.decode().split("\n")
    assert all(line.strip() in MIXED for line in lines)
    assert "".join("".join(lines).split()) == MIXED.replace(" ", "")


def test_no_glyph_with_a_width_is_copied_as_a_letter_and_a_mark_which_pdf_js_would_take_for_having_none():
    pdf, _ = typeset("ខ្ញុំ")
    with pikepdf.open(io.BytesIO(pdf)) as opened:
        (font,) = opened.pages[0].Resources.Font.values()
        assert b"<0001> <1781>\n<0002> <17D2178917BB17C6>" in font.ToUnicode.read_bytes()
        program = TTFont(io.BytesIO(font.DescendantFonts[0].FontDescriptor.FontFile2.read_bytes()))
        assert program["maxp"].numGlyphs < 10


def test_khmer_wraps_between_words():
    text = KHMER.replace(" ", "")
    lines = copied(typeset(text, [frame(width=110)])[0]).split()
    ends = {len("".join(khmer.words(text)[:count])) for count in range(len(text))}
    assert len(lines) > 2
    assert all(len("".join(lines[:count])) in ends for count in range(len(lines)))


def test_tall_stacks_do_not_touch_the_next_line():
    def height(text):
        return np.ptp(np.flatnonzero(ink_rows(typeset([Span(text, Style(13))])[0])))

    stacks = "ស្ត្រីធ្នូប៉ុស្តិ៍ខ្ញុំឆ្នូត"
    assert height(f"{stacks}\n{stacks}") > 2 * height(stacks)


def test_lines_that_are_short_of_room_come_as_near_as_their_words_allow():
    def scale(text):
        return typeset([Span(text, Style(13))], [frame(height=24)])[1].scale

    gap = "x" * 10
    assert scale(f"ធ្នូ {gap}\n{gap} ប៉ីស៊ីប៍") > scale(f"ធ្នូ {gap}\nប៉ីស៊ីប៍ {gap}")


def test_a_cluster_is_not_parted_by_a_change_of_style():
    whole, _ = typeset([Span("ស្រូវ", Style(11))])
    parted, _ = typeset([Span("ស្", Style(11)), Span("រូវ", Style(11), id=0)])
    assert np.array_equal(ink_rows(whole), ink_rows(parted))


def test_longer_text_shrinks_to_the_floor_and_then_says_what_is_left():
    assert typeset(ENGLISH)[1].scale == 1
    assert SMALLEST_SIZE / 11 < typeset(ENGLISH * 2, [frame(height=36)])[1].scale < 1
    pdf, result = typeset(ENGLISH * 20, [frame(height=36)])
    assert result.scale == pytest.approx(SMALLEST_SIZE / 11)
    assert joined(copied(pdf)) + result.overflow == ENGLISH * 20


def test_a_word_that_is_longer_than_a_line_is_broken():
    pdf, result = typeset("x" * 200)
    assert result.scale > 0.9
    assert joined(copied(pdf)) == "x" * 200


def test_spans_and_gaps_are_told_their_places_in_each_frame():
    spans = [Span("One ", Style(10)), Span("", Style(10), id=0, gap=30), Span(f" {ENGLISH}", Style(10), id=1)]
    _, result = typeset(spans, [frame(height=12), frame()])
    gap, start, rest, *_ = result.places
    assert gap.box[2] - gap.box[0] == pytest.approx(30)
    assert start.box[0] == pytest.approx(gap.box[2])
    assert (start.frame, rest.frame) == (0, 1)


def test_a_character_that_no_font_has_is_shown_by_its_code_and_copied_as_itself():
    pdf, result = typeset("a中b，שc")
    assert result.missing == "中ש"
    assert result.boxes[0][2] - result.boxes[0][0] > 100
    assert set(copied(pdf)) == set("a中b，שc")


def test_a_khmer_mark_after_a_latin_letter_is_drawn():
    pdf, result = typeset("5ា «ំ")
    assert (result.missing, copied(pdf)) == ("", "5ា «ំ")


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.text("ab ()<>\\/%\n\0\u200b\u200dក្រេំ។-\u0301😀", max_size=60), st.floats(1, 200), st.floats(1, 60))
def test_any_text_stays_text_and_inside_its_frame(text, width, height):
    pdf, result = typeset(text, [frame(width, height)])
    with pikepdf.open(io.BytesIO(pdf)) as opened:
        operators = {str(each.operator) for each in pikepdf.parse_content_stream(opened.pages[0])}
    assert operators <= {"q", "cm", "BT", "g", "Tf", "Tm", "TJ", "ET", "Q"}
    assert text.endswith(result.overflow)
    if box := result.boxes[0]:
        assert box[2] <= 30.1 + width and box[1] >= 169.9 - height and box[3] <= 170.1


def test_another_script_needs_the_operators_font(tmp_path):
    document = Document(tmp_path, "a.pdf", "th")
    with pytest.raises(Unreadable, match=r"Thai.*--pdf-fonts.*docx"):
        check_script(document)
    font = TTFont(FACES / "Arimo-Regular.ttf")
    for table in font["cmap"].tables:
        table.cmap = {0xE01 + number: table.cmap[ord("A") + number] for number in range(26)}
    font.save(tmp_path / "Thai.ttf")
    (tmp_path / "damaged.otf").write_bytes(b"no font")
    document.limits = DocumentLimits(pdf_fonts=str(tmp_path))
    check_script(document)
    pdf, result = typeset("กขค", target="th", fonts=str(tmp_path))
    assert (result.missing, copied(pdf)) == ("", "กขค")


@pytest.mark.parametrize("target", ["km", "en", "vi", "ro", "ru", "el"])
def test_the_scripts_that_need_no_other_font(tmp_path, target):
    check_script(Document(tmp_path, "a.pdf", target))


def test_a_language_that_runs_from_right_to_left_is_refused(tmp_path):
    with pytest.raises(Unreadable, match="right to left"):
        check_script(Document(tmp_path, "a.pdf", "ar"))
