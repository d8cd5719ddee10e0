"""Slides of three points, each with its first word in bold."""

from html import escape
from pathlib import Path

from benchmarks.samples._office import LINKS, SCHEMAS, Part, in_threes, package

NAMESPACES = f'xmlns:p="{SCHEMAS}presentationml/2006/main" xmlns:a="{SCHEMAS}drawingml/2006/main" xmlns:r="{LINKS}"'
MAIN = "ppt/presentation.xml"


def make(path: Path, sentences: list[str]) -> None:
    package(path, deck([shape("".join(map(paragraph, group))) for group in in_threes(sentences)]))


def deck(slides: list[str]) -> list[Part]:
    ids = "".join(f'<p:sldId id="{256 + n}" r:id="slide{n + 1}"/>' for n in range(len(slides)))
    sizes = '<p:sldSz cx="9144000" cy="6858000"/><p:notesSz cx="6858000" cy="9144000"/>'
    xml = f"<p:presentation {NAMESPACES}><p:sldIdLst>{ids}</p:sldIdLst>{sizes}</p:presentation>"
    parts = [Part(MAIN, "presentationml.presentation.main", xml)]
    for number, shapes in enumerate(slides, 1):
        group = '<p:nvGrpSpPr><p:cNvPr id="1" name=""/><p:cNvGrpSpPr/><p:nvPr/></p:nvGrpSpPr><p:grpSpPr/>'
        xml = f"<p:sld {NAMESPACES}><p:cSld><p:spTree>{group}{shapes}</p:spTree></p:cSld></p:sld>"
        parts.append(Part(f"ppt/slides/slide{number}.xml", "presentationml.slide", xml, MAIN, "slide"))
    return parts


def shape(paragraphs: str, placeholder: str = "") -> str:
    names = f'<p:nvSpPr><p:cNvPr id="2" name="Text"/><p:cNvSpPr/><p:nvPr>{placeholder}</p:nvPr></p:nvSpPr>'
    place = '<p:spPr><a:xfrm><a:off x="500000" y="500000"/><a:ext cx="8000000" cy="5500000"/></a:xfrm></p:spPr>'
    return f'<p:sp>{names}{place}<p:txBody><a:bodyPr wrap="square"/>{paragraphs}</p:txBody></p:sp>'


def paragraph(text: str) -> str:
    first, space, rest = escape(text).partition(" ")
    return f'<a:p><a:r><a:rPr b="1"/><a:t>{first}</a:t></a:r><a:r><a:t>{space}{rest}</a:t></a:r></a:p>'
