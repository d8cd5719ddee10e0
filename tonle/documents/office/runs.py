"""Office paragraphs, whose text is cut into runs wherever its formatting changes, as units and back.

A format reads a paragraph into a `Span`. The elements stay as they are unless the translation differs.
"""

import re
from collections import Counter
from collections.abc import Callable, Hashable
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import islice
from typing import Literal, NamedTuple

from tonle.documents.io.archive import Element
from tonle.text.masking.protection import takes_exponent
from tonle.text.scripts import has_words
from tonle.text.units.unit import Tag, Translate, Unit, merge

Kind = Literal["anchor", "object", "break"]
Piece = tuple[Element | None, Element]  # an element, after the run that it shares with others, if any
Look = frozenset[Hashable]
_UNSEEN = {"lang", "altLang", "noProof", "dirty", "err", "smtClean", "hint", "cs", "rtl"}
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class Text(NamedTuple):
    text: str
    run: Element
    element: Element
    look: Look


class Mark(NamedTuple):
    kind: Kind
    pieces: list[Piece]


@dataclass
class Span:
    """A paragraph, or words in it that something encloses: an element, or the pieces before and after them."""

    items: list["Text | Mark | Span"]
    holder: Element | None = None  # the parent of the runs
    pieces: list[Piece] = field(default_factory=list)  # all of it, as it stands among its neighbours
    before: list[Piece] = field(default_factory=list)
    after: list[Piece] = field(default_factory=list)


def name_of(element: Element) -> str:
    """Without the namespace, which differs between transitional and strict files. Empty for a comment."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def child(element: Element | None, name: str) -> Element | None:
    return None if element is None else next(element.iterchildren("{*}" + name), None)


def leading(element: Element, name: str) -> Element | None:
    """Properties come first, so a long run or table need not be searched to its end for each thing in it."""
    return next((each for each in islice(element, 8) if name_of(each) == name), None)


def is_properties(element: Element) -> bool:
    return name_of(element).endswith(("Pr", "fldData"))


def look_of(run: Element) -> Look:
    """Equal for runs that a reader cannot tell apart."""
    properties = leading(run, "rPr")
    look: set[Hashable] = set()
    for element in () if properties is None else properties.iter("{*}*"):
        if (name := name_of(element)) not in _UNSEEN:
            values = [(key, value) for key, value in element.items() if str(key).rpartition("}")[2] not in _UNSEEN]
            if values or name not in ("rPr", "rFonts"):
                look.add((name, frozenset(values)))
    return frozenset(look)


def run_like(model: Element, content: Element | str) -> Element:
    run = model.makeelement(model.tag, model.attrib)  # type: ignore[arg-type]
    if (properties := leading(model, "rPr")) is not None:
        run.append(deepcopy(properties))
    if isinstance(content, str):
        run.append(run.makeelement(run.tag[:-1] + "t"))
        run[-1].text = _NOT_XML.sub(" ", content)
    else:
        run.append(content)
    return run


def translate_value(element: Element, attribute: str | None, translate: Translate, where: str) -> bool:
    """Translate an attribute, or else the element's plain text. True if it changed."""
    text = (element.get(attribute) if attribute else element.text) or ""
    if not has_words(text) or (result := translate([text], where)) == [text]:
        return False
    text = _NOT_XML.sub(" ", "".join(map(str, result)))
    if attribute:
        element.set(attribute, text)
    else:
        element.text = text
    return True


def translate_runs(
    paragraph: Span, translate: Translate, where: str, write: Callable[[Element, str], list[Element]]
) -> bool:
    """`write` makes the runs for a text, formatted like a given run. True if the paragraph changed."""
    parts: Unit = []
    markup: list[tuple[Span | Mark | None, Element | None]] = []  # by tag id, with the run that a pair's text is like
    model = _flatten(paragraph, parts, markup)
    unit = merge(parts)
    if not any(isinstance(part, str) and has_words(part) for part in unit):
        return False
    if (translation := merge(translate(unit, where))) == unit:
        return False
    stack: list[tuple[Element | None, list[Element]]] = [(model, [])]
    for part in translation:
        model, elements = stack[-1]
        if isinstance(part, str):
            assert model is not None  # a paragraph with letters has a run
            elements += write(model, part)
            continue
        item, own = markup[part.id]
        if isinstance(item, Mark):
            elements += _elements(item.pieces)
        elif part.kind == "open":
            stack.append((model if own is None else own, []))
        else:
            stack.pop()
            stack[-1][1].extend(_enclose(item, elements) if item else elements)
    _enclose(paragraph, stack[0][1])
    return True


def _flatten(span: Span, parts: Unit, markup: list[tuple[Span | Mark | None, Element | None]]) -> Element | None:
    """Add a span's parts, and give a run with its dominant formatting, which needs no tags."""
    weights: Counter[Look] = Counter()
    runs: dict[Look | None, Element] = {}
    items = list(map(_set_off_raised, [None, *span.items], span.items))
    for item in items:
        if isinstance(item, Text):
            weights[item.look] += len(item.text)
            runs.setdefault(item.look, item.run)
    # Spaces and added words take the dominant look, so among the common ones it is the plainest.
    ranked = weights.most_common()
    current = dominant = min((look for look, weight in ranked if 2 * weight >= ranked[0][1]), key=len, default=None)
    inner = None
    closing: Unit = []
    marks: Unit = []  # held back, so that they lie inside a pair only if its formatting goes on after them
    for item in items:
        if isinstance(item, Mark):
            marks.append(Tag(item.kind, len(markup)))
            markup.append((item, None))
            continue
        look = item.look if isinstance(item, Text) else dominant
        if look != current:
            parts += closing
            closing = []
        parts += marks
        marks, number = [], len(markup)
        if isinstance(item, Span):
            parts.append(Tag("open", number))
            markup.append((item, None))
            markup[number] = (item, run := _flatten(item, parts, markup))
            inner = run if inner is None else inner
            parts.append(Tag("close", number))
        else:
            if look not in (current, dominant):
                parts.append(Tag("open", number))
                markup.append((None, item.run))
                closing = [Tag("close", number)]
            parts.append(item.text)
        current = look
    parts += closing + marks
    return runs.get(dominant, inner)


def _set_off_raised(before: Text | Mark | Span | None, item: Text | Mark | Span) -> Text | Mark | Span:
    """A raised number is a power or a citation. Read as part of the word before it, it would change that word."""
    if not isinstance(item, Text) or not isinstance(before, Text) or has_words(item.text) or not item.text.strip():
        return item
    properties = leading(item.run, "rPr")
    position = child(properties, "vertAlign")
    raised = position is not None and "superscript" in position.values()
    if raised or (properties is not None and re.match("[1-9]", properties.get("baseline", ""))):
        return Mark("object" if takes_exponent(before.text) else "anchor", [(item.run, item.element)])
    return item


def _elements(pieces: list[Piece]) -> list[Element]:
    return [element if run is None else run_like(run, element) for run, element in pieces]


def _enclose(span: Span, elements: list[Element]) -> list[Element]:
    if span.holder is None:
        return _elements(span.before) + elements + _elements(span.after)
    properties = list(filter(is_properties, span.holder))
    first = sum(name_of(each) not in ("endParaRPr", "phoneticPr") for each in properties)
    span.holder[:] = properties[:first] + elements + properties[first:]
    return _elements(span.pieces)
