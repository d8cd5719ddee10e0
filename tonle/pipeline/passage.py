"""A unit taken apart into sentences, and put together again from their translations."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from operator import itemgetter

import regex

from tonle.glossary.matching import Glossary
from tonle.pipeline.review import Sentence
from tonle.pipeline.route import Route
from tonle.text.edits import Edit, Span, within
from tonle.text.masking.protection import blank, find_protected, find_unspellable, overlay
from tonle.text.repair.draft import Draft
from tonle.text.repair.placement import Placed, place_tags
from tonle.text.repair.polish import joiner
from tonle.text.segmenting.clauses import cut
from tonle.text.segmenting.sentences import split_sentences
from tonle.text.units.unit import Tag, Unit, merge

# An object travels in the text as a lone surrogate, which no user's text can hold, and is protected like any symbol.
_OBJECT = regex.compile(r"(\p{Cs})")
_DECORATION = r"(?:[\s\p{Extended_Pictographic}\p{RI}\p{Emoji_Modifier}\u200d\ufe0f]*+)"
_PLACE = itemgetter(0)
_NO_TAGS = range(0)
_LEADING, _TRAILING = regex.compile(_DECORATION), regex.compile(_DECORATION, regex.REVERSE)


@dataclass(slots=True)
class SentenceSpan:
    """A sentence's place in its passage, and which of the passage's tags lie inside it."""

    start: int
    end: int
    tags: range
    sentence: Sentence
    draft: Draft | None = None


class Passage:
    def __init__(self, unit: Unit, glossary: Glossary | None) -> None:
        self.unit = unit
        self.slots: list[SentenceSpan] = []
        self._shared: dict[str, Sentence] = {}  # a repeated sentence is held and checked once
        self._tags: Placed = []
        self._objects: list[Tag] = []
        parts, length = [], 0
        for part in unit:
            if isinstance(part, Tag) and part.kind != "object":
                self._tags.append((length, part))
                continue
            if isinstance(part, Tag):
                self._objects.append(part)
            parts.append(part if isinstance(part, str) else _character(part))
            length += len(parts[-1])
        self.text = "".join(parts)
        self._lines = list(pairwise([0, *(position for position, tag in self._tags if tag.kind == "break"), length]))
        self._protected = [span for line in self._lines for span in find_protected(self.text, *line)]
        self.blanked = blank(self.text, self._protected)
        if glossary:
            terms = [
                Edit(first + start, first + end, translation)
                for first, last in self._lines
                for start, end, translation in glossary.find(self.text[first:last])
            ]
            self._protected = overlay(self._protected, terms)
        self._unbreakable = blank(self.text, self._protected) if glossary else self.blanked

    def sentences(self, language: str) -> Iterator[Span]:
        for first, last in self._lines:
            for start, end in split_sentences(self._unbreakable[first:last], language):
                start, end = first + start, first + end
                # Emoji at the edges need no mask.
                if self.blanked[start] == "\ufffc" and (leading := _LEADING.match(self.text, start, end)):
                    start = leading.end()
                if self.blanked[end - 1] == "\ufffc" and (trailing := _TRAILING.match(self.text, start, end)):
                    end = trailing.start()
                if start < end:
                    yield start, end

    def add(self, start: int, end: int, route: Route) -> None:
        """Plan a sentence's translation, in pieces if it is too long for the model."""
        whole = self._unbreakable[start:end]
        length = route.piece_length(whole)
        for first, last in cut(whole, length) if length else [(0, len(whole))]:
            blanked, first, last = route.plain(whole[first:last]), start + first, start + last
            protected = within(self._protected, first, last)
            if not route.can_spell(blanked):
                protected = sorted(protected + find_unspellable(blanked, route.decoding.source, route.can_spell))
            tags = self._inner_tags(first, last) if self._tags else _NO_TAGS
            sentence = Sentence(self.text[first:last], protected, route, bool(tags), last < end)
            if (known := self._shared.setdefault(sentence.text, sentence)) == sentence:
                sentence = known
            self.slots.append(SentenceSpan(first, last, tags, sentence))

    def assemble(self, rank: int, counts: Counter[str]) -> Unit:
        """The translated unit: the best for rank 0, and an alternative for a higher rank."""
        parts: Unit = []
        position = next_tag = 0

        def copy(text: str, start: int, end: int, tags: Placed) -> None:
            for place, tag in tags:
                parts.extend((text[start : max(place, start)], tag))
                start = max(place, start)
            parts.append(text[start:end])

        last = ""
        for slot in self.slots:
            assert slot.draft
            draft = Draft(slot.draft.version(rank)) if rank else slot.draft
            copy(self.text, position, slot.start, self._tags[next_tag : slot.tags.start])
            between = self._tags[next_tag : slot.tags.start]
            if not self.text[position : slot.start].strip("\u200b") and all(tag.kind != "break" for _, tag in between):
                parts.append(joiner(self.text[position - 1 : position] + slot.sentence.text[0], last, draft.text))
            inner = [(place - slot.start, tag) for place, tag in self._tags[slot.tags.start : slot.tags.stop]]
            copy(draft.text, 0, len(draft.text), place_tags(slot.sentence.text, inner, draft, counts) if inner else [])
            position, next_tag, last = slot.end, slot.tags.stop, draft.text
        copy(self.text, position, len(self.text), self._tags[next_tag:])
        if self.slots[0].sentence.route.decoding.target != "km":  # Khmer that stays as it is keeps its word breaks
            parts = [part.replace("\u200b", "") if isinstance(part, str) else part for part in parts]
        return self._with_objects(parts)

    def _inner_tags(self, start: int, end: int) -> range:
        """The tags that must move with the words. Those around the whole sentence or beside it stay where they are."""
        first, after_start = bisect_left(self._tags, start, key=_PLACE), bisect_right(self._tags, start, key=_PLACE)
        before_end, last = bisect_left(self._tags, end, key=_PLACE), bisect_right(self._tags, end, key=_PLACE)
        inside = {tag.id for _, tag in self._tags[after_start:before_end] if tag.kind in ("open", "close")}

        def moves(position: int, kind: str) -> bool:
            return self._tags[position][1].kind == kind and self._tags[position][1].id in inside

        first = next((i for i in range(first, after_start) if moves(i, "open")), after_start)
        last = next((i + 1 for i in reversed(range(before_end, last)) if moves(i, "close")), before_end)
        return range(first, last)

    def _with_objects(self, parts: Unit) -> Unit:
        objects: defaultdict[str, deque[Tag]] = defaultdict(deque)
        for tag in self._objects:
            objects[_character(tag)].append(tag)
        return merge(
            objects[piece].popleft() if isinstance(piece, str) and piece in objects else piece
            for part in parts
            for piece in (_OBJECT.split(part) if objects and isinstance(part, str) else [part])
        )


def _character(tag: Tag) -> str:
    return chr(0xD800 + tag.id % 0x800)
