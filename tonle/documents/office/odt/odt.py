"""OpenDocument text: which parts and elements hold text, and what its styles must say about the language."""

from functools import partial
from typing import BinaryIO

from tonle.documents.document import Document
from tonle.documents.io.archive import Archive, open_archive, unreadable
from tonle.documents.io.elements import Element, qualified, translate_value
from tonle.documents.io.embedded import EmbeddedKind, kind_of, warn_of_embedded
from tonle.documents.office.fonts import OfficeLanguage, office_language
from tonle.documents.office.legacy.odt import OdtLegacyText
from tonle.documents.office.odt.paragraph import OFFICE, STYLE, TEXT, OdtParagraph
from tonle.documents.office.runs import Formatting
from tonle.text.units.unit import Translate

_FO = "{urn:oasis:names:tc:opendocument:xmlns:xsl-fo-compatible:1.0}"
_SVG = "{urn:oasis:names:tc:opendocument:xmlns:svg-compatible:1.0}"
_PARAGRAPHS = (TEXT + "p", TEXT + "h")
# The parts that hold text, with what a warning calls them. An embedded object has the same two, in a folder.
_LOCATIONS = {"content.xml": "body", "styles.xml": "headers and footers"}
# How the names of properties begin that do not change how text looks.
_INVISIBLE_PROPERTIES = ("rsid", "language", "country", "script", "rfc-language")
_MANIFEST = "META-INF/manifest.xml"
_PREVIEW_FOLDERS = ("Thumbnails/", "ObjectReplacements/")
_NO_LANGUAGE = "zxx"  # ISO 639's code for text in no language, such as program code


def rewrite(document: Document, out: BinaryIO, translate: Translate) -> None:
    with open_archive(document) as archive:
        if "content.xml" not in archive.names:
            raise unreadable(document, "it is not an OpenDocument text")
        legacy_text = OdtLegacyText(archive)
        embedded = _pictures_and_objects(archive)

        def translate_part(part: str, root: Element) -> None:
            if "/" not in part or root.find(f"{OFFICE}body/{OFFICE}chart") is not None:
                with legacy_text.reading(root):
                    _translate_part(document, translate, part, root)
            elif part.endswith("content.xml") and root.find(f".//{TEXT}p") is not None:
                embedded.append("object")

        def replacement(part: str) -> bytes | None:
            file_name = part.rpartition("/")[2]
            if file_name in _LOCATIONS and archive.first_block(part):
                return archive.edited(part, partial(translate_part, part))
            return None

        archive.rewrite(out, replacement)
        warn_of_embedded(document, embedded)


def _pictures_and_objects(archive: Archive) -> list[EmbeddedKind]:
    """What the manifest lists that is not XML, apart from previews."""
    if _MANIFEST not in archive.names:
        return []
    kinds: list[EmbeddedKind] = []
    for entry in archive.parse(_MANIFEST).iterchildren("{*}file-entry"):
        path = entry.get(qualified(entry, "full-path"), "")
        if path.startswith(_PREVIEW_FOLDERS) or path.endswith("/"):
            continue
        if path.startswith("Pictures/"):  # its type may be left empty
            kinds.append("picture")
        elif kind := kind_of(entry.get(qualified(entry, "media-type"), "")):
            kinds.append(kind)
    return kinds


def _translate_part(document: Document, translate: Translate, part: str, root: Element) -> None:
    is_embedded = "/" in part
    location = _LOCATIONS.get(part, "a chart")
    # Found first, because a translation may move pictures, and the units must keep their order.
    labels = list(root.iter(_SVG + "title", _SVG + "desc", TEXT + "index-title-template"))
    _translate_paragraphs(root, translate, location)
    if not is_embedded:  # in a chart, descriptions are ranges of cells
        for label in labels:
            translate_value(label, None, translate, f"{location}, a label or description")
    if not document.collecting:
        _adapt_styles(root, office_language(document.source or "en"), office_language(document.target))


