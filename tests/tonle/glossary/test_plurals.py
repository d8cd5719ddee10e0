import pytest

from tonle.glossary.matching import Glossary
from tonle.text.edits import splice


def apply(terms, text, language="en"):
    return splice(text, Glossary(terms).find(text, language))


@pytest.mark.parametrize(
    "pair",
    [
        "beneficiary/beneficiaries", "file/files", "tax/taxes", "church/churches", "virus/viruses", "quiz/quizzes",
        "hero/heroes", "survey/surveys", "movie/movies", "process/processes", "child/children", "woman/women",
        "midwife/midwives", "person/people", "foot/feet", "analysis/analyses", "criterion/criteria", "NGO/NGOs",
        "ID/IDs", "Beneficiary/beneficiaries", "beneficiary/BENEFICIARIES", "café/cafés", "e-mail/e-mails",
        "health centre/health centres", "Ministry of Health/Ministries of Health", "son-in-law/sons-in-law",
        "human rights body/human rights bodies",
    ],
)  # fmt: skip
def test_a_term_matches_its_plural(pair):
    term, plural = pair.split("/")
    assert apply({term: "X"}, f"see {plural} here") == "see X here"


@pytest.mark.parametrize(
    "pair",
    [
        "new/news", "good/goods", "U/US", "US/uses", "us/uses", "it/its", "IT/its", "aid/AIDS", "car/cares",
        "safe/saves", "custom/customs", "economic/economics", "doe/does", "needles/needless", "window/Windows",
        "NGO/ngos", "1990/1990s", "sale tax/sales tax", "files/file",
    ],
)  # fmt: skip
def test_a_word_that_only_looks_like_the_plural_is_left(pair):
    term, word = pair.split("/")
    assert apply({term: "X"}, f"see {word} here") == f"see {word} here"


def test_an_exact_entry_wins_and_so_does_a_longer_one():
    terms = {"file": "Datei", "files": "Akten", "bank": "Bank", "bank account": "Konto"}
    assert apply(terms, "files, bank accounts, banks") == "Akten, Konto, Bank"


def test_a_plural_keeps_its_capital_and_its_possessive():
    assert apply({"child": "enfant"}, "Children's toys, the child's toy") == "Enfant's toys, the enfant's toy"


def test_a_plurals_apostrophe_goes_with_it_unless_it_closes_a_quotation():
    assert apply({"donor": "X"}, "the donors' money, as 'our donors' say") == "the X money, as 'our X' say"


def test_a_name_that_is_kept_does_not_replace_a_longer_one():
    assert apply({"Hopkin": "Hopkin"}, "Ask Hopkins") == "Ask Hopkins"


@pytest.mark.parametrize(
    ("language", "term", "text", "expected"),
    [
        ("km", "ក្មេង", "ក្មេងៗ និង ក្មេង ៗ", "X និង X"),
        ("fr", "hôpital", "les hôpitaux", "les X"),
        ("fr", "foi", "une fois", "une fois"),
        ("es", "nación", "las naciones", "las X"),
        ("de", "Rechnung", "die Rechnungen", "die X"),
        ("de", "Kur", "der Kurs", "der Kurs"),
        ("ro", "pat", "pats", "pats"),
    ],
)
def test_each_language_has_its_own_plurals(language, term, text, expected):
    assert apply({term: "X"}, text, language) == expected
