"""JSON Lines. A column is a path of keys, such as messages.content, which passes through arrays."""

import re
from collections.abc import Iterator
from typing import BinaryIO

from tonle.documents.document import Document
from tonle.documents.io.json_strings import Edit, Member, String, find_strings, literal, splice
from tonle.documents.io.text_files import open_text, write_text
from tonle.documents.tables import columns
from tonle.errors import Unreadable
from tonle.text.units.unit import Translate

_BARE = "text"  # the column of a line that is only a string


def rewrite(document: Document, out: BinaryIO, translate: Translate) -> None:
    chosen = _choose(document)
    with write_text(document, out, bom=False) as file:
        for number, line, strings in _rows(document):
            edits: dict[Member | None, list[Edit]] = {}
            for string in strings:
                if (column := _column(string)) in chosen:
                    text = columns.translate_cell(document, string.text, translate, f"row {number}, {column}")
                    written = line[string.start : string.end] if text == string.text else literal(text)
                    edits.setdefault(string.member, []).append((string.start, string.end, written))
            if document.beside:
                file.write(splice(line, [_beside(document, line, number, *item) for item in edits.items()]))
            else:
                file.write(splice(line, [edit for group in edits.values() for edit in group]))


def _rows(document: Document) -> Iterator[tuple[int, str, list[String]]]:
    with open_text(document) as file:
        for number, line in enumerate(file, 1):
            yield number, line, find_strings(line, document.name, number) if line.strip() else []


def _column(string: String) -> str:
    if string.member:
        return ".".join([key for key in string.path if isinstance(key, str)])
    return str(int(string.path[0]) + 1) if string.path else _BARE


def _choose(document: Document) -> set[str]:
    cells = ((_column(string), string.text) for _, _, strings in _rows(document) for string in strings)
    if not document.columns:
        samples = columns.sample(document, cells)
        document.columns = [name for name, values in samples.items() if columns.is_prose(_key(name), values)]
        if not document.columns:
            columns.warn_of_no_prose(document, samples)
        return set(document.columns)
    found: dict[str, str] = {}
    missing = set(document.columns)
    for name, _ in cells:
        if len(found) < columns.MAX_COLUMNS or name in missing:
            found[name] = name
        missing.discard(name)
        if not missing:
            break
    return columns.resolve(document, found, {name: _key(name) for name in found})


def _key(column: str) -> str:
    """The last key. A language is kept with the key before it, as in name.en."""
    return re.sub(r"\.(?=(?:en|km)$)", "_", column).rpartition(".")[2]


def _beside(document: Document, line: str, number: int, member: Member | None, edits: list[Edit]) -> Edit:
    """A copy of the member, translated, to follow it."""
    if member:
        name = columns.name_beside(member.key, document.target, member.siblings)
        member.siblings.add(name)
        value = splice(line, edits, member.key_end, member.end)
        return member.end, member.end, (", " if value.startswith(": ") else ",") + literal(name) + value
    if line.lstrip().startswith("["):
        raise Unreadable(
            f"{document.name}, line {number}, is an array, with no keys to put a translation beside. "
            "Leave `beside` out."
        )
    start, end, translation = edits[0]
    return start, end, f'{{"{_BARE}": {line[start:end]}, "{_BARE}_{document.target}": {translation}}}'
