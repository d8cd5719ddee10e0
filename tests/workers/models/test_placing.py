"""Compute types and the check at load. A pretended GPU answers the device queries, and computes on the CPU."""

import asyncio
import ctypes
import shutil
import tarfile
import weakref
from pathlib import Path
from types import SimpleNamespace

import ctranslate2
import numpy as np
import pytest

from converters.checkpoint import Checkpoint
from converters.sources import Source
from tests.standin import RELEASE
from tonle.errors import ModelError
from tonle.models.backend import DecodingOptions
from tonle.models.manifest import read_manifest
from tonle.settings import Hardware
from workers.engine import devices
from workers.engine.devices import place
from workers.engine.engine import Engine
from workers.engine.weights import is_t5, stored_variables
from workers.models import checksums, device_check
from workers.models.device_check import check_on_device
from workers.models.loading import EmbeddedBackend
from workers.models.placing import compute_types, load_engine
from workers.models.publishing import publish

# What get_supported_compute_types gives for compute capabilities 6.0, 6.1, 7.5 and 8.0.
P100 = {"float32"}
PASCAL = P100 | {"int8", "int8_float32"}
TURING = PASCAL | {"float16", "int8_float16"}
AMPERE = TURING | {"bfloat16", "int8_bfloat16"}
CPU = Hardware("cpu", replicas=1)
TO_KHMER = DecodingOptions("en", "km")
ENGLISH, KHMER = "I love Cambodia.", "ខ្ញុំស្រលាញ់ប្រទេសកម្ពុជា។"
needs_cuda = pytest.mark.skipif(not ctranslate2.get_cuda_device_count(), reason="needs CUDA")


@pytest.fixture(scope="module")
def healthy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models") / "standin"
    publish(Source("standin", RELEASE), Checkpoint.find(RELEASE), folder, "float32")
    return folder


