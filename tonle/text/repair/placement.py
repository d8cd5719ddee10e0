"""Puts a sentence's inline tags on the matching words of its translation.

Equal strings are matched first, then the model's attention is followed, and failing both a tag keeps its place in
proportion. Tags are placed within their parents and apart from their siblings, so the result is always well nested.
"""

from bisect import bisect_left, bisect_right
from collections import Counter
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

import regex

from tonle.text import khmer
from tonle.text.edits import Span
from tonle.text.repair.draft import AlignmentLink, Draft
from tonle.text.units.unit import Tag

Placed = list[tuple[int, Tag]]  # tags in order, each with its position in a text

_WORD = regex.compile(r"(?P<khmer>[ក-៓]+)|\d+(?:[.,:]\d+)+|(?:(?![ក-៓])\w)+|(?!\s)\X")


@dataclass(slots=True)
class _Node:
    first: Tag
    start: int
    end: int
    last: Tag | None = None  # an anchor has none
    children: list["_Node"] = field(default_factory=list)


def place_tags(source: str, tags: Placed, draft: Draft, counts: Counter[str]) -> Placed:
    """A tag whose partner is in another sentence divides this one, and the pairs on each side stay on that side."""
    opened = {tag.id for _, tag in tags if tag.kind == "open"}
    closed = {tag.id for _, tag in tags if tag.kind == "close"}
    placer, placed, low = _Placer(source, [position for position, _ in tags], draft, counts), [], 0
    stack: list[_Node] = [root := _Node(Tag("open", -1), 0, len(source))]
    for position, tag in tags:
        if tag.kind in ("open", "close") and tag.id not in opened & closed:
            high = placer.boundary(position, low, len(placer.words))
            placed += placer.arrange(root.children, low, high)
            placed.append((placer.before(high) if tag.kind == "open" else placer.after(high), tag))
            low, root.children = high, []
        elif tag.kind == "close":
            node = stack.pop()
            node.end, node.last = position, tag
        else:
            stack[-1].children.append(node := _Node(tag, position, position))
            if tag.kind == "open":
                stack.append(node)
    placed += placer.arrange(root.children, low, len(placer.words))
    # Between two words, a tag may ask for the start of the space and the one before it for the end.
    return list(zip(accumulate((position for position, _ in placed), max), (tag for _, tag in placed), strict=True))


