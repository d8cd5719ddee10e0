"""A JSON text as a tree that keeps its white space and its spelling, so that it is written back as it was."""

import re
from dataclasses import dataclass, field

from tonle.documents.io.json_strings import STRING_LITERAL, decode_literal, find_strings

_LEAD = re.compile(rf"\s*+(?:(?P<key>{STRING_LITERAL})\s*+:\s*+)?")  # white space, and in an object "key":
_SCALAR = re.compile(rf"{STRING_LITERAL}|[^\s,\]}}]++")  # "text", 1.5, true, null
_SPACE = re.compile(r"\s*")


@dataclass(slots=True)
class JsonNode:
    """A value, with the text around it. `str` writes it."""

    key: str | int  # in an array, its position
    lead: str  # the white space and the key before it
    written: str  # of an array or an object, only the opening bracket
    children: list["JsonNode"] = field(default_factory=list)
    closing: str = ""  # the closing bracket, with the white space before it
    trail: str = ""  # the white space before its comma

    @property
    def text(self) -> str | None:
        """The value, if it is a string."""
        return decode_literal(self.written) if self.written[0] == '"' else None

    @property
    def is_container(self) -> bool:
        return bool(self.closing)

    @property
    def closing_bracket(self) -> str:
        """Empty unless this is an array or an object."""
        return self.closing[-1:]

    @property
    def is_empty(self) -> bool:
        return not self.children and self.written in ("null", "{", "[", '""')

    def by_key(self) -> dict[str | int, "JsonNode"]:
        return {child.key: child for child in self.children}

    def __str__(self) -> str:
        children = ",".join(map(JsonNode.__str__, self.children))
        return self.lead + self.written + children + self.closing + self.trail


def parse_json(source: str, name: str) -> JsonNode:
    """The tree of a JSON text. `name` says where it is from, for errors."""
    find_strings(source, name)  # refuses what is not JSON, or is nested too deeply
    root, _ = _parse_value(source, position=0, index=0)
    return root


def space_at(text: str, position: int) -> str:
    """The white space that starts at a position."""
    space = _SPACE.match(text, position)
    return space[0] if space else ""


def _parse_value(source: str, position: int, index: int) -> tuple[JsonNode, int]:
    """The value at a position in valid JSON, and where the white space after it ends."""
    lead = _LEAD.match(source, position)
    assert lead
    key = decode_literal(lead["key"]) if lead["key"] else index
    position = lead.end()
    if source[position] in "{[":
        node = JsonNode(key, lead[0], written=source[position])
        position = _parse_children(node, source, position)
    else:
        scalar = _SCALAR.match(source, position)
        assert scalar
        node = JsonNode(key, lead[0], written=scalar[0])
        position = scalar.end()
    node.trail = space_at(source, position)
    return node, position + len(node.trail)


def _parse_children(node: JsonNode, source: str, position: int) -> int:
    """Fill in the array or object whose opening bracket is at a position. Gives where it ends."""
    space = space_at(source, position + 1)
    after_space = position + 1 + len(space)
    if source[after_space] in "]}":
        node.closing = space + source[after_space]
        return after_space + 1
    while source[position] not in "]}":  # the opening bracket, or a comma
        child, position = _parse_value(source, position + 1, len(node.children))
        node.children.append(child)
    # The white space stays before the bracket, even if more children are added.
    last = node.children[-1]
    node.closing = last.trail + source[position]
    last.trail = ""
    return position + 1
