import os
import subprocess
import sys

import ctranslate2
import numpy as np
import pytest
from msgspec.structs import replace

from tests.standin.pairs import pairs
from tonle.errors import ModelError
from tonle.models.backend import DecodingOptions
from tonle.settings import Hardware
from workers.engine.devices import place
from workers.engine.engine import Engine

ENGLISH, KHMER = map(list, zip(*pairs(), strict=True))
CPU = Hardware(device="cpu", replicas=1)


@pytest.fixture(scope="module")
def engine(standin):
    return Engine(standin, place(CPU))


@pytest.fixture(scope="module")
def t5_engine(t5):
    return Engine(t5, place(CPU))


@pytest.mark.parametrize("beam_size", [2, 5])
def test_beam_search_never_cuts_off_what_greedy_finishes(engine, beam_size):
    greedy = engine.translate(ENGLISH, DecodingOptions("en", "km"))
    beam = engine.translate(ENGLISH, DecodingOptions("en", "km", beam_size))
    assert [b.text for g, b, khmer in zip(greedy, beam, KHMER, strict=True) if g.text == khmer != b.text] == []


def test_too_long_an_input_is_refused_and_its_batch_mates_are_translated(engine):
    hypotheses = engine.translate(["water " * 300, "I love Cambodia.", "a" * 100_000], DecodingOptions("en", "km"))
    assert [hypothesis.status for hypothesis in hypotheses] == ["too_long", "ok", "too_long"]


@pytest.mark.parametrize("beam_size", [1, 5])
def test_output_that_hits_its_cap_is_marked_unfinished(standin, beam_size):
    engine = Engine(standin, place(CPU))
    english, khmer = max(pairs(), key=lambda pair: len(pair[1]) / len(pair[0]) * (len(pair[0]) > 60))
    cap = len(engine.codec.tokens_of(english.lower(), engine.codec.frame("en", "km")))
    engine.manifest = replace(engine.manifest, max_tokens=cap)
    hypothesis = engine.translate([english], DecodingOptions("en", "km", beam_size))[0]
    assert (hypothesis.status, khmer.startswith(hypothesis.text)) == ("unfinished", True)


def test_alternatives_are_distinct(t5_engine):
    hypothesis = t5_engine.translate(["The market opens early."], DecodingOptions("en", "de", 4, alternatives=5))[0]
    assert len({each.text for each in (hypothesis, *hypothesis.alternatives)}) == 6


def test_sampling_varies_and_a_small_top_p_does_not(t5_engine):
    def samples(top_p):
        decoding = DecodingOptions("en", "de", temperature=1.2, top_p=top_p)
        return {hypothesis.text for hypothesis in t5_engine.translate(["The market opens early."] * 12, decoding)}

    assert len(samples(1.0)) > 3
    assert len(samples(0.01)) == 1


def test_a_marker_in_the_text_is_not_a_marker(engine):
    assert engine.codec.tokens_of("<2en> water", engine.codec.frame("en", "km")).count("<2en>") == 0


def test_alignment_points_at_copied_names_in_a_beam_batch(t5_engine):
    check_alignment_of_names(t5_engine)


@pytest.mark.gpu
@pytest.mark.skipif(not ctranslate2.get_cuda_device_count(), reason="needs CUDA")
def test_a_gpu_aligns_the_first_word_with_no_second_pass(t5):
    check_alignment_of_names(Engine(t5, place(Hardware("cuda"))))


def check_alignment_of_names(engine):
    texts = ["Yesterday the old teacher met Marta.", "Boris  sells fish.", "Kenya is a large country."]
    hypotheses = engine.translate(texts, DecodingOptions("en", "de", 4, align=True))
    for text, name, hypothesis in zip(texts, ["Marta", "Boris", "Ken"], hypotheses, strict=True):
        weights = np.frombuffer(hypothesis.alignment.weights, np.uint8).reshape(len(hypothesis.alignment.target), -1)
        row = next(i for i, (_, end) in enumerate(hypothesis.alignment.target) if end > hypothesis.text.index(name))
        assert hypothesis.alignment.source[weights[row].argmax()][0] == text.index(name)


@pytest.mark.gpu
@pytest.mark.skipif(ctranslate2.get_cuda_device_count() > 0, reason="needs a machine without CUDA")
@pytest.mark.parametrize("device", ["cuda", "cuda:1"])
def test_cuda_where_there_is_none_is_a_clear_error(device):
    with pytest.raises(ModelError, match="--device cpu"):
        place(Hardware(device=device))


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_replicas_follow_the_cpus_that_may_be_used():
    code = (
        "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]);"
        "from workers.engine.devices import *; p = place(Hardware('cpu')); print(p.replicas, p.compute_type)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "1 int8\n"
