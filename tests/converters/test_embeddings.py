"""Every way of storing tied and untied tables gives the model that was saved, in any version of Transformers."""

import json
import shutil

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file, save_file

from converters import families
from converters.checkpoint import Checkpoint
from converters.convert import _build
from tests.converters import originals
from tonle.errors import ModelError

pytestmark = [pytest.mark.pytorch, pytest.mark.filterwarnings("ignore")]

PARTS = ("shared", "encoder.embed_tokens", "decoder.embed_tokens")


@pytest.fixture(scope="module", params=["m2m100", "marian", "madlad_as_published"])
def original(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(originals, "train", lambda model, original, examples: original)  # only the tables matter
        getattr(originals, request.param)(folder)
    return folder


def built(checkpoint):
    description, lexicon = families.describe(checkpoint)
    return _build(description, checkpoint, lexicon)


def converted_tables(original, folder, stored, pickled=False, **settings):
    """Store tables that are filled with these numbers, and return the encoder's, the decoder's and the output's."""
    shutil.copytree(original, folder)
    config = json.loads((folder / "config.json").read_text()) | settings
    (folder / "config.json").write_text(json.dumps(config))
    prefix = "" if config["model_type"] == "t5" else "model."
    names = [f"{prefix}{part}.weight" for part in PARTS] + ["lm_head.weight"]
    tensors = {name: each for name, each in load_file(folder / "model.safetensors").items() if name not in names}
    for name, number in zip(names, stored, strict=True):
        if number:
            tensors[name] = np.full((config["vocab_size"], config["d_model"]), number, np.float32)
    (folder / "model.safetensors").unlink()
    if pickled:
        torch.save({name: torch.tensor(each) for name, each in tensors.items()}, folder / "pytorch_model.bin")
    else:
        save_file(tensors, folder / "model.safetensors", {"format": "pt"})
    spec = built(Checkpoint.find(folder))
    layers = (spec.encoder.embeddings[0], spec.decoder.embeddings, spec.decoder.projection)
    return tuple(layer.weight[5, 0].item() for layer in layers)


# The numbers are those of the shared table, the encoder's, the decoder's and the output's. 0 is not stored.
@pytest.mark.parametrize("tied", [True, False], ids=["called-tied", "called-untied"])
@pytest.mark.parametrize("stored", [(1, 0, 0, 2), (0, 1, 0, 2), (0, 0, 1, 2), (0, 1, 1, 2), (1, 1, 1, 2)], ids=str)
def test_an_output_of_its_own_is_never_mixed_up_with_the_inputs(original, tmp_path, stored, tied):
    assert converted_tables(original, tmp_path / "in", stored, tie_word_embeddings=tied) == (1, 1, 2)


def test_nor_in_a_pickled_checkpoint(original, tmp_path):
    assert converted_tables(original, tmp_path / "in", (0, 0, 1, 2), pickled=True) == (1, 1, 2)


@pytest.mark.parametrize("stored", [(1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 1, 0), (1, 1, 1, 1)], ids=str)
def test_a_tied_table_is_found_under_any_name(original, tmp_path, stored):
    assert converted_tables(original, tmp_path / "in", stored, tie_word_embeddings=True) == (1, 1, 1)


@pytest.mark.parametrize("stored", [(1, 1, 1, 0), (0, 0, 0, 2)], ids=str)
def test_an_untied_table_never_stands_in_for_a_missing_one(original, tmp_path, stored):
    with pytest.raises(ModelError, match="weight is missing"):
        converted_tables(original, tmp_path / "in", stored, tie_word_embeddings=False)


@pytest.mark.parametrize("original", ["marian"], indirect=True)
def test_sides_that_share_nothing_keep_their_own_tables(original, tmp_path):
    apart = {"share_encoder_decoder_embeddings": False}
    assert converted_tables(original, tmp_path / "whole", (0, 1, 2, 0), **apart) == (1, 2, 2)
    with pytest.raises(ModelError, match=r"encoder\.embed_tokens\.weight is missing"):
        converted_tables(original, tmp_path / "lacking", (0, 0, 2, 0), **apart)


@pytest.mark.parametrize("original", ["m2m100"], indirect=True)
def test_the_named_file_is_converted_and_not_its_neighbour(original, tmp_path):
    folder = shutil.copytree(original, tmp_path / "in")
    tensors = load_file(folder / "model.safetensors")
    torch.save({name: torch.full(each.shape, 3.0) for name, each in tensors.items()}, folder / "tuned.pt")
    spec = built(Checkpoint.find(folder / "tuned.pt"))
    assert spec.encoder.layer[0].ffn.linear_0.weight[0, 0].item() == 3
