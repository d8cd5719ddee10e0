"""Gives a source and its translation the same tags, or finds that they cannot have them."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable
from itertools import takewhile

from tonle.memory.entry import Entry
from tonle.memory.files.pairs import Side
from tonle.memory.keys import SIGN_OF_PLACEHOLDER
from tonle.text.masking.protection_rules import PLACEHOLDER, is_unnumbered
from tonle.text.units.unit import Tag, Unit, merge, text_of

_NAME = re.compile(r"<[\w:-]+|.?", re.DOTALL)  # of markup: the <a of <a href="x">, or the * of **
_POSITION = re.compile(r"%[0-9]+\$")  # as in %2$s, with which a translation reorders arguments
_SENTENCE_ENDS = (".", "!", "?", "។", "。")
_LONGEST_SHOWN = 60  # characters of markup in a warning. A judgement


class Mismatch(Exception):
    """A pair cannot be used safely. Its text is a clause."""


def matched(source: Side, target: Side, is_trimmed: bool = False) -> Entry:
    """The entry, in which the source's tags count from 0, and the translation has each of them once.

    A pair, an anchor or a break that only one side has is dropped, since a match gets the tags of the new text anyway.
    An object stands for a word, so a side that lacks one says something else. With `is_trimmed`, the breaks around
    the source go too: they belong to the place where it stood.
    """
    partners = _partners(source, target)
    target = _with_text_restored(target, partners)
    shared = set(partners.values())
    for tag in _leading_tags(source):
        if tag.kind == "object" and tag not in shared and not _is_around_sentence(source, tag):
            raise Mismatch(f"its translation lacks {_shown(source, tag)}")
    for tag in _leading_tags(target):
        if tag.kind == "object" and tag not in partners and not _is_around_sentence(target, tag):
            raise Mismatch(f"its translation adds {_shown(target, tag)}")
    if is_trimmed:
        shared -= {*takewhile(_is_blank, source.unit), *takewhile(_is_blank, reversed(source.unit))}
    source_ids = {tag.id: number for number, tag in enumerate(tag for tag in _leading_tags(source) if tag in shared)}
    target_ids = {tag.id: source_ids[partner.id] for tag, partner in partners.items() if partner in shared}
    kept = [part for part in source.unit if isinstance(part, Tag) and part.id in source_ids]
    markup = [(Tag(tag.kind, source_ids[tag.id]), source.markup[tag]) for tag in kept if source.markup.get(tag)]
    return Entry(_renumbered(source.unit, source_ids), _renumbered(target.unit, target_ids), markup)


def _is_around_sentence(side: Side, tag: Tag) -> bool:
    """Whether a code stands right before a sentence or after its end, and so for no word. XLIFF does not say."""
    if tag in side.from_text or _placeholders(side.markup.get(tag, "")):
        return False
    index = side.unit.index(tag)
    before = text_of(side.unit[:index])
    after = text_of(side.unit[index:])
    if not before.strip():
        return after[:1].isupper()
    return not after.strip() and before.rstrip().endswith(_SENTENCE_ENDS)


def _is_blank(part: str | Tag) -> bool:
    return part.isspace() if isinstance(part, str) else part.kind == "break"


def _with_text_restored(target: Side, partners: dict[Tag, Tag]) -> Side:
    """The translation with what only looks like markup as it was written, such as the "1. " of "1. Mai".

    That is whatever the source has no tag for, except for formatting in angle brackets.
    """
    restored = set()
    for tag in _leading_tags(target):
        if tag in target.from_text and tag not in partners:
            is_formatting = tag.kind != "object" and target.markup[tag].startswith("<")
            if not is_formatting:
                restored.add(tag.id)
    parts = [target.markup[part] if isinstance(part, Tag) and part.id in restored else part for part in target.unit]
    return target._replace(unit=parts)


def _leading_tags(side: Side) -> list[Tag]:
    """Its tags, with each pair as its opening one."""
    return [part for part in side.unit if isinstance(part, Tag) and part.kind != "close"]


def _whole_markup(side: Side, tag: Tag) -> str:
    return side.markup.get(tag, "") + side.markup.get(Tag("close", tag.id), "")


def _link_and_markup(side: Side, tag: Tag) -> Hashable:
    link = side.links.get(tag)
    return (link, _whole_markup(side, tag)) if link else None


def _name(side: Side, tag: Tag) -> Hashable:
    """What stays of markup when a translator changes its address or title."""
    return None if tag.kind == "object" else _NAME.findall(side.markup.get(tag, ""))[0]


# What shows two tags to be the same, the surest first. None and empty say nothing.
_LIKENESSES: tuple[Callable[[Side, Tag], Hashable], ...] = (
    _link_and_markup,
    _whole_markup,  # before the link alone, as some tools number each side's codes from left to right
    lambda side, tag: side.links.get(tag),
    _name,
)


def _partners(source: Side, target: Side) -> dict[Tag, Tag]:
    """The source's tag for each of the translation's that has one. Those that are alike are paired in order."""
    partners: dict[Tag, Tag] = {}
    source_tags = _leading_tags(source)
    target_tags = _leading_tags(target)
    for likeness in _LIKENESSES:
        waiting: defaultdict[Hashable, deque[Tag]] = defaultdict(deque)
        for tag in source_tags:
            waiting[tag.kind, likeness(source, tag)].append(tag)
        for tag in target_tags:
            sign = likeness(target, tag)
            if sign and waiting[tag.kind, sign]:
                partners[tag] = waiting[tag.kind, sign].popleft()
        taken = set(partners.values())
        source_tags = [tag for tag in source_tags if tag not in taken]
        target_tags = [tag for tag in target_tags if tag not in partners]
        if not (source_tags and target_tags):
            return partners
    for kind in ("open", "object"):
        own = [tag for tag in source_tags if tag.kind == kind]
        others = [tag for tag in target_tags if tag.kind == kind]
        if len(own) == len(others) == 1:  # which leaves no choice
            partners[others[0]] = own[0]
    return partners


def _renumbered(unit: Unit, ids: dict[int, int]) -> Unit:
    parts: Unit = []
    for part in unit:
        if isinstance(part, str):
            parts.append(part)
        elif part.id in ids:
            parts.append(Tag(part.kind, ids[part.id]))
        elif part.kind == "break":
            parts.append(" ")
    return merge(parts)


def _shown(side: Side, tag: Tag) -> str:
    markup = side.markup.get(tag)
    return repr(markup[:_LONGEST_SHOWN]) if markup else "a code that stands for a word"


def have_same_placeholders(source: str, target: str) -> bool:
    return _values_taken(_placeholders(source)) == _values_taken(_placeholders(target))


def check_placeholders(source: str, target: str) -> None:
    """Raise if a program would not fill in the same values."""
    own = _placeholders(source)
    others = _placeholders(target)
    if own == others:
        return
    if missing := _values_taken(own) - _values_taken(others):
        raise Mismatch(f"its translation lacks {min(missing)[:_LONGEST_SHOWN]!r}")
    if added := _values_taken(others) - _values_taken(own):
        raise Mismatch(f"its translation adds {min(added)[:_LONGEST_SHOWN]!r}")
    if all(map(is_unnumbered, own + others)):
        raise Mismatch("its translation reorders unnumbered placeholders. Number them, as in %2$s")


def _placeholders(text: str) -> list[str]:
    return [match[0] for match in PLACEHOLDER.finditer(text)] if SIGN_OF_PLACEHOLDER.search(text) else []


def _values_taken(placeholders: list[str]) -> Counter[str]:
    """How many values of each kind they take. One with a name or a number may be used any number of times."""
    by_order = list(filter(is_unnumbered, placeholders))
    named = set(placeholders).difference(by_order)
    return Counter([*by_order, *(_POSITION.sub("%", each) for each in named)])