@pytest.fixture
def damaged(healthy, tmp_path):
    def damage(factor, name="decoder/layer_norm/gamma"):
        """A copy of the stand-in with one variable multiplied."""
        folder = shutil.copytree(healthy, tmp_path / "damaged")
        variable = next(variable for variable in stored_variables(folder) if variable.name == name)
        values = np.memmap(folder / "model.bin", np.float32, "r+", variable.offset, variable.size // 4)
        values *= factor
        values.flush()
        checksums.record(folder)  # as if it had been converted so
        return folder

    return damage


@pytest.fixture
def gpu(monkeypatch):
    """Set `cards`, and in `faults` give a compute type a damaged folder to load instead, or an error to raise."""
    gpu = SimpleNamespace(cards=[AMPERE], faults={}, loaded=[], alive=weakref.WeakSet())
    translator, supported, library = ctranslate2.Translator, ctranslate2.get_supported_compute_types, ctypes.CDLL

    class OnGpu:
        def __init__(self, folder, compute_type):
            assert not gpu.alive, "the last attempt still holds the device's memory"
            gpu.alive.add(self)
            gpu.loaded.append(compute_type)
            self.fault = gpu.faults.get(compute_type)
            if isinstance(self.fault, Path):
                Path(folder, "model.bin").unlink()
                Path(folder, "model.bin").symlink_to(self.fault / "model.bin")
            self.translator = translator(folder, compute_type="float32", intra_threads=1)

        def translate_batch(self, *arguments, **options):
            if isinstance(self.fault, str):
                raise RuntimeError(self.fault)
            return self.translator.translate_batch(*arguments, **options)

        def score_batch(self, *arguments, **options):
            return self.translator.score_batch(*arguments, **options)

    def load(folder, device, **options):
        return OnGpu(folder, options["compute_type"]) if device == "cuda" else translator(folder, device, **options)

    def types(device, index):
        return gpu.cards[index] if device == "cuda" else supported(device)

    monkeypatch.setattr(ctranslate2, "Translator", load)
    monkeypatch.setattr(ctranslate2, "get_cuda_device_count", lambda: len(gpu.cards))
    monkeypatch.setattr(ctranslate2, "get_supported_compute_types", types)
    monkeypatch.setattr(ctypes, "CDLL", lambda name: name == devices._CUBLAS or library(name))
    monkeypatch.setattr("workers.engine.engine._WARM_UP_BATCH", ["Hello."])
    return gpu


def load(folder, compute_type="auto"):
    return load_engine(folder, place(Hardware("cuda", compute_type, replicas=1)), "model")


@pytest.mark.parametrize(
    ("cards", "for_t5", "for_others"),
    [
        ([AMPERE], ["bfloat16", "float32"], ["float16", "bfloat16", "float32"]),
        ([TURING], ["float32"], ["float16", "float32"]),
        ([PASCAL], ["float32"], ["float32"]),
        ([P100], ["float32"], ["float32"]),
        ([AMPERE, TURING], ["float32"], ["float16", "float32"]),
    ],
)
def test_auto_suits_the_model_and_every_card(gpu, t5, standin, cards, for_t5, for_others):
    gpu.cards = cards
    placement = place(Hardware())
    assert (compute_types(t5, placement), compute_types(standin, placement)) == (for_t5, for_others)


@pytest.mark.parametrize(
    ("named", "used"), [("float16", "float16"), ("int8_bfloat16", "int8_bfloat16"), ("int8", "int8_float32")]
)
def test_a_t5_gets_float16_only_by_name(gpu, t5, named, used):
    assert compute_types(t5, place(Hardware("cuda", named))) == [used]


def test_a_type_that_one_card_lacks_is_refused_with_those_that_all_have(gpu):
    gpu.cards = [AMPERE, PASCAL]
    with pytest.raises(ModelError, match=r"cannot compute in bfloat16\. Give --compute-type int8 or float32"):
        place(Hardware("cuda", "bfloat16"))
    assert place(Hardware("cuda:0", "bfloat16")).compute_type == "bfloat16"


def test_a_released_folder_loads_with_a_warning_about_int8(gpu, tmp_path, caplog):
    with tarfile.open(Path(__file__).parents[2] / "releases/1b9581c.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    load(tmp_path / "model", "int8_float16")
    assert not caplog.text
    assert load(tmp_path / "model").placement.compute_type == "float16"
    assert "--quantization float16" in caplog.text


def test_a_cut_off_file_is_a_clear_error(healthy, tmp_path):
    (tmp_path / "model.bin").write_bytes((healthy / "model.bin").read_bytes()[:1000])
    with pytest.raises(ModelError, match="convert again"):
        is_t5(tmp_path)


def test_a_checkpoint_is_stored_unquantized_for_a_gpu(gpu, standin, caplog):
    backend = EmbeddedBackend([str(RELEASE)], Hardware("cuda", "bfloat16", replicas=1))
    asyncio.run(backend.load())
    manifest = backend.batchers[0].manifest
    assert (manifest.quantization, manifest.fingerprint) == ("float32", read_manifest(standin).fingerprint)
    assert (gpu.loaded, "int8" in caplog.text) == (["bfloat16"], False)


@pytest.mark.parametrize(
    ("factor", "cause"), [(np.nan, "NaN"), (np.inf, "NaN"), (0, "worse than on the CPU"), (-1, "worse than on the CPU")]
)
def test_a_type_that_fails_gives_way_to_the_next(gpu, healthy, damaged, caplog, factor, cause):
    gpu.faults = {"float16": damaged(factor)}
    engine = load(healthy)
    assert gpu.loaded == ["float16", "bfloat16"]
    assert engine.placement.compute_type == "bfloat16"
    assert engine.translate([ENGLISH], TO_KHMER)[0].text == KHMER
    (line,) = [message for message in caplog.messages if "Trying bfloat16" in message]
    assert cause in line


def test_a_named_type_that_fails_is_not_replaced(gpu, healthy, damaged):
    gpu.faults = {"float16": damaged(np.nan)}
    with pytest.raises(ModelError, match=r"in float16 \(it computes NaN.*--compute-type auto"):
        load(healthy, "float16")
    assert gpu.loaded == ["float16"]


def test_with_no_type_left_every_cause_is_given(gpu, healthy, damaged):
    gpu.cards = [TURING]
    gpu.faults = {"float16": "cuBLAS failed", "float32": damaged(np.nan)}
    with pytest.raises(ModelError, match=r"in float16 \(cuBLAS failed\) or in float32 \(it computes NaN"):
        load(healthy)


def test_a_damaged_model_is_unavailable_on_a_cpu_and_the_rest_load(standin, damaged):
    backend = EmbeddedBackend([str(damaged(np.nan)), str(standin)], CPU)
    asyncio.run(backend.load())
    (failure,) = backend.catalog.failures
    assert ("NaN or infinity" in failure.cause, len(backend.batchers)) == (True, 1)


def test_a_model_that_is_as_poor_on_the_cpu_is_not_refused(damaged):
    folder = damaged(-1)
    check_on_device(Engine(folder, place(CPU)), folder)


@pytest.mark.parametrize("model", ["standin", "t5"])
def test_a_good_model_passes_without_a_copy_on_the_cpu(model, request, monkeypatch):
    folder = request.getfixturevalue(model)
    monkeypatch.setattr(device_check, "Engine", None)
    check_on_device(Engine(folder, place(CPU)), folder)


@pytest.mark.parametrize("options", [{}, {"beam_size": 4, "alternatives": 2, "align": True}, {"temperature": 1.0}])
def test_a_score_that_is_not_finite_is_never_a_translation(damaged, options):
    engine = Engine(damaged(np.inf), place(CPU))
    hypotheses = engine.translate([ENGLISH, "Water."], DecodingOptions("en", "km", **options))
    assert [hypothesis.status for hypothesis in hypotheses] == ["failed", "failed"]


@pytest.mark.parametrize("score", [np.nan, np.inf, -np.inf, np.finfo(np.float16).min, np.finfo(np.float32).min])
def test_an_overflow_spoils_only_its_own_sentence_or_alternative(standin, monkeypatch, score):
    engine = Engine(standin, place(CPU))
    outputs = [["one", "</s>"], ["two", "</s>"]]
    found = [SimpleNamespace(hypotheses=outputs, scores=[first, float(score)]) for first in (float(score), -1.0)]
    monkeypatch.setattr(engine, "_translate_batch", lambda *_: found)
    spoiled, sound = engine.translate(["a", "b"], DecodingOptions("en", "km", 2, alternatives=1))
    assert (spoiled.status, sound.text, sound.alternatives) == ("failed", "one", ())


@pytest.mark.gpu
@needs_cuda
@pytest.mark.parametrize("compute_type", ["auto", "float32", "float16", "bfloat16", "int8_bfloat16"])
def test_a_real_card_passes_the_check_in_each_type(healthy, compute_type):
    if compute_type not in {"auto", *ctranslate2.get_supported_compute_types("cuda")}:
        pytest.skip(f"needs {compute_type}")
    assert load(healthy, compute_type).translate([ENGLISH], TO_KHMER)[0].text == KHMER


@pytest.mark.gpu
@needs_cuda
def test_a_real_card_runs_t5_without_float16(t5):
    engine = load(t5)
    (hypothesis,) = engine.translate(["The house is wonderful."], DecodingOptions("en", "de", 4))
    assert engine.placement.compute_type in ("bfloat16", "float32")
    assert hypothesis.text == "Das Haus ist wunderbar."


@pytest.mark.gpu
@needs_cuda
def test_a_real_card_leaves_float16_when_it_overflows(damaged):
    # A large last layer of the encoder overflows float16, and the norm after it keeps other types finite.
    assert load(damaged(1e7, "encoder/layer_1/ffn/linear_1/weight")).placement.compute_type != "float16"


@pytest.mark.gpu
@needs_cuda
def test_a_real_card_refuses_a_model_that_computes_nan(damaged):
    with pytest.raises(ModelError, match="NaN or infinity"):
        load(damaged(np.nan))
