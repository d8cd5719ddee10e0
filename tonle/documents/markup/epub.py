"""EPUB 2 and 3: the chapters, the contents and what the book says about itself."""

import posixpath
import re
from functools import partial
from typing import BinaryIO
from urllib.parse import unquote

from tonle.documents.document import Document
from tonle.documents.io.archive import Archive, Element, open_archive, unreadable
from tonle.documents.markup.html import rewrite_html
from tonle.documents.markup.xml_file import declare_utf8
from tonle.documents.office.runs import translate_value
from tonle.encoding import decode
from tonle.errors import BadRequest, Unreadable
from tonle.text.units.unit import Translate

_DC, _LANG = "{http://purl.org/dc/elements/1.1/}", "{http://www.w3.org/XML/1998/namespace}lang"
_CHAPTERS, _NCX = ("application/xhtml+xml", "text/html"), "application/x-dtbncx+xml"
_BODY = re.compile(r"<body\s[^<>]*>")
_LANGUAGE = re.compile(r"""(\s(?:xml:)?lang=["'])[\w-]*""")


def rewrite(document: Document, out: BinaryIO, translate: Translate) -> None:
    language = document.target.replace("_", "-")
    with open_archive(document) as archive:
        packages, types = _manifest(archive)

        def replacement(part: str) -> bytes | None:
            try:
                if part in packages:
                    return archive.edited(part, partial(_translate_package, translate, language))
                if types.get(part) == _NCX:
                    return archive.edited(part, partial(_translate_contents, translate, language))
                return _chapter(archive, part, translate, language) if types.get(part) in _CHAPTERS else None
            except Unreadable:
                raise
            except BadRequest as error:
                raise Unreadable(f"{document.name}, in {part[:100]}: {error}") from None

        archive.rewrite(out, replacement)


def _manifest(archive: Archive) -> tuple[set[str], dict[str, str]]:
    """The package files, and the media type of each part that they list."""
    roots = archive.parse("META-INF/container.xml").iter("{*}rootfile")
    packages = {unquote(root.get("full-path", "")) for root in roots if "oebps" in root.get("media-type", "oebps")}
    types = {
        posixpath.normpath(posixpath.join(posixpath.dirname(package), path)): item.get("media-type", "")
        for package in sorted(packages)
        for item in archive.parse(package).iter("{*}item")
        for path in (item.get("href", ""), unquote(item.get("href", "")))
    }
    if not any(types.get(part) in _CHAPTERS for part in archive.names):
        raise unreadable(archive.document, "it has no chapters of text")
    return packages, types


def _chapter(archive: Archive, part: str, translate: Translate, language: str) -> bytes:
    text = decode(b"".join(archive.blocks(part)), part)
    text = rewrite_html(text, lambda unit, where: translate(unit, f"{posixpath.basename(part)}, {where}"), language)
    text = _BODY.sub(lambda body: _LANGUAGE.sub(rf"\g<1>{language}", body[0]), text, count=1)
    return declare_utf8(text).encode()


def _translate_package(translate: Translate, language: str, root: Element) -> None:
    where = "the book's details"
    for element in root.iter(_DC + "title", _DC + "description", _DC + "subject"):
        if element.text and re.search(r"</\w+>|<br\b", element.text):  # shops put HTML in descriptions
            element.text = rewrite_html(element.text, lambda unit, _: translate(unit, where))
        else:
            _translate_text(element, translate, where)
        _relabel(element, language)
    for reference in root.iter("{*}reference"):
        translate_value(reference, "title", translate, where)
    if (main := next(root.iter(_DC + "language"), None)) is not None:
        main.text = language
    _relabel(root, language)


def _translate_contents(translate: Translate, language: str, root: Element) -> None:
    for label in root.iter("{*}docTitle", "{*}navLabel"):
        if next(label.iterancestors("{*}pageTarget"), None) is None:
            for text in label.iterchildren("{*}text"):
                _translate_text(text, translate, "the contents")
            _relabel(label, language)
    _relabel(root, language)


def _translate_text(element: Element, translate: Translate, where: str) -> None:
    """Line breaks here are only the layout of the source, and must not end sentences."""
    source, element.text = element.text, re.sub(r"[ \t\r\n]+", " ", element.text or "").strip(" ")
    if not translate_value(element, None, translate, where):
        element.text = source


def _relabel(element: Element, language: str) -> None:
    if element.get(_LANG):
        element.set(_LANG, language)
