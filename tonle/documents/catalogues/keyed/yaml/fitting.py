"""Laying out a previous translation's nodes as the source is laid out, since in YAML the layout has meaning."""

import re
from collections.abc import Iterable
from dataclasses import replace

from tonle.documents.catalogues.keyed.tree import Key, Node, by_unique_key
from tonle.documents.catalogues.keyed.yaml.tree import YamlNode, as_yaml
from tonle.documents.io.yaml_scalars import double_quoted, is_block, move_block, write_scalar

_COMMENT_LINE = re.compile(r"(?:^|[\r\n])[ \t]*+(#[^\r\n]*+)")
_TAG = re.compile(r"(?<!\S)!\S*+(?= *+(?:&\S++ *+)?\Z)")  # at the end of a lead
_FLOW_SIGN = re.compile(r"[,\[\]{}?]")
_STEP = 2  # of indentation, in a section that the source lacks


class Fitter:
    def __init__(self, nodes: Iterable[Node], line_end: str) -> None:
        """`nodes` are those that the result has anyway, whose anchors must not be given again."""
        self._line_end = line_end
        self._anchors = {None} | {as_yaml(node).anchor for node in nodes}
        self._children: dict[int, dict[Key, Node]] = {}  # by the id of their parent

    def fit(self, old: YamlNode, parent: YamlNode) -> Node:
        """The node, fit to give its value to the child with its key, or else to follow the children."""
        if id(parent) not in self._children:
            self._children[id(parent)] = by_unique_key(parent.children)
        counterpart = self._children[id(parent)].get(old.key)
        if counterpart is None:
            return self.as_child(old, parent)
        node = as_yaml(counterpart)
        if old.is_empty or old.written in ("~", "Null", "NULL"):
            return replace(old, shape="other", written="")
        self._make_room(node, old)
        if old.is_container:
            return old if old.shape == node.shape else self.as_child(old, parent)
        moved = move_block(old.written, node.written) if is_block(old.written) else None
        tag = "" if node.is_tagged else _tag_of(old)
        return replace(old, written=(f"{tag} " if tag else "") + (moved or _one_line(old, node.in_flow)))

    def _make_room(self, node: YamlNode, old: YamlNode) -> None:
        """Give the source's node the old one's anchor, which an old alias may need, and a space before its value."""
        is_block_container = node.column is not None and old.shape == node.shape
        space = "" if is_block_container else " "
        if old.anchor not in self._anchors and not node.anchor and not node.written.startswith("*"):
            node.lead = f"{node.lead.rstrip(' ')} &{old.anchor}{space}"
        elif node.lead.endswith((":", "-")) or (node.anchor and not node.lead.endswith(" ")):
            node.lead += space

    def as_child(self, old: YamlNode, parent: YamlNode) -> YamlNode:
        in_flow = parent.column is None
        is_flow = in_flow or not old.children
        column = None if is_flow else (parent.column or 0) + _STEP
        new = replace(old, in_flow=in_flow, column=column, trail="", lead=self._lead(old, parent))
        if not in_flow and not old.in_flow:
            new.trail = old.trail
        if not old.is_container:
            new.lead += " "
            new.written = _one_line(old, in_flow)
            return new
        if is_flow:
            new.lead += " "
            new.written, new.closing = "{}" if old.shape == "mapping" else "[]"
            new.separator = ","
        else:
            new.written = old.trail if old.column is None else old.written  # its comment
            new.separator = new.closing = new.trail = ""
        new.children = [self.as_child(as_yaml(child), new) for child in old.children]
        return new

    def _lead(self, old: YamlNode, parent: YamlNode) -> str:
        key = f"{old.written_key}:" if parent.shape == "mapping" else ""
        anchor = f" &{old.anchor}" if old.anchor not in self._anchors else ""
        properties = f"{anchor} {_tag_of(old)}".rstrip()
        if parent.column is None:
            return f" {key}{properties}".rstrip()
        new_line = self._line_end + " " * parent.column
        comments = "".join([new_line + comment for comment in _COMMENT_LINE.findall(old.lead)])
        return comments + new_line + (key or "-") + properties


def _tag_of(node: YamlNode) -> str:
    tag = _TAG.search(node.lead) if node.is_tagged else None
    return tag[0] if tag else ""


def _one_line(old: YamlNode, in_flow: bool) -> str:
    """A scalar or an alias, written so that it means the same at any indentation."""
    written = old.written
    if old.shape == "other":
        return written or "null"
    if is_block(written) or "\n" in written or "\r" in written:
        return double_quoted(old.text)
    if in_flow and not old.in_flow and _FLOW_SIGN.search(written):
        return write_scalar(old.text, written, in_flow)
    return written
