import asyncio
import shutil
import tarfile
from pathlib import Path

import pytest

from converters.checkpoint import Checkpoint
from converters.sources import Source, locate
from service.cli.convert import convert
from tests.standin import RELEASE
from tonle.settings import Hardware
from workers.engine.weights import stored_variables
from workers.models.checksums import FILENAME, Damaged, verify
from workers.models.loading import EmbeddedBackend
from workers.models.publishing import model_folder, publish


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TONLE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("workers.models.publishing.choose_shortlists", lambda folder: None)  # most of the time
    return tmp_path / "cache"


@pytest.fixture
def folder(standin, tmp_path):
    return shutil.copytree(standin, tmp_path / "copy")


@pytest.fixture
def released(tmp_path):
    with tarfile.open(Path(__file__).parents[2] / "releases/1b9581c.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path / "model"


def zero(path, start=None, length=4096):
    content = bytearray(path.read_bytes())
    start = len(content) // 2 if start is None else start
    content[start : start + length] = bytes(len(content[start : start + length]))
    path.write_bytes(content)


def cut(path):
    path.write_bytes(path.read_bytes()[:-9])


@pytest.mark.parametrize("harm", [zero, cut, Path.unlink])
@pytest.mark.parametrize("name", ["model.bin", "tokenizer.model", "shared_vocabulary.json", "config.json"])
def test_a_damaged_file_is_named_with_the_remedy(folder, cache, name, harm):
    harm(folder / name)
    with pytest.raises(Damaged, match=f"{name} is damaged.*tonle convert"):
        verify(folder, cache)


def test_damaged_checksums_are_named_too(folder, cache):
    zero(folder / FILENAME)
    with pytest.raises(Damaged, match=f"{FILENAME} is damaged"):
        verify(folder, cache)


def test_a_damaged_model_does_not_serve_and_an_edited_one_does(folder, standin, tmp_path):
    edited = shutil.copytree(standin, tmp_path / "edited")
    (edited / "tonle.json").write_text((edited / "tonle.json").read_text().replace('"standin"', '"mine"'))
    (edited / "README").write_text("Mine.")
    zero(folder / "model.bin")
    backend = EmbeddedBackend([str(folder), str(edited)], Hardware("cpu", replicas=1))
    asyncio.run(backend.load())
    assert [batcher.manifest.name for batcher in backend.batchers] == ["mine"]
    assert "model.bin is damaged" in backend.catalog.failures[0].cause


@pytest.mark.parametrize(("name", "harm"), [("model.bin", zero), ("tonle.json", zero), ("tonle.json", Path.unlink)])
def test_a_damaged_folder_in_the_cache_is_converted_again(name, harm):
    folder = model_folder(locate(str(RELEASE)), "int8")
    sound = (folder / name).read_bytes()
    harm(folder / name)
    assert (model_folder(locate(str(RELEASE)), "int8") / name).read_bytes() == sound


def test_keep_does_not_keep_a_damaged_folder(folder, cache):
    zero(folder / "model.bin")
    convert(str(RELEASE), folder, "int8", None, None, None, keep=True)
    verify(folder, cache)


def test_a_released_folder_is_left_as_it_is_and_checked_from_its_first_use(released, cache):
    names = sorted(released.iterdir())
    for _ in range(2):
        verify(released, cache)
    assert sorted(released.iterdir()) == names
    zero(released / "tokenizer.model")
    with pytest.raises(Damaged, match=r"tokenizer\.model"):
        verify(released, cache)


def test_a_released_folder_opens_without_a_cache_to_write_in(released, cache):
    cache.write_text("not a folder")
    verify(released, cache)


def test_zeroed_weights_are_noticed_at_a_released_folders_first_use(released, cache):
    largest = max(stored_variables(released), key=lambda variable: variable.size)
    zero(released / "model.bin", largest.offset + 1001)
    with pytest.raises(Damaged, match="has become zeros"):
        verify(released, cache)


@pytest.mark.parametrize("quantization", ["int8_float16", "float16"])
def test_another_model_without_checksums_may_take_a_released_ones_place(released, cache, quantization):
    verify(released, cache)
    publish(Source("standin", RELEASE), Checkpoint.find(RELEASE), released, quantization)
    (released / FILENAME).unlink()
    verify(released, cache)
