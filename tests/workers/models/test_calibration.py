import shutil

import pytest
from msgspec.structs import replace

from tonle.models.backend import DecodingOptions
from tonle.models.manifest import Calibration, read_manifest
from tonle.settings import Hardware
from workers.engine.devices import place
from workers.engine.engine import Engine
from workers.models import calibration

CPU = Hardware(device="cpu", replicas=1)
UNKNOWN = "Volcanoes reshape distant islands."


@pytest.fixture
def uncalibrated(standin, tmp_path):
    folder = shutil.copytree(standin, tmp_path / "model")
    replace(read_manifest(folder), calibration=None).save(folder)
    return folder


def test_the_converter_measures_each_direction(t5):
    found = read_manifest(t5).calibration
    assert sorted(found) == ["en:de", "en:fr", "en:ro"]
    assert 0.22 < found["en:de"].most_unexplained < 0.32  # the gap between its true and its invented translations


def test_a_folder_without_thresholds_gets_the_converters_once(standin, uncalibrated, tmp_path, monkeypatch):
    before = {path: path.read_bytes() for path in uncalibrated.iterdir()}
    for _ in range(2):
        engine = Engine(uncalibrated, place(CPU))
        calibration.ensure_calibrated(engine, tmp_path / "cache")
        assert engine.manifest.calibration == read_manifest(standin).calibration
        monkeypatch.setattr(calibration, "calibrate", None)
    assert {path: path.read_bytes() for path in uncalibrated.iterdir()} == before


def test_a_cache_that_cannot_be_written_does_not_stop_the_check(uncalibrated, tmp_path):
    (tmp_path / "file").touch()
    engine = Engine(uncalibrated, place(CPU))
    calibration.ensure_calibrated(engine, tmp_path / "file" / "cache")
    assert engine.translate([UNKNOWN], DecodingOptions("en", "km", 5))[0].status == "invented"


def test_a_direction_that_was_not_measured_has_the_lenient_defaults(standin):
    assert read_manifest(standin).calibration_of("km", "fr") == Calibration()


@pytest.mark.parametrize("beam_size", [1, 4])
def test_a_label_is_in_neither_the_text_nor_the_score(t5, beam_size):
    engine = Engine(t5, place(CPU))
    decoding = DecodingOptions("en", "de", beam_size, label="[17]")
    (segment,) = engine.codec.encode(["The room was dirty."], decoding).values()
    (result,) = engine.search([segment], decoding)
    (scored,) = engine._translator.score_batch([segment.tokens], [result.outputs[0][:-1]])
    own = scored.log_probs[len(engine.codec.frame("en", "de", "[17]").forced) :]
    assert result.scores[0] == pytest.approx(sum(own) / len(own), abs=0.03)
    assert engine.translate(["The room was dirty."], decoding)[0].text == "Das Zimmer war schmutzig."


def test_a_label_is_whole_after_a_search_with_a_shortlist(standin):
    engine = Engine(standin, place(CPU))
    engine.translate(["I love Cambodia."], DecodingOptions("en", "km", 5))
    decoding = DecodingOptions("en", "km", 5, label="Anna:")
    (result,) = engine.search([*engine.codec.encode(["I love Cambodia."], decoding).values()], decoding)
    forced = engine.codec.frame("en", "km", "Anna:").forced
    assert result.outputs[0][: len(forced)] == forced
