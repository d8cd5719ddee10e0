"""Reading YAML as a tree of messages, from the positions that PyYAML's parser gives. No alias is expanded."""

import re
from dataclasses import dataclass
from typing import Any

import yaml

from tonle.documents.catalogues.keyed.lines import error_at
from tonle.documents.catalogues.keyed.tree import Key, Node
from tonle.errors import Unreadable
from tonle.tasks import checkpoint

_MAX_DEPTH = 100  # A judgement: deeper than real files, and shallow enough to recurse a few times a level
_GAP = r"(?:\s++|#[^\r\n]*+)*+"  # white space and comments
_SKIP_GAP = re.compile(_GAP)
_SKIP_SIGNS = re.compile(rf"(?:{_GAP}\S++)*+")  # to the end of the last "-", ":" or anchor
_SKIP_PROPERTIES = re.compile(rf"(?:(?:&[\w-]++|![^\s]*+){_GAP})*+")  # &anchor and !!tag
_SKIP_COMMENT = re.compile(r"[ \t]*+(?:#[^\r\n]*+)?")
_SKIP_SPACES = re.compile(r"[ \t]*+")
_STRING_TAGS = (None, "!", "tag:yaml.org,2002:str")
_NULLS = ("", "~", "null", "Null", "NULL")

_Event = Any  # in PyYAML's stubs, every position may be None


@dataclass(slots=True)
class YamlNode(Node):
    """Its lead ends with its anchor and tag. A null or an alias has the shape "other", and any other scalar "text"."""

    written_key: str = ""
    anchor: str | None = None
    is_tagged: bool = False  # as something other than a string
    in_flow: bool = False  # it stands in [...] or {...}
    column: int | None = None  # of its children's keys or dashes. None if they are in [...] or {...}
    stays: bool = False  # it is not for translation, though a previous translation may have its own value


def as_yaml(node: Node) -> YamlNode:
    assert isinstance(node, YamlNode)
    return node


def parse_yaml(source: str, name: str) -> YamlNode:
    """The tree of a YAML text. `name` says where it is from, for errors."""
    try:
        return _Parser(source, name).parse()
    except yaml.MarkedYAMLError as error:
        position = min(error.problem_mark.index if error.problem_mark else 0, len(source.rstrip()))
        raise error_at(name, source, position, f"is not YAML: {error.problem}. Correct or remove it.") from None
    except yaml.reader.ReaderError as error:
        position = len(source.encode()[: error.position].decode(errors="ignore"))
        raise error_at(name, source, position, "has a control character. Remove it.") from None


def _start(event: _Event) -> int:
    return int(event.start_mark.index)


def _end(event: _Event) -> int:
    return int(event.end_mark.index)


class _Parser:
    def __init__(self, source: str, name: str) -> None:
        self._source = source
        self._name = name
        self._events = yaml.parse(source, yaml.CBaseLoader)
        self._position = 0  # all before it is in the tree
        self._anchors: set[str | None] = set()

    def parse(self) -> YamlNode:
        next(self._events)  # the start of the stream
        if isinstance(next(self._events), yaml.StreamEndEvent):
            return YamlNode("", "other", self._source, written="")
        root = self._node(next(self._events), "", in_flow=False, depth=0)
        for event in self._events:
            if isinstance(event, yaml.ScalarEvent) and event.value:
                raise self._error(event, "is in a second YAML document, which no message file has. Remove it.")
        root.trail += self._take(len(self._source))
        return root

    def _node(self, event: _Event, key: Key, in_flow: bool, depth: int, key_end: int = 0) -> YamlNode:
        node = YamlNode(key, "other", lead="", written="", in_flow=in_flow)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise self._error(event, f"has the alias *{event.anchor} with no anchor before it. Add or remove it.")
            node.lead = self._take(_start(event))
            node.written = self._take(_end(event))
        else:
            node.anchor = event.anchor
            self._anchors.add(event.anchor)
            if isinstance(event, yaml.ScalarEvent):
                self._read_scalar(node, event)
            else:
                self._read_container(node, event, depth, key_end)
        if not in_flow and node.column is None:
            node.trail = self._take(self._after(_SKIP_COMMENT, self._position))
        return node

    def _read_scalar(self, node: YamlNode, event: _Event) -> None:
        start = _start(event)
        end = _end(event)
        if event.anchor or event.tag:
            start = self._after(_SKIP_PROPERTIES, start, end)
        if event.style in ("|", ">"):  # the parser counts the blank lines after it
            end = self._after(_SKIP_SPACES, start + len(self._source[start:end].rstrip(" \t\r\n")))
        node.lead = self._take(start)
        node.written = self._take(end)
        node.is_tagged = event.tag not in _STRING_TAGS
        if node.written not in _NULLS:
            node.shape = "text"
            node.text = event.value

    def _read_container(self, node: YamlNode, event: _Event, depth: int, key_end: int) -> None:
        if depth == _MAX_DEPTH:
            raise self._error(event, f"is nested more than {_MAX_DEPTH} levels deep. Flatten it.")
        node.shape = "mapping" if isinstance(event, yaml.MappingStartEvent) else "list"
        start = _end(event)
        if event.flow_style:
            has_bracket = start > _start(event)  # the mapping in [a: b] has none
            node.lead = self._take(start - 1 if has_bracket else start)
            node.written = self._take(start)
            node.separator = ","
        else:
            node.column = event.end_mark.column
            if node.shape == "list" and not self._source.startswith("-", start):
                start -= 1  # the parser is past the dash of a list that is not indented
                node.column = event.end_mark.column - 1
            node.lead = self._take(self._after(_SKIP_SIGNS, max(key_end, self._position), start))
            comment_end = self._after(_SKIP_COMMENT, self._position)
            if node.lead and comment_end < start:
                node.written = self._take(comment_end)
        self._read_children(node, depth)

    def _read_children(self, node: YamlNode, depth: int) -> None:
        in_flow = node.column is None
        for event in self._events:
            if isinstance(event, yaml.CollectionEndEvent):
                break
            checkpoint()
            if in_flow and node.children:
                node.children[-1].trail = self._take(self._after(_SKIP_GAP, self._position))
                self._position += len(node.separator)
            if node.shape == "list":
                node.children.append(self._node(event, len(node.children), in_flow, depth + 1))
            else:
                node.children.append(self._member(event, in_flow, depth + 1))
        if in_flow:
            node.closing = self._take(_end(event))

    def _member(self, key: _Event, in_flow: bool, depth: int) -> YamlNode:
        if isinstance(key, yaml.CollectionStartEvent):
            raise self._error(key, "has a list or a mapping as a key. Put a value that starts with { or [ in quotes.")
        written_key = self._source[_start(key) : _end(key)]
        self._anchors.add(key.anchor)
        name = key.value if isinstance(key, yaml.ScalarEvent) else written_key
        member = self._node(next(self._events), name, in_flow, depth, _end(key))
        member.written_key = written_key
        return member

    def _take(self, end: int) -> str:
        """The text up to a position that is not yet in the tree."""
        start = self._position
        self._position = max(start, end)
        return self._source[start:end]

    def _after(self, skipped: re.Pattern[str], start: int, end: int | None = None) -> int:
        found = skipped.match(self._source, start, len(self._source) if end is None else end)
        return found.end() if found else start

    def _error(self, event: _Event, cause: str) -> Unreadable:
        return error_at(self._name, self._source, _start(event), cause)
