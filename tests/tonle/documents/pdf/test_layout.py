"""Which units the text of a page makes."""

import pytest
from pikepdf import Dictionary, Name

from tests.tonle.documents.pdf.drawing import pdf_of, text, translated, units_of

OPENING = ["The river rises in the hills and flows to the", "south, where the fishermen who live on its"]
ENDING = ["banks have built their houses on tall posts", "against the floods."]
WHOLE = " ".join(OPENING + ENDING)
CASES = {
    "lines": (text(50, 700, *OPENING, *ENDING), [WHOLE]),
    "columns, drawn from the right": (
        text(300, 700, *ENDING) + text(50, 660, *OPENING) + text(50, 700, "Rivers", font="B"),
        ["Rivers", WHOLE],
    ),
    "an indent": (
        text(50, 700, OPENING[0], "south, where fishermen live on its banks.") + text(65, 676, "They build on posts."),
        [f"{OPENING[0]} south, where fishermen live on its banks.", "They build on posts."],
    ),
    "hyphens": (
        text(
            50, 700, "The people of the lake have a long under-", "standing of the floods, and are also well-", "known."
        ),
        ["The people of the lake have a long understanding of the floods, and are also well-known."],
    ),
    "an address": (
        text(50, 700, "Mekong Traders", "12 River Road,", "Kampot"),
        ["Mekong Traders", "12 River Road,", "Kampot"],
    ),
    "an address at the margin": (
        text(50, 700, "Invoice") + text(490, 700, "Mekong Traders", "12 River Road,", "Kampot Town"),
        ["Invoice", "Mekong Traders", "12 River Road,", "Kampot Town"],
    ),
    "letters on an axis": (text(50, 700, "A") + text(90, 700, "M") + text(130, 700, "Rain"), ["Rain"]),
    "a legend": (
        text(500, 700, "Wet season", "Dry season") + "478 699 18 8 re f 0.5 g 478 687 18 8 re f",
        ["Wet season", "Dry season"],
    ),
    "a row's number beside its second line": (
        text(32, 688, "2.") + text(50, 700, *OPENING, *ENDING),
        [WHOLE],
    ),
    "a speck on a letter": (text(50, 700, "Old dogs") + "1.3 w 76 702.5 m 77.4 702.5 l S", ["Old dogs"]),
    "cells without rules": (
        text(50, 700, "Fruit") + text(90, 700, "Colour") + text(50, 688, "apple") + text(90, 688, "green"),
        ["Fruit", "Colour", "apple", "green"],
    ),
    "cells that only a rule parts": (
        text(50, 700, "Fruit") + text(74, 700, "Colour") + "72 690 m 72 720 l S",
        ["Fruit", "Colour"],
    ),
    "bullets": (text(50, 700, "• the first thing", "• the second"), ["the first thing", "the second"]),
    "bullets that are shapes": (text(50, 700, *OPENING) + "40 702 3 3 re 40 690 3 3 re f", OPENING),
    "leaders": (text(50, 700, "Rivers . . . . . . . . 4", "Lakes .............. 12"), ["Rivers", "Lakes"]),
    "styles": (
        "BT 50 700 Td /F 10 Tf (A very ) Tj /B 10 Tf (old ) Tj /F 10 Tf (dog sleeps) Tj ET",
        ["A very <old> dog sleeps"],
    ),
    "a footnote's mark": (
        "BT 50 700 Td /F 10 Tf (The dog) Tj /F 6 Tf 4 Ts (2) Tj /F 10 Tf 0 Ts ( sleeps) Tj ET",
        ["The dog{} sleeps"],
    ),
    "code in a sentence": (
        "BT 50 700 Td /F 10 Tf (Now run ) Tj /C 10 Tf (make all) Tj /F 10 Tf ( again.) Tj ET",
        ["Now run {} again."],
    ),
    "code": (text(50, 700, *OPENING, *ENDING) + text(50, 600, "total = sum\\(prices\\)", font="C"), [WHOLE]),
    "typewritten prose": (text(50, 700, *OPENING, *ENDING, font="C"), [WHOLE]),
    "a drop capital": (
        text(50, 688, "T", size=26) + text(68, 700, OPENING[0][1:], OPENING[1]) + text(50, 676, *ENDING),
        [WHOLE],
    ),
    "bold that is drawn twice": (text(50, 700, "Old dogs") + text(50.3, 700, "Old dogs"), ["Old dogs"]),
    "spaced letters": ("2 Tc " + text(50, 700, "OLD DOGS"), ["OLD DOGS"]),
    "gaps for spaces": ("BT 50 700 Td /F 10 Tf [(O) 40 (ld) -280 (dogs)] TJ ET", ["Old dogs"]),
    "ActualText": ("BT 50 700 Td /F 10 Tf (Old ) Tj /Span <</ActualText (dogs)>> BDC (xy) Tj EMC ET", ["Old dogs"]),
    "turned text": ("0 1 -1 0 800 0 cm " + text(50, 700, *OPENING, *ENDING), [WHOLE]),
}


