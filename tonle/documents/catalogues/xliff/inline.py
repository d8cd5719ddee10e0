"""The content of an XLIFF target: its inline codes as a unit's tags, and back again."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from lxml import etree

from tonle.documents.catalogues import messages
from tonle.documents.catalogues.accelerators import ALL_MARKS
from tonle.documents.catalogues.arguments import UNNUMBERED
from tonle.documents.catalogues.xliff.text_codes import TextCodes, split_at_codes
from tonle.documents.document import Document
from tonle.documents.io.elements import XML_SPACE, Element, name_of
from tonle.documents.io.escaping import xml_safe
from tonle.text.scripts import has_letters
from tonle.text.units.builder import Enclosed, UnitBuilder, nest
from tonle.text.units.unit import Tag, TagKind, Translate, Unit, merge, text_of

LAYOUT_LINE_END = re.compile(r"(?<![ \t])[ \t]*+\n[ \t]++")  # a line end with an indent is only the file's layout

# XLIFF has two kinds of pair: an element around the words, or a start code and an end code with the words between.
_CONTAINERS = ("g", "pc", "mrk")
_START_CODES = ("bx", "bpt", "sc")
_END_CODES = ("ex", "ept", "ec")
# Angular writes its pairs as <x> codes, with ids such as START_BOLD_TEXT, START_LINK_1 and CLOSE_LINK.
_ANGULAR_ID = re.compile(r"(?P<side>START|CLOSE)_(?P<name>\w+?)(?:_[0-9]+)?")
# What takes no room: half of a pair, a marker, and a comment, which has no name.
_ANCHORS = (*_START_CODES, *_END_CODES, "it", "sm", "em", "")
# Where a code may say what it stands for, besides its text.
_EQUIVALENT_ATTRIBUTES = ("equiv-text", "equiv", "disp")
_DELETED = "x-sdl-deleted"  # the type of a <mrk> around text that is deleted in a tracked change of Trados

_Markup = Element | str  # a code, or one that is written as text


class Syntax(NamedTuple):
    """How the program that made a file writes a segment."""

    text_codes: TextCodes
    keeps_space: bool = False  # whatever xml:space says
    numbers_arguments: bool = False  # whether it understands %2$s
    has_arguments_in_codes: bool = True  # whether a code that holds {} or %s stands for an argument
    accelerators: str = ALL_MARKS  # the signs that may mark one


def inherited(element: Element, attribute: str) -> str | None:
    """The attribute's value on the element, or else on its nearest ancestor that has one."""
    for holder in (element, *element.iterancestors()):
        if value := holder.get(attribute):
            return value
    return None


def plain_text(element: Element) -> str:
    """All the text in an element, without its tags."""
    return "".join(map(str, element.itertext()))


def content(element: Element) -> list[object]:
    """The element's words and codes, which two sources must share to be the same."""
    codes = [(name_of(code), code.get("id")) for code in element.iterdescendants(etree.Element)]
    return [*plain_text(element).split(), *codes]


def translate_content(document: Document, target: Element, syntax: Syntax, translate: Translate, where: str) -> bool:
    """Translate a copy of the source where it stands. False, with a warning, if that cannot be done safely."""
    builder = read_content(target, syntax)
    unit = builder.unit()
    codes = {tag: markup for tag, markup in builder.markup.items() if not isinstance(markup, str)}
    is_cdata = not codes and b"<![CDATA[" in etree.tostring(target, with_tail=False)
    if not (syntax.keeps_space or is_cdata or inherited(target, XML_SPACE) == "preserve"):
        unit = [LAYOUT_LINE_END.sub(" ", part) if isinstance(part, str) else part for part in unit]
    if any(has_letters(plain_text(sub)) for sub in target.iter("{*}sub")):
        document.warn(f"{where} has text inside a code, in <sub>, which was left. Translate it by hand.")
    if not has_letters(text_of(unit)):
        return True

    message_syntax = messages.Syntax(may_number=syntax.numbers_arguments, accelerators=syntax.accelerators)
    translation = messages.translate_unit(document, unit, translate, where, message_syntax)
    is_ordered = syntax.has_arguments_in_codes
    if translation is None or (is_ordered and _arguments(translation, codes) != _arguments(unit, codes)):
        messages.warn_of_order(document, where)
        return False
    if translation != unit:
        _replace_content(target, _with_text_codes(translation, builder), codes)
        if is_cdata and target.text and "]]>" not in target.text:
            target.text = etree.CDATA(target.text)
    return True


def read_content(element: Element, syntax: Syntax) -> UnitBuilder[_Markup]:
    builder = UnitBuilder[_Markup]()
    _read(element, syntax, builder)
    return builder


