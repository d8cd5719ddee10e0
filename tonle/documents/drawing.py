"""DrawingML: the text of charts, diagrams and slides."""

from tonle.documents.archive import Element
from tonle.documents.fonts import Writing, ensure
from tonle.documents.runs import Mark, Span, Text, child, is_properties, look_of, name_of, run_like, translate_runs
from tonle.text.units import Translate

PARAGRAPHS = (
    "{http://schemas.openxmlformats.org/drawingml/2006/main}p",
    "{http://purl.oclc.org/ooxml/drawingml/main}p",
)
_ORDER = "ln noFill solidFill gradFill blipFill pattFill grpFill effectLst effectDag highlight uLnTx uLn uFillTx uFill"
_RUN_ORDER = [*_ORDER.split(), "latin", "ea", "cs"]


def translate_drawing(paragraph: Element, writing: Writing, translate: Translate, where: str) -> None:
    def write(model: Element, text: str) -> list[Element]:
        run = run_like(model, text)
        properties = ensure(run, "rPr")
        properties.set("lang", writing.tag)
        properties.attrib.pop("err", "")
        if writing.font:
            font = ensure(properties, "cs", _RUN_ORDER)
            font.attrib.clear()
            font.set("typeface", writing.font)
        return [run]

    span = Span([], paragraph)
    for element in paragraph:
        if name_of(element) == "r" and (text := child(element, "t")) is not None:
            span.items.append(Text(text.text or "", element, text, look_of(element)))
        elif not is_properties(element):
            span.items.append(Mark("break" if name_of(element) == "br" else "object", [(None, element)]))
    if translate_runs(span, translate, where, write) and writing.right_to_left:
        ensure(paragraph, "pPr").set("rtl", "1")
