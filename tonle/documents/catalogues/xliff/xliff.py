"""XLIFF 1.0 to 2.1, and its dialects. Sources stay as they are, and new targets are marked for review."""

import re
from copy import deepcopy
from typing import BinaryIO

from tonle.documents.catalogues import messages
from tonle.documents.catalogues.xliff import bilingual
from tonle.documents.catalogues.xliff.file import XliffFile, language_declarations
from tonle.documents.catalogues.xliff.inline import Syntax, inherited, plain_text, translate_content
from tonle.documents.catalogues.xliff.previous import append_unused, inherit, previous_root
from tonle.documents.catalogues.xliff.segments import (
    copy_content,
    is_blank,
    is_stateless_copy,
    is_translated,
    known_child,
    language_of,
    place_of,
    remove_target,
    review_mark,
    segments_of,
    sentence_marks,
    set_target,
    source_of,
    units_of,
)
from tonle.documents.catalogues.xliff.text_codes import PLURAL_CODES
from tonle.documents.catalogues.xliff.tools import TRADOS, tool_of
from tonle.documents.catalogues.xliff.xcode_plurals import plural_wordings
from tonle.documents.document import Document
from tonle.documents.io.elements import XML_LANG, Element, child, name_of, qualified
from tonle.documents.office.fonts import office_language
from tonle.languages import base_code
from tonle.tasks import interruptible
from tonle.text.units.unit import Translate

_XCODE = "{*}file/{*}header/{*}tool[@tool-id='com.apple.dt.xcode']"
_XCODE_SYNTAX = Syntax(PLURAL_CODES, numbers_arguments=True, accelerators="")
_WPML_FILE_NAME = re.compile(r"[0-9]+-[0-9a-f]{32}")  # a job's number and its hash
_LANGUAGE_IN_NAME = re.compile(r"\.([\w-]+)\.xli?ff?$")  # messages.en.xlf


def rewrite(document: Document, out: BinaryIO, translate: Translate) -> None:
    file = XliffFile(document)
    root = file.root
    old_root = previous_root(document, root)
    tool = tool_of(root)
    if tool:
        bilingual.fill(document, tool, root, old_root, translate)
    else:
        _fill(document, root, old_root, translate)
    # Trados knows a language only with its region.
    tag = office_language(document.target).tag if tool is TRADOS else _language_tag(document)
    for element, attribute in language_declarations(root):
        declared = element.get(attribute)
        if not declared or messages.is_foreign(document, declared):
            element.set(attribute, tag)
    if not document.collecting:
        out.write(file.content())


def _language_tag(document: Document) -> str:
    return document.target.replace("_", "-")


def _fill(document: Document, root: Element, old_root: Element | None, translate: Translate) -> None:
    is_xcode = root.find(_XCODE) is not None
    syntax = _XCODE_SYNTAX if is_xcode else Syntax(PLURAL_CODES)
    units = units_of(root)
    old_units = {}
    if old_root is not None:
        _mark_exported_copies(old_root)
        old_units = units_of(old_root)
    wordings = plural_wordings(document, units.values()) if is_xcode else {}
    wordings |= _take_wordings(document, root)
    _mark_exported_copies(root)
    for key, unit in interruptible(units.items()):
        _remove_foreign_targets(document, unit)
        old = old_units.pop(key, None)
        if old is not None:
            inherit(unit, old)
        if inherited(unit, "translate") != "no":
            for segment in segments_of(unit):
                source = wordings.get(segment, source_of(segment))
                _translate_segment(document, segment, source, syntax, translate, place_of(unit))
    append_unused(root, old_units)


