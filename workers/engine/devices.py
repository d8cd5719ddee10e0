"""Turns hardware settings into a placement: the device, the precision, and how many batches of what size."""

import ctypes
import logging
import re
from dataclasses import dataclass
from math import ceil

import ctranslate2
import loky

from tonle.errors import ModelError
from tonle.settings import COMPUTE_TYPES, Hardware
from workers.engine.tuning import share_heap, tune_process

log = logging.getLogger(__name__)
_CUBLAS = "libcublas.so.12"  # what CTranslate2's wheel loads
# The CPU's was tuned on Netra's shape: more gains little, and takes two cores past 600 MB. The GPU's is an estimate.
_BATCH_TOKENS = {"cpu": 1024, "cuda": 16384}
_REPLICAS_A_GPU = 2  # an estimate: the device has one batch to work on while the host searches in the other
# What `auto` tries on a GPU, best first. Every card has float32.
_GPU_TYPES = ("float16", "bfloat16", "float32")
# A preparer handles some 2,500 single requests a second, and a core with Netra 200 (docs/benchmarks.md).
_CORES_A_PREPARER = 8
_PREPARERS_A_GPU = 16  # for an estimated 40,000 sentences a second


@dataclass(frozen=True)
class Placement:
    device: str
    indices: list[int]
    compute_type: str
    replicas_each: int
    batch_tokens: int
    threads: int = 1
    choices: tuple[str, ...] = ()  # the compute types that a model may have, best first, if that was left to Tonle

    @property
    def replicas(self) -> int:
        return self.replicas_each * len(self.indices)

    @property
    def spare_replicas(self) -> int:
        """Those that the batcher keeps for light owners. With several GPUs, a spare on each would unbalance them."""
        return 1 if self.device == "cpu" else 0

    @property
    def preparers(self) -> int:
        """How many processes must prepare text to keep these replicas busy."""
        if self.device == "cuda":
            return _PREPARERS_A_GPU * len(self.indices)
        return ceil(self.replicas * self.threads / _CORES_A_PREPARER)


def place(hardware: Hardware) -> Placement:
    """Fill in the settings that were left to Tonle, and refuse those that this machine cannot honour."""
    tune_process()
    gpus = _chosen_gpus(hardware.device)
    device = "cuda" if gpus else "cpu"
    indices = gpus or [0]
    compute_type = hardware.compute_type
    supported = _supported_types(device, indices)
    choices: tuple[str, ...] = ()
    if compute_type == "auto" and gpus:
        choices = tuple(name for name in _GPU_TYPES if name in supported)
        compute_type = choices[0]
    elif compute_type == "auto":
        compute_type = "int8"
    if compute_type not in supported:
        remedy = " or ".join(supported)
        raise ModelError(f"This {device} cannot compute in {compute_type}. Give --compute-type {remedy}.")
    cpus = loky.cpu_count()  # it counts affinity and container quotas
    threads = max(hardware.threads, 1)
    replicas = hardware.replicas or (_REPLICAS_A_GPU if gpus else max(cpus // threads, 1))
    if not gpus:
        share_heap(replicas)
    batch_tokens = hardware.batch_tokens or _BATCH_TOKENS[device]
    return Placement(device, indices, compute_type, replicas, batch_tokens, threads, choices)


def place_plugin(hardware: Hardware) -> Placement:
    """A plug-in chooses its own device and precision, and runs one batch at a time."""
    return Placement("plug-in", [0], "default", 1, hardware.batch_tokens or _BATCH_TOKENS["cpu"])


def _supported_types(device: str, indices: list[int]) -> list[str]:
    """The compute types that every one of the devices has."""
    by_device = [ctranslate2.get_supported_compute_types(device, index) for index in indices]
    return [name for name in COMPUTE_TYPES if all(name in types for types in by_device)]


def _chosen_gpus(device: str) -> list[int]:
    asked = re.fullmatch(r"auto|cpu|cuda(?::(?P<index>\d+))?", device.lower())
    if not asked:
        raise ModelError(f"Unknown device {device!r}. Use auto, cpu, cuda or cuda:N.")
    if asked[0] == "cpu":
        return []
    gpus = _gpus(required=asked[0] != "auto")
    if not asked["index"]:
        return gpus
    if int(asked["index"]) not in gpus:
        raise ModelError(f"There is no CUDA device {asked['index']}. This machine has 0 to {gpus[-1]}.")
    return [int(asked["index"])]


def _gpus(required: bool) -> list[int]:
    count = ctranslate2.get_cuda_device_count()
    if not count:
        if required:
            raise ModelError("CUDA was asked for, but no NVIDIA GPU and driver are visible. Use --device cpu.")
        return []
    try:
        # CTranslate2 would only miss it in the middle of the first translation.
        ctypes.CDLL(_CUBLAS)
    except OSError as error:
        problem = f"There is a CUDA GPU, but {_CUBLAS} cannot be loaded. Install cuBLAS for CUDA 12"
        if required:
            raise ModelError(f"{problem}, or use --device cpu.") from error
        log.warning("%s. Using the CPU.", problem)
        return []
    return list(range(count))
