"""Takes over the previous translation of an ordinary XLIFF file, unit by unit."""

from lxml import etree

from tonle.documents.catalogues import messages
from tonle.documents.catalogues.xliff.file import XliffFile, is_version_2, language_declarations
from tonle.documents.catalogues.xliff.inline import content, plain_text
from tonle.documents.catalogues.xliff.segments import (
    STATUS_ATTRIBUTES,
    UnitKey,
    file_name_of,
    is_machine_made,
    is_translated,
    known_child,
    segments_of,
    set_target,
    source_of,
)
from tonle.documents.document import Document
from tonle.documents.io.elements import Element, name_of, qualified
from tonle.errors import Unreadable


def previous_root(document: Document, root: Element) -> Element | None:
    """The previous translation of the file that has this root, if it has one."""
    previous = messages.previous_of(document)
    if not previous:
        return None
    old_root = XliffFile(previous).root
    if is_version_2(old_root) != is_version_2(root):
        raise Unreadable(f"{previous.name} is in another version of XLIFF. Export both files in the same version.")
    for element, attribute in language_declarations(old_root):
        messages.check_language(previous, element.get(attribute))
    files = root.findall("{*}file")
    old_files = old_root.findall("{*}file")
    if len(old_files) == len(files) == 1:  # they match whatever their names, which often have the language in them
        old_files[0].attrib.update({"original": file_name_of(files[0]), "id": ""})
    _take_namespace(old_root, root)
    return old_root


def _take_namespace(old_root: Element, root: Element) -> None:
    """Move a tree into another's namespace. That of 1.1 is not that of 1.2, and many files have none."""
    if old_root.tag == root.tag:
        return
    for element in list(old_root.iter(f"{{{etree.QName(old_root).namespace or ''}}}*")):
        element.tag = qualified(root, name_of(element))


def inherit(unit: Element, old_unit: Element) -> None:
    """Take the old unit's notes, and its translations whose source is the same. Any other is kept in a note."""
    unused: dict[str, list[Element]] = {}  # by source, last first, so that `pop` gives them in order
    for old in reversed(segments_of(old_unit)):
        if is_translated(old):
            unused.setdefault(_source_key(old), []).append(old)
    for segment in segments_of(unit):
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
    return str(content(known_child(segment, "source")))


def _take_translation(segment: Element, old: Element) -> None:
    """Move an old segment's target and status to this one, unless a machine's would replace a translation."""
    if is_translated(segment) and is_machine_made(old):
        return
    source = source_of(segment)
    old_source = source_of(old)
    if name_of(old_source) == "seg-source" and name_of(source) == "source":
        source.addnext(old_source)  # the target's marks refer to it
    set_target(segment, known_child(old, "target"))
    for attribute in STATUS_ATTRIBUTES:
        if value := old.get(attribute):
            segment.set(attribute, value)


def _note_of_translation(unit: Element, old: Element) -> Element:
    source = plain_text(known_child(old, "source"))
    target = plain_text(known_child(old, "target"))
    note = etree.Element(qualified(unit, "note"))
    note.text = f"Earlier source: {source}\nIts translation: {target}"
    return note


def _add_note(unit: Element, note: Element) -> None:
    """Add a note to a unit. In 2.0 it goes in <notes>, before the content. In 1.2 it comes before any extension."""
    notes = unit.find("{*}notes")
    if notes is None and name_of(unit) == "unit":
        notes = etree.Element(qualified(unit, "notes"))
        first_content = next(unit.iterchildren("{*}originalData", "{*}segment", "{*}ignorable"), None)
        place = 0 if first_content is None else unit.index(first_content)
        unit.insert(place, notes)
    if notes is not None:
        notes.append(note)
        return
    extensions = (
        element for element in unit.iterchildren(etree.Element) if element.tag != qualified(unit, name_of(element))
    )
    first_extension = next(extensions, None)
    unit.insert(len(unit) if first_extension is None else unit.index(first_extension), note)


def append_unused(root: Element, old_units: dict[UnitKey, Element]) -> None:
    """Keep the translated units that only the previous file has, at the end of their file or else of the first."""
    bodies = {file_name_of(file): next(file.iterchildren("{*}body"), file) for file in root.iterchildren("{*}file")}
    first_body = next(iter(bodies.values()))
    for key, old in old_units.items():
        if any(is_translated(segment) for segment in segments_of(old)):
            bodies.get(key.file_name, first_body).append(old)
