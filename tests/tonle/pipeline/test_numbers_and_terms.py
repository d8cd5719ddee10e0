"""How the pipeline ends when a model mistakes a number, and how it uses a glossary."""

import re

import pytest

from tests.tonle.pipeline.fakes import Fake
from tonle.errors import TooLarge
from tonle.models.backend import Hypothesis


def swap(pattern):
    """A model that exchanges the first two matches, and writes the rest in capitals."""
    return lambda text: re.sub(rf"({pattern})(.+?)({pattern})", r"\3\2\1", text, count=1).upper()


def test_an_added_number_gives_way_to_another_hypothesis():
    others = (Hypothesis("Es kostet 5 $."), Hypothesis("Es kostet Dollar."))
    model = Fake(lambda text: Hypothesis("Es kostet 300 Dollar.", alternatives=others))
    result = model("It costs dollars.")
    assert (result.text, result.warnings) == ("Es kostet Dollar.", [])


def test_a_number_that_the_model_insists_on_leaves_the_source_and_a_warning():
    result = Fake(lambda text: "Es kostet 300 Dollar.")("It costs dollars.")
    assert result.text == "It costs dollars."
    assert "number" in result.warnings[0]


@pytest.mark.parametrize("pattern", [r"\b\d+\b", r"X?\d+"], ids=["numbers", "masks too"])
def test_swapped_numbers_end_in_their_places(pattern):
    assert Fake(swap(pattern))("We need 3 days and 20 dollars.").text == "WE NEED 3 DAYS AND 20 DOLLARS."


def test_a_masked_number_has_the_targets_separators_and_scale():
    def write(text):
        return "Es sind X1 Billionen." if "X1" in text else "Es sind viele."

    assert Fake(write)("It is 3.5 billion.").text == "Es sind 3,5 Milliarden."


def test_plurals_are_those_of_the_source_language():
    model = Fake(str.upper, pairs=[("de", "en"), ("en", "de")])
    assert model("Der Kurs steigt.", "en", glossary={"Kur": "cure"}).text == "DER KURS STEIGT."
    assert model("We saw dogs.", "de", glossary={"dog": "Hund"}).text == "WE SAW Hund."


def test_a_glossary_cannot_blow_a_request_up():
    with pytest.raises(TooLarge, match="The limit is"):
        Fake(str.upper).all(["dog"] * 2000, glossary={"dog": "x" * 5000})
