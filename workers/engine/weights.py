"""Reads the table of a CTranslate2 `model.bin`, whose layout is in that package's `specs/model_spec.py`."""

import os
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from tonle.errors import ModelError

_DIMENSION_BYTES = 4


class StoredVariable(NamedTuple):
    name: str
    offset: int  # of its values, in the file
    size: int  # in bytes


def is_t5(folder: Path) -> bool:
    """Whether the model is of T5's family, which alone has relative attention biases. A manifest names no family."""
    return any(variable.name.endswith("/relative_attention_bias") for variable in stored_variables(folder))


def stored_variables(folder: Path) -> list[StoredVariable]:
    """List a model's variables without reading their values."""
    try:
        with (folder / "model.bin").open("rb") as file:
            return list(_variables(file))
    except (OSError, struct.error, UnicodeDecodeError) as error:
        raise ModelError(f"Cannot load {folder}: {error}. If it is damaged, delete it and convert again.") from error


def _variables(file: BinaryIO) -> Iterator[StoredVariable]:
    _number(file, "I")  # the format's version
    _string(file)  # the specification's name
    _number(file, "I")  # and its revision
    for _ in range(_number(file, "I")):
        name = _string(file)
        rank = _number(file, "B")
        file.seek(rank * _DIMENSION_BYTES, os.SEEK_CUR)
        _number(file, "B")  # the values' type
        size = _number(file, "I")
        yield StoredVariable(name, file.tell(), size)
        file.seek(size, os.SEEK_CUR)


def _number(file: BinaryIO, code: str) -> int:
    (number,) = struct.unpack(code, file.read(struct.calcsize(code)))
    return int(number)


def _string(file: BinaryIO) -> str:
    length = _number(file, "H")
    return file.read(length).decode().removesuffix("\0")
