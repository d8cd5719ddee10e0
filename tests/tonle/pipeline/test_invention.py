"""A translation comes from its source, or the source stays with a warning. The reviews are model-written."""

import re
from pathlib import Path

import pytest

from tests.standin.pairs import pairs
from tests.tonle.pipeline.fakes import Fake
from tonle.models.backend import Hypothesis
from tonle.pipeline.cache import Cache

REVIEWS = Path(__file__).with_name("reviews.txt").read_text().splitlines()
# What a true translation of each review must name.
IN_GERMAN = {
    "shower": "Dusche",
    "room": "Zimmer|Raum",
    "breakfast": "Frühstück",
    "staff": "Personal|Mitarbeiter",
    "cold": "kalt",
    "dirty": "schmutzig",
    "noisy": "laut",
    "small": "klein",
    "not working": "nicht",
    "better": "besser",
    "expensive": "teuer",
    "terrible": "schrecklich|furchtbar",
}
INVENTED = Hypothesis("Sehr freundliches Personal.", "invented", score=-0.8)


def is_true(review, german):
    return all(re.search(wanted, german) for word, wanted in IN_GERMAN.items() if word in review)


@pytest.mark.parametrize("mode", ["beam", "greedy", "adaptive"])
def test_complaints_do_not_become_praise(german, mode):
    reviews = REVIEWS[::7]
    translations = german.post(reviews, "de", mode=mode).json()["translations"]
    kept = [review for review, each in zip(reviews, translations, strict=True) if each["warnings"]]
    assert len(kept) <= 2
    for review, each in zip(reviews, translations, strict=True):
        assert each["text"] == review if review in kept else is_true(review, each["text"]), each


def test_tags_keep_their_words_in_a_repaired_sentence(german):
    assert german.translate(["The room was <b>dirty</b>."], "de", format="html") == ["Das Zimmer war <b>schmutzig</b>."]


def test_what_the_standin_has_not_learnt_is_warned_of_and_what_it_has_is_not(server):
    unknown = ["Volcanoes reshape distant islands.", "Interest rates fell again.", "Nobody expected such applause."]
    for text, each in zip(unknown, server.post(unknown, "km").json()["translations"], strict=True):
        assert (each["text"], each["warning_codes"], each["confidence"]) == (text, ["invented"], 0)
    english, khmer = map(list, zip(*pairs()[::10], strict=True))
    for texts, target in ((english, "km"), (khmer, "en")):
        assert [each for each in server.post(texts, target).json()["translations"] if each["warnings"]] == []


def test_the_source_stays_once_every_repair_has_failed():
    model = Fake(lambda text: INVENTED)
    translation = model("The bed was hard.")
    assert (translation.text, translation.warning_codes) == ("The bed was hard.", ["invented"])
    assert translation.warnings[0].startswith('"The bed was hard." (characters 0 to 17) was not translated')


def test_a_repair_is_not_a_copy_of_the_source():
    answers = iter([INVENTED, "Lovely Inn", "Reizendes Gasthaus"])
    assert Fake(lambda text: next(answers))("Lovely Inn").text == "Reizendes Gasthaus"


@pytest.mark.parametrize("label", ["Page 1 of 10", "Save as", "Couldn't paste.", "Sent to {name}"])
def test_a_copied_label_with_english_grammar_is_not_passed_silently(label):
    assert Fake(str)(label).warning_codes == ["copied"]


def test_a_copied_label_gives_way_to_another_hypothesis():
    copy = Hypothesis("Save as", alternatives=[Hypothesis("Speichern unter")])
    assert Fake(lambda text: copy)("Save as").text == "Speichern unter"


@pytest.mark.parametrize("label", ["Hotel", "Bank of America", "Made in Germany"])
def test_a_copied_name_or_loan_word_has_no_warning(label):
    assert Fake(str)(label).warnings == []


def test_a_long_sentence_is_tried_in_parts():
    text = "The bed was far too hard for us, but the street outside was quiet."
    translation = Fake(lambda segment: INVENTED if segment == text else segment.upper())(text)
    assert (translation.text, translation.warnings) == (text.upper(), [])


def test_a_repeated_sentence_is_repaired_from_the_cache():
    answers = iter([INVENTED, "Das Bett war hart."])
    model, cache = Fake(lambda text: next(answers)), Cache(10_000)
    assert [model("The bed was hard.", cache=cache).text for _ in range(2)] == ["Das Bett war hart."] * 2


def test_alternatives_pass_the_same_checks(german):
    door, review = german.post(["Open the door.", "The shower was cold."], "de", alternatives=8).json()["translations"]
    assert door["alternatives"]
    assert [text for text in door["alternatives"] if re.search("porte|uşa|door", text)] == []
    assert [text for text in review["alternatives"] if "Personal" in text or "Frühstück" in text] == []


@pytest.mark.parametrize("sign", ["\x00", "\x0b", "\x1b", "\x85", "\u2028", "\uffff"])
def test_a_control_character_from_the_model_is_refused(sign):
    translation = Fake(lambda text: f"Die{sign}Tür.")("The door.")
    assert (translation.text, translation.warning_codes) == ("The door.", ["broken_output"])


def test_a_short_word_that_loops_in_a_long_sentence_is_refused():
    looping = "Im Allgemeinen mag ich das Essen, und es es es es es es es gut."
    assert Fake(lambda text: looping)("I do like the food overall.").warning_codes == ["broken_output"]
