"""Writing a result, so that it is either whole or not there."""

import os
import secrets
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from tonle.errors import TonleError
from tonle.storage.leftovers import in_use, remove_unused

_PARTIAL = ".tonle-"
_RANDOM_BYTES = 8


@contextmanager
def writing(destination: Path | None, syncs: bool = True) -> Iterator[BinaryIO]:
    """Open standard output, a device or a file for a translation. `syncs` waits until a file is on the disk."""
    if not destination:
        yield sys.stdout.buffer
    elif destination.exists() and not destination.is_file():
        with destination.open("wb") as device:
            yield device
    else:
        with _replacing(destination, syncs) as file:
            yield file


@contextmanager
def _replacing(destination: Path, syncs: bool) -> Iterator[BinaryIO]:
    """Open a temporary file that takes the destination's place only once it is whole."""
    real = destination.resolve()  # a link stays a link
    partial = real.with_name(_PARTIAL + secrets.token_hex(_RANDOM_BYTES))
    try:
        real.parent.mkdir(parents=True, exist_ok=True)
        partial.touch(exist_ok=False)
    except OSError as error:
        raise TonleError(f"Cannot write {destination} ({error.strerror}). Choose another place with -o.") from None
    try:
        with in_use(partial), partial.open("wb") as file:
            if real.exists():
                shutil.copymode(real, partial)
            yield file
            file.flush()
            if syncs:
                os.fsync(file.fileno())
            partial.replace(real)
    finally:
        partial.unlink(missing_ok=True)


def remove_partial_files(folders: Iterable[Path]) -> None:
    """Remove what killed runs were writing."""
    for folder in folders:
        remove_unused(folder.glob(_PARTIAL + "[0-9a-f]" * 2 * _RANDOM_BYTES))
