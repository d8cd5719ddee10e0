"""Messages that hold tags. These are read as HTML, though a program may define tags of its own, such as <0>."""

import re

from tonle.documents.document import Document
from tonle.documents.io.escaping import REFERENCES
from tonle.documents.markup.html import BLOCKS, VOID, rewrite_html
from tonle.text.units.unit import Translate, Unit

# What shows that a message has markup. A start tag alone does not, as in "Press <Enter>".
_MARKUP = re.compile(
    r"</\w[\w.:-]*>"  # an end tag: </b>, </0>
    r"|<(?:br|hr|img|p|li)\b[^<>]*>"  # an HTML tag that needs no end tag: <br>, <img src=a.png>
    r"|<\w+ ?/>",  # an empty tag: <icon/>
    re.IGNORECASE,
)
_END_TAG = re.compile(r"</([\w.:-]+)>")
# A tag with no attributes.
_BARE_TAG = re.compile(
    r"(?P<percent>%?)"  # Ruby's argument: %<name>s
    r"<(?P<slash>/?)(?P<name>\w[\w.:-]*)"  # <link or </link
    r"(?P<self_closing> ?/)?>"  # <icon/>
    r"(?P<end_tag></(?P=name)>)?"  # the end tag, if it follows at once: <0></0>
)
_STAND_IN = re.compile(r"</?\w+ tonle=(?P<number>[0-9]+)>")  # <img tonle=0>, </x0 tonle=1>

# A message's white space matters, as it does inside this element.
_KEEP_SPACE = "<pre translate=yes>"
_KEEP_SPACE_END = "</pre>"
# The brackets of Ruby's arguments, hidden from the HTML reader.
_HIDDEN_BRACKETS = {"<": "&#60;", ">": "&#62;"}
# Each sign with a reference that it may be given on the way. & is last, so that no text is unescaped twice.
_ESCAPED_SIGNS = [*_HIDDEN_BRACKETS.items(), *((sign, REFERENCES[sign]) for sign in "<>&")]
_LAST_WORD = "tonlelastword"


def has_markup(text: str) -> bool:
    return bool(_MARKUP.search(text))


def translate_markup(document: Document, text: str, translate: Translate, where: str) -> str:
    """Translate the text of a message that has tags, and keep the tags as they were written."""
    stand_ins = _StandIns(text)
    html = stand_ins.insert(text)
    warn_if_left_open(document, html, where)
    html = rewrite_html(_KEEP_SPACE + html + _KEEP_SPACE_END, lambda unit, _: translate(unit, where))
    html = html.removeprefix(_KEEP_SPACE).removesuffix(_KEEP_SPACE_END)
    return stand_ins.restore(_unescape(html, source=text))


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
    for sign, reference in _ESCAPED_SIGNS:
        if reference not in source:
            html = html.replace(reference, sign)
    return html


class _StandIns:
    """Swaps a program's own tags (<0>, <link>, <file>) for numbered ones that HTML reads as they are meant."""

    def __init__(self, message: str) -> None:
        self._closed_names = set(_END_TAG.findall(message))
        self._originals: dict[str, str] = {}  # by their stand-ins' numbers

    def insert(self, text: str) -> str:
        return _BARE_TAG.sub(self._stand_in_for, text)

    def restore(self, html: str) -> str:
        return _STAND_IN.sub(lambda stand_in: self._originals.get(stand_in["number"], stand_in[0]), html)

    def _stand_in_for(self, tag: re.Match[str]) -> str:
        percent, slash, name, self_closing, end_tag = tag.groups(default="")
        is_closed = name in self._closed_names
        if percent and not is_closed:  # an argument, not a tag
            return tag[0].translate(str.maketrans(_HIDDEN_BRACKETS))

        is_html_layout = name.lower() in ("br", "hr") or (name.lower() in BLOCKS and name != "button")
        if is_html_layout:
            return tag[0]

        encloses_nothing = not slash and (self_closing or end_tag or not is_closed)
        if encloses_nothing:  # it stands for a word, as an image does
            number = self._keep(tag[0].removeprefix(percent))
            return f"{percent}<img tonle={number}>"

        # To HTML, <0> is text, <link> has no content, and <button> ends a sentence. <x0> and <xlink> enclose words.
        is_misread = name[0].isdigit() or name in VOID or name == "button"
        if is_misread:
            number = self._keep(f"<{slash}{name}>")
            return f"{percent}<{slash}x{name} tonle={number}>" + self.insert(end_tag)
        return tag[0]

    def _keep(self, original: str) -> str:
        """Keep a tag for `restore`, and give the number for its stand-in."""
        number = str(len(self._originals))
        self._originals[number] = original
        return number
