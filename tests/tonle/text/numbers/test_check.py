import pytest
from babel.numbers import format_decimal
from hypothesis import given
from hypothesis import strategies as st

from tonle.text.edits import splice
from tonle.text.numbers.check import find_numbers, repair_numbers
from tonle.text.numbers.digits import convert_digits

LANGUAGES = st.sampled_from(["en", "de", "fr", "ro", "km", "es", "xx"])
NOISE = st.lists(st.sampled_from([*"0125៥.,: -$/", "000", "pm", "លាន", "six", "million", "\ufffc"])).map("".join)


def repaired(source, translation, target, language="en"):
    edits = repair_numbers(source, translation, language, target)
    return None if edits is None else splice(translation, edits)


def test_numbers_are_found_with_their_separators():
    text = "Pay $1,204.50 by 5:30, or 10 000, in 2027 100 times, ៤៧,៧."
    assert [text[a:b] for a, b in find_numbers(text)] == ["1,204.50", "5:30", "10 000", "2027", "100", "៤៧,៧"]


@pytest.mark.parametrize(
    ("source", "translation", "target"),
    [
        ("six", "6", "de"),
        ("$1,204.50", "1 204,5 $", "fr"),
        ("1,716 and 1.000", "១,៧១៦ និង 1000", "km"),
        ("1.500 litres", "1,5 Liter", "de"),
        ("at 5.30pm", "um 17.30 Uhr", "de"),
        ("at 5.30pm", "ម៉ោង ៥:៣០", "km"),
        ("at 5:30 p.m.", "à 17 h 30", "fr"),
        ("from 5 to 7pm", "von 17 bis 19 Uhr", "de"),
        ("at 17:00", "um 5 Uhr", "de"),
        ("on 3/5/2020", "am 05.03.2020", "de"),
        ("on 2020-03-05", "am 5. März 2020", "de"),
        ("on May 5, 100 came", "le 5 mai 100 sont venus", "fr"),
        ("won 3-1", "gewann 1:3", "de"),
        ("2018-19", "2018-2019", "de"),
        ("the 1990s", "die 90er", "de"),
        ("1.5 million", "1 500 000", "fr"),
        ("1,500,000", "១,៥ លាន", "km"),
        ("1bn", "eine Milliarde", "de"),
        ("1bn", "១០០០ លាន", "km"),
        ("1,000,000,000", "១ពាន់លាន", "km"),
        ("25,000", "២ម៉ឺន៥ពាន់", "km"),
        ("20,000", "ពីរម៉ឺន", "km"),
        ("3.2m", "3.200.000", "de"),
        ("2,000,000", "2 millones", "es"),
        ("a 6-year-old", "ein sechsjähriges Kind", "de"),
        ("6 and 21", "ប្រាំមួយ និង ម្ភៃមួយ", "km"),
        ("121", "hunderteinundzwanzig", "de"),
        ("2 and 3", "zwei und drei", "de"),
        ("97", "quatre-vingt-dix-sept", "fr"),
        ("the 3rd of 12", "der dritte von einem Dutzend", "de"),
        ("23", "douăzeci și trei", "ro"),
        ("19th century", "XIXe siècle", "fr"),
        ("6 cats", "seis gatos", "es"),
        ("six of 10", "6 von 10", "de"),
        ("-5 degrees", "minus 5 Grad", "de"),
        ("5 and -5", "−5 und 5", "de"),
        ("COVID-19, 5-10", "COVID -19, 5 -10", "km"),
    ],
)
def test_right_numbers_are_left_alone(source, translation, target):
    assert repair_numbers(source, translation, "en", target) == []


@pytest.mark.parametrize(
    ("source", "translation", "target", "expected"),
    [
        ("2.10.x costs $1,204.50.", "2.10.x kostet $1,204,50.", "de", "2.10.x kostet $1.204,50."),
        ("47.7%", "477 %", "de", "47,7 %"),
        ("47.7 and 7", "៤៧. ៧ និង ៧", "km", "៤៧.៧ និង ៧"),
        ("100,000 or 2,500", "100 ,000 ឬ 2, 500", "km", "100,000 ឬ 2,500"),
        ("in 2027", "im Jahr 2017", "de", "im Jahr 2027"),
        ("six of 150", "6 von 15", "de", "6 von 150"),
        ("25 and 25", "25 und 35", "de", "25 und 25"),
        ("It is -5.5 or -$3", "Es ist 5,5 oder $3", "de", "Es ist -5,5 oder -$3"),
    ],
)
def test_wrong_numbers_are_repaired(source, translation, target, expected):
    assert repaired(source, translation, target) == expected


@pytest.mark.parametrize(
    ("source", "translation", "target"),
    [
        ("150 people", "Menschen", "de"),
        ("150 people", "personas", "es"),
        ("6 cats", "7 gatos", "es"),
        ("5 and 5", "5 und 8", "de"),
        ("100,000", "100", "de"),
        ("12 and 13", "14 und 15", "de"),
        ("10 miles", "16 km", "de"),
        ("11am", "23 Uhr", "de"),
        ("6 cats", "sechsundzwanzig Katzen", "de"),
        ("8 hours", "Achtung, Nacht", "de"),
        ("3 days", "ដើម្បី ថ្ងៃ", "km"),
        ("5 came in May", "kamen im Mai", "de"),
        ("thirty of 50", "30", "de"),
        ("5 degrees", "-5 Grad", "de"),
    ],
)
def test_unclear_repairs_are_refused(source, translation, target):
    assert repaired(source, translation, target) is None


def test_a_khmer_source_may_use_either_separator():
    assert repaired("៧,៥ និង ១០.០០០", "7.5 and 10,000", "en", "km") == "7.5 and 10,000"
    assert repaired("៧,៥ និង ១០.០០០", "7. 5 and 10. 000", "en", "km") == "7.5 and 10,000"


@given(st.decimals(0, 10**12, places=2), st.sampled_from(["de", "fr", "ro", "km"]))
def test_a_value_is_accepted_in_any_convention_and_another_is_not(value, target):
    source = format_decimal(value, locale="en")
    right, wrong = (convert_digits(format_decimal(v, locale=target), target, True) for v in (value, value + 1))
    assert repair_numbers(source, right, "en", target) == []
    assert repair_numbers(source, wrong, "en", target) != []


@given(NOISE, NOISE, LANGUAGES, LANGUAGES)
def test_edits_are_in_order_and_a_copy_needs_none(source, translation, language, target):
    assert repair_numbers(source, source, language, language) == []
    edits = repair_numbers(source, translation, language, target) or []
    positions = [position for edit in edits for position in edit[:2]]
    assert positions == sorted(positions)


@pytest.mark.parametrize(
    ("written", "edits"), [("12./15/2019", None), ("15.12/2019", None), ("15.12.2019", []), ("12/15/2019", [])]
)
def test_a_date_has_one_kind_of_separator(written, edits):
    assert repair_numbers("Due date: 12/15/2019", f"Termin: {written}", "en", "de") == edits
