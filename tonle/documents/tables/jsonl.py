"""JSON Lines. A column is a path of keys, such as messages.content, which passes through arrays."""

import re
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from tonle.documents.document import Document
from tonle.documents.io.delimited import MAX_COLUMNS
from tonle.documents.io.json_strings import JsonMember, JsonString, find_strings, literal
from tonle.documents.io.text_files import open_text, write_text
from tonle.documents.tables import columns
from tonle.documents.tables.cells import translate_cell
from tonle.documents.tables.prose import is_prose
from tonle.errors import Unreadable
from tonle.text.edits import Edit, splice
from tonle.text.units.unit import Translate

_BARE_COLUMN = "text"  # the column of a line that is only a string
# Characters of a key that count in a column's name, which is built again for each string under the key. A judgement.
_LONGEST_KEY = 1000
_DOT_BEFORE_LANGUAGE = re.compile(r"\.(?=(?:en|km)$)")  # in name.en


def rewrite(document: Document, out: BinaryIO, translate: Translate) -> None:
    chosen = _choose_columns(document)
    with write_text(document, out, bom=False) as file:
        for number, line, strings in _rows(document):
            translations: list[tuple[JsonString, str]] = []  # each with the literal that replaces it
            for string in strings:
                column = _column(string)
                if column in chosen:
                    text = translate_cell(document, string.text, translate, columns.place(number, column))
                    written = line[string.start : string.end] if text == string.text else literal(text)
                    translations.append((string, written))
            if document.beside:
                edits = _edits_beside(document, line, number, translations)
            else:
                edits = [Edit(string.start, string.end, written) for string, written in translations]
            file.write(splice(line, edits))


def _rows(document: Document) -> Iterator[tuple[int, str, list[JsonString]]]:
    """Each line's number, text and string values."""
    with open_text(document) as file:
        for number, line in enumerate(file, 1):
            strings = find_strings(line, document.name, number) if line.strip() else []
            yield number, line, strings


def _column(string: JsonString) -> str:
    """The keys that lead to a string, or its number in a line that is an array."""
    if string.member:
        return ".".join([key[:_LONGEST_KEY] for key in string.path if isinstance(key, str)])
    if string.path:
        return str(int(string.path[0]) + 1)
    return _BARE_COLUMN


def _choose_columns(document: Document) -> set[str]:
    """The columns to translate: those that the user asks for, or else those of prose."""
    values = ((_column(string), string.text) for _, _, strings in _rows(document) for string in strings)
    if document.columns:
        return _asked_columns(document, values)
    samples = columns.sample(document, values)
    document.columns = [column for column, sample in samples.items() if is_prose(_last_key(column), sample)]
    if not document.columns:
        columns.warn_of_no_prose(document, samples)
    return set(document.columns)


def _asked_columns(document: Document, values: Iterator[tuple[str, str]]) -> set[str]:
    """The columns asked for, by path or by last key. The file is read only until each has been seen as a path."""
    names: dict[str, str] = {}
    missing = set(document.columns)
    for column, _ in values:
        if len(names) < MAX_COLUMNS or column in missing:
            names[column] = column
        missing.discard(column)
        if not missing:
            break
    return columns.resolve(document, names, aliases={column: _last_key(column) for column in names})


def _last_key(column: str) -> str:
    """The last key of a path. A language is kept with the key before it: user.name.en gives name_en."""
    _, _, key = _DOT_BEFORE_LANGUAGE.sub("_", column).rpartition(".")
    return key


def _edits_beside(document: Document, line: str, number: int, translations: list[tuple[JsonString, str]]) -> list[Edit]:
    """The edits that put a translated copy after each member that has a translation."""
    edits_by_member: dict[JsonMember, list[Edit]] = {}  # counted from the end of the member's key
    for string, written in translations:
        member = string.member
        if not member:
            return [_bare_string_as_object(document, line, number, string, written)]
        edit = Edit(string.start - member.key_end, string.end - member.key_end, written)
        edits_by_member.setdefault(member, []).append(edit)
    keys = _new_keys(edits_by_member, document.target)
    return sorted([_translated_copy(line, member, keys[member], edits) for member, edits in edits_by_member.items()])


def _new_keys(members: Iterable[JsonMember], target: str) -> dict[JsonMember, str]:
    """For each member, a key for its copy that its object does not have."""
    members_by_object: dict[int, list[JsonMember]] = {}
    for member in members:
        members_by_object.setdefault(id(member.siblings), []).append(member)
    keys: dict[JsonMember, str] = {}
    for group in members_by_object.values():
        new_keys = columns.names_beside([member.key for member in group], target, taken=group[0].siblings)
        keys.update(zip(group, new_keys, strict=True))
    return keys


def _translated_copy(line: str, member: JsonMember, key: str, edits: list[Edit]) -> Edit:
    """The edit that adds a member's copy after it, with these edits and under a new key."""
    colon_and_value = splice(line[member.key_end : member.end], edits)
    comma = ", " if colon_and_value.startswith(": ") else ","
    return Edit(member.end, member.end, comma + literal(key) + colon_and_value)


def _bare_string_as_object(document: Document, line: str, number: int, string: JsonString, translation: str) -> Edit:
    """The edit that turns a line that is only a string into an object, with the string and its translation."""
    if string.path:
        raise Unreadable(
            f"{document.name}, line {number}, is an array, with no keys to put a translation beside. "
            "Leave `beside` out."
        )
    source = line[string.start : string.end]
    members = f'"{_BARE_COLUMN}": {source}, "{_BARE_COLUMN}_{document.target}": {translation}'
    return Edit(string.start, string.end, "{" + members + "}")
