"""The text of a label, hint or message, in which pyxform fills in references and instance() expressions."""

import re

from tonle.documents.document import Document
from tonle.documents.io.escaping import xml_safe
from tonle.documents.office.legacy.reading import FontText, read_runs
from tonle.text.scripts import has_letters
from tonle.text.units.builder import UnitBuilder
from tonle.text.units.unit import Translate, text_of, translate_if_changed

_PREDICATE = r"\[(?:[^\[\]]++|\[[^\[\]]*+\])*+\]"  # [name = ${crop}], which may hold another
_EXPRESSION = re.compile(
    rf"""
      (?P<heading>^[ ]*+\#++[ ]?)          # the ## before a heading, which here needs no space after it
    | \$\{{[^{{}}]*+\}}                    # ${{name}} or ${{last-saved#name}}
    | %\((?:label|name)\)s                 # %(label)s, the choice that a loop has reached
    | (?<![\w-])instance\([^()]*+\)        # instance('crops')
      (?:/(?:[^\s\[]++|{_PREDICATE})*+)?   # /root/item[name = ${{crop}}]/label, which only a space ends
    """,
    re.VERBOSE | re.MULTILINE,
)
_REFERENCE = re.compile(r"(\$\{[\w.#-]++\})")  # ${name}
_INSTANCE = "instance("
_APOSTROPHE_IN_WORD = re.compile(r"(?<=\w)['’](?=\w)")
_LETTER_APOSTROPHE = "\u02bc"
_IDENTIFIER = re.compile(r"[A-Z]++(?:_[A-Z]++)++")  # a word for the app, such as NO_LABEL


def translate_label(text: str, translate: Translate, where: str) -> str | None:
    """The translation, or None if it is no different. Markdown and spans are kept by `translate`, as in any text."""
    builder = UnitBuilder[str]()
    position = 0
    for match in _EXPRESSION.finditer(text):
        builder.add_text(text[position : match.start()])
        builder.add_tag("break" if match["heading"] else "object", match[0])
        position = match.end()
    builder.add_text(text[position:])
    unit = builder.unit()
    if not has_letters(text_of(unit)) or _IDENTIFIER.fullmatch(text):
        return None

    translation = translate_if_changed(unit, translate, where)
    if not translation:
        return None
    pieces = builder.restore(translation, _as_text)
    if _INSTANCE in text:
        pieces = _with_instances_apart(pieces)
    return "".join(pieces).strip() or None


def read_legacy_label(document: Document, runs: list[FontText]) -> str:
    """A label in Unicode, or nothing if its font cannot be read. Its ${references} are Latin in any font."""
    pieces = []
    for font, text in runs:
        for index, piece in enumerate(_REFERENCE.split(text)):
            is_reference = index % 2 == 1
            pieces.append(FontText("" if is_reference else font, piece))
    readings = read_runs(document, pieces)
    if any(reading.kind == "unreadable" for reading in readings):
        return ""
    return "".join(reading.text for reading in readings).strip()


def _as_text(text: str) -> str:
    """The text, with nothing in it that pyxform would take for the start of an expression."""
    return xml_safe(text).replace("${", "$ {").replace(_INSTANCE, "instance (")


def _with_instances_apart(pieces: list[str]) -> list[str]:
    """Keep the words around instance() expressions out of them, for pyxform reads the whole label as XPath.

    A word that touches one would be a part of it, and an apostrophe would open a string that hides it.
    """
    written: list[str] = []
    follows_instance = False
    for piece in pieces:
        is_instance = piece.startswith(_INSTANCE)
        runs_on = follows_instance and not piece[0].isspace()
        if runs_on or (is_instance and written and written[-1][-1] not in " \t\n>*(["):
            written.append(" ")
        written.append(piece if is_instance else _APOSTROPHE_IN_WORD.sub(_LETTER_APOSTROPHE, piece))
        follows_instance = is_instance
    return written
