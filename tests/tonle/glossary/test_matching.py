import unicodedata
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tonle.errors import BadRequest
from tonle.glossary.matching import Glossary, compile_glossary, load_glossary
from tonle.text.edits import Edit, splice


def apply(terms, text):
    return splice(text, Glossary(terms).find(text))


@pytest.mark.parametrize(
    ("term", "text", "expected"),
    [
        ("cat", "a category, bobcat, cat5, cat's (cat) CAT cAt", "a category, bobcat, cat5, X's (X) X X"),
        ("can", "I can't, I can", "I can't, I X"),
        ("5", "2.5 or 5.", "2.5 or X."),
        ("C++", "in c++, C+ and ABC++", "in X, C+ and ABC++"),
        ("COVID-19", "COVID\u201119 COVID-190", "X COVID-190"),
        ("WHO", "who Who WHO", "who Who X"),
        ("red card", "a red \u00a0card red\ncard red\tcard red\ufffccard", "a X red\ncard red\tcard red\ufffccard"),
        ("user's guide", "a user’s guide", "a X"),
        ("café", unicodedata.normalize("NFD", "un café, cafe"), "un X, cafe"),
        ("cafe", "un cafe\u0301", "un cafe\u0301"),
        ("Maße", "die Masse, MASSE, maße", "die Masse, X, X"),
        ("țară", "o ţară", "o X"),
        ("hospital", "a hos\u00adpital", "a X"),
        ("Tonle", "ប្រើTonleនៅ", "ប្រើXនៅ"),
        ("ជំងឺ", "គាត់មានជំងឺធ្ងន់", "គាត់មានXធ្ងន់"),
        ("ជំងឺ", "មាន ជំ\u200bងឺ\u200b ធ្ងន់", "មាន X\u200b ធ្ងន់"),
        ("ជំងឺ ផ្តា\u200bសាយ", "គាត់មានជំងឺផ្តាសាយ។", "គាត់មានX។"),
        ("ឆ្នាំ 1918", "នៅឆ្នាំ1918", "នៅX"),
        ("ការ", "យើងការពារកុមារ", "យើងការពារកុមារ"),
        ("ក", "កា ក្រ ស្ក", "កា ក្រ ស្ក"),
    ],
)
def test_terms_match_whole_words_however_they_are_typed(term, text, expected):
    assert apply({term: "X"}, text) == expected


@pytest.mark.parametrize(
    "pair",
    ["សាស្រ្ត សាស្ត្រ", "ផ្ដាសាយ ផ្តាសាយ", "ខ្ញំុ ខ្ញុំ", "ជំំងឺ ជំងឺ", "រេាគ រោគ", "ដេីម ដើម", "សុី ស៊ី", "សី៊ ស៊ី", "ខែ្មរ ខ្មែរ", "ឲ្យ ឱ្យ"],
)
def test_khmer_look_alikes_are_one_term(pair):
    one, other = pair.split()
    assert apply({one: "X"}, other) == apply({other: "X"}, one) == "X"
    with pytest.raises(BadRequest, match="two spellings"):
        Glossary({one: "X", other: "Y"})


def test_the_term_written_as_found_wins():
    terms = {"WHO": "OMS", "who": "qui", "Apple": "Apple Inc", "apple": "pomme"}
    assert apply(terms, "the WHO, who, Who, Apple, apple, APPLE") == "the OMS, qui, qui, Apple Inc, pomme, pomme"


def test_a_shorter_term_matches_when_the_longer_one_may_not():
    assert apply({"IT DESK": "X", "it": "es"}, "is it desk") == "is es desk"


def test_only_a_capital_that_starts_a_sentence_is_passed_on():
    terms = {"cat": "chat", "phone": "iPhone", "Paris": "paname"}
    assert (
        apply(terms, 'Cat, a Cat. "Cat"! Phone. Paris\nCat. cat') == 'Chat, a chat. "Chat"! iPhone. paname\nChat. chat'
    )


@pytest.mark.parametrize("terms", [{" \u200b": "a"}, {"a": " "}, {"a\nb": "c"}, {"a": "b\0"}, {"a" * 501: "b"}])
def test_unusable_entries_are_refused(terms):
    with pytest.raises(BadRequest, match="Correct or remove"):
        compile_glossary(terms)


def test_equal_terms_are_compiled_once():
    assert compile_glossary({"a": "b"}) is compile_glossary({"a": "b"})
    assert compile_glossary({"a": "c"}).find("a") == [Edit(0, 1, "c")]


def test_sixteen_sources_are_each_read_once():
    loaded = {number: load_glossary(number, lambda number=number: {"a": str(number)}) for number in range(16)}
    assert all(load_glossary(number, pytest.fail) is loaded[number] for number in range(16))


phrases = st.lists(st.sampled_from(["a", "b", "ab", "ba"]), min_size=1, max_size=4).map(" ".join)


@given(st.sets(phrases), st.lists(phrases).map(" ".join))
def test_matches_are_leftmost_then_longest(terms, text):
    expected, position = [], 0
    while position < len(text):
        fitting = [term for term in terms if (text + " ").startswith(term + " ", position)]
        word = max(fitting, key=len, default=text[position:].split()[0])
        if fitting:
            expected.append(Edit(position, position + len(word), word))
        position += len(word) + 1
    assert Glossary({term: term for term in terms}).find(text) == expected


ALPHABET = "aAßİn't1.+ \u00a0\u200b\u00ad\u0301កសរដ្ាេីុំៗ😀"


@given(
    st.sets(st.text(ALPHABET, max_size=4).filter(lambda term: term.strip(" \u00a0\u200b\u00ad"))),
    st.text(ALPHABET + "\0\n\t\ufffc"),
)
def test_any_term_finds_itself_and_matches_never_overlap(terms, text):
    glossary = Glossary(dict.fromkeys(terms, "X"))
    assert all(len(glossary.find(term)) == 1 for term in terms)
    edits = glossary.find(text)
    assert all(start < end <= len(text) and not set(text[start:end]) & set("\0\n\t\ufffc") for start, end, _ in edits)
    assert all(left.end <= right.start for left, right in pairwise(edits))