@pytest.mark.parametrize("case", CASES)
def test_units(tmp_path, case):
    content, units = CASES[case]
    assert units_of(tmp_path, content) == units


def test_a_paragraph_goes_on_over_a_page_and_past_its_footer(tmp_path):
    result = translated(
        tmp_path, pdf_of(text(50, 100, *OPENING) + text(50, 40, "Draft", size=8), text(50, 700, *ENDING))
    )
    assert result.units == [WHOLE, "Draft"]
    assert f"{result.text(0).removesuffix(' DRAFT')} {result.text(1)}".strip() == WHOLE.upper()


@pytest.mark.parametrize(
    ("last", "first", "is_one"),
    [
        (text(50, 100, *OPENING, ENDING[0]), "Mekong mud.", True),
        (text(50, 100, *OPENING, ENDING[0]), "Table 2.", False),
        (text(50, 100, "Rivers and the lakes of the south . . . . . . . . 4"), "tonle is a word.", False),
    ],
)
def test_the_next_page_ends_only_running_text(tmp_path, last, first, is_one):
    assert len(units_of(tmp_path, pdf_of(last, text(50, 700, first)))) == (1 if is_one else 2)


def test_khmer_clusters_are_read_from_their_actual_text(tmp_path):
    clusters = ["ខ្មែ", "រ", " ", "ស្រ", "លា", "ញ់"]
    shown = "".join(
        f"/Span <</ActualText <feff{each.encode('utf-16-be').hex()}>>> BDC (a) Tj EMC " for each in clusters
    )
    assert units_of(tmp_path, f"BT 50 700 Td /F 10 Tf {shown} ET") == ["".join(clusters)]


def test_a_composite_font_is_read_through_its_cmap_with_ligatures_spelt_out(tmp_path):
    pdf = pdf_of("BT 50 700 Td /T 10 Tf <000100020003> Tj ET")
    cmap = b"1 beginbfchar <0001> <fb01> endbfchar 1 beginbfrange <0002> <0003> [<0073> <0068>] endbfrange"
    pdf.pages[0].Resources.Font.T = Dictionary(
        Subtype=Name.Type0,
        Encoding=Name("/Identity-H"),
        DescendantFonts=[Dictionary(W=[1, 3, 500])],
        ToUnicode=pdf.make_stream(cmap),
    )
    assert units_of(tmp_path, pdf) == ["fish"]


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        ("3 Tr " + text(50, 700, "Secret words"), "invisible"),
        (text(50, 700, "Secret words") + "40 690 200 30 re f", "hidden behind"),
        ("0 0 10 10 re W n " + text(50, 700, "Secret words"), "invisible"),
        ("BT /F 10 Tf (Unfinished words", "damaged"),
        ("-1 0 0 1 600 0 cm " + text(50, 700, "Mirrored words"), "mirrored"),
        (text(50, 700, "\\001\\002\\003\\004"), "does not say which letters"),
    ],
)
def test_text_that_is_left_is_named_with_its_page(tmp_path, content, warning):
    result = translated(tmp_path, pdf_of("", content))
    assert result.units == []
    assert [each.startswith("Page 2: ") and warning in each for each in result.warnings] == [True]


@pytest.mark.parametrize("rise", [4, -2])
def test_a_script_that_is_drawn_after_its_line_is_read_in_its_place(tmp_path, rise):
    start = text(50, 700, "The area is 5 km")  # which ends at 123.9
    script = text(124, 700 + rise, "2", size=6)
    end = text(130, 700, "in the wet season.")
    assert units_of(tmp_path, pdf_of(start + end + script)) == units_of(tmp_path, pdf_of(start + script + end))
