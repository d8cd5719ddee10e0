"""JSON Lines. Strings are replaced where they stand, so all else stays as it was written."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import BinaryIO

from tonle.documents.document import Document
from tonle.documents.io.json_strings import STRING_LITERAL, JsonMember, JsonString, find_strings, literal
from tonle.documents.io.text_files import open_text, write_text
from tonle.documents.tables import columns, row_confidence
from tonle.documents.tables.answer_spans import is_offset
from tonle.documents.tables.nested import offset_members
from tonle.documents.tables.nested.rows import Fill, NestedTable, column_of
from tonle.errors import Unreadable
from tonle.text.edits import Edit, splice
from tonle.text.units.unit import Translate

_BARE_COLUMN = "text"  # the column of a line that is only a string
_STRING_OR_NULL = re.compile(f"(?P<string>{STRING_LITERAL})|null")
_BLANK_FOR_NULL = '"  "'  # of the same length, so that nothing moves
_WHITE_SPACE = " \t\r\n"

_Translation = tuple[JsonString, str]  # a string, and the literal that replaces it


def rewrite(document: Document, out: BinaryIO, translate: Translate) -> None:
    sampled = (strings for _, _, strings in _rows(document, with_nulls=True))
    rows = ([(_column(string), string.text) for string in strings] for strings in sampled)
    table = NestedTable(document, rows, translate)
    confidence_key = row_confidence.free_name(_keys_like_confidence(document)) if document.confidence else ""
    with write_text(document, out, bom=False) as file:
        for number, line, strings in _rows(document, with_nulls=bool(table.selection.partners)):
            written = _translate_line(document, table, line, number, strings)
            if confidence_key and line.strip():
                written = _with_member(document, written, number, confidence_key, table.confidence.take())
            file.write(written)
    table.finish()


def _translate_line(document: Document, table: NestedTable, line: str, number: int, strings: list[JsonString]) -> str:
    settled = {}
    offsets = []
    if offset_members.KEY_LITERAL in line:
        offsets = offset_members.find_offsets(line)
        settled = table.translate_passages(number, strings + offsets)
    own, fills = table.translate_row(number, [(_column(string), string) for string in strings], _has_room, settled)
    # What does not start with a quotation mark is a null.
    translations = [_written(line, string, text) for string, text in own if line[string.start] == '"']
    if document.beside:
        edits = _edits_beside(document, line, number, translations)
    else:
        edits = [Edit(string.start, string.end, written) for string, written in translations]
    if fills:
        edits = sorted(edits + _fill_blanks(line, fills))
    if settled:
        unchosen = set(strings).difference(string for string, _ in own)
        edits = sorted(edits + _move_offsets(line, [*unchosen, *offsets], settled))
    return splice(line, edits)


def _move_offsets(line: str, values: list[JsonString], settled: dict[columns.Path, str]) -> list[Edit]:
    """The edits that give answers their new offsets, as numbers or strings, whichever they were."""
    return [
        Edit(value.start, value.end, line[value.start : value.end].replace(value.text, settled[value.path]))
        for value in values
        if value.path in settled and is_offset(value.path)
    ]


def _written(line: str, string: JsonString, text: str) -> _Translation:
    return string, line[string.start : string.end] if text == string.text else literal(text)


def _rows(document: Document, with_nulls: bool) -> Iterator[tuple[int, str, list[JsonString]]]:
    """Each line's number, text and string values. `with_nulls` gives each null too, as a blank string."""
    with open_text(document) as file:
        for number, line in enumerate(file, 1):
            read = line
            if with_nulls and "null" in line:
                read = _STRING_OR_NULL.sub(lambda token: token["string"] or _BLANK_FOR_NULL, line)
            strings = find_strings(read, document.name, number) if line.strip() else []
            yield number, line, strings


def _column(string: JsonString) -> str:
    """The keys that lead to a string, or its number in a line that is an array."""
    if string.member:
        return column_of(string.path)
    if string.path:
        return str(int(string.path[0]) + 1)
    return _BARE_COLUMN


def _has_room(source: JsonString, key: str, blank: JsonString | None) -> bool:
    assert source.member
    return bool(blank) or key not in source.member.siblings


def _fill_blanks(line: str, fills: list[Fill[JsonString]]) -> list[Edit]:
    """The edits that put translations where a line's partners are blank, null or missing."""
    edits = []
    copies: dict[JsonMember, list[Fill[JsonString]]] = {}  # for members whose whole value is to be copied
    for fill in fills:
        assert fill.source.member
        if fill.blank:
            _, written = _written(line, fill.source, fill.text)
            edits.append(Edit(fill.blank.start, fill.blank.end, written))
        else:
            copies.setdefault(fill.source.member, []).append(fill)
    for member, own in copies.items():
        translations = [_written(line, fill.source, fill.text) for fill in own]
        if whole := own[0].whole:
            value = _colon_and_value(line, member, translations).lstrip(" \t:")
            edits.append(Edit(whole.start, whole.end, value))
        else:
            edits.append(_translated_copy(line, member, own[0].key, translations))
    return edits


def _edits_beside(document: Document, line: str, number: int, translations: list[_Translation]) -> list[Edit]:
    """The edits that put a translated copy after each member that has a translation."""
    by_member: dict[JsonMember, list[_Translation]] = {}
    for string, written in translations:
        if not string.member:
            return [_bare_string_as_object(document, line, number, string, written)]
        by_member.setdefault(string.member, []).append((string, written))
    keys = _new_keys(by_member, document.target)
    return sorted([_translated_copy(line, member, keys[member], own) for member, own in by_member.items()])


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


def _colon_and_value(line: str, member: JsonMember, translations: list[_Translation]) -> str:
    """What follows a member's key, with its strings translated."""
    offset = member.key_end
    edits = [Edit(string.start - offset, string.end - offset, written) for string, written in translations]
    return splice(line[offset : member.end], edits)


def _translated_copy(line: str, member: JsonMember, key: str, translations: list[_Translation]) -> Edit:
    """The edit that adds a member's translated copy after it, under a new key."""
    colon_and_value = _colon_and_value(line, member, translations)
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


def _keys_like_confidence(document: Document) -> set[str]:
    """The keys of any line's object that the column of confidences could collide with."""
    keys: set[str] = set()
    with open_text(document) as file:
        for line in file:
            may_have_one = row_confidence.NAME in line.lower() or "\\u00" in line
            if may_have_one and line.lstrip().startswith("{"):
                with suppress(ValueError):  # the line is refused when its strings are read
                    row = json.loads(line, parse_int=len, strict=False)
                    keys.update(key for key in row if row_confidence.NAME in key.casefold())
    return keys


def _with_member(document: Document, line: str, number: int, key: str, value: float | None) -> str:
    """The line with one more key at the end of its object. A line that is only a string becomes an object."""
    row = line.strip(_WHITE_SPACE)
    if row.startswith('"'):
        opened = f'{{"{_BARE_COLUMN}": {row}'
    elif row.startswith("{"):
        opened = row[:-1].rstrip(_WHITE_SPACE)
    else:
        raise Unreadable(f"{document.name}, line {number}, is no object to add a key to. Leave `confidence` out.")
    space = " " if '": ' in opened else ""
    comma = "" if opened == "{" else f",{space}"
    return line.replace(row, f'{opened}{comma}"{key}":{space}{json.dumps(value)}}}', 1)
