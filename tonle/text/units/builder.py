"""Builds a unit from a format's text and inline markup, and gives the markup back for its translation."""

from collections.abc import Callable, Iterable
from typing import Generic, NamedTuple, TypeVar

from tonle.text.units.unit import Tag, TagKind, Unit, merge

Markup = TypeVar("Markup")  # whatever a format needs to write a tag again: its source text, or an element


class TagNumbering:
    """Gives a unit's tags their ids, in the order of the text."""

    def __init__(self, first_id: int = 0) -> None:
        self._next_id = first_id
        self._open_ids: list[int] = []

    def next(self, kind: TagKind) -> Tag:
        """A closing tag is paired with the innermost open one."""
        if kind == "close":
            return Tag(kind, self._open_ids.pop())
        tag = Tag(kind, self._next_id)
        self._next_id += 1
        if kind == "open":
            self._open_ids.append(tag.id)
        return tag


class UnitBuilder(Generic[Markup]):
    """Takes text and tags in the order of the source, and numbers the tags."""

    def __init__(self) -> None:
        self.markup: dict[Tag, Markup] = {}
        self._parts: Unit = []
        self._tags = TagNumbering()

    def add_text(self, text: str) -> None:
        self._parts.append(text)

    def add_tag(self, kind: TagKind, markup: Markup) -> Tag:
        """Add a tag that stands for this markup. A closing tag is paired with the innermost open one."""
        tag = self._tags.next(kind)
        self._parts.append(tag)
        self.markup[tag] = markup
        return tag

    def unit(self) -> Unit:
        return merge(self._parts)

    def restore(self, translation: Unit, write_text: Callable[[str], Markup]) -> list[Markup]:
        """The translation in the format's own terms: each tag's markup, and each text as `write_text` gives it."""
        return [write_text(part) if isinstance(part, str) else self.markup[part] for part in translation]


class HiddenText:
    """A unit with a tag in the place of each stretch of its text that must stay as it is written."""

    def __init__(self, unit: Unit, find: Callable[[str], Iterable[tuple[int, int, TagKind]]]) -> None:
        """`find` gives a text's stretches in order, each with the kind of tag that stands for it."""
        numbering = TagNumbering(max((part.id + 1 for part in unit if isinstance(part, Tag)), default=0))
        self._texts: dict[str | Tag, str] = {}
        parts: Unit = []
        for part in unit:
            if isinstance(part, Tag):
                parts.append(part)
                continue
            position = 0
            for start, end, kind in find(part):
                tag = numbering.next(kind)
                self._texts[tag] = part[start:end]
                parts += (part[position:start], tag)
                position = end
            parts.append(part[position:])
        self.unit = merge(parts)

    def restore(self, translation: Unit) -> Unit:
        return merge(self._texts.get(part, part) for part in translation)


def without_empty_pairs(translation: Unit, needs_words: Callable[[Tag], object]) -> Unit:
    """Drop the pairs that are left with nothing in them, if `needs_words` is true of their opening tags."""
    parts: Unit = []
    for part in translation:
        opening = Tag("open", part.id) if isinstance(part, Tag) and part.kind == "close" else None
        if opening and parts[-1] == opening and needs_words(opening):
            parts.pop()
        else:
            parts.append(part)
    return merge(parts)


class Enclosed(NamedTuple):
    """A pair of tags, with what lies between them."""

    opening: Tag
    closing: Tag
    content: list["str | Tag | Enclosed"]


def nest(unit: Unit) -> list[str | Tag | Enclosed]:
    """The unit as a tree, for formats whose pairs are elements."""
    top: list[str | Tag | Enclosed] = []
    levels = [top]
    for part in unit:
        if isinstance(part, Tag) and part.kind == "open":
            pair = Enclosed(part, Tag("close", part.id), [])
            levels[-1].append(pair)
            levels.append(pair.content)
        elif isinstance(part, Tag) and part.kind == "close":
            levels.pop()
        else:
            levels[-1].append(part)
    return top
