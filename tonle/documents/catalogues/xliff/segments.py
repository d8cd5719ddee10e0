"""The units of an XLIFF file, with their sources, targets and states.

"Unit" and "segment" have XLIFF's meanings here. A segment is what holds a source and its target: in 1.2 the
<trans-unit> itself, and in 2.0 a <segment> of a <unit>.
"""

from collections import Counter
from copy import deepcopy
from typing import NamedTuple

from lxml import etree

from tonle.documents.catalogues.xliff.inline import content, inherited, plain_text
from tonle.documents.io.elements import XML_LANG, Element, name_of

STATUS_ATTRIBUTES = ("approved", "state", "subState")  # of a segment, about its target
_UNTRANSLATED_STATES = ("new", "needs-translation", "initial")
_REVIEW_MARK_1_0 = {"state": "needs-review"}  # of a target. Version 1.0 has no qualifier
_REVIEW_MARK_1 = {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"}  # of a 1.1 or 1.2 target
_REVIEW_MARK_2 = {"state": "translated", "subState": "tonle:needs-review"}  # of a 2.0 segment, before "reviewed"
_SYMFONY_PREFIX = "__"  # before the copy of a source that Symfony's translation:extract leaves as its target
_LONGEST_ID_SHOWN = 100  # in a warning. A judgement: enough to find the unit


class UnitKey(NamedTuple):
    """What matches a unit with the same one in the previous translation."""

    file_name: str
    id: str | None
    occurrence: int  # which use of that id it is


def file_name_of(file: Element) -> str:
    return file.get("original") or file.get("id") or ""


def units_of(root: Element) -> dict[UnitKey, Element]:
    units = {}
    uses = Counter[tuple[str, str | None]]()
    for file in root.iterchildren("{*}file"):
        file_name = file_name_of(file)
        for unit in file.iter("{*}trans-unit", "{*}unit"):
            unit_id = unit.get("id") or unit.get("resname")
            uses[file_name, unit_id] += 1
            units[UnitKey(file_name, unit_id, uses[file_name, unit_id])] = unit
    return units


def place_of(unit: Element) -> str:
    """What a warning calls a unit."""
    return f"unit {unit.get('id', '')[:_LONGEST_ID_SHOWN]}"


def segments_of(unit: Element) -> list[Element]:
    candidates = [unit, *unit.iterchildren("{*}segment")]
    return [candidate for candidate in candidates if candidate.find("{*}source") is not None]


def known_child(segment: Element, name: str) -> Element:
    """The first child of this name, which the segment is known to have."""
    return next(segment.iterchildren("{*}" + name))


def source_of(segment: Element) -> Element:
    """The <source>, or the <seg-source> that follows it with the sentences marked."""
    *_, last = segment.iterchildren("{*}source", "{*}seg-source")
    return last


def language_of(target: Element) -> str | None:
    return target.get(XML_LANG) or inherited(target, "target-language") or inherited(target, "trgLang")


def sentence_marks(element: Element) -> dict[str | None, Element]:
    """The <mrk> elements with which 1.2 divides a source or a target into sentences, by their ids."""
    return {mark.get("mid"): mark for mark in element.iter("{*}mrk") if mark.get("mtype") == "seg"}


def is_blank(element: Element) -> bool:
    """Whether an element has neither text nor codes. An empty <mrk> is no code."""
    if plain_text(element).strip():
        return False
    return all(name_of(code) == "mrk" for code in element.iterdescendants(etree.Element))


def state_of(segment: Element) -> str | None:
    """The state of a segment that has a target."""
    if name_of(segment) == "segment":
        return segment.get("state", "initial")
    return known_child(segment, "target").get("state")


def is_translated(segment: Element) -> bool:
    """Whether it has a target, other than a copy of the source that is still to be translated."""
    target = segment.find("{*}target")
    if target is None or is_blank(target):
        return False
    source = source_of(segment)
    if target.text == _SYMFONY_PREFIX + (source.text or ""):
        return False
    return state_of(segment) not in _UNTRANSLATED_STATES or content(target) != content(source)


def is_stateless_copy(segment: Element) -> bool:
    """Whether its target repeats its source, and nothing says whether that is meant."""
    target = segment.find("{*}target")
    if target is None or state_of(segment) or segment.get("approved") == "yes":
        return False
    return content(target) == content(source_of(segment))


def review_mark(segment: Element) -> tuple[Element, dict[str, str]]:
    """The element that says a segment's target is a machine's, and the attributes that say so."""
    if name_of(segment) == "segment":
        return segment, _REVIEW_MARK_2
    is_first_version = segment.getroottree().getroot().get("version") == "1.0"
    return known_child(segment, "target"), _REVIEW_MARK_1_0 if is_first_version else _REVIEW_MARK_1


def is_machine_made(segment: Element) -> bool:
    element, attributes = review_mark(segment)
    return all(element.get(name) == value for name, value in attributes.items())


def remove_target(segment: Element) -> None:
    for target in segment.findall("{*}target"):
        before = target.getprevious()
        if before is not None:
            before.tail = target.tail  # the indent of what follows
        segment.remove(target)
    for attribute in STATUS_ATTRIBUTES:
        segment.attrib.pop(attribute, "")


def set_target(segment: Element, target: Element) -> None:
    """Put a target after the source, with the source's indent."""
    remove_target(segment)
    source = source_of(segment)
    target.tail = source.tail
    source.tail = None
    source.addnext(target)
    source.tail = segment.text


def copy_content(source: Element, target: Element) -> None:
    """Give an element a copy of another's text and codes."""
    target.text = source.text
    target[:] = map(deepcopy, source)
