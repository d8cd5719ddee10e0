"""What becomes of text in a language that no model reads, in two scripts, or under another code."""

import asyncio

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from tests.tonle.pipeline.fakes import Fake
from tonle.documents.markup.html import rewrite_html
from tonle.languages import language_name
from tonle.text.scripts import script_of

T5 = (("en", "de"),)
NETRA = (("en", "km"), ("km", "en"))
FRENCH = "La maison est très petite et sans jardin."
WORDS = {
    "The dog is in the house": "ឆ្កែនៅផ្ទះ។",
    "Please open the document": "សូមបើកឯកសារ។",
    "but I have no money": "តែខ្ញុំគ្មានលុយ។",
    "Name": "នាម។",
    "The children go to school in X1.": "ក្មេងៗទៅសាលានៅ X1 ។",
    "ឆ្កែនៅក្នុងផ្ទះ។": "The dog is home.",
    "ហើយផ្ញើមកខ្ញុំ": "and send it to me.",
    "ខ្ញុំនឹងទៅផ្សារ": "I will go to the market.",
    "ឈ្មោះ": "Name.",
    "ភ្នំពេញ": "Phnom Penh.",
    'គាត់ថា "X1" ហើយចេញទៅ។': 'He said "X1" and left.',
    "ខ្ញុំប្រើ Google Chrome។": "I use it daily.",
    "ខ្ញុំប្រើ X1។": "I use X1.",
}


@pytest.mark.parametrize(("pairs", "target"), [(T5, "de"), (NETRA, "km"), (NETRA, "en")])
@pytest.mark.parametrize(
    ("text", "language"),
    [
        (FRENCH, "fr"),
        (FRENCH.upper(), "fr"),
        ("¿Dónde está el baño?", "es"),
        ("La presentadora de This Morning vive en EE. UU. con su familia.", "es"),
        ("Tôi không biết nói tiếng Anh.", "vi"),
        ("Saya suka makan nasi goreng di pasar.", "id"),
        ("Das Haus ist wunderbar.", "de"),
        ("บ้านหลังนี้เล็กมาก", "th"),
    ],
)
def test_a_language_that_no_model_reads_is_kept_and_named(text, language, pairs, target):
    model = Fake(str.upper, pairs)
    pipeline = model.pipeline(target)
    (result,) = asyncio.run(pipeline.translate_texts([text]))
    assert (result.text, result.source, model.asked) == (text, language, [])
    assert language_name(language) in result.warnings[0]
    assert pipeline.counts["already_target" if language == target else "unsupported_language"]


@pytest.mark.parametrize(
    "text",
    ["Menu", "Tag name", "Crème brûlée", "Spaghetti alla carbonara", "Oscar de la Renta", "We had crème brûlée."],
)
def test_labels_names_and_loan_words_are_english(text):
    pipeline = Fake(str.upper, T5).pipeline()
    (passage,), _ = pipeline.planner.plan([[text]])
    assert (pipeline.planner.source, passage.kept) == ("en", [])


def test_each_text_of_a_mixed_list_has_its_own_language():
    texts = ["Save file", FRENCH, "Menu", "Oui. Nous avons déjà vendu la voiture. Merci.", "Hello"]
    results = Fake(str.upper, T5).all(texts)
    assert [result.source for result in results] == ["en", "fr", "en", "fr", "en"]
    assert [result.text for result in results] == ["SAVE FILE", FRENCH, "MENU", texts[3], "HELLO"]


def test_labels_follow_a_list_that_is_in_one_language():
    labels = ["Ouvrir le fichier", "Fermer la fenêtre", "Enregistrer sous", "Nouveau dossier", "Paramètres", "12"] * 2
    *french, english = Fake(str.upper, T5).all([*labels, "Show hidden files"])
    assert [(result.text, result.source) for result in french] == [(label, "fr") for label in labels]
    assert english.text == "SHOW HIDDEN FILES"


def test_a_stated_source_is_overruled_only_by_script():
    french, thai = Fake(str.upper, T5).all([FRENCH, "บ้านหลังนี้เล็กมาก"], source="en")
    assert (french.source, thai.source) == ("en", "th")


def test_a_language_that_detection_lacks_is_not_taken_for_another():
    model = Fake(str.upper, [("dv-Latn", "dv")])
    assert model("aharen miadhu iskoolah dhiyain varah avahah.", "dv").source == "dv-Latn"


