"""An OpenDocument paragraph as runs, and back.

OpenDocument has no runs: text lies directly in a paragraph or in a <text:span>, as in HTML. White space collapses as
in HTML too, so further spaces are written as <text:s>.
"""

import re
from collections.abc import Iterator, Mapping

from lxml import etree

from tonle.documents.io.elements import Element, name_of
from tonle.documents.io.escaping import FORBIDDEN_IN_XML
from tonle.documents.office.ranges import RangeBoundary, order_ranges
from tonle.documents.office.run_units import translate_runs
from tonle.documents.office.runs import (
    Formatting,
    InlineMark,
    MarkKind,
    RunGroup,
    RunItem,
    RunText,
    SourceElement,
    raised_number_kind,
)
from tonle.text.scripts import has_words
from tonle.text.units.unit import Translate

OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
STYLE = "{urn:oasis:names:tc:opendocument:xmlns:style:1.0}"
TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"

_HOLDERS = ("span", "a", "meta", "content-control")
_RANGE_NAME_ATTRIBUTES = (TEXT + "change-id", TEXT + "name", OFFICE + "name", TEXT + "id")
_ANCHOR_NAME = re.compile(
    r"""
                        # no name: an XML comment
    | note | annotation | change | bookmark | number | soft-page-break
    | .*-(?:start|end)  # bookmark-start, change-end
    | (?!bibl).*-mark   # toc-mark, but not bibliography-mark, which is shown
    """,
    re.VERBOSE,
)
_RAISED_POSITION = re.compile("super|[1-9]")  # "super 58%" or "33% 58%"
_WHITE_SPACE = re.compile(r"[ \t\r\n]+")
_REPEATED_SPACES = re.compile("(?<= )( +)")
_LEADING_OR_REPEATED_SPACES = re.compile("(^ +|(?<= ) +)")
_WRITTEN_AS_SPACE = re.compile(f"[{FORBIDDEN_IN_XML}\t\n\r]")
_BARE = "bare"  # a temporary element, which is the run for text that needs no <text:span>
# A judgement: more than a line holds. It keeps one small <text:s> from growing into a huge text.
_MOST_SPACES = 1000
_MOST_COUNT_DIGITS = 9  # enough to be over that limit, and keeps `int` from reading a huge number


