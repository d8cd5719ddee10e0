"""XLIFF 1.2 and 2.0. Sources stay as they are, and new targets are marked for review.

"Unit" and "segment" have XLIFF's meanings here. A segment is what holds a source and its target: in 1.2 the
<trans-unit> itself, and in 2.0 a <segment> of a <unit>.
"""

from collections import Counter
from copy import deepcopy
from typing import BinaryIO, NamedTuple

from lxml import etree

from tonle.documents.catalogues import messages
from tonle.documents.catalogues.xliff_inline import content, inherited, plain_text, translate_content
from tonle.documents.document import Document
from tonle.documents.io.archive import parse_xml
from tonle.documents.io.elements import XML_LANG, Element, name_of
from tonle.documents.markup.xml_file import declare_utf8
from tonle.errors import Unreadable
from tonle.text.units.unit import Translate

_UNTRANSLATED_STATES = ("new", "needs-translation", "initial")
_REVIEW_MARK_1 = {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"}  # of a 1.2 target
_REVIEW_MARK_2 = {"state": "translated", "subState": "tonle:needs-review"}  # of a 2.0 segment, before "reviewed"
_STATUS_ATTRIBUTES = ("approved", "state", "subState")  # of a segment, about its target
_LONGEST_ID_SHOWN = 100  # in a warning. A judgement: enough to find the unit


class _UnitKey(NamedTuple):
    """What matches a unit with the same one in the previous translation."""

    file_name: str
    id: str | None
    occurrence: int  # which use of that id it is


def rewrite(document: Document, out: BinaryIO, translate: Translate) -> None:
    root = _parse(document)
    old_units = _previous_units(document, root)
    for key, unit in _units(root).items():
        _remove_foreign_targets(document, unit)
        old = old_units.pop(key, None)
        if old is not None:
            _inherit(unit, old)
        if inherited(unit, "translate") != "no":
            where = f"unit {unit.get('id', '')[:_LONGEST_ID_SHOWN]}"
            for segment in _segments(unit):
                _translate_segment(document, segment, translate, where)
    _append_unused(root, old_units)
    _declare_target_language(document, root)
    out.write(etree.tostring(root.getroottree(), encoding="UTF-8", xml_declaration=True) + b"\n")


# The file and its languages


def _parse(document: Document) -> Element:
    root = parse_xml(document, declare_utf8(messages.read(document).lstrip()).encode(), "it")
    if name_of(root) != "xliff" or root.find("{*}file") is None:
        raise Unreadable(f"{document.name} is not XLIFF: it has no <xliff> with a <file>. Export it as XLIFF.")
    return root


def _is_version_2(root: Element) -> bool:
    return root.get("version", "").startswith("2")


def _language_declarations(root: Element) -> list[tuple[Element, str]]:
    """The elements that declare the target language, each with the attribute that does."""
    if _is_version_2(root):
        return [(root, "trgLang")]
    return [(file, "target-language") for file in root.iterchildren("{*}file")]


def _language_tag(document: Document) -> str:
    return document.target.replace("_", "-")


def _declare_target_language(document: Document, root: Element) -> None:
    for element, attribute in _language_declarations(root):
        declared = element.get(attribute)
        if not declared or messages.is_foreign(document, declared):
            element.set(attribute, _language_tag(document))


def _remove_foreign_targets(document: Document, unit: Element) -> None:
    for segment in _segments(unit):
        target = segment.find("{*}target")
        if target is None:
            continue
        language = target.get(XML_LANG) or inherited(target, "target-language") or inherited(target, "trgLang")
        if messages.is_foreign(document, language):
            _remove_target(segment)


# Units and segments


def _file_name(file: Element) -> str:
    return file.get("original") or file.get("id") or ""


def _units(root: Element) -> dict[_UnitKey, Element]:
    units = {}
    uses = Counter[tuple[str, str | None]]()
    for file in root.iterchildren("{*}file"):
        file_name = _file_name(file)
        for unit in file.iter("{*}trans-unit", "{*}unit"):
            unit_id = unit.get("id") or unit.get("resname")
            uses[file_name, unit_id] += 1
            units[_UnitKey(file_name, unit_id, uses[file_name, unit_id])] = unit
    return units


def _segments(unit: Element) -> list[Element]:
    candidates = [unit, *unit.iterchildren("{*}segment")]
    return [candidate for candidate in candidates if candidate.find("{*}source") is not None]


def _is_version_2_segment(segment: Element) -> bool:
    return name_of(segment) == "segment"


def _child(segment: Element, name: str) -> Element:
    """The first child of this name, which the segment is known to have."""
    return next(segment.iterchildren("{*}" + name))


def _source_to_translate(segment: Element) -> Element:
    """The <source>, or the <seg-source> that follows it with the sentences marked."""
    *_, last = segment.iterchildren("{*}source", "{*}seg-source")
    return last


def _tag_beside(element: Element, name: str) -> str:
    """The tag for an element of this name, in the namespace of another."""
    return element.tag.removesuffix(name_of(element)) + name


def _is_blank(element: Element) -> bool:
    """Whether an element has neither text nor codes. An empty <mrk> is no code."""
    if plain_text(element).strip():
        return False
    return all(name_of(code) == "mrk" for code in element.iterdescendants(etree.Element))


def _is_translated(segment: Element) -> bool:
    """Whether it has a target, other than a copy of the source whose state says that it is still to be translated."""
    target = segment.find("{*}target")
    if target is None or _is_blank(target):
        return False
    state = segment.get("state", "initial") if _is_version_2_segment(segment) else target.get("state")
    return state not in _UNTRANSLATED_STATES or content(target) != content(_source_to_translate(segment))


def _review_mark(segment: Element) -> tuple[Element, dict[str, str]]:
    """The element that says a segment's target is a machine's, and the attributes that say so."""
    if _is_version_2_segment(segment):
        return segment, _REVIEW_MARK_2
    return _child(segment, "target"), _REVIEW_MARK_1


def _is_machine_made(segment: Element) -> bool:
    element, attributes = _review_mark(segment)
    return all(element.get(name) == value for name, value in attributes.items())


def _remove_target(segment: Element) -> None:
    for target in segment.findall("{*}target"):
        before = target.getprevious()
        if before is not None:
            before.tail = target.tail  # the indent of what follows
        segment.remove(target)
    for attribute in _STATUS_ATTRIBUTES:
        segment.attrib.pop(attribute, "")


def _set_target(segment: Element, target: Element) -> None:
    """Put a target after the source, with the source's indent."""
    _remove_target(segment)
    source = _source_to_translate(segment)
    target.tail = source.tail
    source.tail = None
    source.addnext(target)
    source.tail = segment.text


# The previous translation


def _previous_units(document: Document, root: Element) -> dict[_UnitKey, Element]:
    previous = messages.previous_of(document)
    if not previous:
        return {}
    old_root = _parse(previous)
    if _is_version_2(old_root) != _is_version_2(root):
        raise Unreadable(f"{previous.name} is in another version of XLIFF. Export both files in the same version.")
    for element, attribute in _language_declarations(old_root):
        messages.check_language(previous, element.get(attribute))
    files = root.findall("{*}file")
    old_files = old_root.findall("{*}file")
    if len(old_files) == len(files) == 1:  # they match whatever their names, which often have the language in them
        old_files[0].attrib.update({"original": _file_name(files[0]), "id": ""})
    return _units(old_root)


def _inherit(unit: Element, old_unit: Element) -> None:
    """Take the old unit's notes, and its translations whose source is the same. Any other is kept in a note."""
    unused: dict[str, list[Element]] = {}  # by source, last first, so that `pop` gives them in order
    for old in reversed(_segments(old_unit)):
        if _is_translated(old):
            unused.setdefault(_source_key(old), []).append(old)
    for segment in _segments(unit):
        if same_source := unused.get(_source_key(segment)):
            _take_translation(segment, same_source.pop())

    known_notes = {note.text for note in unit.iter("{*}note")}
    new_notes = [note for note in old_unit.iter("{*}note") if note.text not in known_notes]
    for note in new_notes:
        _add_note(unit, note)
    for old_segments in unused.values():
        for old in old_segments:
            _add_note(unit, _note_of_translation(unit, old))


def _source_key(segment: Element) -> str:
    return str(content(_child(segment, "source")))


def _take_translation(segment: Element, old: Element) -> None:
    """Move an old segment's target and status to this one, unless a machine's would replace a translation."""
    if _is_translated(segment) and _is_machine_made(old):
        return
    source = _source_to_translate(segment)
    old_source = _source_to_translate(old)
    if name_of(old_source) == "seg-source" and name_of(source) == "source":
        source.addnext(old_source)  # the target's marks refer to it
    _set_target(segment, _child(old, "target"))
    for attribute in _STATUS_ATTRIBUTES:
        if value := old.get(attribute):
            segment.set(attribute, value)


def _note_of_translation(unit: Element, old: Element) -> Element:
    source = plain_text(_child(old, "source"))
    target = plain_text(_child(old, "target"))
    note = etree.Element(_tag_beside(unit, "note"))
    note.text = f"Earlier source: {source}\nIts translation: {target}"
    return note


def _add_note(unit: Element, note: Element) -> None:
    """Add a note to a unit. In 2.0 it goes in <notes>, which comes before the unit's content."""
    notes = unit.find("{*}notes")
    if notes is None and name_of(unit) == "unit":
        notes = etree.Element(_tag_beside(unit, "notes"))
        first_content = next(unit.iterchildren("{*}originalData", "{*}segment", "{*}ignorable"), None)
        place = 0 if first_content is None else unit.index(first_content)
        unit.insert(place, notes)
    parent = unit if notes is None else notes
    parent.append(note)


def _append_unused(root: Element, old_units: dict[_UnitKey, Element]) -> None:
    """Keep the translated units that only the previous file has, at the end of their file or else of the first."""
    bodies = {_file_name(file): next(file.iterchildren("{*}body"), file) for file in root.iterchildren("{*}file")}
    first_body = next(iter(bodies.values()))
    for key, old in old_units.items():
        if any(_is_translated(segment) for segment in _segments(old)):
            bodies.get(key.file_name, first_body).append(old)


# Translating


def _translate_segment(document: Document, segment: Element, translate: Translate, where: str) -> None:
    """Translate what has no translation. The segment is left as it is if any of that fails."""
    source = _source_to_translate(segment)
    old_target = segment.find("{*}target")
    if old_target is not None and _is_translated(segment):
        target = deepcopy(old_target)
        to_translate = _copy_into_blank_marks(source, target)
        has_state = _is_version_2_segment(segment) or target.get("state") is not None
        if not has_state and content(old_target) == content(source):
            document.warn('Targets that copy their source were kept. Set state="new" to translate them.')
    elif _is_blank(source):
        return
    else:
        target = _copy_as_target(source, old_target)
        to_translate = list(_sentence_marks(target).values()) or [target]
    if not to_translate:
        return

    segment.append(target)  # for what it inherits
    # All are tried, even after a failure, so that both passes give the same units.
    succeeded = [translate_content(document, element, translate, where) for element in to_translate]
    segment.remove(target)
    if not all(succeeded):
        return
    _set_target(segment, target)
    if messages.is_foreign(document, target.get(XML_LANG)):
        target.set(XML_LANG, _language_tag(document))
    marked, attributes = _review_mark(segment)
    marked.attrib.update(list(attributes.items()))


def _sentence_marks(element: Element) -> dict[str | None, Element]:
    """The <mrk> elements with which 1.2 divides a source or a target into sentences, by their ids."""
    return {mark.get("mid"): mark for mark in element.iter("{*}mrk") if mark.get("mtype") == "seg"}


def _copy_as_target(source: Element, old_target: Element | None) -> Element:
    target = deepcopy(source)
    target.tag = _tag_beside(source, "target")
    if old_target is not None:
        target.attrib.update(dict(old_target.attrib))
    return target


def _copy_into_blank_marks(source: Element, target: Element) -> list[Element]:
    """Copy the source's sentences into those that a partly translated target leaves blank, and give those marks."""
    source_marks = _sentence_marks(source)
    blank_marks = {
        mark_id: mark
        for mark_id, mark in _sentence_marks(target).items()
        if mark_id in source_marks and _is_blank(mark)
    }
    for mark_id, mark in blank_marks.items():
        copy = deepcopy(source_marks[mark_id])
        mark.text = copy.text
        mark[:] = list(copy)
    return list(blank_marks.values())
