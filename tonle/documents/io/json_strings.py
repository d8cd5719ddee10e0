"""Where a JSON text's string values are, so that they can be replaced while all else stays as it was written."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from tonle.errors import Unreadable

MAX_DEPTH = 256
_TOKEN = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|[{}\[\],]')
_SURROGATE = re.compile("[\ud800-\udfff]")
_VALIDATOR = json.JSONDecoder(parse_int=len, strict=False)  # numbers of any length, and raw tabs in strings

Edit = tuple[int, int, str]  # a start, an end, and what replaces the text between them


@dataclass(eq=False, slots=True)
class Member:
    """A key of an object, and where its value lies if that is a string, an array or an object."""

    key: str
    siblings: set[str]  # all the object's keys
    key_end: int
    end: int = 0


class String(NamedTuple):
    path: tuple[str | int, ...]  # keys, and positions in arrays
    text: str
    start: int  # of the literal, with its quotation marks
    end: int
    member: Member | None  # the nearest one that holds it


def find_strings(source: str, name: str, first_line: int = 1) -> list[String]:
    """The string values in order. `name` and `first_line` say where the source is from, for errors."""

    def refuse(position: int, cause: str) -> Unreadable:
        line = first_line + source.count("\n", 0, min(position, len(source.rstrip())))
        return Unreadable(f"{name}, line {line}, {cause}")

    try:
        _VALIDATOR.decode(source)
    except json.JSONDecodeError as error:
        raise refuse(error.pos, f"is not JSON: {error.msg} (column {error.colno}). Correct or remove it.") from None
    except RecursionError:
        pass  # the place is found below
    strings: list[String] = []
    path: list[str | int] = []
    outer: list[Member | None] = []
    member, wants_key, end = None, False, 0
    for token in _TOKEN.finditer(source):
        mark = token[0]
        if mark[0] == '"':
            text = _VALIDATOR.decode(mark) if "\\" in mark else mark[1:-1]
            if "\\" in mark and _SURROGATE.search(text):
                raise refuse(token.start(), "has half of a surrogate pair in a \\u escape. Complete or remove it.")
            if wants_key:
                siblings = member.siblings if member and member is not outer[-1] else set()
                siblings.add(text)
                member, path[-1], wants_key = Member(text, siblings, token.end()), text, False
            else:
                strings.append(String(tuple(path), text, token.start(), token.end(), member))
        elif mark in "{[":
            if len(path) == MAX_DEPTH:
                raise refuse(token.start(), f"is nested more than {MAX_DEPTH} levels deep. Flatten it.")
            outer.append(member)
            path.append("" if (wants_key := mark == "{") else 0)
        else:
            if member and member is not outer[-1]:
                member.end = end
            wants_key = mark == "," and isinstance(path[-1], str)
            if mark != ",":
                member = outer.pop()
                path.pop()
            elif isinstance(path[-1], int):
                path[-1] += 1
        end = token.end()
    return strings


def literal(text: str) -> str:
    # JSON allows these raw, but many readers end a line at them.
    return re.sub("[\x85\u2028\u2029]", lambda end: f"\\u{ord(end[0]):04x}", json.dumps(text, ensure_ascii=False))


def splice(source: str, edits: Iterable[Edit], start: int = 0, end: int | None = None) -> str:
    """source[start:end], with edits that do not overlap."""
    parts = []
    for edit_start, edit_end, text in sorted(edits):
        parts += [source[start:edit_start], text]
        start = edit_end
    return "".join([*parts, source[start:end]])
