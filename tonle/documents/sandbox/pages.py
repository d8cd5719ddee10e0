"""The process that gives the headings of Markdown pages on the disk their ids before they are translated."""

import os
from pathlib import Path

from tonle.documents.document import Document
from tonle.documents.folders.pages import with_anchors
from tonle.documents.sandbox.capped import Accepted, answer, capped, read_request
from tonle.documents.sandbox.comparison import AnchorRequest
from tonle.settings import DocumentLimits


class _Disk:
    def text_of(self, file: Path) -> str:
        try:
            is_readable = file.is_file() and file.stat().st_size <= DocumentLimits().max_loaded_bytes
            return file.read_bytes().decode() if is_readable else ""
        except (OSError, UnicodeDecodeError):
            return ""

    def names_in(self, folder: Path) -> list[str]:
        try:
            return sorted(os.listdir(folder))
        except OSError:
            return []


def write_with_anchors(translated: dict[Path, Path], copied: list[Path]) -> None:
    """Write each of the `translated` pages that needs ids, with them, to the path that it is mapped to."""
    copies = {page.absolute(): copy for page, copy in translated.items()}
    for page, text in with_anchors(_Disk(), list(copies), copied):
        copies[page].parent.mkdir()
        copies[page].write_bytes(text.encode())


def main() -> None:
    request = read_request(AnchorRequest)
    translated = dict(request.translated)
    with capped(Document(next(iter(translated)), "A page", "")):
        write_with_anchors(translated, request.copied)
        answer(Accepted())


if __name__ == "__main__":
    main()
