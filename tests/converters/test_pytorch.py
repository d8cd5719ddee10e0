import json
import os

import pytest
import torch
from safetensors.numpy import load_file

from tests.harness.hub import hub
from tests.harness.processes import tonle
from tests.standin import RELEASE

pytestmark = pytest.mark.pytorch


@pytest.fixture
def checkpoint(tmp_path):
    state = {f"_orig_mod.{name}": torch.tensor(data) for name, data in load_file(RELEASE / "model.safetensors").items()}
    state["_orig_mod.lm_head.weight"] = state["_orig_mod.embed.weight"]
    config = json.loads((RELEASE / "config.json").read_text())
    cfg = {key: config[key] for key in ("d_model", "enc_layers", "dec_layers", "n_heads", "ffn_dim", "max_len")}
    optimizer = torch.optim.AdamW([torch.nn.Parameter(torch.zeros(2))]).state_dict()
    path = tmp_path / "checkpoint.pt"
    torch.save({"model": state, "cfg": cfg, "vocab_size": config["vocab_size"], "optimizer": optimizer}, path)
    return path


def test_a_fine_tuner_s_checkpoint_converts_with_a_given_tokenizer(checkpoint, standin, tmp_path):
    run = tonle("convert", checkpoint, "--out", tmp_path / "out", "--tokenizer", RELEASE / "spm_32k.model")
    assert f"Using the tokenizer {RELEASE}" in run.stderr
    assert (tmp_path / "out/model.bin").read_bytes() == (standin / "model.bin").read_bytes()


def test_without_a_tokenizer_the_published_one_is_used(checkpoint, tmp_path):
    with hub(RELEASE, tmp_path) as (env, asked):
        run = tonle("convert", checkpoint, "--out", tmp_path / "out", env=env)
    assert run.returncode == 0
    assert "using Netra's published one" in run.stderr
    assert not any(path.endswith("model.safetensors") for path in asked)


def test_code_in_a_checkpoint_is_not_run(tmp_path):
    class Code:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"model": Code()}, tmp_path / "checkpoint.pt")
    run = tonle("convert", tmp_path / "checkpoint.pt", "--out", tmp_path / "out")
    assert "not a file of plain weights" in run.stderr
    assert not (tmp_path / "ran").exists()
