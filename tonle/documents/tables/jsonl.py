"""JSON Lines. A column is a path of keys, such as messages.content, which passes through arrays."""

import re
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from tonle.documents.document import Document
from tonle.documents.io.delimited import MAX_COLUMNS
from tonle.documents.io.json_strings import STRING_LITERAL, JsonMember, JsonString, find_strings, literal
from tonle.documents.io.text_files import open_text, write_text
from tonle.documents.tables import columns
from tonle.documents.tables.selection import RowTranslator, Selection, select, warn_of_no_blanks
from tonle.errors import Unreadable
from tonle.text.edits import Edit, splice
from tonle.text.units.unit import Translate

_BARE_COLUMN = "text"  # the column of a line that is only a string
# Characters of a key that count in a column's name, which is built again for each string under the key. A judgement.
_LONGEST_KEY = 1000
_DOT_BEFORE_LANGUAGE = re.compile(r"\.(?=(?:en|km)$)")  # in name.en
_STRING_OR_NULL = re.compile(f"(?P<string>{STRING_LITERAL})|null")
_ANSWER_OFFSET = '"answer_start"'  # the key that says where in its passage an answer is
_BLANK_FOR_NULL = '"  "'  # of the same length, so that nothing moves

_Translation = tuple[JsonString, str]  # a string, and the literal that replaces it


def rewrite(document: Document, out: BinaryIO, translate: Translate) -> None:
    selection = _choose_columns(document)
    chosen = set(selection.unpartnered)
    has_blanks = False
    with write_text(document, out, bom=False) as file:
        for number, line, strings in _rows(document, with_nulls=bool(selection.partners)):
            if _ANSWER_OFFSET in line and selection.columns:
                document.warn(f"{_ANSWER_OFFSET} counts characters of the original, not the translation.", "check_file")
            row = RowTranslator(document, selection, translate)
            translations: list[_Translation] = []
            for string in strings:
                column = _column(string)
                if column in chosen and line[string.start] == '"':  # and not null
                    translations.append(_translated(row, line, number, string, column))
            if document.beside:
                edits = _edits_beside(document, line, number, translations)
            else:
                edits = [Edit(string.start, string.end, written) for string, written in translations]
            if selection.partners and (filled := _fill_blanks(document, selection, row, line, number, strings)):
                has_blanks = True
                edits = sorted(edits + filled)
            file.write(splice(line, edits))
    if selection.partners and not has_blanks:
        warn_of_no_blanks(document, selection.partners.values())


def _translated(row: RowTranslator[str], line: str, number: int, string: JsonString, column: str) -> _Translation:
    text = row.translate(column, string.text, columns.place(number, column))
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
        return ".".join([key[:_LONGEST_KEY] for key in string.path if isinstance(key, str)])
    if string.path:
        return str(int(string.path[0]) + 1)
    return _BARE_COLUMN


def _choose_columns(document: Document) -> Selection[str]:
    """Select the columns that the user asks for, or else those of prose, and note which in the document."""
    asked = {name.strip() for names in document.columns for name in (names, *names.split(","))}
    names: dict[str, str] = {}

    def rows() -> Iterator[columns.Row[str]]:
        for _, _, strings in _rows(document, with_nulls=True):
            row = [(_column(string), string.text) for string in strings]
            for column, _ in row:
                if column not in names and (len(names) < MAX_COLUMNS or column in asked):
                    names[column] = column
            yield row

    sample = columns.Sample(document, rows())
    if document.columns:
        last_keys = {column: _last_key(column) for column in names}
        resolved = columns.resolve(document, names, last_keys)
        columns.warn_if_empty(document, resolved, sample)
        return select(document, names, sample, resolved)
    names.update({column: column for column in sample.values})
    selection = select(document, names, sample, asked=None, header_of=_last_key)
    document.chosen_columns = selection.columns
    if not selection.columns:
        columns.warn_of_no_prose(document, sample.values)
    return selection


def _last_key(column: str) -> str:
    """The last key of a path. A language is kept with the key before it: user.name.en gives name_en."""
    _, _, key = _DOT_BEFORE_LANGUAGE.sub("_", column).rpartition(".")
    return key


def _fill_blanks(
    document: Document,
    selection: Selection[str],
    row: RowTranslator[str],
    line: str,
    number: int,
    strings: list[JsonString],
) -> list[Edit]:
    """The edits that put translations where a line's partners are blank, null or missing."""
    existing = {string.path: string for string in strings}
    edits = []
    missing: dict[JsonMember, list[_Translation]] = {}  # for members whose whole value is to be copied
    places: dict[JsonMember, str | JsonString] = {}  # for each of those, its partner's key, or the blank that it is
    for string in strings:
        column = _column(string)
        member = string.member
        if not member or column not in selection.partners or not string.text.strip():
            continue
        path = _partner_path(string, selection.partners[column])
        depth = max(index for index, step in enumerate(string.path) if isinstance(step, str))
        key = str(path[depth]) if path else ""
        is_sibling = bool(path) and path[:depth] == string.path[:depth]
        same_item = existing.get(path)
        whole = existing.get(path[: depth + 1])
        if same_item:
            if not same_item.text.strip():
                _, written = _translated(row, line, number, string, column)
                edits.append(Edit(same_item.start, same_item.end, written))
        elif is_sibling and (key not in member.siblings or (whole and not whole.text.strip())):
            places[member] = whole or key
            missing.setdefault(member, []).append(_translated(row, line, number, string, column))
        else:
            name = columns.list_names([selection.partners[column]])
            document.warn(f"In some lines {name} was not filled, as it has no place for the text. Give it null there.")
    for member, translations in missing.items():
        place = places[member]
        if isinstance(place, str):
            edits.append(_translated_copy(line, member, place, translations))
        else:
            value = _colon_and_value(line, member, translations).lstrip(" \t:")
            edits.append(Edit(place.start, place.end, value))
    return edits


def _partner_path(string: JsonString, partner: str) -> tuple[str | int, ...]:
    """A string's path with the keys of another column. Empty if that has more or fewer."""
    own_keys = [step for step in string.path if isinstance(step, str)]
    parents = "".join(f"{key}." for key in own_keys[:-1])
    last_key = partner.removeprefix(parents)
    # A key may have dots of its own.
    is_sibling = partner.startswith(parents) and last_key.count(".") == own_keys[-1].count(".")
    keys = [*own_keys[:-1], last_key] if is_sibling else partner.split(".")
    if len(keys) != len(own_keys):
        return ()
    return tuple(keys.pop(0) if isinstance(step, str) else step for step in string.path)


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
