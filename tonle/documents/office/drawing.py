"""DrawingML: the text of charts, diagrams and slides."""

from collections.abc import Container

from tonle.documents.io.archive import Element
from tonle.documents.office.fonts import Writing, ensure
from tonle.documents.office.runs import (
    Mark,
    Span,
    Text,
    child,
    is_properties,
    look_of,
    name_of,
    run_like,
    translate_runs,
    translate_value,
)
from tonle.text.units.unit import Translate

PARAGRAPHS = (
    "{http://schemas.openxmlformats.org/drawingml/2006/main}p",
    "{http://purl.oclc.org/ooxml/drawingml/main}p",
)
DRAWINGS = r"[.](drawing|chart|chartex|chartshapes|diagramData|diagramDrawing)\+xml"  # their content types
OLD_WORKBOOKS = "Chart labels were translated, but not their workbooks. Editing the data brings the old ones back."
_LABELS = {"cNvPr": ("title", "descr"), "hlinkClick": ("tooltip",)}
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


def translate_shapes(
    root: Element, writing: Writing, translate: Translate, where: str, leave: Container[Element] = ()
) -> None:
    """All the paragraphs and alt text of a part, but for the text bodies in `leave`."""
    for paragraph in list(root.iter(*PARAGRAPHS)):
        if paragraph.getparent() not in leave:
            translate_drawing(paragraph, writing, translate, where)
    for element in root.iter(*("{*}" + name for name in _LABELS)):
        for label in _LABELS[name_of(element)]:
            translate_value(element, label, translate, f"{where}, a description")


def translate_labels(root: Element, translate: Translate, where: str) -> bool:
    """A chart's copies of the names of its series and categories. True if any changed."""
    changed = False
    for cache in root.iter("{*}strCache", "{*}multiLvlStrCache", "{*}strLit", "{*}strDim", "{*}tx"):
        # A name that was typed in lies right under `tx`, or in its `txData` in the newer kinds of chart.
        paths = ("{*}v", "{*}txData/{*}v") if name_of(cache) == "tx" else (".//{*}v", "{*}lvl/{*}pt")
        for element in (each for path in paths for each in cache.iterfind(path)):
            changed |= translate_value(element, None, translate, f"{where}, a label")
    return changed
