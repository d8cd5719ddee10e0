"""Messages that a program passes to a formatter, which fails or shows a wrong value if a specifier is amiss."""

import re
from collections import Counter
from dataclasses import dataclass

from tonle.documents.catalogues import messages
from tonle.documents.document import Document
from tonle.text.masking.placeholders import PRINTF_CONVERSION
from tonle.text.scripts import has_letters
from tonle.text.units.unit import Translate, Unit, merge, text_of

# Of different specifiers in a message. A judgement: more than messages have. It bounds the pattern made of them.
_MOST_SPECIFIERS = 100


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
    may_number: bool = False,
) -> Unit | None:
    """A message's translation, or None if it is to stay as it is. `formatter` is None if it is no format string.

    A message whose arguments would go wrong stays too, with a warning, because these programs show an empty one.
    """
    if not has_letters(text_of(unit)):
        return None
    lost_arguments = False

    def change(source: Unit) -> Unit:
        nonlocal lost_arguments
        if len(source) == 1 and isinstance(source[0], str):
            translation = merge([messages.translate_message(document, source[0], translate, where)])
        else:
            translation = merge(translate(list(source), where))
        if not formatter or translation == source:
            return translation
        translation = _escape_added_signs(source, translation, formatter)
        lost_arguments = formatter.arguments_in(translation) != formatter.arguments_in(source)
        return source if lost_arguments else translation

    translation = messages.keep_arguments(unit, change, may_number)
    if translation is None or lost_arguments:
        document.warn(
            f"{where} was not translated: its placeholders would have shown wrong values. Translate it by hand."
        )
        return None
    return None if translation == unit else translation


def _escape_added_signs(source: Unit, translation: Unit, formatter: Formatter) -> Unit:
    """Double each sign that is not part of one of the source's specifiers, as in "50 %" for "50 percent"."""
    unused = Counter(formatter.specifiers_in(source))
    is_as_in_source = unused == Counter(formatter.specifiers_in(translation))
    if is_as_in_source and all(formatter.accepts(part) for part in translation if isinstance(part, str)):
        return translation
    longest_first = sorted(unused, key=len, reverse=True)[:_MOST_SPECIFIERS]
    specifier_or_sign = re.compile("|".join([*map(re.escape, longest_first), formatter.sign.pattern]))

    def escape(found: re.Match[str]) -> str:
        if unused[found[0]] > 0:
            unused[found[0]] -= 1
            return found[0]
        return formatter.sign.sub(r"\g<0>\g<0>", found[0])

    return [specifier_or_sign.sub(escape, part) if isinstance(part, str) else part for part in translation]
