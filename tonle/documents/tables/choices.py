"""Translates a question's choices and its answer, so that an answer that repeats a choice still matches it."""

import ast
import json
import re
import warnings
from typing import NamedTuple

from tonle.documents.document import Document
from tonle.documents.io.json_strings import STRING_LITERAL, literal
from tonle.documents.tables.cells import translate_cell
from tonle.text.edits import Edit, splice
from tonle.text.units.unit import Translate

_LETTER = re.compile(r"\([A-J]\) *|[A-J]\) *|[A-J][.:] +")  # before a choice: (A), A) or A.
_ONLY_LETTER = re.compile(r"\(?[A-Ja-j][).]?")  # an answer that gives its choice's letter
QUOTED = re.compile(rf"{STRING_LITERAL}|'[^'\\]*+(?:\\.[^'\\]*+)*+'")  # "Bird" or 'Bird'
_LIST = re.compile(rf"\[\s*+(?:(?:{QUOTED.pattern})[,\s]*+)++\]")  # ["Bird", "Dog"] or ['Bird' 'Dog']
_STRUCTURE = re.compile(r"""\{\s*['"]|\[\s*(?:['"]|\{\s*['"])""")  # how {'text': ...} or [{"text": ...}] starts


class Item(NamedTuple):
    """One choice in a cell."""

    start: int
    end: int
    text: str
    quote: str = ""  # the mark around it, in a list that is written as JSON or Python


def items_of(cell: str, separator: str) -> list[Item]:
    """The choices in a cell, each without its letter. With no separator, only a list holds more than one."""
    if _LIST.fullmatch(cell):
        return [Item(*match.span(), _unquote(match[0]), match[0][0]) for match in QUOTED.finditer(cell)]
    items = []
    end = -len(separator)
    for written in cell.split(separator) if separator else [cell]:
        end += len(separator) + len(written)
        start = end - len(written.lstrip())
        if letter := _LETTER.match(cell, start, end):
            start = letter.end()
        text = cell[start:end].rstrip()
        items.append(Item(start, start + len(text), text))
    return items


def _unquote(written: str) -> str:
    """The text of a string of JSON or Python. An escape that neither of them has stays as it is."""
    if "\\" not in written:
        return written[1:-1]
    try:
        with warnings.catch_warnings(action="ignore"):
            text: str = json.loads(written) if written[0] == '"' else ast.literal_eval(written)
        text.encode()  # fails for half of a surrogate pair
    except (ValueError, SyntaxError):
        return written[1:-1]
    return text


class RowChoices:
    """Translates the choices of one row. Each text is translated once, as a model may word a repeat differently."""

    def __init__(self, document: Document, separator: str, translate: Translate) -> None:
        self._separator = separator
        self._document = document
        self._translate = translate
        self._translations: dict[str, str] = {}

    def translate(self, cell: str, where: str) -> str:
        if _STRUCTURE.match(cell) and not _LIST.fullmatch(cell):
            self._document.warn("Choices that are written as data inside a cell were left. Give each a cell or a key.")
            return cell
        edits = []
        for item in items_of(cell, self._separator):
            text = self._translate_choice(item.text, where)
            if text != item.text:
                edits.append(Edit(item.start, item.end, _quote(text, item.quote)))
        return splice(cell, edits)

    def _translate_choice(self, text: str, where: str) -> str:
        if _ONLY_LETTER.fullmatch(text):
            return text
        if letter := _LETTER.match(text):  # in a quoted list
            return letter[0] + self._translate_once(text[letter.end() :], where)
        return self._translate_once(text, where)

    def _translate_once(self, text: str, where: str) -> str:
        if text not in self._translations:
            translation = translate_cell(self._document, text, self._translate, where)
            if self._separator:  # in a translation, it would make two choices of one
                translation = " ".join(part.strip() for part in translation.split(self._separator))
            self._translations[text] = translation
        return self._translations[text]


def _quote(text: str, quote: str) -> str:
    if not quote:
        return text
    return literal(text) if quote == '"' else repr(text)
