"""A unit: a paragraph, cell or message, as text with its inline markup reduced to tags."""

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

TagKind = Literal["open", "close", "object", "anchor", "break"]


class Tag(NamedTuple):
    """An item of inline markup. Its format keeps the markup itself, under an id that counts from 0 in each unit.

    open, close: a pair with one id, around words that are bold, linked and so on. Pairs are well nested.
    object: stands for a word that is not translated, such as code, a field or an image.
    anchor: takes no room, such as a bookmark or a footnote mark. It follows the word that it comes after.
    break: a line break. No sentence crosses it.
    """

    kind: TagKind
    id: int


Unit = list[str | Tag]

# Takes a unit and where it is ("row 12"), for warnings. The result has each of the unit's tags once, well nested,
# though perhaps in another order. A line break or a tab in the text ends a sentence, and comes back as it was.
Translate = Callable[[Unit, str], Unit]


def merge(parts: Iterable[str | Tag]) -> Unit:
    """Join neighbouring texts, and drop empty ones."""
    unit: Unit = []
    texts: list[str] = []  # since the last tag
    for part in parts:
        if not isinstance(part, str):
            if texts:
                unit.append("".join(texts))
                texts = []
            unit.append(part)
        elif part:
            texts.append(part)
    if texts:
        unit.append("".join(texts))
    return unit


def text_of(unit: Unit) -> str:
    """The unit's text, without its tags."""
    return "".join([part for part in unit if isinstance(part, str)])


def translate_text(text: str, translate: Translate, where: str) -> str:
    """Translate a text that has no tags."""
    return text_of(translate([text], where))


def translate_if_changed(unit: Unit, translate: Translate, where: str) -> Unit | None:
    """The translation of a merged unit, or None if it is no different: the source can then stay as it was written."""
    translation = merge(translate(list(unit), where))
    return None if translation == unit else translation


def characters_and_tags(unit: Unit) -> list[str | Tag]:
    """The unit with its text cut into single characters."""
    items: list[str | Tag] = []
    for part in unit:
        if isinstance(part, str):
            items.extend(part)
        else:
            items.append(part)
    return items


def count_items(unit: Unit) -> int:
    """How many characters and tags it has."""
    return sum([len(part) if isinstance(part, str) else 1 for part in unit])


def slices(unit: Unit, spans: list[tuple[int, int]]) -> list[Unit]:
    """The stretches of a unit between positions that count its characters and tags."""
    if len(unit) == 1 and isinstance(unit[0], str):
        return [[unit[0][start:end]] for start, end in spans]
    items = characters_and_tags(unit)
    return [merge(items[start:end]) for start, end in spans]


def half_pairs(parts: Iterable[str | Tag]) -> set[Tag]:
    """The tags of a stretch whose partners lie outside it."""
    tags = {part for part in parts if isinstance(part, Tag) and part.kind in ("open", "close")}
    return {tag for tag in tags if not {Tag("open", tag.id), Tag("close", tag.id)} <= tags}
