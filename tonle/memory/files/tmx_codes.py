"""The inline codes of a TMX segment, as a unit's tags.

A lone code must get the kind that it has when a document is translated, as only an object counts in a match. Tools
seldom say what theirs stand for, so the kind comes from the code's type, then its markup, and last its place.
"""

import html
import re
from collections import Counter
from dataclasses import dataclass

import regex
from lxml import etree

from tonle.documents.catalogues.xliff.inline import LAYOUT_LINE_END, plain_text
from tonle.documents.io.elements import Element, name_of
from tonle.memory.files.pairs import Side
from tonle.text.markup.html_names import BLOCKS
from tonle.text.masking.protection_rules import PLACEHOLDER
from tonle.text.units.builder import UnitBuilder
from tonle.text.units.unit import TagKind

OWN_FORMAT = "Tonle"  # the o-tmf of the units that Tonle exports
OWN_TYPES: dict[TagKind, str] = {"object": "x-object", "anchor": "x-anchor", "break": "lb"}

# The values of `type` that TMX 1.4 recommends, and Tonle's own.
_KINDS_BY_TYPE: dict[str, TagKind] = {name: kind for kind, name in OWN_TYPES.items()}
_KINDS_BY_TYPE |= dict.fromkeys(["pb", "cb", "x-tab", "x-br", "x-lb"], "break")
_KINDS_BY_TYPE |= dict.fromkeys(["fnote", "enote", "index"], "anchor")
_KINDS_BY_TYPE |= dict.fromkeys(["image", "date", "time", "inset"], "object")

_MEMOQ_VALUE = re.compile(r'<mq:[\w-]+\s[^<>]*?\bval="([^"]*)"')  # <mq:rxt displaytext="b" val="&lt;b&gt;"/>
_OMEGAT_CODE = re.compile(r"(<[a-z]{1,3}[0-9]{1,3}/>)")  # which it writes as text: <x1/>, <br2/>
_ELEMENT = re.compile(r"<(?P<end>/)?(?:\w+:)?(?P<name>[\w.-]+)(?:\s[^<>]*?)?(?P<empty>/)?>")
_BREAK = re.compile(
    r"\s+|\\[nrt]|\\r\\n"
    r"|\{?\\(?:line|par|tab|page)\b\s*\}?"  # RTF
    r"|<(?:\w+:)?(?:br|hr|cr|tab|line-?break)[0-9]*\b[^<>]*>",
    re.IGNORECASE,
)
_OBJECT = re.compile(r"<(?:\w+:)?(?:img|image|drawing|pict|field|fld|xref|var|input)|\{\\(?:field|pict)", re.IGNORECASE)
_ANCHOR = re.compile(
    r"</|<!--|<\?|<(?:\w+:)?(?:bookmark|footnote|endnote|comment|index|proofErr|lastRendered|soft-?hyphen|wbr|cf\b)"
    r"|\{?\\[a-z]|\}$",  # RTF's formatting: {\b and }
    re.IGNORECASE,
)
_UNSPACED = regex.compile(r"[\p{Khmer}\p{Thai}\p{Lao}\p{Myanmar}\p{Han}\p{Hiragana}\p{Katakana}\p{Tibetan}]")
_ENDS_PHRASE = ".,;:!?)»”…"


@dataclass
class _Code:
    kind: TagKind | None  # None until its place decides
    markup: str
    link: str = ""  # what its counterpart in the other language has too
    pair: str = ""  # what a start shares with its end


_Parts = list[str | _Code]


def read_sides(source: Element, target: Element, is_own: bool) -> tuple[Side, Side]:
    """The content of two <seg> elements. In a unit that Tonle exported, text is nothing but text."""
    source_text = source.text or ""
    target_text = target.text or ""
    has_codes = len(source) or len(target) or "/>" in source_text
    if not has_codes and "\n" not in source_text and "\n" not in target_text:
        return Side([source_text]), Side([target_text])
    source_parts = _parts(source, is_own)
    target_parts = _parts(target, is_own)
    kinds: dict[str, TagKind] = {}  # so that both sides agree
    for parts in (source_parts, target_parts):
        _pair_up(parts)
        kinds = _kinds_by_place(parts) | kinds
    return _side(source_parts, kinds), _side(target_parts, kinds)


def _text(text: str | None, is_own: bool) -> _Parts:
    if is_own or not text:
        return [text or ""]
    pieces = _OMEGAT_CODE.split(LAYOUT_LINE_END.sub(" ", text))
    return [_lone_code(piece, "") if index % 2 else piece for index, piece in enumerate(pieces)]


