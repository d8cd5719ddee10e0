"""Fits a stored translation to a new text, whose tags, line ends, placeholders and numbers it must carry."""

import re
from collections import Counter, defaultdict, deque

import regex

from tonle.memory.entry import Entry
from tonle.memory.keys import exact_form, loose_form, plain_text
from tonle.memory.numbers import number_edits
from tonle.text.edits import Edit, shift, splice
from tonle.text.masking.protection import BLANK
from tonle.text.masking.protection_rules import PLACEHOLDER, is_unnumbered
from tonle.text.repair.draft import Draft
from tonle.text.repair.placement import PlacedTags, place_tags, with_tags
from tonle.text.units.unit import Tag, Unit, merge

_Value = str | Tag  # what a BLANK stands for: a placeholder, or an object
_Position = tuple[tuple[str, int], ...]  # of a tag or a pair: each one's kind, and how much text comes before it

_LINE_END = re.compile(r"[\t\n\r\v\f\x85\u2028\u2029]")
_LINE_END_OR_VALUE = regex.compile(
    rf"(?P<line_end> (?<![ ]) [ ]*+ {_LINE_END.pattern} \s*+ ) | {BLANK} | {PLACEHOLDER.pattern}", regex.VERBOSE
)


class _Flat:
    """A unit as one line of text, with BLANK for each value, and with its other tags apart."""

    def __init__(self, unit: Unit) -> None:
        self.text = ""
        self.values: list[_Value] = []
        self.tags: PlacedTags = []
        self.line_ends: dict[Tag, str] = {}  # those in the text, as breaks whose ids count down from -1
        for part in unit:
            if isinstance(part, str):
                self._add_text(part)
            elif part.kind == "object":
                self._add_value(part)
            else:
                self._add_tag(part)

    def _add_text(self, text: str) -> None:
        position = 0
        for match in _LINE_END_OR_VALUE.finditer(text):
            self.text += text[position : match.start()]
            position = match.end()
            if match["line_end"]:
                tag = Tag("break", -1 - len(self.line_ends))
                self.line_ends[tag] = match[0]
                self._add_tag(tag)
            else:
                self._add_value(match[0])
        self.text += text[position:]

    def _add_value(self, value: _Value) -> None:
        self.values.append(value)
        self.text += BLANK

    def _add_tag(self, tag: Tag) -> None:
        self.tags.append((len(self.text), tag))
        if tag.kind == "break" and not self.text.endswith(" "):
            self.text += " "  # so that words stay apart if the break goes

    def edit(self, edits: list[Edit]) -> None:
        spans = shift([(position, position) for position, _ in self.tags], edits)
        self.tags = [(position, tag) for (position, _), (_, tag) in zip(spans, self.tags, strict=True)]
        self.text = splice(self.text, edits)

    def tag_positions(self) -> dict[int, _Position]:
        """Where each id's tags stand, in terms that are the same for every text that matches this one."""
        positions: defaultdict[int, _Position] = defaultdict(tuple)
        start = length = 0
        for end, tag in self.tags:
            length += len(loose_form(exact_form(self.text[start:end])).replace(" ", ""))
            positions[tag.id] += ((tag.kind, length),)
            start = end
        return positions


def fit(entry: Entry, source: Unit, target: str) -> Unit | None:
    """The entry's translation for `source`, in the language `target`. None if it is not safe to use."""
    if source == entry.source and _is_plain(source) and _is_plain(entry.target):
        return entry.target
    if loose_form(exact_form(plain_text(source))) != loose_form(exact_form(plain_text(entry.source))):
        return None
    old = _Flat(entry.source)
    new = _Flat(source)
    translation = _Flat(entry.target)
    values = _carried_values(old.values, new.values, translation.values)
    edits = number_edits(old.text, new.text, translation.text, target)
    if values is None or edits is None:
        return None
    translation.edit(edits)
    tags = _carried_tags(old, new, translation)
    if tags is None:
        tags = place_tags(new.text, new.tags, Draft(translation.text), Counter())
    return _as_unit(translation.text, tags, values, new.line_ends)


def _is_plain(unit: Unit) -> bool:
    return len(unit) == 1 and isinstance(unit[0], str) and not _LINE_END.search(unit[0])


def _carried_values(old: list[_Value], new: list[_Value], written: list[_Value]) -> list[_Value] | None:
    """The new text's values, in the places where the translation has written the old one's."""
    if len(old) != len(new):
        return None
    if old == new and not any(isinstance(value, Tag) for value in old + written):
        return written
    if Counter(written) != Counter(old):
        return None
    indices: defaultdict[_Value, deque[int]] = defaultdict(deque)
    for index, value in enumerate(old):
        indices[value].append(index)
    order = [indices[value].popleft() for value in written]
    depends_on_order = any(isinstance(value, str) and is_unnumbered(value) for value in new)
    if depends_on_order and order != sorted(order):
        return None
    return [new[index] for index in order]


def _carried_tags(old: _Flat, new: _Flat, translation: _Flat) -> PlacedTags | None:
    """The new text's tags, where the person has put the old one's. None unless each has one on the same words."""
    old_ids: defaultdict[_Position, deque[int]] = defaultdict(deque)
    for id, position in old.tag_positions().items():
        old_ids[position].append(id)
    new_ids = {}
    for id, position in new.tag_positions().items():
        if not old_ids[position]:
            return None
        new_ids[old_ids[position].popleft()] = id
    tags = [(position, Tag(tag.kind, new_ids[tag.id])) for position, tag in translation.tags if tag.id in new_ids]
    is_complete = sorted(tag for _, tag in tags) == sorted(tag for _, tag in new.tags)
    return tags if is_complete else None


def _as_unit(text: str, tags: PlacedTags, values: list[_Value], line_ends: dict[Tag, str]) -> Unit:
    remaining = iter(values)
    parts: Unit = []
    follows_break = False
    for part in with_tags(text, 0, len(text), tags):
        if isinstance(part, Tag):
            follows_break = part.kind == "break"
            parts.append(line_ends.get(part, part))
            continue
        first, *others = (part.removeprefix(" ") if follows_break else part).split(BLANK)
        parts.append(first)
        for other in others:
            parts += (next(remaining), other)
    return merge(parts)
