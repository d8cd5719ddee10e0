"""Text files of any size, read and written as streams."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import BinaryIO, TextIO

from tonle.documents.document import Document
from tonle.encoding import SAVE_AS_UTF8, STATE_ENCODING, encoding_of, undecodable
from tonle.errors import BadRequest, Unreadable


def _remedy(document: Document) -> str:
    return SAVE_AS_UTF8 if document.is_previous else STATE_ENCODING


def _encoding(document: Document) -> str:
    warn = partial(document.warn, code="check_file")
    try:
        with document.path.open("rb") as file:
            return encoding_of(file, document.name, document.encoding, _remedy(document), warn)
    except BadRequest as error:
        raise Unreadable(str(error)) from None


@contextmanager
def open_text(document: Document) -> Iterator[TextIO]:
    """The file's text, with its own line ends and no byte order mark."""
    encoding = _encoding(document)
    with document.path.open("rb") as data, io.TextIOWrapper(data, encoding, newline="") as file:
        try:
            yield file
        except UnicodeDecodeError:
            raise Unreadable(str(undecodable(data, document.name, encoding, _remedy(document)))) from None


@contextmanager
def write_text(document: Document, out: BinaryIO, bom: bool | None = None) -> Iterator[TextIO]:
    """Write UTF-8, leaving `out` open.

    Unless `bom` says otherwise, it has a byte order mark if the source had one, or was in another encoding:
    the programs that write such files need the mark to tell that this one is UTF-8.
    """
    if bom is None:
        bom = _encoding(document) != "utf-8"
    file = io.TextIOWrapper(out, "utf-8", newline="")
    try:
        if bom:
            file.write("\ufeff")
        yield file
    finally:
        file.detach()
