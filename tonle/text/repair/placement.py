"""Puts a sentence's inline tags on the matching words of its translation.

Equal strings are matched first, then the model's attention is followed, and failing both a tag keeps its place in
proportion. Tags are placed within their parents and apart from their siblings, so the result is always well nested.
"""

from bisect import bisect_left, bisect_right
from collections import Counter
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import accumulate, pairwise
from math import sqrt

import regex

from tonle.text.edits import Span
from tonle.text.khmer import khmer
from tonle.text.repair.draft import AlignmentLink, Draft
from tonle.text.units.unit import Tag, Unit

PlacedTags = list[tuple[int, Tag]]  # tags in order, each with its position in a text
_WordRange = tuple[int, int]  # the index of a word of the translation, and the index after the last one

_WORD = regex.compile(
    r"(?P<khmer>[ក-៓]+)"  # a run of Khmer, still to be cut into words
    r"|\d+(?:[.,:]\d+)+"  # 1,204.50
    r"|(?:(?![ក-៓])\w)+"  # a word in another script
    r"|(?!\s)\X"  # one sign
)

# A word's share is how much of it, from 0 to 1, comes from some stretch of the source.
_EVEN_SHARE = 0.5  # above this, more of the word comes from the stretch than from elsewhere
_UNRELATED_SHARE = 0.1  # A judgement: below this, a word that is spelled the same is so by chance.
_ANCHOR_SHARE = 0.2  # A judgement: above this, a word is the translation of the one that an anchor follows.
_FULL_WORD = 8  # letters. A judgement, tried on t5-small in German and French
# Tags times characters, since each tag is weighed against the whole sentence. A judgement: 100 tags in 1,000 characters
# are more than prose has, but a run of signs is one sentence however long it is.
_MOST_WORK = 100_000


@dataclass(slots=True)
class _Node:
    """A pair of tags with its span in the source and the tags inside it, or a single tag with its position."""

    opening: Tag
    start: int
    end: int
    closing: Tag | None = None
    children: list["_Node"] = field(default_factory=list)


def place_tags(source: str, tags: PlacedTags, draft: Draft, counts: Counter[str]) -> PlacedTags:
    """Give each of the source's tags a position in the draft, and count in `counts` how the pairs were placed.

    A tag whose partner is in another sentence divides this one, and the pairs on each side stay on that side.
    """
    if draft.text == source:
        return tags
    if len(tags) * len(source) > _MOST_WORK:
        return _in_proportion(source, tags, draft.text)
    opened = {tag.id for _, tag in tags if tag.kind == "open"}
    closed = {tag.id for _, tag in tags if tag.kind == "close"}
    paired = opened & closed
    placer = _Placer(source, [position for position, _ in tags], draft, counts)
    word_count = len(placer.words)
    placed: PlacedTags = []
    low = 0  # the first word after the last dividing tag
    outermost: list[_Node] = []  # since that tag
    open_nodes: list[_Node] = []
    for position, tag in tags:
        if tag.kind in ("open", "close") and tag.id not in paired:
            high = placer.boundary(position, low, word_count)
            placed += placer.arrange(outermost, low, high)
            new_position = placer.start_at(high) if tag.kind == "open" else placer.end_before(high)
            placed.append((new_position, tag))
            low = high
            outermost = []
        elif tag.kind == "close":
            node = open_nodes.pop()
            node.end = position
            node.closing = tag
        else:
            node = _Node(tag, position, position)
            siblings = open_nodes[-1].children if open_nodes else outermost
            siblings.append(node)
            if tag.kind == "open":
                open_nodes.append(node)
    placed += placer.arrange(outermost, low, word_count)
    return _never_backwards(placed)


def with_tags(text: str, start: int, end: int, tags: PlacedTags) -> Unit:
    """A stretch of text, with tags put in at their positions."""
    parts: Unit = []
    for position, tag in tags:
        position = max(position, start)
        parts += (text[start:position], tag)
        start = position
    parts.append(text[start:end])
    return parts


def own_links(text: str) -> list[AlignmentLink]:
    """The links of a text that stays as it is: from each word to itself."""
    return [AlignmentLink(word, word, 1) for word in _words(text)]


def borrowed_links(draft: Draft, alternative: str) -> list[AlignmentLink]:
    """Links for an alternative, which has no attention of its own: those of the draft's corresponding words."""
    spans = _words(draft.text)
    other_spans = _words(alternative)
    words = [draft.text[start:end].casefold() for start, end in spans]
    other_words = [alternative[start:end].casefold() for start, end in other_spans]
    links_by_word = _links_by_word(spans, draft.links)
    links = []
    for change, start, end, other_start, other_end in SequenceMatcher(None, words, other_words).get_opcodes():
        for index in range(other_start, other_end):
            if change != "equal" and other_words[index] in words:  # it has moved
                origins = [words.index(other_words[index])]
            elif end - start == other_end - other_start:
                origins = [start + index - other_start]
            else:
                origins = [origin for origin in range(start, end) if words[origin] not in other_words]
            for origin in origins:
                links += [link._replace(target=other_spans[index]) for link in links_by_word[origin]]
    return links


