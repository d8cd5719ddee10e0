"""DrawingML: the text of charts, diagrams and slides."""

from collections.abc import Container, Iterator
from functools import partial

from tonle.documents.io.elements import Element, child, name_of, translate_value
from tonle.documents.office.fonts import OfficeLanguage
from tonle.documents.office.run_units import translate_runs
from tonle.documents.office.runs import (
    InlineMark,
    MarkKind,
    RunGroup,
    RunItem,
    RunText,
    SourceElement,
    ensure_child,
    formatting_of,
    is_properties,
    run_like,
)
from tonle.text.units.unit import Translate

DRAWING_PARAGRAPHS = (
    "{http://schemas.openxmlformats.org/drawingml/2006/main}p",  # transitional
    "{http://purl.oclc.org/ooxml/drawingml/main}p",  # strict
)
# A pattern for the content types of drawings, such as application/vnd.ms-office.chartex+xml.
DRAWING_TYPES = r"[.](drawing|chart|chartex|chartshapes|diagramData|diagramDrawing)\+xml"
CHART_DATA_WARNING = "Chart labels were translated, but not their workbooks. Editing the data brings the old ones back."
_TEXT_ATTRIBUTES = {"cNvPr": ("title", "descr"), "hlinkClick": ("tooltip",)}
# The schema's order of a run's properties, as far as the last that is written here.
_RUN_PROPERTIES = """ln noFill solidFill gradFill blipFill pattFill grpFill effectLst effectDag highlight uLnTx uLn
uFillTx uFill latin ea cs"""
RUN_ORDER = _RUN_PROPERTIES.split()


def translate_shapes(
    root: Element, language: OfficeLanguage, translate: Translate, where: str, leave: Container[Element] = ()
) -> None:
    """Translate all the paragraphs and alt text of a part, but for the text bodies in `leave`."""
    # A link's tooltip is part of a run's formatting. So it is translated after the runs are read, and before they
    # are copied: otherwise the units would depend on the translations.
    elements = [paragraph for paragraph in root.iter(*DRAWING_PARAGRAPHS) if paragraph.getparent() not in leave]
    paragraphs = {element: _read_paragraph(element) for element in elements}
    for element in root.iter(*("{*}" + name for name in _TEXT_ATTRIBUTES)):
        for attribute in _TEXT_ATTRIBUTES[name_of(element)]:
            translate_value(element, attribute, translate, f"{where}, a description")
    for element, runs in paragraphs.items():
        _translate_read_paragraph(element, runs, language, translate, where)


def translate_drawing_paragraph(paragraph: Element, language: OfficeLanguage, translate: Translate, where: str) -> None:
    _translate_read_paragraph(paragraph, _read_paragraph(paragraph), language, translate, where)


def _translate_read_paragraph(
    paragraph: Element, runs: RunGroup, language: OfficeLanguage, translate: Translate, where: str
) -> None:
    changed = translate_runs(runs, translate, where, partial(_write_runs, language))
    if changed and language.right_to_left:
        ensure_child(paragraph, "pPr").set("rtl", "1")


def translate_chart_labels(root: Element, translate: Translate, where: str) -> bool:
    """Translate a chart's copies of the names of its series and categories. True if any changed."""
    changed = False
    for label in chart_labels(root):
        if translate_value(label, None, translate, f"{where}, a label"):
            changed = True
    return changed


def chart_labels(root: Element) -> Iterator[Element]:
    """The elements that hold the names of a chart's series and categories."""
    for cache in root.iter("{*}strCache", "{*}multiLvlStrCache", "{*}strLit", "{*}strDim", "{*}tx"):
        # A name that was typed in lies right under `tx`, or in its `txData` in the newer kinds of chart.
        paths = ("{*}v", "{*}txData/{*}v") if name_of(cache) == "tx" else (".//{*}v", "{*}lvl/{*}pt")
        for path in paths:
            yield from cache.iterfind(path)


def _read_paragraph(paragraph: Element) -> RunGroup:
    items: list[RunItem] = []
    for element in paragraph:
        name = name_of(element)
        text = child(element, "t") if name == "r" else None
        if text is not None:
            items.append(RunText(text.text or "", element, text, formatting_of(element)))
        elif not is_properties(element):
            kind: MarkKind = "break" if name == "br" else "object"
            items.append(InlineMark(kind, [SourceElement(element)]))
    return RunGroup(items, paragraph)


def _write_runs(language: OfficeLanguage, template: Element, text: str) -> list[Element]:
    run = run_like(template, text)
    properties = ensure_child(run, "rPr")
    properties.set("lang", language.tag)
    properties.attrib.pop("err", "")  # the source's spelling mistake
    if language.font:
        font = ensure_child(properties, "cs", RUN_ORDER)
        font.attrib.clear()
        font.set("typeface", language.font)
    return [run]
