"""The bilingual files of translators' tools, each of which keeps a sentence's status in attributes of its own."""

from collections.abc import Iterator
from copy import deepcopy
from itertools import count
from typing import NamedTuple

from lxml import etree

from tonle.documents.catalogues.xliff.file import is_version_2
from tonle.documents.catalogues.xliff.inline import Syntax, content, plain_text
from tonle.documents.catalogues.xliff.segments import is_blank, sentence_marks, set_target, source_of
from tonle.documents.catalogues.xliff.text_codes import PHRASE_CODES, PLURAL_CODES, TRADOS_CODES
from tonle.documents.io.elements import XML_SPACE, Element, child, qualified
from tonle.text.scripts import has_letters

SDL = "{http://sdl.com/FileTypes/SdlXliff/1.0}"
_MQ = "{MQXliff}"
_M = "{http://www.memsource.com/mxlf/2.0}"
_LOCKED_VALUES = ("true", "locked", "yes", "1")
_LONGEST_SENTENCE_ID = 9  # digits. A judgement: more sentences than a file within the limits has

Status = dict[str, str | None]  # attributes with their values. None is for one that is absent


class Tool(NamedTuple):
    syntax: Syntax
    locked: str  # the attribute that says so
    stage: str  # the attribute that says how far a sentence has come
    unconfirmed: tuple[str | None, ...]  # its values until a person has confirmed the sentence
    origin: str  # the attribute that says where a target came from
    copied: tuple[str | None, ...]  # its values for a copy of the source that is only there to be typed over
    not_started: Status  # every attribute that describes a target, for a sentence that has none
    machine_made: Status  # those that differ for a draft from machine translation


TRADOS = Tool(
    Syntax(TRADOS_CODES, keeps_space=True),
    locked="locked",
    stage="conf",
    unconfirmed=(None, "Unspecified", "Draft"),
    origin="origin",
    copied=(None, "source", "not-translated"),
    not_started=dict.fromkeys(["conf", "origin", "origin-system", "percent", "text-match", "struct-match"]),
    machine_made={"conf": "Draft", "origin": "mt", "origin-system": "Tonle"},
)
_MEMOQ = Tool(
    Syntax(PLURAL_CODES, keeps_space=True, has_arguments_in_codes=False),
    locked=_MQ + "locked",
    stage=_MQ + "status",
    unconfirmed=(None, "NotStarted", "PartiallyEdited", "PreTranslated", "MachineTranslated"),
    origin=_MQ + "status",
    copied=(None, "NotStarted", "PartiallyEdited"),
    not_started={_MQ + "status": "NotStarted", _MQ + "percent": None},
    machine_made={_MQ + "status": "MachineTranslated"},
)
_PHRASE = Tool(
    Syntax(PHRASE_CODES, keeps_space=True),
    locked=_M + "locked",
    stage=_M + "confirmed",
    unconfirmed=(None, "0", "false"),
    origin=_M + "trans-origin",
    copied=(None, "null"),
    not_started={_M + "confirmed": "0", _M + "trans-origin": "null", _M + "score": "0.0", _M + "gross-score": "0.0"},
    machine_made={_M + "trans-origin": "mt"},
)


def tool_of(root: Element) -> Tool | None:
    """The tool whose file this is, if any. Ordinary exports may declare a tool's namespace and not use it."""
    if is_version_2(root):
        return None
    if root.get(SDL + "version") or root.find(f".//{SDL}seg-defs") is not None:
        return TRADOS
    for unit in root.iter("{*}trans-unit"):
        for tool in (_MEMOQ, _PHRASE):
            if unit.get(tool.stage) or unit.get(tool.locked):
                return tool
    return None


