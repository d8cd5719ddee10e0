"""Whole HTML files."""

from collections.abc import Sequence
from html import unescape
from typing import BinaryIO

import regex

from tonle.documents.document import Document
from tonle.documents.io.text_files import open_text, write_text
from tonle.documents.markup.errors import as_unreadable
from tonle.documents.markup.html import rewrite_html
from tonle.documents.markup.html_tokens import StartTag, tokens
from tonle.documents.markup.legacy_fonts import LegacyFonts
from tonle.text.scripts import has_words
from tonle.text.units.unit import Translate

_BYTE_ORDER_MARK = "\ufeff"
# As in content="text/html; charset=latin1", and in <?xml version="1.0" encoding="latin1"?>.
_ENCODING = regex.compile(r"""(?i)(?P<key>\b(?:charset|encoding)\s*+=\s*+["']?)(?P<value>[\w.:-]++)""")
_SHOWS_KEPT_TEXT = regex.compile(r"(?i)<(?:(?P<field>textarea)|text|tspan)(?:\s[^<>]*+)?>(?P<text>[^<]++)")


def rewrite(document: Document, out: BinaryIO, translate: Translate) -> None:
    with open_text(document) as source, write_text(document, out) as target:
        with as_unreadable(document.name):
            markup = source.read()
            text = rewrite_page(document, markup, translate, document.target)
        if not document.collecting:
            target.write(declare_utf8(text))


def rewrite_page(
    document: Document, markup: str, translate: Translate, language: str, sheets: Sequence[str] = ()
) -> str:
    """Translate a page, and name the text that stays. `sheets` are the style sheets that it links to."""
    for element in _SHOWS_KEPT_TEXT.finditer(markup):
        if has_words(unescape(element["text"])):
            place = "fields (<textarea>)" if element["field"] else "drawings (<svg>)"
            document.warn(f"The text in {place} was not translated.")
    return rewrite_html(markup, translate, language, legacy_fonts=LegacyFonts(document, markup, sheets))


def declare_utf8(text: str) -> str:
    """Make a whole file say that it is UTF-8, if it says otherwise or needs to."""
    mark = _BYTE_ORDER_MARK if text.startswith(_BYTE_ORDER_MARK) else ""
    parts: list[str] = []
    declared = False
    is_xhtml = False
    in_prologue = True  # until the first tag other than <html> and <head>
    prologue_end = 0  # in parts
    for token, raw_text in tokens(text.removeprefix(mark)):
        source = token[0]
        start_tag_name = token["name"].lower() if token["end"] == "" else None
        is_xml_declaration = source.startswith("<?xml ")
        declaration = None
        if is_xml_declaration:
            is_xhtml = True
            declaration = _with_utf8(source)
        elif start_tag_name in ("meta", "html") and token["close"]:
            tag = StartTag(token)
            is_xhtml = is_xhtml or "xmlns" in tag.attributes
            declaration = _tag_with_utf8(tag)
        if declaration:
            declared = True
            source = declaration
        parts.append(source + raw_text)

        if in_prologue and (is_xml_declaration or token["doctype"] or start_tag_name in ("html", "head")):
            prologue_end = len(parts)
        elif token["name"]:
            in_prologue = False
    if not declared and not text.isascii():
        parts.insert(prologue_end, '<meta charset="utf-8"/>' if is_xhtml else '<meta charset="utf-8">')
    return mark + "".join(parts)


def _tag_with_utf8(tag: StartTag) -> str | None:
    """The tag with UTF-8 as the encoding that it declares, or None if it declares none."""
    if tag.name == "meta" and "charset" in tag.attributes:
        if tag.keyword("charset") != "utf-8":
            tag.changes["charset"] = "utf-8"
        return tag.source()
    if tag.keyword("http-equiv") == "content-type":
        return _with_utf8(tag.source())
    return None


def _with_utf8(source: str) -> str | None:
    """The source with UTF-8 for each encoding that it names, or None if it names none."""

    def correct(encoding: regex.Match[str]) -> str:
        return encoding[0] if encoding["value"].lower() == "utf-8" else encoding["key"] + "utf-8"

    corrected, count = _ENCODING.subn(correct, source)
    return corrected if count else None
