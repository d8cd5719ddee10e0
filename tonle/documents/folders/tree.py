"""A folder's files, wherever they are kept."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

# A judgement: enough to see what a file is, and little enough to read from thousands.
_SAMPLE_BYTES = 65536


class Tree:
    def __init__(self, files: list[Path], read: Callable[[Path, int], bytes]) -> None:
        """The paths are relative to the folder. `read` gives at most so many of a file's first bytes."""
        self.files = files
        self.folders = {folder for parent in {file.parent for file in files} for folder in (parent, *parent.parents)}
        self._read = read
        self._by_folder: dict[Path, list[Path]] = defaultdict(list)
        for file in files:
            self._by_folder[file.parent].append(file)

    def files_in(self, folder: Path) -> list[Path]:
        return self._by_folder.get(folder, [])

    def start_of(self, file: Path, size: int = _SAMPLE_BYTES) -> bytes:
        """The first bytes of a file, without the zeros that UTF-16 would put between Latin letters."""
        return self._read(file, size).replace(b"\0", b"")


def on_disk(root: Path, files: list[Path]) -> Tree:
    def read(file: Path, size: int) -> bytes:
        try:
            with (root / file).open("rb") as opened:
                return opened.read(size)
        except OSError:
            return b""  # the error is given when the file is translated or copied

    return Tree(files, read)
