"""`tonle eval` with several models."""

import json
import shutil

import pytest
from msgspec.structs import replace
from sacrebleu.metrics import CHRF
from sacrebleu.significance import PairedTest

from service.cli.evaluate import Evaluation, evaluate, read_parallel
from service.cli.scoring import System, score
from tests.standin.pairs import FIXED, pairs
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

    async def run(*models, source="km", target="en", as_json=True, modes=("greedy",)):
        options = Options(source=source, target=target)
        hardware = Hardware("cpu", replicas=1)
        files = (tmp_path / "km", tmp_path / "en")
        await evaluate(Evaluation(*files, list(map(str, models)), modes, options, hardware, False, as_json, tmp_path))
        printed = capsys.readouterr().out
        return json.loads(printed) if as_json else printed

    return run


async def test_each_model_gets_the_scores_and_signature_that_it_gets_alone(run, variant):
    models = [variant("good"), variant("poor", finish=("lowercase",))]
    together = await run(*models)
    alone = [await run(model) for model in models]
    assert [each["chrF++"]["score"] for each in together] == [each["chrF++"]["score"] for each in alone]
    assert together[0]["chrF++"]["score"] > together[1]["chrF++"]["score"]
    assert together[0]["speed"]["signature"].startswith("model:good|fingerprint:good-hash|")
    assert together[1]["speed"]["signature"].startswith("model:poor|fingerprint:poor-hash|")


async def test_models_and_modes_share_a_table_and_their_translations_are_written(run, variant, tmp_path):
    printed = await run(
        variant("good"), variant("poor", finish=("lowercase",)), as_json=False, modes=("greedy", "beam")
    )
    rows = [line.split() for line in printed.splitlines()[1:5]]
    assert [row[:2] for row in rows] == [[model, mode] for model in ("good", "poor") for mode in ("greedy", "beam")]
    assert rows[1][3] == "(p=1.000)"  # the same translations
    assert (tmp_path / "good.beam.en.txt").read_text().splitlines() == [english for english, _ in FIXED]


def test_only_a_consistent_difference_is_significant():
    references = [english for english, _ in pairs()[:60]]
    cut = [" ".join(line.split()[1:]) for line in references]
    outputs = [cut[:30] + references[30:], references, references[:30] + cut[30:]]
    _, better, alike = score([System("a", "beam", each, 1, 0, "") for each in outputs], references, spbleu=False)
    assert better["chrF++"]["p_value"] < 0.05 < alike["chrF++"]["p_value"]


@pytest.mark.parametrize(("lines", "chance"), [(0, 1), (1, 1), (2, 1 / 2), (4, 1 / 8)])
def test_a_few_worse_lines_are_as_likely_as_so_many_tosses_of_a_coin_that_agree(lines, chance):
    references = [english for english, _ in pairs()[:20]]
    worse = [line[3:] for line in references[:lines]] + references[lines:]
    _, report = score([System("a", "beam", each, 1, 0, "") for each in (references, worse)], references, spbleu=False)
    assert report["chrF++"]["p_value"] == pytest.approx(chance, abs=0.04)


def test_with_many_differences_the_p_value_is_sacrebleu_s():
    references = [english for english, _ in pairs()[:40]]
    outputs = [[line[(number + shift) % 7 :] for number, line in enumerate(references)] for shift in (0, 3)]
    test = PairedTest(list(zip("ab", outputs, strict=True)), {"chrF": CHRF(word_order=2)}, [references], "ar", 1000)
    _, report = score([System("a", "beam", each, 1, 0, "") for each in outputs], references, spbleu=False)
    assert report["chrF++"]["p_value"] == pytest.approx(test()[1]["chrF2++"][1].p_value, abs=0.005)


def test_the_script_is_judged_by_the_whole_file():
    references = ["12"] * 100 + [khmer for _, khmer in pairs()[:100]]
    (report,) = score([System("a", "beam", references, 1, 0, "")], references, spbleu=False)
    assert "tok:char" in report["BLEU"]["signature"]


@pytest.mark.parametrize(
    "save",
    [
        "\r".join,
        "\r\r\n".join,
        lambda lines: "\n".join(lines).replace(" ", "\r", 1),
        lambda lines: "\n".join(lines) + "\n \n\n",
    ],
    ids=["returns", "doubled returns", "a stray return", "blank lines at the end"],
)
def test_lines_stay_parallel_however_they_end(tmp_path, save):
    lines = [english for english, _ in FIXED]
    (tmp_path / "plain").write_text("\n".join(lines))
    (tmp_path / "saved").write_bytes(save(lines).encode())
    assert read_parallel(tmp_path / "plain", tmp_path / "saved") == (lines, lines)


async def test_a_blank_reference_and_a_line_s_warning_are_named(run, standin, tmp_path, caplog):
    (tmp_path / "km").write_text(f"{FIXED[0][1]}\n{FIXED[1][0]}\n", "utf-8")
    (tmp_path / "en").write_text(f"{FIXED[0][0]}\n\n", "utf-8")
    assert (await run(standin))["speed"]["lines"] == 2
    assert "Line 2 is blank in only one of the files" in caplog.text
    assert "(greedy) is for line 2: " in caplog.text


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
