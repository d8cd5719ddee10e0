from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tonle.errors import BadRequest
from tonle.glossary.importing import read_text
from tonle.glossary.matching import Glossary
from tonle.warning_list import MOST_WARNINGS


@pytest.mark.parametrize(
    "text",
    [
        "cat,chat",
        ",cat,chat,\n",
        "FR_fr;id;en-US\nchat;1;cat\n",
        "French\tEnglish\tGerman\nchat\tcat\tKatze\n",
        "Anglais|Français\ncat|chat\n",
        "Translation, Term\nchat, cat\n",
        "Target text,Source_Text\nchat,cat\n",
        "Source (fr),Target (en)\nchat,cat\n",
        "French term,English term\nchat,cat\n",
        "id,sourceLang,targetLang,sourceString,targetString\n1,en,fr_FR,cat,chat\n",
        "id,sourceLang,targetLang,sourceString,targetString\n1,fr,en,chat,cat\n",
        "English,French,Source\ncat,chat,Larousse\n",
        "Term,Translation,Source,Target audience\ncat,chat,Larousse,all\n",
        "term,definition,source,ES,FR\ncat,a pet,Larousse,gato,chat\n",
        "French,Source\nchat,cat\n",
        "name_fr,name_en\nchat,cat\n",
        "French Name,English Name\nchat,cat\n",
        "Term [en],Description [en],Term [fr],Description [fr]\ncat,a pet,chat,un animal\n",
        "FRA,ENG\nchat,cat\n",
        "Word,Meaning\ncat,chat\n",
        "cat,chat,EN,FR\n",
        "chat,cat,FR,EN\n",
        "id,note,en,fr\n1,a pet,cat,chat\n",
        "sep=;\nAnimals;\n;\nen;fr\n\ncat;chat\nen;fr\ncat;chat\n",
    ],
)
def test_columns_are_chosen_by_header(text):
    assert read_text(text, "en", "fr")[:2] == ({"cat": "chat"}, [])


def test_columns_can_be_named_outright():
    assert read_text("A,B,C\n1,chat,cat\n", None, None, ("c", "b")).entries == {"cat": "chat"}


def test_a_region_chooses_between_columns():
    assert read_text("en-US,en_GB,fr\ncolor,colour,couleur\n", "en-GB", "fr").entries == {"colour": "couleur"}


def test_one_language_is_enough_when_one_other_is_left():
    assert read_text("No,km,en\n1,ឆ្មា,cat\n", None, "km").entries == {"cat": "ឆ្មា"}


@pytest.mark.parametrize("header", ["a,b,c", "en-US,en-GB,fr", "en,de", "French,Meaning", "Source (de),Target (fr)"])
def test_unclear_columns_are_refused_with_the_headers_and_the_remedy(header):
    with pytest.raises(BadRequest, match=r"`source(_column)?`") as refusal:
        read_text(f"{header}\n{','.join('x' * len(header.split(',')))}\n", "en", "fr")
    assert all(name in str(refusal.value) for name in header.split(","))


def test_the_advice_for_another_language_is_not_to_rename_its_column():
    with pytest.raises(BadRequest, match="It has English, German, and no Khmer"):
        read_text("English,German\nbank,Ufer\n", "en", "km")


@pytest.mark.parametrize(
    "text",
    [
        "Name,Email\nSok,sok@example.org",
        "Sok,012 345 678\nDara,+855 12 345",
        "Term,Definition\ncat,A small animal that purrs",
        "First name,Last name\nSok,Dara",
        "ឈ្មោះ,អាសយដ្ឋាន\nសុខ,ភ្នំពេញ",
    ],
)
def test_a_list_of_contacts_or_definitions_is_refused(text):
    with pytest.raises(BadRequest, match="looks like a list of"):
        read_text(text, "en", "km")


@pytest.mark.parametrize(
    "text", ["Name,Name\nCity,Stadt", "phone,Telefon\nten,10\ncat,Katze", "a@b.org,a@b.org", "117,១១៧"]
)
def test_terms_that_resemble_contacts_are_accepted(text):
    assert len(read_text(text, "en", "de").entries) == len(text.splitlines())


@pytest.mark.parametrize("languages", ["sourceLang,targetLang", "src_lng,tgt_lng"])
def test_rows_in_other_languages_are_refused(languages):
    with pytest.raises(BadRequest, match="from en to de, fr"):
        read_text(f"{languages},source,target\nen,fr,cat,chat\nen,de,dog,Hund\n", "en", "fr")


def test_conflicts_and_broken_rows_are_reported():
    entries, warnings, *_ = read_text("en,fr\nit's,a\n\nit’s,b\ndog,\nred, ripe,mûr\nWHO,OMS\nwho,qui\n", "en", "fr")
    assert entries == {"it's": "a", "WHO": "OMS", "who": "qui"}
    assert warnings[:2] == [
        "Row 4 translates 'it’s' as 'b', but row 2 has 'a'. Row 2 was kept.",
        "Row 5 was skipped: the translation is empty.",
    ]
    assert warnings[2].startswith("Row 6 was skipped: it has more cells")


def test_warnings_are_bounded():
    warnings = read_text("a,b\n" + "a,c\n" * (MOST_WARNINGS + 7), None, None).warnings
    assert warnings[MOST_WARNINGS:] == ["7 more rows were skipped."]


@given(st.sampled_from(["", "en,fr\n"]), st.text("aA ,;\"\t\r\n\0\u200b'’ក្ដត"))
def test_any_text_gives_a_usable_glossary_or_a_refusal(header, text):
    entries = {}
    with suppress(BadRequest):
        entries = read_text(header + text, "en", "fr").entries
    Glossary(entries)
