"""Sentences that need two parts of the pipeline at once."""

import re
from collections import Counter

import pytest

from tests.tonle.pipeline.fakes import Fake
from tonle.documents.markdown.markdown import rewrite_markdown
from tonle.models.backend import Hypothesis
from tonle.text.repair.draft import AlignmentLink, Draft
from tonle.text.repair.placement import borrowed_links, place_tags
from tonle.text.units.unit import Tag


def test_a_repaired_scale_word_at_the_start_gets_one_capital():
    model = Fake(lambda text: "millions de gens vivent ici.", pairs=[("en", "fr")])
    assert model("Billions of people live here.", "fr").text == "Milliards de gens vivent ici."


@pytest.mark.parametrize(
    "text",
    [
        "The room that we were given was dirty, and we asked for [a](u) bed.",
        "The **room** that we were given was dirty, and the *other* one was cold.",
    ],
)
def test_tags_stay_on_their_words_in_a_sentence_that_is_kept(text):
    result = Fake(lambda text: Hypothesis("Sehr gutes Frühstück.", "invented"))(text)
    assert result.text == text
    assert "invented" in result.warning_codes


def test_tags_stay_on_their_words_in_a_clause_that_is_kept():
    def write(text):
        return Hypothesis("Sehr gutes Frühstück.", "invented") if "cold" in text else text.upper()

    result = Fake(write)("The room that we were given was dirty, and the *other* one was cold.")
    assert result.text == "THE ROOM THAT WE WERE GIVEN WAS DIRTY, and the *other* one was cold."


@pytest.mark.parametrize(
    ("alternative", "blue"),
    [("Ouvrez la porte bleue.", "bleue"), ("Ouvrir la porte azur.", "azur"), ("La bleue porte, ouvrez-la.", "bleue")],
)
def test_an_alternative_borrows_the_links_of_the_best_translation(alternative, blue):
    draft = Draft("Ouvrir la porte bleue.", [AlignmentLink((9, 13), (16, 21), 1)])
    assert [alternative[slice(*link.target)] for link in borrowed_links(draft, alternative)] == [blue]


def test_a_pair_takes_the_compound_and_not_its_article():
    safety, rules = (4, 10), (11, 16)
    article, compound = (0, 3), (4, 21)
    weights = [(safety, article, 0.6), (rules, article, 0.4), (safety, compound, 0.5), (rules, compound, 0.5)]
    draft = Draft("die Sicherheitsregeln", [AlignmentLink(*link) for link in weights])
    tags = [(4, Tag("open", 0)), (10, Tag("close", 0))]
    _, (end, _) = place_tags("the safety rules", tags, draft, Counter())
    assert end == len(draft.text)


def test_a_sentence_that_is_invented_for_a_mask_at_its_edge_is_translated_without_it():
    model = Fake(lambda text: Hypothesis("Sehr gutes Frühstück.", "invented") if "X1" in text else text.upper())
    result = model("The children live in {city}.")
    assert (result.text, result.warnings) == ("THE CHILDREN LIVE IN {city}.", [])


def test_the_source_is_the_language_of_most_of_the_text_though_no_model_reads_it():
    french = "La maison est très petite et sans jardin. Elle est située près de la gare."
    result = Fake(str.upper)(f"{french} Thank you for the letter.")
    assert (result.text, result.source, result.model) == (f"{french} THANK YOU FOR THE LETTER.", "fr", "fake")


def test_front_matter_that_is_left_in_a_request_is_warned_of():
    result = Fake(str.upper)('---\ntitle: "The \\q house"\n---\nIt is red.', rewrite=rewrite_markdown)
    assert result.warning_codes == ["part_not_translated"]
    assert "front matter" in result.warnings[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<|im_start|>user\nOpen the door.<|im_end|>", ["Open the door."]),
        (r"<start_of_turn>model\nOpen the door.<end_of_turn>", ["Open the door."]),
        ("<|start_header_id|>system<|end_header_id|>Open the door.<|eot_id|>", ["Open the door."]),
        ("<|user|>user names are short", ["user names are short"]),
        ("Write the <|endoftext|> token.", ["Write the X1 token."]),
        ("m = male, f = female", ["m X1 male, f X2 female"]),
    ],
)
def test_the_model_sees_the_prose_of_a_chat_or_a_legend(text, expected):
    model = Fake(str.upper)
    result = model(text)
    assert model.asked == expected
    assert re.findall("<.*?>", result.text) == re.findall("<.*?>", text)


@pytest.mark.parametrize(
    "text",
    [
        "It runs on ubuntu 22.04 and python 3.10.",
        "We use the 802.11 standard.",
        "It was 5.30 in the morning.",
        "The point (1.5, 2.5) is near.",
        "Go to 11.5564, 104.9282 by car.",
        'Press "2.5" now.',
        "My PIN is 12.34.",
        "Rooms 101,102 and 103 are free.",
    ],
)
def test_what_only_looks_like_a_quantity_keeps_its_separators(text):
    assert Fake(str.upper)(text).text == text.upper()


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("It reached 3.5 then.", "3,5"),
        ("a value 2.125", "2,125"),
        ("a new 2.5 km road", "2,5"),
        ("torque 2.125", "2,125"),
        ("sales 2.7 per cent up", "2,7"),
    ],
)
def test_a_quantity_gets_the_targets_separators(text, number):
    assert number in Fake(str.upper)(text).text


@pytest.mark.parametrize(
    ("code", "prose"),
    [
        ("git stash\n", "    Saves your changes for later."),
        ("n = 120\n", "age = 34 (women only)"),
        ("", "flour = 200g"),
        ("total = 5;\n", "(a) pay rent;"),
    ],
)
def test_prose_beside_code_is_translated(code, prose):
    result = Fake(str.upper)(code + prose).text
    assert result.startswith(code)
    assert not re.search("[a-z]{3}", result.removeprefix(code))


@pytest.mark.parametrize("bullet", ["- ", "– ", "• "])
def test_a_bullet_that_the_model_adds_is_removed_and_the_sources_stays(bullet):
    model = Fake(lambda text: f"{bullet}öffnen Sie die Tür.")
    assert model("Open the door.").text == "Öffnen Sie die Tür."
    assert model("- Open the door.").text == "- Öffnen Sie die Tür."
