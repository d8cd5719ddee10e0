import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import ctranslate2
import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import load_file, save_file
from sentencepiece import SentencePieceProcessor

from converters.checkpoint import Checkpoint
from converters.sources import T5_SMALL, fetch, locate
from tests.harness.processes import tonle
from tests.standin import RELEASE
from tests.standin.pairs import pairs
from tests.standin.reference import log_probs
from tonle.errors import ModelError
from tonle.models.backend import DecodingOptions
from tonle.models.manifest import read_manifest
from tonle.settings import QUANTIZATIONS, Hardware
from workers.engine.devices import place
from workers.engine.engine import Engine
from workers.models.publishing import model_folder, publish

LOVE = ("I love Cambodia.", "ខ្ញុំស្រលាញ់ប្រទេសកម្ពុជា។")
FFN = "decoder.layers.1.ffn.w1.weight"


@pytest.fixture
def release(tmp_path):
    return shutil.copytree(RELEASE, tmp_path / "release")


def convert(path, out, quantization="int8", tokenizer=None, preset=None):
    publish(locate(str(path)), Checkpoint.find(path, tokenizer), out, quantization, preset)
    return out


def change_tensors(release, change):
    tensors = load_file(release / "model.safetensors")
    change(tensors)
    save_file(tensors, release / "model.safetensors")


def into_khmer(folder):
    return (
        Engine(folder, place(Hardware(device="cpu", replicas=1)))
        .translate([LOVE[0]], DecodingOptions("en", "km"))[0]
        .text
    )


def test_float32_log_probabilities_match_an_independent_implementation(tmp_path):
    translator = ctranslate2.Translator(str(convert(RELEASE, tmp_path / "out", "float32")))
    pieces = SentencePieceProcessor(model_file=str(RELEASE / "spm_32k.model"))
    samples = pairs()[::40]
    # Mismatched pairs too: on learned ones every probability is near 1, which would hide an error.
    for (english, _), (_, khmer) in [*zip(samples, samples, strict=True), *zip(samples, samples[::-1], strict=True)]:
        source, target = pieces.encode(f"<2km> {english.lower()}"), pieces.encode(khmer)
        scored = translator.score_batch([pieces.id_to_piece(source)], [pieces.id_to_piece(target)])[0]
        np.testing.assert_allclose(scored.log_probs, log_probs(RELEASE, source, [*target, 3]), atol=1e-3)


def test_every_quantization_translates_and_has_the_same_fingerprint(tmp_path):
    folders = {kind: convert(RELEASE, tmp_path / kind, kind) for kind in QUANTIZATIONS}
    assert {into_khmer(folder) for folder in folders.values()} == {LOVE[1]}
    assert len({read_manifest(folder).fingerprint for folder in folders.values()}) == 1
    sizes = {kind: (folder / "model.bin").stat().st_size for kind, folder in folders.items()}
    assert sizes["int8_float16"] < sizes["int8"] < sizes["float16"] < sizes["float32"]


def test_bfloat16_weights_convert(release, tmp_path):
    change_tensors(release, lambda all: all.update({name: all[name].astype(ml_dtypes.bfloat16) for name in all}))
    assert into_khmer(convert(release, tmp_path / "out")) == LOVE[1]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda all: all.pop(FFN), f"{FFN} is missing"),
        (lambda all: all.update({"encoder.extra.bias": all[FFN][0]}), "encoder.extra.bias is unused"),
        (lambda all: all.update({FFN: all[FFN][:256]}), f"{FFN} has shape .256, 128., not .512, 128."),
        (lambda all: all.update({FFN: all[FFN] * np.float16("nan")}), f"{FFN} holds NaN"),
        (lambda all: all.update({"lm_head.weight": all["embed.weight"] * 2}), "lm_head.weight differs from embed"),
        (lambda all: all.update({"encoder.pos_embed.weight": all[FFN]}), "Netra 0.1"),
    ],
)
def test_a_tensor_that_does_not_fit_is_named_and_nothing_is_written(release, tmp_path, change, message):
    change_tensors(release, change)
    with pytest.raises(ModelError, match=message):
        convert(release, tmp_path / "out")
    assert list(tmp_path.iterdir()) == [release]


