"""Text files of any size, read and written as streams."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice, takewhile
from typing import BinaryIO, TextIO

from tonle.documents.document import Document
from tonle.encoding import encoding_of
from tonle.errors import BadRequest, Unreadable

_BLOCK = 16_384
_CONTINUATION = range(0x80, 0xC0)  # the later bytes of a UTF-8 character


def _encoding(document: Document) -> str:
    """Judged from the head and the first blocks that are not ASCII, however far into the file they are."""
    with document.path.open("rb") as file:
        sample = file.read(_BLOCK)
        blocks = iter(lambda: file.read(_BLOCK), b"")
        sample += b"".join(islice((block for block in blocks if not block.isascii()), 4))
        sample += bytes(takewhile(_CONTINUATION.__contains__, file.read(3)))
    try:
        return encoding_of(sample, document.name)
    except BadRequest as error:
        raise Unreadable(str(error)) from None


@contextmanager
def open_text(document: Document) -> Iterator[TextIO]:
    """The file's text, with its own line ends and no byte order mark."""
    with document.path.open("rb") as data, io.TextIOWrapper(data, _encoding(document), newline="") as file:
        try:
            yield file
        except UnicodeDecodeError as error:
            place = data.tell() - len(error.object) + error.start + 1
            raise Unreadable(
                f"{document.name} starts as {file.encoding} text, but byte {place} is not. "
                "The file is damaged or mixes encodings. Save it as UTF-8."
            ) from None


@contextmanager
def write_text(document: Document, out: BinaryIO, bom: bool | None = None) -> Iterator[TextIO]:
    """Write UTF-8, leaving `out` open.

    Unless `bom` says otherwise, it is marked if the source was, or was in another encoding: the programs that write
    such files need the mark to tell that this one is UTF-8.
    """
    if bom is None:
        bom = _encoding(document) not in ("ascii", "utf-8")
    file = io.TextIOWrapper(out, "utf-8", newline="")
    try:
        file.write("\ufeff" * bom)
        yield file
    finally:
        file.detach()
