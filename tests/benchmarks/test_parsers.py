"""A short and unchanging part of `python -m benchmarks.fuzz`: any input gives a result or a refusal."""

import pytest

from benchmarks.fuzz.mutations import Mutator, with_piece
from benchmarks.fuzz.originals import make_originals
from benchmarks.fuzz.parsers import Case, parse
from tonle.documents.formats import FORMATS

ORIGINALS = make_originals()
HALVES_OF_PAIRS = [r"\ud83d", r"\ude00\ud83d", r"\U0000d83d", r"\355\240\275", "&#xD83D;", "&#55357;", "_xD83D_"]


def test_every_format_has_an_original():
    assert {found.module for found in FORMATS.values()} == {FORMATS[each].module for each in FORMATS.keys() & ORIGINALS}


@pytest.mark.parametrize("suffix", sorted(ORIGINALS))
def test_damaged_input_gives_a_result_or_a_refusal(suffix):
    results = 0
    for seed in range(40):
        repeat = 1000 if seed % 8 == 0 else 0
        case = Case(suffix, seed, Mutator(suffix, seed, repeat).mutate(ORIGINALS[suffix]))
        results += parse(case)
    assert results >= 4  # or the damage never gets past the first check


@pytest.mark.parametrize("suffix", sorted(ORIGINALS))
def test_no_escape_brings_in_half_of_a_surrogate_pair(suffix):
    for original in ORIGINALS[suffix]:
        for half in HALVES_OF_PAIRS:
            parse(Case(suffix, 0, with_piece(suffix, original, half)))
