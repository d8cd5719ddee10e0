"""Java's .properties files. Keys and values are written in ASCII, which every way of loading them reads alike."""

import re
from functools import cached_property

from tonle.documents.catalogues.accelerators import ALL_MARKS
from tonle.documents.catalogues.keyed.configuration import MayBeConfiguration, has_mostly_settings, is_for_a_tool
from tonle.documents.catalogues.keyed.lines import error_at, join_surrogates, matches_from, on_its_own_line
from tonle.documents.catalogues.keyed.message_format import has_arguments, translate_pattern
from tonle.documents.catalogues.keyed.tree import Node
from tonle.documents.catalogues.messages import translate_printf
from tonle.text.units.unit import Translate

_CONTINUATION = r"\\(?:\r\n?|\n)[ \t\f]*+"
_SPACE = rf"(?:[ \t\f]|{_CONTINUATION})*+"
_ENTRY = re.compile(
    r"(?P<comments>(?:[ \t\f\r\n]++|[#!][^\r\n]*+|\\(?=[\r\n]|\Z))*+)(?!\Z)"
    rf"(?P<key>(?:[^ \t\f\r\n=:\\]++|{_CONTINUATION}|\\.)*+)"
    rf"(?P<sign>{_SPACE}[=:]?{_SPACE})"
    rf"(?P<value>(?:[^\r\n\\]++|{_CONTINUATION}|\\.)*+)"
    r"(?:\\\Z)?",  # Java drops a backslash that ends the file
    re.DOTALL,
)
_ESCAPE = re.compile(r"\\(?:u(?P<hex>.{0,4})|(?P<character>.))", re.DOTALL)
_PAIR_OR_CONTINUATION = re.compile(rf"(\\\\)|{_CONTINUATION}")
_CONTROLS = {"f": "\f", "n": "\n", "r": "\r", "t": "\t"}
_ESCAPES = {control: "\\" + letter for letter, control in _CONTROLS.items()}
_NEEDS_ESCAPE = re.compile(r"[\\\f\n\r\t]|^[ =:]")
_NOT_ASCII = re.compile(r"(\\\\)|\\?([^\t-~]+)")  # an escaped backslash is matched so that it escapes nothing


class Catalogue(MayBeConfiguration):
    comment = re.compile(r"(?<![^\r\n])[ \t\f]*+(?P<comment>[#!][^\r\n]*+)")

    def parse(self, source: str) -> Node:
        root = Node("", "mapping", "", written="")
        position = 0
        for entry in matches_from(_ENTRY, source, position):
            try:
                root.children.append(_node(entry))
            except ValueError:
                cause = "has a \\u that is not a whole character. Give it four hex digits, or double its backslash."
                raise error_at(self.document.name, source, entry.start("key"), cause) from None
            position = entry.end()
        root.closing = source[position:]
        return root

    def is_configuration(self) -> bool:
        if any(" " in str(node.key) for node in self.root.children):  # Jenkins's messages have phrases as keys
            return False
        return is_for_a_tool(self.document.name, self.root) or has_mostly_settings(self.root)

    def fit(self, old: Node, parent: Node) -> Node:
        return on_its_own_line(old, self.line_end)

    def empty(self, node: Node) -> None:
        node.written = ""

    @cached_property
    def _formats_every_message(self) -> bool:
        """Whether even messages with no arguments go through MessageFormat. In Spring, they do not."""
        plain = [node.text for node in self.root.children if "'" in node.text and not has_arguments(node.text)]
        doubled = [text for text in plain if "''" in text]
        return len(doubled) > len(plain) / 2

    def translate_value(self, node: Node, translate: Translate, where: str) -> str:
        def change(text: str) -> str:
            return translate_printf(self.document, text, translate, where, ALL_MARKS)

        if has_arguments(node.text) or "''" in node.text or self._formats_every_message:
            translation = translate_pattern(node.text, change)
        else:
            translation = change(node.text)
        if translation == node.text:
            return node.written
        return _in_ascii(_NEEDS_ESCAPE.sub(lambda found: _ESCAPES.get(found[0], "\\" + found[0]), translation))


rewrite = Catalogue.rewrite


def _node(entry: re.Match[str]) -> Node:
    lead = entry["comments"] + _in_ascii(entry["key"]) + (entry["sign"] or "=")
    return Node(_unescape(entry["key"]), "text", lead, _in_ascii(entry["value"]), text=_unescape(entry["value"]))


def _unescape(written: str) -> str:
    """The text of a key or a value. Raises ValueError for a \\u that gives no character."""

    def character(escape: re.Match[str]) -> str:
        if escape["character"]:
            return _CONTROLS.get(escape["character"], escape["character"])
        high, low = bytes.fromhex(escape["hex"])
        return chr(high << 8 | low)

    if "\\" not in written:
        return written
    one_line = _PAIR_OR_CONTINUATION.sub(r"\1", written)
    return join_surrogates(_ESCAPE.sub(character, one_line))


def _in_ascii(written: str) -> str:
    """A key or a value with a \\u escape for each character that ASCII lacks."""

    def escapes(found: re.Match[str]) -> str:
        return found[1] or "\\u" + found[2].encode("utf-16-be").hex(" ", 2).replace(" ", "\\u")

    return written if written.isascii() else _NOT_ASCII.sub(escapes, written)
