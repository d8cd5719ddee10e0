"""Tells a stretched space, as in a justified line or after a full stop, from the gap between cells or columns."""

from collections import Counter
from itertools import pairwise

import regex

from tonle.documents.pdf.model import Run

_UNSPACED = regex.compile(r"[\p{Khmer}\p{Thai}\p{Lao}\p{Myanmar}\p{Han}\p{Hiragana}\p{Katakana}]")
_SENTENCE_END = regex.compile(r"\p{Ll}{2}\)?[.?!]\s*\Z")

# These are judgements, in sizes of the text.
_WIDEST_LONE_SPACE = 1.3  # in a line whose other spaces are narrower
_WIDEST_SENTENCE_SPACE = 2.5
_WIDEST_SPACE = 4.0  # in a justified line of a script that has spaces between all its words
_NEXT_LINE = 2.6
_IN_LINE = 0.1
_NEARBY_ROWS = 6


def is_unspaced(text: str) -> bool:
    """Whether a text has any of a script without spaces between words."""
    return not text.isascii() and _UNSPACED.search(text) is not None


def join_wide_spaces(rows: list[list[Run]]) -> list[list[Run]]:
    """Join the runs of each row that only a space parts."""
    right_edges = Counter(round(run.right) for row in rows for run in row)
    chains = []
    for index, row in enumerate(rows):
        nearby = rows[max(0, index - _NEARBY_ROWS) : index + _NEARBY_ROWS + 1]
        chains.append([part for chain in _chains(row) for part in _lines_in(chain, nearby, right_edges)])
    for row_chains in chains:
        for first, *others in row_chains:
            for run in others:
                first.extend(run)
    return [[chain[0] for chain in row_chains] for row_chains in chains]


def _chains(row: list[Run]) -> list[list[Run]]:
    """The runs of a row that were drawn one after another, from left to right."""
    chains = [[row[0]]]
    for before, run in pairwise(row):
        if run.first != before.last + 1 or run.left < before.right or abs(run.size - before.size) > run.size / 5:
            chains.append([])
        chains[-1].append(run)
    return chains


def _lines_in(chain: list[Run], nearby: list[list[Run]], right_edges: Counter[int]) -> list[list[Run]]:
    if len(chain) == 1:
        return [chain]
    first = chain[0]
    neighbours = [
        other
        for row in nearby
        if first.size / 2 < abs(row[0].baseline - first.baseline) < _NEXT_LINE * first.size
        for other in row
        if other.right > first.left and other.left < chain[-1].right and abs(other.size - first.size) < first.size / 5
    ]
    if _is_justified(chain, neighbours, right_edges) or _are_sentences(chain, neighbours, right_edges):
        return [chain]
    lines = [[first]]
    for before, run in pairwise(chain):
        if not _is_lone_space(before, run, neighbours):
            lines.append([])
        lines[-1].append(run)
    return lines


def _is_lone_space(before: Run, run: Run, neighbours: list[Run]) -> bool:
    """Whether a gap that is a little wide is a space. Between cells, the lines above and below have a gap too."""
    if run.left - before.right > _WIDEST_LONE_SPACE * run.size:
        return False
    spanning = sum(other.left < before.right and other.right > run.left for other in neighbours)
    return spanning > (1 if _has_column(run, neighbours) else 0)


def _has_column(run: Run, neighbours: list[Run]) -> bool:
    return any(abs(other.left - run.left) < _IN_LINE * run.size for other in neighbours)


def _is_justified(chain: list[Run], neighbours: list[Run], right_edges: Counter[int]) -> bool:
    """Whether runs are the words of a justified line: evenly spaced, out to the margin, with more text to follow."""
    size = chain[0].size
    last = chain[-1]
    gaps = [after.left - before.right for before, after in pairwise(chain)]
    if max(gaps) - min(gaps) > size / 2 + min(gaps) / 10 or not all(map(_is_word, chain)):
        return False
    is_last = len(gaps) > 2 and all(other.baseline > last.baseline for other in neighbours)  # of a page
    if not _is_followed(chain, neighbours) and not is_last:
        return False
    if 2 * sum(_has_column(run, neighbours) for run in chain[1:]) > len(gaps):
        return False
    letters = [glyph.text for run in chain for glyph in run.glyphs if not glyph.text.isdigit()]
    if any(map(is_unspaced, letters)):
        return _is_at_margin(last, right_edges)
    is_flush = any(abs(other.right - last.right) < size / 3 for other in neighbours)
    has_words = sum(map(str.isalpha, letters)) > sum(len(run.glyphs) for run in chain) / 2
    return has_words and max(gaps) < _WIDEST_SPACE * size and (is_flush or len(gaps) > 2)


def _are_sentences(chain: list[Run], neighbours: list[Run], right_edges: Counter[int]) -> bool:
    """Whether runs make a justified line whose spaces after full stops have taken most of the stretch."""
    for before, run in pairwise(chain):
        end = "".join(glyph.text for glyph in before.glyphs[-6:])
        is_near = run.left - before.right < _WIDEST_SENTENCE_SPACE * run.size
        if not (is_near and _SENTENCE_END.search(end)) or _has_column(run, neighbours):
            return False
    return _is_followed(chain, neighbours) and _is_at_margin(chain[-1], right_edges)


def _is_followed(chain: list[Run], neighbours: list[Run]) -> bool:
    """Whether what is drawn next starts a line under a chain."""
    first = chain[0]
    return any(other.first == chain[-1].last + 1 and other.left < first.left + 4 * first.size for other in neighbours)


def _is_at_margin(run: Run, right_edges: Counter[int]) -> bool:
    return sum(right_edges[round(run.right) + step] for step in (-1, 0, 1)) > 1


def _is_word(run: Run) -> bool:
    ink = [glyph for glyph in run.glyphs if not glyph.text.isspace()]
    return all(after.left - before.right < run.size / 2 for before, after in pairwise(ink) if not after.is_mark)
