"""Messages that are HTML. One with a program's own tags, such as <0> or <link>, is plain text with markup in it."""

import re

from tonle.documents.document import Document
from tonle.documents.io.escaping import REFERENCES
from tonle.documents.markup.html import rewrite_html
from tonle.errors import BadRequest, Unreadable
from tonle.text.markup.html_names import BLOCKS, CODE, LIKE_CODE, names
from tonle.text.units.unit import Translate, Unit

# What shows that a message has markup. A start tag alone does not, as in "Press <Enter>".
_MARKUP = re.compile(
    r"</\w+>"  # an end tag: </b>
    r"|<(?:br|hr|img|p|li)\b[^<>]*>",  # a tag that needs no end tag: <br>, <img src=a.png>
    re.IGNORECASE,
)
_TAG_NAME = re.compile(r"</?(\w[\w.:-]*)")
# To HTML, <link> has no content and <button> ends a sentence. In a message they are a program's, and enclose words.
_HTML_NAMES = (BLOCKS - {"button"}) | CODE | LIKE_CODE
_HTML_NAMES |= names("a abbr b big br cite del em font i img ins label mark q s small span strong sub sup u")

# A message's white space matters, as it does inside this element.
_KEEP_SPACE = "<pre translate=yes>"
_KEEP_SPACE_END = "</pre>"
_LAST_WORD = "tonlelastword"


def has_markup(text: str) -> bool:
    """Whether a message has tags, and all of them are HTML's."""
    return bool(_MARKUP.search(text)) and all(name.lower() in _HTML_NAMES for name in _TAG_NAME.findall(text))


def translate_markup(document: Document, text: str, translate: Translate, where: str) -> str:
    """Translate the text of a message that has tags, and keep the tags as they were written."""
    try:
        warn_if_left_open(document, text, where)
        html = rewrite_html(_KEEP_SPACE + text + _KEEP_SPACE_END, lambda unit, _: translate(unit, where))
    except BadRequest:
        raise Unreadable(f"{document.name}, {where}, nests its tags too deeply. Close those left open.") from None
    return _unescape(html.removeprefix(_KEEP_SPACE).removesuffix(_KEEP_SPACE_END), source=text)


def warn_if_left_open(document: Document, html: str, where: str) -> None:
    """Warn if a quote, comment or code element is never closed, and so hides the text after it from translation.

    It would hide a word put at the end as well, which is how it is found.
    """
    if document.collecting:
        return
    reached_end = False

    def look_for_last_word(unit: Unit, _: str) -> Unit:
        nonlocal reached_end
        if any(isinstance(part, str) and _LAST_WORD in part for part in unit):
            reached_end = True
        return unit

    rewrite_html(f"{html} {_LAST_WORD}", look_for_last_word)
    if not reached_end:
        document.warn(f"{where} has a tag, quote or comment left open, so its end was not translated. Close it.")


def _unescape(html: str, source: str) -> str:
    """Undo the escapes that the source does not use, since many programs show a message's text as it is."""
    for sign in "<>&":  # & is last, so that no text is unescaped twice
        if REFERENCES[sign] not in source:
            html = html.replace(REFERENCES[sign], sign)
    return html
