"""Plural forms that share one string, as in Symfony, Laravel and vue-i18n: "{0} None|]0,Inf[ %count% files"."""

import re
from collections.abc import Callable

from tonle.documents.catalogues.messages import whole_number_forms
from tonle.documents.document import Document
from tonle.text.units.icu import is_icu_message

_COUNT = r"\ ?-?(?:[0-9]{1,20}|Inf|\*)\ ?"
_INTERVAL = rf"(?:\{{{_COUNT}(?:,{_COUNT})*+\}}|[\[\]]{_COUNT},{_COUNT}[\[\]])\ ?"  # {0}, {1,2} or ]1,Inf[
FORM_START = rf"^{_INTERVAL}|\ ?\|++\ ?(?:{_INTERVAL})?"

_FORM_START_OR_CODE = re.compile(rf"(?P<start>{FORM_START})|\{{[^{{}}]*+\}}|<[^<>]*+>")  # {{ a | b }} has no forms
_SIGN_OF_PLURAL = re.compile(rf"%count%|:count\b|\{{(?:count|n)\}}|\{{\{{ \w++ \}}\}}|\|\ ?{_INTERVAL}")
# What may reach across a bar that parts no forms: markup, code, an address, a table, a filter or an order of arguments.
_SPANS_BARS = re.compile(r"[<`*\[(/\\^\n]|%[^{]|\{\}")


def shows_plural(text: str) -> bool:
    """Whether the text has bars, and a count or an interval."""
    return "|" in text and _SIGN_OF_PLURAL.search(text) is not None


def translate_forms(document: Document, text: str, translate: Callable[[str], str]) -> str:
    """Translate each form by itself, or else the whole text. "Home | Shop" cannot be told from "car | cars"."""
    may_have_forms = "|" in text and (shows_plural(text) or not _SPANS_BARS.search(text))
    if not may_have_forms or is_icu_message(text):
        return translate(text)

    pieces: list[str] = []  # forms, with what starts the next between them
    position = 0
    for found in _FORM_START_OR_CODE.finditer(text):
        if found["start"]:
            pieces += (text[position : found.start()], found[0])
            position = found.end()
    pieces.append(text[position:])

    forms = pieces[::2]
    is_by_position = shows_plural(text) and len(forms) > 1 and all(not start.strip(" |") for start in pieces[1::2])
    if is_by_position and len(forms) < len(whole_number_forms(document)):
        document.warn(f"Plurals between bars have fewer forms than {document.target} needs. Add them.", "check_file")
    translations = [translate(form) for form in forms]
    if translations.count("") > forms.count(""):  # one was left empty, and so is the message
        return ""
    pieces[::2] = map(_without_added_bars, forms, translations)
    return "".join(pieces)


def _without_added_bars(form: str, translation: str) -> str:
    return translation if "|" in form else translation.replace("|", "¦")
