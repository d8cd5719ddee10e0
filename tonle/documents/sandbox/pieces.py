"""Cutting a very long unit into pieces, and joining their translations.

A unit leaves the sandbox to be translated, so its size would otherwise decide how much memory a server takes.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tonle.documents.io.wrapping import ANY_LANGUAGE
from tonle.errors import TooLarge
from tonle.text.repair.polish import joiner
from tonle.text.segmenting.clauses import cut
from tonle.text.segmenting.sentences import split_sentences
from tonle.text.units.unit import Tag, Unit, merge, text_of

# Sizes are in characters, and are judgements. A cut can fall inside code or a formula, so a usual unit has none.
LONGEST_WHOLE = 40_000  # more than an Excel cell holds
_PIECE = 10_000
_LONGEST_PAIR = 1_000_000  # with all that it encloses. A pair is not cut, as its tags may move in translation
_TAG_SIZE = 10


class Seam(NamedTuple):
    """How a piece's translation goes back into its unit."""

    boundary: str  # the source's characters on each side of the cut before it
    ids: list[int]  # of its tags, as the unit has them. The piece's own count from 0


def size_of(unit: Unit) -> int:
    return sum([len(part) if isinstance(part, str) else _TAG_SIZE for part in unit])


def split(unit: Unit, where: str) -> Iterator[tuple[Unit, Seam]]:
    """A unit's pieces, each of which is a unit too."""
    last_character = ""
    for parts in _group_parts(unit, where):
        ids = list(dict.fromkeys(part.id for part in parts if isinstance(part, Tag)))
        own_ids = {id: number for number, id in enumerate(ids)}
        piece = merge(Tag(part.kind, own_ids[part.id]) if isinstance(part, Tag) else part for part in parts)
        text = text_of(piece)
        yield piece, Seam(last_character + text[:1], ids)
        last_character = text[-1:]


def join(translations: Iterable[Unit], seams: list[Seam]) -> Unit:
    """The translation of a unit, from those of its pieces."""
    parts: Unit = []
    last_text = ""
    for piece, seam in zip(translations, seams, strict=True):
        text = text_of(piece)
        if last_text[-1:] + text[:1] != seam.boundary:  # what was not translated stays as it was
            parts.append(joiner(seam.boundary, last_text, text))
        parts += [Tag(part.kind, seam.ids[part.id]) if isinstance(part, Tag) else part for part in piece]
        last_text = text
    return merge(parts)


def _group_parts(unit: Unit, where: str) -> Iterator[Unit]:
    """The unit's parts in groups of about a piece. Each ends outside any pair, and if it can, between sentences."""
    group: Unit = []
    size = 0
    depth = 0
    for part in unit:
        if isinstance(part, str) and not depth:
            start = 0
            while (end := _next_cut(part, start, size)) is not None:
                yield [*group, part[start:end]]
                group = []
                size = 0
                start = end
            part = part[start:]
        elif isinstance(part, Tag) and not depth and (size > LONGEST_WHOLE or (size > _PIECE and part.kind == "break")):
            yield group
            group = []
            size = 0
        group.append(part)
        size += size_of([part])
        if isinstance(part, Tag):
            depth += {"open": 1, "close": -1}.get(part.kind, 0)
        if size > _LONGEST_PAIR:
            raise TooLarge(
                f"The text at {where or 'one place'} has more than the limit of {_LONGEST_PAIR} characters in one "
                "stretch of formatting. Split it into paragraphs."
            )
    yield group


def _next_cut(text: str, start: int, size: int) -> int | None:
    """Where to end a group that has `size` before `text[start:]`. None if it can take the rest."""
    if size + len(text) - start <= _PIECE:
        return None
    window = text[start : start + _PIECE]
    spans = split_sentences(window, ANY_LANGUAGE)
    if len(spans) > 1:
        last_start, _ = spans[-1]
        return start + last_start
    if len(window) < _PIECE:
        return None
    *_, (last_start, _) = (0, 0), *cut(window, _PIECE // 4)
    return start + (last_start or _PIECE)
