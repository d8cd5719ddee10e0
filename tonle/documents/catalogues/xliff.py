"""XLIFF 1.2 and 2.0. Sources stay as they are, and new targets are marked for review."""

from collections import Counter
from copy import deepcopy
from typing import BinaryIO

from lxml import etree

from tonle.documents.catalogues import messages
from tonle.documents.catalogues.xliff_inline import content, inherited, name_of, translate_content
from tonle.documents.document import Document
from tonle.documents.io.archive import Element, parse_xml
from tonle.errors import Unreadable
from tonle.text.units.unit import Translate

_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_UNTRANSLATED = ("new", "needs-translation", "initial")
_REVIEW_1 = {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"}  # of a target
_REVIEW_2 = {"state": "translated", "subState": "tonle:needs-review"}  # of a segment, before "reviewed"
_STATUS = ("approved", "state", "subState")
_Key = tuple[str, str | None, int]  # the file, the id, and which use of that id it is


def rewrite(document: Document, out: BinaryIO, translate: Translate) -> None:
    root = _parse(document)
    earlier = _previous_units(document, root)
    for key, unit in _units(root):
        for segment in _segments(unit):
            target = segment.find("{*}target")
            if target is not None and messages.is_foreign(document, _language(target)):
                _remove_target(segment)
        if (old := earlier.pop(key, None)) is not None:
            _inherit(unit, old)
        if inherited(unit, "translate") != "no":
            for segment in _segments(unit):
                _fill(document, segment, translate, f"unit {unit.get('id', '')[:100]}")
    homes = {_file_name(file): next(file.iterchildren("{*}body"), file) for file in root.iterchildren("{*}file")}
    for (file_name, _, _), old in earlier.items():
        if any(map(_is_translated, _segments(old))):
            homes.get(file_name, next(iter(homes.values()))).append(old)
    for element, attribute in _declarations(root):
        if not element.get(attribute) or messages.is_foreign(document, element.get(attribute)):
            element.set(attribute, document.target.replace("_", "-"))
    out.write(etree.tostring(root.getroottree(), encoding="UTF-8", xml_declaration=True) + b"\n")


def _parse(document: Document) -> Element:
    root = parse_xml(document, document.path.read_bytes().lstrip(), "it")
    if name_of(root) != "xliff" or root.find("{*}file") is None:
        raise Unreadable(f"{document.name} is not XLIFF: it has no <xliff> with a <file>. Export it as XLIFF.")
    return root


def _declarations(root: Element) -> list[tuple[Element, str]]:
    """Where the target language is declared."""
    if root.get("version", "").startswith("2"):
        return [(root, "trgLang")]
    return [(file, "target-language") for file in root.iterchildren("{*}file")]


def _language(target: Element) -> str | None:
    return target.get(_LANG) or inherited(target, "target-language") or inherited(target, "trgLang")


def _file_name(file: Element) -> str:
    return file.get("original") or file.get("id") or ""


def _units(root: Element) -> list[tuple[_Key, Element]]:
    units, seen = [], Counter[tuple[str, str | None]]()
    for file in root.iterchildren("{*}file"):
        for unit in file.iter("{*}trans-unit", "{*}unit"):
            seen[key := (_file_name(file), unit.get("id") or unit.get("resname"))] += 1
            units.append(((*key, seen[key]), unit))
    return units


def _segments(unit: Element) -> list[Element]:
    """What holds a source and its target."""
    return [each for each in [unit, *unit.iterchildren("{*}segment")] if each.find("{*}source") is not None]


def _source(segment: Element) -> Element:
    return [*segment.iterchildren("{*}source", "{*}seg-source")][-1]


def _previous_units(document: Document, root: Element) -> dict[_Key, Element]:
    if not (previous := messages.previous_of(document)):
        return {}
    old = _parse(previous)
    if _declarations(old)[0][1] != _declarations(root)[0][1]:
        raise Unreadable(f"{previous.name} is in another version of XLIFF. Export both files in the same version.")
    for element, attribute in _declarations(old):
        messages.check_language(previous, element.get(attribute))
    old_files, files = old.findall("{*}file"), root.findall("{*}file")
    if len(old_files) == len(files) == 1:  # tools often put the language in the name
        old_files[0].attrib.update({"original": _file_name(files[0]), "id": ""})
    return dict(_units(old))


def _is_blank(element: Element) -> bool:
    codes = (code for code in element.iterdescendants(etree.Element) if name_of(code) != "mrk")
    return not "".join(map(str, element.itertext())).strip() and next(codes, None) is None


def _is_translated(segment: Element) -> bool:
    target = segment.find("{*}target")
    if target is None or _is_blank(target):
        return False
    state = segment.get("state", "initial") if name_of(segment) == "segment" else target.get("state")
    return state not in _UNTRANSLATED or content(target) != content(_source(segment))


def _is_machine_made(segment: Element) -> bool:
    holder, mark = (
        (segment, _REVIEW_2) if name_of(segment) == "segment" else (segment.findall("{*}target")[0], _REVIEW_1)
    )
    return all(holder.get(name) == value for name, value in mark.items())


def _remove_target(segment: Element) -> None:
    for target in segment.findall("{*}target"):
        if (before := target.getprevious()) is not None:
            before.tail = target.tail
        segment.remove(target)
    for attribute in _STATUS:
        segment.attrib.pop(attribute, "")


def _set_target(segment: Element, target: Element) -> None:
    _remove_target(segment)
    source = _source(segment)
    target.tail, source.tail = source.tail, None
    source.addnext(target)
    source.tail = segment.text


def _inherit(unit: Element, old: Element) -> None:
    """Take the translations whose source is the same. Any other is kept in a note."""
    translated: dict[str, list[Element]] = {}
    for before in reversed([each for each in _segments(old) if _is_translated(each)]):
        translated.setdefault(str(content(before.findall("{*}source")[0])), []).append(before)
    for segment in _segments(unit):
        if same := translated.get(str(content(segment.findall("{*}source")[0]))):
            before = same.pop()
            if _is_translated(segment) and _is_machine_made(before):
                continue
            if name_of(_source(before)) == "seg-source" and name_of(_source(segment)) == "source":
                _source(segment).addnext(_source(before))
            _set_target(segment, before.findall("{*}target")[0])
            segment.attrib.update({name: value for name in _STATUS if (value := before.get(name))})
    known = {note.text for note in unit.iter("{*}note")}
    for note in [note for note in old.iter("{*}note") if note.text not in known]:
        _add_note(unit, note)
    for before in [each for group in translated.values() for each in group]:
        note = etree.Element(unit.tag.removesuffix(name_of(unit)) + "note")
        source, target = ("".join(map(str, before.findall(name)[0].itertext())) for name in ("{*}source", "{*}target"))
        note.text = f"Earlier source: {source}\nIts translation: {target}"
        _add_note(unit, note)


def _add_note(unit: Element, note: Element) -> None:
    if name_of(unit) == "unit" and unit.find("{*}notes") is None:
        first = next(unit.iterchildren("{*}originalData", "{*}segment", "{*}ignorable"), None)
        unit.insert(0 if first is None else unit.index(first), etree.Element(unit.tag.removesuffix("unit") + "notes"))
    next(unit.iterchildren("{*}notes"), unit).append(note)


def _marked_segments(element: Element) -> dict[str | None, Element]:
    return {mark.get("mid"): mark for mark in element.iter("{*}mrk") if mark.get("mtype") == "seg"}


def _fill(document: Document, segment: Element, translate: Translate, where: str) -> None:
    source, old = _source(segment), segment.find("{*}target")
    if old is not None and _is_translated(segment):
        target, marks = deepcopy(old), _marked_segments(source)
        blank = {mid: mark for mid, mark in _marked_segments(target).items() if mid in marks and _is_blank(mark)}
        for mid, mark in blank.items():
            mark.text, mark[:] = marks[mid].text, list(deepcopy(marks[mid]))
        parts = list(blank.values())
        if target.get("state") is None and name_of(segment) != "segment" and content(old) == content(source):
            messages.warn(document, 'Targets that copy their source were kept. Set state="new" to translate them.')
    else:
        target = deepcopy(source)
        target.tag = source.tag.removesuffix(name_of(source)) + "target"
        target.attrib.update({} if old is None else dict(old.attrib))
        parts = [] if _is_blank(source) else list(_marked_segments(target).values()) or [target]
    if not parts:
        return
    segment.append(target)  # for what it inherits
    done = [translate_content(document, part, translate, where) for part in parts]  # all, for the same units each time
    segment.remove(target)
    if not all(done):
        return
    _set_target(segment, target)
    if target.get(_LANG) is not None and messages.is_foreign(document, target.get(_LANG)):
        target.set(_LANG, document.target.replace("_", "-"))
    if name_of(segment) == "segment":
        segment.attrib.update(list(_REVIEW_2.items()))
    else:
        target.attrib.update(list(_REVIEW_1.items()))
