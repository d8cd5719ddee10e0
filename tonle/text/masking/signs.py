"""Typographic signs that a model cannot spell are given to it as their keyboard forms: a mask would break the word."""

import re
from collections.abc import Callable

from tonle.text.edits import Edit

_KEYBOARD = {"'": "’‘‚ʼ", '"': "“”„«»", "-": "‐‑–−"}


def keyboard_forms(can_spell: Callable[[str], bool]) -> dict[int, str]:
    """A `str.translate` table from each sign that the model cannot spell to a keyboard form that it can."""
    table = {}
    for plain, signs in _KEYBOARD.items():
        if can_spell(plain):
            table.update({ord(sign): plain for sign in signs if not can_spell(sign)})
    return table


def restore_signs(source: str, given: str, translation: str) -> list[Edit]:
    """Write the source's own signs again, in order, where the translation has as many as the model was given."""
    edits = []
    for plain in _KEYBOARD:
        if plain in translation and translation.count(plain) == given.count(plain):
            for read, written in zip(re.finditer(plain, given), re.finditer(plain, translation), strict=True):
                edits.append(Edit(*written.span(), source[read.start()]))
    return sorted(edits)
