"""What a reader of a file gives: pairs of a source and its translation, as the file has them.

A reader is a module with `read(document, wanted) -> Reading`. It streams, and runs only in a child with a memory cap.
"""

from collections.abc import Container, Iterator, Mapping
from types import MappingProxyType
from typing import NamedTuple

from tonle.errors import Unreadable
from tonle.languages import base_code
from tonle.text.language.language_codes import synonyms
from tonle.text.units.unit import Tag, Unit

LONGEST_TEXT = 20_000  # characters on one side of an entry. A judgement: several pages
_NOTHING: Mapping[Tag, str] = MappingProxyType({})
_LONGEST_CODE = 20  # characters of a language's code in an error. A judgement


class Side(NamedTuple):
    """A source or a translation. Its tags are numbered without regard to the other side's."""

    unit: Unit
    markup: Mapping[Tag, str] = _NOTHING  # what a tag stands for
    links: Mapping[Tag, str] = _NOTHING  # what the file calls a tag on both sides
    from_text: Container[Tag] = ()  # the tags that were read out of its text, and may have been meant as text


class Pair(NamedTuple):
    place: str  # as it starts a sentence: Row 12
    source: Side
    target: Side
    accelerators: str | None = None  # the signs that may mark one. None unless the pair is from a message file
    is_approved: bool = False  # whether a person has vouched for it, so that even a copy of the source is meant
    is_shaped: bool = False  # whether Tonle exported it, so that its text holds no more markup


class Skipped(NamedTuple):
    place: str
    cause: str  # a clause: it has no translation


class Languages(NamedTuple):
    """Codes as they were written. None is one that is not known."""

    source: str | None
    target: str | None

    def __str__(self) -> str:
        return " to ".join((code or "an unstated language")[:_LONGEST_CODE] for code in self)


class Reading(NamedTuple):
    source: str
    target: str
    pairs: Iterator[Pair | Skipped]


def is_same_language(one: str | None, other: str | None) -> bool:
    """Whether both are known, and differ at most in their region or spelling."""
    return bool(one and other and base_code(one) in synonyms(base_code(other)))


def is_reversed(stated: Languages, wanted: Languages) -> bool | None:
    """Whether a file's direction is the reverse of the one wanted. None if it is for another pair."""
    for reverse, languages in ((False, stated), (True, stated[::-1])):
        if all(
            not (own and asked) or is_same_language(own, asked) for own, asked in zip(languages, wanted, strict=True)
        ):
            source, target = (asked or own for own, asked in zip(languages, wanted, strict=True))
            if not is_same_language(source, target):
                return reverse
    return None


def settle_languages(name: str, stated: Languages, wanted: Languages) -> tuple[str, str]:
    """The memory's languages: those wanted, and in place of any that is left out, the file's."""
    reverse = is_reversed(stated, wanted)
    if reverse is None:
        asked = f", not from {wanted}" if any(wanted) else ""
        raise Unreadable(f"{name} is from {stated}{asked}. Check the file, and `source` and `target`.")
    own_source, own_target = stated[::-1] if reverse else stated
    source = wanted.source or own_source
    target = wanted.target or own_target
    if not (source and target):
        raise Unreadable(f"{name} does not say both of its languages. Give `source` and `target`.")
    return source, target


def turned(pair: Pair | Skipped, reverse: bool) -> Pair | Skipped:
    """The pair, with its sides exchanged if `reverse` says so."""
    if reverse and isinstance(pair, Pair):
        return pair._replace(source=pair.target, target=pair.source)
    return pair
