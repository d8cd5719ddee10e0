"""Each quick test that spares a search gives the answer that the search would."""

import re
import sys

import pytest
import regex
from hypothesis import example, given, seed, settings
from hypothesis import strategies as st

from tonle.text.characters import has_any
from tonle.text.masking.protection import find_protected
from tonle.text.masking.protection_rules import PLAIN_WORDS, PROTECTED, SYMBOL_RULES, WORD_RULES
from tonle.text.repair import faults, polish
from tonle.text.scripts import has_letters

EVERY_CHARACTER = "".join(map(chr, range(sys.maxunicode + 1)))
RULES_ALONE = regex.compile(PROTECTED.pattern.removeprefix(f"{PLAIN_WORDS} (*SKIP)(*FAIL) |"), regex.VERBOSE)
WORDS = ["a", "C", "www", "mailto", "The", "NATO", "known", "x" * 31, "7", "204", "2027", "0", "ខ្មែរ"]
EXAMPLES = [rule.example for rule in WORD_RULES + SYMBOL_RULES]


def texts(*parts):
    return st.lists(st.one_of(*map(st.sampled_from, parts)), max_size=12).map("".join)


@pytest.mark.parametrize("pattern", [r"\p{Latin}", r"[^\D0-9]", r"[^\p{sc=Khmr}\P{L}\p{Zyyy}]", r"\p{Adlam}"])
def test_has_any_knows_the_characters_that_its_class_does(pattern):
    character_class = regex.compile(pattern)
    assert not has_any(character_class.sub("", EVERY_CHARACTER), character_class)
    assert all(has_any(character, character_class) for character in character_class.findall(EVERY_CHARACTER))


def test_letters_and_digits_of_python_are_those_of_regex_too():
    assert regex.fullmatch(r"\p{L}+", "".join(filter(str.isalpha, EVERY_CHARACTER)))
    assert regex.fullmatch(r"\d+", "".join(re.findall(r"\d", EVERY_CHARACTER)))
    assert not has_letters("")


@seed(0)
@settings(max_examples=500)
@given(texts(WORDS, WORDS, " ", ",.;:?!()«»\"“”'’-\u200b", EXAMPLES))
@example("1,023 555 0147")
def test_no_rule_matches_in_plain_words(text):
    expected = [match.span() for match in RULES_ALONE.finditer(text)]
    assert [match.span() for match in PROTECTED.finditer(text)] == expected
    assert [span.start for span in find_protected(text, 0, len(text))] == [start for start, _ in expected]


@seed(0)
@given(texts("។៕៖«»“”\u200b", " \nលa("))
def test_khmer_spaces_are_mended_wherever_they_are_wrong(text):
    is_wrong = polish._STRAY_SPACE.search(text) or polish._MISSING_SPACE.search(text)
    assert bool(polish.mend_khmer_spaces(text)) == bool(is_wrong)


@seed(0)
@given(texts(["a", "abc"], " _1Aéក\n-"))
def test_ordinary_words_lie_between_word_boundaries(text):
    assert faults._ORDINARY_WORD.findall(text) == re.findall(r"\b[a-z]{3,}\b", text)
