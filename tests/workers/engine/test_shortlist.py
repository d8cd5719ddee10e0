import shutil

import ctranslate2
import pytest
from msgspec.structs import replace

from tests.standin.pairs import pairs
from tonle.models.backend import DecodingOptions
from tonle.models.manifest import read_manifest
from tonle.settings import Hardware
from workers.engine import shortlist
from workers.engine.devices import place
from workers.engine.engine import Engine
from workers.engine.shortlist import Shortlist, script_pieces
from workers.models.sanity import choose_shortlists

ENGLISH, KHMER = map(list, zip(*pairs(), strict=True))
VOCABULARY = ["<s>", "▁", "▁ទៅ", "12", "។", "a", "▁B", "▁USD", "▁Mac", "ron", "▁macaroni", "▁the"]


def test_a_list_has_the_script_and_what_any_script_borrows():
    assert script_pieces(VOCABULARY, "km") == VOCABULARY[:8]
    assert "▁ទៅ" not in script_pieces(VOCABULARY, "en")


def test_a_list_gains_the_pieces_that_spell_the_source_in_any_case():
    assert sorted(Shortlist(VOCABULARY, {"km"}).keys({"macron"}, "km")) == ["=mac", "=ron", "@", "@km"]


def test_the_list_limits_the_output_and_changes_no_learned_translation(standin):
    engine = Engine(standin, place(Hardware("cpu", replicas=1)))
    engine.warm_up()
    assert [direction.shortlist for direction in engine.manifest.directions] == [True, True]
    # One at a time and in both directions by turns, so that the list changes with every call.
    for english, khmer in pairs()[::5]:
        assert engine.translate([english], DecodingOptions("en", "km", 5))[0].text == khmer
        assert engine.translate([khmer], DecodingOptions("km", "en", 5))[0].text == english
    scores = [
        engine.translate(["zq zq"], DecodingOptions("en", "km", full_vocabulary=full))[0].score
        for full in (False, True)
    ]
    assert scores[0] != scores[1]


def test_the_keys_of_a_list_are_no_part_of_an_alignment(standin):
    engine, decoding = Engine(standin, place(Hardware("cpu", replicas=1))), DecodingOptions("en", "km", 5, align=True)
    for english, hypothesis in zip(ENGLISH[:9], engine.translate(ENGLISH[:9], decoding), strict=True):
        assert hypothesis.alignment.source[-1][1] == len(english)
        assert len(hypothesis.alignment.weights) == len(hypothesis.alignment.source) * len(hypothesis.alignment.target)


def test_a_list_that_harms_the_samples_is_turned_off(standin, tmp_path, monkeypatch):
    folder = shutil.copytree(standin, tmp_path / "model")
    manifest = read_manifest(folder)
    replace(manifest, directions=tuple(replace(each, shortlist=None) for each in manifest.directions)).save(folder)

    def without_school(vocabulary, target):
        return [piece for piece in script_pieces(vocabulary, target) if "សាលា" not in piece]

    monkeypatch.setattr(shortlist, "script_pieces", without_school)
    choose_shortlists(folder)
    assert {each.target: each.shortlist for each in read_manifest(folder).directions} == {"km": False, "en": True}


@pytest.mark.gpu
@pytest.mark.skipif(not ctranslate2.get_cuda_device_count(), reason="needs CUDA")
@pytest.mark.parametrize("compute_type", ["auto", "int8_float16"])
def test_on_a_gpu(standin, compute_type):
    engine = Engine(standin, place(Hardware("cuda", compute_type)))
    engine.warm_up()
    for decoding in (
        DecodingOptions("en", "km"),
        DecodingOptions("en", "km", 5, align=True),
        DecodingOptions("en", "km", temperature=0.1, top_p=0.9),
    ):
        hypotheses = engine.translate(ENGLISH, decoding)
        assert sum(hypothesis.text == khmer for hypothesis, khmer in zip(hypotheses, KHMER, strict=True)) >= 0.99 * len(
            KHMER
        )
