"""Turns a paragraph's runs into a unit, and its translation into new runs."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from tonle.documents.io.elements import Element, child, name_of
from tonle.documents.office.runs import (
    Formatting,
    InlineMark,
    RunGroup,
    RunItem,
    RunText,
    SourceElement,
    is_properties,
    leading_child,
    raised_number_kind,
    run_like,
)
from tonle.text.scripts import has_words
from tonle.text.units.builder import Enclosed, UnitBuilder, nest
from tonle.text.units.soft_breaks import across_soft_breaks
from tonle.text.units.unit import Tag, Translate, Unit, translate_if_changed

WriteRuns = Callable[[Element, str], list[Element]]  # makes the runs for a text, formatted like a template run

_POSITIVE_NUMBER = re.compile("[1-9]")
_TRAILING_PROPERTIES = ("endParaRPr", "phoneticPr")  # the schemas put these after the runs, and all others before


@dataclass(slots=True)
class _PairMarkup:
    """What a pair of tags stands for: a group, or only a change of formatting."""

    group: RunGroup | None = None
    template: Element | None = None  # the run that the text inside is formatted like. None: like the text outside


_RunMarkup = InlineMark | _PairMarkup


def translate_runs(paragraph: RunGroup, translate: Translate, where: str, write: WriteRuns) -> bool:
    """Replace a paragraph's runs with those of its translation. If that is no different, leave them and give False."""
    builder: UnitBuilder[_RunMarkup] = UnitBuilder()
    template = _add_group(paragraph, builder)
    line_breaks = {tag for tag, markup in builder.markup.items() if tag.kind == "break" and _is_line_break(markup)}
    translation = translate_if_worded(builder.unit(), across_soft_breaks(translate, line_breaks), where)
    if translation is None:
        return False
    elements = _write_parts(nest(translation), template, builder.markup, write)
    _enclose(paragraph, elements)
    return True


def translate_if_worded(unit: Unit, translate: Translate, where: str) -> Unit | None:
    """The translation of a merged unit, or None if it has no words or comes back no different."""
    if any(isinstance(part, str) and has_words(part) for part in unit):
        return translate_if_changed(unit, translate, where)
    return None


def _is_line_break(markup: _RunMarkup) -> bool:
    """Whether a break only starts a new line, and is no tab, page break or part of a field."""
    if not isinstance(markup, InlineMark) or len(markup.source) != 1:
        return False
    element = markup.source[0].element
    return name_of(element) in ("br", "cr", "line-break") and {"page", "column"}.isdisjoint(element.values())


def _add_group(group: RunGroup, builder: UnitBuilder[_RunMarkup]) -> Element | None:
    """Add a group's text and tags to the unit, and give the template for its text that is outside any tags.

    Text in the group's main formatting needs no tags. Each stretch in another formatting gets a pair.
    """
    items = _mark_raised_numbers(group.items)
    main_formatting, template = _main_formatting(items)
    current_formatting = main_formatting
    open_pair: _PairMarkup | None = None
    held_marks: list[InlineMark] = []  # so that they lie inside a pair only if its formatting goes on after them
    for item in items:
        if isinstance(item, InlineMark):
            held_marks.append(item)
            continue

        formatting = item.formatting if isinstance(item, RunText) else main_formatting
        if open_pair is not None and formatting != current_formatting:
            builder.add_tag("close", open_pair)
            open_pair = None
        current_formatting = formatting
        for mark in held_marks:
            builder.add_tag(mark.kind, mark)
        held_marks.clear()

        if isinstance(item, RunGroup):
            inner = _PairMarkup(group=item)
            builder.add_tag("open", inner)
            inner.template = _add_group(item, builder)
            builder.add_tag("close", inner)
            if template is None:  # the group has no text of its own, like a paragraph that is all one link
                template = inner.template
        else:
            if open_pair is None and formatting != main_formatting:
                open_pair = _PairMarkup(template=item.run)
                builder.add_tag("open", open_pair)
            builder.add_text(item.text)

    if open_pair is not None:
        builder.add_tag("close", open_pair)
    for mark in held_marks:
        builder.add_tag(mark.kind, mark)
    return template


def _main_formatting(items: list[RunItem]) -> tuple[Formatting | None, Element | None]:
    """The plainest of the common formattings, and the first run that has it. Spaces and added words will take it."""
    lengths: Counter[Formatting] = Counter()
    first_runs: dict[Formatting, Element] = {}
    for item in items:
        if isinstance(item, RunText):
            lengths[item.formatting] += len(item.text)
            first_runs.setdefault(item.formatting, item.run)
    if not lengths:
        return None, None
    # A judgement: a formatting is common if it has at least half as much text as the commonest.
    least_length = max(lengths.values()) / 2
    common = [formatting for formatting, length in lengths.most_common() if length >= least_length]
    plainest = min(common, key=len)
    return plainest, first_runs[plainest]


def _mark_raised_numbers(items: list[RunItem]) -> list[RunItem]:
    """The items, with a mark in place of each raised number that follows text."""
    marked = list(items)
    for index in range(1, len(items)):
        before = items[index - 1]
        item = items[index]
        if isinstance(before, RunText) and isinstance(item, RunText) and _is_raised_number(item):
            marked[index] = InlineMark(raised_number_kind(before.text), [SourceElement(item.element, item.run)])
    return marked


def _is_raised_number(item: RunText) -> bool:
    if has_words(item.text) or not item.text.strip():
        return False
    properties = leading_child(item.run, "rPr")
    if properties is None:
        return False
    alignment = child(properties, "vertAlign")  # in Word and Excel
    if alignment is not None and "superscript" in alignment.values():
        return True
    return _POSITIVE_NUMBER.match(properties.get("baseline", "")) is not None  # in DrawingML


def _write_parts(
    parts: list[str | Tag | Enclosed], template: Element | None, markup: dict[Tag, _RunMarkup], write: WriteRuns
) -> list[Element]:
    """The elements for a translation, or for what lies inside one of its pairs."""
    elements: list[Element] = []
    for part in parts:
        if isinstance(part, str):
            assert template is not None  # a paragraph with words has a run
            elements += write(template, part)
        elif isinstance(part, Tag):
            mark = markup[part]
            assert isinstance(mark, InlineMark)
            elements += _restore(mark.source)
        else:
            pair = markup[part.opening]
            assert isinstance(pair, _PairMarkup)
            inner_template = template if pair.template is None else pair.template
            content = _write_parts(part.content, inner_template, markup, write)
            elements += content if pair.group is None else _enclose(pair.group, content)
    return elements


def _restore(source: list[SourceElement]) -> list[Element]:
    return [element if run is None else run_like(run, element) for element, run in source]


def _enclose(group: RunGroup, content: list[Element]) -> list[Element]:
    """Make `content` the group's content, and give the elements that stand for the whole group."""
    if group.holder is None:
        return _restore(group.before) + content + _restore(group.after)
    properties = list(filter(is_properties, group.holder))
    leading_count = len([element for element in properties if name_of(element) not in _TRAILING_PROPERTIES])
    group.holder[:] = properties[:leading_count] + content + properties[leading_count:]
    return _restore(group.source)
