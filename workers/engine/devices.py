"""Turns hardware settings into a placement: the device, the precision, and how many batches of what size."""

import ctypes
import logging
import re
from dataclasses import dataclass

import ctranslate2
import loky

from tonle.errors import ModelError
from tonle.settings import Hardware
from workers.engine.tuning import tune_process

log = logging.getLogger(__name__)
_CUBLAS = "libcublas.so.12"


@dataclass(frozen=True)
class Placement:
    device: str
    indices: list[int]
    compute_type: str
    replicas_each: int
    batch_tokens: int
    threads: int = 1
    preparers: int = 0

    @property
    def replicas(self) -> int:
        return self.replicas_each * len(self.indices)


def place(hardware: Hardware) -> Placement:
    tune_process()
    asked = re.fullmatch(r"auto|cpu|cuda(?::(\d+))?", hardware.device.lower())
    if not asked:
        raise ModelError(f"Unknown device {hardware.device!r}. Use auto, cpu, cuda or cuda:N.")
    gpus = [] if asked[0] == "cpu" else _gpus(required=asked[0] != "auto")
    if asked[1]:
        if int(asked[1]) not in gpus:
            raise ModelError(f"There is no CUDA device {asked[1]}. This machine has 0 to {gpus[-1]}.")
        gpus = [int(asked[1])]

    device = "cuda" if gpus else "cpu"
    compute_type = hardware.compute_type if hardware.compute_type != "auto" else "float16" if gpus else "int8"
    supported = ctranslate2.get_supported_compute_types(device, gpus[0] if gpus else 0)
    if compute_type not in supported:
        raise ModelError(f"This {device} cannot compute in {compute_type}. Give --compute-type int8 or float32.")
    cpus, threads = loky.cpu_count(), max(hardware.threads, 1)  # loky counts affinity and container quotas
    # Two replicas a GPU, so that one batch is tokenized while the other runs.
    replicas = hardware.replicas or (2 if gpus else max(cpus // threads, 1))
    # khmercut holds the GIL, and keeps up with about six CPU replicas.
    preparers = min(cpus - 1, 8 * len(gpus)) if gpus else replicas // 6 * 2
    return Placement(
        device,
        gpus or [0],
        compute_type,
        replicas,
        hardware.batch_tokens or (16384 if gpus else 1536),
        threads,
        hardware.preparers if hardware.preparers >= 0 else preparers,
    )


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
