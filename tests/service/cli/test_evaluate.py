"""`tonle eval` with several models."""

import json
import shutil

import pytest
from msgspec.structs import replace

from service.cli.evaluate import evaluate
from tests.standin.pairs import FIXED
from tonle.errors import ModelError
from tonle.models.manifest import read_manifest
from tonle.options import Options
from tonle.settings import Hardware


@pytest.fixture
def variant(standin, tmp_path):
    """Make a copy of the stand-in with only its direction into English, changed as given."""

    def make(name, **changes):
        folder = shutil.copytree(standin, tmp_path / name)
        manifest = read_manifest(folder)
        direction = replace(manifest.direction("km", "en"), **changes)
        replace(manifest, name=name, fingerprint=f"{name}-hash", directions=(direction,)).save(folder)
        return folder

    return make


@pytest.fixture
def run(tmp_path, capsys):
    for name, lines in zip(("en", "km"), zip(*FIXED, strict=True), strict=True):
        (tmp_path / name).write_text("\n".join(lines), "utf-8")

    async def run(*models, source="km", target="en", as_json=True):
        options = Options(source=source, target=target, mode="greedy")
        hardware = Hardware("cpu", replicas=1)
        await evaluate(tmp_path / "km", tmp_path / "en", list(map(str, models)), options, hardware, False, as_json)
        printed = capsys.readouterr().out
        return json.loads(printed) if as_json else printed

    return run


async def test_each_model_gets_the_scores_and_signature_that_it_gets_alone(run, variant):
    models = [variant("good"), variant("poor", finish=("lowercase",))]
    together = await run(*models)
    alone = [await run(model) for model in models]
    assert [each["chrF++"] for each in together] == [each["chrF++"] for each in alone]
    assert together[0]["chrF++"]["score"] > together[1]["chrF++"]["score"]
    assert together[0]["speed"]["signature"].startswith("model:good|fingerprint:good-hash|")
    assert together[1]["speed"]["signature"].startswith("model:poor|fingerprint:poor-hash|")
    printed = await run(*models, as_json=False)
    assert [line for line in printed.splitlines() if line.endswith(":")] == ["good:", "poor:"]


async def test_a_model_without_the_pair_is_named_and_not_signed_for(run, variant, caplog):
    report = await run(variant("other", source="th"), variant("good"))
    assert report["speed"]["signature"].startswith("model:good|fingerprint:good-hash|")
    assert "other is not scored" in caplog.text


@pytest.mark.parametrize("source", ["km", "auto"])
async def test_two_that_meet_in_english_are_scored_as_one(run, variant, source):
    models = [variant("second", source="en", target="de"), variant("idle", source="th"), variant("first")]
    report = await run(*models, source=source, target="de")
    assert report["speed"]["signature"].startswith("model:first+second|fingerprint:first-hash+second-hash|")


async def test_a_model_that_cannot_be_loaded_is_an_error(run, standin):
    with pytest.raises(ModelError, match="absent cannot be scored"):
        await run(standin, "absent")