def _parts(segment: Element, is_own: bool) -> _Parts:
    """Its texts and codes, in order."""
    parts: _Parts = []
    walk = etree.iterwalk(segment, events=("start", "end"))
    for event, element in walk:
        name = name_of(element)
        holds_text = name in ("hi", "g", "mrk")
        if event == "end":
            if holds_text:
                parts.append(_Code("close", "", pair=name))
            if element is not segment:
                parts += _text(element.tail, is_own)
        elif element is segment:
            parts += _text(element.text, is_own)
        elif holds_text:
            parts.append(_Code("open", "", element.get("x", ""), name))
            parts += _text(element.text, is_own)
        elif name:
            parts.append(_code(element, name))
            walk.skip_subtree()
        else:  # an entity that only the DTD could define, such as &nbsp;
            parts.append(html.unescape(element.text or ""))
    lone_codes = [part for part in parts if isinstance(part, _Code) and not part.kind and not part.link]
    for number, code in enumerate(lone_codes):
        code.link = code.markup or f"lone {number}"
    return [part for part in parts if part]


def _code(element: Element, name: str) -> _Code:
    markup = plain_text(element)
    link = element.get("x", "")
    if name in ("bpt", "ept"):
        number = element.get("i", "")
        # With nothing else to tell pairs apart, their numbers are likely to agree.
        return _Code("open" if name == "bpt" else "close", markup, link or ("" if markup else f"i {number}"), number)
    if name == "it":
        return _Code("anchor", markup, link)
    if kind := _KINDS_BY_TYPE.get(element.get("type", "").lower()):
        return _Code(kind, markup, link)
    return _lone_code(markup, link)


def _lone_code(markup: str, link: str) -> _Code:
    """A code that has only its markup to say what it is."""
    value = _MEMOQ_VALUE.match(markup)
    native = html.unescape(value[1]) if value else markup
    if _BREAK.fullmatch(native):
        return _Code("break", markup, link)
    if _OBJECT.match(native) or PLACEHOLDER.fullmatch(native):
        return _Code("object", markup, link)
    tag = _ELEMENT.fullmatch(native)
    if tag and tag["name"].lower() in BLOCKS:
        return _Code("break", markup, link)
    if tag and not tag["empty"]:
        return _Code("close" if tag["end"] else "open", markup, link, tag["name"])
    return _Code("anchor" if _ANCHOR.match(native) else None, markup, link)


def _pair_up(parts: _Parts) -> None:
    """Make anchors of the starts and ends that have no partner, or that overlap another pair."""
    codes = [part for part in parts if isinstance(part, _Code) and part.kind in ("open", "close")]
    starts: list[_Code] = []
    open_pairs = Counter[str]()
    for code in codes:
        is_start = code.kind == "open"
        code.kind = "anchor"
        if is_start:
            starts.append(code)
            open_pairs[code.pair] += 1
        elif open_pairs[code.pair]:
            while starts[-1].pair != code.pair:
                open_pairs[starts.pop().pair] -= 1
            open_pairs[code.pair] -= 1
            starts.pop().kind = "open"
            code.kind = "close"


def _kinds_by_place(parts: _Parts) -> dict[str, TagKind]:
    """The kind that its place shows for each code that has none yet, by its link."""
    text = "".join(part for part in parts if isinstance(part, str))
    kinds = {}
    position = 0
    for part in parts:
        if isinstance(part, str):
            position += len(part)
        elif not part.kind:
            kind = _kind_between(text[max(position - 1, 0) : position], text[position : position + 1])
            if kind:
                kinds[part.link] = kind
    return kinds


def _kind_between(before: str, after: str) -> TagKind | None:
    """An object if it has the room of a word. None beside a script in which words have no room of their own."""
    if _UNSPACED.search(before + after):
        return None
    follows_word = before.isalnum() or (before != "" and before in _ENDS_PHRASE)
    if follows_word and after.isalnum():  # one.<ph/>Two, or a word that is parted: trans<ph/>lation
        return "anchor" if before.isalnum() and after.islower() else "break"
    return "anchor" if follows_word or after.isalnum() else "object"


def _side(parts: _Parts, kinds: dict[str, TagKind]) -> Side:
    builder = UnitBuilder[str]()
    links = {}
    for part in parts:
        if isinstance(part, str):
            builder.add_text(part)
        else:
            tag = builder.add_tag(part.kind or kinds.get(part.link, "object"), part.markup)
            links[tag] = part.link
    return Side(builder.unit(), builder.markup, links)
