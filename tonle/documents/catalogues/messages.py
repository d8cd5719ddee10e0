"""What the message files share: a message's arguments, plural forms, and the previous translation."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

from babel import Locale, UnknownLocaleError

from tonle.documents.catalogues.accelerators import keep_accelerator
from tonle.documents.catalogues.literals import is_literal, keep_literals
from tonle.documents.catalogues.message_markup import has_markup, translate_markup
from tonle.documents.document import Document
from tonle.documents.io.text_files import open_text
from tonle.errors import BadRequest, Unreadable
from tonle.languages import base_code
from tonle.text.masking.placeholders import PRINTF_CONVERSION
from tonle.text.scripts import has_letters
from tonle.text.units.unit import Translate, Unit, text_of

# The counts that a plural rule is tried on. Rules mostly look at the last two digits, so two hundreds are enough to
# tell which forms stand for more than one count.
COUNTS = range(202)
LONGEST_NAME_SHOWN = 20  # of a language, in an error. A judgement: the usual names are shorter

# An argument that is known only by its order.
UNNUMBERED = re.compile(
    r"%%"  # a percent sign, matched so that its second half starts no argument
    rf"|(?<![0-9])%{PRINTF_CONVERSION}"  # %s and %.2f, but not the % of 50%off
    r"|\{(?::[^{}\s]{1,20})?\}"  # {} and {:.2f}
)
_LABELLED = re.compile(rf"%\(([0-9]+)\){PRINTF_CONVERSION}")  # %(2)s
_ARGUMENT = re.compile(
    rf"%(?:\(\w+\)|[0-9]+\$)?{PRINTF_CONVERSION}"  # %d, %(count)d and %1$d
    r"|\{[^{}]*\}"  # {count}
)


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


def keep_arguments(unit: Unit, change: Callable[[Unit], Unit], may_number: bool = False) -> Unit | None:
    """Change a unit in which arguments such as %s are known by their order. None if they would get wrong values.

    The arguments are labelled %(1)s, %(2)s and so on for the change, which shows where each has gone. If they have
    moved and `may_number` allows it, they come back numbered, as in %2$s.
    """
    labelled, arguments = _label_arguments(unit)
    if len(arguments) < 2 or _labels_in(unit):  # there is no order to lose, or the labels would clash
        return change(unit)
    changed = change(labelled)
    order = [int(number) for number in _labels_in(changed)]
    source_order = list(range(1, len(arguments) + 1))
    if order == source_order:
        return _replace_labels(changed, arguments)
    can_number = may_number and all(argument[0] == "%" and "*" not in argument for argument in arguments)
    if can_number and sorted(order) == source_order:
        numbered = [f"%{number}${argument[1:]}" for number, argument in enumerate(arguments, 1)]
        return _replace_labels(changed, numbered)
    return None


def _label_arguments(unit: Unit) -> tuple[Unit, list[str]]:
    """The unit with a label for each unnumbered argument, and those arguments."""
    arguments: list[str] = []

    def label(match: re.Match[str]) -> str:
        if match[0] == "%%":
            return match[0]
        arguments.append(match[0])
        return f"%({len(arguments)})s"

    labelled = [UNNUMBERED.sub(label, part) if isinstance(part, str) else part for part in unit]
    return labelled, arguments


def _labels_in(unit: Unit) -> list[str]:
    """The number in each label, in order."""
    texts = (part for part in unit if isinstance(part, str))
    return [number for text in texts for number in _LABELLED.findall(text)]


def _replace_labels(unit: Unit, arguments: list[str]) -> Unit:
    def argument_for(label: re.Match[str]) -> str:
        return arguments[int(label[1]) - 1]

    return [_LABELLED.sub(argument_for, part) if isinstance(part, str) else part for part in unit]


def translate_unit(unit: Unit, translate: Translate, where: str, may_number: bool = False) -> Unit | None:
    """Translate a message that a format has made a unit of, and keep what the program reads in it.

    That is its accelerator, its literals and its arguments. None if the arguments would get wrong values.
    """
    if is_literal(text_of(unit)):
        return unit
    with_arguments = partial(keep_arguments, change=lambda prose: translate(prose, where), may_number=may_number)
    with_literals = partial(keep_literals, change=with_arguments)
    return keep_accelerator(unit, with_literals)


def translate_message(document: Document, text: str, translate: Translate, where: str, may_number: bool = False) -> str:
    """The translation, or nothing and a warning. `may_number` says that the program understands %2$s."""
    if not has_letters(text):
        return text

    def translate_html(unit: Unit) -> Unit:
        try:
            return [translate_markup(document, text_of(unit), translate, where)]
        except BadRequest:
            raise Unreadable(f"{document.name}, {where}, nests its tags too deeply. Close those left open.") from None

    if has_markup(text):
        translation = keep_accelerator([text], partial(keep_arguments, change=translate_html, may_number=may_number))
    else:
        translation = translate_unit([text], translate, where, may_number)
    if translation is None:
        warn_of_order(document, where)
        return ""
    return text_of(translation)
