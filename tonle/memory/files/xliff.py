"""XLIFF 1 and 2, and the bilingual files of Trados, memoQ and Phrase. Only a person's translations are taken."""

import re
from collections.abc import Iterator

from tonle.documents.catalogues.xliff.inline import LAYOUT_LINE_END, Syntax, inherited, plain_text, read_content
from tonle.documents.catalogues.xliff.segments import (
    is_translated,
    known_child,
    language_of,
    place_of,
    segments_of,
    sentence_marks,
    source_of,
)
from tonle.documents.catalogues.xliff.text_codes import PLURAL_CODES
from tonle.documents.catalogues.xliff.tools import Tool, sentences_of, tool_of
from tonle.documents.document import Document
from tonle.documents.io.elements import XML_LANG, XML_SPACE, Element, child, name_of
from tonle.errors import Unreadable
from tonle.memory.files.pairs import Languages, Pair, Reading, Side, Skipped, is_reversed, settle_languages, turned
from tonle.memory.files.xml_stream import stream_elements

_UNITS = ("trans-unit", "unit")
_SYNTAX = Syntax(PLURAL_CODES)
_TELLING_UNITS = 20  # at the start of a file, that show which tool made it. A judgement
_APPROVED_STATES = ("final", "signed-off", "reviewed")
_DRAFT_STATE = re.compile(r"new$|initial$|(?:x-)?needs-|.*(?:reject|draft|fuzzy)", re.IGNORECASE)
# In a state or its qualifier: mt-suggestion, leveraged-mt, x-machine-translated, or Tonle's own tonle:needs-review.
_NOT_BY_A_PERSON = re.compile(r"\bmt\b|machine|fuzzy|suggestion|reject|needs-review", re.IGNORECASE)
_NO_TRANSLATION = "it has no translation"
_UNAPPROVED = "its translation is a machine's, or is not yet approved"


def read(document: Document, wanted: Languages) -> Reading:
    source, target = wanted
    if not (source and target):
        stated = {_languages_of(unit) for unit in stream_elements(document, *_UNITS)}
        fitting = [languages for languages in stated if is_reversed(languages, wanted) is not None] or [*stated]
        choices = {settle_languages(document.name, languages, wanted) for languages in fitting}
        source, target = min(choices, default=(None, None))
        if not (source and target) or any(
            is_reversed(Languages(*each), Languages(source, target)) is None for each in choices
        ):
            raise Unreadable(f"{document.name} does not have one pair of languages. Give `source` and `target`.")
    return Reading(source, target, _pairs(document, Languages(source, target)))


def _languages_of(unit: Element) -> Languages:
    source = child(unit, "source")
    target = child(unit, "target")
    own_source = None if source is None else source.get(XML_LANG)
    return Languages(
        inherited(unit, "source-language") or inherited(unit, "srcLang") or own_source,
        language_of(unit if target is None else target),
    )


def _pairs(document: Document, wanted: Languages) -> Iterator[Pair | Skipped]:
    tool = None
    for number, unit in enumerate(stream_elements(document, *_UNITS)):
        if not tool and number < _TELLING_UNITS:
            tool = tool_of(unit.getroottree().getroot())
        if inherited(unit, "translate") == "no" or unit.get("restype") == "x-gettext-domain-header":
            continue
        place = f"{place_of(unit).replace('unit', 'Unit', 1).strip()} (line {unit.sourceline})"
        stated = _languages_of(unit)
        reverse = is_reversed(stated, wanted)
        if reverse is None:
            yield Skipped(place, f"it is from {stated}, not from {wanted}")
            continue
        try:
            for segment in segments_of(unit):
                pairs = _pairs_of_tool(tool, segment, place) if tool else _pairs_of_segment(segment, place)
                yield from (turned(pair, reverse) for pair in pairs)
        except RecursionError:
            yield Skipped(place, "its tags nest too deeply")


def _pairs_of_tool(tool: Tool, unit: Element, place: str) -> Iterator[Pair | Skipped]:
    for sentence in sentences_of(tool, unit):
        if not sentence.is_translated:
            yield Skipped(place, _NO_TRANSLATION)
        elif not sentence.is_confirmed or _DRAFT_STATE.match(sentence.status.get(tool.stage, "")):
            yield Skipped(place, _UNAPPROVED)
        else:
            yield _pair(place, sentence.source, sentence.target, tool.syntax, is_approved=True)


def _pairs_of_segment(segment: Element, place: str) -> Iterator[Pair | Skipped]:
    if not is_translated(segment):
        yield Skipped(place, _NO_TRANSLATION)
        return
    target = known_child(segment, "target")
    status = segment if name_of(segment) == "segment" else target
    state = status.get("state", "")
    is_approved = state in _APPROVED_STATES or segment.get("approved") == "yes"
    remarks = " ".join(status.get(name, "") for name in ("state", "state-qualifier", "subState"))
    if not is_approved and (
        segment.get("approved") == "no" or _DRAFT_STATE.match(state) or _NOT_BY_A_PERSON.search(remarks)
    ):
        yield Skipped(place, _UNAPPROVED)
        return
    source_marks = sentence_marks(source_of(segment))
    target_marks = sentence_marks(target)
    if source_marks and source_marks.keys() == target_marks.keys():
        for mark_id, mark in source_marks.items():
            yield _pair(place, mark, target_marks[mark_id], _SYNTAX, is_approved)
    else:
        yield _pair(place, known_child(segment, "source"), target, _SYNTAX, is_approved)


def _pair(place: str, source: Element, target: Element, syntax: Syntax, is_approved: bool) -> Pair:
    return Pair(place, _side(source, syntax), _side(target, syntax), syntax.accelerators, is_approved)


def _side(element: Element, syntax: Syntax) -> Side:
    builder = read_content(element, syntax)
    unit = builder.unit()
    has_line_end = any(isinstance(part, str) and "\n" in part for part in unit)
    if has_line_end and not syntax.keeps_space and inherited(element, XML_SPACE) != "preserve":
        unit = [LAYOUT_LINE_END.sub(" ", part) if isinstance(part, str) else part for part in unit]
    markup = {}
    links = {}
    for tag, code in builder.markup.items():
        if isinstance(code, str):
            markup[tag] = code
            continue
        links[tag] = code.get("id", "")
        holds_words = tag.kind in ("open", "close") and name_of(code) in ("g", "pc", "mrk")
        markup[tag] = "" if holds_words else plain_text(code) or code.get("equiv-text") or code.get("equiv", "")
    return Side(unit, markup, links)
