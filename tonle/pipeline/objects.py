"""An object travels in the text as a lone surrogate, which no user's text can hold. It is protected like any symbol."""

from collections import defaultdict, deque
from collections.abc import Iterator

import regex

from tonle.text.units.unit import Tag, Unit

_SURROGATES = range(0xD800, 0xE000)
_OBJECT = regex.compile(r"(\p{Cs})")


def character_for(tag: Tag) -> str:
    return chr(_SURROGATES[tag.id % len(_SURROGATES)])


def with_objects(parts: Unit, tags: list[Tag]) -> Iterator[str | Tag]:
    """The parts, with each of these tags in place of the character that stood for it."""
    objects: defaultdict[str, deque[Tag]] = defaultdict(deque)
    for tag in tags:
        objects[character_for(tag)].append(tag)
    for part in parts:
        if isinstance(part, Tag):
            yield part
            continue
        for text in _OBJECT.split(part):
            yield objects[text].popleft() if text in objects else text


def with_object_tags(parts: Unit) -> Iterator[str | Tag]:
    """The parts, with a tag for each object's character. `character_for` gives that character back."""
    for part in parts:
        if isinstance(part, Tag):
            yield part
            continue
        for index, text in enumerate(_OBJECT.split(part)):
            yield Tag("object", ord(text) - _SURROGATES.start) if index % 2 else text
