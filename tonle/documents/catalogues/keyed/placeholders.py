"""Keeping the placeholders of a message that is plain text: printf's, and those that only one format has."""

import re
from collections.abc import Callable
from itertools import count

from tonle.documents.catalogues.keyed.format_strings import PRINTF, translate_unit
from tonle.documents.document import Document
from tonle.text.units.unit import Translate, text_of

_STAND_IN = re.compile(r"\{[0-9]+\}")


def translate_printf(document: Document, text: str, translate: Translate, where: str) -> str:
    """Translate a message that may be a format string, for a program that understands %2$s."""
    formatter = PRINTF if "%" in text and PRINTF.is_format_string(text) else None
    translation = translate_unit(document, [text], translate, where, formatter, may_number=True)
    return text if translation is None else text_of(translation)


def with_stand_ins(text: str, placeholder: re.Pattern[str], change: Callable[[str], str]) -> str:
    """Change a text while {0}, {1} and so on stand for its placeholders."""
    if not placeholder.search(text):
        return change(text)
    taken = set(_STAND_IN.findall(text))
    names = (f"{{{number}}}" for number in count())
    free_names = (name for name in names if name not in taken)
    originals: dict[str, str] = {}

    def stand_in(found: re.Match[str]) -> str:
        name = next(free_names)
        originals[name] = found[0]
        return name

    changed = change(placeholder.sub(stand_in, text))
    return _STAND_IN.sub(lambda name: originals.get(name[0], name[0]), changed)