class _Placer:
    """Works in ranges of the translation's words."""

    def __init__(self, source: str, cuts: list[int], draft: Draft, counts: Counter[str]) -> None:
        self._source, self._text, self._counts = source, draft.text, counts
        # A word with tags inside it, such as H<sub>2</sub>O, is parted in the same places if it has been copied.
        parted = {
            source[start:end]: [cut - start for cut in dict.fromkeys(cuts) if start < cut < end]
            for start, end in (match.span() for match in _WORD.finditer(source))
            if bisect_right(cuts, start) < bisect_left(cuts, end)
        }
        self.words = [
            piece
            for start, end in _words(draft.text)
            for piece in pairwise([start, *(start + cut for cut in parted.get(draft.text[start:end], ())), end])
        ]
        self._starts = {start: index for index, (start, _) in enumerate(self.words)}
        self._ends = {end: index + 1 for index, (_, end) in enumerate(self.words)}
        owner = {position: index for index, word in enumerate(self.words) for position in range(*word)}
        self._links: list[list[AlignmentLink]] = [[] for _ in self.words]
        for link in draft.links:
            for index in {owner[position] for position in range(*link.target) if position in owner}:
                self._links[index].append(link)
        self._aligned = bool(draft.links)

    def before(self, index: int) -> int:
        return self.words[index][0] if index < len(self.words) else len(self._text)

    def after(self, index: int) -> int:
        return self.words[index - 1][1] if index else 0

    def boundary(self, position: int, low: int, high: int) -> int:
        """The place between words that best divides the translation as `position` divides the source."""
        gains = list(accumulate((share - 0.5 for share in self._shares(0, position)[low:high]), initial=0.0))
        return low + gains.index(max(gains))

    def arrange(self, nodes: list[_Node], low: int, high: int) -> Placed:
        free = [low <= index < high for index in range(len(self.words))]
        ranges: dict[int, Span] = {}
        wordy = {i: node for i, node in enumerate(nodes) if self._source[node.start : node.end].strip()}
        shares = {i: self._shares(node.start, node.end) for i, node in wordy.items()}

        def claim(i: int, found: Span | None, method: str) -> None:
            if found:
                ranges[i] = found
                free[found[0] : found[1]] = [False] * (found[1] - found[0])
                self._counts[f"tag_by_{method}"] += 1

        for i, node in wordy.items():
            claim(i, self._equal(node, shares[i], free), "string")
        # Every pair gets its surest word before any spreads out, so that none is left empty by a neighbour.
        peaks = {}
        for i in sorted(wordy.keys() - ranges.keys(), key=lambda i: -max(shares[i], default=0)):
            if candidates := [index for index in range(low, high) if free[index]]:
                peaks[i] = max(candidates, key=lambda index: shares[i][index] - (not self._is_word(index)))
                free[peaks[i]] = False
        for i, peak in peaks.items():
            claim(i, self._spread(peak, wordy[i], shares[i], free), "attention" if self._aligned else "position")

        taken = {index for start, end in ranges.values() for index in range(start + 1, end)}
        gaps = [index for index in range(low, high + 1) if index not in taken]
        for i, node in enumerate(nodes):
            if i not in ranges:
                wanted = self._anchor(node.start, low, high)
                ranges[i] = (min(gaps, key=lambda gap: abs(gap - wanted)),) * 2

        placed: Placed = []
        for i in sorted(ranges, key=lambda i: (ranges[i], i)):
            (start, end), node = ranges[i], nodes[i]
            placed.append((self.before(start) if end > start else self.after(start), node.first))
            if node.last:
                placed += [*self.arrange(node.children, start, end), (self.after(end), node.last)]
        return placed

    def _shares(self, start: int, end: int) -> list[float]:
        """For each word of the translation, how much of it comes from this stretch of the source."""
        if not self._aligned:
            scale = len(self._source) / max(len(self._text), 1)
            return [_overlap((first * scale, last * scale), start, end) for first, last in self.words]
        return [
            sum(link.weight * _overlap(link.source, start, end) for link in links)
            / (sum(link.weight for link in links) or 1)
            for links in self._links
        ]

    def _equal(self, node: _Node, shares: list[float], free: list[bool]) -> Span | None:
        wanted = self._source[node.start : node.end].strip()
        found = []
        for match in regex.finditer(regex.escape(wanted), self._text, regex.IGNORECASE, overlapped=True):
            start, end = self._starts.get(match.start()), self._ends.get(match.end())
            if start is not None and end is not None and all(free[start:end]):
                found.append((sum(shares[start:end]) / (end - start), -start, end))
        if not found:
            return None
        share, start, end = max(found)
        # A plain word may be spelled like an unrelated one in the other language ("was", "die").
        return None if self._aligned and share < 0.1 and wanted.islower() else (-start, end)

    def _spread(self, peak: int, node: _Node, shares: list[float], free: list[bool]) -> Span:
        inner = self._source[node.start : node.end].strip()
        reach = []
        for step, edge in ((-1, inner[0]), (1, inner[-1])):
            best, gain, most, index = peak, 0.0, 0.0, peak + step
            while 0 <= index < len(free) and free[index]:
                gain += shares[index] - 0.5
                if gain > most and (self._is_word(index) or not edge.isalnum()):
                    best, most = index, gain
                index += step
            reach.append(best)
        return reach[0], reach[1] + 1

    def _anchor(self, position: int, low: int, high: int) -> int:
        before = _words(self._source[:position])
        if not before or low == high:
            return low
        shares = self._shares(*before[-1])[low:high]
        return low + shares.index(max(shares)) + 1 if max(shares) > 0.2 else self.boundary(position, low, high)

    def _is_word(self, index: int) -> bool:
        return self._text[self.words[index][0]].isalnum()


def _overlap(span: tuple[float, float], start: int, end: int) -> float:
    if span[0] == span[1]:
        return float(start <= span[0] < end)
    return max(0, min(span[1], end) - max(span[0], start)) / (span[1] - span[0])


def _words(text: str) -> list[Span]:
    spans: list[Span] = []
    for match in _WORD.finditer(text):
        lengths = map(len, khmer.words(match[0])) if match["khmer"] else [len(match[0])]
        spans += pairwise(accumulate(lengths, initial=match.start()))
    return spans