class Sentence(NamedTuple):
    """What a tool shows as one row: a whole unit, or one <mrk> of it."""

    tool: Tool
    unit: Element
    source: Element
    target: Element
    status: Element  # what has the attributes: the unit, or in Trados its <sdl:seg>

    @property
    def is_locked(self) -> bool:
        return self.status.get(self.tool.locked, "").lower() in _LOCKED_VALUES

    @property
    def is_confirmed(self) -> bool:
        return self.status.get(self.tool.stage) not in self.tool.unconfirmed

    @property
    def is_copy(self) -> bool:
        return content(self.target) == content(self.source)

    @property
    def is_translated(self) -> bool:
        """Whether it has a target other than a mere copy of the source, or someone has confirmed what it has."""
        if self.is_confirmed:
            return True
        if is_blank(self.target):
            return False
        return self.status.get(self.tool.origin) not in self.tool.copied or not self.is_copy

    @property
    def is_machine_made(self) -> bool:
        is_marked = all(self.status.get(name) == value for name, value in self.tool.machine_made.items())
        return is_marked and not self.is_confirmed

    def set_status(self, status: Status) -> None:
        """Replace all that is said about its target."""
        for name, value in (self.tool.not_started | status).items():
            if value is None:
                self.status.attrib.pop(name, "")
            else:
                self.status.set(name, value)

    def clear(self) -> None:
        self.target.text = None
        del self.target[:]
        self.set_status({})


def segment_for_trados(units: list[Element]) -> None:
    """Make one sentence of each unit that Trados has not yet divided, as it keeps translations by sentence."""
    ids = [mark_id or "" for unit in units for mark_id in sentence_marks(unit)]
    numbers = [int(mark_id) for mark_id in ids if mark_id.isdecimal() and len(mark_id) <= _LONGEST_SENTENCE_ID]
    new_ids = count(max(numbers, default=0) + 1)
    for unit in units:
        source = source_of(unit)
        target = child(unit, "target")
        has_target = target is not None and not is_blank(target)
        if child(unit, "seg-source") is not None or has_target or not has_letters(plain_text(source)):
            continue
        mark = deepcopy(source)
        mark.tag = qualified(unit, "mrk")
        mark.tail = None
        mark.attrib.clear()
        mark.attrib.update({"mtype": "seg", "mid": str(next(new_ids))})
        segmented = unit.makeelement(qualified(unit, "seg-source"))
        segmented.append(mark)
        source.addnext(segmented)


def sentences_of(tool: Tool, unit: Element) -> Iterator[Sentence]:
    """A unit's sentences. Each is given an empty target and a status if it lacks them."""
    source = source_of(unit)
    marks = sentence_marks(source)
    if not marks and (tool is TRADOS or is_blank(source)):
        return
    target = child(unit, "target")
    if target is None or (marks and _is_empty_and_unlike(target, source)):
        target = _empty_target(source, marks=bool(marks))
        set_target(unit, target)
    if not marks:
        yield Sentence(tool, unit, source, target, unit)
        return
    target_marks = sentence_marks(target)
    statuses = _trados_statuses(unit, list(marks)) if tool is TRADOS else {}
    for mark_id, mark in marks.items():
        if mark_id in target_marks:
            yield Sentence(tool, unit, mark, target_marks[mark_id], statuses.get(mark_id, unit))


def _is_empty_and_unlike(target: Element, source: Element) -> bool:
    """Whether a target has nothing in its sentences, and has other sentences than its source or other codes between."""
    marks = sentence_marks(target)
    if plain_text(target).strip() or not all(map(is_blank, marks.values())):
        return False
    if marks.keys() != sentence_marks(source).keys():
        return True
    return not is_blank(target) and len(content(target)) != len(content(_empty_target(source, marks=True)))


def _empty_target(source: Element, marks: bool) -> Element:
    """A target with nothing in its sentences, but with what lies between them."""
    target = deepcopy(source)
    target.tag = qualified(source, "target")
    for name in list(target.attrib):
        if name != XML_SPACE:
            del target.attrib[name]
    for sentence in list(sentence_marks(target).values()) if marks else [target]:
        sentence.text = None
        del sentence[:]
    return target


def _trados_statuses(unit: Element, mark_ids: list[str | None]) -> dict[str | None, Element]:
    """The <sdl:seg> of each mark, which is added if there is none."""
    definitions = child(unit, "seg-defs")
    if definitions is None:
        definitions = etree.SubElement(unit, SDL + "seg-defs")
    by_id = {status.get("id"): status for status in definitions.iterchildren(SDL + "seg")}
    statuses = {}
    for mark_id in mark_ids:
        status_id = (mark_id or "").replace("_x0020_", " ")  # a sentence that was split is "5 a" and "5_x0020_a"
        status = by_id.get(status_id, by_id.get(mark_id))
        statuses[mark_id] = etree.SubElement(definitions, SDL + "seg", id=status_id) if status is None else status
    return statuses