def _read(parent: Element, syntax: Syntax, builder: UnitBuilder[_Markup]) -> None:
    """Add an element's content to the unit. Both tags of a container have that one element as their markup."""
    paired_codes = _paired_codes(parent)
    _read_text(parent.text, syntax, builder)
    for code in parent:
        if code in paired_codes:
            builder.add_tag(paired_codes[code], code)
        elif _holds_text_to_translate(code):
            builder.add_tag("open", code)
            _read(code, syntax, builder)
            builder.add_tag("close", code)
        else:
            builder.add_tag(_kind_of_lone_code(code), code)
        _read_text(code.tail, syntax, builder)


def _read_text(text: str | None, syntax: Syntax, builder: UnitBuilder[_Markup]) -> None:
    if not text:
        return
    for piece, kind in split_at_codes(text, syntax.text_codes):
        if kind:
            builder.add_tag(kind, piece)
        else:
            builder.add_text(piece)


def _with_text_codes(translation: Unit, builder: UnitBuilder[_Markup]) -> Unit:
    """The translation with only those tags that are elements, and with no character that XML forbids."""
    parts: Unit = []
    for part in translation:
        markup = xml_safe(part) if isinstance(part, str) else builder.markup[part]
        parts.append(markup if isinstance(markup, str) else part)
    return parts


def _paired_codes(parent: Element) -> dict[Element, TagKind]:
    """The start and end codes that pair up, being siblings and well nested, each as "open" or "close"."""
    starts: list[Element] = []
    start_links: list[str | None] = []  # what each of them shares with its end code
    kinds: dict[Element, TagKind] = {}
    for code in parent:
        name = name_of(code)
        angular_id = _ANGULAR_ID.fullmatch(code.get("id", "")) if name == "x" else None
        link: str | None
        if angular_id:
            is_start = angular_id["side"] == "START"
            link = angular_id["name"]
        elif name in _START_CODES or name in _END_CODES:
            is_start = name in _START_CODES
            link = code.get("rid") or code.get("startRef") or code.get("id")
        else:
            continue
        if is_start:
            starts.append(code)
            start_links.append(link)
        elif starts and start_links[-1] == link:
            start_links.pop()
            kinds[starts.pop()] = "open"
            kinds[code] = "close"
    return kinds


def _holds_text_to_translate(code: Element) -> bool:
    if name_of(code) not in _CONTAINERS:
        return False
    is_protected = code.get("translate") == "no" or code.get("mtype") in ("protected", _DELETED)
    is_empty = not code.text and len(code) == 0
    return not is_protected and not is_empty


def _kind_of_lone_code(code: Element) -> TagKind:
    is_bookmark = name_of(code) == "mrk" and not code.text and len(code) == 0
    if name_of(code) in _ANCHORS or is_bookmark or code.get("mtype") == _DELETED:
        return "anchor"
    if code.get("ctype") == "lb" or code.get("subType") == "xlf:lb":
        return "break"
    return "object"


def _arguments(unit: Unit, codes: dict[Tag, Element]) -> list[Tag]:
    """The tags that stand for an argument such as %s, whose order matters."""
    objects = [part for part in unit if isinstance(part, Tag) and part.kind == "object"]
    return [tag for tag in objects if tag in codes and _is_unnumbered_argument(codes[tag])]


def _is_unnumbered_argument(code: Element) -> bool:
    equivalents = [code.text, *(code.get(attribute) for attribute in _EQUIVALENT_ATTRIBUTES)]
    return any(text and UNNUMBERED.fullmatch(text) for text in equivalents)


def _replace_content(target: Element, translation: Unit, codes: dict[Tag, Element]) -> None:
    containers = [code for tag, code in codes.items() if tag.kind == "open" and name_of(code) in _CONTAINERS]
    for element in (target, *containers):
        element.text = None
        del element[:]
    _write(target, nest(merge(translation)), codes)


def _write(parent: Element, parts: list[str | Tag | Enclosed], codes: dict[Tag, Element]) -> None:
    """Fill an empty element with these texts and codes."""
    last_child: Element | None = None
    for part in _with_code_pairs_flattened(parts, codes):
        if not isinstance(part, str):
            last_child = codes[part.opening if isinstance(part, Enclosed) else part]
            last_child.tail = None
            parent.append(last_child)
            if isinstance(part, Enclosed):
                _write(last_child, part.content, codes)
        elif last_child is None:
            parent.text = part
        else:
            last_child.tail = part


def _with_code_pairs_flattened(
    parts: list[str | Tag | Enclosed], codes: dict[Tag, Element]
) -> Iterator[str | Tag | Enclosed]:
    """The parts, with each start code and end code as siblings of what lies between them.

    It does not recurse: the XML parser limits how deeply containers nest, but nothing limits these pairs.
    """
    pending = list(reversed(parts))
    while pending:
        part = pending.pop()
        if isinstance(part, Enclosed) and name_of(codes[part.opening]) not in _CONTAINERS:
            pending += reversed([part.opening, *part.content, part.closing])
        else:
            yield part
