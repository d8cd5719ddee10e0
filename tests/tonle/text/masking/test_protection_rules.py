import pytest
import regex

from tonle.text.edits import Edit
from tonle.text.masking.protection import find_protected
from tonle.text.masking.protection_rules import SYMBOL_RULES, WORD_RULES

every_rule = pytest.mark.parametrize("rule", WORD_RULES + SYMBOL_RULES, ids=lambda rule: rule.name)


@every_rule
def test_a_rule_matches_its_example_whole(rule):
    assert regex.fullmatch(rule.pattern, rule.example, regex.VERBOSE)


@every_rule
def test_an_example_is_protected_whole(rule):
    end = len(rule.example)
    assert find_protected(rule.example, 0, end) == [Edit(0, end, rule.example)]
