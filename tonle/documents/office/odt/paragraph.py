"""An OpenDocument paragraph as runs, and back."""

import re
from collections.abc import Iterator, Mapping

from lxml import etree

from tonle.documents.io.archive import Element
from tonle.documents.office.runs import Kind, Look, Mark, Span, Text, name_of, translate_runs
from tonle.text.masking.protection import takes_exponent
from tonle.text.scripts import has_words
from tonle.text.units.unit import Translate

OFFICE, STYLE, TEXT = (f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("office", "style", "text"))
_HOLDERS = ("span", "a", "meta", "content-control")
_ANCHOR = re.compile(r"|note|annotation|change|bookmark|number|soft-page-break|.*-(?:start|end)|(?!bibl).*-mark")
_BLANK = re.compile(r"[ \t\r\n]+")
_NOT_XML = re.compile("[\0-\x1f\ufffe\uffff]")
_BARE = "bare"  # holds text that needs no span, until it is in its place
_MOST_SPACES = 1000


class Paragraph:
    def __init__(self, element: Element, looks: Mapping[str, Look]) -> None:
        self.element, self.looks, self.bare = element, looks, element.makeelement(_BARE)
        self.holders: list[Element] = []
        self.marks: list[Element] = []
        self.after_space = True  # where a plain space would be dropped

    def translate(self, translate: Translate, where: str) -> bool:
        span = self._read(self.element)
        self.after_space = True
        if not translate_runs(span, translate, where, self._write):
            return False
        for holder in self.holders:
            holder.text = None
        for element in self.marks + self.holders[1:]:
            element.tail = None
        self._order_ranges()
        etree.strip_tags(self.element, _BARE)
        return True

    def _read(self, holder: Element) -> Span:
        self.holders.append(holder)
        items: list[Text | Mark | Span] = []
        start, key = 0, None
        for item in self._items(holder, None):
            if isinstance(item, Mark) and (edge := _range(item.pieces[0][1])):
                if edge[0]:
                    start, key = len(items), edge[1]
                elif edge[1] == key and any(isinstance(each, Text) for each in items[start:]):
                    # As a pair, an insertion or a comment stays around its own words.
                    first = items[start]
                    assert isinstance(first, Mark)
                    items[start:], key = [Span(items[start + 1 :], before=first.pieces, after=item.pieces)], None
                    continue
            elif isinstance(item, Text) and items and isinstance(before := items[-1], Text) and _is_raised(item):
                self.marks.append(item.run)
                item = Mark("object" if takes_exponent(before.text) else "anchor", [(None, item.run)])
            items.append(item)
        return Span(items, holder, [(None, holder)])

    def _items(self, parent: Element, run: Element | None) -> Iterator[Text | Mark | Span]:
        style = "" if run is None else run.get(TEXT + "style-name", "")
        look = self.looks.get(style, frozenset(filter(None, [style])))
        model = self.bare if run is None else run
        if text := self._collapsed(parent.text):
            yield Text(text, model, parent, look)
        for element in parent:
            name = name_of(element)
            if name == "s":
                count = element.get(TEXT + "c", "1")[:9]
                self.after_space = False
                yield Text(" " * min(int(count) if count.isdecimal() else 1, _MOST_SPACES), model, element, look)
            elif name == "span" and not any(map(_is_holder, element)):
                yield from self._items(element, element)
            elif _is_holder(element):
                yield self._read(element)
            else:
                self.marks.append(element)
                kind = _kind(element)
                self.after_space &= kind == "anchor" and name != "note"
                yield Mark(kind, [(run, element)])
            if text := self._collapsed(element.tail):
                yield Text(text, model, parent, look)

    def _collapsed(self, source: str | None) -> str:
        text = _BLANK.sub(" ", source or "").removeprefix(" " * self.after_space)
        self.after_space = text.endswith(" ") if text else self.after_space
        return text

    def _write(self, model: Element, text: str) -> list[Element]:
        run = model.makeelement(model.tag, model.attrib)  # type: ignore[arg-type]
        run.text, *rest = re.split("(^ +|(?<= ) +)" if self.after_space else "(?<= )( +)", _NOT_XML.sub(" ", text))
        for spaces, tail in zip(rest[::2], rest[1::2], strict=True):
            etree.SubElement(run, TEXT + "s", {TEXT + "c": str(len(spaces))}).tail = tail
        self.after_space = text.endswith(" ")
        return [run]

    def _order_ranges(self) -> None:
        """Where words changed places, a range's end may have come before its start. Then the two are exchanged."""
        ends: dict[str, Element] = {}
        for element in list(self.element.iter()):
            if (edge := _range(element)) and not edge[0]:
                ends[edge[1]] = element
            elif edge and (end := ends.pop(edge[1], None)) is not None:
                element.addprevious(stand_in := element.makeelement(_BARE))
                end.addprevious(element)
                stand_in.addprevious(end)


def _is_holder(element: Element) -> bool:
    return name_of(element) in _HOLDERS and "drawing" not in element.tag


def _kind(element: Element) -> Kind:
    name = name_of(element)
    if name in ("tab", "line-break"):
        return "break"
    return (
        "anchor" if _ANCHOR.fullmatch(name) or element.get(TEXT + "anchor-type", "as-char") != "as-char" else "object"
    )


def _range(element: Element) -> tuple[bool, str] | None:
    """Whether this starts or ends a range, and which."""
    name = name_of(element)
    if name != "annotation" and not name.endswith(("-start", "-end")):
        return None
    key = next(filter(None, map(element.get, (TEXT + "change-id", TEXT + "name", OFFICE + "name", TEXT + "id"))), "")
    return (not name.endswith("-end"), f"{name.removesuffix('-start').removesuffix('-end')} {key}") if key else None


def _is_raised(item: Text) -> bool:
    """A raised number is a power or a citation. Read as part of the word before it, it would change that word."""
    values: dict[str, str] = dict(each for each in item.look if isinstance(each, tuple))
    raised = re.match("super|[1-9]", values.get(STYLE + "text-position", ""))
    return bool(raised and item.text.strip() and len(item.run) == 0 and not has_words(item.text))
