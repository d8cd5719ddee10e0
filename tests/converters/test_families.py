"""Each family against its original implementation."""

import json
import shutil
from functools import partial
from pathlib import Path

import ctranslate2
import numpy as np
import pytest
import torch
import transformers
from safetensors.numpy import load_file, save_file

from converters.checkpoint import Checkpoint
from converters.sources import Source, fetch, locate
from tests.converters import originals
from tests.harness.processes import Server
from tonle.errors import ModelError
from tonle.languages import base_code, by_code
from tonle.settings import Hardware
from workers.engine.devices import place
from workers.engine.engine import Engine
from workers.engine.weights import is_t5
from workers.models.device_check import check_on_device
from workers.models.publishing import publish

pytestmark = [pytest.mark.pytorch, pytest.mark.filterwarnings("ignore")]

PRESET = Path(__file__).parents[2].joinpath("docs/presets/pali-sinhala.toml").read_text("utf-8")
NAMES = [
    "nllb",
    "nllb_with_only_tokenizer_json",
    "erzya",
    "m2m100",
    "marian",
    "marian_with_markers",
    "madlad",
    "madlad_as_published",
    "dhivehi",
]
MAKERS = {name: getattr(originals, name) for name in NAMES}
MAKERS |= {"textbook": partial(originals.textbook, preset=PRESET)}
MAKERS |= {"post_norm": partial(originals.textbook, preset=PRESET, pre_norm=False)}
VARIED = [
    *originals.ENGLISH[::60],
    *originals.KHMER[::200],
    "Ｗide ﬁsh cost $1,204.50 (today)!",
    "naïve 😀 Шумбрат",
    "a",
]


def convert(folder, out, quantization="float32"):
    preset = str(folder / "preset.toml") if (folder / "preset.toml").exists() else None
    publish(Source(out.name, folder), Checkpoint.find(folder), out, quantization, preset)
    return out


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    torch.manual_seed(0)
    torch.set_num_threads(1)
    found = {}
    for name, make in MAKERS.items():
        folder = tmp_path_factory.mktemp(name)
        found[name] = (make(folder), folder, convert(folder, tmp_path_factory.mktemp("out") / name))
    return found


@pytest.fixture(scope="module")
def all_served(made):
    with Server(*(part for _, _, out in made.values() for part in ("--model", out))) as server:
        yield server


def assert_same(original, out, texts, targets):
    engine, translator = Engine(out, place(Hardware("cpu", replicas=1))), ctranslate2.Translator(str(out))
    frame, ids = (
        engine.codec.frame(base_code(original.source), base_code(original.target)),
        {t: i for i, t in enumerate(engine.vocabulary)},
    )
    for text in texts:
        tokens = engine.codec.tokens_of(text, frame)
        assert [ids.get(token, ids["<unk>"]) for token in tokens] == original.encode(text), text
        for labels in map(original.labels, targets):
            assert [ids[token] for token in frame.forced] == labels[: len(frame.forced)]
            ours = translator.score_batch([tokens], [[engine.vocabulary[id] for id in labels[:-1]]])[0].log_probs
            theirs = original.logits(original.encode(text), labels).log_softmax(-1)[range(len(labels)), labels]
            np.testing.assert_allclose(ours, theirs.detach(), atol=1e-3)


@pytest.mark.parametrize("name", MAKERS)
def test_tokens_and_log_probabilities_equal_the_original_s(made, name):
    original, _, out = made[name]
    assert_same(original, out, VARIED, [original.learned[0][1], originals.KHMER[7]])


@pytest.mark.parametrize("name", MAKERS)
def test_it_passes_the_device_check_in_a_coarse_type(made, name):
    _, _, out = made[name]
    check_on_device(Engine(out, place(Hardware("cpu", "int8", replicas=1))), out)


@pytest.mark.parametrize("name", MAKERS)
def test_its_folder_shows_whether_it_is_a_t5(made, name):
    _, _, out = made[name]
    assert is_t5(out) == (name in ("madlad", "madlad_as_published", "dhivehi"))


