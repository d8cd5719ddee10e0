"""Which reader a file needs."""

import re
from importlib import import_module
from pathlib import PurePath

from tonle.documents import formats
from tonle.documents.document import Document
from tonle.documents.io.text_files import open_text
from tonle.errors import Unreadable
from tonle.memory.files.pairs import Languages, Reading

_READERS_BY_SUFFIXES = {
    ".tmx": "tmx",
    ".xliff .xlf .sdlxliff .mqxliff .mxliff": "xliff",
    ".po .pot": "po",
    ".csv .tsv .tab .txt .xlsx": "tables",
}
_READERS = {suffix: name for suffixes, name in _READERS_BY_SUFFIXES.items() for suffix in suffixes.split()}
_ROOT = re.compile(r"<(?:\w+:)?(tmx|xliff)[\s>]")
_HEAD_LENGTH = 8192  # characters in which the root element is looked for. A judgement
_PACKED = (b"PK\x03\x04", b"\x1f\x8b")  # how zip and gzip start


def read_file(document: Document, wanted: Languages) -> Reading:
    reading: Reading = import_module(f"tonle.memory.files.{_reader_of(document)}").read(document, wanted)
    return reading


def _reader_of(document: Document) -> str:
    suffix = PurePath(document.name).suffix.lower()
    if suffix == ".xlsx":
        formats.check_at_a_glance(document)
        return _READERS[suffix]
    with document.path.open("rb") as file:
        if file.read(4).startswith(_PACKED):
            raise Unreadable(f"{document.name} is packed. Unpack it, or if it is a workbook, save it as .xlsx.")
    if suffix in _READERS:
        return _READERS[suffix]
    if suffix in ("", ".xml"):
        with open_text(document) as file:
            root = _ROOT.search(file.read(_HEAD_LENGTH))
        if root:
            return root[1]
    raise Unreadable(f"{document.name} is of a type that a memory cannot import. Use one of {', '.join(_READERS)}.")
