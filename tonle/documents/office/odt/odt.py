"""OpenDocument text: which parts and elements hold text, and what its styles must say about the language."""

from functools import partial
from typing import BinaryIO

from tonle.documents.document import Document
from tonle.documents.io.archive import Element, open_archive, unreadable
from tonle.documents.office.fonts import Writing, writing_of
from tonle.documents.office.odt.paragraph import OFFICE, STYLE, TEXT, Paragraph
from tonle.documents.office.runs import Look, translate_value
from tonle.text.units.unit import Translate

_FO = "{urn:oasis:names:tc:opendocument:xmlns:xsl-fo-compatible:1.0}"
_SVG = "{urn:oasis:names:tc:opendocument:xmlns:svg-compatible:1.0}"
_UNSEEN = ("rsid", "language", "country", "script", "rfc-language")


def rewrite(document: Document, out: BinaryIO, translate: Translate) -> None:
    with open_archive(document) as archive:
        if "content.xml" not in archive.names:
            raise unreadable(document, "it is not an OpenDocument text")

        def replacement(part: str) -> bytes | None:
            if part.rpartition("/")[2] in ("content.xml", "styles.xml") and next(archive.blocks(part), None):
                return archive.edited(part, partial(_translate_part, document, translate, part))
            return None

        archive.rewrite(out, replacement)


def _translate_part(document: Document, translate: Translate, part: str, root: Element) -> None:
    place = {"content.xml": "body", "styles.xml": "headers and footers"}.get(part, "a chart")
    if "/" in part and root.find(f"{OFFICE}body/{OFFICE}chart") is None:
        warning = "An embedded spreadsheet or drawing was not translated. Translate it as a file of its own."
        if root.find(f".//{TEXT}p") is not None and part.endswith("content.xml") and warning not in document.warnings:
            document.warnings.append(warning)
        return
    looks = {style.get(STYLE + "name", ""): _look(style) for style in root.iterfind(f"{OFFICE}automatic-styles/*")}
    deleted = {each for changes in root.iter(TEXT + "tracked-changes") for each in changes.iter(TEXT + "p", TEXT + "h")}
    for number, element in enumerate(list(root.iter(TEXT + "p", TEXT + "h")), 1):
        cell = next(element.iterancestors())
        if element in deleted or cell.get(OFFICE + "value-type", "string") != "string":
            continue
        if Paragraph(element, looks).translate(translate, f"{place}, paragraph {number}"):
            cell.attrib.pop(OFFICE + "string-value", "")  # which would be shown instead
    if "/" not in part:  # in a chart, descriptions are ranges of cells
        for label in root.iter(_SVG + "title", _SVG + "desc", TEXT + "index-title-template"):
            translate_value(label, None, translate, f"{place}, a label or description")
    if not document.collecting:
        _set_language(root, writing_of(document.target), writing_of(document.source or "en"))


def _look(style: Element) -> Look:
    """LibreOffice makes a new style for each spell of editing. Those that look alike are one to a translation."""
    values = {item for properties in style.iterchildren(STYLE + "text-properties") for item in properties.items()}
    seen = {(key, value) for key, value in values if not str(key).rpartition("}")[2].startswith(_UNSEEN)}
    return frozenset({*seen, *filter(None, [style.get(STYLE + "parent-style-name")])})


def _attribute(name: str, writing: Writing) -> str:
    """Complex and East Asian scripts each have a language, size and weight of their own."""
    return f"{STYLE}{name}-complex" if writing.font else f"{STYLE}{name}-asian" if writing.east_asian else _FO + name


def _set_language(root: Element, target: Writing, source: Writing) -> None:
    language, _, country = target.tag.partition("-")
    for default in root.iter(STYLE + "default-style"):
        if default.get(STYLE + "family") == "paragraph" and default.find(STYLE + "text-properties") is None:
            default.append(default.makeelement(STYLE + "text-properties"))
    for properties in root.iter(STYLE + "text-properties"):
        is_default = next(properties.iterancestors()).tag == STYLE + "default-style"
        if is_default or properties.get(_attribute("language", target), "zxx") != "zxx":
            properties.set(_attribute("language", target), language)
            properties.set(_attribute("country", target), country or "none")
        for name in ("font-size", "font-weight", "font-style"):
            if value := properties.get(_attribute(name, source)):
                properties.set(_attribute(name, target), value)
            elif target.font and not is_default:
                properties.attrib.pop(_attribute(name, target), "")
        if target.font:
            named = [properties.attrib.pop(f"{STYLE}font-{name}-complex", "") for name in ("name", "family")]
            if is_default or any(named) or "chart" in next(properties.iterancestors()).values():
                properties.set(STYLE + "font-family-complex", f"'{target.font}'")