def _translate_paragraphs(root: Element, translate: Translate, location: str) -> None:
    automatic_styles = root.iterfind(f"{OFFICE}automatic-styles/*")
    formattings = {style.get(STYLE + "name", ""): _formatting_of(style) for style in automatic_styles}
    deleted: set[Element] = set()
    for changes in root.iter(TEXT + "tracked-changes"):
        deleted.update(changes.iter(*_PARAGRAPHS))

    for number, paragraph in enumerate(list(root.iter(*_PARAGRAPHS)), 1):
        parent = next(paragraph.iterancestors())
        is_cell_value = parent.get(OFFICE + "value-type", "string") != "string"  # a number or a date, say
        if paragraph in deleted or is_cell_value:
            continue
        if OdtParagraph(paragraph, formattings).translate(translate, f"{location}, paragraph {number}"):
            parent.attrib.pop(OFFICE + "string-value", "")  # a cell would show this instead


def _formatting_of(style: Element) -> Formatting:
    """What a reader can see of a style. LibreOffice makes a new one for each spell of editing, alike or not."""
    visible: set[object] = set()
    for properties in style.iterchildren(STYLE + "text-properties"):
        for attribute, value in properties.items():
            name = str(attribute).rpartition("}")[2]
            if not name.startswith(_INVISIBLE_PROPERTIES):
                visible.add((attribute, value))
    if parent_style := style.get(STYLE + "parent-style-name"):
        visible.add(parent_style)
    return frozenset(visible)


def _adapt_styles(root: Element, source: OfficeLanguage, target: OfficeLanguage) -> None:
    """Give the styles the target's language and font, and make its text as large and bold as the source's was."""
    for default in root.iter(STYLE + "default-style"):
        if default.get(STYLE + "family") == "paragraph" and default.find(STYLE + "text-properties") is None:
            default.append(default.makeelement(STYLE + "text-properties"))
    for properties in root.iter(STYLE + "text-properties"):
        style = next(properties.iterancestors())
        is_default = style.tag == STYLE + "default-style"
        _set_language(properties, target, is_default)
        _copy_size_and_weight(properties, source, target, is_default)
        if target.font:
            _set_complex_font(properties, target.font, always=is_default or "chart" in style.values())


def _set_language(properties: Element, target: OfficeLanguage, is_default: bool) -> None:
    """Set the language of a default style, and of any other that names one."""
    language_attribute = _attribute_for("language", target)
    if is_default or properties.get(language_attribute, _NO_LANGUAGE) != _NO_LANGUAGE:
        language, _, country = target.tag.partition("-")
        properties.set(language_attribute, language)
        properties.set(_attribute_for("country", target), country or "none")


def _copy_size_and_weight(
    properties: Element, source: OfficeLanguage, target: OfficeLanguage, is_default: bool
) -> None:
    for name in ("font-size", "font-weight", "font-style"):
        if value := properties.get(_attribute_for(name, source)):
            properties.set(_attribute_for(name, target), value)
        elif target.font and not is_default:  # the source inherits it, so the target must too
            properties.attrib.pop(_attribute_for(name, target), "")


def _set_complex_font(properties: Element, font: str, always: bool) -> None:
    """Replace the font for complex scripts. A style that names none gets one only if `always`."""
    old_name = properties.attrib.pop(STYLE + "font-name-complex", "")
    old_family = properties.attrib.pop(STYLE + "font-family-complex", "")
    if always or old_name or old_family:
        properties.set(STYLE + "font-family-complex", f"'{font}'")


def _attribute_for(name: str, language: OfficeLanguage) -> str:
    """A property's attribute for this language. Complex and East Asian scripts each have their own."""
    if language.font:
        return f"{STYLE}{name}-complex"
    if language.east_asian:
        return f"{STYLE}{name}-asian"
    return _FO + name
