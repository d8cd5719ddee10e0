import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import khmercut
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tonle.text.khmer.cutting.clusters import CLUSTER
from tonle.text.khmer.cutting.crfsuite import ModelFile
from tonle.text.khmer.khmer import cut_words

KHMER = "".join(map(chr, range(0x1780, 0x1800)))
OTHERS = " ,.?:/()09aZé᧠中😂\0\n\u200b\u200c"
WORDS = ["ខ្ញុំ", "ទៅ", "ផ្សារ", "ស្ត្រី", "ការ", "ប្រទេស", "កម្ពុជា", "និង", "បាន", "ជា", "២០២០", "COVID-19", "្", " "]
SENTENCE = "ខ្ញុំទៅផ្សារនៅប្រទេសកម្ពុជា ឆ្នាំ២០២០។"
texts = st.lists(st.sampled_from(WORDS) | st.sampled_from(KHMER) | st.sampled_from(OTHERS), max_size=40).map("".join)


def assert_same_as_khmercut(batch):
    assert cut_words(batch) == [khmercut.tokenize(text) for text in batch]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(texts, max_size=4))
def test_words_are_those_of_khmercut(batch):
    assert_same_as_khmercut(batch)


def test_every_pair_of_characters_makes_khmercuts_clusters():
    for pair in map("".join, product(KHMER + OTHERS, repeat=2)):
        assert CLUSTER.findall(pair) == khmercut.seg_kcc(pair)


@pytest.mark.parametrize("ending", ["", "\0", "\0ក", "a\0b", "\0ក\0ក"])
def test_values_from_the_model_are_cut_as_by_khmercut(ending):
    """CRFsuite stops reading a name at a NUL, so a long n-gram can match a short value."""
    with open(khmercut.model_path, "rb") as file:
        names = "".join(ModelFile(file).attribute_names()).split("\0")
    assert_same_as_khmercut([name.rpartition(":")[2] + ending for name in names[::100]])


def test_long_texts_and_long_clusters_are_cut_as_by_khmercut():
    assert_same_as_khmercut([SENTENCE * 200, *(f"ទៅ{'a' * length}ទៅក{'ា' * length}ទៅ" for length in range(80))])


def test_a_lone_surrogate_is_cut_like_any_unknown_character():
    [words] = cut_words([f"{SENTENCE}\ud800{SENTENCE}"])
    assert [word.replace("\ud800", "\ue000") for word in words] == khmercut.tokenize(f"{SENTENCE}\ue000{SENTENCE}")


def test_threads_do_not_disturb_one_another():
    batches = [[SENTENCE[start:] * 20] for start in range(len(SENTENCE))]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(cut_words, batches)) == [[khmercut.tokenize(text)] for [text] in batches]


def test_importing_loads_neither_numpy_nor_the_model():
    code = "import sys, tonle.text.khmer.khmer; assert not {'numpy', 'khmercut'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