@pytest.mark.parametrize("file", ["model.safetensors", "config.json", "spm_32k.model"])
def test_a_damaged_file_is_a_clear_error(release, tmp_path, file):
    (release / file).write_bytes((release / file).read_bytes()[:101])
    with pytest.raises(ModelError, match=r"damaged|not a JSON|not a SentencePiece|pieces"):
        convert(release, tmp_path / "out")


def test_a_tokenizer_of_the_wrong_size_is_named(t5, tmp_path):
    with pytest.raises(ModelError, match=r"spiece.model has 32000 pieces, but the model has \d+"):
        convert(RELEASE, tmp_path / "out", tokenizer=fetch(T5_SMALL) / "spiece.model")
    with pytest.raises(ModelError, match=r"spm_32k.model has \d+ pieces, but the model has 32128"):
        convert(fetch(T5_SMALL), tmp_path / "out", tokenizer=RELEASE / "spm_32k.model")


def test_a_failed_conversion_keeps_the_old_model(release, tmp_path):
    out = convert(release, tmp_path / "out")
    change_tensors(release, lambda all: all.pop(FFN))
    with pytest.raises(ModelError):
        convert(release, out)
    assert into_khmer(out) == LOVE[1]


def test_other_files_are_never_replaced(release, tmp_path):
    out = convert(release, tmp_path / "out")
    (out / "notes.txt").write_text("mine")
    for folder in (out, release, out / "notes.txt"):
        with pytest.raises(ModelError, match="left alone"):
            convert(release, folder)
    assert (out / "notes.txt").read_text() == "mine"


def test_processes_converting_at_once_do_no_harm(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        runs = list(pool.map(lambda _: tonle("convert", RELEASE, "--out", tmp_path / "out"), range(4)))
    assert [run.returncode for run in runs] == [0] * 4
    assert list(tmp_path.iterdir()) == [tmp_path / "out"]
    assert into_khmer(tmp_path / "out") == LOVE[1]


def test_a_checkpoint_is_converted_once_and_again_when_overwritten(release):
    first = model_folder(locate(str(release)), "int8")
    written = (first / "model.bin").stat().st_mtime_ns
    assert (model_folder(locate(str(release)), "int8") / "model.bin").stat().st_mtime_ns == written
    change_tensors(release, lambda all: all.update({FFN: all[FFN] * 2}))
    assert read_manifest(model_folder(locate(str(release)), "int8")).fingerprint != read_manifest(first).fingerprint


def test_a_preset_file_changes_a_family_s_description(tmp_path):
    preset = tmp_path / "preset.toml"
    preset.write_text("[search]\nbeam_size = 2\n")
    search = read_manifest(convert(RELEASE, tmp_path / "out", preset=str(preset))).search
    assert (search.beam_size, search.length_penalty) == (2, 0.6)
    preset.write_text("[search]\nbeam = 2\n")
    with pytest.raises(ModelError, match="unknown field `beam`"):
        convert(RELEASE, tmp_path / "out", preset=str(preset))


@pytest.mark.skipif(bool(find_spec("torch")), reason="needs an environment without PyTorch")
def test_a_pytorch_file_without_pytorch_names_the_extra(tmp_path):
    (tmp_path / "checkpoint.pt").write_bytes(b"")
    with pytest.raises(ModelError, match=r"\[torch\]"):
        convert(tmp_path / "checkpoint.pt", tmp_path / "out")


def test_a_newer_model_folder_is_refused(standin, tmp_path):
    (tmp_path / "tonle.json").write_text(json.dumps(json.loads((standin / "tonle.json").read_text()) | {"format": 99}))
    with pytest.raises(ModelError, match="Upgrade Tonle"):
        read_manifest(tmp_path)
