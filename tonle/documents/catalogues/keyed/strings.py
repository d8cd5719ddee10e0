"""Apple's .strings files, which have lines such as `"open" = "Open the file";`."""

import re

from tonle.documents.catalogues.keyed.catalogue import KeyedCatalogue
from tonle.documents.catalogues.keyed.lines import error_at, join_surrogates, matches_from, on_its_own_line
from tonle.documents.catalogues.keyed.tree import Node
from tonle.documents.catalogues.messages import translate_printf
from tonle.text.units.unit import Translate

_COMMENT = r"(?:/\*.*?\*/|//[^\r\n]*+)"
_GAP = rf"(?:\s++|{_COMMENT})*+"
_STRING = (
    r"""(?:"(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'"""  # "a \"b\"", or in single quotes
    r"|(?!/[*/])[\w$/:.-]++)"  # CFBundleName
)
_ENTRY = re.compile(
    rf"(?P<lead>{_GAP}(?P<key>{_STRING}))"
    rf"(?:(?P<sign>{_GAP}={_GAP})(?P<value>{_STRING}))?"  # "key"; is short for "key" = "key";
    rf"(?P<trail>{_GAP};(?:[ \t]*+(?>{_COMMENT})(?=[ \t]*+(?:[\r\n]|\Z)))?[ \t]*+)",  # and a comment after it
    re.DOTALL,
)
_OPENING = re.compile(rf"{_GAP}\{{", re.DOTALL)  # the entries may stand in braces
_ONLY_GAP = re.compile(_GAP, re.DOTALL)
_ESCAPE = re.compile(r"\\(?:[Uu](?P<hex>[0-9a-fA-F]{1,4})|(?P<octal>[0-7]{1,3})|(?P<character>.))", re.DOTALL)
_CONTROLS = {"a": "\a", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
_ESCAPES = {control: "\\" + letter for letter, control in _CONTROLS.items()} | {'"': '\\"', "\\": "\\\\"}
_NEEDS_ESCAPE = re.compile('["\\\\\x00-\x1f\x85\u2028\u2029]')

# The keys of InfoPlist.strings whose values the system reads, or that name the app and its owner.
KEPT_KEYS = {
    "CFBundleName",
    "CFBundleShortVersionString",
    "CFBundleVersion",
    "CFBundleIdentifier",
    "CFBundleHelpBookFolder",
    "CFBundleHelpBookName",
}


class Catalogue(KeyedCatalogue):
    comment = re.compile(rf"(?P<comment>{_COMMENT})|{_STRING}", re.DOTALL)  # a key may hold //

    def parse(self, source: str) -> Node:
        opening = _OPENING.match(source)
        root = Node("", "mapping", "", written=opening[0] if opening else "")
        position = len(root.written)
        for entry in matches_from(_ENTRY, source, position):
            try:
                root.children.append(_node(entry))
            except UnicodeError:
                cause = "has half of a surrogate pair in a \\U escape. Complete or remove it."
                raise error_at(self.document.name, source, entry.start("key"), cause) from None
            position = entry.end()
        root.closing = source[position:]

        end = _after_gap(source, position)
        if opening and source.startswith("}", end):
            end = _after_gap(source, end + 1)
        if end < len(source):
            cause = 'is not an entry such as "key" = "value"; Look for a missing semicolon, quotation mark or */.'
            raise error_at(self.document.name, source, end, cause)
        return root

    def fit(self, old: Node, parent: Node) -> Node:
        return on_its_own_line(old, self.line_end)

    def translate_value(self, node: Node, translate: Translate, where: str) -> str:
        if node.key in KEPT_KEYS:
            return node.written
        translation = translate_printf(self.document, node.text, translate, where)
        return node.written if translation == node.text else _quote(translation)


rewrite = Catalogue.rewrite


def _node(entry: re.Match[str]) -> Node:
    written = entry["value"] or entry["key"]
    lead = entry["lead"] + (entry["sign"] or " = ")
    return Node(_unquote(entry["key"]), "text", lead, written, text=_unquote(written), trail=entry["trail"])


def _after_gap(source: str, position: int) -> int:
    gap = _ONLY_GAP.match(source, position)
    assert gap
    return gap.end()


def _unquote(written: str) -> str:
    if written[0] not in "\"'":
        return written
    if "\\" not in written:
        return written[1:-1]
    return join_surrogates(_ESCAPE.sub(_unescape, written[1:-1]))


def _unescape(escape: re.Match[str]) -> str:
    if escape["hex"]:
        return chr(int(escape["hex"], 16))
    if escape["octal"]:
        return chr(int(escape["octal"], 8))
    return _CONTROLS.get(escape["character"], escape["character"])


def _quote(text: str) -> str:
    escaped = _NEEDS_ESCAPE.sub(lambda found: _ESCAPES.get(found[0]) or f"\\U{ord(found[0]):04X}", text)
    return f'"{escaped}"'
