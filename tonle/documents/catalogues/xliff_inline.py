"""The content of an XLIFF target: its inline codes as a unit's tags, and back again."""

import re

from lxml import etree

from tonle.documents.catalogues import messages
from tonle.documents.document import Document
from tonle.documents.io.archive import Element
from tonle.documents.markup.inline import LETTER
from tonle.text.units.unit import Tag, Translate, Unit, merge

_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
_WRAP = re.compile(r"(?<![ \t])[ \t]*+\n[ \t]++")  # a line end with an indent is only the file's layout
_ANGULAR = re.compile(r"(START|CLOSE)_(\w+?)(?:_[0-9]+)?")
_STARTS, _ENDS = ("bx", "bpt", "sc"), ("ex", "ept", "ec")


def name_of(element: Element) -> str:
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def inherited(element: Element, attribute: str) -> str | None:
    return next(filter(None, (each.get(attribute) for each in [element, *element.iterancestors()])), None)


def _pairs(parent: Element) -> dict[Element, Element]:
    """The end of each start code, where the two are siblings and well nested."""
    opened: list[tuple[str | None, Element]] = []
    pairs = {}
    for code in parent:
        name = name_of(code)
        angular = _ANGULAR.fullmatch(code.get("id", "")) if name == "x" else None
        if angular or name in _STARTS + _ENDS:
            link = angular[2] if angular else code.get("rid") or code.get("startRef") or code.get("id")
            if name in _STARTS or (angular and angular[1] == "START"):
                opened.append((link, code))
            elif opened and opened[-1][0] == link:
                pairs[opened.pop()[1]] = code
    return pairs


def _read(parent: Element, unit: Unit, codes: dict[Tag, Element], ids: dict[Element, int]) -> None:
    pairs = _pairs(parent)
    unit.append(parent.text or "")
    for code in parent:
        name, closes = name_of(code), code in ids
        number = ids.setdefault(code, len(codes))
        kept = code.get("translate") == "no" or code.get("mtype") == "protected"
        holds = name in ("g", "pc", "mrk") and not kept and bool(code.text or len(code))
        if closes:
            tag = Tag("close", number)
        elif holds or code in pairs:
            tag = Tag("open", number)
        elif name in (*_STARTS, *_ENDS, "it", "sm", "em", ""):
            tag = Tag("anchor", number)
        else:
            tag = Tag("break" if code.get("ctype") == "lb" or code.get("subType") == "xlf:lb" else "object", number)
        unit.append(tag)
        if not closes:
            codes[tag] = code
        if holds:
            _read(code, unit, codes, ids)
            unit.append(Tag("close", number))
        elif code in pairs:
            ids[pairs[code]] = number
        unit.append(code.tail or "")


def _write(target: Element, unit: Unit, codes: dict[Tag, Element], ends: dict[int, Element]) -> None:
    holders = [code for tag, code in codes.items() if tag.kind == "open" and tag.id not in ends]
    for holder in [target, *holders]:
        holder.text = None
        del holder[:]
    stack, last = [target], None
    for part in merge(unit):
        if isinstance(part, str) and last is None:
            stack[-1].text = part
        elif isinstance(part, str) and last is not None:
            last.tail = part
        elif isinstance(part, Tag) and part.kind == "close" and part.id not in ends:
            last = stack.pop()
        elif isinstance(part, Tag):
            last = ends[part.id] if part.kind == "close" else codes[part]
            last.tail = None
            stack[-1].append(last)
            if part.kind == "open" and part.id not in ends:
                stack.append(last)
                last = None


def _arguments(unit: Unit, codes: dict[Tag, Element]) -> list[Tag]:
    """The codes that stand for an argument such as %s, whose order matters."""
    found = [(part, codes[part]) for part in unit if isinstance(part, Tag) and part.kind == "object"]
    shown = [(tag, [code.text or "", *map(code.get, ("equiv-text", "equiv", "disp"))]) for tag, code in found]
    return [tag for tag, texts in shown if any(text and messages.UNNUMBERED.fullmatch(text) for text in texts)]


def translate_content(document: Document, target: Element, translate: Translate, where: str) -> bool:
    """Translate a copy of the source where it stands. False, with a warning, if that cannot be done safely."""
    unit: Unit = []
    codes: dict[Tag, Element] = {}
    ids: dict[Element, int] = {}
    _read(target, unit, codes, ids)
    if inherited(target, _SPACE) != "preserve":
        unit = [_WRAP.sub(" ", part) if isinstance(part, str) else part for part in unit]
    unit = merge(unit)
    if not any(isinstance(part, str) and LETTER.search(part) for part in unit):
        return True
    if not codes:
        text = messages.translate_message(document, str(unit[0]), translate, where)
        result: Unit | None = [text] if text else None
    else:
        result = messages.keep_arguments(unit, lambda labelled: translate(labelled, where))
    if result is None or _arguments(result, codes) != _arguments(unit, codes):
        messages.warn_of_order(document, where)
        return False
    if result != unit:
        starts = set(codes.values())
        _write(target, result, codes, {number: code for code, number in ids.items() if code not in starts})
    return True


def content(element: Element) -> list[object]:
    """What two sources must share to be the same."""
    codes = [(name_of(code), code.get("id")) for code in element.iterdescendants(etree.Element)]
    return [*"".join(map(str, element.itertext())).split(), *codes]
