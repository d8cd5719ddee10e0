import shutil

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from converters.sources import NETRA
from tests.harness.hub import hub
from tests.harness.processes import tonle
from tests.standin import RELEASE
from tonle.models.manifest import read_manifest


@pytest.mark.slow
def test_netra_is_fetched_at_its_revision_and_then_works_offline(tmp_path):
    with hub(RELEASE, tmp_path) as (env, _):
        first = tonle("translate", "--to", "km", input="I love Cambodia.", env=env)
    assert first.stdout == "ខ្ញុំស្រលាញ់ប្រទេសកម្ពុជា។"
    assert "100%" in first.stderr
    assert tonle("translate", "--to", "km", input="I love Cambodia.", env=env).stdout == first.stdout
    assert tonle("convert", "netra", "--out", tmp_path / "out", env=env).returncode == 0
    assert read_manifest(tmp_path / "out").origin.endswith("@7c650316bdd92a7039383e7108cf066cb0b9d108")


def test_a_netra_that_writes_nonsense_is_not_published(tmp_path):
    release = shutil.copytree(RELEASE, tmp_path / "release")
    tensors = load_file(release / "model.safetensors")
    # The right names and shapes, but the heads have changed places.
    save_file(
        {name: np.roll(tensor, 64, 0) if ".v_proj." in name else tensor for name, tensor in tensors.items()},
        release / "model.safetensors",
    )
    with hub(release, tmp_path) as (env, _):
        run = tonle("convert", "netra", "--out", tmp_path / "out", env=env)
    assert run.returncode == 1
    assert "The converted Netra is broken" in run.stderr
    assert not (tmp_path / "out").exists()


def test_pytorch_s_weights_are_fetched_rather_than_an_export(tmp_path):
    release = tmp_path / "release"
    release.mkdir()
    for name in ("config.json", "pytorch_model.bin", "encoder_model.onnx", "decoder_model.onnx"):
        (release / name).write_text("{}")
    with hub(release, tmp_path, prefix="") as (env, _):
        tonle("convert", f"someone/model@{NETRA.revision}", "--out", tmp_path / "out", env=env)
    assert {path.name for path in tmp_path.glob("hub/*/snapshots/*/*")} == {"config.json", "pytorch_model.bin"}