def _in_proportion(source: str, tags: PlacedTags, translation: str) -> PlacedTags:
    """Keep the tags in their order, each at the first edge of a word that is as far along as the tag was."""
    edges = [edge for word in _words(translation) for edge in word] + [len(translation)]
    return [(edges[bisect_left(edges, position * len(translation) // len(source))], tag) for position, tag in tags]


def _never_backwards(placed: PlacedTags) -> PlacedTags:
    """Move each tag up to the one before it, which may have asked for the end of the space whose start it asks for."""
    in_order = []
    furthest = 0
    for position, tag in placed:
        furthest = max(furthest, position)
        in_order.append((furthest, tag))
    return in_order


class _Placer:
    """Finds the words of a translation that tags belong on. `low` and `high` bound the words that may be used."""

    def __init__(self, source: str, tag_positions: list[int], draft: Draft, counts: Counter[str]) -> None:
        self._source = source
        self._translation = draft.text
        self._counts = counts
        self._is_aligned = bool(draft.links)
        self.words = _words_parted_as_in_source(draft.text, source, tag_positions)
        self._index_by_start = {start: index for index, (start, _) in enumerate(self.words)}
        self._index_by_end = {end: index + 1 for index, (_, end) in enumerate(self.words)}
        self._links = _links_by_word(self.words, draft.links)

    def start_at(self, index: int) -> int:
        """Where the word at this index starts, or the end of the text if there is none."""
        if index >= len(self.words):
            return len(self._translation)
        start, _ = self.words[index]
        return start

    def end_before(self, index: int) -> int:
        """Where the word before this index ends, or the start of the text if there is none."""
        if index == 0:
            return 0
        _, end = self.words[index - 1]
        return end

    def boundary(self, position: int, low: int, high: int) -> int:
        """The place between words that best divides the translation as `position` divides the source."""
        shares = self._shares(0, position)[low:high]
        gains = list(accumulate((share - _EVEN_SHARE for share in shares), initial=0.0))
        return low + gains.index(max(gains))

    def arrange(self, nodes: list[_Node], low: int, high: int) -> PlacedTags:
        """Place sibling nodes, and then the children of each within its words."""
        if not nodes:
            return []
        ranges = self._ranges_of_pairs(nodes, low, high)  # by the index of the node
        if len(ranges) < len(nodes):
            ranges |= self._ranges_of_the_rest(nodes, ranges, low, high)
        placed: PlacedTags = []
        for number in sorted(ranges, key=lambda number: (ranges[number], number)):
            node = nodes[number]
            first, last = ranges[number]
            position = self.start_at(first) if last > first else self.end_before(first)
            placed.append((position, node.opening))
            if node.closing:
                placed += self.arrange(node.children, first, last)
                placed.append((self.end_before(last), node.closing))
        return placed

    def _ranges_of_pairs(self, nodes: list[_Node], low: int, high: int) -> dict[int, _WordRange]:
        """Give words to the nodes that have text in them, for as long as there are words left."""
        texts = [self._source[node.start : node.end].strip() for node in nodes]
        shares = {number: self._shares(node.start, node.end) for number, node in enumerate(nodes) if texts[number]}
        free = [low <= index < high for index in range(len(self.words))]
        ranges: dict[int, _WordRange] = {}

        def claim(number: int, words: _WordRange, method: str) -> None:
            ranges[number] = words
            for index in range(*words):
                free[index] = False
            self._counts[f"tag_by_{method}"] += 1

        for number in shares:
            if copy := self._find_copy(texts[number], shares[number], free):
                claim(number, copy, "string")

        # Every pair gets its surest word before any spreads out, so that none is left empty by a neighbour.
        unplaced = shares.keys() - ranges.keys()
        surest_words = {}
        for number in sorted(unplaced, key=lambda number: max(shares[number], default=0), reverse=True):
            index = self._surest_word(shares[number], free)
            if index is not None:
                surest_words[number] = index
                free[index] = False

        method = "attention" if self._is_aligned else "position"
        for number, index in surest_words.items():
            text = texts[number]
            first = self._spread(index, -1, text[0], shares[number], free)
            last = self._spread(index, 1, text[-1], shares[number], free)
            claim(number, (first, last + 1), method)
        return ranges

    def _ranges_of_the_rest(
        self, nodes: list[_Node], ranges: dict[int, _WordRange], low: int, high: int
    ) -> dict[int, _WordRange]:
        """Give each node that has no words an empty range, outside the ranges of its siblings."""
        inside_siblings = {index for first, last in ranges.values() for index in range(first + 1, last)}
        gaps = [index for index in range(low, high + 1) if index not in inside_siblings]
        rest = {}
        for number, node in enumerate(nodes):
            if number not in ranges:
                gap = _nearest(gaps, self._anchor(node.start, low, high))
                rest[number] = (gap, gap)
        return rest

    def _shares(self, start: int, end: int) -> list[float]:
        """For each word of the translation, how much of it comes from this stretch of the source."""
        if not self._is_aligned:
            scale = len(self._source) / max(len(self._translation), 1)
            return [_overlap((first * scale, last * scale), start, end) for first, last in self.words]
        shares = []
        for links in self._links:
            weight_inside = sum(link.weight * _overlap(link.source, start, end) for link in links)
            total_weight = sum(link.weight for link in links)
            shares.append(weight_inside / total_weight if total_weight else 0.0)
        return shares

    def _find_copy(self, text: str, shares: list[float], free: list[bool]) -> _WordRange | None:
        """The free words that spell this text of the source. Of several, the first with the highest mean share."""
        mean_shares: dict[_WordRange, float] = {}
        folded = text.casefold()
        # Not with a pattern, which takes many seconds to prepare for a text of 5,000 equal characters.
        for start, first in self._index_by_start.items():
            end = start + len(text)
            last = self._index_by_end.get(end)
            if last is not None and self._translation[start:end].casefold() == folded and all(free[first:last]):
                mean_shares[first, last] = sum(shares[first:last]) / (last - first)
        if not mean_shares:
            return None
        best = max(mean_shares, key=mean_shares.__getitem__)
        # A plain word may be spelled like an unrelated one in the other language ("was", "die").
        if self._is_aligned and mean_shares[best] < _UNRELATED_SHARE and text.islower():
            return None
        return best

    def _surest_word(self, shares: list[float], free: list[bool]) -> int | None:
        """The free word with the highest share. A sign loses a whole share, so that words come first.

        A short word counts for less: an article attends to its noun, and can outdo a compound that holds the noun.
        """

        def merit(index: int) -> float:
            if not self._is_word(index):
                return shares[index] - 1
            start, end = self.words[index]
            fullness = min((end - start) / _FULL_WORD, 1) if self._is_aligned else 1
            return shares[index] * sqrt(fullness)

        candidates = [index for index, is_free in enumerate(free) if is_free]
        return max(candidates, key=merit, default=None)

    def _spread(self, origin: int, step: int, source_character: str, shares: list[float], free: list[bool]) -> int:
        """The furthest word that a pair should take in, going from `origin` to the left (-1) or to the right (1).

        It stops on a sign only if `source_character`, the pair's outermost one on that side, is a sign too.
        """
        may_stop_on_sign = not source_character.isalnum()
        best = origin
        best_gain = 0.0
        gain = 0.0
        index = origin + step
        while 0 <= index < len(free) and free[index]:
            gain += shares[index] - _EVEN_SHARE
            if gain > best_gain and (may_stop_on_sign or self._is_word(index)):
                best = index
                best_gain = gain
            index += step
        return best

    def _anchor(self, position: int, low: int, high: int) -> int:
        """The place after the translation of the word that comes before `position` in the source."""
        words_before = _words(self._source[:position])
        if not words_before or low == high:
            return low
        shares = self._shares(*words_before[-1])[low:high]
        highest = max(shares)
        if highest > _ANCHOR_SHARE:
            return low + shares.index(highest) + 1
        return self.boundary(position, low, high)

    def _is_word(self, index: int) -> bool:
        """False for a sign, such as a comma."""
        start, _ = self.words[index]
        return self._translation[start].isalnum()


def _nearest(candidates: list[int], wanted: int) -> int:
    return min(candidates, key=lambda candidate: abs(candidate - wanted))


def _overlap(span: tuple[float, float], start: int, end: int) -> float:
    """How much of the span, from 0 to 1, lies between `start` and `end`."""
    first, last = span
    if first == last:
        return 1.0 if start <= first < end else 0.0
    shared = min(last, end) - max(first, start)
    return max(0, shared) / (last - first)


def _links_by_word(words: list[Span], links: list[AlignmentLink]) -> list[list[AlignmentLink]]:
    """For each word of the translation, the links that reach it."""
    word_at = {position: index for index, word in enumerate(words) for position in range(*word)}
    by_word: list[list[AlignmentLink]] = [[] for _ in words]
    for link in links:
        reached = {word_at[position] for position in range(*link.target) if position in word_at}
        for index in reached:
            by_word[index].append(link)
    return by_word


def _words_parted_as_in_source(translation: str, source: str, tag_positions: list[int]) -> list[Span]:
    """The translation's words. A copy of one that had tags inside it, such as H<sub>2</sub>O, is parted at them."""
    offsets_by_word: dict[str, list[int]] = {}
    for match in _WORD.finditer(source):
        start, end = match.span()
        inside = tag_positions[bisect_right(tag_positions, start) : bisect_left(tag_positions, end)]
        if inside:
            offsets_by_word[match[0]] = [position - start for position in dict.fromkeys(inside)]
    words: list[Span] = []
    for start, end in _words(translation):
        cuts = [start + offset for offset in offsets_by_word.get(translation[start:end], ())]
        words += pairwise([start, *cuts, end])
    return words


def _words(text: str) -> list[Span]:
    """The spans of the words and signs."""
    spans: list[Span] = []
    for match in _WORD.finditer(text):
        if match["khmer"]:
            lengths = map(len, khmer.words(match[0]))
            spans += pairwise(accumulate(lengths, initial=match.start()))
        else:
            spans.append(match.span())
    return spans
