"""Finds the stretches of passages that a person has translated before."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

from tonle.memory.fitting import fit
from tonle.memory.keys import keys_of, plain_text
from tonle.pipeline.passage import Passage
from tonle.storage.memories.store import Memory
from tonle.tasks import interruptible
from tonle.text.edits import Span
from tonle.text.scripts import has_letters
from tonle.text.segmenting.boundaries import STOPS
from tonle.text.units.unit import Unit, characters_and_tags, merge

_LINE = re.compile(r"\S(?:[^\t\r\n]*\S)?")
# What may stand around a sentence, with the space that French, Khmer and song lyrics leave inside it.
_OPENERS = "\"'“„‘«([♪♫ \xa0\u202f"
_CLOSERS = "\"'”“’»)]♪♫ \xa0\u202f"
_LONGEST_MATCH = 20_000  # characters. A judgement: longer than any paragraph that people keep in a memory


class Match(NamedTuple):
    start: int
    end: int
    translation: Unit


class _Candidate(NamedTuple):
    passage: int
    span: Span
    source: Unit
    opening: str = ""  # what stands around the source, and will around its translation
    closing: str = ""


def recall(memory: Memory, passages: list[Passage], spans: list[list[Span]]) -> list[list[Match]]:
    """Each passage's matches among its spans, in order. Of two that overlap, the earlier or the longer is taken."""
    candidates = [
        candidate
        for index, passage in enumerate(interruptible(passages))
        for span in spans[index]
        for candidate in _candidates(index, passage, *span)
    ]
    found = memory.find([keys_of(plain_text(candidate.source)) for candidate in interruptible(candidates)])
    matches: list[list[Match]] = [[] for _ in passages]
    for candidate, entries in interruptible(zip(candidates, found, strict=True)):
        start, end = candidate.span
        own = matches[candidate.passage]
        if own and start < own[-1].end:
            continue
        for entry in entries:
            if translation := fit(entry, candidate.source, memory.target):
                own.append(Match(start, end, [candidate.opening, *translation, candidate.closing]))
                break
    return matches


def _candidates(index: int, passage: Passage, start: int, end: int) -> Iterator[_Candidate]:
    """A stretch as it is, and then less its quotation marks or brackets. It has one if they hold several sentences."""
    text = passage.text[start:end]
    if len(text) > _LONGEST_MATCH or not has_letters(text):
        return
    source = passage.excerpt(start, end)
    yield _Candidate(index, (start, end), source)
    if text[0] not in _OPENERS and text[-1] not in _CLOSERS:
        return
    first = end - len(text.lstrip(_OPENERS))
    last = start + len(text.rstrip(_CLOSERS))
    is_enclosed = first > start or passage.text[last - 1] in STOPS  # and not "the students'"
    if not is_enclosed:
        return
    opening = passage.text[start:first]
    closing = passage.text[last:end]
    items = characters_and_tags(source)
    inner_end = len(items) - len(closing)
    has_no_tags = items[: len(opening)] + items[inner_end:] == list(opening + closing)
    if has_no_tags and passage.can_cut_at(first) and passage.can_cut_at(last):
        yield _Candidate(index, (start, end), merge(items[len(opening) : inner_end]), opening, closing)


def unmatched(sentences: list[Span], matches: list[Match]) -> list[Span]:
    """The sentences that lie in no match."""

    def is_matched(start: int, end: int) -> bool:
        index = bisect_left(matches, (end,)) - 1
        return index >= 0 and matches[index].end > start

    return [sentence for sentence in sentences if not is_matched(*sentence)]


def spans_to_try(passage: Passage, sentences: list[Span]) -> list[Span]:
    """Each stretch that a memory may hold as one entry, by its start and then the longest first."""
    if sentences == [(0, len(passage.text))]:
        return sentences
    spans = {*sentences, *_joined(passage.text, sentences, _is_wrapped), *_paragraphs_and_lines(passage, sentences)}
    return sorted(spans, key=lambda span: (span[0], -span[1]))


def parts_to_try(passage: Passage, sentences: list[Span]) -> list[Span]:
    """The spans that have been planned, and are less than a sentence."""
    planned = {(span.start, span.end) for span in passage.spans}
    planned.update((span.start, span.end) for span in passage.kept)
    return sorted(planned.difference(sentences))


def _paragraphs_and_lines(passage: Passage, sentences: list[Span]) -> Iterator[Span]:
    lines = [line.span() for start, end in passage.lines for line in _LINE.finditer(passage.text, start, end)]
    if not lines:
        return
    yield lines[0][0], lines[-1][1]
    # A protected span, such as a placeholder, can hold a line end, and so make one sentence of several lines.
    starts = [start for start, _ in lines]
    is_cut = any(bisect_left(starts, start + 1) != bisect_left(starts, end) for start, end in sentences)
    if not is_cut:
        yield from lines
        yield from _joined(passage.text, lines, lambda _, gap: _is_in_paragraph(gap))


def _joined(text: str, spans: list[Span], continues: Callable[[str, str], bool]) -> list[Span]:
    """Join each span to the next for as long as `continues` says so of its text and the gap after it."""
    runs = spans[:1]
    for (start, end), (next_start, next_end) in pairwise(spans):
        if continues(text[start:end], text[end:next_start]):
            runs[-1] = runs[-1][0], next_end
        else:
            runs.append((next_start, next_end))
    return runs


def _is_in_paragraph(gap: str) -> bool:
    return "\t" not in gap and gap.count("\n") < 2


def _is_wrapped(sentence: str, gap: str) -> bool:
    """Whether a sentence has ended only because its line has."""
    return _is_in_paragraph(gap) and not sentence.rstrip(_CLOSERS).endswith(tuple(STOPS))
