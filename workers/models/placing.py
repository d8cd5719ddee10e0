"""Loads a model folder in the first compute type that suits the model and works on the device."""

import logging
from dataclasses import replace
from pathlib import Path

from tonle.errors import ModelError
from workers.engine.devices import Placement
from workers.engine.engine import Engine
from workers.engine.weights import is_t5
from workers.models.device_check import check_on_device

log = logging.getLogger(__name__)


def load_engine(folder: Path, placement: Placement, name: str) -> Engine:
    """An engine that is warm and has been seen to translate. Its own placement has the compute type that it got."""
    failures: list[str] = []
    for compute_type in compute_types(folder, placement):
        if failures:
            log.warning("%s does not work %s. Trying %s.", name, failures[-1], compute_type)
        # Another type would not mend a failure to load, such as a missing file or too little memory.
        engine = Engine(folder, replace(placement, compute_type=compute_type), name)
        try:
            engine.warm_up()
            if placement.device == "cuda":
                check_on_device(engine, folder)
        except (ModelError, RuntimeError, ValueError) as error:
            failures.append(f"in {compute_type} ({error})")
            del engine  # frees the device's memory for the next
        else:
            _warn_of_int8(engine, folder)
            return engine
    remedy = f"If {folder} is damaged, delete it and convert again."
    if placement.device == "cuda":
        other = "--device cpu" if placement.choices else "--compute-type auto"
        remedy = f"Try {other}. {remedy}"
    raise ModelError(f"On this {placement.device} it does not work {' or '.join(failures)}. {remedy}")


def compute_types(folder: Path, placement: Placement) -> list[str]:
    """The compute types to try for this model, best first."""
    types = list(placement.choices) or [placement.compute_type]
    if placement.device != "cuda" or not is_t5(folder):
        return types
    # T5's activations overflow float16 (github.com/OpenNMT/CTranslate2/issues/1074). That depends on the input, so
    # passing the check would not make it safe.
    if placement.choices:
        return [name for name in types if name != "float16"]
    if placement.compute_type == "int8":
        return ["int8_float32"]  # of a float16 folder, CTranslate2 would make int8_float16
    return types


def _warn_of_int8(engine: Engine, folder: Path) -> None:
    """Warn if a GPU computes in floats with weights that were rounded to int8."""
    placement = engine.placement
    is_rounded = engine.manifest.quantization.startswith("int8")
    if is_rounded and placement.device == "cuda" and not placement.compute_type.startswith("int8"):
        log.warning(
            "%s holds int8 weights, which cost accuracy and gain no speed in %s. "
            "For a GPU, convert it with --quantization float16.",
            folder,
            placement.compute_type,
        )