class OdtParagraph:
    """Translates one paragraph or heading in place. `formattings` are those of the automatic styles, by name."""

    def __init__(self, element: Element, formattings: Mapping[str, Formatting]) -> None:
        self._element = element
        self._formattings = formattings
        self._bare_run = element.makeelement(_BARE)
        self._holders: list[Element] = []  # the paragraph, and then the links and the like inside it
        self._marks: list[Element] = []
        self._after_space = True  # whether a plain space would be dropped at the point being read or written

    def translate(self, translate: Translate, where: str) -> bool:
        """True if the paragraph changed."""
        group = self._read_group(self._element)
        self._after_space = True
        if not translate_runs(group, translate, where, self._write_runs):
            return False
        self._remove_source_text()
        order_ranges(self._element.iter(), _range_boundary)
        etree.strip_tags(self._element, _BARE)
        return True

    def _read_group(self, holder: Element) -> RunGroup:
        self._holders.append(holder)
        items: list[RunItem] = []
        range_key = None  # of the range that began last
        range_start = 0
        for item in self._read_items(holder, None):
            items.append(item)
            if isinstance(item, RunText):
                self._mark_raised_number(item, items)
                continue
            boundary = _range_boundary(item.source[0].element) if isinstance(item, InlineMark) else None
            if boundary is None:
                continue
            if boundary.is_start:
                range_key = boundary.key
                range_start = len(items) - 1
            elif boundary.key == range_key and any(isinstance(inner, RunText) for inner in items[range_start:]):
                items[range_start:] = [_range_as_group(items[range_start:])]
                range_key = None
        return RunGroup(items, holder, [SourceElement(holder)])

    def _mark_raised_number(self, last: RunText, items: list[RunItem]) -> None:
        """If the last item is a raised number that follows text, put a mark in its place."""
        before = items[-2] if len(items) > 1 else None
        if isinstance(before, RunText) and _is_raised_number(last):
            self._marks.append(last.run)
            items[-1] = InlineMark(raised_number_kind(before.text), [SourceElement(last.run)])

    def _read_items(self, parent: Element, run: Element | None) -> Iterator[RunItem]:
        """The content of a holder, or of a `run`: a <text:span> with no holder inside it."""
        formatting = self._formatting_of(run)
        template = self._bare_run if run is None else run
        if text := self._collapse_spaces(parent.text):
            yield RunText(text, template, parent, formatting)
        for element in parent:
            name = name_of(element)
            if name == "s":
                self._after_space = False
                yield RunText(" " * _space_count(element), template, element, formatting)
            elif name == "span" and not any(map(is_holder, element)):
                yield from self._read_items(element, element)
            elif is_holder(element):
                yield self._read_group(element)
            else:
                yield self._read_mark(element, run)
            if text := self._collapse_spaces(element.tail):
                yield RunText(text, template, parent, formatting)

    def _read_mark(self, element: Element, run: Element | None) -> InlineMark:
        self._marks.append(element)
        kind = _mark_kind(element)
        is_visible = kind != "anchor" or name_of(element) == "note"
        if is_visible:
            self._after_space = False
        return InlineMark(kind, [SourceElement(element, run)])

    def _formatting_of(self, run: Element | None) -> Formatting:
        style = "" if run is None else run.get(TEXT + "style-name", "")
        if style in self._formattings:
            return self._formattings[style]
        return frozenset([style]) if style else frozenset()

    def _collapse_spaces(self, source: str | None) -> str:
        text = _WHITE_SPACE.sub(" ", source or "")
        if self._after_space:
            text = text.removeprefix(" ")
        if text:
            self._after_space = text.endswith(" ")
        return text

    def _write_runs(self, template: Element, text: str) -> list[Element]:
        run = template.makeelement(template.tag, template.attrib)  # type: ignore[arg-type]
        collapsing_spaces = _LEADING_OR_REPEATED_SPACES if self._after_space else _REPEATED_SPACES
        first, *rest = collapsing_spaces.split(_WRITTEN_AS_SPACE.sub(" ", text))
        run.text = first
        for spaces, following_text in zip(rest[::2], rest[1::2], strict=True):
            element = etree.SubElement(run, TEXT + "s", {TEXT + "c": str(len(spaces))})
            element.tail = following_text
        self._after_space = text.endswith(" ")
        return [run]

    def _remove_source_text(self) -> None:
        """Remove the source's text from the elements that were kept, which hold it as their `text` and `tail`."""
        for holder in self._holders:
            holder.text = None
        for element in self._marks + self._holders[1:]:
            element.tail = None


def is_holder(element: Element) -> bool:
    """Whether the element encloses words of the paragraph. A <draw:a> is a link around a picture."""
    return name_of(element) in _HOLDERS and "drawing" not in element.tag


def _space_count(spaces: Element) -> int:
    count = spaces.get(TEXT + "c", "1")[:_MOST_COUNT_DIGITS]
    return min(int(count), _MOST_SPACES) if count.isdecimal() else 1


def _mark_kind(element: Element) -> MarkKind:
    name = name_of(element)
    if name in ("tab", "line-break"):
        return "break"
    is_floating = element.get(TEXT + "anchor-type", "as-char") != "as-char"
    return "anchor" if is_floating or _ANCHOR_NAME.fullmatch(name) else "object"


def _range_boundary(element: Element) -> RangeBoundary | None:
    """Which range the element starts or ends, if any. A comment's range starts at the annotation itself."""
    name = name_of(element)
    if name != "annotation" and not name.endswith(("-start", "-end")):
        return None
    kind = name.removesuffix("-start").removesuffix("-end")
    for attribute in _RANGE_NAME_ATTRIBUTES:
        if range_name := element.get(attribute):
            return RangeBoundary(f"{kind} {range_name}", is_start=not name.endswith("-end"))
    return None


def _range_as_group(items: list[RunItem]) -> RunGroup:
    """A group for a range's start, content and end. As a pair, an insertion or a comment stays around its words."""
    start, *content, end = items
    assert isinstance(start, InlineMark) and isinstance(end, InlineMark)
    return RunGroup(content, before=start.source, after=end.source)


def _is_raised_number(item: RunText) -> bool:
    properties: dict[str, str] = dict(setting for setting in item.formatting if isinstance(setting, tuple))
    if not _RAISED_POSITION.match(properties.get(STYLE + "text-position", "")):
        return False
    is_whole_run = len(item.run) == 0
    return is_whole_run and bool(item.text.strip()) and not has_words(item.text)
