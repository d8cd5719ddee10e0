"""The arguments that a formatter fills in. It fails or shows a wrong value if a specifier is amiss."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from tonle.text.edits import Edit, splice
from tonle.text.masking.placeholders import PRINTF_CONVERSION
from tonle.text.units.unit import Unit, merge

# Of different specifiers in a message. A judgement: more than messages have. It bounds the work at each sign.
_MOST_SPECIFIERS = 100

# An argument that is known only by its order.
UNNUMBERED = re.compile(
    r"%%"  # a percent sign, matched so that its second half starts no argument
    rf"|(?<![0-9])%{PRINTF_CONVERSION}"  # %s and %.2f, but not the % of 50%off
    r"|\{(?::[^{}\s]{1,20})?\}"  # {} and {:.2f}
)
_LABELLED = re.compile(rf"%\(([0-9]+)\){PRINTF_CONVERSION}")  # %(2)s
_WORD = re.compile(r"[^\W\d_]{2}")
_PRINTF_ARGUMENT = re.compile(r"%[^*]*[diuoxXeEfgGcsS@]")  # which can be numbered, unlike %*d and a date's %b or %Y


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
# gettext's flags cover C's relatives, which also name their arguments.
GETTEXT_PRINTF = Formatter(
    sign=PRINTF.sign,
    specifier=re.compile(
        r"%<PRI\w++>|%\{\w++\}"  # C's %<PRIu64>, and Ruby's %{name}
        rf"|%(?:\([^()]*+\)|<\w++>){PRINTF_CONVERSION}"  # Python's %(name)s, and Ruby's %<name>s
        rf"|{PRINTF.specifier.pattern}"
    ),
)
DOT_NET = Formatter(
    sign=re.compile("[{}]"),
    specifier=re.compile(r"\{\{|\}\}|\{[0-9]++ *+(?:[,:][^{}]*+)?\}"),  # {{, }}, {0}, {1,-8} and {0:N2}
)


def keep_arguments(unit: Unit, change: Callable[[Unit], Unit | None], may_number: bool) -> Unit | None:
    """Change a unit in which arguments such as %s are known by their order. None if they would get wrong values.

    The arguments are labelled %(1)s, %(2)s and so on for the change, which shows where each has gone. If they have
    moved and `may_number` allows it, they come back numbered, as in %2$s.
    """
    labelled, arguments = _label_arguments(unit)
    if len(arguments) < 2 or _labels_in(unit):  # there is no order to lose, or the labels would clash
        return change(unit)
    changed = change(labelled)
    if changed is None:
        return None
    order = [int(number) for number in _labels_in(changed)]
    source_order = list(range(1, len(arguments) + 1))
    if order == source_order:
        return _replace_labels(changed, arguments)
    can_number = may_number and all(map(_PRINTF_ARGUMENT.fullmatch, arguments))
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


def may_have_been_left(text: str) -> bool:
    """Whether a message has words, and arguments that a translation may have put out of order."""
    _, arguments = _label_arguments([text])
    return len(arguments) > 1 and _WORD.search(UNNUMBERED.sub("", text)) is not None


def keep_specifiers(unit: Unit, change: Callable[[Unit], Unit], formatter: Formatter | None) -> Unit | None:
    """Change a format string, so that the formatter reads the same specifiers in it. None if it lacks one."""
    changed = merge(change(unit))
    if not formatter or changed == unit:
        return changed
    changed = _escape_added_signs(unit, changed, formatter)
    return changed if formatter.arguments_in(changed) == formatter.arguments_in(unit) else None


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
