"""Reads the paragraphs of a story, which is Word's name for one flow of text: the body, a note or a text box.

A field, such as a page number or a table of contents, is a row of runs: "begin", its instruction, "separate", the
result that is shown, and "end". It may go on for many paragraphs, so a story's paragraphs are read in order.
"""

from dataclasses import dataclass

from tonle.documents.document import Document
from tonle.documents.io.archive import unreadable
from tonle.documents.io.elements import Element, child, name_of
from tonle.documents.office.runs import (
    InlineMark,
    MarkKind,
    RunGroup,
    RunItem,
    RunText,
    SourceElement,
    formatting_of,
    is_properties,
)
from tonle.documents.office.word.styles import is_on, value
from tonle.text.scripts import has_words

_WRAPPERS = {"hyperlink", "ins", "moveTo", "smartTag", "customXml", "dir", "bdo", "sdt", "fldSimple"}
_FIXED_CONTROLS = {"checkbox", "date", "citation", "picture", "equation"}
_DROPPED = {"proofErr", "lastRenderedPageBreak", "softHyphen", ""}  # "" is an XML comment
_BREAKS = {"tab", "ptab", "br", "cr", "oMathPara"}
_ANCHOR_ENDINGS = ("Start", "End", "Reference", "Ref", "del", "moveFrom")
_SYMBOL_FONTS = ("Symbol", "Wingdings", "Webdings")
_FIELD_CODES = ("fldChar", "instrText", "delInstrText")
_TRANSLATED_FIELDS = ("HYPERLINK", "TOC")
_ANCHOR_FIELDS = ("XE", "TC", "TA", "NOTEREF")  # entries for an index or a table, and a repeated footnote mark
# A judgement: far deeper than real fields go. It bounds the work for each text, which looks at every open field.
_DEEPEST_FIELD = 64
# Only an instruction's first word is used, and this is ample for the name of any field.
_KEPT_INSTRUCTION_LENGTH = 40


@dataclass
class _OpenField:
    """A field whose end has not been read."""

    items: list[RunItem]  # the list in which it begins
    start: int  # the index of its "begin" in that list
    instruction: str = ""
    result_start: int | None = None  # None while the instruction goes on. 0 if the result begins in another list


class StoryReader:
    """Reads one story's paragraphs, and keeps track of the fields that are open."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._fields: list[_OpenField] = []

    def read(self, holder: Element) -> RunGroup:
        """Read a paragraph, or an element in one that holds runs."""
        items: list[RunItem] = []
        for element in holder:
            name = name_of(element)
            if name == "r":
                self._read_run(element, items)
            elif name in _WRAPPERS:
                items.append(self._read_wrapper(element))
            elif name not in _DROPPED and not is_properties(element):
                items.append(InlineMark(_mark_kind(element), [SourceElement(element)]))
        return RunGroup(items, holder)

    def _read_wrapper(self, wrapper: Element) -> InlineMark | RunGroup:
        """Read an element around runs, such as a link. It is one mark if there is nothing in it to translate."""
        source = [SourceElement(wrapper)]
        holder = wrapper
        if name_of(wrapper) == "sdt":
            content = child(wrapper, "sdtContent")
            if content is None or _is_fixed_control(wrapper):
                return InlineMark("object", source)
            holder = content
        elif name_of(wrapper) == "fldSimple":
            field_name = _field_name(value(wrapper, "instr"))
            if field_name not in _TRANSLATED_FIELDS:
                result = "".join(text.text or "" for text in wrapper.iter("{*}t"))
                self._warn_of_field(field_name, result)
                return InlineMark("object" if len(wrapper) else "anchor", source)

        group = self.read(holder)
        if _are_all_marks(group.items):
            return InlineMark(_combined_kind(group.items), source)
        group.source = source
        return group

    def _read_run(self, run: Element, items: list[RunItem]) -> None:
        formatting = formatting_of(run)
        properties = child(run, "rPr")
        is_hidden = is_on(child(properties, "vanish"))
        is_symbol = value(child(properties, "rFonts"), "ascii").startswith(_SYMBOL_FONTS)
        for element in run:
            name = name_of(element)
            if name in ("t", "noBreakHyphen"):
                text = "-" if name == "noBreakHyphen" else (element.text or "").replace("\n", " ")
                if kind := self._leave_text(text, is_hidden, is_symbol):
                    items.append(InlineMark(kind, [SourceElement(element, run)]))
                elif text:
                    items.append(RunText(text, run, element, formatting))
            elif name in _FIELD_CODES:
                # A break pins it in place, unless the whole field turns out to be in this list.
                items.append(InlineMark("break", [SourceElement(element, run)]))
                self._follow_field(element, items)
            elif name != "rPr" and name not in _DROPPED:
                items.append(InlineMark(_mark_kind(element), [SourceElement(element, run)]))

    def _leave_text(self, text: str, is_hidden: bool, is_symbol: bool) -> MarkKind | None:
        """If a text must stay as it is, tell the user and give the kind of mark that stands for it."""
        for field in self._fields:
            field_name = _field_name(field.instruction)
            if field.result_start is None or field_name not in _TRANSLATED_FIELDS:
                self._warn_of_field(field_name, text)
                return "object"
        if is_hidden:
            if has_words(text):
                self._document.warn("Hidden text was not translated. Unhide it to have it translated.")
            return "anchor"
        return "object" if is_symbol else None

    def _follow_field(self, code: Element, items: list[RunItem]) -> None:
        """Take note of a field's code, which is the last of the items."""
        step = value(code, "fldCharType")
        if step == "begin":
            self._fields.append(_OpenField(items, start=len(items) - 1))
            if len(self._fields) > _DEEPEST_FIELD:
                raise unreadable(self._document, f"its fields nest more than {_DEEPEST_FIELD} deep")
            return
        if not self._fields:
            return

        field = self._fields[-1]
        if name_of(code) == "instrText":
            instruction = field.instruction + (code.text or "")
            field.instruction = instruction.lstrip()[:_KEPT_INSTRUCTION_LENGTH]
        elif step == "separate":
            field.result_start = len(items) if field.items is items else 0
        elif step == "end":
            self._fields.pop()
            if field.items is items:
                items[field.start :] = [_whole_field(field)]

    def _warn_of_field(self, name: str, text: str) -> None:
        if has_words(text) and not name.startswith("PAGE"):
            self._document.warn(
                f"Word fills in {name} fields, so their text was left. Update them, or unlink them first."
            )


