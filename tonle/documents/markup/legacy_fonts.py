"""Finds a web page's text in legacy Khmer fonts. It stays, since a model would take it for Latin letters."""

import re
from collections.abc import Sequence
from html import unescape

from tonle.documents.document import Document
from tonle.documents.io.legacy_spelling import is_spelled_like_legacy, is_unicode_khmer
from tonle.documents.markup.css_fonts import Font, faces_in, first_font, font_in, rules_in
from tonle.documents.markup.html_tokens import StartTag
from tonle.documents.markup.outline import OpenElement
from tonle.text.khmer.legacy_fonts import legacy_family

_STYLE = re.compile(r"<style\b[^<>]*+>(.*?)(?:</style|\Z)", re.IGNORECASE | re.DOTALL)
_REMEDY = "Convert it to Unicode, or save the page as .docx, in which Limon is read."


class LegacyFonts:
    def __init__(self, document: Document, markup: str, sheets: Sequence[str] = ()) -> None:
        """`sheets` are the style sheets that the page links to, if they are at hand."""
        self._document = document
        sheet = "\n".join([*sheets, *_STYLE.findall(markup)])
        self._aliases = {name.lower() for name, source in faces_in(sheet) if legacy_family(source)}
        # In doubt, text is kept.
        rules = [rule for rule in rules_in(sheet) if self._is_legacy(rule.font.name) or not rule.has_conditions]
        self._rules = sorted(rules, key=lambda rule: (rule.font.is_important, rule.specificity))
        self._has_legacy_rule = any(self._is_legacy(rule.font.name) for rule in rules)

    def give_font(self, element: OpenElement, tag: StartTag, ancestors: list[OpenElement]) -> None:
        """Work out an element's font, as far as it takes to tell whether that is a legacy one."""
        classes = [f".{name}" for name in (tag.keyword("class") or "").split()]
        element.marks = frozenset([tag.name, f"#{tag.keyword('id')}", *classes])
        inherited = ancestors[-1].font
        face = first_font(_value(tag, "face")) if tag.name == "font" else ""
        font = Font(face or inherited)
        if self._has_legacy_rule or self._is_legacy(font.name):
            path = [ancestor.marks for ancestor in ancestors]
            font = next((rule.font for rule in reversed(self._rules) if rule.selects(path, element.marks)), font)
        inline = font_in(_value(tag, "style"))
        if inline and inline.is_important >= font.is_important:
            font = inline
        element.font = font.name

    def keeps(self, source: str, element: OpenElement) -> bool:
        """Whether a text in this element is to stay. If so, the user is told."""
        if not element.translated or source.isspace():
            return False
        text = unescape(source)
        if self._is_legacy(element.font) and text.strip() and not is_unicode_khmer(text):
            self._document.warn(f"Text in the legacy Khmer font {element.font} was not translated. {_REMEDY}")
            return True
        if is_spelled_like_legacy(text):
            self._document.warn(f"Text that seems to be in a legacy Khmer font was not translated. {_REMEDY}")
            return True
        return False

    def _is_legacy(self, font: str) -> bool:
        return bool(legacy_family(font)) or font.lower() in self._aliases


def _value(tag: StartTag, name: str) -> str:
    if name not in tag.attributes:
        return ""
    _, value = tag.quote_and_value(name)
    return unescape(value)
