"""The labels of Word's numbered lists, such as "Article %1.", in which %1 stands for the number of the first level."""

import re

import regex

from tonle.documents.io.elements import Element, qualified
from tonle.documents.io.escaping import xml_safe
from tonle.documents.office.word.styles import value
from tonle.text.scripts import count_other_words
from tonle.text.units.builder import UnitBuilder
from tonle.text.units.unit import Translate, translate_if_changed

LEVEL_NUMBER = re.compile("(%[1-9])")
# Article, but not the REQ of REQ-%1 or the o of a bullet.
_LATIN_WORD = regex.compile(r"(?<!\S)\p{Latn}{3,}+[.:]?(?!\S)")


def is_worded(label: Element) -> bool:
    """Whether a label has words, and not only numbers, signs or a code."""
    text = value(label)
    return bool(_LATIN_WORD.search(text) or count_other_words(text))


def translate_label(label: Element, translate: Translate) -> None:
    builder = UnitBuilder[str]()
    for piece in LEVEL_NUMBER.split(value(label)):
        if LEVEL_NUMBER.fullmatch(piece):
            builder.add_tag("object", piece)
        else:
            builder.add_text(piece)
    if translation := translate_if_changed(builder.unit(), translate, "the label of a list"):
        label.set(qualified(label, "val"), "".join(builder.restore(translation, _as_text)))


def _as_text(text: str) -> str:
    """The text on one line, with nothing that Word would take for a level's number."""
    return re.sub(r"%(?=\d)", "% ", re.sub(r"[\r\n\t]", " ", xml_safe(text)))
