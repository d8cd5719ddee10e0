"""ICU plural and select messages: the syntax stays, and each branch is translated as a unit of its own."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tonle.text.edits import Span
from tonle.text.units.unit import Tag, Translate, Unit, characters_and_tags, merge

_HEAD = re.compile(r"\{\s*[\w.]+\s*,\s*(?P<kind>plural|select|selectordinal)\s*,")  # {count, plural,
_BRACE = re.compile(r"'[{}][^'\n]{0,40}'|[{}]")  # a quoted brace, as in '{', is text
_COUNT = re.compile(r"'#'|#")  # in a plural, # stands for the number
# An apostrophe before syntax would quote it, so one that the translation adds (l'{name}) is doubled.
_QUOTING = re.compile(r"(?<!')'(?=\{[^']|$)")
_MAX_DEPTH = 8  # A judgement: deeper than messages nest. It bounds the recursion.

_Characters = list[str | Tag]  # a unit, a character or a tag at a time


class Argument(NamedTuple):
    """Such as {count, plural, one {# file} other {# files}}, whose branches are "# file" and "# files"."""

    span: Span
    kind: str
    branches: list[Span]

    def selectors(self, text: str) -> list[Span]:
        """Where the name of each branch is, such as "one" or "=0"."""
        spans = []
        for start, _ in self.branches:
            end = start - 1
            while text[end - 1].isspace():
                end -= 1
            start = end
            while text[start - 1].isalnum() or text[start - 1] in "=._-":
                start -= 1
            spans.append((start, end))
        return spans


def is_icu_message(text: str) -> bool:
    """Whether the text has a plural or select argument."""
    return "{" in text and _HEAD.search(text) is not None


def with_icu(translate: Translate) -> Translate:
    """Wrap `translate` so that it is given the branches of an ICU message one by one, and none of its syntax."""

    def translate_unit(unit: Unit, where: str) -> Unit:
        for part in unit:
            if isinstance(part, str) and is_icu_message(part):
                return merge(_translate_message(characters_and_tags(unit), translate, where, in_plural=False, depth=0))
        return translate(unit, where)

    return translate_unit


class _Message:
    """A message, and the unit that is built from it, in which an object tag stands for each stretch of syntax."""

    def __init__(self, source: _Characters, in_plural: bool) -> None:
        self.text = "".join(item if isinstance(item, str) else "\ufffc" for item in source)
        self.parts: _Characters = []
        self._source = source
        self._in_plural = in_plural
        self._syntax: dict[int, _Characters] = {}  # by the id of its tag

    def add_syntax(self, syntax: _Characters) -> None:
        tag_id = -1 - len(self._syntax)  # negative, unlike those of the format's own tags
        self._syntax[tag_id] = syntax
        self.parts.append(Tag("object", tag_id))

    def add_text(self, start: int, end: int) -> None:
        if self._in_plural:
            for count in _COUNT.finditer(self.text, start, end):
                self.parts += self._source[start : count.start()]
                self.add_syntax([count[0]])
                start = count.end()
        self.parts += self._source[start:end]

    def restore(self, translation: Unit) -> _Characters:
        """The translation with the syntax in the place of its tags."""
        restored: _Characters = []
        unchanged = set(merge(self.parts))
        for part in translation:
            if isinstance(part, str):
                restored.append(part if part in unchanged else self._as_text(part))
            elif part.id < 0:
                restored += self._syntax[part.id]
            else:
                restored.append(part)
        return restored

    def _as_text(self, translated: str) -> str:
        """The source's # signs are all tags, so one in the text is the model's, and must not show the number."""
        quoted = _QUOTING.sub("''", translated)
        return quoted.replace("#", "＃") if self._in_plural else quoted


def _translate_message(
    source: _Characters, translate: Translate, where: str, in_plural: bool, depth: int
) -> _Characters:
    """Translate the branches of each argument, and then the text around the arguments."""
    message = _Message(source, in_plural)
    arguments = find_arguments(message.text) if depth < _MAX_DEPTH else ()
    position = 0
    for argument in arguments:
        spans = [argument.span, *argument.branches]
        if not all(_has_whole_pairs(source[start:end]) for start, end in spans):
            continue
        start, end = argument.span
        message.add_text(position, start)
        message.add_syntax(_translate_argument(source, argument, translate, where, in_plural, depth))
        position = end
    message.add_text(position, len(source))
    return message.restore(translate(merge(message.parts), where))


def _translate_argument(
    source: _Characters, argument: Argument, translate: Translate, where: str, in_plural: bool, depth: int
) -> _Characters:
    """The argument as it was written, but with its branches translated."""
    in_plural = in_plural or argument.kind != "select"
    position, end = argument.span
    translated: _Characters = []
    for branch_start, branch_end in argument.branches:
        translated += source[position:branch_start]
        translated += _translate_message(source[branch_start:branch_end], translate, where, in_plural, depth + 1)
        position = branch_end
    return translated + source[position:end]


def find_arguments(text: str) -> Iterator[Argument]:
    """Each outermost plural or select argument."""
    open_braces: list[int] = []
    branches: list[Span] = []
    for brace in _BRACE.finditer(text):
        if brace[0] == "{":
            open_braces.append(brace.start())
        elif brace[0] == "}" and open_braces:
            start = open_braces.pop()
            if len(open_braces) == 1:
                branches.append((start + 1, brace.start()))
            elif not open_braces:
                if head := _HEAD.match(text, start):
                    yield Argument((start, brace.end()), head["kind"], branches)
                branches = []


def _has_whole_pairs(characters: _Characters) -> bool:
    """Whether every opening and closing tag has its partner here too."""
    tags = [item for item in characters if isinstance(item, Tag)]
    opened = {tag.id for tag in tags if tag.kind == "open"}
    closed = {tag.id for tag in tags if tag.kind == "close"}
    return opened == closed
