import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.tonle.pipeline.fakes import Fake
from tonle.text.edits import splice
from tonle.text.repair.enclosures import mend_enclosures


@pytest.mark.parametrize(
    ("source", "written", "expected"),
    [
        ('He said: "It is shut.', "Il a dit : « Fermé.", 'Il a dit : "Fermé.'),
        ('He said: "It is shut.', "Il a dit : « Fermé. »", 'Il a dit : "Fermé.'),
        ('He said: "It is shut.', "Er sagte: Zu.", 'Er sagte: "Zu.'),
        ('Come back."', "Revenez.", 'Revenez."'),
        ("Go home,” she said.", "„Geh heim“, sagte sie.", "Geh heim”, sagte sie."),
        ("‘It’s fine.", "C’est bien.", "‘C’est bien."),
        ("“Press “Save” now.", "„Drücke „Sichern“ jetzt.", "“Drücke „Sichern“ jetzt."),
        ("(It ends soon.", "(Es endet bald.)", "(Es endet bald."),
        ("Nobody saw him).", "Niemand sah ihn.", "Niemand sah ihn)."),
        ("“It is late.”", "Es ist spät.", "“Es ist spät.”"),
        ("(It is late).", "Es ist spät.", "(Es ist spät)."),
        ("It is {name}'s turn.", "X1 ist dran.", "{name} ist dran."),
        ('Click "Save" now.', "Cliquez sur « Enregistrer ».", "Cliquez sur « Enregistrer »."),
        ('It is 6" wide.', "Es ist 6 Zoll breit.", "Es ist 6 Zoll breit."),
        ("The boys' books.", "Die Bücher der Jungen.", "Die Bücher der Jungen."),
    ],
)
def test_a_mark_whose_partner_is_in_another_sentence_comes_back_once_as_written(source, written, expected):
    assert Fake(lambda text: written)(source, source="en").text == expected


marks = st.text("\"“”«»'’()[] a.:")


@given(marks, marks)
def test_mending_marks_touches_no_word(source, translation):
    assert re.findall("[a.:]", splice(translation, mend_enclosures(source, translation))) == re.findall(
        "[a.:]", translation
    )


def test_a_sentence_in_capitals_is_read_in_lower_case_and_comes_back_in_capitals():
    model = Fake(lambda text: "Die Straße X1 ist naß.")
    assert model("THE ROAD {name} IS WET, I THINK.").text == "DIE STRASSE {name} IST NASS."
    assert model.asked == ["The road X1 is wet, I think."]


@pytest.mark.parametrize("text", ["WHO", "US, UK, EU", "The WHO TEAM left"])
def test_abbreviations_reach_the_model_in_capitals(text):
    model = Fake(str.upper)
    model(text)
    assert model.asked[0] == text


def test_no_space_is_left_before_a_stop_unless_the_source_has_one():
    assert Fake(lambda text: "Siehe X1 , dann X2 .")("See {a}, then {b}.").text == "Siehe {a}, dann {b}."
    assert Fake(str.upper)("Type a , here").text == "TYPE A , HERE"


def test_typographic_signs_that_the_model_cannot_spell_are_read_plain_and_come_back():
    model = Fake(str.upper)
    assert model("It’s a well‑known “fact” on pages 3–5.").text == "IT’S A WELL‑KNOWN “FACT” ON PAGES 3–5."
    assert model.asked == ['It\'s a well-known "fact" on pages 3-5.']


def test_khmer_has_no_apostrophe_of_the_source_and_no_space_inside_its_quotation_marks():
    assert Fake(lambda text: '" ខ្ញុំទៅផ្ទះ "')("“I’m going home”", "km").text == "“ខ្ញុំទៅផ្ទះ”"


def test_a_repeated_sentence_is_sampled_each_time():
    words = iter(["Eins.", "Zwei."])
    assert Fake(lambda text: next(words))("Go home. Go home.", mode="sample").text == "Eins. Zwei."


def test_a_khmer_sentence_that_is_translated_around_a_span_ends_in_a_khmer_stop():
    assert Fake(lambda text: "ទៅផ្ទះ")("Go home {name}.", "km").text == "ទៅផ្ទះ {name}។"
