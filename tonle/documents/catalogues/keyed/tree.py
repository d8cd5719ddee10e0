"""A message file as a tree that keeps its comments, white space and spelling, so that it is written back as it was."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

_LONGEST_NAME = 200  # characters of a message's keys that a warning shows. A judgement

Key = str | int
Shape = Literal["text", "mapping", "list", "other"]  # other: a number, a colour, a null and so on


@dataclass(slots=True)
class Node:
    """A value, with all that stands around it. `str` writes it.

    In `/* A menu */ "open" = "Open";`, the value is written `"Open"`, its trail is `;`, and the rest is its lead.
    """

    key: Key  # in a list, its position
    shape: Shape
    lead: str  # the line end, comments and key before the value
    written: str  # the value. Of a mapping or a list, only what opens it
    text: str = ""  # what a text says, without its quotes and escapes
    children: list["Node"] = field(default_factory=list)
    separator: str = ""  # between two children
    closing: str = ""  # what follows the children
    trail: str = ""

    @property
    def is_container(self) -> bool:
        return self.shape in ("mapping", "list")

    @property
    def is_empty(self) -> bool:
        """Whether it holds nobody's work."""
        if self.shape == "other":
            return self.written.strip() in ("", "null")
        return not self.text and not self.children

    @property
    def is_blank(self) -> bool:
        """Whether it has no text at any depth, and only texts."""
        return all(node.shape != "other" and not node.text for node in self.walk())

    def by_key(self) -> dict[Key, "Node"]:
        return {child.key: child for child in self.children}

    def walk(self) -> Iterator["Node"]:
        """It and all under it."""
        yield self
        for child in self.children:
            yield from child.walk()

    def __str__(self) -> str:
        children = self.separator.join(map(Node.__str__, self.children))
        return self.lead + self.written + children + self.closing + self.trail


def by_unique_key(nodes: list[Node]) -> dict[Key, Node]:
    """The nodes in order. Of those that share a key the last has it, as programs read that one, and others a number."""
    later = Counter(node.key for node in nodes)
    unique: dict[Key, Node] = {}
    for node in nodes:
        later[node.key] -= 1
        unique[f"{node.key} (repeat {later[node.key]})" if later[node.key] else node.key] = node
    return unique


def name_of(keys: tuple[Key, ...]) -> str:
    """What a warning calls the node that these keys lead to."""
    return ".".join(map(str, keys))[-_LONGEST_NAME:]
