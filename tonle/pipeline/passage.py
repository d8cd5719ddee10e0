"""A unit taken apart into sentences, and put together again from their translations."""

from bisect import bisect_left, bisect_right
from collections import Counter, deque
from collections.abc import Iterator
from copy import copy
from functools import cached_property
from itertools import pairwise
from operator import itemgetter
from typing import NamedTuple

import regex
from msgspec import Struct

from tonle.glossary.search import GlossarySearch
from tonle.pipeline.objects import character_for, with_object_tags, with_objects
from tonle.pipeline.route import Route
from tonle.pipeline.sentence import Sentence
from tonle.tasks import interruptible
from tonle.text.edits import Edit, Span, within
from tonle.text.khmer.khmer import ZERO_WIDTH_SPACE
from tonle.text.masking.protection import BLANK, blank, find_protected, find_unspellable, overlay
from tonle.text.repair.draft import Draft
from tonle.text.repair.placement import PlacedTags, borrowed_links, place_tags, with_tags
from tonle.text.repair.polish import drop_word_breaks, joiner
from tonle.text.scripts import has_letters
from tonle.text.segmenting.clauses import cut
from tonle.text.segmenting.sentences import split_sentences
from tonle.text.units.unit import Tag, Unit, count_items, merge

_EMOJI = r"(?:[\s\p{Extended_Pictographic}\p{RI}\p{Emoji_Modifier}\u200d\ufe0f]*+)"
_LEADING_EMOJI = regex.compile(_EMOJI)
_TRAILING_EMOJI = regex.compile(_EMOJI, regex.REVERSE)
_POSITION = itemgetter(0)  # of a placed tag
_NO_TAGS = range(0)


class SentenceSpan(Struct):
    """Where a sentence stands in its passage, and its translation once it has one."""

    start: int
    end: int
    tags: range  # those of the passage's tags that move with its words
    sentence: Sentence
    draft: Draft | None = None
    remembered: PlacedTags | None = None  # the tags in a draft that is a person's translation, and not a model's


class KeptSpan(NamedTuple):
    """Text that goes to no model. Its language is the target, one that no model translates, or (None) unknown."""

    start: int
    end: int
    language: str | None


class Place(NamedTuple):
    """Where a sentence stands in its unit, and in that unit's translation. A character or a tag counts as one."""

    source: Span
    translation: Span


