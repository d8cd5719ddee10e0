"""Notices damage to a model folder. CTranslate2 loads damaged weights without a word, and then translates wrongly.

The converter records a checksum of each file but the manifest, which users may edit. They are CRC-32s: the danger is
accident and not forgery, and SHA-256 took over three times as long.
"""

import hashlib
import logging
import zlib
from contextlib import suppress
from pathlib import Path

import msgspec
import numpy as np
from msgspec import Struct

from tonle.errors import ModelError
from tonle.models import manifest
from tonle.storage.data_folder import write_once
from workers.engine.weights import stored_variables

log = logging.getLogger(__name__)

FILENAME = "checksums.json"
_BLOCK_BYTES = 1 << 20  # read at a time. A judgement
_CAPPED_SCALE = 1e38  # near the largest float32. CTranslate2 stops there, so a row of tiny values may round to zeros
# What a converter writes. Other files, such as a README, are their owner's to change.
CHECKED = {"model.bin", "config.json", "tokenizer.model", "tokenizer.json"}
CHECKED |= {f"{side}_vocabulary.json" for side in ("shared", "source", "target")}


class Damaged(ModelError):
    """A file of a model folder is not as it was written."""

    def __init__(self, path: Path, fault: str) -> None:
        super().__init__(
            f"{path} is damaged: {fault}. Copy the folder again from where it came, or make it again with "
            "`tonle convert`."
        )


class _Checksum(Struct):
    size: int  # in bytes
    crc32: str


def record(folder: Path) -> None:
    """Write the checksums of a folder that has just been converted."""
    (folder / FILENAME).write_bytes(_listing(folder))


def verify(folder: Path, cache: Path) -> None:
    """Raise Damaged unless the folder's files are as they were written.

    A folder from before there were checksums may be read-only, so its own are kept in `cache`, from its first use.
    """
    if (folder / FILENAME).exists():
        _compare(folder, folder / FILENAME)
        return
    first_seen = cache / "checksums" / _identity(folder)
    if first_seen.exists():
        _compare(folder, first_seen)
        return
    _check_for_zeroed_rows(folder)
    log.info("%s has no checksums, so damage from before now may go unnoticed. Converting it again adds them", folder)
    with suppress(OSError, ModelError):  # the cache may be read-only too
        first_seen.parent.mkdir(parents=True, exist_ok=True)
        write_once(first_seen, _listing(folder))


def is_sound(folder: Path, cache: Path, quietly: bool = False) -> bool:
    """Whether a whole and undamaged model is there. Damage is logged, unless it is asked `quietly`."""
    if not manifest.is_model_folder(folder):
        return False
    try:
        manifest.read_manifest(folder)
        verify(folder, cache)
    except ModelError as error:
        if not quietly:
            log.warning("Converting the model again, because of this: %s", error)
        return False
    return True


def _listing(folder: Path) -> bytes:
    files = [folder / name for name in sorted(CHECKED) if (folder / name).exists()]
    return msgspec.json.format(msgspec.json.encode({file.name: _checksum(file) for file in files})) + b"\n"


def _compare(folder: Path, listing: Path) -> None:
    try:
        recorded = msgspec.json.decode(listing.read_bytes(), type=dict[str, _Checksum])
    except OSError as error:
        raise _unreadable(listing, error) from error
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise Damaged(listing, "it is not a list of checksums") from error
    for name, expected in recorded.items():
        found = _checksum(folder / name)
        if found.size != expected.size:
            raise Damaged(folder / name, f"it has {found.size:,} bytes, and should have {expected.size:,}")
        if found != expected:
            raise Damaged(folder / name, f"its content does not match the checksum in {listing}")


def _checksum(path: Path) -> _Checksum:
    size = 0
    crc = 0
    try:
        with path.open("rb") as file:
            while block := file.read(_BLOCK_BYTES):
                size += len(block)
                crc = zlib.crc32(block, crc)
    except OSError as error:
        raise _unreadable(path, error) from error
    return _Checksum(size, f"{crc:08x}")


def _unreadable(path: Path, error: OSError) -> ModelError:
    if isinstance(error, PermissionError):
        return ModelError(f"This user may not read {path}. Make the model's files readable.")
    return Damaged(path, "it is missing" if isinstance(error, FileNotFoundError) else f"{error.strerror}")


def _identity(folder: Path) -> str:
    """A name for the model that is now at this path. Another one that takes its place brings its own manifest."""
    path = folder.resolve() / manifest.FILENAME
    try:
        described = f"{path} {path.stat().st_mtime_ns} ".encode(errors="surrogateescape") + path.read_bytes()
    except OSError as error:
        raise _unreadable(path, error) from error
    return f"{hashlib.sha256(described).hexdigest()[:32]}.json"


def _check_for_zeroed_rows(folder: Path) -> None:
    """Raise if a stretch of int8 weights has become zeros, which is what a failed copy or disk usually leaves.

    CTranslate2 scales each row so that its largest value is 127, and gives a row of zeros the scale 1.
    """
    path = folder / "model.bin"
    if not manifest.read_manifest(folder).quantization.startswith("int8"):
        return
    variables = {variable.name: variable for variable in stored_variables(folder)}
    for name, weights in variables.items():
        stored_scales = variables.get(f"{name}_scale")
        if not stored_scales:
            continue
        try:
            scales = np.fromfile(path, np.uint8, stored_scales.size, offset=stored_scales.offset).view(np.float32)
            rows = np.memmap(path, np.int8, "r", weights.offset, weights.size).reshape(len(scales), -1)
        except ValueError as error:
            raise Damaged(path, f"{name} is cut short") from error
        scales_of_zero_rows = scales[~rows.any(axis=1)]
        if np.any((scales_of_zero_rows != 1) & (scales_of_zero_rows < _CAPPED_SCALE)):
            raise Damaged(path, f"part of {name} has become zeros")