def _take_wordings(document: Document, root: Element) -> dict[Element, Element]:
    """Take the targets out of a catalogue of the source language whose sources are keys, and give each by its segment.

    They are what to translate: in Symfony's messages.en.xlf, a source is often no more than cart.empty.
    """
    in_name = _LANGUAGE_IN_NAME.search(document.name)
    wordings = {}
    for element, attribute in language_declarations(root):
        source_language = element.get("source-language") or element.get("srcLang") or ""
        language = element.get(attribute) or (in_name[1] if in_name else "")
        if not messages.is_foreign(document, language) or base_code(language) != base_code(source_language):
            continue
        segments = [segment for segment in _with_targets(element) if is_translated(segment)]
        keys = [segment for segment in segments if len(plain_text(source_of(segment)).split()) == 1]
        if len(keys) > len(segments) / 2:
            for segment in segments:
                wordings[segment] = known_child(segment, "target")
                remove_target(segment)
    return wordings


def _with_targets(file: Element) -> list[Element]:
    """The segments that have a target."""
    parents = dict.fromkeys(next(target.iterancestors()) for target in file.iter("{*}target"))
    segments = [parent for parent in parents if name_of(parent) in ("trans-unit", "segment")]
    return [segment for segment in segments if child(segment, "source") is not None]


def _mark_exported_copies(root: Element) -> None:
    """Mark as new the targets that only repeat their sources because the exporter fills every target.

    WPML does so for whatever has no translation. Okapi and others do so for the whole file.
    """
    for file in root.iterchildren("{*}file"):
        units = [segment for segment in _with_targets(file) if is_translated(segment)]
        is_wpml = _WPML_FILE_NAME.fullmatch(file.get("original", ""))
        if not is_wpml and not all(map(is_stateless_copy, units)):
            continue
        for unit in filter(is_stateless_copy, units):
            if inherited(unit, "translate") != "no":
                known_child(unit, "target").set("state", "new")


def _remove_foreign_targets(document: Document, unit: Element) -> None:
    for segment in segments_of(unit):
        target = child(segment, "target")
        if target is not None and messages.is_foreign(document, language_of(target)):
            remove_target(segment)


def _translate_segment(
    document: Document, segment: Element, source: Element, syntax: Syntax, translate: Translate, where: str
) -> None:
    """Translate what has no translation. The segment is left as it is if any of that fails."""
    old_target = child(segment, "target")
    if old_target is not None and is_translated(segment):
        target = deepcopy(old_target)
        to_translate = _copy_into_blank_marks(source, target)
        if is_stateless_copy(segment):
            document.warn('Targets that copy their source were kept. Set state="new" to translate them.')
    elif is_blank(source):
        return
    else:
        target = _copy_as_target(source, old_target)
        to_translate = list(sentence_marks(target).values()) or [target]
    if not to_translate:
        return

    segment.append(target)  # for what it inherits
    # All are tried, even after a failure, so that both passes give the same units.
    succeeded = [translate_content(document, element, syntax, translate, where) for element in to_translate]
    is_by_people = document.confidences.take_by_people()
    segment.remove(target)
    if not all(succeeded):
        return
    set_target(segment, target)
    if messages.is_foreign(document, target.get(XML_LANG)):
        target.set(XML_LANG, _language_tag(document))
    marked, attributes = review_mark(segment)
    marked.attrib.update(list(attributes.items()))
    if is_by_people:
        for name in attributes:
            del marked.attrib[name]
        marked.set("state", "translated")


def _copy_as_target(source: Element, old_target: Element | None) -> Element:
    target = deepcopy(source)
    target.tag = qualified(source, "target")
    if old_target is not None:
        target.attrib.update(dict(old_target.attrib))
    return target


def _copy_into_blank_marks(source: Element, target: Element) -> list[Element]:
    """Copy the source's sentences into those that a partly translated target leaves blank, and give those marks."""
    source_marks = sentence_marks(source)
    blank_marks = {
        mark_id: mark for mark_id, mark in sentence_marks(target).items() if mark_id in source_marks and is_blank(mark)
    }
    for mark_id, mark in blank_marks.items():
        copy_content(source_marks[mark_id], mark)
    return list(blank_marks.values())