def _field_name(instruction: str) -> str:
    """An instruction's first word, in capitals. A quotation mark may follow it with no space between."""
    words = instruction.upper().split()
    return words[0].partition('"')[0] if words else ""


def _whole_field(field: _OpenField) -> InlineMark | RunGroup:
    """One item for a field that has just ended in the list in which it began."""
    items = field.items
    name = _field_name(field.instruction)
    source = _source_of(items[field.start :])
    result = items[field.result_start : -1] if field.result_start else []
    if name in _TRANSLATED_FIELDS and not _are_all_marks(result):
        before = _source_of(items[field.start : field.result_start])
        after = _source_of(items[-1:])
        return RunGroup(result, source=source, before=before, after=after)
    return InlineMark("anchor" if name in _ANCHOR_FIELDS else "object", source)


def _source_of(items: list[RunItem]) -> list[SourceElement]:
    source = []
    for item in items:
        if isinstance(item, RunText):
            source.append(SourceElement(item.element, item.run))
        else:
            source += item.source
    return source


def _is_fixed_control(control: Element) -> bool:
    """Whether a content control holds something other than wording, such as a date."""
    settings = child(control, "sdtPr")
    return settings is not None and any(name_of(setting) in _FIXED_CONTROLS for setting in settings)


def _are_all_marks(items: list[RunItem]) -> bool:
    return all(isinstance(item, InlineMark) for item in items)


def _combined_kind(marks: list[RunItem]) -> MarkKind:
    """The kind of one mark that stands for all of these."""
    kinds = {mark.kind for mark in marks if isinstance(mark, InlineMark)}
    if "break" in kinds:
        return "break"
    return "object" if "object" in kinds else "anchor"


def _mark_kind(element: Element) -> MarkKind:
    name = name_of(element)
    if name in _BREAKS:
        return "break"
    if name.endswith(_ANCHOR_ENDINGS):
        # Deleted text may hold one end of a field, and then it must not move.
        steps = [value(code, "fldCharType") for code in element.iter("{*}fldChar")]
        return "anchor" if steps.count("begin") == steps.count("end") else "break"
    return "anchor" if _is_floating(element) else "object"


def _is_floating(element: Element) -> bool:
    """Whether this is a picture or shape that lies outside the line of text, in DrawingML or the older VML."""
    placement = next(element.iter("{*}anchor", "{*}inline"), None)
    if placement is not None:
        return name_of(placement) == "anchor"
    return any("position:absolute" in (shape.get("style") or "") for shape in element)
