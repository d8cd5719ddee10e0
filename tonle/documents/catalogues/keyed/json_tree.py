"""Reading JSON as a tree of messages."""

import re

from tonle.documents.catalogues.keyed.tree import Node, Shape
from tonle.documents.io.json_strings import STRING_LITERAL, decode_literal, find_strings

_LEAD = re.compile(rf"\s*+(?:(?P<key>{STRING_LITERAL})\s*+:\s*+)?")  # white space, and in an object "key":
_SCALAR = re.compile(rf"{STRING_LITERAL}|[^\s,\]}}]++")  # "text", 1.5, true, null
_SPACE = re.compile(r"\s*")
_CONTAINERS: dict[str, Shape] = {"{": "mapping", "[": "list"}


def parse_json(source: str, name: str) -> Node:
    """The tree of a JSON text. `name` says where it is from, for errors."""
    find_strings(source, name)  # refuses what is not JSON, or is nested too deeply
    root, _ = _parse_value(source, position=0, index=0)
    return root


def space_at(text: str, position: int) -> str:
    """The white space that starts at a position."""
    space = _SPACE.match(text, position)
    return space[0] if space else ""


def _parse_value(source: str, position: int, index: int) -> tuple[Node, int]:
    """The value at a position in valid JSON, and where the white space after it ends."""
    lead = _LEAD.match(source, position)
    assert lead
    key = decode_literal(lead["key"]) if lead["key"] else index
    position = lead.end()
    if shape := _CONTAINERS.get(source[position]):
        node = Node(key, shape, lead[0], written=source[position], separator=",")
        position = _parse_children(node, source, position)
    else:
        scalar = _SCALAR.match(source, position)
        assert scalar
        if scalar[0].startswith('"'):
            node = Node(key, "text", lead[0], written=scalar[0], text=decode_literal(scalar[0]))
        else:
            node = Node(key, "other", lead[0], written=scalar[0])
        position = scalar.end()
    node.trail = space_at(source, position)
    return node, position + len(node.trail)


def _parse_children(node: Node, source: str, position: int) -> int:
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