@pytest.mark.parametrize("name", MAKERS)
@pytest.mark.parametrize("mode", ["beam", "greedy"])
def test_it_answers_through_http(made, all_served, name, mode):
    original = made[name][0]
    sources, expected = map(list, zip(*original.learned, strict=True))
    assert all_served.translate(sources, original.target, source=original.source, model=name, mode=mode) == expected


@pytest.mark.parametrize("name", ["nllb", "marian_with_markers", "madlad"])
def test_tags_are_placed_with_its_attention(all_served, name):
    (result,) = all_served.translate(["I love <b>Cambodia</b>."], "km", source="en", model=name, format="html")
    assert result.count("<b>") == 1
    assert result.replace("<b>", "").replace("</b>", "") == originals.LEARNED[0][1]


def test_languages_and_licences_come_from_the_checkpoint(all_served):
    models = {model["name"]: model for model in all_served.http.get("/v1/models").json()["models"]}
    assert models["erzya"]["languages"] == ["de", "en", "km", "myv", "zh", "zh-Hant"]
    assert (models["nllb"]["licence"], models["marian"]["licence"]) == ("CC-BY-NC-4.0", "apache-2.0")


def test_every_nllb_language_has_a_code_of_its_own():
    codes = transformers.models.nllb.tokenization_nllb.FAIRSEQ_LANGUAGE_CODES
    assert sorted(by_code({code: code for code in codes}).values()) == sorted(codes)


def test_a_non_commercial_licence_is_pointed_out(made, tmp_path, caplog):
    convert(made["nllb"][1], tmp_path / "out", "int8")
    assert "non-commercial" in caplog.text


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("added_tokens.json", lambda ids: {code: id - 14 for code, id in ids.items()}, "disagree"),
        ("added_tokens.json", lambda ids: {code: id + 1 for code, id in ids.items()}, "no token has id"),
        ("config.json", lambda config: config | {"vocab_size": config["vocab_size"] + 50}, "pieces, but the model has"),
    ],
)
def test_ids_that_do_not_fit_the_checkpoint_are_refused(made, tmp_path, file, change, message):
    folder = shutil.copytree(made["erzya"][1], tmp_path / "in")
    (folder / file).write_text(json.dumps(change(json.loads((folder / file).read_text()))))
    with pytest.raises(ModelError, match=message):
        convert(folder, tmp_path / "out")


def test_a_missing_tensor_is_not_filled_in_at_random(made, tmp_path):
    folder = shutil.copytree(made["m2m100"][1], tmp_path / "in")
    tensors = load_file(folder / "model.safetensors")
    del tensors["model.encoder.layers.1.fc1.weight"]
    save_file(tensors, folder / "model.safetensors", {"format": "pt"})
    with pytest.raises(ModelError, match=r"layers\.1\.fc1\.weight is missing"):
        convert(folder, tmp_path / "out")


def test_a_wrong_preset_lists_the_unmatched_tensors(made, tmp_path):
    folder = shutil.copytree(made["textbook"][1], tmp_path / "in")
    (folder / "preset.toml").write_text((folder / "preset.toml").read_text().replace("multihead_attn", "cross"))
    with pytest.raises(
        ModelError, match=r"(?s)0\.cross\.in_proj_bias is missing.*0\.multihead_attn\.in_proj_bias is unused"
    ):
        convert(folder, tmp_path / "out")


@pytest.mark.parametrize("name", ["t5-small", "google/flan-t5-small"])
def test_real_t5_weights_match_transformers(name, tmp_path):
    folder = fetch(locate(name))
    model = transformers.T5ForConditionalGeneration.from_pretrained(folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(locate(name).repository)
    original = originals.through(tokenizer, "en", "de", "translate English to German: ")._replace(
        logits=lambda source, target: model(input_ids=torch.tensor([source]), labels=torch.tensor([target])).logits[0]
    )
    assert_same(original, out := convert(folder, tmp_path / "out"), VARIED[::3], ["Das Haus ist wunderbar."])
    with Server("--model", out) as server:
        assert "Haus" in server.translate(["The house is wonderful."], "de")[0]
