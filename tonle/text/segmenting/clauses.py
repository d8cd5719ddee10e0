"""Cut a sentence that is too long for a model where it does the least harm."""

import math
from collections.abc import Iterator
from itertools import accumulate

import regex

from tonle.tasks import checkpoint
from tonle.text.edits import Span
from tonle.text.khmer.khmer import cut_words

_BLANK = regex.compile(r"[\s\x1c-\x1f\u200b\ufeff]*")
_TRAILING_BLANK = regex.compile(_BLANK.pattern, regex.REVERSE)
# A grapheme cluster, extended over a run of U+FFFC and over the consonant under a coeng (Khmer's subscript sign).
_CLUSTER = regex.compile(r"\X(?:(?<=\ufffc)\ufffc*(?=\ufffc)\X|(?<=\u17d2)(?=[ក-ឳ])\X)*")
_BOUNDARIES = [  # Strongest first. A clause ends where a match does.
    # Semicolons, colons and dashes, but not those in 7:30 and 1990—1995.
    regex.compile(r"[;:](?=\s|\u200b?[ក-ឳ])|[៖；：]|(?<!\d)[—―]|\s[-–]-?(?=\s)"),
    # Commas, but not in 1,000 or before a closing quote.
    regex.compile(r"(?<!\d),(?![\"'”’»])|,(?=\s|\u200b?\p{L})|[，、،]"),
    # Spaces where a line may break, but not the one in 10 000.
    regex.compile(r"(?<=\S)(?=[^\S\xa0\u202f])(?!(?<=\d) \d{3}\b)"),
    # Any space, even of zero width.
    regex.compile(r"(?=[\s\u200b])"),
]
_BOUNDARY_LOOKAHEAD = 5  # The most characters that those read beyond a cut: " 000" and one more.
_CLUSTER_LOOKAHEAD = 2  # Characters read beyond the limit, to see whether a cluster goes on.
_KHMER = regex.compile(r"[ក-៝]{2,}")
_REACH = 40  # A judgement: words are cut only within this many characters of the ideal place.


def cut(text: str, limit: int) -> list[Span]:
    """Return spans of at most `limit` characters and similar length, with only white space between them.

    Only a single grapheme cluster or run of U+FFFC can be longer.
    """
    if limit < 1:
        raise ValueError("limit must be at least 1")
    spans = []
    start = _skip(text, 0)
    end = _trim(text, 0, len(text))
    while start < end:
        checkpoint()
        stop = end if end - start <= limit else _best_stop(text, start, end, limit)
        spans.append((start, _trim(text, start, stop)))
        start = _skip(text, stop)
    return spans


def _skip(text: str, start: int) -> int:
    blank = _BLANK.match(text, start)
    return blank.end() if blank else start


def _trim(text: str, start: int, end: int) -> int:
    blank = _TRAILING_BLANK.match(text, start, end)
    return blank.start() if blank else end


def _best_stop(text: str, start: int, end: int, limit: int) -> int:
    """Where the first clause ends: at the strongest kind of boundary, as near as can be to an even division."""
    clause_count = math.ceil((end - start) / limit)
    ideal = start + (end - start) // clause_count
    shortest = limit // 4  # A judgement: neither side may be tiny.
    low = start + shortest
    high = min(start + limit, end - shortest)
    clusters = _CLUSTER.findall(text[start : start + limit + _CLUSTER_LOOKAHEAD])
    cluster_ends = {start + length for length in accumulate(map(len, clusters)) if length <= limit}
    for candidates in _candidates(text, low, high, ideal):
        stops = [stop for stop in candidates if low <= stop <= high and stop in cluster_ends]
        if stops:
            return min(stops, key=lambda stop: abs(stop - ideal))
    if cluster_ends:
        return min(cluster_ends, key=lambda stop: abs(stop - ideal))
    cluster = _CLUSTER.match(text, start, end)
    return cluster.end() if cluster else end


def _candidates(text: str, low: int, high: int, ideal: int) -> Iterator[list[int]]:
    """Yield the places to cut at, one kind at a time, so that the costly kind is seldom computed."""
    for boundary in _BOUNDARIES:
        yield [match.end() for match in boundary.finditer(text, low, high + _BOUNDARY_LOOKAHEAD)]
    stops: list[int] = []
    for run in _KHMER.finditer(text, max(low, ideal - _REACH), ideal + _REACH):
        words = cut_words([run[0]])[0][:-1]  # The window may have cut the last one short.
        stops += [run.start() + length for length in accumulate(map(len, words))]
    yield stops
