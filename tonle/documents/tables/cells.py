"""How a table's cell is translated."""

import re

from tonle.documents.catalogues.message_markup import warn_if_left_open
from tonle.documents.document import Document
from tonle.documents.markup.html import rewrite_html
from tonle.errors import Unreadable
from tonle.text.scripts import has_letters
from tonle.text.units.unit import Translate, translate_text

_FORMULA = re.compile(
    r"=[ (+-]*(?:"
    r"[\w.]+\("  # a function: =SUM(
    r"|\$?[A-Z]{1,3}\$?\d+\b"  # a cell: =$A$1
    r'|"'  # a text: ="007"
    r"|'[^']+'!"  # a sheet with a quoted name: ='My sheet'!A1
    r"|\w+[!\[]\S"  # a sheet or a table: =Sheet1!A1, =Sales[Total]
    r"|[\d.]+ ?[-+*/^&]"  # arithmetic: =1+2
    r")"
)
_HTML_TAG = re.compile(
    r"</(?:p|div|li|td|h[1-6])>"  # the end of a block: </p>
    r"|<(?:br|p|li) ?/?>"  # what starts a line with no end tag: <br>
    r"|(?P<inline></(?:a|b|i|u|em|strong|span|su[bp])>|<img )",  # </b>
    re.IGNORECASE,
)


def is_formula(text: str) -> bool:
    """Whether the text is a spreadsheet's formula, and not merely something that starts with an equals sign."""
    return bool(_FORMULA.match(text))


def translate_cell(document: Document, text: str, translate: Translate, where: str) -> str:
    """Translate a cell's text, as HTML if that is what it holds."""
    if not has_letters(text):
        return text
    if "<" not in text or not _is_html(text):
        return translate_text(text, translate, where)
    try:
        warn_if_left_open(document, text, where)
        return rewrite_html(text, lambda unit, _: translate(unit, where))
    except Unreadable as error:
        raise Unreadable(f"The HTML in {where} cannot be read. {error}") from None


def _is_html(text: str) -> bool:
    if "```" in text:  # Markdown, whose code may hold tags
        return False
    if "\n" not in text:
        return bool(_HTML_TAG.search(text))
    # In HTML a line break is only a space, so lines with no more than a bold word or a link in them are plain text.
    return any(not tag["inline"] for tag in _HTML_TAG.finditer(text))
