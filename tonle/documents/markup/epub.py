"""EPUB 2 and 3: the chapters, the contents and what the book says about itself."""

import posixpath
import re
from functools import partial
from typing import BinaryIO
from urllib.parse import unquote

from tonle.documents.document import Document
from tonle.documents.io.archive import Archive, open_archive, unreadable
from tonle.documents.io.elements import XML_LANG, Element, translate_value
from tonle.documents.io.embedded import kind_of, warn_of_embedded
from tonle.documents.markup.errors import as_unreadable
from tonle.documents.markup.html import rewrite_html
from tonle.documents.markup.html_file import rewrite_page
from tonle.documents.markup.xml_file import declare_utf8
from tonle.encoding import STATE_ENCODING, decode
from tonle.text.units.unit import Translate, Unit

_DC = "{http://purl.org/dc/elements/1.1/}"
_CHAPTER_TYPES = ("application/xhtml+xml", "text/html")
_CONTENTS_TYPE = "application/x-dtbncx+xml"  # EPUB 2's table of contents. EPUB 3's is XHTML, like a chapter
_LONGEST_QUOTED_NAME = 100  # A judgement: enough to recognize a part by, in a message that stays short.

_BODY_TAG = re.compile(r"<body\s[^<>]*>")
_LANG_ATTRIBUTE = re.compile(r"""(\s(?:xml:)?lang=["'])[\w-]*""")
_SHEET_ADDRESS = re.compile(r"""["'(]([^"'()<>]{1,500}\.css)["')]""")
_LOOKS_LIKE_HTML = re.compile(r"</\w+>|<br\b")


def rewrite(document: Document, out: BinaryIO, translate: Translate) -> None:
    language = document.target.replace("_", "-")
    with open_archive(document) as archive:
        packages = _packages(archive)
        media_types = _media_types(archive, packages)
        if not any(media_types.get(part) in _CHAPTER_TYPES for part in archive.names):
            raise unreadable(document, "it has no chapters of text")
        sheets = {
            part: b"".join(archive.blocks(part)).decode(errors="replace")
            for part in archive.names
            if media_types.get(part) == "text/css"
        }

        def replacement(part: str) -> bytes | None:
            with as_unreadable(f"{document.name}, in {part[:_LONGEST_QUOTED_NAME]}"):
                if part in packages:
                    return archive.edited(part, partial(_translate_package, translate, language))
                if media_types.get(part) == _CONTENTS_TYPE:
                    return archive.edited(part, partial(_translate_contents, translate, language))
                if media_types.get(part) in _CHAPTER_TYPES:
                    return _translate_chapter(archive, part, sheets, translate, language)
                return None

        archive.rewrite(out, replacement)
        kinds = [kind_of(media_types.get(part, "")) for part in archive.names]
        warn_of_embedded(document, filter(None, kinds))


def _packages(archive: Archive) -> set[str]:
    """The names of the package files, which describe the book and list its parts."""
    roots = archive.parse("META-INF/container.xml").iter("{*}rootfile")
    return {unquote(root.get("full-path", "")) for root in roots if "oebps" in root.get("media-type", "oebps")}


def _media_types(archive: Archive, packages: set[str]) -> dict[str, str]:
    """The media type of each part that the packages list."""
    media_types = {}
    for package in sorted(packages):
        folder = posixpath.dirname(package)
        for item in archive.parse(package).iter("{*}item"):
            address = item.get("href", "")
            for path in (address, unquote(address)):  # a part's name may have the percent signs too
                part = posixpath.normpath(posixpath.join(folder, path))
                media_types[part] = item.get("media-type", "")
    return media_types


def _translate_chapter(
    archive: Archive, part: str, sheets: dict[str, str], translate: Translate, language: str
) -> bytes:
    file_name = posixpath.basename(part)
    text = decode(b"".join(archive.blocks(part)), part, archive.document.encoding, STATE_ENCODING)

    def translate_unit(unit: Unit, where: str) -> Unit:
        return translate(unit, f"{file_name}, {where}")

    text = rewrite_page(archive.document, text, translate_unit, language, _sheets_for(text, sheets))
    text = _BODY_TAG.sub(lambda body: _LANG_ATTRIBUTE.sub(rf"\g<1>{language}", body[0]), text, count=1)
    return declare_utf8(text).encode()


def _sheets_for(chapter: str, sheets: dict[str, str]) -> list[str]:
    """The style sheets that a chapter links to, after those that they import."""

    def named_in(text: str) -> list[str]:
        files = [posixpath.basename(unquote(address)) for address in _SHEET_ADDRESS.findall(text)]
        return [
            sheet for file in dict.fromkeys(files) for part, sheet in sheets.items() if posixpath.basename(part) == file
        ]

    linked = named_in(chapter)
    return named_in("".join(linked)) + linked


def _translate_package(translate: Translate, language: str, root: Element) -> None:
    where = "the book's details"
    for element in root.iter(_DC + "title", _DC + "description", _DC + "subject"):
        if element.text and _LOOKS_LIKE_HTML.search(element.text):  # shops put HTML in descriptions
            element.text = rewrite_html(element.text, lambda unit, _: translate(unit, where))
        else:
            _translate_text(element, translate, where)
        _update_language(element, language)
    for reference in root.iter("{*}reference"):
        translate_value(reference, "title", translate, where)
    main_language = next(root.iter(_DC + "language"), None)
    if main_language is not None:
        main_language.text = language
    _update_language(root, language)


def _translate_contents(translate: Translate, language: str, root: Element) -> None:
    for label in root.iter("{*}docTitle", "{*}navLabel"):
        is_page_number = next(label.iterancestors("{*}pageTarget"), None) is not None
        if not is_page_number:
            for text in label.iterchildren("{*}text"):
                _translate_text(text, translate, "the contents")
            _update_language(label, language)
    _update_language(root, language)


def _translate_text(element: Element, translate: Translate, where: str) -> None:
    """Translate an element's text as one line, since its line breaks are only layout and must not end sentences."""
    source = element.text
    element.text = re.sub(r"[ \t\r\n]+", " ", source or "").strip(" ")
    if not translate_value(element, None, translate, where):
        element.text = source


def _update_language(element: Element, language: str) -> None:
    if element.get(XML_LANG):
        element.set(XML_LANG, language)
