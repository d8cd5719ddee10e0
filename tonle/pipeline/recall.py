"""Finds the stretches of passages that a person has translated before."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from tonle.memory.fitting import fit
from tonle.memory.keys import keys_of, plain_text
from tonle.pipeline.passage import Passage
from tonle.storage.memories.store import Memory
from tonle.tasks import interruptible
from tonle.text.edits import Span
from tonle.text.scripts import has_letters
from tonle.text.units.unit import Unit

_LINE = re.compile(r"\S(?:[^\t\r\n]*\S)?")
_LONGEST_MATCH = 20_000  # characters. A judgement: longer than any paragraph that people keep in a memory


class Match(NamedTuple):
    start: int
    end: int
    translation: Unit


class _Candidate(NamedTuple):
    passage: int
    span: Span
    source: Unit


def recall(memory: Memory, passages: list[Passage], sentences: list[list[Span]]) -> list[list[Match]]:
    """Each passage's matches, in order. The whole passage is preferred to a line, and a line to a sentence."""
    candidates = [
        _Candidate(index, span, passage.excerpt(*span))
        for index, passage in enumerate(interruptible(passages))
        for span in _spans_to_try(passage, sentences[index])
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
                own.append(Match(start, end, translation))
                break
    return matches


def unmatched(sentences: list[Span], matches: list[Match]) -> list[Span]:
    """The sentences that lie in no match."""

    def is_matched(start: int, end: int) -> bool:
        index = bisect_left(matches, (end,)) - 1
        return index >= 0 and matches[index].end > start

    return [sentence for sentence in sentences if not is_matched(*sentence)]


def _spans_to_try(passage: Passage, sentences: list[Span]) -> list[Span]:
    """The passage, its lines and its sentences, by their start and then the longest first."""
    if sentences == [(0, len(passage.text))]:
        spans = sentences
    else:
        spans = sorted({*sentences, *_whole_and_lines(passage, sentences)}, key=lambda span: (span[0], -span[1]))
    return [
        (start, end) for start, end in spans if end - start <= _LONGEST_MATCH and has_letters(passage.text[start:end])
    ]


def _whole_and_lines(passage: Passage, sentences: list[Span]) -> Iterator[Span]:
    lines = [line.span() for start, end in passage.lines for line in _LINE.finditer(passage.text, start, end)]
    if not lines:
        return
    yield lines[0][0], lines[-1][1]
    # A protected span, such as a placeholder, can hold a line end, and so make one sentence of several lines.
    starts = [start for start, _ in lines]
    is_cut = any(bisect_left(starts, start + 1) != bisect_left(starts, end) for start, end in sentences)
    if not is_cut:
        yield from lines
