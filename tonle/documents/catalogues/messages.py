"""What the message files share: the translation of one message, its plural forms, and the previous translation."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from babel import Locale, UnknownLocaleError

from tonle.documents.catalogues.accelerators import keep_accelerator
from tonle.documents.catalogues.arguments import DOT_NET, PRINTF, Formatter, keep_arguments, keep_specifiers
from tonle.documents.catalogues.message_markup import has_markup, translate_markup
from tonle.documents.catalogues.stand_ins import VARIABLE, keep_placeholders
from tonle.documents.document import Document
from tonle.documents.io.literals import is_literal, keep_literals
from tonle.documents.io.text_files import open_text
from tonle.errors import Unreadable
from tonle.languages import base_code
from tonle.text.masking.placeholders import PRINTF_CONVERSION
from tonle.text.scripts import has_letters
from tonle.text.units.unit import Translate, Unit, merge, text_of

# The counts that a plural rule is tried on. Rules mostly look at the last two digits, so two hundreds are enough to
# tell which forms stand for more than one count.
COUNTS = range(202)
LONGEST_NAME_SHOWN = 20  # of a language, in an error. A judgement: the usual names are shorter

_ARGUMENT = re.compile(
    rf"%(?:\(\w+\)|[0-9]+\$)?{PRINTF_CONVERSION}"  # %d, %(count)d and %1$d
    r"|\{[^{}]*\}"  # {count}
)


class Syntax(NamedTuple):
    """How a program reads a message."""

    formatter: Formatter | None = None  # None if the message is no format string
    may_number: bool = False  # whether it understands %2$s
    accelerators: str = ""  # the signs that may mark one
    placeholders: re.Pattern[str] | None = None  # those of its own, and any words that must stay


def read(document: Document) -> str:
    """The file's whole text."""
    with open_text(document) as file:
        return file.read()


def previous_of(document: Document) -> Document | None:
    """The previous translation as a document of its own, unless there is none or it is empty."""
    path = document.previous
    if not path or not path.stat().st_size:
        return None
    name = f"The previous translation of {document.name}"
    return replace(document, path=path, name=name, previous=None, encoding=None, is_previous=True)


def is_foreign(document: Document, language: str | None) -> bool:
    """Whether a file declares a language, and it is not the target."""
    code, _, _ = (language or "").partition("@")  # gettext adds a variant, as in sr@latin
    return base_code(code) not in ("", base_code(document.target))


def check_language(previous: Document, language: str | None) -> None:
    """Refuse a previous translation that declares a language other than the target."""
    if language and is_foreign(previous, language):
        raise Unreadable(
            f"{previous.name} is in {language[:LONGEST_NAME_SHOWN]}, not {previous.target}. "
            f"Give the {previous.target} file as `previous`, or leave it out."
        )


def locale_of(document: Document) -> Locale:
    """The target's locale, for its plural rules. English, with a warning, if Babel does not know it."""
    try:
        return Locale.parse(base_code(document.target))
    except (UnknownLocaleError, ValueError):
        document.warn(
            f"The plural forms of {document.target} are not known, so those of English were used.", "check_file"
        )
        return Locale("en")


def whole_number_forms(document: Document) -> set[str]:
    """The plural categories that the target has for whole numbers."""
    return set(map(locale_of(document).plural_form, COUNTS))


def warn_of_order(document: Document, where: str) -> None:
    """Warn that a message was left empty because its arguments would have been given the wrong values."""
    document.warn(f"{where} was left empty: its translation reorders unnumbered placeholders. Name or number them.")


def plural_source(singular: str, plural: str, counts: Iterable[int]) -> str:
    """What the form for these counts is translated from. "One file" will not do where the form is also for 21."""
    form_counts = set(counts)
    if form_counts == {1}:
        return singular
    is_only_form = len(form_counts) >= len(COUNTS)
    if 1 not in form_counts or is_only_form:
        return plural
    singular_shows_count = set(_ARGUMENT.findall(singular)) >= set(_ARGUMENT.findall(plural))
    return singular if singular_shows_count else plural


def translate_unit(document: Document, unit: Unit, translate: Translate, where: str, syntax: Syntax) -> Unit | None:
    """Translate a message, and keep what the program reads in it. None if its arguments would go wrong."""
    text = text_of(unit)
    if not has_letters(text) or is_literal(text):
        return unit
    is_html = len(unit) == 1 and has_markup(text)

    def translate_prose(prose: Unit) -> Unit:
        if is_html:
            return [translate_markup(document, text_of(prose), translate, where)]
        return translate(list(prose), where)

    # Each step wraps those above it, so the last is the first to see the message.
    change = partial(keep_specifiers, change=translate_prose, formatter=syntax.formatter)
    change = partial(keep_arguments, change=change, may_number=syntax.may_number)
    if not is_html:
        change = partial(keep_literals, change=change)
    if syntax.accelerators:
        change = partial(keep_accelerator, change=change, marks=syntax.accelerators)
    if "%" in text and syntax.formatter in (None, DOT_NET):
        change = partial(keep_placeholders, placeholder=VARIABLE, change=change)
    if syntax.placeholders:
        change = partial(keep_placeholders, placeholder=syntax.placeholders, change=change)
    translation = change(unit)
    return None if translation is None else merge(translation)


def translate_or_empty(document: Document, text: str, translate: Translate, where: str, syntax: Syntax) -> str:
    """The translation, or nothing and a warning, for programs that show the source in place of an empty message."""
    translation = translate_unit(document, [text], translate, where, syntax)
    if translation is None:
        warn_of_order(document, where)
        return ""
    return text_of(translation)


def translate_or_leave(document: Document, unit: Unit, translate: Translate, where: str, syntax: Syntax) -> Unit | None:
    """The translation, or None if the message is to stay as it is, for programs that would show an empty one."""
    translation = translate_unit(document, unit, translate, where, syntax)
    if translation is None:
        document.warn(f"{where} was not translated: its placeholders would have gone wrong. Translate it by hand.")
    return None if translation == unit else translation


def translate_printf(document: Document, text: str, translate: Translate, where: str, accelerators: str = "") -> str:
    """Translate a message that may be a format string, for a program that understands %2$s."""
    formatter = PRINTF if "%" in text and PRINTF.is_format_string(text) else None
    syntax = Syntax(formatter, may_number=True, accelerators=accelerators)
    translation = translate_or_leave(document, [text], translate, where, syntax)
    return text if translation is None else text_of(translation)
