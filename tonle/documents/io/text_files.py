"""Text files of any size, read and written as streams."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice, takewhile
from typing import BinaryIO, TextIO

from tonle.documents.document import Document
from tonle.encoding import encoding_of
from tonle.errors import BadRequest, Unreadable

# A judgement: up to 80 kB in all is enough text to tell encodings apart, and is quick to judge.
_BLOCK_BYTES = 16_384
_NON_ASCII_BLOCKS = 4

# A UTF-8 character is a first byte and up to three of these.
_CONTINUATION_BYTES = range(0x80, 0xC0)
_MOST_CONTINUATION_BYTES = 3


def _sample(file: BinaryIO) -> bytes:
    """The head of the file and the first blocks that are not ASCII, however far into the file they are."""
    head = file.read(_BLOCK_BYTES)
    blocks = iter(lambda: file.read(_BLOCK_BYTES), b"")
    non_ascii_blocks = (block for block in blocks if not block.isascii())
    non_ascii = b"".join(islice(non_ascii_blocks, _NON_ASCII_BLOCKS))
    following = file.read(_MOST_CONTINUATION_BYTES)
    rest_of_character = bytes(takewhile(lambda byte: byte in _CONTINUATION_BYTES, following))
    return head + non_ascii + rest_of_character


def _encoding(document: Document) -> str:
    with document.path.open("rb") as file:
        sample = _sample(file)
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
            block_start = data.tell() - len(error.object)
            place = block_start + error.start + 1
            raise Unreadable(
                f"{document.name} starts as {file.encoding} text, but byte {place} is not. "
                "The file is damaged or mixes encodings. Save it as UTF-8."
            ) from None


@contextmanager
def write_text(document: Document, out: BinaryIO, bom: bool | None = None) -> Iterator[TextIO]:
    """Write UTF-8, leaving `out` open.

    Unless `bom` says otherwise, it has a byte order mark if the source had one, or was in another encoding:
    the programs that write such files need the mark to tell that this one is UTF-8.
    """
    if bom is None:
        bom = _encoding(document) not in ("ascii", "utf-8")
    file = io.TextIOWrapper(out, "utf-8", newline="")
    try:
        if bom:
            file.write("\ufeff")
        yield file
    finally:
        file.detach()