@pytest.mark.parametrize(
    ("text", "english", "khmer"),
    [
        (
            "The dog is in the house / ឆ្កែនៅក្នុងផ្ទះ។",
            "The dog is in the house / The dog is home.",
            "ឆ្កែនៅផ្ទះ / ឆ្កែនៅក្នុងផ្ទះ។",
        ),
        ("Please open the documentហើយផ្ញើមកខ្ញុំ", "Please open the document and send it to me", "សូមបើកឯកសារហើយផ្ញើមកខ្ញុំ"),
        (
            "ខ្ញុំនឹងទៅផ្សារ but I have no money",
            "I will go to the market but I have no money",
            "ខ្ញុំនឹងទៅផ្សារ តែខ្ញុំគ្មានលុយ",
        ),
        ("Name / ឈ្មោះ", "Name / Name", "នាម / ឈ្មោះ"),
        ("The children go to school in ភ្នំពេញ.", "The children go to school in Phnom Penh.", "ក្មេងៗទៅសាលានៅភ្នំពេញ។"),
        (
            'គាត់ថា "but I have no money" ហើយចេញទៅ។',
            'He said "but I have no money" and left.',
            'គាត់ថា "តែខ្ញុំគ្មានលុយ" ហើយចេញទៅ។',
        ),
    ],
)
def test_mixed_text_ends_in_the_target_language(text, english, khmer):
    model = Fake(WORDS.__getitem__, NETRA)
    assert model(text, "en").text == english
    assert model(text, "km").text == khmer


def test_a_latin_name_that_the_model_drops_is_masked():
    assert Fake(WORDS.__getitem__, NETRA)("ខ្ញុំប្រើ Google Chrome។", "en").text == "I use Google Chrome."


def test_no_khmer_stop_is_left_beside_a_span_that_was_translated_around():
    assert Fake(lambda text: "I use", NETRA)("ខ្ញុំប្រើ `make`។", "en").text == "I use `make`."


@pytest.mark.parametrize("terms", ["Google Chrome", "docker, nginx, redis", "The Lord of the Rings", "IFN-γ"])
def test_latin_terms_in_khmer_stay(terms):
    model = Fake(str.upper, NETRA)
    model(f"ខ្ញុំចូលចិត្តប្រើ {terms}។", "km")
    assert model.asked == []


def test_a_clause_that_no_model_reads_is_reported():
    result = Fake(str.upper, T5)("Please open the document ហើយផ្ញើមកខ្ញុំ")
    assert result.text == "PLEASE OPEN THE DOCUMENT ហើយផ្ញើមកខ្ញុំ"
    assert "Khmer" in result.warnings[0]


def test_tags_and_terms_survive_a_division():
    model = Fake(WORDS.__getitem__, NETRA)
    divided = model("Please open the <b>document</b> <i>ហើយផ្ញើមកខ្ញុំ</i>", "en", rewrite=rewrite_html)
    assert divided.text == "Please open the <b>document</b> <i>and send it to me</i>"
    whole = Fake(str.upper, T5)("Open the document ហើយផ្ញើមកខ្ញុំ", glossary={"document ហើយ": "Akte"})
    assert whole.text.startswith("OPEN THE Akte")


@seed(0)
@settings(deadline=None)
@given(
    st.lists(st.sampled_from(["the dog is", "Dara", "ឆ្កែនៅក្នុងផ្ទះ", "ទៅ", "บ้าน", " / ", "(", ")", "-", " ", " "])),
    st.sampled_from(["en", "km"]),
)
def test_dividing_a_sentence_loses_and_repeats_nothing(parts, target):
    text = "".join(parts)
    assert Fake(str, NETRA)(text, target).text.replace(" ", "").lower() == text.replace(" ", "").lower()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Run `a\u200bb` now.", "RUN `a\u200bb` NOW."),
        ("Go home. บ้าน\u200bเล็ก", "GO HOME. บ้าน\u200bเล็ก"),
        ("Go home.\nToo\u200b odd.\u200b Still odd.", "GO HOME.\nToo\u200b odd.\u200b Still odd."),
    ],
)
def test_zero_width_spaces_stay_in_what_is_not_translated(text, expected):
    assert Fake(lambda text: "" if "odd" in text else text.upper(), T5)(text).text == expected


@pytest.mark.parametrize(
    ("given_code", "own"),
    [("ps", "pbt"), ("no", "nb"), ("qu", "quy"), ("prs", "prs-Arab"), ("nob_Latn", "no"), ("nso", "ns"), ("ff", "fuv")],
)
def test_a_language_is_found_under_the_models_own_code(given_code, own):
    model = Fake(str.upper, [("en", own), (own, "en")])
    assert model.pipeline(given_code).planner.route("en").decoding.target == own
    assert model.pipeline("en", source=given_code).planner.source == own


def test_every_code_of_a_language_has_its_name_and_script():
    assert [language_name(code) for code in ("pbt", "ns")] == ["Pashto", "Northern Sotho"]
    assert script_of("prs") == "Arab"
