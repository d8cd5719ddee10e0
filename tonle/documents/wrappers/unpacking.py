"""Where a wrapper's files are unpacked, and how much of them."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from tonle.documents.document import Document
from tonle.errors import TooLarge


class OverAllowance(TooLarge):
    """More was unpacked than the limit allows. That ends the whole upload, and not only one file in it."""


class Allowance:
    """The bytes that an upload may still unpack to, with all that is nested in it."""

    def __init__(self, upload: Document) -> None:
        self._name = upload.name
        self._limit = upload.limits.max_unpacked_bytes
        self._spent = 0

    def spend(self, size: int) -> None:
        self._spent += size
        if self._spent > self._limit:
            raise OverAllowance(f"{self._name} unpacks to more than the limit of {self._limit} bytes. Split it.")

    def spend_on(self, blocks: Iterable[bytes]) -> None:
        """Read blocks only to count them."""
        for block in blocks:
            self.spend(len(block))


@contextmanager
def scratch_folder(document: Document) -> Iterator[Path]:
    """A folder to unpack into. In a job, the second pass finds there what the first has left."""
    if document.scratch:
        folder = document.scratch / "unpacked"
        folder.mkdir(exist_ok=True)
        yield folder
    else:
        with tempfile.TemporaryDirectory(prefix="tonle-") as temporary:
            yield Path(temporary)


def unpack_once(blocks: Iterable[bytes], folder: Path) -> Path:
    """Write a file into a folder of its own, unless it is there already. Give its path."""
    path = folder / "content"
    if not path.exists():
        folder.mkdir(exist_ok=True)
        unfinished = folder / "unfinished"
        with unfinished.open("wb") as file:
            file.writelines(blocks)
        unfinished.rename(path)
    return path


def inner_document(wrapper: Document, path: Path, name: str) -> Document:
    """An unpacked file, with its wrapper's options and warnings. It is bound by the limit on unpacking."""
    limits = replace(wrapper.limits, max_upload_bytes=wrapper.limits.max_unpacked_bytes)
    return replace(wrapper, path=path, name=name, limits=limits, scratch=path.parent, chosen_columns=[])