class Passage:
    def __init__(self, unit: Unit, glossary: GlossarySearch | None) -> None:
        self.unit = unit
        self.spans: list[SentenceSpan] = []
        self.kept: list[KeptSpan] = []
        self._sentences: dict[str, Sentence] = {}  # a repeated sentence is held and checked once
        self._tags: PlacedTags = []
        self._objects: list[Tag] = []
        self.text = self._take_tags_out(unit)

        self.lines = self._split_at_breaks() if self._tags else [(0, len(self.text))]
        self._protected: list[Edit] = []
        for start, end in interruptible(self.lines):
            self._protected += find_protected(self.text, start, end)
        self.blanked = blank(self.text, self._protected)
        self._blanked_with_terms = self.blanked  # no sentence is cut inside a term
        if glossary:
            self._protected = overlay(self._protected, self._find_terms(glossary))
            self._blanked_with_terms = blank(self.text, self._protected)

    @property
    def has_objects(self) -> bool:
        return bool(self._objects)

    def sentences(self, language: str) -> Iterator[Span]:
        """Find the sentences, less any emoji at their edges, which so need no mask."""
        for line_start, line_end in self.lines:
            for start, end in split_sentences(self._blanked_with_terms[line_start:line_end], language):
                start += line_start
                end += line_start
                if self.blanked[start] == BLANK and (leading := _LEADING_EMOJI.match(self.text, start, end)):
                    start = leading.end()
                if self.blanked[end - 1] == BLANK and (trailing := _TRAILING_EMOJI.match(self.text, start, end)):
                    end = trailing.start()
                if start < end:
                    yield start, end

    def can_cut_at(self, position: int) -> bool:
        """False inside a glossary term or a protected span."""
        return self._blanked_with_terms[position - 1 : position + 1] != BLANK * 2

    def add(self, start: int, end: int, route: Route, partial: bool = False) -> None:
        """Plan the translation of a sentence, or of a `partial` one, in parts if it is too long for the model."""
        whole = self._blanked_with_terms[start:end]
        if part_length := route.part_length(whole):
            for first, last in interruptible(cut(whole, part_length)):
                self._add_span(start + first, start + last, route, partial or start + last < end)
        else:
            self._add_span(start, end, route, partial)

    def excerpt(self, start: int, end: int) -> Unit:
        """A stretch as a unit, with the tags that would move with its words."""
        parts: Unit = [self.text[start:end]]
        if self._tags:
            inner = self._inner_tags(start, end)
            parts = merge(with_tags(self.text, start, end, self._tags[inner.start : inner.stop]))
        return merge(with_object_tags(parts)) if self._objects else parts

    def add_remembered(self, start: int, end: int, route: Route, translation: Unit) -> None:
        """Take a person's translation of an `excerpt`."""
        text = ""
        tags: PlacedTags = []
        for part in translation:
            if isinstance(part, str):
                text += part
            elif part.kind == "object":
                text += character_for(part)
            else:
                tags.append((len(text), part))
        sentence = Sentence(self.text[start:end], [], route)
        self.spans.append(SentenceSpan(start, end, self._inner_tags(start, end), sentence, Draft(text), tags))

    def assemble(self, rank: int, counts: Counter[str]) -> Unit:
        """The translated unit: the best for rank 0, and an alternative for a higher rank."""
        if not self.spans:
            return self.unit
        first = self.spans[0]
        is_bare_sentence = not self._tags and first.end - first.start == len(self.text)
        parts: Unit = [_version(first, rank).text] if is_bare_sentence else self._in_layout(rank, counts)
        return merge(with_objects(parts, self._objects) if self._objects else parts)

    def places(self) -> list[Place]:
        """The place of each span, translated or kept, in the order of the text. The best translation is meant."""
        if not self.kept and not self.spans:
            return []
        if not self.kept and not self._tags and len(self.spans) == 1:
            only = self.spans[0]
            if only.end - only.start == len(self.text):
                return [Place((0, len(self.text)), (0, len(_version(only, 0).text)))]
        places = []
        kept = deque(sorted(self.kept, key=_POSITION))
        length = 0  # of the translation so far
        source_end = 0  # of the last translated span
        for between, span, draft in self._layout(0):
            # What is kept lies in the stretch between two translations, which is copied after a joiner.
            growth = length + len(between[0]) - source_end if self.spans else 0
            while kept and (span is None or kept[0].start < span.start):
                start, end, _ = kept.popleft()
                first, last = _with_tags_counted(start, end, self._inner_tags(start, end))
                places.append(Place((first, last), (first + growth, last + growth)))
            length += count_items(between)
            if span and draft:
                source = _with_tags_counted(span.start, span.end, span.tags)
                end = length + len(draft.text) + len(span.tags)
                places.append(Place(source, (length, end)))
                length = end
                _, source_end = source
        return places

    def _in_layout(self, rank: int, counts: Counter[str]) -> Unit:
        """The sentences' translations, with the tags and the text that stood in and between them."""
        parts: Unit = []
        for between, span, draft in self._layout(rank):
            parts += between
            if span and draft:
                parts += with_tags(draft.text, 0, len(draft.text), self._placed_tags(span, draft, counts))
        return parts

    def _layout(self, rank: int) -> Iterator[tuple[Unit, SentenceSpan | None, Draft | None]]:
        """Each span with its draft, after what stands before it. Last comes what stands after them all."""
        position = next_tag = 0
        previous_translation = ""
        for span in interruptible(self.spans):
            draft = _version(span, rank)
            tags_before = self._tags[next_tag : span.tags.start]
            yield self._between(position, span.start, tags_before, previous_translation, draft.text), span, draft
            position = span.end
            next_tag = span.tags.stop
            previous_translation = draft.text
        yield self._between(position, len(self.text), self._tags[next_tag:], previous_translation, ""), None, None

    def _between(self, start: int, end: int, tags: PlacedTags, before: str, after: str) -> Unit:
        """What stands between two translations, with a joiner on each side: a space where two words would meet.

        At the passage's edges, `before` or `after` is empty.
        """
        text = self.text[start:end]
        parts = with_tags(self.text, start, end, tags)
        visible = text.strip(ZERO_WIDTH_SPACE)
        if ZERO_WIDTH_SPACE in text and self._is_only_layout(start, end) and self._drops_word_breaks:
            parts = [part.replace(ZERO_WIDTH_SPACE, "") if isinstance(part, str) else part for part in parts]
        if any(tag.kind == "break" for _, tag in tags):
            return ["", *parts, ""]
        at_start = self.text[start - 1 : start + 1]
        at_end = self.text[end - 1 : end + 1]
        if not visible:
            return ["", *parts, joiner(at_start[:1] + at_end[-1:], before, after)]
        return [joiner(at_start, before, visible), *parts, joiner(at_end, visible, after)]

    def _is_only_layout(self, start: int, end: int) -> bool:
        blanked = self.blanked[start:end]
        return BLANK not in blanked and not has_letters(blanked)

    @cached_property
    def _drops_word_breaks(self) -> bool:
        """Whether the zero-width spaces between sentences go. They stay in Khmer, and around text that failed."""
        has_failures = any(span.draft and span.draft.failures for span in self.spans)
        return not has_failures and self.spans[0].sentence.route.decoding.target != "km"

    def _take_tags_out(self, unit: Unit) -> str:
        """Note where each tag stands, and return the text."""
        texts = []
        length = 0
        for part in unit:
            if isinstance(part, str):
                texts.append(part)
                length += len(part)
            elif part.kind == "object":
                self._objects.append(part)
                texts.append(character_for(part))
                length += 1
            else:
                self._tags.append((length, part))
        return "".join(texts)

    def _split_at_breaks(self) -> list[Span]:
        breaks = [position for position, tag in self._tags if tag.kind == "break"]
        return list(pairwise([0, *breaks, len(self.text)]))

    def _find_terms(self, glossary: GlossarySearch) -> list[Edit]:
        return [
            Edit(line_start + start, line_start + end, translation)
            for line_start, line_end in self.lines
            for start, end, translation in glossary.find(self.text[line_start:line_end])
        ]

    def _add_span(self, start: int, end: int, route: Route, partial: bool) -> None:
        protected = within(self._protected, start, end)
        readable = route.with_readable_signs(self._blanked_with_terms[start:end])
        if target_words := route.find_target_words(self.blanked[start:end]):
            protected = self._with_kept(protected, start, target_words)
            readable = blank(readable, protected)
        if not route.can_spell(readable):
            protected = sorted(protected + find_unspellable(readable, route.decoding.source, route.can_spell))
        tags = self._inner_tags(start, end) if self._tags else _NO_TAGS
        sentence = Sentence(self.text[start:end], protected, route, align=bool(tags), partial=partial)
        earlier = self._sentences.setdefault(sentence.text, sentence)
        self.spans.append(SentenceSpan(start, end, tags, earlier if earlier == sentence else sentence))

    def _with_kept(self, protected: list[Edit], offset: int, spans: list[Span]) -> list[Edit]:
        """A sentence's protected spans, and these too. One that has a glossary term is left to the glossary."""
        kept = []
        for start, end in spans:
            place = slice(offset + start, offset + end)
            if self.blanked[place] == self._blanked_with_terms[place]:
                kept.append(Edit(start, end, self.text[place]))
        return overlay(protected, kept)

    def _inner_tags(self, start: int, end: int) -> range:
        """The tags that must move with the words. Those around the whole sentence or beside it stay where they are."""
        at_start = self._tags_at(start)
        at_end = self._tags_at(end)
        inside = self._tags[at_start.stop : at_end.start]
        paired_inside = {tag.id for _, tag in inside if tag.kind in ("open", "close")}

        def moves(index: int, kind: str) -> bool:
            _, tag = self._tags[index]
            return tag.kind == kind and tag.id in paired_inside

        first = next((index for index in at_start if moves(index, "open")), at_start.stop)
        stop = next((index + 1 for index in reversed(at_end) if moves(index, "close")), at_end.start)
        return range(first, stop)

    def _tags_at(self, position: int) -> range:
        return range(
            bisect_left(self._tags, position, key=_POSITION), bisect_right(self._tags, position, key=_POSITION)
        )

    def _placed_tags(self, span: SentenceSpan, draft: Draft, counts: Counter[str]) -> PlacedTags:
        """A sentence's inner tags, at their places in its translation."""
        if span.remembered is not None:
            return span.remembered
        if not span.tags:
            return []
        inner = [(position - span.start, tag) for position, tag in self._tags[span.tags.start : span.tags.stop]]
        return place_tags(span.sentence.text, inner, draft, counts)


def _version(span: SentenceSpan, rank: int) -> Draft:
    """A sentence's best draft for rank 0, and an alternative for a higher rank."""
    assert span.draft
    draft = span.draft
    if span.remembered is not None:
        return draft
    if rank and (alternative := draft.version(rank)) != draft.text:
        draft = Draft(alternative, borrowed_links(draft, alternative) if span.tags else [])
    if ZERO_WIDTH_SPACE in draft.text and span.sentence.route.decoding.target != "km":
        draft = copy(draft)
        draft.edit(drop_word_breaks(draft.text, _verbatim(span)))
    return draft


def _verbatim(span: SentenceSpan) -> list[str]:
    """What a sentence's translation has from elsewhere than the model: protected spans, and stretches that failed."""
    assert span.draft
    failed = [span.sentence.text[start:end] for (start, end), *_ in span.draft.failures]
    return failed + [edit.text for edit in span.sentence.protected]


def _with_tags_counted(start: int, end: int, tags: range) -> Span:
    return start + tags.start, end + tags.stop
