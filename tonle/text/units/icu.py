"""ICU plural and select messages: the syntax stays, and each branch is translated as a unit of its own."""

import re
from collections.abc import Iterator

from tonle.text.edits import Span
from tonle.text.units.unit import Tag, Translate, Unit, merge

_HEAD = re.compile(r"\{\s*[\w.]+\s*,\s*(plural|select|selectordinal)\s*,")
_BRACE = re.compile(r"'[{}][^'\n]{0,40}'|[{}]")  # a quoted brace is text
_HASH = re.compile(r"'#'|#")
# An apostrophe before syntax would quote it, so one that the translation adds (l'{name}) is doubled.
_QUOTING = re.compile(r"(?<!')'(?=\{[^']|$)")
_MOST_DEPTH = 8

_Items = list[str | Tag]  # a unit, a character at a time


def with_icu(translate: Translate) -> Translate:
    def translate_unit(unit: Unit, where: str) -> Unit:
        if not any(isinstance(part, str) and "{" in part and _HEAD.search(part) for part in unit):
            return translate(unit, where)
        items = [item for part in unit for item in (part if isinstance(part, str) else [part])]
        return merge(_message(items, translate, where, False, 0))

    return translate_unit


def _message(items: _Items, translate: Translate, where: str, plural: bool, depth: int) -> _Items:
    text = "".join(item if isinstance(item, str) else "\ufffc" for item in items)
    outer: _Items = []
    objects: list[_Items] = []

    def keep(kept: _Items) -> None:
        objects.append(kept)
        outer.append(Tag("object", -len(objects)))

    def add_text(start: int, end: int) -> None:
        for count in _HASH.finditer(text, start, end) if plural else ():
            outer.extend(items[start : count.start()])
            keep([count[0]])
            start = count.end()
        outer.extend(items[start:end])

    position = 0
    for (start, end), kind, branches in _arguments(text) if depth < _MOST_DEPTH else ():
        if not all(_balanced(items[first:last]) for first, last in [(start, end), *branches]):
            continue
        add_text(position, start)
        argument: _Items = []
        for first, last in branches:
            argument += items[start:first]
            argument += _message(items[first:last], translate, where, plural or kind != "select", depth + 1)
            start = last
        keep(argument + items[start:end])
        position = end
    add_text(position, len(items))

    result: _Items = []
    translated = translate(merge(outer), where)
    for part in translated:
        if isinstance(part, str):
            result.append(part if part in text else _QUOTING.sub("''", part))
        else:
            result += objects[-part.id - 1] if part.id < 0 else [part]
    return result


def _arguments(text: str) -> Iterator[tuple[Span, str, list[Span]]]:
    """Each outermost plural or select argument: its span, its kind and the spans inside its branches."""
    starts: list[int] = []
    branches: list[Span] = []
    for brace in _BRACE.finditer(text):
        if brace[0] == "{":
            starts.append(brace.start())
        elif brace[0] == "}" and starts:
            start = starts.pop()
            if len(starts) == 1:
                branches.append((start + 1, brace.start()))
            elif not starts:
                if head := _HEAD.match(text, start):
                    yield (start, brace.end()), head[1], branches
                branches = []


def _balanced(items: _Items) -> bool:
    tags = [item for item in items if isinstance(item, Tag)]
    return {tag.id for tag in tags if tag.kind == "open"} == {tag.id for tag in tags if tag.kind == "close"}
