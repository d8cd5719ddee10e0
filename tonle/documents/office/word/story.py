"""Reads Word's paragraphs into spans. A field may go on for many of them, so a story's are read in order."""

from collections.abc import Callable
from dataclasses import dataclass

from tonle.documents.document import Document
from tonle.documents.io.archive import Element, unreadable
from tonle.documents.office.runs import Kind, Mark, Piece, Span, Text, child, is_properties, look_of, name_of
from tonle.documents.office.word.styles import is_on, value
from tonle.text.scripts import has_words

Items = list[Text | Mark | Span]
_WRAPPERS = {"hyperlink", "ins", "moveTo", "smartTag", "customXml", "dir", "bdo", "sdt", "fldSimple"}
_FIXED_CONTROLS = {"checkbox", "date", "citation", "picture", "equation"}
_DROPPED = {"proofErr", "lastRenderedPageBreak", "softHyphen", ""}
_BREAKS = {"tab", "ptab", "br", "cr", "oMathPara"}
_ANCHORS = ("Start", "End", "Reference", "Ref", "del", "moveFrom")
_SYMBOL_FONTS = ("Symbol", "Wingdings", "Webdings")
_TRANSLATED_FIELDS = ("HYPERLINK", "TOC")
_DEEPEST_FIELD = 64


@dataclass
class Field:
    items: Items  # the list in which it begins
    start: int
    instruction: str = ""
    shown: int | None = None  # where its displayed text begins

    @property
    def name(self) -> str:
        return "".join(self.instruction.upper().split()[:1]).partition('"')[0]


class Story:
    def __init__(self, document: Document, warn: Callable[[str], None]) -> None:
        self._document, self._warn = document, warn
        self._fields: list[Field] = []

    def read(self, holder: Element) -> Span:
        items: Items = []
        for element in holder:
            name = name_of(element)
            if name == "r":
                self._read_run(element, items)
            elif name in _WRAPPERS:
                items.append(self._wrapper(element))
            elif name not in _DROPPED and not is_properties(element):
                items.append(Mark(_kind(element), [(None, element)]))
        return Span(items, holder)

    def _wrapper(self, element: Element) -> Mark | Span:
        pieces: list[Piece] = [(None, element)]
        holder, settings = element, child(element, "sdtPr")
        if name_of(element) == "sdt":
            content = child(element, "sdtContent")
            if content is None or (settings is not None and _FIXED_CONTROLS.intersection(map(name_of, settings))):
                return Mark("object", pieces)
            holder = content
        if name_of(element) == "fldSimple":
            field = Field([], 0, value(element, "instr"))
            if field.name not in _TRANSLATED_FIELDS:
                self._leave(field, "".join(text.text or "" for text in element.iter("{*}t")))
                return Mark("object" if len(element) else "anchor", pieces)
        span = self.read(holder)
        span.pieces = pieces
        if all(isinstance(item, Mark) for item in span.items):
            kinds = {item.kind for item in span.items if isinstance(item, Mark)}
            return Mark("break" if "break" in kinds else "object" if "object" in kinds else "anchor", pieces)
        return span

    def _read_run(self, run: Element, items: Items) -> None:
        look, properties = look_of(run), child(run, "rPr")
        hidden = is_on(child(properties, "vanish"))
        symbol = value(child(properties, "rFonts"), "ascii").startswith(_SYMBOL_FONTS)
        for element in run:
            name, pieces = name_of(element), list[Piece]([(run, element)])
            text = "-" if name == "noBreakHyphen" else (element.text or "").replace("\n", " ")
            if name in _DROPPED or name == "rPr":
                continue
            if name in ("fldChar", "instrText", "delInstrText"):
                items.append(Mark("break", pieces))  # pins it in place, unless the whole field turns out to be here
                self._follow_field(element, items)
            elif name not in ("t", "noBreakHyphen"):
                items.append(Mark(_kind(element), pieces))
            elif fixed := [each for each in self._fields if each.shown is None or each.name not in _TRANSLATED_FIELDS]:
                self._leave(fixed[0], text)
                items.append(Mark("object", pieces))
            elif hidden or symbol:
                if hidden and has_words(text):
                    self._warn("Hidden text was not translated. Unhide it to have it translated.")
                items.append(Mark("anchor" if hidden else "object", pieces))
            elif text:
                items.append(Text(text, run, element, look))

    def _follow_field(self, element: Element, items: Items) -> None:
        step, fields = value(element, "fldCharType"), self._fields
        if step == "begin":
            fields.append(Field(items, len(items) - 1))
            if len(fields) > _DEEPEST_FIELD:
                raise unreadable(self._document, f"its fields nest more than {_DEEPEST_FIELD} deep")
        elif fields and name_of(element) == "instrText":
            fields[-1].instruction = (fields[-1].instruction + (element.text or "")).lstrip()[:40]
        elif fields and step == "separate":
            fields[-1].shown = len(items) if items is fields[-1].items else 0
        elif fields and step == "end" and (field := fields.pop()).items is items:
            whole, shown = _pieces(items[field.start :]), items[field.shown : -1] if field.shown else []
            if field.name in _TRANSLATED_FIELDS and not all(isinstance(item, Mark) for item in shown):
                before, after = _pieces(items[field.start : field.shown]), _pieces(items[-1:])
                items[field.start :] = [Span(shown, None, whole, before, after)]
            else:
                unseen = field.name in ("XE", "TC", "TA", "NOTEREF")
                items[field.start :] = [Mark("anchor" if unseen else "object", whole)]

    def _leave(self, field: Field, text: str) -> None:
        if has_words(text) and not field.name.startswith("PAGE"):
            self._warn(f"Word fills in {field.name} fields, so their text was left. Update them, or unlink them first.")


def _pieces(items: Items) -> list[Piece]:
    return [
        piece for item in items for piece in ([(item.run, item.element)] if isinstance(item, Text) else item.pieces)
    ]


def _kind(element: Element) -> Kind:
    name = name_of(element)
    if name in _BREAKS:
        return "break"
    if name.endswith(_ANCHORS):
        steps = [value(each, "fldCharType") for each in element.iter("{*}fldChar")]
        return "anchor" if steps.count("begin") == steps.count("end") else "break"
    shape = next(element.iter("{*}anchor", "{*}inline"), None)
    if shape is not None:
        return "anchor" if name_of(shape) == "anchor" else "object"
    return "anchor" if any("position:absolute" in (each.get("style") or "") for each in element) else "object"
