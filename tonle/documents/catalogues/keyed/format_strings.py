"""Messages that a program passes to a formatter, which fails or shows a wrong value if a specifier is amiss."""

import re
from collections import Counter
from dataclasses import dataclass

from tonle.documents.catalogues import messages
from tonle.documents.document import Document
from tonle.text.edits import Edit, splice
from tonle.text.masking.placeholders import PRINTF_CONVERSION
from tonle.text.scripts import has_letters
from tonle.text.units.builder import TagNumbering
from tonle.text.units.unit import Tag, Translate, Unit, merge, text_of

# Of different specifiers in a message. A judgement: more than messages have. It bounds the work at each sign.
_MOST_SPECIFIERS = 100
_VARIABLE = re.compile(r"%[A-Za-z_]\w++%(?![sd]\b)")  # %name%, which a program replaces itself. But not in %dx%d


@dataclass(frozen=True)
class Formatter:
    """A syntax of format strings, in which a sign is written twice to stand for itself."""

    sign: re.Pattern[str]
    specifier: re.Pattern[str]  # an argument or a doubled sign

    def specifiers_in(self, unit: Unit) -> list[str]:
        return [found for part in unit if isinstance(part, str) for found in self.specifier.findall(part)]

    def arguments_in(self, unit: Unit) -> Counter[str]:
        return Counter(found for found in self.specifiers_in(unit) if found not in ("%%", "{{", "}}"))

    def accepts(self, text: str) -> bool:
        """Whether every sign is part of a specifier. If one is not, the program cannot be formatting this text."""
        return not self.sign.search(self.specifier.sub("", text))

    def is_format_string(self, text: str) -> bool:
        return bool(self.specifier.search(text)) and self.accepts(text)


PRINTF = Formatter(
    sign=re.compile("%"),
    specifier=re.compile(
        r"%%"
        r"|%\([0-9]+\)s"  # the label that `keep_arguments` gives an argument
        rf"|%(?:[0-9]{{1,3}}\$|<)?{PRINTF_CONVERSION}"  # %s, %1$d, and Java's %<s
    ),
)
DOT_NET = Formatter(
    sign=re.compile("[{}]"),
    specifier=re.compile(r"\{\{|\}\}|\{[0-9]++ *+(?:[,:][^{}]*+)?\}"),  # {{, }}, {0}, {1,-8} and {0:N2}
)


def translate_unit(
    document: Document,
    unit: Unit,
    translate: Translate,
    where: str,
    formatter: Formatter | None,
    *,
    may_number: bool = False,
    locked: re.Pattern[str] | None = None,
) -> Unit | None:
    """A message's translation, or None if it is to stay as it is.

    `formatter` is None if the message is no format string. `locked` matches any words that must stay.
    """
    shown = unit
    hidden: dict[str | Tag, str] = {}
    if locked:
        shown = _hide(shown, locked, hidden)
    if formatter is not PRINTF and "%" in text_of(shown):
        shown = _hide(shown, _VARIABLE, hidden)
    if not has_letters(text_of(shown)):
        return None
    translation = _translate_keeping_arguments(document, shown, translate, where, formatter, may_number)
    if translation is None:  # It is not left empty, because these programs would show it so.
        document.warn(f"{where} was not translated: its placeholders would have gone wrong. Translate it by hand.")
        return None
    if hidden:
        translation = merge(hidden.get(part, part) for part in translation)
    return None if translation == unit else translation


def _hide(unit: Unit, pattern: re.Pattern[str], hidden: dict[str | Tag, str]) -> Unit:
    """The unit with an object for each match, whose text is added to `hidden`."""
    last_id = max((part.id for part in unit if isinstance(part, Tag)), default=-1)
    numbering = TagNumbering(last_id + 1)
    parts: Unit = []
    for part in unit:
        if isinstance(part, Tag):
            parts.append(part)
            continue
        position = 0
        for found in pattern.finditer(part):
            tag = numbering.next("object")
            hidden[tag] = found[0]
            parts += (part[position : found.start()], tag)
            position = found.end()
        parts.append(part[position:])
    return merge(parts)


def _translate_keeping_arguments(
    document: Document, unit: Unit, translate: Translate, where: str, formatter: Formatter | None, may_number: bool
) -> Unit | None:
    """The translation, or None if it lacks an argument or would give one a wrong value."""
    lost_arguments = False

    def change(source: Unit) -> Unit:
        nonlocal lost_arguments
        if len(source) == 1 and isinstance(source[0], str):
            translation = merge([messages.translate_message(document, source[0], translate, where)])
        else:
            translation = merge(messages.translate_unit(list(source), translate, where) or source)
        if not formatter or translation == source:
            return translation
        translation = _escape_added_signs(source, translation, formatter)
        lost_arguments = formatter.arguments_in(translation) != formatter.arguments_in(source)
        return source if lost_arguments else translation

    translation = messages.keep_arguments(unit, change, may_number)
    return None if lost_arguments else translation


def _escape_added_signs(source: Unit, translation: Unit, formatter: Formatter) -> Unit:
    """Double each sign that is not part of one of the source's specifiers, as in "50 %" for "50 percent"."""
    unused = Counter(formatter.specifiers_in(source))
    is_as_in_source = unused == Counter(formatter.specifiers_in(translation))
    if is_as_in_source and all(formatter.accepts(part) for part in translation if isinstance(part, str)):
        return translation
    longest_first = sorted(unused, key=len, reverse=True)[:_MOST_SPECIFIERS]

    def escape(text: str) -> str:
        edits = []
        position = 0
        while sign := formatter.sign.search(text, position):
            start = sign.start()
            specifier = next((known for known in longest_first if unused[known] and text.startswith(known, start)), "")
            if specifier:
                unused[specifier] -= 1
                position = start + len(specifier)
            else:
                edits.append(Edit(start, start, sign[0]))
                position = sign.end()
        return splice(text, edits)

    return [escape(part) if isinstance(part, str) else part for part in translation]
