"""Legacy Khmer fonts in DrawingML: slides, shapes, diagrams and charts."""

from collections.abc import Container
from contextlib import AbstractContextManager, nullcontext

from tonle.documents.document import Document
from tonle.documents.io.elements import Element, child
from tonle.documents.office.drawing import DRAWING_PARAGRAPHS, RUN_ORDER, chart_labels
from tonle.documents.office.legacy.drawing_styles import DrawingStyles
from tonle.documents.office.legacy.reading import (
    KHMER,
    KHMER_FONT,
    LATIN_FONT,
    FontText,
    hiding,
    names_legacy_font,
    read_runs,
    read_text,
    unicode_size,
)
from tonle.documents.office.runs import ensure_child
from tonle.text.khmer.legacy_fonts import legacy_family

_UNITS_A_POINT = 100
_CHART_SIZE = "1000"  # Office's size for a chart's text that nothing gives one


def reading_drawing(
    document: Document, root: Element, styles: DrawingStyles, leave: Container[Element] = ()
) -> AbstractContextManager[None]:
    """Convert a part's Limon text, and hide its other legacy text for a while. The text bodies in `leave` stay."""
    if not styles.names_legacy_font and not names_legacy_font(root, "latin"):
        return nullcontext()
    unreadable = []
    for paragraph in root.iter(*DRAWING_PARAGRAPHS):
        if paragraph.getparent() not in leave:
            unreadable += _read_paragraph(document, paragraph, styles)
    unreadable += _read_chart_labels(document, root, styles)
    return hiding(unreadable)


def _read_paragraph(document: Document, paragraph: Element, styles: DrawingStyles) -> list[Element]:
    """Convert a paragraph's Limon runs, and give the text elements of those in other legacy fonts."""
    runs = list(paragraph.iterchildren("{*}r", "{*}fld", "{*}br"))
    looks = [styles.font_and_size(paragraph, child(run, "rPr")) for run in runs]
    texts = [FontText(font, run.findtext("{*}t", "")) for run, (font, _) in zip(runs, looks, strict=True)]
    unreadable = []
    for run, (_, size), reading in zip(runs, looks, read_runs(document, texts), strict=True):
        element = child(run, "t")
        if reading.kind == "unreadable" and element is not None:
            unreadable.append(element)
        elif reading.kind == "mislabelled":
            _set_font(ensure_child(run, "rPr"), "latin", LATIN_FONT)
        elif reading.kind == "converted":
            _restyle(ensure_child(run, "rPr"), size)
            if element is not None:
                element.text = reading.text
    return unreadable


def _read_chart_labels(document: Document, root: Element, styles: DrawingStyles) -> list[Element]:
    """Convert a chart's labels, or give them if they cannot be read. Their font is set apart from them, in a txPr."""
    legacy_font = ""
    for properties in root.iterfind(".//{*}txPr/{*}p/{*}pPr/{*}defRPr"):
        paragraph = next(properties.iterancestors(*DRAWING_PARAGRAPHS), properties)
        font, _ = styles.font_and_size(paragraph, properties)
        family = legacy_family(font)
        if family:
            legacy_font = font
        if family == "limon":
            _restyle(properties, properties.get("sz", _CHART_SIZE))
    if not legacy_font:
        return []

    unreadable = []
    for label in list(chart_labels(root)):
        reading = read_text(document, legacy_font, label.text or "")
        if reading.kind == "unreadable":
            unreadable.append(label)
        elif reading.kind == "converted":
            label.text = reading.text
    return unreadable


def _restyle(properties: Element, old_size: str) -> None:
    _set_font(properties, "latin", LATIN_FONT)
    _set_font(properties, "cs", KHMER_FONT)
    properties.set("lang", KHMER.tag)
    if size := unicode_size(old_size, _UNITS_A_POINT):
        properties.set("sz", str(round(size)))


def _set_font(properties: Element, script: str, typeface: str) -> None:
    font = ensure_child(properties, script, RUN_ORDER)
    font.attrib.clear()
    font.set("typeface", typeface)
