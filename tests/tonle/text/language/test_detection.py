import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tonle.text.language import likelihoods
from tonle.text.language.detection import choose, identify, language_of, rank

PAIR = ("en", "km")
EUROPE = ("en", "de", "fr", "ro")
MANY = (*EUROPE, "km", "ru", "uk", "zh", "zh-Hant", "ja", "ko", "el", "dv", "dv-Latn", "qqq", "qqq-Qaaa")
GERMAN = "Wir haben den Termin verschoben, weil der Raum schon belegt war."
KHMER = "ខ្ញុំចូលចិត្តអានសៀវភៅ។"


@pytest.mark.parametrize("assumed", PAIR)
@pytest.mark.parametrize(
    ("sentence", "language"),
    [
        (KHMER, "km"),
        ("បើក Microsoft Visual Studio Code", "km"),
        ("ដំឡើង docker, nginx, redis, postgres, python, node", "km"),
        ("ខ្ញុំមើល The Lord of the Rings", "km"),
        ("Google, Apple, Amazon, Meta និង Microsoft។", "km"),
        ("Bank of America បានបិទ។", "km"),
        ("ចុច “Add this to the list of things to do”", "km"),
        ("The door is open.", "en"),
        ("The sign says សួស្តី above the door.", "en"),
        ("សួស្តី means hello.", "en"),
        ("Welcome to ភ្នំពេញ", "en"),
        ("She wrote “ខ្ញុំចូលចិត្តអានសៀវភៅនៅពេលយប់។” twice.", "en"),
        ("Angle θ", "en"),
        ("Мы купили новый iPhone вчера.", "ru"),
        ("สวัสดีครับ", "th"),
        ("ᏣᎳᎩ ᎦᏬᏂᎯᏍᏗ", None),
    ],
)
def test_the_script_that_carries_a_sentence_decides(sentence, language, assumed):
    assert language_of(sentence, assumed, PAIR, True) == language


@pytest.mark.parametrize("assumed", PAIR)
@pytest.mark.parametrize("sentence", ["", "12:30", "\ufffc!", "១២។", "5 µ", "π"])
def test_a_sentence_without_words_keeps_the_assumed_language(sentence, assumed):
    assert language_of(sentence, assumed, PAIR, False) == assumed


def test_strong_evidence_overrules_only_a_guess():
    assert language_of(GERMAN, "en", EUROPE, False) == "de"
    assert language_of(f"„{GERMAN}“", "en", EUROPE, False) == "de"
    assert language_of(GERMAN, "en", EUROPE, True) == "en"
    assert language_of("We moved the meeting because the room was taken.", "de", EUROPE, False) == "en"


@pytest.mark.parametrize(
    "sentence",
    [
        "Menu",
        "Frankfurter Allgemeine Zeitung Verlag",
        "Add crème fraîche",
        'He wrote "ich habe heute leider keine Zeit für dich" on a card.',
        "Her motto is je ne regrette rien.",
    ],
)
def test_labels_names_and_quotations_never_overrule(sentence):
    assert language_of(sentence, "en", EUROPE, False) == "en"


def test_han_is_shared_but_kana_is_japanese():
    assert language_of("東京大学", "ja", MANY, False) == "ja"
    assert language_of("これは私の本です。", "zh", MANY, True) == "ja"
    assert language_of("私は東京大学の学生です。", "zh", MANY, True) == "ja"
    assert rank("我们今天下午去图书馆看书。", MANY)[0][0] == "zh"


@pytest.mark.parametrize("text", ["Hello", "Save file", "OK", "x"])
def test_weak_evidence_goes_to_the_first_language(text):
    assert rank(text, MANY)[0][0] == "en"


@pytest.mark.parametrize("text", ["", "12 + 3", "ᏣᎳᎩ"])
def test_nothing_is_ranked_without_letters_of_a_known_script(text):
    assert rank(text, PAIR) == []
    assert choose([text], PAIR) == "en"


def test_a_list_is_judged_as_a_whole():
    assert choose(["Contents"] * 100 + [KHMER] * 900, PAIR) == "km"
    assert choose(["1", KHMER] * 63, PAIR) == "km"
    assert choose(["1"] * 501 + [KHMER] + ["2"] * 500, PAIR) == "km"
    assert choose(iter(["Datei öffnen", "Привет", "Speichern", "Einstellungen", "OK"]), EUROPE) == "de"


def test_py3langid_is_not_imported_when_scripts_settle_it():
    code = (
        "import sys; from tonle.text.language.detection import *;"
        "pair = ('en', 'km'); warm(pair); rank('Hi there', pair);"
        "choose(['Save'], pair);"
        "language_of('This is a long way home.', 'km', pair, False); assert 'py3langid' not in sys.modules;"
        "warm(('en', 'de')); assert 'py3langid' in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@settings(deadline=None)
@given(st.text(), st.lists(st.sampled_from(MANY), min_size=1).map(tuple), st.booleans())
def test_any_text_gets_an_answer_among_the_languages(text, languages, trust):
    ranking = dict(rank(text, languages))
    assert set(ranking) <= set(languages)
    assert list(ranking.values()) == sorted(ranking.values(), reverse=True)
    assert not ranking or sum(ranking.values()) == pytest.approx(1)
    known = (*languages, *likelihoods.WIDELY_USED, *likelihoods.LESS_USED)
    assert choose([text], languages) in known
    assert language_of(text, languages[-1], languages, trust) in (*known, None)
    assert all(language in known and 0 < confidence <= 1 for language, confidence in identify(text, languages))


@pytest.mark.parametrize("languages", [PAIR, EUROPE])
@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("La casa es muy pequeña y no tiene jardín.", "es"),
        ("Le chat est noir.", "fr"),
        ("Ngôi nhà rất nhỏ và không có vườn.", "vi"),
        ("Rumah itu sangat kecil dan tidak punya kebun.", "id"),
        ("Будинок дуже малий і не має саду.", "uk"),
        ("これは私の本です。", "ja"),
        ("Save file", "en"),
        (KHMER, "km"),
    ],
)
def test_identify_names_a_language_whether_or_not_it_is_loaded(text, language, languages):
    (best, confidence), *_ = identify(text, languages)
    assert best == language
    assert confidence > 0.6


def test_py3langid_knows_every_language_that_can_be_named():
    labels = likelihoods._scores_by_label("the").keys()
    assert set(likelihoods._labels(likelihoods.WIDELY_USED + likelihoods.LESS_USED)) <= labels
