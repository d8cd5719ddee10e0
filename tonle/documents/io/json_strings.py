"""Where a JSON text's string values are, so that they can be replaced while all else stays as it was written."""

import json
import re
from dataclasses import dataclass
from typing import NamedTuple

from tonle.errors import Unreadable

MAX_DEPTH = 256  # a judgement: deeper than real data, and shallow enough for code that recurses once or twice a level
STRING_LITERAL = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"'  # "a \"b\" c"
_TOKEN = re.compile(rf"{STRING_LITERAL}|[{{}}\[\],]")  # a string, a bracket or a comma. The rest needs no reading
_SURROGATE = re.compile("[\ud800-\udfff]")
_UNICODE_LINE_END = re.compile("[\x85\u2028\u2029]")  # JSON allows these raw, but many readers end a line at them
# It takes raw tabs in strings, and integers of any length, as it never converts them.
_DECODER = json.JSONDecoder(parse_int=len, strict=False)


@dataclass(eq=False, slots=True)
class JsonMember:
    """A key of an object, and where its value lies if that is a string, an array or an object."""

    key: str
    siblings: set[str]  # all the object's keys
    key_end: int
    end: int = 0


class JsonString(NamedTuple):
    """A string that is a value, not a key."""

    path: tuple[str | int, ...]  # keys, and positions in arrays
    text: str
    start: int  # of the literal, with its quotation marks
    end: int
    member: JsonMember | None  # the nearest one that holds it


def find_strings(source: str, name: str, first_line: int = 1) -> list[JsonString]:
    """The string values in order. `name` and `first_line` say where the source is from, for errors."""

    def refuse(position: int, cause: str) -> Unreadable:
        position = min(position, len(source.rstrip()))
        line = first_line + source.count("\n", 0, position)
        return Unreadable(f"{name}, line {line}, {cause}")

    try:
        _DECODER.decode(source)
    except json.JSONDecodeError as error:
        raise refuse(error.pos, f"is not JSON: {error.msg} (column {error.colno}). Correct or remove it.") from None
    except RecursionError:
        pass  # the place is found below

    # One loop with no call for most tokens, since it runs over every line of a JSON Lines file.
    strings: list[JsonString] = []
    path: list[str | int] = []  # for each open object the key being read, and for each open array the position
    holders: list[JsonMember | None] = []  # for each of them, the nearest member that holds it
    member: JsonMember | None = None
    expects_key = False
    previous_end = 0
    for match in _TOKEN.finditer(source):
        token = match[0]
        if token[0] == '"':
            text = token[1:-1]
            if "\\" in text:
                text = decode_literal(token)
                if _SURROGATE.search(text):
                    raise refuse(match.start(), "has half of a surrogate pair in a \\u escape. Complete or remove it.")
            if expects_key:
                # Until an object's first key is read, `member` is still the one that holds the object.
                siblings = member.siblings if member and member is not holders[-1] else set()
                siblings.add(text)
                member = JsonMember(text, siblings, match.end())
                path[-1] = text
                expects_key = False
            else:
                strings.append(JsonString(tuple(path), text, match.start(), match.end(), member))
        elif token in "{[":
            if len(path) == MAX_DEPTH:
                raise refuse(match.start(), f"is nested more than {MAX_DEPTH} levels deep. Flatten it.")
            holders.append(member)
            expects_key = token == "{"
            path.append("" if expects_key else 0)
        else:  # a comma or a closing bracket, either of which ends a value
            if member and member is not holders[-1]:
                member.end = previous_end
            if token != ",":
                member = holders.pop()
                path.pop()
                expects_key = False
            elif isinstance(path[-1], int):
                path[-1] += 1
            else:
                expects_key = True
        previous_end = match.end()
    return strings


def decode_literal(written: str) -> str:
    """The text of a JSON string, given with its quotation marks."""
    text: str = _DECODER.decode(written)
    return text


def literal(text: str) -> str:
    """The text as a JSON string."""
    written = json.dumps(text, ensure_ascii=False)
    return _UNICODE_LINE_END.sub(lambda line_end: f"\\u{ord(line_end[0]):04x}", written)
